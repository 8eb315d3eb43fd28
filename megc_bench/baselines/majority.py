"""A recognizer that looks at no pixel: the score to beat by guessing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from megc_bench.baselines.interface import Features, Recognizer


@dataclass
class Majority(Recognizer):
    """The commonest class of the training fold. A tie goes to the first in alphabetical order."""

    needs_frames: ClassVar[bool] = False

    def fit(self, features: Sequence[Features], classes: Sequence[str], subjects: Sequence[str]) -> None:
        self._commonest = Counter(sorted(classes)).most_common(1)[0][0]

    def predict(self, features: Sequence[Features]) -> list[str]:
        return [self._commonest] * len(features)
