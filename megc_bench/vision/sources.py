"""Opening frames, wherever they come from."""

import hashlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from megc_bench.datasets.labels import Footage
from megc_bench.errors import FootageError, InputError
from megc_bench.vision.folders import ImageFolder, LandmarkFolder, LandmarkFrames
from megc_bench.vision.frames import Frames, Grey
from megc_bench.vision.pictures import shrunk
from megc_bench.vision.video_file import VideoFile

CLIP_FPS = 30.0
"""The rate of a clip of images when its dataset gives none."""


class ArrayFrames(Frames):
    """Frames in memory: (frames, height, width), with a last axis of RGB or RGBA for colour.

    Values run from 0 to 255, or over the whole of uint16, or from 0 to 1 for floats.
    """

    def __init__(self, array: NDArray[Any], fps: float, name: str = "the array of frames") -> None:
        if array.ndim == 4 and array.shape[3] == 1:
            array = array[..., 0]
        pictures = (array.ndim == 3 and array.shape[2] > 4) or (array.ndim == 4 and array.shape[3] in (3, 4))
        if not pictures or not array.size or array.dtype.kind not in "uif":
            raise InputError(
                "Expected numbers of shape (frames, height, width) or (frames, height, width, 3), "
                f"but the array is {array.dtype} of shape {array.shape}."
            )
        self.name, self.fps, self._array, self._gain = name, fps, array, 1.0
        if array.dtype != np.uint8:
            low, high = float(array.min()), float(array.max())
            if array.dtype.kind == "f" and high <= 1:
                self._gain = 255.0
            elif array.dtype == np.uint16 and high > 255:
                self._gain = 255 / (2 ** int(high).bit_length() - 1)
            if not 0 <= low <= high * self._gain < 255.5:
                raise InputError(f"The frames' values run from {low:g} to {high:g}. Scale them to 0 to 255.")

    def __len__(self) -> int:
        return len(self._array)

    def read(self, start: int = 0, stop: int | None = None, step: int = 1, shrink: int = 1) -> Iterator[Grey]:
        for frame in self._array[start:stop:step]:
            levels = frame if frame.dtype == np.uint8 else np.rint(frame * self._gain)
            picture = np.array(levels, dtype=np.uint8, order="C")
            if picture.ndim == 3:
                picture = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
            yield shrunk(picture, shrink)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(str(self._array.shape).encode())
        for picture in self:
            digest.update(picture.data)
        return digest.hexdigest()


class NoFrames(Frames):
    """A length and a rate, for methods that look at no pixel."""

    def __init__(self, length: int, fps: float, name: str) -> None:
        self.name, self.fps, self._length = name, fps, length

    def __len__(self) -> int:
        return self._length

    def read(self, start: int = 0, stop: int | None = None, step: int = 1, shrink: int = 1) -> Iterator[Grey]:
        raise FootageError(f"The frames of {self.name} were not found. Give --data the folder that has them.")

    def fingerprint(self) -> str:
        return f"{self._length} frames"


def open_footage(footage: Footage, name: str = "", *, from_start: bool = False) -> Frames:
    """The frames of a dataset's video or clip.

    With `from_start`, as for a labelled long video, a folder's images must be numbered from 0 or 1.
    """
    if footage.scene is not None:
        from megc_bench.synthetic.render import SceneFrames

        return SceneFrames(footage.scene, name)
    path = footage.path
    name = name or str(path or footage.landmarks)
    landmarks = LandmarkFolder(footage.landmarks) if footage.landmarks else None
    frames: Frames
    if path is None:
        if landmarks is None:
            raise FootageError(f"{name} has no frames.")
        frames = LandmarkFrames(landmarks, name, footage.fps or CLIP_FPS, footage.numbers)
    elif path.is_dir():
        if from_start and not footage.fps:
            raise FootageError(f"{path} is a folder of images, so its frame rate is unknown. Give its fps.")
        frames = ImageFolder(path, name, footage.fps or CLIP_FPS, footage.numbers, landmarks, from_start)
    elif path.is_file():
        frames = VideoFile(path, name, footage.fps)
    else:
        raise FootageError(f"{path} is not a file or a folder on this machine.")
    frames.cropped = footage.cropped
    return frames


def open_frames(source: str | Path | NDArray[Any] | Frames, fps: float | None = None) -> Frames:
    """A video file, a folder of numbered images, or an array. The last two need `fps`."""
    if isinstance(source, Frames):
        return source
    if fps is not None and not (math.isfinite(fps) and fps > 0):
        raise InputError(f"The frame rate must be above 0, not {fps}.")
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        if fps is None and path.is_dir():
            raise InputError(f"{path} is a folder of images, so its frame rate is unknown. Give --fps.")
        return open_footage(Footage(path, fps))
    if fps is None:
        raise InputError("An array of frames has no frame rate. Give fps.")
    return ArrayFrames(np.asarray(source), fps)
