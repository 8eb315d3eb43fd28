"""From each region's distance from rest to the movements of the face. Times are in seconds."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d

from megc_bench.baselines.region_flow_face import Real
from megc_bench.baselines.region_flow_signals import Stretch

_RISE_SECONDS = 0.6
"""A movement must clear its threshold within this time, which drift does not."""
_BLINK_SECONDS = 1 / 3
"""A brow movement shorter than this that peaks in a full blink is put down to it, whatever its size."""
_LONG_SECONDS, _LONG, _HELD = 1.0, 1.4, 1.7
"""A long movement, and one held to the end, must clear this many thresholds. Breathing does not."""


class Movement(NamedTuple):
    start: float
    apex: float
    end: float
    region: int
    height: float
    threshold: float
    held: bool
    """It lasts to the end of its stretch, so its true length is unknown."""


def movements(stretch: Stretch, thresholds: Real) -> list[Movement]:
    """In order and not overlapping. Each takes its apex and region from the region that moved furthest.

    Another region that moved clearly at the same time lengthens it.
    """
    found = [each for region, row in enumerate(thresholds) for each in _of_region(stretch, region, row)]
    kept: list[Movement] = []
    for new in sorted(found, key=lambda movement: -movement.height):
        first = bisect_right(kept, new.start, key=lambda old: old.end)
        stop = bisect_left(kept, new.end, key=lambda old: old.start)
        shared = [at for at in range(first, stop) if _same(kept[at], new)]
        if not shared:
            at = bisect_left(kept, new.apex, key=lambda old: old.apex)
            kept.insert(at, new)
        elif len(shared) == 1 and new.height >= 2 * new.threshold:
            at = shared[0]
            kept[at] = kept[at]._replace(start=min(kept[at].start, new.start), end=max(kept[at].end, new.end))
        else:
            continue
        earliest = kept[at - 1].end if at else -np.inf
        latest = kept[at + 1].start if at + 1 < len(kept) else np.inf
        kept[at] = kept[at]._replace(start=max(kept[at].start, earliest), end=min(kept[at].end, latest))
    # A faint long movement is dropped only now, so that its ripples do not pass for short ones.
    return [movement for movement in kept if movement.height >= movement.threshold]


def _same(old: Movement, new: Movement) -> bool:
    overlap = min(old.end, new.end) - max(old.start, new.start)
    return old.start <= new.apex <= old.end or overlap > min(old.end - old.start, new.end - new.start) / 4


def _of_region(stretch: Stretch, region: int, thresholds: Real) -> Iterator[Movement]:
    away, rate = stretch.away[region], stretch.rate
    risen = away - minimum_filter1d(away, 2 * round(_RISE_SECONDS * rate) + 1)
    unexplained = np.minimum(risen, away - stretch.blink[region])
    turns = turning_points(away, thresholds / 2)
    for before, peak, after in zip(turns[::2], turns[1::2], [*turns[2::2], None], strict=False):
        height = float(away[peak] - min(away[before], away[after or before]))
        threshold = float(thresholds[peak])
        if height < threshold:
            continue
        background = min(3 * stretch.unrest[region, peak], threshold / 2)
        rise, fall = away[before : peak + 1][::-1], away[peak : (after or peak) + 1]
        start = peak - flank(np.maximum(rise, background), rate)
        end = len(away) - 1 if after is None else peak + flank(np.maximum(fall, background), rate)
        needed = threshold * (_HELD if after is None else _LONG if end - start > _LONG_SECONDS * rate else 1)
        if stretch.shut[region, peak] and end - start < _BLINK_SECONDS * rate:
            continue
        covering = stretch.ends_unseen and after is None and end - start < _LONG_SECONDS * rate
        if unexplained[int(start) : int(end) + 1].max() >= threshold and not covering:
            times = stretch.times[0] + np.array([start, peak, end]) / rate
            yield Movement(times[0], times[1], times[2], region, height, needed, after is None)


def turning_points(away: Real, thresholds: Real) -> list[int]:
    """The indices of valleys and peaks in turn, from a valley.

    Each differs from the last by the threshold and by half of the higher, so ripples are passed over.
    """
    values = away.tolist()
    turns = [0]
    for at, (value, threshold) in enumerate(zip(values, thresholds.tolist(), strict=True)):
        extreme = values[turns[-1]]
        back = value - extreme if len(turns) % 2 else extreme - value
        if back < 0:
            turns[-1] = at
        elif back >= max(threshold, max(value, extreme) / 2):
            turns.append(at)
    return turns


def flank(away: Real, rate: float) -> float:
    """How many samples a movement lasts, given its signal from the peak to the next valley.

    The fall is continued in a straight line from 30% to nothing, so neither noise nor a long tail decides.
    """
    falling = np.minimum.accumulate(away)
    halfway = int(np.argmax(falling <= (falling[0] + falling[-1]) / 2))
    falling = falling[: halfway + 1 + round(1.2 * rate)]
    left = (falling - falling[-1]) / (falling[0] - falling[-1])

    def crossing(level: float) -> float:
        after = int(np.argmax(left <= level))
        return after - float((level - left[after]) / (left[after - 1] - left[after]))

    high, low, foot = map(crossing, (0.7, 0.3, 0.1))
    return min(len(away) - 1, low + min(1.5 * (foot - low), 1.1 * (low - high)))
