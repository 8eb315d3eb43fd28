"""Seeded intervals and paired tests, over subjects.

One person's videos are not independent, so the subject is what is resampled.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from megc_bench.datasets.ids import loose_subject
from megc_bench.scoring.matching import Flags, Ints
from megc_bench.scoring.metrics import METRICS, Floats

RESAMPLES = 2000
PERMUTATIONS = 9999
Range = tuple[float, float]


def by_subject(subjects: Sequence[str], counts: Ints) -> Ints:
    """Sum the rows of each subject, in an order that their spelling has no part in."""
    order = {
        name: at
        for at, name in enumerate(sorted(set(subjects), key=lambda name: (loose_subject(name), name)))
    }
    summed = np.zeros((len(order), *counts.shape[1:]), dtype=np.int64)
    np.add.at(summed, [order[name] for name in subjects], counts)
    return summed


@dataclass(frozen=True, eq=False)
class Tally:
    """One row of results. Each of `strata` is a dataset or part, and holds counts with a row a subject."""

    task: str
    dataset: str
    type: str
    signature: str
    strata: tuple[Ints, ...]

    @cached_property
    def total(self) -> Ints:
        return np.asarray(np.concatenate(self.strata).sum(axis=0))

    @cached_property
    def values(self) -> dict[str, float]:
        return {name: float(metric(self.total)) for name, metric in METRICS[self.task].items()}

    @cached_property
    def intervals(self) -> dict[str, Range | None]:
        """95% bootstrap intervals. None with nothing counted, or when no dataset has two subjects."""
        totals = _resampled(self.strata)
        totals = totals[_counted(totals)]
        return {name: _interval(metric(totals), self.strata) for name, metric in METRICS[self.task].items()}


@dataclass(frozen=True)
class Difference:
    """A minus B on one row and metric."""

    dataset: str
    type: str
    metric: str
    a: float
    b: float
    difference: float
    interval: Range | None
    p_value: float
    signature: str


def _batches(count: int, width: int) -> Iterator[int]:
    size = max(1, 2_000_000 // width)
    return (min(size, count - start) for start in range(0, count, size))


def _resampled(strata: Sequence[Ints]) -> Floats:
    """Summed counts for each resample. Equal numbers of subjects give equal draws, which pairs them."""
    random = np.random.RandomState(0)  # NumPy keeps this generator's stream the same in every version.
    totals = np.zeros((RESAMPLES, *strata[0].shape[1:]))
    for counts in strata:
        n = len(counts)
        draws = (
            random.randint(n, size=(size, n)) + n * np.arange(size)[:, None]
            for size in _batches(RESAMPLES, n)
        )
        weights = (np.bincount(draw.ravel(), minlength=draw.size).reshape(draw.shape) for draw in draws)
        totals += np.concatenate([np.tensordot(batch.astype(np.float64), counts, 1) for batch in weights])
    return totals


def _counted(totals: Floats) -> Flags:
    """Which resamples have a score: one of subjects with no label and no prediction has none."""
    return np.asarray(totals.reshape(len(totals), -1).any(axis=1))


def _interval(values: Floats, strata: Sequence[Ints]) -> Range | None:
    """Percentiles, widened as Student's t is against the normal, to keep coverage with few subjects."""
    n = sum(map(len, strata))
    freedom = n - len(strata)
    if freedom < 1 or not len(values):
        return None
    z = NormalDist().inv_cdf(0.975)
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    outside = int(NormalDist().cdf(-t * (n / freedom) ** 0.5) * len(values))
    ordered = np.sort(values)
    return float(ordered[outside]), float(ordered[-1 - outside])


def differences(a: Tally, b: Tally) -> list[Difference]:
    """Each metric's difference, with a paired bootstrap interval and a two-sided permutation p-value.

    The test swaps A's and B's counts for a random half of the subjects.
    """
    change = np.concatenate(b.strata) - np.concatenate(a.strata)
    random = np.random.RandomState(1)
    swaps = (random.randint(2, size=(size, len(change))) for size in _batches(PERMUTATIONS, len(change)))
    moved = np.concatenate([np.tensordot(batch.astype(np.float64), change, 1) for batch in swaps])
    resampled_a, resampled_b = _resampled(a.strata), _resampled(b.strata)
    counted = _counted(resampled_a + resampled_b)
    found = []
    for name, metric in METRICS[a.task].items():
        observed = a.values[name] - b.values[name]
        as_large = np.abs(metric(a.total + moved) - metric(b.total - moved)) >= abs(observed) - 1e-12
        interval = _interval((metric(resampled_a) - metric(resampled_b))[counted], a.strata)
        p_value = (1 + int(as_large.sum())) / (1 + PERMUTATIONS)
        found.append(
            Difference(
                a.dataset,
                a.type,
                name,
                a.values[name],
                b.values[name],
                observed,
                interval,
                p_value,
                a.signature,
            )
        )
    return found
