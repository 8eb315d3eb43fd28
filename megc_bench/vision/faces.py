"""Faces and their 68 landmarks, from dlib or from the source itself."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import dlib
import numpy as np

from megc_bench.errors import InputError
from megc_bench.paths import LANDMARK_MODEL, cache_dir
from megc_bench.vision.frames import Frames, Grey, Points

DEBIAN_MODEL = Path("/usr/share/dlib") / LANDMARK_MODEL

# dlib finds faces of about 70 px and up, at a cost that follows the picture's area.
_FIRST_AREA = 480 * 360
_LAST_AREA = 2560 * 1440
_CURE = "Run `megc-bench fetch landmarks`, or give the path of dlib's 68-point model with --landmarks."


def find_model(named: Path | None = None) -> Path:
    """dlib's model: the one named, else $MEGC_BENCH_LANDMARKS, else the fetched one, else Debian's."""
    if chosen := named or os.environ.get("MEGC_BENCH_LANDMARKS"):
        path = Path(chosen).expanduser()
        path = path / LANDMARK_MODEL if path.is_dir() else path
        if not path.is_file():
            origin = "" if named else ", which MEGC_BENCH_LANDMARKS names,"
            raise InputError(f"The landmark model {path}{origin} does not exist. {_CURE}")
        return path.absolute()
    for path in (cache_dir() / LANDMARK_MODEL, DEBIAN_MODEL):
        if path.is_file():
            return path.absolute()
    raise InputError(f"The landmark model was not found. {_CURE}")


@cache
def _detector() -> Any:
    return dlib.get_frontal_face_detector()


@cache
def _predictor(path: Path, modified: int) -> Any:
    try:
        predictor = dlib.shape_predictor(str(path))
    except (RuntimeError, MemoryError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a dlib landmark model, or is packed or corrupt. {_CURE}") from error
    count = predictor(np.zeros((8, 8), np.uint8), dlib.rectangle(0, 0, 7, 7)).num_parts
    if count != 68:
        raise InputError(f"{path} gives {count} landmarks, not 68. {_CURE}")
    return predictor


def _boxes(image: Grey) -> list[Any]:
    """Look at a reduced picture first, then at larger ones, up to double size, until there is a face."""
    scale = min(1.0, (_FIRST_AREA / image.size) ** 0.5)
    while True:
        blend = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        found = _detector()(cv2.resize(image, None, fx=scale, fy=scale, interpolation=blend), 0)
        larger = min(2 * scale, 2.0)
        if found or larger == scale or image.size * larger**2 > _LAST_AREA:
            sides = [(box.left(), box.top(), box.right(), box.bottom()) for box in found]
            return [dlib.rectangle(*(round(side / scale) for side in box)) for box in sides]
        scale = larger


def detect(image: Grey, model: Path | None = None, *, cropped: bool = False) -> list[Points]:
    """The landmarks of each face, largest first. With `cropped`, the whole picture is the one face."""
    path = find_model(model)
    predictor = _predictor(path, path.stat().st_mtime_ns)
    if not image.size:
        return []
    image = np.ascontiguousarray(image)
    boxes = [dlib.rectangle(0, 0, image.shape[1] - 1, image.shape[0] - 1)] if cropped else _boxes(image)
    faces = [np.array([(p.x, p.y) for p in predictor(image, box).parts()], np.float64) for box in boxes]
    return sorted(faces, key=lambda points: -float(np.ptp(points, axis=0).prod()))


def faces_in(
    frames: Frames, index: int, image: Grey | None = None, model: Path | None = None
) -> list[Points]:
    """The source's own landmarks for a frame, or else dlib's. Pass the full-size `image` if at hand."""
    index = range(len(frames))[index]
    own = frames.own_landmarks(index)
    if own is not None:
        return [own]
    return detect(frames[index] if image is None else image, model, cropped=frames.cropped)
