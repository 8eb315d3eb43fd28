"""Saving a scene as the files that real datasets come in."""

from pathlib import Path

import cv2

from megc_bench.errors import InputError
from megc_bench.files import atomic
from megc_bench.synthetic.render import SceneFrames
from megc_bench.synthetic.scene import Scene

_CODECS = {".avi": "MJPG", ".mp4": "mp4v", ".mkv": "FFV1"}


def write_video(scene: Scene, path: Path) -> Path:
    """Write Motion JPEG to `.avi`, MPEG-4 to `.mp4`, or lossless FFV1 to `.mkv`."""
    if path.suffix.lower() not in _CODECS:
        raise InputError(f"Cannot write {path}. End its name with one of {', '.join(_CODECS)}.")
    with atomic(path) as scratch:
        codec = cv2.VideoWriter.fourcc(*_CODECS[path.suffix.lower()])
        writer = cv2.VideoWriter(str(scratch), codec, scene.fps, scene.size)
        if not writer.isOpened():
            raise InputError(f"Cannot write {path}. Check that its folder is writable.")
        try:
            for frame in SceneFrames(scene):
                writer.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
        finally:
            writer.release()
    return path


def write_images(scene: Scene, folder: Path, name: str = "img{:03d}.jpg", quality: int = 85) -> Path:
    """Write one image a frame. `name` is formatted with the frame's number, counted from 1."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(SceneFrames(scene), start=1):
        path = folder / name.format(number)
        options = [cv2.IMWRITE_JPEG_QUALITY, quality] if path.suffix.lower() in (".jpg", ".jpeg") else []
        path.write_bytes(cv2.imencode(path.suffix, frame, options)[1].tobytes())
    return folder
