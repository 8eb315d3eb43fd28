"""What every source of frames does to a picture, and to the files it comes from."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange, VideoReformatter

from megc_bench.vision.frames import Grey

_LUMA_FIRST = {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (411, 420, 422, 440, 444)}
_STUDIO_GAIN = 255 / 219  # video's luma runs from 16 to 235
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def shrunk(picture: Grey, shrink: int) -> Grey:
    """The mean of each `shrink` × `shrink` block. Rows and columns left over are dropped."""
    if shrink == 1:
        return picture
    height, width = (side // shrink for side in picture.shape)
    whole = picture[: height * shrink, : width * shrink]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA))


def quarter_turns(frame: VideoFrame) -> int:
    """How often to turn a frame anticlockwise to stand it upright, by its rotation tag."""
    return round(frame.rotation / 90) % 4


def grey(frame: VideoFrame, turns: int, shrink: int, converter: VideoReformatter) -> Grey:
    """Take the luma plane as it is where there is one: converting through colour costs more than decoding."""
    name = frame.format.name
    studio = name in _LUMA_FIRST and frame.color_range != ColorRange.JPEG and "j" not in name
    if name != "gray" and name not in _LUMA_FIRST:
        frame = converter.reformat(frame, format="gray", dst_color_range=ColorRange.JPEG, threads=1)
    picture = np.frombuffer(frame.planes[0], np.uint8)  # type: ignore[call-overload]
    picture = picture.reshape(frame.height, -1)[:, : frame.width]
    picture = shrunk(cv2.rotate(picture, _TURNS[turns]) if turns else picture, shrink)
    if studio:
        return np.asarray(cv2.addWeighted(picture, _STUDIO_GAIN, picture, 0, -16 * _STUDIO_GAIN))
    return picture.copy()


def stamp(folder: Path, names: Iterable[str]) -> str:
    """Text that changes when any of these files is rewritten or replaced."""
    digest = hashlib.sha256(bytes(folder.resolve()))
    for name in names:
        status = (folder / name).stat()
        digest.update(ascii((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    return digest.hexdigest()
