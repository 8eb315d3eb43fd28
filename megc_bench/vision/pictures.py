"""What every source of frames does to a picture, and to the files it comes from."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from megc_bench.vision.frames import Grey


def shrunk(picture: Grey, shrink: int) -> Grey:
    """The mean of each `shrink` × `shrink` block. Rows and columns left over are dropped."""
    if shrink == 1:
        return picture
    height, width = (side // shrink for side in picture.shape)
    whole = picture[: height * shrink, : width * shrink]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA))


def stamp(folder: Path, names: Iterable[str]) -> str:
    """Text that changes when any of these files is rewritten or replaced."""
    digest = hashlib.sha256(bytes(folder.resolve()))
    for name in names:
        status = (folder / name).stat()
        digest.update(ascii((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    return digest.hexdigest()
