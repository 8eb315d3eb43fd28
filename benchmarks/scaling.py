"""MDMD through the runner: two workers against one, and a worker's memory. Needs two idle cores, on Linux."""

import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import Ratio, peak_megabytes
from megc_bench.baselines.mdmd import MDMD
from megc_bench.baselines.runner import run_baseline
from megc_bench.datasets.labels import Footage, SpottingLabels, Video
from megc_bench.synthetic.writing import write_images
from tests.locations import SHARED, landmark_model
from tests.portraits import portrait_scene


@dataclass
class Measured(MDMD):
    """MDMD that leaves its worker's peak memory, in MB, in a file."""

    peak_file: str = ""

    def features(self, recording):
        features = super().features(recording)
        Path(self.peak_file).write_text(str(peak_megabytes()))
        return features


def _pictures(folder, **changes):
    scene = portrait_scene(SHARED, landmark_model(), 40, seconds=2.0, **changes)
    return sorted(write_images(scene, folder).iterdir())


def _labels(pictures, lengths, fps):
    """Videos that play the same JPEGs round and round, which costs what new ones would."""
    videos = []
    for number, length in enumerate(lengths):
        folder = Path(tempfile.mkdtemp(dir=pictures[0].parents[1]))
        for index in range(length):
            (folder / f"img{index + 1}.jpg").hardlink_to(pictures[index % len(pictures)])
        videos.append(Video(f"v{number}", f"s{number}", (), length, Footage(folder, fps)))
    return SpottingLabels("scaling", tuple(videos), fps)


def _run(method, labels, jobs, **settings):
    """The rows, and the wall time from an empty cache, worker start-up included."""
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, MEGC_BENCH_CACHE=cache):
        start = time.perf_counter()
        run = run_baseline(method, labels, jobs=jobs, settings=settings, landmarks=landmark_model())
        assert not run.failures, run.failures
        return run.rows, time.perf_counter() - start


def _speed_up(what, labels):
    rows, seconds = zip(*(_run("mdmd", labels, jobs) for jobs in (1, 2, 1, 2)), strict=True)
    assert all(each == rows[0] for each in rows), "two workers gave other rows than one"
    return Ratio(f"two workers, {what}", min(seconds[1::2]), min(seconds[::2]), "one worker", target=1.7)


def _peak(labels):
    with tempfile.NamedTemporaryFile() as file:
        _run("benchmarks.scaling:Measured", labels, 1, peak_file=file.name)
        return float(Path(file.name).read_text())


def memory(small, large, quick):
    length = 300 if quick else 2600
    _peak(_labels(small, [60], 30))  # so that no figure includes compiling the kernels
    short, long = (_peak(_labels(small, [frames], 30)) for frames in (length, 10 * length))
    return [
        Ratio(f"peak memory, {10 * length} frames of 640×480", long, short, "a tenth as long", "MB", 1 / 1.1),
        Ratio("peak memory, 640×480 at 30 fps", long, 500, "the limit", "MB", 1),
        Ratio(
            "peak memory, 2040×1088 at 200 fps", _peak(_labels(large, [1600], 200)), 500, "the limit", "MB", 1
        ),
    ]


def measure(quick):
    unit = 500 if quick else 1000
    with tempfile.TemporaryDirectory() as root:
        small = _pictures(Path(root) / "small")
        large = _pictures(Path(root) / "large", size=(2040, 1088))
        return [
            *memory(small, large, quick),
            _speed_up("seven videos", _labels(small, [unit * share for share in (2, 5, 3, 1, 4, 3, 2)], 30)),
            _speed_up("one long video", _labels(small, [20 * unit], 30)),
        ]
