"""Scoring a spotting submission against labels that are at hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import cast

import numpy as np

from megc_bench.datasets.labels import TYPES, ExpressionType, SpottingLabels, Video
from megc_bench.datasets.subsets import Names, narrow
from megc_bench.errors import InputError, suggest
from megc_bench.scoring import signature
from megc_bench.scoring.intervals import micro_lengths
from megc_bench.scoring.matching import Ints, Spans
from megc_bench.scoring.spotting import SpottingResult
from megc_bench.scoring.trial import RULES, Trial, spans_of
from megc_bench.submissions.names import Place, Resolver
from megc_bench.submissions.reading import Predictions, read_predictions
from megc_bench.submissions.submission import UNTYPED, SpottingSubmission
from megc_bench.tables.cells import MAX_FRAME


@dataclass(frozen=True)
class Rules:
    """How a spotting submission is read and matched. Each field is an option of `megc-bench score`."""

    rule: str = "megc"
    assume_type: str | None = None
    type_by_length: bool = False
    first_frame: int = 1
    frame_step: int = 1
    iou: float = 0.5

    def __post_init__(self) -> None:
        if self.rule not in RULES:
            raise InputError(f"Unknown rule {self.rule!r}. {suggest(self.rule, RULES)}")
        if not 1 <= self.frame_step <= 1000 or abs(self.first_frame) > 10**6:
            raise InputError("--frame-step goes from 1 to 1,000, and --first-frame to 1,000,000 either way.")
        if not 0.01 <= self.iou <= 1:
            raise InputError(f"--iou {self.iou}: give a threshold from 0.01 to 1.")
        if self.assume_type and self.type_by_length:
            raise InputError("--assume-type and --type-by-length both give types. Use one.")


def scored_types(*chosen: str | None) -> tuple[ExpressionType, ...]:
    """The types that --type and --assume-type leave."""
    names = {name for name in chosen if name}
    if unknown := names - set(TYPES):
        raise InputError(f"Unknown type {min(unknown)!r}. {suggest(min(unknown), TYPES)}")
    if len(names) > 1:
        raise InputError("--type and --assume-type name different types, which leaves nothing. Use one.")
    return cast("tuple[ExpressionType, ...]", tuple(names) or TYPES)


@dataclass(frozen=True)
class SpottingEvaluation:
    """A trial and its result for each dataset that is scored."""

    trials: list[Trial]
    results: list[SpottingResult]
    notes: list[str]
    revealing: list[str]
    """Those of the notes that say something about single labels."""


def evaluate_spotting(
    submission: SpottingSubmission,
    datasets: Sequence[SpottingLabels],
    rules: Rules,
    subjects: Names = None,
    videos: Names = None,
    type: str | None = None,
) -> SpottingEvaluation:
    types = scored_types(type, rules.assume_type)
    resolver = Resolver(submission, datasets)
    places = [resolver.place(name, origin) for name, origin in submission.mentions]
    notes = [*submission.notes, *(note for labels in datasets for note in labels.notes)]
    revealing: list[str] = []
    widened = [_with_unlabelled(labels, places, revealing) for labels in datasets]
    notes += revealing

    name, kind, onset, offset = (
        np.asarray(column)
        for column in (submission.name, submission.kind, submission.onset, submission.offset)
    )
    if len(name) and max(-onset.min(), offset.max()) * rules.frame_step > MAX_FRAME:
        raise InputError(f"--frame-step {rules.frame_step} takes frames past the limit of {MAX_FRAME:,}.")
    if rules.assume_type:
        kind = np.where(kind == UNTYPED, TYPES.index(types[0]), kind)
    elif rules.type_by_length:
        kind = np.full_like(kind, UNTYPED)
    ignored = rules.rule == "any-type" and types == TYPES

    trials, results = [], []
    for whole, labels in zip(datasets, narrow(widened, subjects, videos), strict=True):
        if not labels.videos:
            continue
        index = {(labels.dataset, video.id): at for at, video in enumerate(labels.videos)}
        video = np.array([index.get(place, -1) if place else -1 for place in places], dtype=np.int64)[name]
        written = Spans(video, kind, onset, offset, np.asarray(submission.score))[video >= 0].sorted()
        untyped = np.unique(written.video[written.kind == UNTYPED])
        by_length = not ignored and (rules.type_by_length or len(untyped) > 0)
        limits = _longest_micro(labels, untyped) if by_length else None
        iou = Fraction(rules.iou).limit_denominator(1000)
        trial = Trial(
            labels,
            spans_of(labels),
            written,
            types,
            rules.rule,
            iou,
            rules.first_frame,
            rules.frame_step,
            limits,
        )
        trials.append(trial)
        results.append(_result(trial, whole, "ignored" if ignored else "length" if by_length else "given"))

    if left_out := len(submission) - sum(len(trial.spotted) for trial in trials):
        notes.append(
            f"Left out {left_out:,} predictions outside the datasets, subjects, videos or type selected."
        )
    if strays := sum(map(_strays, trials)):
        notes.append(
            f"{strays:,} predictions start before frame 1 or end past their video, and are scored as written."
        )
    if rules.frame_step != 1 and len({trial.labels.fps for trial in trials}) > 1:
        notes.append("--frame-step applies to every dataset here. Use --dataset to convert one alone.")
    return SpottingEvaluation(
        trials, [replace(result, notes=tuple(notes)) for result in results], notes, revealing
    )


def _with_unlabelled(
    labels: SpottingLabels, places: Sequence[Place | None], notes: list[str]
) -> SpottingLabels:
    """Add the predicted videos of a listed subject from which an editor removed every label."""
    listed, subjects = {video.id for video in labels.videos}, {video.subject for video in labels.videos}
    named = {place[1] for place in places if place and place[0] == labels.dataset}
    extra = sorted(video for video in named - listed if video.split("_")[0] in subjects)
    if extra:
        notes.append(
            f"{labels.source} has no label in {', '.join(extra)}, so predictions there are false positives."
        )
    videos = (*labels.videos, *(Video(video, video.split("_")[0], ()) for video in extra))
    return replace(labels, videos=tuple(sorted(videos, key=lambda video: video.id)))


def _longest_micro(labels: SpottingLabels, needed: Ints) -> Ints:
    limits = np.zeros(len(labels.videos), dtype=np.int64)
    for at in needed.tolist():
        video = labels.videos[at]
        fps = video.fps or labels.fps
        if not fps and video.footage and video.footage.path and video.footage.path.is_file():
            from megc_bench.vision.sources import open_footage

            fps = open_footage(video.footage).fps
        if not fps:
            raise InputError(
                f"{labels.source}: {video.id} has no frame rate, so its predictions "
                "cannot be typed by length. "
                "Add a type column to the submission or an fps column to the labels, or use --assume-type."
            )
        limits[at] = micro_lengths(fps)[1]
    return limits


def _strays(trial: Trial) -> int:
    ends = np.array([video.frames or MAX_FRAME for video in trial.labels.videos])
    return int(((trial.spotted.onset < 1) | (trial.spotted.offset > ends[trial.spotted.video])).sum())


def _result(trial: Trial, whole: SpottingLabels, typed: str) -> SpottingResult:
    videos, labelled = (
        tuple(video.id for video in trial.labels.videos),
        frozenset(video.id for video in whole.videos),
    )
    terms = signature.label_terms(whole) | {
        "subset": signature.subset_term(set(videos), labelled),
        "types": "+".join(trial.types),
        "rule": trial.rule,
        "iou": f"{float(trial.iou):g}",
        "typed": typed,
    }
    subjects = tuple(video.subject for video in trial.labels.videos)
    return SpottingResult(
        whole.dataset, signature.join(terms), trial.columns, videos, subjects, trial.counts, labelled
    )


def score_spotting(
    labels: SpottingLabels,
    predictions: Predictions,
    *,
    subjects: Names = None,
    videos: Names = None,
    type: str | None = None,
    rule: str = "megc",
    assume_type: str | None = None,
    type_by_length: bool = False,
    first_frame: int = 1,
    frame_step: int = 1,
    iou: float = 0.5,
) -> SpottingResult:
    """Score a DataFrame, rows or a path against one dataset. The keywords are the options of `score`."""
    submission = read_predictions(predictions, "spotting")
    if not isinstance(labels, SpottingLabels) or not isinstance(submission, SpottingSubmission):
        raise InputError("score_spotting takes long videos and intervals. For clips, use score_recognition.")
    rules = Rules(rule, assume_type, type_by_length, first_frame, frame_step, iou)
    return evaluate_spotting(submission, [labels], rules, subjects, videos, type).results[0]
