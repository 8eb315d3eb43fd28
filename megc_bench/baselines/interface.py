"""The plug-in interface. Every built-in method uses it.

A method is a class. If it is a dataclass, its fields are the parameters that `--set` changes.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from numpy.typing import NDArray

from megc_bench.datasets.labels import TYPES, ExpressionType, Interval
from megc_bench.vision.frames import Frames, Grey, Points

Features = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Recording:
    """A video or clip as a method sees it: frames and faces, and no labels."""

    dataset: str
    id: str
    subject: str
    frames: Frames
    types: tuple[ExpressionType, ...] = TYPES
    """The types that a spotter is asked for."""
    apex: int | None = None
    """The index of a clip's apex, where the dataset gives it."""
    part: range | None = None
    """For a `splittable` method, the frame indices to return rows for. None means all."""
    model: Path | None = None
    """dlib's landmark model, if the user named one."""

    def faces(self, index: int, image: Grey | None = None) -> list[Points]:
        """The landmarks of each face in a frame, largest first. Pass the full-size `image` if at hand."""
        from megc_bench.vision.faces import faces_in

        return faces_in(self.frames, index, image, self.model)


class Spot(NamedTuple):
    """A spotted expression. Frames count from 1, and both ends are included."""

    type: ExpressionType
    onset: int
    offset: int
    score: float | None = None
    apex: int | None = None
    region: str = ""


class Method(ABC):  # noqa: B024
    """What spotters and recognizers share."""

    needs_frames: ClassVar[bool] = True
    """False for a method that can run without pixels."""
    splittable: ClassVar[bool] = False
    """True if every array of `features` has one row a frame of `recording.part`, so workers can share."""

    def features(self, recording: Recording) -> Features:
        """The costly step, run once a recording on a worker. Raise FootageError to give up on this one."""
        return {}

    def cache_key(self) -> str | None:
        """Text naming all that `features` depends on besides the recording. None turns caching off."""
        return None


class Spotter(Method):
    """Finds expressions in long videos."""

    @abstractmethod
    def spot(self, features: Features, video: Recording) -> Iterable[Spot]: ...

    def notes(self, features: Features, video: Recording) -> Iterable[str]:
        """Override to tell the user something about a video, such as frames that had no face."""
        return ()

    def fit(self, features: Sequence[Features], labels: Sequence[Sequence[Interval]]) -> None:
        """Override to learn. A fresh copy is then fitted for each subject, on the others' videos."""


class Recognizer(Method):
    """Names the expression in a clip. A fresh copy is fitted for each fold."""

    @abstractmethod
    def fit(self, features: Sequence[Features], classes: Sequence[str], subjects: Sequence[str]) -> None: ...

    @abstractmethod
    def predict(self, features: Sequence[Features]) -> Sequence[str]: ...
