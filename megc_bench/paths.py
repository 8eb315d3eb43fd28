"""Where the package's own data and the user's cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent

LANDMARK_MODEL = "shape_predictor_68_face_landmarks.dat"


def shipped(folder: str) -> Path:
    """`datasets`, `baselines` or `leaderboard`: inside an installed package, beside a checked-out one."""
    packaged = _PACKAGE / "_data" / folder
    return packaged if packaged.is_dir() else _PACKAGE.parent / folder


def cache_dir() -> Path:
    """The folder for downloads and cached features. It may not exist yet."""
    return Path(os.environ.get("MEGC_BENCH_CACHE") or user_cache_path("megc-bench")).expanduser()


def fetched_labels() -> Path:
    """Where `fetch labels` stores the organisers' files."""
    return cache_dir() / "megc2020"
