"""The 25 regions of the coherent-flow method, as polygons over the 68 landmarks.

Left and right are the picture's. Regions 3, 19 and 22 lie where the paper's text puts them.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from megc_bench.vision.frames import Points

COUNT = 25
FINE = (2, 18, 21)
"""The indices of the regions with lower magnitude ranges: between the brows, and the mouth corners."""
OPPOSITE = (4, 3, 2, 1, 0, 8, 7, 6, 5, 14, 13, 12, 11, 10, 9, 17, 16, 15, 21, 19, 20, 18, 24, 23, 22)
"""The index of each region's mirror image."""


def outlines(face: Points) -> dict[str, Points]:
    """Each region's name and corners, in order, for an upright face."""
    lift = np.array([0, np.linalg.norm(face[33] - face[27]) / 4])

    def between(first: int, second: int, share: float = 0.5) -> Points:
        return np.asarray(face[first] + share * (face[second] - face[first]))

    a, b, c, d, e, f = face[[17, 19, 21, 22, 24, 26]] - lift
    # Each pair is the left point and then the right one.
    under_eye = between(41, 48, 0.15), between(46, 54, 0.15)
    temple = between(0, 36, 0.6) + lift / 2, between(16, 45, 0.6) + lift / 2
    beside_nose = between(39, 31, 0.25), between(42, 35, 0.25)
    cheek = between(41, 48, 0.6), between(46, 54, 0.6)
    side = between(2, 31, 0.2), between(14, 35, 0.2)
    jowl = between(4, 48, 0.25), between(12, 54, 0.25)
    jaw = between(6, 59, 0.4), between(10, 55, 0.4)
    corners: dict[str, list[int | Points]] = {
        "left outer forehead": [a, b, 19, 18, 17],
        "left inner forehead": [b, c, 21, 20, 19],
        "between the brows": [c, d, 22, 27, 21],
        "right inner forehead": [d, e, 24, 23, 22],
        "right outer forehead": [e, f, 26, 25, 24],
        "left outer brow": [17, 18, 19, 37, 36],
        "left inner brow": [19, 20, 21, 27, 39, 38, 37],
        "right inner brow": [24, 23, 22, 27, 42, 43, 44],
        "right outer brow": [26, 25, 24, 44, 45],
        "left outer cheek": [temple[0], under_eye[0], cheek[0], side[0]],
        "left inner cheek": [under_eye[0], beside_nose[0], 31, cheek[0]],
        "left of the nose": [39, 27, 30, 31, beside_nose[0]],
        "right of the nose": [42, 27, 30, 35, beside_nose[1]],
        "right inner cheek": [under_eye[1], beside_nose[1], 35, cheek[1]],
        "right outer cheek": [temple[1], under_eye[1], cheek[1], side[1]],
        "left lower cheek": [side[0], cheek[0], 31, between(31, 48), jowl[0]],
        "above the lip": [31, 33, 35, 53, 51, 49],
        "right lower cheek": [side[1], cheek[1], 35, between(35, 54), jowl[1]],
        "left mouth corner": [between(31, 48), 31, 49, 59, jaw[0], jowl[0]],
        "upper lip": [49, 51, 53, between(53, 55), between(62, 66), between(49, 59)],
        "lower lip": [between(49, 59), between(62, 66), between(53, 55), 55, 57, 59],
        "right mouth corner": [between(35, 54), 35, 53, 55, jaw[1], jowl[1]],
        "left chin": [59, 58, 7, 6, jaw[0]],
        "chin": [58, 57, 56, 9, 8, 7],
        "right chin": [55, 56, 9, 10, jaw[1]],
    }
    return {
        name: np.array([face[corner] if isinstance(corner, int) else corner for corner in polygon])
        for name, polygon in corners.items()
    }


def centres(face: Points) -> NDArray[np.int64]:
    """The pixel at the mean of each region's corners."""
    return np.array([polygon.mean(axis=0).round() for polygon in outlines(face).values()], np.int64)


def region_map(face: Points, shape: tuple[int, int]) -> NDArray[np.uint8]:
    """Each pixel's region, from 1, or 0 outside them all."""
    numbers = np.zeros(shape, np.uint8)
    for number, polygon in enumerate(outlines(face).values(), 1):
        cv2.fillPoly(numbers, [polygon.round().astype(np.int32)], (number,))
    return numbers
