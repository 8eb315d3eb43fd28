"""Writing the native CSV."""

from collections.abc import Sequence
from pathlib import Path

from megc_bench.files import numbered, write_text
from megc_bench.reports.tables import csv_text
from megc_bench.submissions.records import RecognitionRow, SpottingRow


def write_submission(
    path: Path | None, rows: Sequence[SpottingRow] | Sequence[RecognitionRow], task: str = "spotting"
) -> Path:
    """Write atomically, and return the path. None takes `submission.csv`, or the next free name."""
    fields = RecognitionRow._fields if task == "recognition" else SpottingRow._fields
    width = len(fields) - (not rows or any(row[-1] is None for row in rows))
    text = csv_text([fields[:width], *(row[:width] for row in rows)])
    if path is not None:
        write_text(path, text)
        return path
    for path in numbered(Path("submission.csv")):
        try:
            write_text(path, text, replace=False)
        except FileExistsError:
            continue
        return path
    raise AssertionError
