"""The one view of a video that methods get, wherever its frames come from.

Here, and only here and in the code that reads pixels, frames are indexed from 0: index 0 is frame 1.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]
"""A picture of shape (height, width)."""
Points = NDArray[np.float64]
"""dlib's 68 landmarks as (x, y) in full-size pixels."""


def eye_centres(face: Points) -> NDArray[np.float64]:
    """The centre of each eye, the picture's left one first."""
    return np.array([face[36:42].mean(axis=0), face[42:48].mean(axis=0)])


class Frames(ABC):
    """A sequence of grey frames that streams, and is cheap to pickle."""

    name: str
    """What an error message calls it."""
    fps: float
    cropped: bool = False
    """The face fills the picture, so a detector may miss it."""
    notes: tuple[str, ...] = ()
    """What a user should be told about how the source was read."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, start: int = 0, stop: int | None = None, step: int = 1, shrink: int = 1) -> Iterator[Grey]:
        """Yield the frames at `range(start, stop, step)`, each side divided by `shrink` (1, 2, 4 or 8).

        A missing or corrupt frame raises FootageError.
        """

    @abstractmethod
    def fingerprint(self) -> str:
        """Text that changes whenever the pixels, or the source's own landmarks, may have."""

    def own_landmarks(self, index: int) -> Points | None:
        """The landmarks that come with this frame, if the source has any."""
        return None

    def times(self) -> NDArray[np.float64]:
        """Each frame's time in seconds from the first."""
        return np.arange(len(self), dtype=np.float64) / self.fps

    def __getitem__(self, index: int) -> Grey:
        at = range(len(self))[index]
        return next(self.read(at, at + 1))

    def __iter__(self) -> Iterator[Grey]:
        return self.read()
