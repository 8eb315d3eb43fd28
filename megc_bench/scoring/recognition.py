"""Recognition results: the predictions of all folds are pooled, and measured once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from megc_bench.errors import InputError
from megc_bench.scoring import signature
from megc_bench.scoring.matching import Ints
from megc_bench.scoring.spotting import Counts
from megc_bench.scoring.statistics import Range, Tally, by_subject


class Outcome(NamedTuple):
    """One clip. `label` and `prediction` index the classes, and no prediction is -1."""

    key: str
    subject: str
    part: str
    label: int
    prediction: int
    fold: str


@dataclass(frozen=True, eq=False)
class SubjectCounts:
    """`counts[subject, class]` is TP, FP and FN. `folds` gives each fold's right answers and clips."""

    dataset: str
    signature: str
    classes: tuple[str, ...]
    subjects: tuple[str, ...]
    parts: tuple[str, ...]
    counts: Ints
    folds: Mapping[str, tuple[int, int]]

    @property
    def tally(self) -> Tally:
        strata = []
        for part in sorted(set(self.parts)):
            inside = [at for at, each in enumerate(self.parts) if each == part]
            strata.append(by_subject([self.subjects[at] for at in inside], self.counts[inside]))
        return Tally("recognition", self.dataset, "", self.signature, tuple(strata))


def protocol_shown(placed: Iterable[tuple[str, str, str]]) -> str:
    """The protocol that each predicted clip's (key, subject, fold) shows."""
    clips = list(placed)
    folds, subjects = {fold for _, _, fold in clips}, {subject for _, subject, _ in clips}
    if not folds or "" in folds:
        return "undeclared"
    if len({(subject, fold) for _, subject, fold in clips}) > len(subjects):
        return "leave-one-clip-out" if len(folds) == len(clips) > 10 else f"{len(folds)}-fold-clips"
    return "loso" if len(folds) == len(subjects) else f"{len(folds)}-fold"


@dataclass(frozen=True, repr=False)
class RecognitionResult:
    """One dataset's score. Results of disjoint clips add up, with `+` or `sum`."""

    dataset: str
    classes: tuple[str, ...]
    outcomes: tuple[Outcome, ...]
    terms: Mapping[str, str]
    labelled: frozenset[str]
    """Every clip of the dataset, selected or not."""
    placed: frozenset[tuple[str, str, str]]
    """The key, subject and fold of every prediction, selected or not."""
    notes: tuple[str, ...] = field(default=(), compare=False)

    @cached_property
    def signature(self) -> str:
        subset = signature.subset_term({outcome.key for outcome in self.outcomes}, self.labelled)
        terms = {"subset": subset, "classes": str(len(self.classes)), "protocol": protocol_shown(self.placed)}
        return signature.join({**self.terms, **terms})

    @cached_property
    def by_subject(self) -> SubjectCounts:
        people = {
            person: at for at, person in enumerate(sorted({(o.part, o.subject) for o in self.outcomes}))
        }
        counts = np.zeros((len(people), len(self.classes), 3), dtype=np.int64)
        folds: dict[str, list[bool]] = defaultdict(list)
        for _, subject, part, label, prediction, fold in self.outcomes:
            counts[people[part, subject], label, 0 if prediction == label else 2] += 1
            if prediction not in (label, -1):
                counts[people[part, subject], prediction, 1] += 1
            if fold:
                folds[fold].append(prediction == label)
        by_fold = {
            fold: (sum(folds[fold]), len(folds[fold])) for fold in sorted(folds, key=lambda f: (len(f), f))
        }
        parts, subjects = zip(*people, strict=True)
        return SubjectCounts(self.dataset, self.signature, self.classes, subjects, parts, counts, by_fold)

    @cached_property
    def tally(self) -> Tally:
        return self.by_subject.tally

    @property
    def n(self) -> int:
        return len(self.outcomes)

    @property
    def accuracy(self) -> float:
        return self.tally.values["accuracy"]

    @property
    def uf1(self) -> float:
        return self.tally.values["uf1"]

    @property
    def uar(self) -> float:
        return self.tally.values["uar"]

    @property
    def intervals(self) -> Mapping[str, Range | None]:
        """The 95% bootstrap intervals of accuracy, UF1 and UAR."""
        return self.tally.intervals

    @property
    def mean_fold_accuracy(self) -> float | None:
        """None without folds, or when a clip is in none."""
        folds = self.by_subject.folds.values()
        return (
            float(np.mean([right / n for right, n in folds])) if sum(n for _, n in folds) == self.n else None
        )

    @property
    def per_class(self) -> Mapping[str, Counts]:
        return {name: Counts(*row) for name, row in zip(self.classes, self.tally.total.tolist(), strict=True)}

    @property
    def parts(self) -> Mapping[str, "RecognitionResult"]:
        """The result of each source of a composite dataset."""
        names = sorted({outcome.part for outcome in self.outcomes} - {""})
        return {
            name: replace(self, outcomes=tuple(o for o in self.outcomes if o.part == name)) for name in names
        }

    @property
    def confusion(self) -> Ints:
        """Clips by label (rows) and prediction (columns). Those in `missing` are in no column."""
        matrix = np.zeros((len(self.classes), len(self.classes) + 1), dtype=np.int64)
        np.add.at(matrix, ([o.label for o in self.outcomes], [o.prediction for o in self.outcomes]), 1)
        return matrix[:, :-1]

    @property
    def missing(self) -> Sequence[str]:
        """The clips with no prediction, which count as wrong."""
        return [outcome.key for outcome in self.outcomes if outcome.prediction < 0]

    def __add__(self, other: "RecognitionResult") -> "RecognitionResult":
        if self.terms != other.terms:
            raise InputError("These results are of different labels, so they do not add up.")
        if shared := {outcome.key for outcome in self.outcomes} & {outcome.key for outcome in other.outcomes}:
            raise InputError(f"Both results count {min(shared)}. Only results of disjoint clips add up.")
        outcomes = tuple(sorted(self.outcomes + other.outcomes))
        return replace(self, outcomes=outcomes, placed=self.placed | other.placed, notes=())

    def __radd__(self, zero: int) -> "RecognitionResult":
        return self if zero == 0 else NotImplemented

    def __repr__(self) -> str:
        return (
            f"RecognitionResult(n={self.n}, accuracy={self.accuracy:.4f}, uf1={self.uf1:.4f}, "
            f"uar={self.uar:.4f}, {self.signature!r})"
        )
