"""Frames from a folder of numbered images, and landmarks from a folder of numbered text files."""

import io
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from megc_bench.datasets.ids import IMAGE_SUFFIXES
from megc_bench.errors import FootageError
from megc_bench.vision.frames import Frames, Grey, Points
from megc_bench.vision.pictures import grey, quarter_turns, stamp

_CODECS = {suffix: suffix[1:] for suffix in IMAGE_SUFFIXES}
_CODECS |= {".jpg": "mjpeg", ".jpeg": "mjpeg", ".tif": "tiff"}
_SIGNATURES = {b"\xff\xd8": "mjpeg", b"\x89P": "png", b"BM": "bmp"}

_LAST_NUMBER = re.compile(r"([0-9]+)[^0-9]*$")
# JPEG's own scaling. At a half it is slower than decoding in full and averaging.
_LOWRES = {4: 2, 8: 3}


def numbered_files(folder: Path, suffixes: tuple[str, ...]) -> dict[int, str]:
    """File names by the last number in them. Hidden files, and those with no number, are not frames."""
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208 - a Path for each of 10,000 names is slow
    except OSError as error:
        raise FootageError(f"Cannot list {folder}: {error.strerror}.") from error
    found: dict[int, str] = {}
    for name in names:
        if name.startswith(".") or not name.lower().endswith(suffixes):
            continue
        if match := _LAST_NUMBER.search(name):
            number = int(match[1])
            if number in found:
                raise FootageError(
                    f"{folder}: {found[number]} and {name} both have the frame number {number}. "
                    "Remove the one that does not belong."
                )
            found[number] = name
    if not found:
        raise FootageError(f"{folder} holds no numbered {', '.join(suffixes[:3])} or similar files.")
    return found


def unbroken(folder: Path, files: dict[int, str], first: int, last: int) -> list[str]:
    """The names numbered `first` to `last`. A gap is an error, since it would shift every later frame."""
    if last < first:
        raise FootageError(f"{folder}: the last frame, {last}, is before the first, {first}.")
    missing = next((number for number in range(first, last + 1) if number not in files), None)
    if missing is not None:
        count = last - first + 1 - sum(first <= number <= last for number in files)
        place = (
            f"after {files[missing - 1]}" if missing - 1 in files else f"files start at {files[min(files)]}"
        )
        others = f", and so are {count - 1} more" if count > 1 else ""
        raise FootageError(
            f"{folder}: frame {missing - first + 1} is missing (number {missing}, {place}){others}. "
            "Unpack or copy the folder again."
        )
    return [files[number] for number in range(first, last + 1)]


