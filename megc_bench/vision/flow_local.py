"""Our robust local optical flow: pyramidal Lucas-Kanade on cells of 4×4 pixels.

A pass moves each cell by its current vector, weighs its pixels by how well they then match, and solves
for a better vector, which the neighbouring cells steady where there is little texture.

The kernels are written for LLVM to turn into SIMD code: the cell is a work array's last axis, sums stay
in float32, and indices are loop counters or unsigned, so that Numba adds no test for negative ones.
"""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from megc_bench.vision.frames import Grey
from megc_bench.vision.kernels import kernel

Floats = NDArray[np.float32]
Shorts = NDArray[np.int16]

CELL = 4
MARGIN = 2
"""Pixels repeated around each level, so that every cell is whole and has gradients."""
UNIT = 16
"""Steps to a grey level. Levels are 16-bit integers, to keep hundreds of frames in little memory."""
SMALLEST = 12
"""No level but the first has a shorter side, in pixels."""
FIRST_PASSES, PASSES = 6, 2
"""On the coarsest level, which starts from no movement, and on each other. The finest has one."""

NOISE, SLACK, CUTOFF = 4.0 * UNIT, 0.3, 6.0
"""A pixel counts fully up to a mismatch of NOISE + SLACK × its gradient, and not at CUTOFF times that."""
STIFFNESS, FAINTEST = 16.0 * UNIT, 3.0 * UNIT
"""Neighbouring cells pull on each other with STIFFNESS × the picture's contrast, or × FAINTEST if more."""
LAST_STIFFNESS = 2.8
"""The last pass pulls this much harder, but only on what departs from the flow's smooth trend."""
STEP = 0.1
"""The difference between two cells' vectors, in pixels, at which their pull starts to let go."""
DAMPING = 1.0 * UNIT**2
"""Holds a cell in place when nothing else does."""
ROUNDS, SWEEPS, MOMENTUM = 2, 4, 0.85
"""A pass sets the pulls ROUNDS times, and follows each with SWEEPS of Jacobi's method."""


