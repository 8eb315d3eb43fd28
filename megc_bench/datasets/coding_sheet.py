"""Locating the columns of an owners' coding sheet by what they hold.

One workbook has no header, and users add, drop and retitle columns, so names are only a first resort.
"""

import re
from collections.abc import Callable
from itertools import combinations
from statistics import median

from megc_bench.tables.cells import fold, is_number, number
from megc_bench.tables.columns import Table, find_table
from megc_bench.tables.sheets import Sheet

_SAMPLE = 60
_FEW = 30


def column_where(sheet: Sheet, test: Callable[[str], object]) -> int | None:
    """The column in which the most cells pass, if a third of the rows with several cells do."""
    rows = [row for _, row in sheet.head[:_SAMPLE] if sum(map(bool, row)) > 3]
    width = min(max(map(len, rows), default=0), 64)
    passes = [sum(bool(at < len(row) and test(row[at])) for row in rows) for at in range(width)]
    return passes.index(max(passes)) if passes and 3 * max(passes) >= len(rows) else None


def coding_table(
    sheet: Sheet, name: str, is_kind: Callable[[str], object], fps: float, subjects: int = 0
) -> Table | None:
    """The fields `name`, `kind`, `onset`, `apex` and `offset`, or None if this is another sort of sheet.

    `name` is the pattern of the expressions' names. With `subjects`, the most that there can be, `subject`
    is located too. `kind` is absent when no column passes `is_kind`.
    """
    name_at = column_where(sheet, lambda text: re.fullmatch(name, fold(text)))
    if name_at is None:
        return None
    kind_at = column_where(sheet, is_kind)
    data = [
        (row_number, row)
        for row_number, row in sheet.head[:_SAMPLE]
        if (name_at < len(row) and re.fullmatch(name, fold(row[name_at])))
        or (kind_at is not None and kind_at < len(row) and is_kind(row[kind_at]) and any(map(is_number, row)))
    ]
    rows = [row for _, row in data]
    table = find_table(sheet, ("onset", "offset"), ("apex", "subject"))
    if table is None:
        frames = _frame_columns(rows, fps) or _after(name_at, rows)
        if frames is None:
            return None
        table = Table(sheet, dict(zip(("onset", "apex", "offset"), frames, strict=True)), (), data[0][0] - 1)
    table.columns |= {"name": name_at} | ({} if kind_at is None else {"kind": kind_at})
    table.required = ("name", "onset", "offset")
    if subjects and "subject" not in table.columns:
        table.columns["subject"] = _subject_column(table, rows, subjects)
    return table


def _numeric_columns(rows: list[list[str]]) -> dict[int, list[float]]:
    columns = {
        at: [number(row[at]) if at < len(row) and is_number(row[at]) else float("nan") for row in rows]
        for at in range(min(max(map(len, rows)), 32))
    }
    return {at: values for at, values in columns.items() if sum(v == v for v in values) > 0.8 * len(rows)}


def _frame_columns(rows: list[list[str]], fps: float) -> tuple[int, ...] | None:
    """Onset, apex and offset are the three columns that rise along a row over the shortest span."""
    numeric = {
        at: values for at, values in _numeric_columns(rows).items() if any(value > 40 for value in values)
    }
    spans = {}
    for forward in combinations(numeric, 3):
        for triple in (forward, forward[::-1]):
            rising = [c - a for a, b, c in zip(*(numeric[at] for at in triple), strict=True) if a < b < c]
            if 2 * len(rising) >= len(rows) and median(rising) <= 4 * fps:
                spans[triple] = median(rising)
    return min(spans, key=spans.__getitem__, default=None)


def _after(name: int, rows: list[list[str]]) -> tuple[int, ...] | None:
    """The three columns after the names, as the owners have them, for a sheet too small to tell by."""
    triple, numeric = (name + 1, name + 2, name + 3), _numeric_columns(rows)
    if len(rows) >= _FEW or not all(at in numeric for at in triple):
        return None
    frames = zip(*(numeric[at] for at in triple), strict=True)
    return triple if all(onset <= (offset or apex) for onset, apex, offset in frames) else None


def _subject_column(table: Table, rows: list[list[str]], most: int) -> int:
    """Of the columns of small whole numbers, the one nearest the names on the side away from the frames."""
    name, onset = table.columns["name"], table.columns["onset"]
    numbered = [[re.sub(r"^(sub|s)(?=\d)", "", fold(cell)) for cell in row] for row in rows]
    fitting = [
        at
        for at, values in _numeric_columns(numbered).items()
        if at not in table.columns.values()
        and (at < name) == (name < onset)
        and sum(1 <= value <= most for value in values) > 0.9 * len(values)
    ]
    if not fitting:
        raise table.sheet.error(table.header + 1, "no column holds the subject. Restore it, headed 'subject'")
    return min(fitting, key=lambda at: abs(at - name))
