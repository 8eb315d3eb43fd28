"""Metrics from summed counts. Each takes any number of leading axes, and gives 0 for 0/0."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Metric = Callable[[NDArray[Any]], Floats]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    return np.asarray(np.divide(top, np.maximum(bottom, 1)), dtype=np.float64)


# The last axis is TP, FP and FN.


def precision(counts: NDArray[Any]) -> Floats:
    return ratio(counts[..., 0], counts[..., 0] + counts[..., 1])


def recall(counts: NDArray[Any]) -> Floats:
    return ratio(counts[..., 0], counts[..., 0] + counts[..., 2])


def f1(counts: NDArray[Any]) -> Floats:
    return ratio(2 * counts[..., 0], counts[..., 0] + counts.sum(axis=-1))


# The last two axes are the class, and its TP, FP and FN.


def accuracy(counts: NDArray[Any]) -> Floats:
    return recall(counts.sum(axis=-2))


def uf1(counts: NDArray[Any]) -> Floats:
    """The mean F1 of the classes that are labelled or predicted."""
    return ratio(f1(counts).sum(axis=-1), (counts.sum(axis=-1) > 0).sum(axis=-1))


def uar(counts: NDArray[Any]) -> Floats:
    """The mean recall of the classes that are labelled."""
    return ratio(recall(counts).sum(axis=-1), (counts[..., 0] + counts[..., 2] > 0).sum(axis=-1))


METRICS: dict[str, dict[str, Metric]] = {
    "spotting": {"f1": f1},
    "recognition": {"accuracy": accuracy, "uf1": uf1, "uar": uar},
}
