"""How each action moves the skin, on any face with dlib's 68 landmarks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from megc_bench.errors import InputError, suggest
from megc_bench.synthetic.scene import Action
from megc_bench.vision.frames import Points, eye_centres


class Pull(NamedTuple):
    """A bell-shaped patch of skin that moves one way. Lengths are in eye distances, and y points down."""

    left: int
    right: int
    """The landmark that it lies at, on each side of the picture."""
    direction: tuple[float, float]
    """Outwards and downwards."""
    spread: tuple[float, float]
    lower_by: float = 0.0
    below_lips: bool = False


PULLS = {
    "brow-raise": Pull(19, 24, (0.0, -1.0), (0.30, 0.17), -0.03),
    "inner-brow-raise": Pull(21, 22, (-0.2, -1.0), (0.17, 0.16), -0.03),
    "brow-lower": Pull(21, 22, (-0.7, 0.7), (0.22, 0.15)),
    "eye-widen": Pull(37, 44, (0.0, -1.0), (0.17, 0.07), -0.03),
    "cheek-raise": Pull(41, 46, (0.2, -1.0), (0.24, 0.17), 0.3),
    "nose-wrinkle": Pull(31, 35, (0.1, -1.0), (0.17, 0.20), -0.08),
    "lip-raise": Pull(50, 52, (0.0, -1.0), (0.20, 0.13), -0.03),
    "smile": Pull(48, 54, (0.75, -0.65), (0.21, 0.21)),
    "lip-stretch": Pull(48, 54, (1.0, 0.15), (0.21, 0.17)),
    "corner-lower": Pull(48, 54, (0.15, 1.0), (0.17, 0.19)),
    "lip-press": Pull(58, 56, (-0.1, -1.0), (0.24, 0.14), 0.08),
    "jaw-drop": Pull(58, 56, (0.0, 1.0), (0.42, 0.55), 0.25, below_lips=True),
}


def displacement(actions: Iterable[Action], rest: Points, at: NDArray[np.float64]) -> NDArray[np.float64]:
    """How far, in pixels, the skin seen at the points `at` (..., 2) has come from where it rests."""
    unit = float(np.linalg.norm(np.subtract(*eye_centres(rest))))
    total = np.zeros_like(at)
    for action in actions:
        if action.name not in PULLS:
            raise InputError(f"There is no action {action.name!r}. {suggest(action.name, PULLS)}")
        pull = PULLS[action.name]
        moved = np.zeros_like(at)
        for side, landmark, outwards in (("left", pull.left, -1), ("right", pull.right, 1)):
            if action.side in (side, "both"):
                x, y = np.moveaxis((at - rest[landmark]) / unit, -1, 0)
                bell = np.exp(-((x / pull.spread[0]) ** 2 + ((y - pull.lower_by) / pull.spread[1]) ** 2) / 2)
                direction = np.multiply(pull.direction, (outwards, 1)) / np.hypot(*pull.direction)
                moved += bell[..., None] * direction
        # Where the two sides overlap, the skin still moves no further than the reach.
        share = 1 / np.maximum(np.hypot(moved[..., 0], moved[..., 1]), 1)
        if pull.below_lips:
            share = share * np.clip((at[..., 1] - rest[62, 1]) / (0.14 * unit) + 0.15, 0, 1)
        total += moved * (share * action.reach * unit)[..., None]
    return total
