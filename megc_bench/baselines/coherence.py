"""The coherence filter of Allaert et al. (2017), and the plain histogram that is its control.

Flow is (height, width, 2) as (x, y). Direction 0 starts at the right and turns towards the bottom.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from megc_bench.vision.flow import Flow
from megc_bench.vision.kernels import kernel

DIRECTIONS = 36
_TANGENTS = np.tan(np.radians(np.arange(10.0, 90.0, 10.0)))
_UNSEEN, _REFUSED = -2, -1


class Filter(NamedTuple):
    """The filter's parameters, with the paper's symbols."""

    centres: NDArray[np.int64]
    """Each region's centre as (x, y)."""
    bounds: NDArray[np.float64]
    """For each region, the lower ends of magnitude ranges 2 to 5. Range 1 holds them all, so is moot."""
    top: float
    """The upper end of every range."""
    window: int
    """λ"""
    spacing: int
    """Δ"""
    depth: int
    """β"""
    threshold: float
    """θ"""


class Polar(NamedTuple):
    """Flow as a length and one of the directions at each pixel."""

    magnitude: NDArray[np.float64]
    direction: NDArray[np.uint8]


def polar(flow: Flow) -> Polar:
    result = Polar(np.empty(flow.shape[:2]), np.empty(flow.shape[:2], np.uint8))
    _polar(flow.ravel(), result.magnitude.ravel(), result.direction.ravel())
    return result


def coherent_motion(flow: Polar, settings: Filter) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """η for each region, and Ψ for each of its windows by row and column (zero unless accepted)."""
    side = 2 * settings.depth + 1
    psi = np.zeros((len(settings.centres), side, side, DIRECTIONS), np.int64)
    steps = np.full(psi.shape[:3], _UNSEEN)
    centres, bounds, top, window, spacing, depth, threshold = settings
    _propagate(*flow, centres, bounds, top, window, spacing, depth, threshold, psi, steps)
    psi[steps < 0] = 0
    return psi.sum(axis=(1, 2)), psi


def plain_motion(flow: Polar, regions: NDArray[np.uint8], count: int) -> NDArray[np.float64]:
    """The summed magnitude in each region and direction. `regions` numbers each pixel's from 1, or is 0."""
    bins = regions.astype(np.intp) * DIRECTIONS + flow.direction
    sums = np.bincount(bins.ravel(), flow.magnitude.ravel(), minlength=(count + 1) * DIRECTIONS)
    return np.asarray(sums, np.float64).reshape(-1, DIRECTIONS)[1:]


@kernel
def _polar(flow: NDArray[np.float32], magnitude: NDArray[np.float64], direction: NDArray[np.uint8]) -> None:
    """Turn each vector into the first quadrant and compare slopes, which is far cheaper than arctan."""
    for pixel in range(len(magnitude)):
        x, y = np.float64(flow[2 * pixel]), np.float64(flow[2 * pixel + 1])
        magnitude[pixel] = np.sqrt(x * x + y * y)
        lower = (y < 0) | ((y == 0) & (x < 0))
        x, y = -x if lower else x, abs(y)
        left = (x <= 0) & (y > 0)
        along, across = y if left else x, -x if left else y
        turned = 18 * lower + 9 * left
        for edge in range(8):
            turned += across > along * _TANGENTS[edge]
        direction[pixel] = turned


@kernel
def _propagate(
    magnitude: NDArray[np.float64],
    direction: NDArray[np.uint8],
    centres: NDArray[np.int64],
    bounds: NDArray[np.float64],
    top: float,
    window: int,
    spacing: int,
    depth: int,
    threshold: float,
    psi: NDArray[np.int64],
    steps: NDArray[np.int64],
) -> None:
    """Fill `steps` with the step at which each window is accepted, and `psi` for each window looked at."""
    height, width = magnitude.shape
    peak = np.empty(DIRECTIONS)
    for region in range(len(centres)):
        own, step_of = psi[region], steps[region]
        for step in range(depth + 1):
            accepted = 0
            for row in range(depth - step, depth + step + 1):
                for column in range(depth - step, depth + step + 1):
                    if step_of[row, column] >= 0:
                        continue
                    for side in range(9):
                        from_row, from_column = row + side // 3 - 1, column + side % 3 - 1
                        if step and not (
                            abs(from_row - depth) < step
                            and abs(from_column - depth) < step
                            and step_of[from_row, from_column] == step - 1
                        ):
                            continue

                        if step_of[row, column] == _UNSEEN:
                            step_of[row, column] = _REFUSED
                            left = centres[region, 0] + (column - depth) * spacing - window // 2
                            upper = centres[region, 1] + (row - depth) * spacing - window // 2
                            for k in range(DIRECTIONS):
                                peak[k] = -1.0
                            for y in range(max(upper, 0), min(upper + window, height)):
                                for x in range(max(left, 0), min(left + window, width)):
                                    if bounds[region, 0] <= magnitude[y, x] <= top:
                                        peak[direction[y, x]] = max(peak[direction[y, x]], magnitude[y, x])
                            for k in range(DIRECTIONS):
                                widened = max(peak[k - 1], peak[k], peak[(k + 1) % DIRECTIONS])
                                for level in range(4):
                                    own[row, column, k] += widened >= bounds[region, level]
                        if not step:
                            from_row, from_column = row, column

                        common = here = there = 0
                        for k in range(DIRECTIONS):
                            common += min(own[row, column, k], own[from_row, from_column, k])
                            here += own[row, column, k]
                            there += own[from_row, from_column, k]
                        if here and common / max(here, there) >= threshold:
                            step_of[row, column] = step
                            accepted += 1
                            break
            if not accepted:
                if step == 1:  # Motion that spreads to no neighbour does not count.
                    step_of[depth, depth] = _REFUSED
                break
