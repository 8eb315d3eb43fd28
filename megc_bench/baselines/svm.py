"""The RBF support vector machine that the built-in recognizers share."""

import importlib.util
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from megc_bench.baselines.interface import Features, Recognizer
from megc_bench.baselines.svm_search import inner_folds, rbf, search, squared_distances
from megc_bench.baselines.svm_solvers import Matrix, train
from megc_bench.errors import InputError


def unit(values: Matrix) -> Matrix:
    """Scaled to length 1, so that a faint expression looks like a strong one. Zeros stay zeros."""
    return values / max(float(np.linalg.norm(values)), 1e-9)


@dataclass
class SvmRecognizer(Recognizer):
    """A recognizer that turns each clip's features into a vector, and leaves the rest to the SVM."""

    c: tuple[float, ...] = (1.0, 4.0, 16.0, 64.0, 256.0)
    gamma: tuple[float, ...] = (0.0625, 0.125, 0.25, 0.5, 1.0, 2.0)
    """In units of one over the mean squared distance between training vectors."""
    solver: Literal["scikit-learn", "libsvm"] = "scikit-learn"
    mirror: bool = False
    """Learn from each clip's mirror image too."""

    def __post_init__(self) -> None:
        for name, values in (("c", self.c), ("gamma", self.gamma)):
            if not values or not all(0 < value < math.inf for value in values):
                raise InputError(f"{name} needs one or more numbers above 0, such as {name}=1,4,16.")
        if self.solver not in ("scikit-learn", "libsvm"):
            raise InputError(f"solver is scikit-learn or libsvm, not {self.solver!r}.")
        if self.solver == "libsvm" and importlib.util.find_spec("libsvm") is None:
            raise InputError(
                "solver=libsvm needs libsvm-official, which is not installed. "
                "Install the libsvm extra: pip install 'megc-bench[libsvm]'."
            )

    @abstractmethod
    def blocks(self, features: Features, mirrored: bool) -> Sequence[Matrix]:
        """A clip's vector, in parts that each get the same total variance over the training set."""

    def fit(self, features: Sequence[Features], classes: Sequence[str], subjects: Sequence[str]) -> None:
        if not features:
            raise InputError("There is no clip to train on. Select more subjects.")
        parts = self._parts(features, mirrored=False)
        # Rounding gives equal vectors a variance just above 0, which must not be scaled up.
        self._spreads = [math.sqrt(2 * len(parts) * max(part.var(axis=0).sum(), 1e-9)) for part in parts]
        self._rows = self._joined(parts)
        self._classes, codes = np.unique(classes, return_inverse=True)
        distances = self._distances(features)
        self.chosen = search(distances, codes, inner_folds(subjects), self.c, self.gamma)
        c, gamma = self.chosen
        self._machine = train(rbf(distances, gamma), codes, c, self.solver)

    def predict(self, features: Sequence[Features]) -> list[str]:
        if not features:
            return []
        codes = self._machine(rbf(self._distances(features), self.chosen[1]))
        return [str(self._classes[code]) for code in codes]

    def _distances(self, features: Sequence[Features]) -> Matrix:
        views = (self._joined(self._parts(features, view)) for view in sorted({False, self.mirror}))
        return np.array([squared_distances(rows, self._rows) for rows in views])

    def _parts(self, features: Sequence[Features], mirrored: bool) -> list[Matrix]:
        by_clip = [[block.ravel() for block in self.blocks(clip, mirrored)] for clip in features]
        return [np.array(part, np.float64) for part in zip(*by_clip, strict=True)]

    def _joined(self, parts: Sequence[Matrix]) -> Matrix:
        return np.hstack([part / spread for part, spread in zip(parts, self._spreads, strict=True)])
