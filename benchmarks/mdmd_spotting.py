"""What MDMD spots on animated portraits, beside the plain port with DIS medium on the same JPEGs."""

import tempfile
from pathlib import Path

import cv2

import megc_bench
from benchmarks.harness import Ratio
from megc_bench.baselines.mdmd import MDMD
from megc_bench.baselines.runner import run_baseline
from megc_bench.submissions.records import SpottingRow
from tests import plain_mdmd
from tests.locations import SHARED, landmark_model
from tests.portraits import portrait_labels


def _port(labels, folder: Path) -> list[SpottingRow]:
    rows = []
    for video in labels.videos:
        paths = sorted((folder / video.id).iterdir(), key=lambda path: int(path.stem.removeprefix("img")))
        spots = plain_mdmd.spot(paths, labels.fps, landmark_model(), plain_mdmd.dis_medium)
        rows += [SpottingRow(labels.dataset, video.id, *spot) for spot in spots]
    return rows


def measure(quick: bool) -> list[Ratio]:
    """More is better here, so each row compares reciprocals. A quick run has too few labels for a target."""
    cv2.setNumThreads(1)
    model, ratios = landmark_model(), []
    sets = [(30, 20, range(2, 20, 6))] if quick else [(30, 20, range(2, 68, 6)), (200, 14, range(5, 68, 20))]
    for fps, seconds, numbers in sets:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            labels = portrait_labels(SHARED, model, numbers, folder=folder, fps=fps, seconds=seconds, seed=3)
            ours = megc_bench.score_spotting(
                labels, run_baseline(MDMD(), labels, jobs=1, landmarks=model).rows
            )
            port = megc_bench.score_spotting(labels, _port(labels, folder))
        for name in "recall", "f1":
            mine, theirs = getattr(ours, name), getattr(port, name)
            what = f"{name} at {fps} fps, {ours.tp + ours.fn} labels: {mine:.3f} beside {theirs:.3f}"
            inverse = (1 / max(value, 1e-6) for value in (mine, theirs))
            ratios.append(Ratio(what, *inverse, "port with DIS medium", f"1/{name}", None if quick else 0.8))
    return ratios
