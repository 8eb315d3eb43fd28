"""Region flow's speed against real time, and its F1 against MDMD's on portraits that it was not tuned on."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.harness import Ratio, best_of
from megc_bench import Recording, run_baseline, score_spotting
from megc_bench.baselines.region_flow import RegionFlow
from megc_bench.baselines.workers import one_thread
from megc_bench.synthetic.writing import write_images, write_video
from megc_bench.vision.sources import open_frames
from tests.locations import SHARED, landmark_model
from tests.portraits import portrait_labels, portrait_scene

# The parameters were chosen on portraits 0 to 36, with seed 0.
HELD_OUT = {30: range(40, 60), 200: range(60, 68)}
SEED = 7


def speed(folder, model, seconds):
    scene = portrait_scene(SHARED, model, 40, seconds=seconds, seed=SEED)
    for what, path in (
        ("MPEG-4", write_video(scene, folder / "speed.mp4")),
        ("JPEGs", write_images(scene, folder / "speed")),
    ):

        def run(path=path):
            method, video = RegionFlow(), Recording("", "", "", open_frames(path, 30), model=model)
            return list(method.spot(method.features(video), video))

        with one_thread():
            yield Ratio(f"region flow, 640×480 {what}", best_of(run), seconds, "real time", target=10)


def accuracy(folder, model, fps, numbers, seconds):
    labels = portrait_labels(SHARED, model, numbers, folder=folder, fps=fps, seconds=seconds, seed=SEED)
    ours, mdmd = (
        score_spotting(labels, run_baseline(name, labels, landmarks=model, jobs=1).rows)
        for name in ("region-flow", "mdmd")
    )
    for kind, least in (("overall", 0.7), ("micro", 0.5)):
        got = ours[kind]
        what = f"1 / {kind} F1 at {fps} fps (TP/FP/FN {got.tp}/{got.fp}/{got.fn})"
        yield Ratio(what, 1 / max(got.f1, 1e-3), 1 / least, f"an F1 of {least}", "", target=1)
    peer = f"MDMD (F1 {mdmd.f1:.3f}, micro {mdmd.micro.f1:.3f})"
    yield Ratio(f"1 / F1 at {fps} fps", 1 / max(ours.f1, 1e-3), 1 / max(mdmd.f1, 1e-3), peer, "", target=3)


def still(folder, model, numbers):
    labels = portrait_labels(SHARED, model, numbers, folder=folder, seconds=60, seed=SEED, expressions=())
    found = len(run_baseline("region-flow", labels, landmarks=model, jobs=1).rows)
    return Ratio(
        "1 + intervals, with only blinks and sway", 1 + found, 1 + len(numbers), "1 + minutes", "", target=1
    )


def measure(quick: bool) -> list[Ratio]:
    model = landmark_model()
    with TemporaryDirectory() as scratch, patch.dict(os.environ, MEGC_BENCH_CACHE=scratch):
        ratios = list(speed(Path(scratch), model, 10 if quick else 60))
        ratios += accuracy(Path(scratch, "30"), model, 30, HELD_OUT[30][: 3 if quick else None], 30)
        if not quick:
            ratios += accuracy(Path(scratch, "200"), model, 200, HELD_OUT[200], 20)
        return [*ratios, still(Path(scratch, "still"), model, HELD_OUT[30][: 1 if quick else 10])]
