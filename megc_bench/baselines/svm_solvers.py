"""LIBSVM on a precomputed kernel, through scikit-learn or through its authors' own package."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Codes = NDArray[np.intp]
Machine = Callable[[Matrix], Codes]
"""A trained classifier. It takes the kernel between new rows and the training rows."""


def _scikit_learn(gram: Matrix, codes: Codes, c: float) -> Machine:
    from sklearn.svm import SVC

    machine: Machine = SVC(C=c, kernel="precomputed").fit(gram, codes).predict
    return machine


def _official(gram: Matrix, codes: Codes, c: float) -> Machine:
    from libsvm import svmutil

    # LIBSVM breaks tied votes by order of appearance, and scikit-learn by class. Sorting makes them agree.
    order = np.argsort(codes, kind="stable")

    def numbered(rows: Matrix) -> list[list[float]]:
        return [[number, *row] for number, row in enumerate(rows[:, order].tolist(), 1)]

    problem = svmutil.svm_problem(codes[order].tolist(), numbered(gram[order]), isKernel=True)
    model = svmutil.svm_train(problem, f"-q -t 4 -c {c!r}")
    return lambda rows: np.array(svmutil.svm_predict([], numbered(rows), model, "-q")[0], np.intp)


def train(gram: Matrix, codes: Codes, c: float, solver: str) -> Machine:
    """A one-against-one C-SVM. Rows that are all of one class give that class."""
    if codes.min() == codes.max():
        return lambda rows: np.full(len(rows), codes[0])
    return (_official if solver == "libsvm" else _scikit_learn)(gram, codes, float(c))