class Pyramid:
    """A picture's detail at several sizes, finest first, without the slow shading that lighting changes."""

    def __init__(self, image: Grey) -> None:
        self.shape = len(image), image.shape[1]
        sizes: list[NDArray[Any]] = [np.multiply(image, UNIT, dtype=np.int16)]
        count = max(1, (min(image.shape) // SMALLEST).bit_length())
        for _ in range(count + 1):
            sizes.append(cv2.pyrDown(sizes[-1]))
        self.levels: list[NDArray[Any]] = []
        for level, half, quarter in zip(sizes, sizes[1:], sizes[2:], strict=False):
            shading = cv2.pyrUp(cv2.pyrUp(quarter, dstsize=half.shape[::-1]), dstsize=level.shape[::-1])
            below, right = (MARGIN + -side % CELL for side in level.shape)
            self.levels.append(
                cv2.copyMakeBorder(level - shading, MARGIN, below, MARGIN, right, cv2.BORDER_REPLICATE)
            )
        detail = self.levels[min(1, count - 1)]
        self.contrast = 1 + cv2.norm(detail, cv2.NORM_L1) / detail.size

    @cached_property
    def cells(self) -> list[Shorts]:
        """Each level as `cut_cells` gives it. Only a flow's first picture needs this."""
        return [cut_cells(level) for level in self.levels]


def local_flow(first: Pyramid, second: Pyramid) -> Floats:
    """Where each pixel of `first` has gone in `second`, as (height, width, 2) of x and y."""
    gain = first.contrast / second.contrast
    stiffness = STIFFNESS * max(first.contrast, FAINTEST)
    flow = np.zeros((*_grid(first.levels[-1]), 2), f32)
    coarsest = len(first.levels) - 1
    for depth in range(coarsest, 0, -1):
        passes = FIRST_PASSES if depth == coarsest else PASSES
        _refine(first.cells[depth], second.levels[depth], flow, gain, stiffness, passes)
        flow = enlarge(flow, 2, *_grid(first.levels[depth - 1]), 2.0)
    trend = np.asarray(cv2.GaussianBlur(flow, (11, 11), 2))
    detail = flow - trend
    solve(match(first.cells[0], second.levels[0], flow, gain), detail, LAST_STIFFNESS * stiffness)
    return enlarge(trend + detail, CELL, *first.shape, 1.0)


def _grid(level: Shorts) -> tuple[int, int]:
    return level.shape[0] // CELL - 1, level.shape[1] // CELL - 1


@kernel
def _refine(cells: Shorts, level: Shorts, flow: Floats, gain: float, stiffness: float, passes: int) -> None:
    for _ in range(passes):
        solve(match(cells, level, flow, gain), flow, stiffness)


@kernel
def cut_cells(level: Shorts) -> Shorts:
    """Each pixel's value and Scharr gradients in x and y, as (3, pixel of the cell, cell)."""
    rows, cols = level.shape[0] // CELL - 1, level.shape[1] // CELL - 1
    cells = np.empty((3, CELL * CELL, rows * cols), np.int16)
    width = cols * CELL
    line = np.empty((3, width), np.int16)
    for y in range(rows * CELL):
        for x in range(width):
            falling = f32(level[y + 3, x + 3]) - f32(level[y + 1, x + 1])
            rising = f32(level[y + 1, x + 3]) - f32(level[y + 3, x + 1])
            across = f32(level[y + 2, x + 3]) - f32(level[y + 2, x + 1])
            down = f32(level[y + 3, x + 2]) - f32(level[y + 1, x + 2])
            line[0, x] = level[y + 2, x + 2]
            line[1, x] = np.rint(f32(10 / 32) * across + f32(3 / 32) * (falling + rising))
            line[2, x] = np.rint(f32(10 / 32) * down + f32(3 / 32) * (falling - rising))
        pixel, start = np.uintp(y % CELL * CELL), np.uintp(y // CELL * cols)
        for kind in range(3):
            for col in range(cols):
                for x in range(CELL):
                    cells[kind, pixel + np.uintp(x), start + np.uintp(col)] = line[kind, col * CELL + x]
    return cells


@kernel(fastmath=True)
def match(cells: Shorts, level: Shorts, flow: Floats, gain: float) -> Floats:
    """Each cell's weighted Lucas-Kanade equations A·change = b, as rows Axx, Axy, Ayy, bx, by.

    The weights are the shrinked Hampel norm's, as in RLOF. A cell that starts or ends at the picture's
    edge has none, because the shading is misjudged there.
    """
    rows, cols, _ = flow.shape
    count = rows * cols
    patch = np.empty((25, count), np.int16)
    place = np.empty((3, count), f32)
    corners = np.empty(count, np.uint32)
    edge = f32(MARGIN + 1)
    for row in range(rows):
        for col in range(cols):
            cell = np.uintp(row * cols + col)
            x = f32(col * CELL + MARGIN) + flow[row, col, 0]
            y = f32(row * CELL + MARGIN) + flow[row, col, 1]
            inside = 0 < row < rows - 1 and 0 < col < cols - 1
            inside = inside and edge <= x < f32(cols * CELL) - edge and edge <= y < f32(rows * CELL) - edge
            if not inside:
                x = y = f32(0)
            left, top = np.int32(x), np.int32(y)
            place[0, cell], place[1, cell], place[2, cell] = x - f32(left), y - f32(top), inside
            corners[cell] = top * level.shape[1] + left
    pixels = level.ravel()
    for down in range(5):
        for i in range(count):
            corner = np.uintp(corners[i]) + np.uintp(down * level.shape[1])
            for across in range(5):
                patch[5 * down + across, i] = pixels[corner + np.uintp(across)]

    sums = np.zeros((5, count), f32)
    for pixel in range(CELL * CELL):
        at = pixel + pixel // CELL
        for i in range(count):
            upper, lower = f32(patch[at, i]), f32(patch[at + 5, i])
            upper += place[0, i] * (f32(patch[at + 1, i]) - upper)
            lower += place[0, i] * (f32(patch[at + 6, i]) - lower)
            error = f32(cells[0, pixel, i]) - f32(gain) * (upper + place[1, i] * (lower - upper))
            gx, gy = f32(cells[1, pixel, i]), f32(cells[2, pixel, i])
            allowed = f32(NOISE) + f32(SLACK) * (abs(gx) + abs(gy))
            size = abs(error) if abs(error) > allowed else allowed
            room = f32(CUTOFF) * allowed - size
            weight = place[2, i] * (room if room > 0 else f32(0)) / (f32(CUTOFF - 1) * size)
            sums[0, i] += weight * gx * gx
            sums[1, i] += weight * gx * gy
            sums[2, i] += weight * gy * gy
            sums[3, i] += weight * gx * error
            sums[4, i] += weight * gy * error
    return sums


@kernel(fastmath=True)
def solve(sums: Floats, flow: Floats, stiffness: float) -> None:
    """Change `flow` towards what the cells' own equations and their neighbours' pull together ask for."""
    rows, cols, _ = flow.shape
    count = rows * cols
    uv = flow.ravel()
    # Working arrays have a spare row of cells above and below, which pulls on nothing.
    one, row = np.uintp(1), np.uintp(cols)
    now, past = np.zeros((2, count + 2 * cols), f32), np.zeros((2, count + 2 * cols), f32)
    pull = np.zeros((2, count + 2 * cols), f32)
    terms = np.empty((5, count), f32)
    for i in range(count):
        j = np.uintp(i) + row
        now[0, j] = past[0, j] = uv[2 * i]
        now[1, j] = past[1, j] = uv[2 * i + 1]

    for _ in range(ROUNDS):
        for axis in range(2):
            step = row if axis else one
            for i in range(count):
                j = np.uintp(i) + row
                du, dv = now[0, j + step] - now[0, j], now[1, j + step] - now[1, j]
                pull[axis, j] = f32(stiffness * STEP) / np.sqrt(f32(STEP * STEP) + du * du + dv * dv)
        for i in range(rows):
            pull[0, (i + 2) * cols - 1] = 0
        for i in range(cols):
            pull[1, count + i] = 0
        for i in range(count):
            j = np.uintp(i) + row
            held = pull[0, j] + pull[0, j - one] + pull[1, j] + pull[1, j - row] + f32(DAMPING)
            xx, xy, yy = sums[0, i] + held, sums[1, i], sums[2, i] + held
            scale = f32(1) / (xx * yy - xy * xy)
            terms[0, i], terms[1, i], terms[2, i] = yy * scale, -xy * scale, xx * scale
            u, v = uv[2 * i], uv[2 * i + 1]
            terms[3, i] = sums[3, i] + (sums[0, i] + f32(DAMPING)) * u + xy * v
            terms[4, i] = sums[4, i] + (sums[2, i] + f32(DAMPING)) * v + xy * u

        for _ in range(SWEEPS):
            for i in range(count):
                j = np.uintp(i) + row
                east, west, south, north = pull[0, j], pull[0, j - one], pull[1, j], pull[1, j - row]
                bx = terms[3, i] + east * now[0, j + one] + west * now[0, j - one]
                bx += south * now[0, j + row] + north * now[0, j - row]
                by = terms[4, i] + east * now[1, j + one] + west * now[1, j - one]
                by += south * now[1, j + row] + north * now[1, j - row]
                u, v = terms[0, i] * bx + terms[1, i] * by, terms[1, i] * bx + terms[2, i] * by
                past[0, j] = u + f32(MOMENTUM) * (u - past[0, j])
                past[1, j] = v + f32(MOMENTUM) * (v - past[1, j])
            now, past = past, now

    # Successive sweeps overshoot in opposite directions.
    for i in range(count):
        j = np.uintp(i) + row
        uv[2 * i] = f32(0.5) * (now[0, j] + past[0, j])
        uv[2 * i + 1] = f32(0.5) * (now[1, j] + past[1, j])


@kernel(fastmath=True)
def enlarge(flow: Floats, factor: int, height: int, width: int, scale: float) -> Floats:
    """OpenCV's bilinear resize by `factor`, cut to `height` × `width`, times `scale`, in one step."""
    rows, cols, _ = flow.shape
    wide = np.empty((rows, 2 * width), f32)
    for x in range(width):
        at = min(max((x + 0.5) / factor - 0.5, 0.0), cols - 1.0)
        left, right = np.uintp(at), np.uintp(min(at + 1, cols - 1.0))
        near, far = f32(scale * (1 - at % 1)), f32(scale * (at % 1))
        for row in range(rows):
            wide[row, 2 * x] = near * flow[row, left, 0] + far * flow[row, right, 0]
            wide[row, 2 * x + 1] = near * flow[row, left, 1] + far * flow[row, right, 1]
    large = np.empty((height, 2 * width), f32)
    for y in range(height):
        at = min(max((y + 0.5) / factor - 0.5, 0.0), rows - 1.0)
        upper, lower, far = np.uintp(at), np.uintp(min(at + 1, rows - 1.0)), f32(at % 1)
        for x in range(2 * width):
            large[y, x] = wide[upper, x] + far * (wide[lower, x] - wide[upper, x])
    return large.reshape(height, width, 2)
