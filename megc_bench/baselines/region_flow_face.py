"""Reading one face's crops: its regions, the rigid head under them, its eyelids and its likeness.

Points and movements are complex numbers, x + iy, in eye distances from the point between the eyes.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from megc_bench.vision.flow import Flow
from megc_bench.vision.frames import Grey

Complex = NDArray[np.complexfloating[Any, Any]]
Real = NDArray[np.floating[Any]]


class Region(NamedTuple):
    """A patch of skin about the mean of some landmarks, moved by `offset`. Sides are the person's own."""

    name: str
    part: str
    landmarks: tuple[int, ...]
    offset: complex = 0


REGIONS = (
    Region("right outer brow", "brows", (17, 18), -0.03j),
    Region("right brow", "brows", (19,), -0.02j),
    Region("right inner brow", "brows", (20, 21), -0.02j),
    Region("left inner brow", "brows", (22, 23), -0.02j),
    Region("left brow", "brows", (24,), -0.02j),
    Region("left outer brow", "brows", (25, 26), -0.03j),
    Region("right nose wing", "nose", (31,), -0.03 - 0.03j),
    Region("nose tip", "nose", (30, 33)),
    Region("left nose wing", "nose", (35,), 0.03 - 0.03j),
    Region("right mouth corner", "mouth", (48,)),
    Region("upper lip", "mouth", (50, 51, 52)),
    Region("left mouth corner", "mouth", (54,)),
    Region("lower lip", "mouth", (56, 57, 58)),
)
EYE_ROWS = 10

UNIT, SIZE, ORIGIN = 64, (144, 160), 71.5 + 48j
"""A crop's eye distance, its width and height, and the point between its eyes, in pixels."""

_PIXELS: Complex = (np.arange(SIZE[0]) + 1j * np.arange(SIZE[1])[:, None] - ORIGIN) / UNIT
_SAMPLED = np.s_[2::4, 2::4]
_GRID = _PIXELS[_SAMPLED].ravel()
_REGION_RADIUS = 0.075
_RIDGE = np.diag([1e-6, 1e-6, 1e-3])
"""Keeps the fit from explaining a small local movement as a turn of the head."""


class Face:
    """What stays the same while a face is followed, worked out from its first crop and its landmarks."""

    def __init__(self, crop: Grey, points: Complex) -> None:
        self._hidden = np.maximum(_eye_cover(points), _blank_cover(crop, points))
        self._shown = 1 - self._hidden
        self._support = _soften(self._shown) + 1e-3

        texture = (_texture(crop) * (self._shown + 1e-3))[_SAMPLED].ravel()
        centres = np.array([points[list(region.landmarks)].mean() + region.offset for region in REGIONS])
        distances = abs(_GRID - centres[:, None])
        near = _bell(distances / _REGION_RADIUS) * texture + 1e-12
        self._regions = (near / near.sum(axis=1, keepdims=True)).astype(np.complex64)

        self._skin = _skin(points)
        self._trust = (texture * (1 - 0.7 * _bell(distances.min(axis=0) / 0.2)))[self._skin]
        terms = _head_terms(points)
        self._skin_terms, self._region_terms = terms[self._skin], self._regions @ terms

        change_a_row = float(np.sqrt(np.mean(np.diff(_eye_profiles(crop)) ** 2)))
        self._lid_scale = (2 / UNIT) / (change_a_row + 0.01)

    def masked(self, crop: Grey) -> Grey:
        """The crop with its eyes and any blank surround filled in smoothly, so that they cause no flow."""
        shown = crop * self._shown
        filling = (_soften(shown) + 1e-3 * cv2.mean(crop)[0]) / self._support
        return np.asarray(cv2.convertScaleAbs(shown + self._hidden * filling), np.uint8)

    def split(self, flow: Flow) -> tuple[complex, complex, Complex]:
        """The head's shift, its roll and zoom (0 for none), and each region's movement on the head."""
        moved = flow[_SAMPLED].reshape(-1, 2).view(np.complex64).ravel() / UNIT
        skin, terms, weights = moved[self._skin], self._skin_terms, self._trust
        for _ in range(5):  # Each round gives up a little more on skin that goes its own way.
            weighted = terms.conj().T * weights
            head = np.linalg.solve(weighted @ terms + _RIDGE * weights.sum(), weighted @ skin)
            miss = abs(skin - terms @ head)
            usual = 0.001 + 0.7 * (weights @ miss) / weights.sum()
            weights = self._trust / (1 + (miss / usual) ** 2)
        return complex(head[0]), complex(head[1]), self._regions @ moved - self._region_terms @ head

    def detail(self, crop: Grey) -> Real:
        """A vector whose product with another crop's is the correlation of their skin."""
        small = cv2.pyrDown(cv2.pyrDown(crop.astype(np.float32)))
        detail = np.subtract(small, cv2.blur(small, (5, 5))).ravel()[self._skin]
        detail -= detail.mean()
        return np.asarray(detail / (np.linalg.norm(detail) + 1e-3), np.float32)

    def lids(self, crop: Grey) -> Real:
        """Each eye's brightness from top to bottom, scaled so that a change reads as a vertical movement."""
        return _eye_profiles(crop) * self._lid_scale


