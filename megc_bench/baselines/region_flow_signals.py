"""From each region's steps to its distance from rest. Distances are in eye distances, times in seconds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter, percentile_filter

from megc_bench.baselines.interface import Features
from megc_bench.baselines.region_flow_face import REGIONS, Real
from megc_bench.scoring.intervals import intervals_from_scores

SHORTEST_STRETCH = 0.3
_BESIDE_A_GAP = 0.25
"""Seconds left out where the face comes into or goes out of view, and may be half covered."""
_HALF_POWER = 0.1325
"""A Gaussian of this many seconds halves the power at 1 Hz."""
_SHUT = 0.03
"""The least that a full blink changes the eyes, as a movement."""
_BROWS = np.array([[region.part == "brows"] for region in REGIONS])


@dataclass(frozen=True)
class Stretch:
    """A run of frames through which one face was followed. Arrays are (region, time), evenly spaced."""

    times: Real
    away: Real
    """The distance from rest."""
    blink: Real
    """How much of that distance the eyelids could have caused."""
    shut: NDArray[np.bool_]
    """Where a region lies next to an eye that is in a full blink."""
    unrest: Real
    """How far a region moves in a third of a second when no expression moves it."""
    ends_unseen: bool = False
    """The face is lost after this stretch, perhaps behind something."""

    @property
    def rate(self) -> float:
        return 1 / float(self.times[1] - self.times[0])


def _followed(features: Features, step: int) -> NDArray[np.bool_]:
    """Whether the face was followed from each frame that was looked at to the next."""
    place = features["place"][::step]
    # From one window to the next, the largest face may have become another person's.
    same_face = np.hypot(*np.diff(place[:, :2], axis=0).T) < place[:-1, 2]
    return np.asarray(features["linked"][::step][:-1] & same_face)


def jumps(features: Features, times: Real, step: int) -> list[tuple[int, int]]:
    """Frames, from 1, between which a face in view could not be followed. Close jumps are joined."""
    seen = features["faces"][::step] > 0
    runs: list[tuple[int, int]] = []
    for index in (np.flatnonzero(seen[:-1] & seen[1:] & ~_followed(features, step)) * step).tolist():
        close = runs and times[index] - times[runs[-1][1] - 1] < SHORTEST_STRETCH
        runs.append((runs.pop()[0] if close else index + 1, index + step + 1))
    return runs


def stretches(features: Features, times: Real, step: int, cutoff: float, rest: float) -> Iterator[Stretch]:
    """`cutoff` is the low-pass filter's in Hz, and `rest` the seconds over which rest is judged."""
    rows = {name: array[::step] for name, array in features.items()}
    times, seen = times[::step], rows["faces"] > 0
    for onset, last in intervals_from_scores(seen[:-1] & seen[1:] & _followed(features, step), 0):
        first = onset - 1
        ends_unseen = last + 1 < len(seen) and not seen[last + 1]
        start = times[first] + _BESIDE_A_GAP * (first > 0 and not seen[first - 1])
        end = times[last] - _BESIDE_A_GAP * ends_unseen
        if end - start >= SHORTEST_STRETCH:
            even, taken = np.linspace(start, end, last - first + 1), times[first : last + 1]
            regions, lids = (_path(rows[key][first:last], taken, even, cutoff) for key in ("regions", "lids"))
            yield _stretch(even, regions, lids, rest, ends_unseen)


def _path(steps: NDArray[Any], taken: Real, even: Real, cutoff: float) -> Real:
    """Each coordinate's smoothed position at the even times, as (coordinate, time)."""
    coordinates = np.ascontiguousarray(steps).view(np.float32).reshape(len(steps), -1).T
    summed = np.cumsum(np.pad(coordinates, ((0, 0), (1, 0))), axis=1, dtype=np.float64)
    resampled = np.array([np.interp(even, taken, row) for row in summed])
    return gaussian_filter1d(resampled, _HALF_POWER / cutoff / float(even[1] - even[0]), mode="nearest")


def _stretch(times: Real, regions: Real, lids: Real, rest: float, ends_unseen: bool) -> Stretch:
    rate = 1 / float(times[1] - times[0])
    half = max(1, round(rest * rate / 2))
    moved = np.array([row - _resting(row, half) for row in regions])
    away, down = np.hypot(moved[::2], moved[1::2]), moved[1::2]

    closing = np.sqrt(np.mean([(row - _resting(row, round(rate))) ** 2 for row in lids], axis=0))
    drag = 0.15 + 0.55 * np.clip(down / (away + 1e-9), 0, 1)  # Closing lids mostly pull the brows down.
    blink = _BROWS * drag * maximum_filter1d(closing, 2 * round(rate / 30) + 1)

    lag = max(1, min(round(rate / 3), len(times) // 2))
    travel = regions[:, lag:] - regions[:, :-lag]
    span = max(1, min(len(times) - lag, round(20 * rate)))
    quiet = [percentile_filter(row, 30, size=span) for row in np.hypot(travel[::2], travel[1::2])]
    unrest = np.pad(quiet, ((0, 0), (lag // 2, lag - lag // 2)), "edge")
    return Stretch(times, away, blink, _BROWS & (closing > _SHUT), unrest, ends_unseen)


def _resting(values: Real, half: int) -> Real:
    """The running median. The face is taken to have rested before the stretch, and to rest again after it."""
    before = np.concatenate([np.full(2 * half, values[0]), values])
    padded = np.concatenate([before[half:], np.full(half, np.median(before[-2 * half - 1 :]))])
    return median_filter(padded, 2 * half + 1)[half : half + len(values)]
