"""Spotting results: TP, FP and FN a video, summed first and divided last."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from megc_bench.errors import InputError
from megc_bench.scoring import metrics, signature
from megc_bench.scoring.matching import Ints
from megc_bench.scoring.statistics import Range, Tally, by_subject


@dataclass(frozen=True)
class Counts:
    tp: int
    fp: int
    fn: int

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.tp + other.tp, self.fp + other.fp, self.fn + other.fn)

    def _measure(self, metric: metrics.Metric) -> float:
        return float(metric(np.array([self.tp, self.fp, self.fn])))

    @property
    def precision(self) -> float:
        return self._measure(metrics.precision)

    @property
    def recall(self) -> float:
        return self._measure(metrics.recall)

    @property
    def f1(self) -> float:
        return self._measure(metrics.f1)


@dataclass(frozen=True, eq=False)
class VideoCounts:
    """`counts[video, column]` is TP, FP and FN. A column is a type, or `overall` with type ignored."""

    dataset: str
    signature: str
    columns: tuple[str, ...]
    videos: tuple[str, ...]
    subjects: tuple[str, ...]
    counts: Ints

    def of_type(self, name: str) -> Ints:
        """Each video's counts for a column, or their sum for `overall`."""
        if name == "overall":
            return np.asarray(self.counts.sum(axis=1))
        if name not in self.columns:
            raise KeyError(f"{name!r} was not scored. This result has {', '.join(self.columns)}.")
        return self.counts[:, self.columns.index(name)]


def spotting_tallies(datasets: Sequence[VideoCounts]) -> list[Tally]:
    """A row for each type and overall: of each dataset, then of all when there are several."""
    groups = [(each.dataset, each.signature, [each]) for each in datasets]
    if len(datasets) > 1:
        ordered = sorted(datasets, key=lambda each: each.signature)
        groups.append(("all", signature.pooled(each.signature for each in datasets), ordered))
    columns = datasets[0].columns
    return [
        Tally(
            "spotting",
            name,
            kind,
            signed,
            tuple(by_subject(each.subjects, each.of_type(kind)) for each in members),
        )
        for name, signed, members in groups
        for kind in (columns if len(columns) == 1 else (*columns, "overall"))
    ]


@dataclass(frozen=True, eq=False, repr=False)
class SpottingResult(VideoCounts):
    """One dataset's score. `tp`, `f1` and the rest are overall; `macro` and `micro` hold each type's.

    Results of disjoint videos add up, with `+` or `sum`.
    """

    labelled: frozenset[str]
    """Every video of the dataset, selected or not."""
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Counts:
        return Counts(*self.of_type(name).sum(axis=0).tolist())

    @property
    def macro(self) -> Counts:
        return self["macro"]

    @property
    def micro(self) -> Counts:
        return self["micro"]

    @cached_property
    def overall(self) -> Counts:
        return self["overall"]

    @property
    def tp(self) -> int:
        return self.overall.tp

    @property
    def fp(self) -> int:
        return self.overall.fp

    @property
    def fn(self) -> int:
        return self.overall.fn

    @property
    def precision(self) -> float:
        return self.overall.precision

    @property
    def recall(self) -> float:
        return self.overall.recall

    @property
    def f1(self) -> float:
        return self.overall.f1

    @property
    def interval(self) -> Range | None:
        """The 95% bootstrap interval of `f1`."""
        return spotting_tallies([self])[-1].intervals["f1"]

    @property
    def per_video(self) -> Mapping[str, Counts]:
        return {
            video: Counts(*row)
            for video, row in zip(self.videos, self.of_type("overall").tolist(), strict=True)
        }

    @property
    def missing(self) -> tuple[str, ...]:
        """The videos with no prediction."""
        return tuple(video for video, counts in self.per_video.items() if not counts.tp + counts.fp)

    def __add__(self, other: "SpottingResult") -> "SpottingResult":
        terms, others = signature.split(self.signature), signature.split(other.signature)
        for each in (terms, others):
            each["subset"] = signature.subset_term({*self.videos, *other.videos}, self.labelled)
        if {terms["typed"], others["typed"]} == {"given", "length"}:
            terms["typed"] = others["typed"] = "length"
        if unequal := signature.differences(signature.join(terms), signature.join(others)):
            raise InputError(f"These results differ in {', '.join(unequal)}, so they do not add up.")
        if shared := set(self.videos) & set(other.videos):
            raise InputError(f"Both results count {min(shared)}. Only results of disjoint videos add up.")
        videos, subjects = self.videos + other.videos, self.subjects + other.subjects
        order = sorted(range(len(videos)), key=videos.__getitem__)
        return replace(
            self,
            signature=signature.join(terms),
            videos=tuple(videos[at] for at in order),
            subjects=tuple(subjects[at] for at in order),
            counts=np.concatenate([self.counts, other.counts])[order],
            notes=(),
        )

    def __radd__(self, zero: int) -> "SpottingResult":
        return self if zero == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, SpottingResult)
            and (self.signature, self.videos) == (other.signature, other.videos)
            and np.array_equal(self.counts, other.counts)
        )

    def __repr__(self) -> str:
        return (
            f"SpottingResult(tp={self.tp}, fp={self.fp}, fn={self.fn}, f1={self.f1:.4f}, {self.signature!r})"
        )
