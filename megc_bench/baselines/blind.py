"""A spotter that looks at no pixel: the score to beat by guessing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from megc_bench.baselines.interface import Features, Recording, Spot, Spotter
from megc_bench.errors import InputError


@dataclass
class Blind(Spotter):
    """Windows of one length for each type, end to end from frame 1. Only whole windows count."""

    macro_seconds: float = 1.0
    micro_seconds: float = 0.4

    needs_frames: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not (0 < self.macro_seconds < math.inf and 0 < self.micro_seconds < math.inf):
            raise InputError("blind: macro_seconds and micro_seconds must be finite and above 0.")

    def spot(self, features: Features, video: Recording) -> Iterator[Spot]:
        for kind in video.types:
            seconds = self.macro_seconds if kind == "macro" else self.micro_seconds
            length = max(1, round(seconds * video.frames.fps))
            for offset in range(length, len(video.frames) + 1, length):
                yield Spot(kind, offset - length + 1, offset)
