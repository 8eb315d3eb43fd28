"""The local flow beside OpenCV's: its error at each size of movement, and its time."""

from functools import partial

import cv2
import numpy as np

from benchmarks.harness import Ratio, best_of
from megc_bench.vision.flow import FLOWS
from tests import plain_mdmd, warps
from tests.locations import SHARED, landmark_model


def measure(quick: bool) -> list[Ratio]:
    cv2.setNumThreads(1)
    random = np.random.default_rng(2020)
    faces = warps.portrait_crops(SHARED, landmark_model(), range(1, 68, 2))
    local = FLOWS["local"]
    ratios = []
    for size in warps.SIZES:
        ours, rlof = warps.mean_errors(faces, size, random, repeats=2 if quick else 8)
        ratios.append(Ratio(f"error where it moves, {size:g} px", ours, rlof, "dense RLOF", "px", 1 / 1.15))

    pair = warps.moved_pair(faces[0], warps.known_flow("wide", 2.5, random), random)
    prepared = 1000 * best_of(partial(local.between, *map(local.prepare, pair)), 50)
    unprepared = 1000 * best_of(partial(local, *pair), 50)
    for name, flow in ("dense RLOF", plain_mdmd.dense_rlof), ("DIS medium", plain_mdmd.dis_medium):
        peer = 1000 * best_of(partial(flow, *pair), 5)
        ratios.append(Ratio("227×227 pair, prepared", prepared, peer, name, "ms"))
        ratios.append(Ratio("227×227 pair, from pixels", unprepared, peer, name, "ms"))
    return ratios
