"""From one score a frame to intervals, and the lengths that go with each type."""

import math

import numpy as np
from numpy.typing import ArrayLike

from megc_bench.errors import InputError

# He et al. (2020), section III-C: the shortest and longest micro-expression, in frames, by frame rate.
_MICRO_LENGTHS = {30: (7, 16), 200: (47, 105)}


def micro_lengths(fps: float) -> tuple[int, int]:
    """The shortest and longest micro-expression in frames. Anything longer is macro."""
    if round(fps) in _MICRO_LENGTHS:
        return _MICRO_LENGTHS[round(fps)]
    shortest, longest = (max(1, math.floor(limit * fps / 30 + 0.5)) for limit in _MICRO_LENGTHS[30])
    return shortest, longest


def intervals_from_scores(
    scores: ArrayLike, threshold: float, *, min_length: int = 1, max_length: int | None = None
) -> list[tuple[int, int]]:
    """The runs of frames scoring above `threshold`, as (onset, offset) counted from 1, both ends included.

    NaN is never above. Runs outside the length limits are dropped.
    """
    values = np.asarray(scores, dtype=np.float64)
    if values.ndim != 1:
        raise InputError(f"Expected one score a frame, but the scores have shape {values.shape}.")
    edges = np.flatnonzero(np.diff(values > threshold, prepend=False, append=False))
    before, last = edges[::2], edges[1::2]
    keep = (last - before >= min_length) & (last - before <= (np.inf if max_length is None else max_length))
    return list(zip((before[keep] + 1).tolist(), last[keep].tolist(), strict=True))