def _bell(distance: Real) -> Real:
    return np.exp(-(distance**2) / 2)


def _soften(picture: Real) -> Real:
    return np.asarray(cv2.blur(cv2.blur(picture, (21, 21)), (11, 11)), np.float32)


def _eye_profiles(crop: Grey) -> Real:
    top, middle = int(ORIGIN.imag) - EYE_ROWS, SIZE[0] // 2
    band = crop[top : top + 2 * EYE_ROWS]
    eyes = np.stack([band[:, at - 10 : at + 10] for at in (middle - UNIT // 2, middle + UNIT // 2)])
    return np.asarray(eyes.reshape(2, EYE_ROWS, -1).mean(axis=2) / (crop[top:, 40:-40].mean() + 1))


def _texture(crop: Grey) -> Real:
    """How well each pixel's flow is pinned down, levelling off so that no one edge decides."""
    across, down = (cv2.Sobel(crop, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    energy = cv2.GaussianBlur(across**2 + down**2, (0, 0), 2) + 1
    return np.asarray(energy / (energy + 2 * np.median(energy)), np.float32)


def _eye_cover(points: Complex) -> Real:
    """1 over the eyes and their lids, fading to 0 short of the brows."""
    cover = np.zeros(_PIXELS.shape, np.float32)
    for eye, brow in ((points[36:42], points[18:21]), (points[42:48], points[23:26])):
        away = _PIXELS - eye.mean()
        above = max(0.12, 0.65 * (eye.mean() - brow.mean()).imag)
        radius = np.hypot(away.real / 0.33, away.imag / np.where(away.imag < 0, above, 0.17))
        cover += np.clip((1.15 - radius) / 0.35, 0, 1)
    return cover


def _outline(points: Complex) -> Real:
    return np.asarray(cv2.convexHull(np.column_stack([points.real, points.imag]).astype(np.float32)))


def _blank_cover(crop: Grey, points: Complex) -> Real:
    """1 on and beside a black surround. The edge of a cut-out face jumps about, most of all in a blink."""
    blank = (crop <= 3).astype(np.uint8)
    cv2.fillConvexPoly(blank, _outline(points * UNIT + ORIGIN).astype(np.int32), 0)
    solid = cv2.morphologyEx(blank, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    return np.clip(3 - cv2.distanceTransform(1 - solid, cv2.DIST_L2, 3) / 3, 0, 1).astype(np.float32)


def _skin(points: Complex) -> NDArray[np.intp]:
    """The grid points well inside the face and clear of the eyes."""
    outline = _outline(points)
    depth = np.array([cv2.pointPolygonTest(outline, (at.real, at.imag), True) for at in _GRID.tolist()])
    from_eye = np.hypot((abs(_GRID.real) - 0.5) / 0.3, _GRID.imag / 0.2)
    return np.flatnonzero((depth > np.where(_GRID.imag < 0, 0, 0.08)) & (from_eye > 1))


def _head_terms(points: Complex) -> Complex:
    """What a rigid head does to each grid point: a shift, a roll and zoom, and a turn or nod.

    A turn moves a point in proportion to how far it stands out, here on a rounded head with a nose.
    """
    nose = _GRID - points[30]
    height = 0.3 * _bell(np.hypot(nose.real / 0.16, nose.imag / np.where(nose.imag < 0, 0.35, 0.12)))
    height -= 0.4 * (_GRID.real - points[[27, 33, 57]].real.mean()) ** 2
    return np.column_stack([np.ones_like(_GRID), _GRID, height])
