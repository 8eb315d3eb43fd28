"""Why a spotter scores what it does. False positives and the curve use the one-to-one matching."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from megc_bench.scoring import metrics
from megc_bench.scoring.matching import Flags, Ints, hits, touches
from megc_bench.scoring.metrics import Floats
from megc_bench.scoring.trial import Trial

CAUSES = ("duplicate", "wrong type", "near miss", "background")
_SECONDS = (0.25, 0.5, 1.0, 2.0, 4.0)
_FRAMES = (8, 16, 32, 64, 128)
_SHIFTS = (1, -1, 2, -2, 3, -3)
_STEPS = range(2, 9)


class Share(NamedTuple):
    name: str
    found: int
    labels: int


class Renumbering(NamedTuple):
    """The score if the submission's frames were read another way. `clear` means more than luck would give."""

    first_frame: int
    frame_step: int
    f1: float
    clear: bool


class Curve(NamedTuple):
    """One point for each threshold at which recall rises, and one for all predictions."""

    threshold: Floats
    precision: Floats
    recall: Floats
    average_precision: float


@dataclass(frozen=True)
class Diagnosis:
    false_positives: dict[str, int]
    by_duration: list[Share]
    by_subject: list[Share]
    by_iou: dict[float, float]
    renumberings: list[Renumbering]
    curve: Curve | None


def overall_f1(trial: Trial) -> float:
    return float(metrics.f1(trial.counts.sum(axis=(0, 1))))


def causes(trial: Trial) -> Ints:
    """For each prediction, an index into CAUSES, or -1 for a true positive."""
    cause = np.where(touches(trial.everything, trial.spotted), 2, 3)
    cause[hits(trial.everything, trial.spotted, trial.iou, same_type=False)[1]] = 1
    cause[trial.pairs[1]] = 0
    cause[trial.matching[trial.matching >= 0]] = -1
    return cause


def _shares(names: list[str], group: Ints, found: Flags) -> list[Share]:
    totals, hit = (np.bincount(each, minlength=len(names)).tolist() for each in (group, group[found]))
    return [Share(*row) for row in zip(names, hit, totals, strict=True) if row[2]]


def recall_by_duration(trial: Trial) -> list[Share]:
    """In seconds, or in frames when a frame rate is unknown."""
    rates = np.array([video.fps or trial.labels.fps or 0 for video in trial.labels.videos])
    edges, unit = (_SECONDS, "s") if rates.all() else (_FRAMES, "frames")
    lengths = trial.truth.length / (rates[trial.truth.video] if rates.all() else 1)
    names = [f"{low:g} to {high:g} {unit}" for low, high in zip((0, *edges), edges, strict=False)]
    return _shares([*names, f"over {edges[-1]:g} {unit}"], np.searchsorted(edges, lengths), trial.claims >= 0)


def recall_by_subject(trial: Trial) -> list[Share]:
    names, subject = np.unique([video.subject for video in trial.labels.videos], return_inverse=True)
    return _shares(names.tolist(), subject[trial.truth.video], trial.claims >= 0)


def _typical_lag(trial: Trial) -> int:
    """The median distance, in written frames, from a label's onset to the nearest predicted one."""
    if not len(trial.truth) or not len(trial.spotted):
        return 0
    onsets, wanted = trial.spotted.position(trial.spotted.onset), trial.truth.position(trial.truth.onset)
    after = np.searchsorted(onsets, wanted)
    lags = onsets[np.clip([after - 1, after], 0, len(onsets) - 1)] - wanted
    nearest = lags[np.abs(lags).argmin(axis=0), np.arange(len(wanted))]
    near = nearest[np.abs(nearest) <= 4 * trial.truth.length]
    return round(float(np.median(near)) / trial.frame_step) if len(near) else 0


def renumberings(trial: Trial) -> list[Renumbering]:
    """Constant shifts, then other frame steps."""
    trial = replace(trial, written=replace(trial.written, score=np.zeros(len(trial.written))))  # no ranking
    first, step = trial.first_frame, trial.frame_step
    readings = [(first + lag, step) for lag in dict.fromkeys((*_SHIFTS, _typical_lag(trial))) if lag]
    readings += [
        (start, other) for other in (1, *_STEPS) if other != step for start in dict.fromkeys((first, 0))
    ]
    before = trial.claims >= 0
    found = []
    for start, other in readings:
        changed = replace(trial, first_frame=start, frame_step=other)
        after = changed.claims >= 0
        won, lost = int((after & ~before).sum()), int((before & ~after).sum())
        # A sign test at three standard deviations; or, for few labels, only gains and most of them.
        beyond_luck = won - lost >= max(3 * (won + lost) ** 0.5, 0.05 * before.sum(), 0.04 * len(before))
        sweeping = lost == 0 and won >= max(2, len(before) / 2)
        f1 = overall_f1(changed)
        found.append(
            Renumbering(start, other, f1, f1 > overall_f1(trial) and won > 0 and (beyond_luck or sweeping))
        )
    return sorted(found, key=lambda each: (each.frame_step, each.first_frame))


def precision_recall(trial: Trial) -> Curve | None:
    """None unless every prediction has a confidence. Average precision is not interpolated."""
    scores = trial.spotted.score
    if not len(scores) or np.isnan(scores).any():
        return None
    matched = np.sort(-scores[trial.matching[trial.matching >= 0]])
    thresholds = np.unique(np.append(matched, -scores.min()))
    tp = np.searchsorted(matched, thresholds, "right")
    precision = metrics.ratio(tp, np.searchsorted(np.sort(-scores), thresholds, "right"))
    recall = metrics.ratio(tp, len(trial.truth))
    return Curve(-thresholds, precision, recall, float(np.diff(recall, prepend=0) @ precision))


def diagnose(trial: Trial) -> Diagnosis:
    cause = causes(trial)
    return Diagnosis(
        {name: int((cause == index).sum()) for index, name in enumerate(CAUSES)},
        recall_by_duration(trial),
        recall_by_subject(trial),
        {tenths / 10: overall_f1(replace(trial, iou=Fraction(tenths, 10))) for tenths in range(1, 10)},
        renumberings(trial),
        precision_recall(trial),
    )
