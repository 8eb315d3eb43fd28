"""Painting a face at rest from the number of its identity.

Shapes are laid out in eye distances from the point between the eyes, with y pointing down.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from megc_bench.synthetic.scene import Dice
from megc_bench.vision.frames import Grey, Points

Layer = NDArray[np.floating[Any]]

# The landmarks on the picture's left and on the midline: index, its mirror image's index, x, y.
_HALF = (
    *((0, 16, -1.10, 0.06), (1, 15, -1.09, 0.36), (2, 14, -1.05, 0.66), (3, 13, -0.99, 0.95)),
    *((4, 12, -0.89, 1.22), (5, 11, -0.72, 1.46), (6, 10, -0.51, 1.66), (7, 9, -0.28, 1.80), (8, 8, 0, 1.85)),
    *((17, 26, -0.91, -0.21), (18, 25, -0.76, -0.32), (19, 24, -0.56, -0.35), (20, 23, -0.36, -0.32)),
    *((21, 22, -0.18, -0.26), (27, 27, 0, -0.02), (28, 28, 0, 0.18), (29, 29, 0, 0.38), (30, 30, 0, 0.58)),
    *((31, 35, -0.21, 0.72), (32, 34, -0.11, 0.75), (33, 33, 0, 0.78)),
    *((36, 45, -0.72, 0.0), (37, 44, -0.58, -0.075), (38, 43, -0.42, -0.075), (39, 42, -0.28, 0.025)),
    *((40, 47, -0.42, 0.06), (41, 46, -0.58, 0.06)),
    *((48, 54, -0.41, 1.11), (49, 53, -0.26, 1.04), (50, 52, -0.10, 1.0), (51, 51, 0, 1.02)),
    *((57, 57, 0, 1.27), (58, 56, -0.12, 1.26), (59, 55, -0.27, 1.21), (60, 64, -0.35, 1.11)),
    *((61, 63, -0.11, 1.10), (62, 62, 0, 1.11), (66, 66, 0, 1.12), (67, 65, -0.11, 1.11)),
)


def drawn_landmarks(identity: int) -> Points:
    """The 68 landmarks of a drawn face, in eye distances."""
    dice = Dice("shape", identity)
    points = np.zeros((68, 2))
    for left, right, x, y in _HALF:
        points[left], points[right] = (x, y), (-x, y)
    for part, widen, heighten, lower in (
        (slice(0, 17), 0.07, 0.05, 0.02),
        (slice(17, 27), 0.04, 0.35, 0.04),
        (slice(27, 36), 0.18, 0.06, 0.02),
        (slice(36, 48), 0.0, 0.18, 0.0),
        (slice(48, 68), 0.12, 0.22, 0.035),
    ):
        centre = points[part].mean(axis=0)
        scale = 1 + dice.between(-widen, widen), 1 + dice.between(-heighten, heighten)
        points[part] = (points[part] - centre) * scale + centre + (0, dice.between(-lower, lower))
    return points


def _rounded(points: ArrayLike) -> NDArray[np.float64]:
    """A smooth line with the same ends, made by cutting corners."""
    line = np.asarray(points, dtype=np.float64)
    for _ in range(3):
        cuts = np.stack([0.75 * line[:-1] + 0.25 * line[1:], 0.25 * line[:-1] + 0.75 * line[1:]], axis=1)
        line = np.vstack([line[0], cuts.reshape(-1, 2), line[-1]])
    return line


class _Canvas:
    """A picture, and soft-edged masks to paint it through."""

    def __init__(self, size: tuple[int, int], origin: tuple[float, float], unit: float, seed: int) -> None:
        self.shape, self.origin, self.unit = size[::-1], origin, unit
        self.x = ((np.arange(size[0]) - origin[0]) / unit).astype(np.float32)[None, :]
        self.y = ((np.arange(size[1]) - origin[1]) / unit).astype(np.float32)[:, None]
        self.picture: Layer = np.zeros(self.shape, np.float32)
        self.random = np.random.RandomState(seed)

    def paint(self, mask: Layer, tone: float | Layer) -> None:
        self.picture += mask * (tone - self.picture)

    def shade(self, mask: Layer, change: float) -> None:
        self.picture *= 1 + change * mask

    def bell(self, at: ArrayLike, width: float, height: float) -> Layer:
        x, y = np.asarray(at, dtype=np.float32)
        bell: Layer = np.exp(-(((self.x - x) / width) ** 2) / 2) * np.exp(-(((self.y - y) / height) ** 2) / 2)
        return bell

    def area(self, outline: ArrayLike, blur: float = 0.008) -> Layer:
        mask = np.zeros(self.shape, np.uint8)
        cv2.fillPoly(mask, [self._sixteenths(outline)], 255, cv2.LINE_AA, 4)
        return self._soft(mask, blur)

    def disc(self, at: ArrayLike, width: float, height: float, blur: float = 0.008) -> Layer:
        turn = np.linspace(0, 2 * np.pi, 48)
        return self.area(
            np.column_stack([width * np.cos(turn), height * np.sin(turn)]) + np.asarray(at), blur
        )

    def line(self, points: ArrayLike, width: float, blur: float = 0.008) -> Layer:
        """A stroke that tapers to its ends."""
        path = _rounded(points)
        across = np.gradient(path, axis=0)[:, ::-1] * (1, -1)
        taper = np.sin(np.linspace(0.1, np.pi - 0.1, len(path))) ** 0.5
        across *= (width / 2 * taper / np.hypot(*across.T))[:, None]
        return self.area(np.vstack([path + across, (path - across)[::-1]]), blur)

    def grain(self, width: float, height: float) -> Layer:
        """Smooth noise of about unit strength, with features of this size."""
        cells = [
            max(2, round(side / self.unit / cell))
            for side, cell in zip(self.shape, (height, width), strict=True)
        ]
        coarse = self.random.standard_normal(cells).astype(np.float32)
        return np.asarray(cv2.resize(coarse, self.shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)

    def _sixteenths(self, points: ArrayLike) -> NDArray[np.int32]:
        return np.asarray(np.rint((np.asarray(points) * self.unit + self.origin) * 16), np.int32)

    def _soft(self, mask: Grey, blur: float) -> Layer:
        return np.asarray(cv2.GaussianBlur(mask, (0, 0), blur * self.unit), np.float32) / np.float32(255)


def draw_face(
    identity: int, size: tuple[int, int], origin: tuple[float, float], unit: float
) -> tuple[Grey, Points]:
    """A head and shoulders with the eyes `unit` pixels apart about `origin`, and its landmarks."""
    dice = Dice("looks", identity)
    points = drawn_landmarks(identity)
    canvas = _Canvas(size, origin, unit, dice.below(2**32))
    skin, hair = dice.between(115, 195), dice.between(25, 75)
    strands = hair * (1 + 0.2 * canvas.grain(0.02, 0.3) + 0.15 * canvas.grain(0.12, 0.9))
    _body(canvas, points, dice, skin, strands)
    _head(canvas, points, dice, skin)
    _nose(canvas, points)
    _mouth(canvas, points, dice)
    iris, brow_width = dice.between(35, 85), dice.between(0.06, 0.11)
    for eye, brow in ((points[36:42], points[17:22]), (points[[45, 44, 43, 42, 47, 46]], points[22:27])):
        _eye(canvas, eye, skin, iris)
        hairs = np.clip(0.8 + 0.2 * canvas.grain(0.035, 0.015), 0, 1)
        canvas.paint(canvas.line(brow, brow_width, 0.018) * hairs, hair * 0.8)
    _fringe(canvas, points, dice, strands)
    return np.clip(canvas.picture, 0, 255).round().astype(np.uint8), points * unit + origin


def _body(canvas: _Canvas, points: Points, dice: Dice, skin: float, strands: Layer) -> None:
    canvas.picture += dice.between(170, 220) * (0.8 + 0.2 * canvas.bell((-1, -1), 4, 4))
    half, length = points[16, 0], dice.between(2.0, 2.8) if dice.chance(0.45) else 0.3
    side = np.array([(half + 0.02, length), (half + 0.36, length - 0.3), (half + 0.3, -1.2), (0.6, -1.85)])
    canvas.paint(canvas.area(_rounded(np.vstack([side, side[::-1] * (-1, 1)])), 0.02), strands)
    neck = canvas.area([(-0.74, 1), (0.74, 1), (0.72, 3), (-0.72, 3)], 0.015)
    canvas.paint(neck, skin * (0.85 - 0.35 * canvas.bell(points[8], 0.8, 0.28)))
    shoulder = _rounded([(0.7, 2.0), (1.2, 2.35), (2.5, 2.6), (2.8, 4), (2.8, 12)])
    collar = _rounded([(-0.7, 2.0), (-0.5, 2.6), (0.5, 2.6), (0.7, 2.0)])
    shirt = canvas.area(np.vstack([collar, shoulder, shoulder[::-1] * (-1, 1)]))
    canvas.paint(shirt, dice.between(45, 140) * (1 + 0.05 * canvas.grain(0.25, 0.8)))
    for x in (-half - 0.03, half + 0.03):
        ear = skin * (0.85 - 0.35 * canvas.bell((x, 0.28), 0.05, 0.13))
        canvas.paint(canvas.disc((x, 0.28), 0.12, 0.3), ear)


def _head(canvas: _Canvas, points: Points, dice: Dice, skin: float) -> None:
    half = points[16, 0]
    crown = [(half, -0.9), (0.6, -1.5), (-0.6, -1.5), (-half, -0.9), points[0]]
    outline = _rounded(np.vstack([points[:17], crown]))
    head = canvas.area(outline, 0.012)
    lit = (0.4 + 0.6 * canvas.area(outline, 0.2)) * (1 + dice.between(-0.09, 0.09) * canvas.x)
    pores = 0.022 * canvas.grain(0.022, 0.022) + 0.016 * canvas.grain(0.06, 0.06)
    freckles = dice.between(0.03, 0.2) * np.clip(canvas.grain(0.04, 0.04) - 1.7, 0, 1)
    canvas.paint(head, skin * lit * (1 + pores + 0.012 * canvas.grain(0.2, 0.2) - freckles))
    canvas.shade(canvas.bell((0, -0.7), 0.45, 0.22) + canvas.bell(points[8] - (0, 0.24), 0.2, 0.1), 0.1)
    fold = dice.between(0.05, 0.16)
    for side, wing, corner in ((-1, points[31], points[48]), (1, points[35], points[54])):
        canvas.shade(canvas.bell((0.58 * side, 0.45), 0.2, 0.16), 0.1)
        canvas.shade(canvas.bell((0.85 * side, 0.95), 0.16, 0.3) * head, -0.1)
        crease = np.array([(0.09, -0.08), (0.25, 0.1), (0.1, 0.02)]) * (side, 1) + (wing, wing, corner)
        canvas.shade(canvas.line(crease, 0.05, 0.03), -fold)


def _nose(canvas: _Canvas, points: Points) -> None:
    canvas.shade(canvas.bell(points[28], 0.05, 0.25) + canvas.bell(points[30], 0.06, 0.05), 0.13)
    canvas.shade(canvas.bell(points[33], 0.16, 0.045), -0.3)
    for side, wing, nostril in ((-1, points[31], points[32]), (1, points[35], points[34])):
        canvas.shade(canvas.bell((0.17 * side, 0.25), 0.055, 0.25), -0.15)
        rim = wing + np.array([(0.0, -0.2), (0.09, -0.1), (0.07, 0.02), (-0.03, 0.03)]) * (side, 1)
        canvas.shade(canvas.line(rim, 0.03, 0.018), -0.33)
        canvas.shade(canvas.disc(nostril - (-0.025 * side, 0.03), 0.055, 0.025, 0.014), -0.65)


def _mouth(canvas: _Canvas, points: Points, dice: Dice) -> None:
    parting = points[[48, 60, 61, 62, 63, 64, 54]]
    creases, dark = 1 + 0.16 * canvas.grain(0.018, 0.1), dice.between(0.16, 0.3)
    for edge, darker in ((points[48:55], 0.12), (points[[48, 59, 58, 57, 56, 55, 54]], 0.0)):
        lip = canvas.area(np.vstack([_rounded(edge), _rounded(parting)[::-1]]), 0.012)
        canvas.shade(lip * creases, -dark - darker)
    canvas.shade(canvas.bell((points[66] + points[57]) / 2, 0.12, 0.025), 0.2)
    canvas.shade(canvas.line(parting, 0.018, 0.01), -0.65)
    canvas.shade(canvas.bell(points[57] + (0, 0.08), 0.2, 0.045), -0.2)
    canvas.shade(canvas.bell(points[51] - (0, 0.08), 0.03, 0.06), -0.08)
    canvas.shade(canvas.bell(points[48], 0.04, 0.04) + canvas.bell(points[54], 0.04, 0.04), -0.22)


def _eye(canvas: _Canvas, eye: Points, skin: float, iris: float) -> None:
    """`eye` runs from the outer corner over the upper lid and back under the lower."""
    centre, upper, lower = eye.mean(axis=0), eye[:4], eye[[3, 4, 5, 0]]
    canvas.shade(canvas.bell(centre - (0, 0.04), 0.24, 0.14) + 0.6 * canvas.bell(eye[3], 0.08, 0.12), -0.22)
    canvas.shade(canvas.line(upper - (0, 0.06), 0.016, 0.012), -0.3)
    canvas.shade(canvas.line(np.add(lower, (0, 0.08)), 0.02, 0.02), -0.12)
    opening = canvas.area(np.vstack([_rounded(upper), _rounded(lower)]))
    canvas.paint(
        opening, (skin / 2 + 115) * (0.55 + 0.45 * canvas.bell(np.add(centre, (0, 0.03)), 0.17, 0.08))
    )
    pupil = centre - (0, 0.008)
    canvas.paint(opening * canvas.disc(pupil, 0.088, 0.088), iris * (0.5 + canvas.bell(pupil, 0.06, 0.06)))
    canvas.paint(opening * canvas.disc(pupil, 0.035, 0.035), 12)
    canvas.paint(canvas.bell(pupil - (0.028, 0.025), 0.011, 0.011), 240)
    canvas.shade(canvas.line(upper, 0.022), -0.78)
    canvas.shade(canvas.line(lower, 0.008), -0.25)


def _fringe(canvas: _Canvas, points: Points, dice: Dice, strands: Layer) -> None:
    half, parting, height = points[16, 0], dice.between(-0.6, 0.6), dice.between(-1.3, -1.05)
    left = _rounded([(-half, 0.1), (0.08 - half, -0.5), (-0.75, height + 0.15), (parting, height)])
    right = _rounded([(parting, height), (0.75, height + 0.1), (half - 0.08, -0.5), (half, 0.1)])
    top = _rounded(
        [(half + 0.12, -0.1), (half + 0.2, -1.2), (0, -1.95), (-half - 0.2, -1.2), (-half - 0.12, -0.1)]
    )
    canvas.paint(canvas.area(np.vstack([left, right, top]), 0.03), strands)