class LandmarkFolder:
    """The owners' landmarks: one text file a frame, of 68 `x y` lines."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = numbered_files(folder, (".txt",))

    def points(self, number: int) -> Points | None:
        if number not in self.files:
            return None
        path = self.folder / self.files[number]
        try:
            points = np.array(path.read_text("utf-8-sig").split(), dtype=np.float64).reshape(68, 2)
            return np.asarray_chkfinite(points)
        except (OSError, ValueError) as error:
            raise FootageError(f"{path} does not hold 68 lines of `x y`. Copy it again.") from error

    def fingerprint(self) -> str:
        return stamp(self.folder, self.files.values())


class LandmarkFrames(Frames):
    """A clip of which there are landmarks and no pictures."""

    def __init__(self, landmarks: LandmarkFolder, name: str, fps: float, numbers: tuple[int, int] | None):
        self.name, self.fps, self._landmarks = name, fps, landmarks
        first, last = numbers or (min(landmarks.files), max(landmarks.files))
        unbroken(landmarks.folder, landmarks.files, first, last)
        self._numbers = range(first, last + 1)

    def __len__(self) -> int:
        return len(self._numbers)

    def read(self, start: int = 0, stop: int | None = None, step: int = 1, shrink: int = 1) -> Iterator[Grey]:
        raise FootageError(f"{self.name} has landmarks but no images. Give --data a folder that has both.")

    def fingerprint(self) -> str:
        return f"{self._landmarks.fingerprint()} {self._numbers}"

    def own_landmarks(self, index: int) -> Points | None:
        return self._landmarks.points(self._numbers[index])


def _upright_size(frame: av.VideoFrame) -> tuple[int, int]:
    return (frame.height, frame.width) if quarter_turns(frame) % 2 else (frame.width, frame.height)


class ImageFolder(Frames):
    """One image a frame.

    `numbers` picks a clip's first and last image. With `from_start`, the first must be numbered 0 or 1.
    """

    def __init__(
        self,
        folder: Path,
        name: str,
        fps: float,
        numbers: tuple[int, int] | None = None,
        landmarks: LandmarkFolder | None = None,
        from_start: bool = False,
    ) -> None:
        self.name, self.fps, self._folder, self._landmarks = name, fps, folder, landmarks
        files = numbered_files(folder, IMAGE_SUFFIXES)
        first, last = numbers or (min(*files, 1) if from_start else min(files), max(files))
        self._names = unbroken(folder, files, first, last)
        self._numbers = range(first, last + 1)
        self._size: tuple[int, int] | None = None
        if numbers is None and first > 1:
            self.notes = (f"{folder} starts at {self._names[0]}, which is counted as frame 1.",)

    def __len__(self) -> int:
        return len(self._names)

    def read(self, start: int = 0, stop: int | None = None, step: int = 1, shrink: int = 1) -> Iterator[Grey]:
        converter = VideoReformatter()
        decoders: dict[tuple[str, int], Any] = {}
        self._size = self._size or _upright_size(self._decode(0, 1, decoders)[0])
        for index in range(len(self))[start:stop:step]:
            frame, reduced = self._decode(index, shrink, decoders)
            if reduced > 1 and quarter_turns(frame):  # turning would bring the padded edge to the top or left
                frame, reduced = self._decode(index, 1, decoders)
            if _upright_size(frame) != tuple(-(-side // reduced) for side in self._size):
                width, height = _upright_size(self._decode(index, 1, decoders)[0])
                raise FootageError(
                    f"{self._where(index)} is {width}×{height}, but frame 1 is "
                    f"{self._size[0]}×{self._size[1]}. All frames must have one size."
                )
            picture = grey(frame, quarter_turns(frame), shrink // reduced, converter)
            yield np.ascontiguousarray(picture[: self._size[1] // shrink, : self._size[0] // shrink])

    def _where(self, index: int) -> str:
        return f"{self._folder / self._names[index]} (frame {index + 1})"

    def _decode(
        self, index: int, shrink: int, decoders: dict[tuple[str, int], Any]
    ) -> tuple[av.VideoFrame, int]:
        """The picture, and how much of `shrink` the decoder has done.

        FFmpeg decodes it, because OpenCV fills a damaged JPEG with grey and reports success.
        """
        path = self._folder / self._names[index]
        try:
            data = path.read_bytes()
        except OSError as error:
            raise FootageError(f"Cannot read {self._where(index)}: {error.strerror}.") from error
        codec = _SIGNATURES.get(data[:2], _CODECS[path.suffix.lower()])
        if codec == "tiff":
            return self._tiff(index, data), 1
        lowres = _LOWRES.get(shrink, 0) if codec == "mjpeg" else 0
        if codec != "mjpeg" or (codec, lowres) not in decoders:  # PNG's would add the last picture to this
            decoder = decoders[codec, lowres] = av.CodecContext.create(codec, "r")
            decoder.thread_count = 1
            decoder.options = {"err_detect": "explode+crccheck", "lowres": str(lowres)}
        with suppress(av.FFmpegError):
            if codec != "mjpeg" or data.rfind(b"\xff\xd9") > data.rfind(b"\xff\xda"):  # its last scan ends
                for frame in decoders[codec, lowres].decode(av.Packet(data)):
                    return frame, 2**lowres
        raise self._damaged(index)

    def _tiff(self, index: int, data: bytes) -> av.VideoFrame:
        """Pillow decodes it, because FFmpeg either refuses ordinary tags or overlooks damage."""
        from PIL import Image

        try:
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(io.BytesIO(data), formats=["TIFF"])
                picture = np.asarray(image if image.mode.startswith(("I", "F")) else image.convert("L"))
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise self._damaged(index) from error
        if picture.dtype.kind != "u":
            raise FootageError(
                f"{self._where(index)} has signed or 32-bit pixels. Save it with 8 or 16 bits."
            )
        top_byte = picture >> 8 * (picture.itemsize - 1)
        return av.VideoFrame.from_ndarray(top_byte.astype(np.uint8), "gray")

    def _damaged(self, index: int) -> FootageError:
        return FootageError(f"{self._where(index)} is truncated or corrupt. Unpack or copy it again.")

    def fingerprint(self) -> str:
        return stamp(self._folder, self._names) + (self._landmarks.fingerprint() if self._landmarks else "")

    def own_landmarks(self, index: int) -> Points | None:
        return self._landmarks.points(self._numbers[index]) if self._landmarks else None
