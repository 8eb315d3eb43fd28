"""The RBF support vector machine behind every built-in recognizer, and its search for C and γ."""

import importlib.util
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from megc_bench.baselines.interface import Features, Recognizer
from megc_bench.baselines.svm_solvers import Codes, Matrix, train
from megc_bench.errors import InputError
from megc_bench.scoring.protocols import deal

INNER_FOLDS = 10


def unit(values: Matrix) -> Matrix:
    """Scaled to length 1, so that a faint expression looks like a strong one. Zeros stay zeros."""
    return values / max(float(np.linalg.norm(values)), 1e-9)


def squared_distances(rows: Matrix, others: Matrix) -> Matrix:
    distances: Matrix = -2 * (rows @ others.T)
    distances += np.square(rows).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
    return np.maximum(distances, 0, out=distances)


def rbf(distances: Matrix, gamma: float) -> Matrix:
    """The kernel from squared distances of shape (views, rows, rows), averaged over the views.

    With each row and its mirror image as the views, the SVM is the one that training on both would give
    at half the C, for half the rows.
    """
    return np.asarray(np.exp(-gamma * distances).mean(axis=0))


def inner_folds(subjects: Sequence[str]) -> Codes:
    """A fold for each clip: by subject, with fewer folds for few subjects, and by clip for just one."""
    groups = subjects if len(set(subjects)) > 1 else [str(index) for index in range(len(subjects))]
    return np.array(deal(groups, INNER_FOLDS))


def search(
    distances: Matrix,
    codes: Codes,
    folds: Codes,
    cs: Sequence[float],
    gammas: Sequence[float],
    solver: str = "scikit-learn",
) -> tuple[float, float]:
    """The C and γ with the best mean accuracy over the folds. Ties go to the lower C, then the lower γ.

    Two kinds of fit are left out, because they cannot change the answer: those of a pair that already has
    more errors than a finished one, and those at a higher C once no coefficient is held back by C.
    """
    cs, gammas = sorted(set(cs)), sorted(set(gammas))
    best = (Fraction(len(codes)), cs[0], gammas[0])
    if len(cs) * len(gammas) == 1 or folds.min() == folds.max():
        return best[1:]
    # The middle of the grid goes first, as an early good result rules out more.
    for gamma in sorted(gammas, key=lambda value: abs(gammas.index(value) - len(gammas) // 2)):
        kernel = rbf(distances, gamma)
        errors = dict.fromkeys(cs, Fraction(0))
        for fold in np.unique(folds):
            held = folds == fold
            columns = kernel.compress(~held, axis=1)
            inside, outside = columns[~held], columns[held]
            settled, wrong = False, 0
            for c in errors:
                if not settled:
                    machine = train(inside, codes[~held], c, solver)
                    wrong = int((machine.predict(outside) != codes[held]).sum())
                    settled = machine.largest < c
                errors[c] += Fraction(wrong, len(outside))
            errors = {c: error for c, error in errors.items() if (error, c, gamma) < best}
            if not errors:
                break
        best = min([best, *((error, c, gamma) for c, error in errors.items())])
    return best[1:]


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
        self.chosen = search(distances, codes, inner_folds(subjects), self.c, self.gamma, self.solver)
        c, gamma = self.chosen
        self._machine = train(rbf(distances, gamma), codes, c, self.solver)

    def predict(self, features: Sequence[Features]) -> list[str]:
        if not features:
            return []
        codes = self._machine.predict(rbf(self._distances(features), self.chosen[1]))
        return [str(self._classes[code]) for code in codes]

    def _distances(self, features: Sequence[Features]) -> Matrix:
        views = (self._joined(self._parts(features, view)) for view in sorted({False, self.mirror}))
        return np.array([squared_distances(rows, self._rows) for rows in views])

    def _parts(self, features: Sequence[Features], mirrored: bool) -> list[Matrix]:
        by_clip = [[block.ravel() for block in self.blocks(clip, mirrored)] for clip in features]
        return [np.array(part, np.float64) for part in zip(*by_clip, strict=True)]

    def _joined(self, parts: Sequence[Matrix]) -> Matrix:
        return np.hstack([part / spread for part, spread in zip(parts, self._spreads, strict=True)])
