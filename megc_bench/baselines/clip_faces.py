"""Finding the face in a clip, following its landmarks, and standing it upright.

A transform is a 3×3 matrix that takes (x, y, 1) in a frame to its place in a picture of ours.
"""

from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from megc_bench.baselines.interface import Recording
from megc_bench.errors import FootageError
from megc_bench.vision.faces import detect
from megc_bench.vision.frames import Grey, Points, eye_centres

Transform = NDArray[np.float64]

_SAMPLES = 24
"""About how many of a clip's frames have their landmarks found."""


class Canvas(NamedTuple):
    """A picture of one face with its eyes level."""

    width: int
    height: int
    eye_distance: float
    eye_row: float

    @property
    def eyes(self) -> Points:
        middle = (self.width - 1) / 2
        return np.array([[middle + side * self.eye_distance / 2, self.eye_row] for side in (-1, 1)])

    def placing(self, face: Points) -> Transform:
        """The transform that puts this face's eyes on the canvas's."""
        return similarity(eye_centres(face), self.eyes)

    def draw(self, image: Grey, transform: Transform) -> Grey:
        """A large face is drawn large and averaged down, so that its fine texture does not alias."""
        times = int(np.clip(np.ceil(abs(np.linalg.det(transform)) ** -0.5 - 0.5), 1, 8))
        larger = times * transform[:2] + [0, 0, (times - 1) / 2]
        size = times * self.width, times * self.height
        drawn = cv2.warpAffine(image, larger, size, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(
            cv2.resize(drawn, (self.width, self.height), interpolation=cv2.INTER_AREA), np.uint8
        )


_SEARCH = Canvas(180, 200, 50, 75)
"""Where the detector looks for a face that it has seen before."""


class Sighting(NamedTuple):
    """The face in one frame, which is `image` unless no pixel had to be read."""

    frame: int
    face: Points
    image: Grey | None


def similarity(points: Points, targets: Points) -> Transform:
    """The shift, turn and zoom that bring the points nearest their targets, by least squares."""
    source, target = points @ np.array([1, 1j]), targets @ np.array([1, 1j])
    spread = source - source.mean()
    turn = np.vdot(spread, target) / np.vdot(spread, spread)
    shift = target.mean() - turn * source.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])


def moved(points: Points, transform: Transform) -> Points:
    return points @ transform[:2, :2].T + transform[:2, 2]


def follow(recording: Recording, *, images: bool = False) -> Iterator[Sighting]:
    """The largest face of the first frame that has one, then that face at even steps to the last frame.

    Frames in which it is not found are passed over. It is seen at least twice, or FootageError is raised.
    """
    frames = recording.frames
    own = any(frames.own_landmarks(index) is not None for index in range(len(frames)))

    def pictures(indices: range) -> Iterator[tuple[int, Grey | None]]:
        read = frames.read(indices.start, indices.stop, indices.step) if images or not own else repeat(None)
        return zip(indices, read, strict=False)

    def sight(index: int, image: Grey | None, last: Sighting | None) -> Sighting | None:
        if own or image is None:
            face = frames.own_landmarks(index)
        elif last is None or frames.cropped:
            face = next(iter(recording.faces(index, image)), None)
        else:
            face = _near(last.face, image, recording)
        usable = face is not None and np.linalg.norm(np.subtract(*eye_centres(face))) > 1e-6
        return Sighting(index, face, image) if face is not None and usable else None

    first = next(filter(None, (sight(*picture, None) for picture in pictures(range(len(frames))))), None)
    if first is None:
        raise FootageError(
            f"{frames.name} has no face in any of its {len(frames)} frames. "
            "Give a clip of an upright face, seen from the front."
        )
    yield first
    last, span = first, len(frames) - 1 - first.frame
    step = max(1, round(span / _SAMPLES))
    for picture in pictures(range(first.frame + (span % step or step), len(frames), step)):
        if found := sight(*picture, last):
            yield (last := found)
    if last is first:
        raise FootageError(
            f"{frames.name} shows a face in frame {first.frame + 1} and not after it, so it has no movement "
            "to measure. Give a clip that runs from the neutral face to the expression."
        )


def _near(face: Points, image: Grey, recording: Recording) -> Points | None:
    """Looking only where the face last was costs little, and keeps to one person."""
    there = _SEARCH.placing(face)
    found = detect(_SEARCH.draw(image, there), recording.model)
    return moved(found[0], np.asarray(np.linalg.inv(there))) if found else None
