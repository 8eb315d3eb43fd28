"""Predictions in any form, with the task told from what they hold."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from megc_bench.datasets.ids import expression_type
from megc_bench.errors import InputError
from megc_bench.submissions import columns, recognition_log, spotting_log
from megc_bench.submissions.submission import RecognitionSubmission, SpottingSubmission, Submission
from megc_bench.tables.cells import is_number
from megc_bench.tables.columns import missing_columns
from megc_bench.tables.sheets import MAX_ROWS, Reader, Sheet, sheet_of

Predictions = str | os.PathLike[str] | Iterable[Any]
"""A path, several paths, a DataFrame, or rows: mappings, named tuples, or tuples in the native order."""

_LAYOUTS = {
    "spotting": {
        3: ("video", "onset", "offset"),
        4: columns.SPOTTING[1:],
        5: columns.SPOTTING,
        6: (*columns.SPOTTING, "score"),
    },
    "recognition": {
        2: columns.RECOGNITION[2:],
        3: columns.RECOGNITION[1:],
        4: columns.RECOGNITION,
        5: (*columns.RECOGNITION, "fold"),
    },
}


def read_predictions(predictions: Predictions, task: str) -> Submission:
    """`task` says how to take plain tuples, which have no names."""
    if isinstance(predictions, str | os.PathLike):
        return read_files([Path(predictions)])
    if hasattr(predictions, "itertuples"):
        return _read_rows(*_from_frame(predictions), task)
    rows: list[Any] = list(predictions)
    if rows and all(isinstance(row, str | os.PathLike) for row in rows):
        return read_files([Path(row) for row in rows])
    rows = [vars(row) if dataclasses.is_dataclass(row) else row for row in rows]
    if rows and isinstance(rows[0], Mapping):
        header = list(dict.fromkeys(key for row in rows for key in row))
        return _read_rows(header, [[row.get(key) for key in header] for row in rows], task)
    return _read_rows(getattr(rows[0], "_fields", ()) if rows else (), rows, task)


def _from_frame(frame: Any) -> tuple[Sequence[str], Sequence[Sequence[object]]]:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    named = any(isinstance(title, str) for title in frame.columns)
    return list(frame.columns) if named else (), list(frame.itertuples(index=False, name=None))


def _read_rows(header: Sequence[str], rows: Sequence[Sequence[object]], task: str) -> Submission:
    if not rows:
        return SpottingSubmission() if task == "spotting" else RecognitionSubmission()
    if len(rows) > MAX_ROWS:
        raise InputError(
            f"predictions: past the limit of {MAX_ROWS:,} rows. Score them in parts, by subject."
        )
    if not header:
        layouts = _LAYOUTS[task]
        header = layouts.get(len(rows[0]), ()) if hasattr(rows[0], "__len__") else ()
        if task == "spotting" and len(header) == 5 and expression_type(str(rows[0][1])):
            header = (*layouts[4], "score")
        if not header:
            raise InputError(f"predictions, row 1: expected the fields {', '.join(layouts[5])}.")
    return _read_sheets([sheet_of("predictions", [header, *rows], first=0, decimal_point=True)], [])


def read_files(paths: Sequence[Path]) -> Submission:
    """One submission from files, folders and zips."""
    reader = Reader()
    sheets = [sheet for path in paths for sheet in reader.sheets(path.expanduser())]
    names = [Path(sheet.name).resolve() for sheet in sheets]
    if len(set(names)) < len(names):
        twice = next(sheet.name for sheet, name in zip(sheets, names, strict=True) if names.count(name) > 1)
        raise InputError(f"{twice}: is given twice, which would double its predictions. Give it once.")
    return _read_sheets(sheets, reader.notes, named={str(path) for path in paths})


def _read_sheets(sheets: Sequence[Sheet], notes: list[str], named: Iterable[str] = ()) -> Submission:
    spotting, recognition = SpottingSubmission(notes=notes), RecognitionSubmission(notes=notes)
    tasks: dict[str, str] = {}
    for sheet in sheets:
        if spotting_log.read_log(sheet, spotting) or columns.read_spotting(sheet, spotting):
            tasks["spotting"] = sheet.name
        elif columns.read_recognition(sheet, recognition) or recognition_log.read_log(sheet, recognition):
            tasks["recognition"] = sheet.name
        elif error := missing_columns(sheet, columns.SPOTTING, columns.RECOGNITION):
            raise error
        elif len(sheets) == 1 or sheet.name in named or _looks_like_data(sheet):
            raise _unrecognised(sheet)
        else:
            notes.append(f"{sheet.name}: holds no predictions, and was not scored.")
    if not tasks:
        raise _unrecognised(sheets[0])
    if len(tasks) > 1:
        raise InputError(
            f"{tasks['spotting']} is for spotting, and {tasks['recognition']} for "
            "recognition. Score them apart."
        )
    return spotting if "spotting" in tasks else recognition


def _looks_like_data(sheet: Sheet) -> bool:
    rows = [[cell for cell in cells if cell] for _, cells in sheet.head]
    return 2 * sum(
        3 <= len(row) <= 8 and (sum(map(is_number, row)) > 1 or "_" in "".join(row)) for row in rows
    ) > len(rows)


def _unrecognised(sheet: Sheet) -> InputError:
    return sheet.error(
        sheet.head[0][0] if sheet.head else 1,
        f"no header or challenge log is recognised. Start the file with {','.join(columns.SPOTTING)} for "
        f"spotting, or {','.join(columns.RECOGNITION)} for recognition",
    )
