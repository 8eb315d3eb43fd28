"""What happens in a synthetic video, and when. Nothing here draws.

Lengths are in eye distances (between the centres of the eyes), and frames count from 1.
"""

from __future__ import annotations

import math
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from megc_bench.datasets.labels import ExpressionType, Interval
from megc_bench.errors import InputError

Side = Literal["both", "left", "right"]
"""Left and right are the picture's."""

SECONDS: dict[ExpressionType, tuple[float, float]] = {"micro": (0.3, 0.5), "macro": (0.7, 2.3)}
REACH: dict[ExpressionType, tuple[float, float]] = {"micro": (0.012, 0.03), "macro": (0.03, 0.09)}
BLINK_SECONDS = 0.25
SPOTTED_ACTIONS = (
    "brow-raise",
    "inner-brow-raise",
    "brow-lower",
    "nose-wrinkle",
    "lip-raise",
    "smile",
    "lip-stretch",
    "corner-lower",
)


class Dice:
    """Random choices made from `random.random` alone, the one stream that Python promises never to change."""

    def __init__(self, *seed: object) -> None:
        self._next = random.Random("/".join(map(str, seed))).random

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self._next()

    def below(self, count: int) -> int:
        return int(count * self._next())

    def chance(self, probability: float) -> bool:
        return self._next() < probability


class Photograph(NamedTuple):
    """A picture of a neutral, upright face, with dlib's 68 landmarks as (x, y) in its pixels."""

    path: Path
    landmarks: tuple[tuple[float, float], ...]


class Action(NamedTuple):
    """One movement in `synthetic.actions.PULLS`. `reach` is how far the skin moves where it moves most."""

    name: str
    reach: float
    side: Side = "both"


class Expression(NamedTuple):
    """Actions that rise together from the onset to the apex, and fall until the offset."""

    type: ExpressionType
    onset: int
    apex: int
    offset: int
    actions: tuple[Action, ...]

    @property
    def interval(self) -> Interval:
        return Interval(self.type, self.onset, self.offset, self.apex)

    def strength(self, frame: int) -> float:
        """1 at the apex, easing to 0 half a frame outside each end."""
        rest = self.onset - 0.5 if frame < self.apex else self.offset + 0.5
        progress = max(0.0, (frame - rest) / (self.apex - rest))
        return math.sin(progress * math.pi / 2) ** 2


@dataclass(frozen=True)
class Scene:
    """Everything that settles the pixels of a synthetic video."""

    face: int | Photograph
    """The number of a drawn identity, or a photograph."""
    frames: int
    fps: float = 30.0
    expressions: tuple[Expression, ...] = ()
    seed: int = 0
    """Settles the blinks, the sway, the light and the noise."""
    size: tuple[int, int] = (400, 360)
    """Width and height in pixels."""
    eye_distance: float = 0.22
    """As a share of the picture's shorter side."""
    blink_every: float | None = 4.0
    """The mean seconds between blinks. None for no blinks."""
    sway: float = 0.02
    roll: float = 0.5
    """How far the head tilts each way, in degrees."""
    light: float = 0.01
    """How far the brightness drifts each way, as a share of itself."""
    noise: float = 2.5
    """The sensor noise's standard deviation, in grey levels."""

    def __post_init__(self) -> None:
        if not (self.frames >= 1 and 0 < self.fps < math.inf and min(self.size) >= 32):
            raise InputError(
                "A scene needs a frame, a positive frame rate and sides of 32 pixels or more, "
                f"but got {self.frames} frames of {self.size} at {self.fps} fps."
            )

    def closure(self, index: int) -> float:
        """How far the eyes are shut in the frame at this index, from 0 to 1."""
        if self.blink_every is None:
            return 0.0
        turn, seconds = divmod(index / self.fps, self.blink_every)
        start = Dice("blink", self.seed, int(turn)).between(0.2, 0.8) * (self.blink_every - BLINK_SECONDS)
        progress = (seconds - start) / BLINK_SECONDS
        return math.sin(math.pi * progress**0.75) ** 2 if 0 < progress < 1 else 0.0

    def drift(self, what: str, index: int) -> float:
        """A slow wave between -1 and 1, which differs for each `what`."""
        dice = Dice("drift", self.seed, what)
        seconds = index / self.fps
        return sum(
            share * math.sin(math.tau * (seconds / dice.between(*periods) + dice.between(0, 1)))
            for share, periods in ((0.75, (4.0, 9.0)), (0.25, (1.7, 3.5)))
        )


def random_expressions(frames: int, fps: float, seed: int) -> tuple[Expression, ...]:
    """Macro- and micro-expressions in about equal numbers, with 1.2 to 3 s of rest before each."""
    dice = Dice("expressions", seed)
    expressions: list[Expression] = []
    end = 0.0
    while True:
        kind: ExpressionType = "micro" if dice.chance(0.5) else "macro"
        start = end + dice.between(1.2, 3.0)
        end = start + dice.between(*SECONDS[kind])
        if end + 1 > frames / fps:
            return tuple(expressions)
        onset = round(start * fps) + 1
        offset = onset + max(0, round((end - start) * fps) - 1)
        apex = onset + round((offset - onset) * dice.between(0.35, 0.55))
        sides: tuple[Side, ...] = ("both", "both", "both", "both", "left", "right")
        name = SPOTTED_ACTIONS[dice.below(len(SPOTTED_ACTIONS))]
        action = Action(name, dice.between(*REACH[kind]), sides[dice.below(len(sides))])
        expressions.append(Expression(kind, onset, apex, offset, (action,)))
