"""What every adapter returns.

Frames count from 1, and an interval includes both ends.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from megc_bench.synthetic.scene import Scene

ExpressionType = Literal["macro", "micro"]
TYPES: tuple[ExpressionType, ...] = ("macro", "micro")


@dataclass(frozen=True)
class Footage:
    """Where the frames of one video or clip are. Making one opens nothing."""

    path: Path | None = None
    """A video file or a folder of numbered images. None when there are only landmarks, or a scene."""
    fps: float | None = None
    """None leaves it to the video file."""
    numbers: tuple[int, int] | None = None
    """The numbers in the names of a clip's first and last image. None takes every image."""
    landmarks: Path | None = None
    """A folder of the owners' landmarks: one file a frame, of 68 `x y` lines."""
    cropped: bool = False
    """The face fills the picture."""
    scene: Scene | None = None
    """Set when the frames are drawn, not read."""


class Interval(NamedTuple):
    """One labelled expression."""

    type: ExpressionType
    onset: int
    offset: int
    apex: int | None = None


@dataclass(frozen=True)
class Video:
    """A long video. `frames` is its length where the labels give it; `footage` is None when not found."""

    id: str
    subject: str
    intervals: tuple[Interval, ...]
    frames: int | None = None
    footage: Footage | None = None
    fps: float | None = None
    """Set where the videos of a dataset each have their own."""


@dataclass(frozen=True)
class Clip:
    """One expression. `part` names its source within a composite dataset; `apex` counts from its start."""

    subject: str
    id: str
    emotion: str
    part: str = ""
    apex: int | None = None
    footage: Footage | None = None
    numbers: tuple[int, int] | None = None
    """The owners' numbers for its first and last frame."""

    @property
    def key(self) -> str:
        """Unique within a dataset, which `id` alone is not."""
        return f"{self.subject}/{self.id}"


@dataclass(frozen=True)
class SpottingLabels:
    """A long-video dataset. `fps` is None when each video has its own."""

    dataset: str
    videos: tuple[Video, ...]
    fps: float | None = None
    source: str = ""
    edition: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class RecognitionLabels:
    """A clip dataset under one choice of classes. `protocol` is its default.

    `outside` holds the owners' clips whose emotion is none of these classes.
    """

    dataset: str
    clips: tuple[Clip, ...]
    classes: tuple[str, ...]
    protocol: str = "10-fold"
    source: str = ""
    edition: str = ""
    notes: tuple[str, ...] = ()
    outside: tuple[Clip, ...] = ()


Labels = SpottingLabels | RecognitionLabels
