"""LIBSVM on a precomputed kernel, through scikit-learn or through its authors' own package."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Codes = NDArray[np.intp]


class Machine(NamedTuple):
    """A trained classifier."""

    predict: Callable[[Matrix], Codes]
    """Takes the kernel between new rows and the training rows."""
    largest: float
    """The largest dual coefficient. It cannot exceed C."""


def _scikit_learn(kernel: Matrix, codes: Codes, c: float) -> Machine:
    from sklearn import config_context
    from sklearn.svm import SVC

    with config_context(assume_finite=True, skip_parameter_validation=True):
        model = SVC(C=c, kernel="precomputed").fit(kernel, codes)
    return Machine(model.predict, float(np.abs(model.dual_coef_).max()))


def _official(kernel: Matrix, codes: Codes, c: float) -> Machine:
    from libsvm import svmutil

    # LIBSVM breaks tied votes by order of appearance, and scikit-learn by class. Sorting makes them agree.
    order = np.argsort(codes, kind="stable")

    def numbered(rows: Matrix) -> Matrix:
        # The package drops zeros, which would shift a precomputed row.
        return np.column_stack([np.arange(1, len(rows) + 1), np.maximum(rows[:, order], 1e-300)])

    problem = svmutil.svm_problem(codes[order], numbered(kernel[order]), isKernel=True)
    model = svmutil.svm_train(problem, f"-q -t 4 -c {c!r}")

    def predict(rows: Matrix) -> Codes:
        return np.array(svmutil.svm_predict([], numbered(rows), model, "-q")[0], np.intp)

    return Machine(predict, float(np.abs(model.get_sv_coef()).max()))


def train(kernel: Matrix, codes: Codes, c: float, solver: str) -> Machine:
    """A one-against-one C-SVM. Rows that are all of one class give that class."""
    if codes.min() == codes.max():
        return Machine(lambda rows: np.full(len(rows), codes[0]), 0.0)
    return (_official if solver == "libsvm" else _scikit_learn)(kernel, codes, float(c))
