"""What every benchmark shares: a timer, and a figure beside its peer's from the same run."""

import importlib.util
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from megc_bench.paths import LANDMARK_MODEL

SHARED = Path(os.environ.get("MEGC_BENCH_SHARED", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Ratio:
    """Less is better for both figures. The target is the least `peer / ours` allowed; None only reports."""

    what: str
    ours: float
    peer: float
    peer_name: str
    unit: str = "s"
    target: float | None = None

    @property
    def met(self) -> bool:
        return self.target is None or self.peer >= self.target * self.ours


def best_of(call: Callable[[], object], repeats: int = 3, clock=time.process_time) -> float:
    """The least time that `call` takes, in CPU seconds unless another clock is given."""
    times = []
    for _ in range(repeats):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def landmark_model() -> Path:
    """The copy of dlib's model that the `test` extra installs."""
    return Path(importlib.util.find_spec("face_recognition_models").origin).parent / "models" / LANDMARK_MODEL
