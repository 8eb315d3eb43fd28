"""Small plug-ins and datasets for the runner's tests. Workers import this module too."""

import os
import time
import uuid
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from megc_bench.baselines.interface import Recognizer, Spot, Spotter
from megc_bench.datasets.labels import Clip, Footage, Interval, RecognitionLabels, SpottingLabels, Video
from megc_bench.errors import FootageError


def write_levels(folder, levels):
    """A folder of flat pictures, one for each grey level."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, level in enumerate(levels, 1):
        cv2.imwrite(str(folder / f"img{number:03d}.png"), np.full((8, 8), level, np.uint8))
    return folder


def videos(root, lengths=(12, 30, 20), fps=2.0):
    """Video `v<n>` of subject `s<n>` is bright from frame n + 2 to n + 4."""
    made = []
    for n, length in enumerate(lengths, 1):
        levels = [200 + n if n + 2 <= frame <= n + 4 else frame % 50 for frame in range(1, length + 1)]
        footage = Footage(write_levels(root / f"v{n}", levels), fps)
        made.append(Video(f"v{n}", f"s{n}", (Interval("macro", n + 2, n + 4),), length, footage))
    return SpottingLabels("toy", tuple(made), fps)


def clips(root, subjects=4, takes=1):
    """A clip's brightness tells its class."""
    made, dice = [], np.random.default_rng(0)
    for subject in range(subjects):
        for take in range(2 * takes):
            emotion, level = (("dark", 20), ("light", 150))[take % 2]
            folder = write_levels(root / f"s{subject}" / f"c{take}", level + dice.integers(80, size=2))
            made.append(Clip(f"s{subject}", f"c{take}", emotion, apex=2, footage=Footage(folder)))
    return RecognitionLabels("toy-clips", tuple(made), ("dark", "light"), "loso")


def calls(log):
    """(video, first index, process) for each call of `features`, in the order they began."""
    rows = (path.read_text().split() for path in sorted(Path(log).glob("*.call")))
    return [(video, int(start), int(process)) for video, start, process in rows]


@dataclass
class Bright(Spotter):
    level: float = 100.0
    gain: float = 1.0
    log: str = ""
    crash: str = ""
    stall: str = ""
    """This video waits for as long as the file `hold` is in the log folder."""

    splittable = True

    def cache_key(self):
        return f"gain={self.gain}"

    def features(self, recording):
        part = recording.part
        if self.log:
            scratch = Path(self.log) / f"{time.time_ns()}-{uuid.uuid4().hex}"
            scratch.write_text(f"{recording.id} {part.start} {os.getpid()}")
            scratch.rename(scratch.with_suffix(".call"))
        if recording.id == self.crash:
            os.kill(os.getpid(), 9)
        while recording.id == self.stall and (Path(self.log) / "hold").exists():
            time.sleep(0.02)
        means = [self.gain * picture.mean() for picture in recording.frames.read(part.start, part.stop)]
        return {"mean": np.array(means)}

    def spot(self, features, video):
        above = np.flatnonzero(features["mean"] > self.level) + 1
        return [Spot("macro", above[0], above[-1], features["mean"].sum())] if above.size else []


class Whole(Bright):
    splittable = False

    def features(self, recording):
        return super().features(replace(recording, part=range(len(recording.frames))))


@dataclass
class Nearest(Recognizer):
    """One nearest neighbour, which would score 100% on any labels that leaked."""

    blind_to: str = ""
    pause: float = 0.0

    def features(self, recording):
        if f"{recording.subject}/{recording.id}" in self.blind_to.split():
            raise FootageError("no face")
        return {"levels": np.array([picture.mean() for picture in recording.frames])}

    def fit(self, features, classes, subjects):
        assert not hasattr(self, "known"), "fitted twice"
        time.sleep(self.pause)
        self.known = [(clip["levels"].copy(), name) for clip, name in zip(features, classes, strict=True)]
        for clip in features:
            clip["levels"][:] = 0  # which must not reach another fold

    def predict(self, features):
        return [min(self.known, key=lambda k: np.abs(k[0] - clip["levels"]).sum())[1] for clip in features]
