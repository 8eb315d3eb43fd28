"""MDMD's feature for one frame, from two flows (He et al. 2020, equations 8 to 11)."""

from functools import cache

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from megc_bench.vision.flow import Flow
from megc_bench.vision.kernels import kernel

Floats = NDArray[np.float32]

_LEFT_OUT = -1e30
"""Stands for a pixel outside the main direction, below every real difference."""


def maximal_difference(
    current: Flow, tail: Flow, blocks: int, directions: int, share: float, folded: bool = False
) -> float:
    """How much further the face has moved by the current frame than by the tail, in pixels.

    Both flows start at the head frame. `share` is the paper's third. With `folded`, a vector's direction
    is the organisers' atan(u / v), so opposite vectors share one and a zero vector has none.
    """
    sectors, gaps = _polar(current.ravel(), tail.ravel(), _boundaries(directions), folded)
    shape = current.shape[:2]
    means = _block_means(sectors.reshape(shape), gaps.reshape(shape), blocks, directions, float(share))
    return float(np.sort(means)[-max(1, int(share * len(means) + 0.5)) :].mean())


@cache
def _boundaries(directions: int) -> Floats:
    """The cosine and sine of the angle at which each sector but the first starts, exact on the axes."""
    angles = 2 * np.pi * np.arange(1, directions) / directions
    return np.column_stack([np.cos(angles), np.sin(angles)]).round(12).astype(f32)


@kernel
def _polar(current: Floats, tail: Floats, boundaries: Floats, folded: bool) -> tuple[Floats, Floats]:
    """Each current vector's sector (-1 for none), and how much longer it is than the tail's."""
    count = len(current) // 2
    sectors, gaps = np.empty(count, f32), np.empty(count, f32)
    xs, ys = np.empty(count, f32), np.empty(count, f32)
    for i in range(count):
        u, v, tail_u, tail_v = current[2 * i], current[2 * i + 1], tail[2 * i], tail[2 * i + 1]
        gaps[i] = np.sqrt(u * u + v * v) - np.sqrt(tail_u * tail_u + tail_v * tail_v)
        still = (u == 0) & (v == 0)
        xs[i] = f32(1) if still else (abs(v) if folded else u)
        ys[i] = (-u if v < 0 else u) if folded else v
        sectors[i] = f32(-1) if still & folded else f32(0)
    for boundary in range(len(boundaries)):
        cos, sin = boundaries[boundary, 0], boundaries[boundary, 1]
        for i in range(count):
            second_half = (ys[i] < 0) | ((ys[i] == 0) & (xs[i] < 0))
            turned = cos * ys[i] >= sin * xs[i]
            past = (second_half | turned) if sin > 0 else (second_half & turned)
            sectors[i] += f32(1) if past else f32(0)
    return sectors, gaps


@kernel(fastmath=True)
def _block_means(
    sectors: Floats, gaps: Floats, blocks: int, directions: int, share: float
) -> NDArray[np.float64]:
    """For each block, the mean of the largest gaps in its commonest sector. The first sector wins a tie."""
    height, width = gaps.shape[0] // blocks, gaps.shape[1] // blocks
    count = height * width
    own_sectors, own_gaps = np.empty(count, f32), np.empty(count, f32)
    means = np.empty(blocks * blocks, np.float64)
    for block in range(blocks * blocks):
        top, left = block // blocks * height, block % blocks * width
        for y in range(height):
            row, column, start = np.uintp(top + y), np.uintp(left), np.uintp(y * width)
            for x in range(width):
                own_sectors[start + np.uintp(x)] = sectors[row, column + np.uintp(x)]
                own_gaps[start + np.uintp(x)] = gaps[row, column + np.uintp(x)]

        main, members = f32(0), f32(0)
        for sector in range(directions):
            votes = f32(0)
            for i in range(count):
                votes += f32(1) if own_sectors[i] == f32(sector) else f32(0)
            if votes > members:
                main, members = f32(sector), votes
        wanted = max(1, int(share * members + 0.5))

        energy = f32(0)
        for i in range(count):
            gap = own_gaps[i]
            energy += gap * gap
            own_gaps[i] = gap if own_sectors[i] == main else f32(_LEFT_OUT)
        # Bisect for a bar that just the wanted number of gaps clear: counting is SIMD work, sorting is not.
        # Where equal gaps leave no such bar, it ends on their value.
        low, high, bar = -np.sqrt(energy), np.sqrt(energy), f32(0)
        for _ in range(32):
            bar, above = f32(0.5) * (low + high), f32(0)
            for i in range(count):
                above += f32(1) if own_gaps[i] > bar else f32(0)
            if above == wanted:
                break
            low, high = (bar, high) if above > wanted else (low, bar)
        excess = 0.0
        for i in range(count):
            excess += np.float64(own_gaps[i]) - bar if own_gaps[i] > bar else 0.0
        means[block] = bar + excess / wanted if members else 0.0
    return means
