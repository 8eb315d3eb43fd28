"""Where the tests and benchmarks find the files that the repository does not hold."""

import importlib.util
import os
from pathlib import Path

from megc_bench.paths import LANDMARK_MODEL

SHARED = Path(os.environ.get("MEGC_BENCH_SHARED", Path(__file__).parents[2] / "shared" / "data"))


def landmark_model():
    """The copy of dlib's model that the `test` extra installs."""
    return Path(importlib.util.find_spec("face_recognition_models").origin).parent / "models" / LANDMARK_MODEL
