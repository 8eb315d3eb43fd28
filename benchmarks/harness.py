"""What every benchmark shares: a timer, and a figure beside its peer's from the same run."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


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


def peak_megabytes() -> float:
    """This process's peak memory so far, on Linux."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
