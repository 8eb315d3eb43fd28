"""From frames to the movement of each face region, one row a frame.

The video is cut into windows at fixed places. Each finds the face anew and is measured against its own
reference frame, so that any part of a video gives the same rows alone as it does within the whole.
"""

from collections.abc import Iterator
from copy import copy
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from megc_bench.baselines.interface import Features, Recording
from megc_bench.baselines.region_flow_face import EYE_ROWS, REGIONS
from megc_bench.baselines.region_flow_follower import Follower, Sighting, eye_line
from megc_bench.vision.flow import FlowMethod
from megc_bench.vision.frames import Frames, Grey, Points

_SEARCH_SECONDS = 0.5
"""How often the detector looks for a lost face. A search that fails costs as much as a hundred frames."""
_SAME_SIZE = 0.85
_BLINK = 0.02
"""Lids this far from their usual place, in eye distances, are in a blink."""


class _Look(NamedTuple):
    at: int
    image: Grey


def frame_step(frames: Frames, rate: float) -> int:
    """Every how many frames to look, for about `rate` looks a second even where a variable rate is slow."""
    gaps = np.diff(frames.times())
    return max(1, int(1 / (rate * np.quantile(gaps, 0.9)) + 0.41)) if len(gaps) else 1


def track(video: Recording, rate: float, window: float, flow: FlowMethod[Any]) -> Features:
    """Rows for `video.part`. Frames that are stepped over have zeros.

    `faces` counts the faces last detected, and is 0 with none in view. `place` is a Sighting's.
    Where `linked` is set, `regions` and `lids` are the changes from this frame to the next one looked at.
    """
    frames = video.frames
    part = range(len(frames)) if video.part is None else video.part
    step = frame_step(frames, rate)
    length = step * max(1, round(window * frames.fps / step))
    starts = range(part.start // length * length, part.stop, length)
    looked = range(starts.start, min(len(frames), starts.start + len(starts) * length + 1), step)
    tracker = _Tracker(video, flow, looked)
    looks = map(_Look, looked, frames.read(looked.start, looked.stop, step))
    shared = list(islice(looks, 1))
    for start in starts:
        last = min(start + length, looked[-1])
        shared = [tracker.follow_window(chain(shared, islice(looks, length // step)), last)]
    wanted = slice(part.start - looked.start, part.stop - looked.start)
    return {name: array[wanted] for name, array in tracker.rows.items()}


class _Tracker:
    def __init__(self, video: Recording, flow: FlowMethod[Any], looked: range) -> None:
        self._video, self._flow, self._start = video, flow, looked.start
        self._patience = max(1, round(_SEARCH_SECONDS * video.frames.fps / looked.step))
        self._step, self._faces = looked.step, 0
        count = looked.stop - looked.start
        self.rows: Features = {
            "faces": np.zeros(count, np.int16),
            "place": np.zeros((count, 3), np.float32),
            "linked": np.zeros(count, bool),
            "regions": np.zeros((count, len(REGIONS)), np.complex64),
            "lids": np.zeros((count, 2, EYE_ROWS), np.float32),
        }

    def follow_window(self, looks: Iterator[_Look], last: int) -> _Look:
        """Fill in the rows of one window, and return its last frame, which is the next window's first."""
        following: tuple[Follower, Sighting] | None = None
        unseen: list[_Look] = []
        opening: list[tuple[_Look, Sighting]] = []
        for look in looks:
            if following:
                follower, previous = following
                sighting = follower.follow(look.image)
                if not sighting.cut:
                    self._link(look.at - self._step, previous, sighting)
                following = None if sighting.cut or sighting.stale else (follower, sighting)
            if not following and (len(unseen) % self._patience == 0 or look.at == last):
                following, unseen = self._find(look, unseen), []
                opening = [(look, following[1])] if following else []
            elif following and opening:
                opening.append((look, following[1]))
                if len(opening) > 1.5 * self._patience:
                    if _began_in_a_blink([sighting for _, sighting in opening]):
                        following = self._find(look, [early for early, _ in opening[:-1]]) or following
                    opening = []
            if not following:
                unseen.append(look)
            self._see(look.at, following[1] if following else None)
        return look

    def _find(self, look: _Look, unseen: list[_Look]) -> tuple[Follower, Sighting] | None:
        """Detect the face, and follow it back through the frames since the detector last looked."""
        faces = self._video.faces(look.at, look.image)
        if not faces:
            return None
        follower, self._faces = Follower(look.image, _largest(faces), self._flow), len(faces)
        backwards, later = copy(follower), follower.first
        for earlier in reversed(unseen):
            sighting = backwards.follow(earlier.image)
            if sighting.cut or sighting.stale:
                break
            self._see(earlier.at, sighting)
            self._link(earlier.at, sighting, later)
            later = sighting
        return follower, follower.first

    def _see(self, index: int, sighting: Sighting | None) -> None:
        self.rows["faces"][index - self._start] = self._faces if sighting else 0
        self.rows["place"][index - self._start] = sighting.place if sighting else 0

    def _link(self, index: int, earlier: Sighting, later: Sighting) -> None:
        self.rows["linked"][index - self._start] = True
        self.rows["regions"][index - self._start] = later.regions - earlier.regions
        self.rows["lids"][index - self._start] = later.lids - earlier.lids


def _began_in_a_blink(sightings: list[Sighting]) -> bool:
    """Whether the last of these frames would make a better reference than the first."""
    lids = np.array([sighting.lids.ravel() for sighting in sightings])
    unusual = np.sqrt(np.mean((lids - np.median(lids, axis=0)) ** 2, axis=1))
    return bool(unusual[0] > max(_BLINK, 2 * unusual[-1]))


def _largest(faces: list[Points]) -> Points:
    """Of faces that are about as large, the leftmost, so that the choice does not flicker between them."""
    sizes = [abs(eye_line(face)[1]) for face in faces]
    large = [face for face, size in zip(faces, sizes, strict=True) if size >= _SAME_SIZE * max(sizes)]
    return min(large, key=lambda face: float(face[:, 0].mean()))
