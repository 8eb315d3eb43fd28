"""MDMD's one fixed crop of the face (He et al. 2020, section III-A)."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from megc_bench.baselines.interface import Recording
from megc_bench.errors import FootageError
from megc_bench.vision.frames import Frames, Grey

_SMALLEST_FACE = 16


class Box(NamedTuple):
    """Full-size pixels. `right` and `bottom` are the first ones outside."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def shorter_side(self) -> int:
        return min(self.right - self.left, self.bottom - self.top)

    def cut(self, image: Grey, shrink: int = 1) -> Grey:
        left, top, right, bottom = (round(side / shrink) for side in self)
        return image[top:bottom, left:right]


def face_box(recording: Recording) -> Box:
    """The largest face in the first frame. Failing that, half a second in, then twice as far each time."""
    frames = recording.frames
    index, tried = 0, []
    while index < len(frames):
        if box := _box_in(recording, index):
            return box
        tried.append(str(index + 1))
        index = max(2 * index, round(frames.fps / 2), 1)
    raise FootageError(
        f"{frames.name}: found no face in frame{'s' * (len(tried) > 1)} {', '.join(tried)}. "
        "MDMD needs an upright face that looks towards the camera."
    )


def _box_in(recording: Recording, index: int) -> Box | None:
    from megc_bench.vision.faces import detect

    image = recording.frames[index]
    faces = recording.faces(index, image)
    if not faces:
        return None
    points = np.rint(faces[0])
    forehead = points[36, 1] - points[18, 1]
    corners = np.array([points.min(axis=0) - (0, forehead), points.max(axis=0) + 1])
    box = Box(*corners.clip(0, image.shape[::-1]).astype(int).ravel().tolist())
    if box.shorter_side < _SMALLEST_FACE:
        return None
    if recording.frames.own_landmarks(index) is None and (again := detect(box.cut(image), recording.model)):
        tighter = box._replace(bottom=min(box.bottom, box.top + round(again[0][:, 1].max()) + 1))
        return tighter if tighter.shorter_side >= _SMALLEST_FACE else box
    return box


def crops(frames: Frames, box: Box, size: int, start: int, stop: int) -> Iterator[Grey]:
    """The box of each frame at `size` × `size`, decoded at the least size that needs no enlarging."""
    shrink = next((by for by in (8, 4, 2) if box.shorter_side >= by * size), 1)
    for image in frames.read(start, stop, shrink=shrink):
        yield np.asarray(cv2.resize(box.cut(image, shrink), (size, size)))
