"""Scoring a recognition submission against labels that are at hand. They are joined by id."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from megc_bench.datasets.custom import class_name
from megc_bench.datasets.ids import loose
from megc_bench.datasets.labels import RecognitionLabels
from megc_bench.datasets.manifest import NAMES, manifest, title
from megc_bench.datasets.subsets import Names, narrow
from megc_bench.errors import InputError, suggest
from megc_bench.scoring import signature
from megc_bench.scoring.recognition import Outcome, RecognitionResult
from megc_bench.submissions.names import Place, Resolver
from megc_bench.submissions.reading import Predictions, read_predictions
from megc_bench.submissions.submission import Answer, RecognitionSubmission
from megc_bench.tables.cells import is_blank


@dataclass(frozen=True)
class RecognitionEvaluation:
    results: list[RecognitionResult]
    notes: list[str]


def evaluate_recognition(
    submission: RecognitionSubmission,
    datasets: Sequence[RecognitionLabels],
    subjects: Names = None,
    videos: Names = None,
) -> RecognitionEvaluation:
    resolver = Resolver(submission, datasets)
    answers: dict[Place, Answer] = {}
    for answer in submission.answers:
        place = resolver.place(answer.name, answer.origin)
        if place and answers.setdefault(place, answer) is not answer:
            raise twice(place[1], answer, answers[place])
    results = [
        _result(whole, labels, answers)
        for whole, labels in zip(datasets, narrow(datasets, subjects, videos), strict=True)
        if labels.clips
    ]
    notes = [*submission.notes, *(note for labels in datasets for note in labels.notes)]
    used = sum((result.dataset, outcome.key) in answers for result in results for outcome in result.outcomes)
    if left_out := len(submission) - used:
        notes.append(
            f"Left out {left_out:,} predictions outside the datasets, subjects, clips or classes selected."
        )
    return RecognitionEvaluation([replace(result, notes=tuple(notes)) for result in results], notes)


def twice(clip: str, answer: Answer, earlier: Answer) -> InputError:
    return InputError(
        f"{answer.origin}: clip {clip} is predicted twice, here and at {earlier.origin}. Keep one."
    )


def _class_of(answer: Answer, labels: RecognitionLabels) -> int:
    built_in = labels.dataset in NAMES
    name = class_name(answer.prediction)
    name = manifest(labels.dataset).codes.get(name, name) if built_in else name
    if name in labels.classes:
        return labels.classes.index(name)
    if is_blank(answer.prediction):
        return -1
    choices = manifest(labels.dataset).classes if built_in else {}
    other = f" --classes chooses among {', '.join(choices)}." if choices else ""
    raise answer.origin.sheet.error(
        answer.origin.row,
        f"unknown class {answer.prediction[:60]!r} for {title(labels.dataset)}. "
        f"{suggest(name, labels.classes)}{other}",
    )


def _result(
    whole: RecognitionLabels, labels: RecognitionLabels, answers: dict[Place, Answer]
) -> RecognitionResult:
    given = {clip.key: answer for clip in whole.clips if (answer := answers.get((whole.dataset, clip.key)))}
    folds = {key: "" if is_blank(answer.fold) else loose(answer.fold) for key, answer in given.items()}
    if any(folds.values()) and (key := next((key for key, fold in folds.items() if not fold), None)):
        raise InputError(
            f"{given[key].origin}: the fold is empty, but other rows have one. Give all or none."
        )
    outcomes = [
        Outcome(
            clip.key,
            clip.subject,
            clip.part,
            labels.classes.index(clip.emotion),
            _class_of(given[clip.key], labels) if clip.key in given else -1,
            folds.get(clip.key, ""),
        )
        for clip in labels.clips
    ]
    return RecognitionResult(
        labels.dataset,
        labels.classes,
        tuple(sorted(outcomes)),
        signature.label_terms(whole),
        frozenset(clip.key for clip in whole.clips),
        frozenset((clip.key, clip.subject, folds[clip.key]) for clip in whole.clips if clip.key in given),
    )


def score_recognition(
    labels: RecognitionLabels, predictions: Predictions, *, subjects: Names = None, videos: Names = None
) -> RecognitionResult:
    """Score a DataFrame, rows or a path against one dataset. `videos` names clips."""
    submission = read_predictions(predictions, "recognition")
    if not isinstance(labels, RecognitionLabels) or not isinstance(submission, RecognitionSubmission):
        raise InputError("score_recognition takes clips and classes. For long videos, use score_spotting.")
    return evaluate_recognition(submission, [labels], subjects, videos).results[0]
