"""Region flow: a spotter that needs no training, after the method that won MEGC2021 (He, 2021)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from megc_bench.baselines.interface import Features, Recording, Spot, Spotter
from megc_bench.baselines.region_flow_face import REGIONS, Real
from megc_bench.baselines.region_flow_intervals import movements
from megc_bench.baselines.region_flow_signals import SHORTEST_STRETCH, Stretch, jumps, stretches
from megc_bench.baselines.region_flow_tracking import frame_step, track
from megc_bench.baselines.settings import check_choices, check_ranges
from megc_bench.datasets.labels import ExpressionType
from megc_bench.errors import FootageError
from megc_bench.scoring.intervals import intervals_from_scores
from megc_bench.vision.flow import FLOWS, FlowName

_MOST_LISTED = 10
_OWN_UNREST = 2
"""Each region's threshold is the face's, and this many times its own unrest up to `max_threshold`."""


@dataclass
class RegionFlow(Spotter):
    """Spots where the brows, nose or mouth leave their resting place on the head.

    Times are in seconds and distances in eye distances, so any frame rate and picture size will do.
    """

    splittable: ClassVar[bool] = True

    rate: float = 30.0
    """About how many frames a second are looked at."""
    window: float = 3.0
    """How often the face is detected again and a new reference frame taken."""
    flow: FlowName = "local"
    cutoff: float = 5.0
    """The low-pass filter's, in Hz."""
    rest: float = 12.0
    """A region's resting place is its median over this long."""
    contrast: float = 12.0
    """The face's threshold, in multiples of its unrest, before the two limits apply."""
    min_threshold: float = 0.003
    max_threshold: float = 0.012
    shortest: float = 0.18
    longest_micro: float = 0.56

    def __post_init__(self) -> None:
        check_choices(self, flow=tuple(FLOWS))
        check_ranges(
            self,
            rate=(5, 1000),
            window=(0.5, 60),
            cutoff=(0.5, 500),
            rest=(1, 600),
            contrast=(0, math.inf),
            min_threshold=(0.0001, 1),
            max_threshold=(self.min_threshold, 1),
            shortest=(0, 60),
            longest_micro=(0, 60),
        )

    def cache_key(self) -> str:
        return f"region-flow rate={self.rate} window={self.window} flow={self.flow}"

    def features(self, recording: Recording) -> Features:
        frames = recording.frames
        if frames.times()[-1] < SHORTEST_STRETCH:
            raise FootageError(
                f"{frames.name} has too few frames: {len(frames)} at {frames.fps:g} fps, "
                f"where region flow needs {SHORTEST_STRETCH} s."
            )
        return track(recording, self.rate, self.window, FLOWS[self.flow])

    def spot(self, features: Features, video: Recording) -> Iterator[Spot]:
        """A score is 0.5 for a movement that just clears its threshold, and nears 1 for a large one."""
        times = video.frames.times()
        between = (times[1:] + times[:-1]) / 2
        taken = 0
        for stretch in self._stretches(features, video):
            for found in movements(stretch, self._thresholds(stretch)):
                onset, apex, offset = (np.searchsorted(between, found[:3]) + 1).tolist()
                onset, seconds = max(onset, taken + 1), found.end - found.start
                if seconds < self.shortest or onset > offset:
                    continue
                taken = offset
                kind: ExpressionType = "macro" if found.held or seconds > self.longest_micro else "micro"
                if kind in video.types:
                    score = round(found.height / (found.height + found.threshold), 4)
                    yield Spot(kind, onset, offset, score, max(onset, apex), REGIONS[found.region].name)

    def signals(self, features: Features, video: Recording) -> dict[str, Real]:
        """Each frame's threshold, and how far each part of the face is from rest. NaN if not judged."""
        times = video.frames.times()
        parts = np.array([region.part for region in REGIONS])
        signals = {name: np.full(len(times), np.nan) for name in (*parts.tolist(), "threshold")}
        for stretch in self._stretches(features, video):
            inside = slice(
                np.searchsorted(times, stretch.times[0]), np.searchsorted(times, stretch.times[-1], "right")
            )
            lowest = self._thresholds(stretch).min(axis=0)
            for name, signal in signals.items():
                values = lowest if name == "threshold" else stretch.away[parts == name].max(axis=0)
                signal[inside] = np.interp(times[inside], stretch.times, values)
        return dict(signals.items())

    def faces(self, features: Features, video: Recording) -> Features:
        """`faces` and `place` for every frame, from the last one that was looked at."""
        step = frame_step(video.frames, self.rate)
        looked = np.arange(len(video.frames)) // step * step
        return {name: features[name][looked] for name in ("faces", "place")}

    def no_face(self, features: Features, video: Recording) -> list[tuple[int, int]]:
        """The first and last frame of each stretch with no face in view."""
        return intervals_from_scores(self.faces(features, video)["faces"] == 0, 0)

    def notes(self, features: Features, video: Recording) -> Iterator[str]:
        """What a user should know: which frames had no face, where the track broke, and of other faces."""
        name, times = video.frames.name, video.frames.times()
        if gaps := self.no_face(features, video):
            yield f"{name} has no face in {_listed(gaps, times)}. Nothing is spotted there."
        if runs := jumps(features, times, frame_step(video.frames, self.rate)):
            yield f"{name} has a cut or a sudden change in {_listed(runs, times)}. No interval spans one."
        if (most := int(features["faces"].max())) > 1:
            yield f"{name} shows several faces, up to {most} at once. The largest is followed."

    def _stretches(self, features: Features, video: Recording) -> list[Stretch]:
        frames = video.frames
        found = list(
            stretches(features, frames.times(), frame_step(frames, self.rate), self.cutoff, self.rest)
        )
        if not found:
            seen = "stays in view for long enough" if features["faces"].any() else "was found"
            raise FootageError(
                f"{frames.name}: no face {seen} in frames 1 to {len(frames)}. "
                "The face must be upright, towards the camera and at least 40 pixels wide."
            )
        return found

    def _thresholds(self, stretch: Stretch) -> Real:
        face = self.contrast * np.median(stretch.unrest, axis=0)
        limited = np.clip(face, self.min_threshold, self.max_threshold)
        return np.asarray(limited + np.minimum(_OWN_UNREST * stretch.unrest, self.max_threshold))


def _listed(runs: list[tuple[int, int]], times: Real) -> str:
    listed = [f"{a} to {b} ({times[a - 1]:.2f} to {times[b - 1]:.2f} s)" for a, b in runs[:_MOST_LISTED]]
    more = f", and in {len(runs) - len(listed)} more places" if len(runs) > len(listed) else ""
    return f"frames {', '.join(listed)}{more}"
