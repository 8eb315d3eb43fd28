"""Submissions with a header: the native CSVs, and those of MEGC2022 to 2024."""

import math

from megc_bench.datasets.labels import TYPES
from megc_bench.datasets.long_videos import read_type
from megc_bench.submissions.submission import (
    UNTYPED,
    Answer,
    Name,
    Origin,
    RecognitionSubmission,
    SpottingSubmission,
)
from megc_bench.tables.cells import is_blank
from megc_bench.tables.columns import Table, find_table
from megc_bench.tables.sheets import Sheet

SPOTTING = ("dataset", "video", "type", "onset", "offset")
RECOGNITION = ("dataset", "subject", "clip", "prediction")


def read_spotting(sheet: Sheet, into: SpottingSubmission) -> bool:
    """Add the sheet's predictions, or return False if it has no such header."""
    table = find_table(
        sheet, ("video", "onset", "offset"), ("dataset", "subject", "type", "score", "emotion")
    )
    if table is None:
        return False
    kinds: dict[str, int] = {}
    for row, (dataset, subject, video, kind, onset, offset, score) in table.records(
        "dataset", "subject", "video", "type", "onset", "offset", "score"
    ):
        name = into.mention((dataset, subject, video), sheet, row)
        if not video:
            raise sheet.error(row, "the video is empty. Name it on every row")
        if not onset and not offset and not kind:  # A video that is listed with no prediction.
            continue
        if kind not in kinds:
            kinds[kind] = UNTYPED if is_blank(kind) else TYPES.index(read_type(table, row, kind))
        first, last = table.interval(row, onset, offset)
        into.add(name, kinds[kind], first, last, _confidence(table, row, score) if score else math.nan)
    into.notes += table.notes
    if "emotion" in table.columns:
        into.notes.append(
            f"{sheet.name}: its {table.titles[table.columns['emotion']]!r} column is not scored."
        )
    return True


def _confidence(table: Table, row: int, text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    return math.nan if is_blank(text) else table.number(row, "score", text, small=True)


def read_recognition(sheet: Sheet, into: RecognitionSubmission) -> bool:
    table = find_table(sheet, ("clip", "prediction"), ("dataset", "subject", "fold"))
    if table is None:
        return False
    for row, (dataset, subject, clip, prediction, fold) in table.records(*RECOGNITION, "fold"):
        into.answers.append(Answer(Name(dataset, subject, clip), Origin(sheet, row), prediction, fold))
    into.notes += table.notes
    return True
