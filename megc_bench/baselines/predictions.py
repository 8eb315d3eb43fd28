"""From features to rows: fitting a fresh copy for a fold, and checking what a method returns."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from megc_bench.baselines.extraction import Failed, attempt
from megc_bench.baselines.interface import Features, Recognizer, Recording, Spot, Spotter
from megc_bench.baselines.registry import explain
from megc_bench.datasets.labels import TYPES, Interval
from megc_bench.errors import InputError
from megc_bench.submissions.records import SpottingRow


def learns(method: Spotter) -> bool:
    return type(method).fit is not Spotter.fit


def spot(method: Spotter, features: Features, video: Recording) -> list[SpottingRow] | Failed:
    """One video's rows of the types asked for, in order."""
    spots = attempt(lambda: list(method.spot(deepcopy(features), video)))
    if isinstance(spots, Failed):
        return spots
    rows = (checked_row(found, video, type(method).__name__) for found in spots)
    return sorted((row for row in rows if row.type in video.types), key=lambda row: row[:5])


def checked_row(found: Any, video: Recording, name: str) -> SpottingRow:
    def refuse(rule: str) -> InputError:
        return InputError(f"{name}.spot gave {found!r} for {video.id}, but {rule}.")

    try:
        kind, onset, offset, score = Spot(*found)[:4]
        whole = int(onset) == onset and int(offset) == offset
        score = None if score is None else float(score)
    except (TypeError, ValueError, OverflowError):
        raise refuse("it must give Spot(type, onset, offset), with numbers for the frames") from None
    if kind not in TYPES:
        raise refuse(f"the type must be {' or '.join(TYPES)}")
    if not whole or onset < 1:
        raise refuse("frames are whole numbers that count from 1")
    if offset < onset:
        raise refuse("the offset is before the onset")
    if score is not None and not math.isfinite(score):
        raise refuse("a score must be a finite number")
    return SpottingRow(video.dataset, video.id, TYPES[TYPES.index(kind)], int(onset), int(offset), score)


@contextmanager
def _in_fold(method: Spotter | Recognizer, number: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        reason = str(error) if isinstance(error, InputError) else explain(error)
        raise InputError(f"{type(method).__name__} failed in fold {number}: {reason}") from error


def spot_fold(
    method: Spotter,
    number: int,
    train: Sequence[Features],
    labels: Sequence[Sequence[Interval]],
    test: Sequence[tuple[Features, Recording]],
) -> list[list[SpottingRow] | Failed]:
    with _in_fold(method, number):
        fresh = deepcopy(method)
        fresh.fit(deepcopy(train), labels)
    return [spot(fresh, features, video) for features, video in test]


def recognize_fold(
    method: Recognizer,
    number: int,
    train: Sequence[Features],
    classes: Sequence[str],
    subjects: Sequence[str],
    test: Sequence[Features],
    known: Sequence[str],
) -> list[str]:
    with _in_fold(method, number):
        fresh = deepcopy(method)
        fresh.fit(deepcopy(train), classes, subjects)
        predicted = [str(name) for name in fresh.predict(deepcopy(test))]
        if len(predicted) != len(test):
            raise InputError(f"predict gave {len(predicted)} classes for {len(test)} clips.")
        for name in predicted:
            if name not in known:
                raise InputError(f"predict gave {name!r}, which is not one of {', '.join(known)}.")
    return predicted
