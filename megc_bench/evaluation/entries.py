"""From submission files and a selection to scores, comparisons and checks of form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from megc_bench.datasets.ids import loose, loose_subject, stem
from megc_bench.datasets.labels import Labels, RecognitionLabels, SpottingLabels
from megc_bench.datasets.library import StrPath
from megc_bench.errors import InputError
from megc_bench.evaluation.recognition import RecognitionEvaluation, evaluate_recognition, twice
from megc_bench.evaluation.selection import Selection
from megc_bench.evaluation.spotting import Rules, SpottingEvaluation, evaluate_spotting
from megc_bench.scoring import signature
from megc_bench.scoring.spotting import spotting_tallies
from megc_bench.scoring.statistics import Difference, Tally, differences
from megc_bench.submissions.names import built_in, is_unseen
from megc_bench.submissions.reading import read_files
from megc_bench.submissions.submission import MAYBE, UNTYPED, Answer, SpottingSubmission, Submission

Evaluation = SpottingEvaluation | RecognitionEvaluation
Paths = StrPath | Sequence[StrPath]


def _read(paths: Paths) -> Submission:
    return read_files([Path(path) for path in (paths if isinstance(paths, list | tuple) else [str(paths)])])


def evaluate(paths: Paths, selection: Selection | None = None, rules: Rules | None = None) -> Evaluation:
    """What `megc-bench score` computes: a result for each dataset, and notes."""
    submission, selection = _read(paths), selection or Selection()
    return evaluate_on(submission, selection.to_score(submission), selection, rules or Rules())


def check_options(task: str, selection: Selection, rules: Rules) -> None:
    """Refuse an option of the other task, which would otherwise do nothing."""
    if task == "spotting" and selection.classes:
        raise InputError("--classes is for recognition, and this is spotting. Leave it out.")
    if task == "recognition" and (selection.type or rules != Rules()):
        raise InputError("This is recognition. Leave out the options for spotting: types, rules and frames.")


def evaluate_on(
    submission: Submission, datasets: Sequence[Labels], selection: Selection, rules: Rules
) -> Evaluation:
    check_options(submission.task, selection, rules)
    if isinstance(submission, SpottingSubmission):
        videos = [labels for labels in datasets if isinstance(labels, SpottingLabels)]
        return evaluate_spotting(
            submission, videos, rules, selection.subjects, selection.videos, selection.type
        )
    clips = [labels for labels in datasets if isinstance(labels, RecognitionLabels)]
    return evaluate_recognition(submission, clips, selection.subjects, selection.videos)


def tallies(evaluation: Evaluation) -> list[Tally]:
    """The rows of an evaluation's table."""
    if isinstance(evaluation, SpottingEvaluation):
        return spotting_tallies(evaluation.results)
    return [result.tally for result in evaluation.results]


@dataclass(frozen=True)
class Comparison:
    task: str
    differences: list[Difference]
    notes: list[str]


def compare(a: Paths, b: Paths, selection: Selection | None = None, rules: Rules | None = None) -> Comparison:
    """A minus B on every row and metric. Their signatures must be equal."""
    selection, rules = selection or Selection(), rules or Rules()
    read = [(submission, selection.to_score(submission)) for submission in map(_read, (a, b))]
    both = [evaluate_on(*each, selection, rules) for each in read]
    notes = [f"{side}: {note}" for side, each in zip("AB", both, strict=True) for note in each.notes]
    if (
        _mismatches(*both)
        and all(isinstance(each, SpottingEvaluation) for each in both)
        and not rules.assume_type
    ):
        # Types that are just what their lengths imply lose nothing by being read from them.
        retyped = [evaluate_on(*each, selection, replace(rules, type_by_length=True)) for each in read]
        if all(_same_types(*pair) for pair in zip(both, retyped, strict=True)):
            both = retyped
            notes.append("The types that are given agree with their lengths, so both are typed by length.")
    if mismatches := _mismatches(*both):
        raise InputError(
            f"{a} and {b} have unequal signatures, so their scores are not comparable. They differ in "
            f"{'; '.join(mismatches)}. --dataset selects the same data, and "
            "--type-by-length types both alike."
        )
    first, second = map(tallies, both)
    found = [each for pair in zip(first, second, strict=True) for each in differences(*pair)]
    return Comparison(first[0].task, found, notes)


def _same_types(one: Evaluation, other: Evaluation) -> bool:
    assert isinstance(one, SpottingEvaluation)
    assert isinstance(other, SpottingEvaluation)
    pairs = zip(one.trials, other.trials, strict=True)
    return all(np.array_equal(a.spotted.kind, b.spotted.kind) for a, b in pairs)


def _mismatches(one: Evaluation, other: Evaluation) -> list[str]:
    return signature.differences(
        *(signature.pooled(r.signature for r in each.results) for each in (one, other))
    )


@dataclass(frozen=True)
class Form:
    """What a well-formed submission holds."""

    task: str
    predictions: int
    items: int
    """Videos or clips."""
    datasets: list[str]
    notes: list[str]


def validate(paths: Paths) -> Form:
    """Check a submission's form without labels. Raises InputError at the first fault."""
    submission = _read(paths)
    spotting = isinstance(submission, SpottingSubmission)
    notes = list(submission.notes)
    mentions = submission.mentions
    datasets = {
        "unseen test set"
        if spotting and is_unseen(name)
        else built_in(name, origin, spotting) or name.dataset or "own"
        for name, origin in mentions
    }
    if isinstance(submission, SpottingSubmission):
        if untyped := submission.kind.count(UNTYPED):
            notes.append(
                f"{untyped:,} predictions have no type. `score` types them by length, or by --assume-type."
            )
        if early := int((np.asarray(submission.onset) < 1).sum()):
            notes.append(
                f"{early:,} predictions start before frame 1. If frames count from 0, use --first-frame 0."
            )
    else:
        seen: dict[tuple[str, ...], Answer] = {}
        for answer in submission.answers:
            dataset, subject, clip = answer.name
            if not clip:
                raise InputError(f"{answer.origin}: the clip is empty. Name it on every row.")
            key = loose(dataset), loose_subject(subject), loose(stem(clip) if subject else clip)
            if seen.setdefault(key, answer) is not answer:
                raise twice(clip, answer, seen[key])
    return Form(
        submission.task,
        len(submission),
        len(mentions),
        sorted({name.lstrip(MAYBE) for name in datasets}),
        notes,
    )
