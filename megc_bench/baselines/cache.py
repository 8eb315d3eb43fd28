"""Features on disk. An entry is a SHA-256 and a NumPy archive, and holds no pickle."""

import hashlib
import inspect
import io
import marshal
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np

from megc_bench.baselines.interface import Features, Method, Recording
from megc_bench.baselines.registry import is_built_in
from megc_bench.errors import InputError
from megc_bench.files import atomic
from megc_bench.paths import cache_dir
from megc_bench.vision.pictures import stamp

_PACKAGE = Path(__file__).parents[1]
_FEATURE_SOURCES = ("baselines/*.py", "vision/*.py", "synthetic/*.py", "scoring/intervals.py")
_CHECKSUM_BYTES = 32


@cache
def code_version() -> str:
    """A hash of the source and the libraries that features depend on."""
    import dlib

    libraries = [
        cv2.__version__,
        dlib.__version__,
        *map(version, ("av", "numba", "numpy", "pillow", "scipy")),
    ]
    digest = hashlib.sha256(" ".join(libraries).encode())
    for pattern in _FEATURE_SOURCES:
        for path in sorted(_PACKAGE.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _plugin_source(kind: type) -> bytes:
    """A plug-in's module, or for a class typed at a prompt, its compiled methods."""
    path = Path(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
    if path.is_file():
        return path.read_bytes()
    return marshal.dumps([value.__code__ for value in vars(kind).values() if inspect.isfunction(value)], 2)


def method_key(method: Method) -> str | None:
    """What a method's features depend on besides the recording, or None if they must not be cached."""
    key = method.cache_key()
    if key is None:
        return None
    if not isinstance(key, str):
        raise InputError(f"{type(method).__name__}.cache_key must return text or None, not {key!r}.")
    plugins = [kind for kind in type(method).__mro__ if issubclass(kind, Method) and not is_built_in(kind)]
    own = {name for kind in plugins for name in vars(kind)}
    if "features" in own and "cache_key" not in own:
        return None  # the built-in's key knows nothing of what this subclass loads
    sources = [
        (kind.__module__, kind.__qualname__, hashlib.sha256(_plugin_source(kind)).hexdigest())
        for kind in plugins
    ]
    return ascii((code_version(), sources, key))


def recording_key(recording: Recording) -> str:
    """Everything that a method can learn from a recording."""
    frames, model = recording.frames, recording.model
    source = (frames.fingerprint(), len(frames), frames.fps, frames.cropped)
    given = (recording.dataset, recording.id, recording.subject, recording.types, recording.apex)
    return ascii((source, given, model and stamp(model.parent, [model.name])))


def _path(key: str) -> Path:
    return cache_dir() / "features" / hashlib.sha256(key.encode()).hexdigest()


def _checksum(key: str, archive: bytes) -> bytes:
    return hashlib.sha256(key.encode() + archive).digest()


def load(key: str) -> Features | None:
    """None when the entry is absent, damaged, or was written for another key."""
    try:
        stored = _path(key).read_bytes()
        archive = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] != _checksum(key, archive):
            return None
        with np.load(io.BytesIO(archive), allow_pickle=False) as arrays:
            return {str(name): arrays[f"arr_{place}"] for place, name in enumerate(arrays["names"])}
    except (OSError, ValueError):
        return None


def store(key: str, features: Features) -> None:
    """Write an entry whole or not at all. Raises OSError if the cache cannot be written."""
    buffer = io.BytesIO()
    np.savez(buffer, *features.values(), names=np.array(list(features), dtype=str))
    archive = buffer.getvalue()
    with atomic(_path(key)) as scratch:
        scratch.write_bytes(_checksum(key, archive) + archive)
