"""Finding a sheet's header, and reading the records under it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from megc_bench.errors import InputError
from megc_bench.tables import cells
from megc_bench.tables.sheets import Sheet

# Each field's column names as `cells.word` gives them, the surest first.
NAMES: Mapping[str, Sequence[str]] = {
    field: names.split()
    for field, names in {
        "dataset": "dataset database db",
        "subject": "subject subjectid sub subj participant participantid person",
        "video": "video vid videoid videoname file filename filepath path",
        "clip": "clip clipid clipname sequence file filename video vid videoid filepath path",
        "file": "file filepath path filename video vid videoid videoname clip",
        "type": "predtype predictedtype type expressiontype exptype",
        "onset": "predonset predictedonset predictonset predstart onset onsetframe onsetf startframe start",
        "apex": "apex apexframe apexf apexf1",
        "offset": "predoffset predictedoffset predictoffset predend offset offsetframe offsetf endframe end",
        "label onset": "gtonset labelonset trueonset groundtruthonset gtstart",
        "label offset": "gtoffset labeloffset trueoffset groundtruthoffset gtend",
        "score": "score confidence conf probability prob",
        "prediction": "prediction pred predicted predictedclass predictedemotion predictedlabel ypred",
        "emotion": "emotion estimatedemotion class label",
        "fold": "fold",
        "fps": "fps framerate",
        "frames": "frames framecount",
    }.items()
}

PASSED_OVER = "read as titles, totals or remarks"
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|count|mean|average)\b[\W\d]*|合计|总计")
_UNIT = re.compile(r"|-|[(\[]\D*[)\]]|frames?|units?|text|number|#")


def is_remark(row: Sequence[str]) -> bool:
    """A total, a comment or a code fence, which no reader takes for data."""
    filled = [cell for cell in row if cell]
    if filled[0].startswith(("#", "```")) and len(filled) == 1:
        return True
    words = [cell for cell in filled if not cells.is_number(cell) and not cells.is_blank(cell)]
    return len(words) == 1 and _TOTAL.fullmatch(cells.fold(words[0])) is not None


def passed_over(sheet: Sheet, rows: Sequence[int]) -> list[str]:
    """The note on rows that hold no data, if there are any."""
    shown = ", ".join(map(str, rows[:10])) + (" and more" if len(rows) > 10 else "")
    return [f"{sheet.name}: {PASSED_OVER}: row {shown}."] if rows else []


@dataclass
class Table:
    """A sheet with its fields located. Data follows row `header`, whose cells are `titles` if it has any."""

    sheet: Sheet
    columns: dict[str, int]
    required: Sequence[str]
    header: int = 0
    titles: Sequence[str] = ()
    skipped: list[int] = field(default_factory=list)

    def records(self, *fields: str) -> Iterator[tuple[int, tuple[str, ...]]]:
        """Each data row's number and its cells for two or more `fields`, empty where a column is absent."""
        width = len(self.titles) or max(len(row) for _, row in self.sheet.head)
        pick = itemgetter(*(self.columns.get(name, width) for name in fields))
        needed = itemgetter(*(self.columns[name] for name in self.required))
        titles = list(self.titles)
        started = False
        self.skipped.clear()
        for number, row in self.sheet.rows():
            if not (
                started and len(row) == width and all(needed(row)) and row != titles and row[0] != "Total"
            ):
                if number == self.header and titles:
                    continue
                whole = row + [""] * (width - len(row))
                if self._is_furniture(number, whole, started):
                    self.skipped.append(number)
                    continue
                if titles and any(whole[width:]):
                    raise self.sheet.error(
                        number,
                        f"{len(row)} cells under a header of {width}. Name every column, and quote any "
                        "cell that holds the separator",
                    )
                row = whole[:width]
                started = number > self.header
            row.append("")
            yield number, pick(row)

    def _is_furniture(self, number: int, row: list[str], started: bool) -> bool:
        needed = {name: row[self.columns[name]] for name in self.required}
        if number <= self.header:
            # Sorting a file can move rows of data above its header.
            numeric = [cells.is_number(needed[name]) for name in ("onset", "offset") if name in needed]
            filled = all(needed.values()) if numeric else sum(map(bool, row)) >= sum(map(bool, self.titles))
            return not (self.titles and filled and all(numeric))
        if row == list(self.titles) or (
            not started and all(_UNIT.fullmatch(cells.fold(cell)) for cell in row)
        ):
            return True
        return (row[0] == "Total" or not all(needed.values())) and is_remark(row)

    def frame(self, row: int, name: str, text: str, *, rounding: bool = False) -> int:
        try:
            return cells.frame(text, self.sheet.decimal_point, rounding=rounding)
        except ValueError as error:
            raise self._bad(row, name, error) from None

    def number(self, row: int, name: str, text: str, *, small: bool = False) -> float:
        """With `small`, the value is known to be under a thousand, so any mark is a decimal one."""
        try:
            return cells.number(text.replace(",", ".") if small else text, small or self.sheet.decimal_point)
        except ValueError as error:
            raise self._bad(row, name, error) from None

    def _bad(self, row: int, name: str, error: ValueError) -> InputError:
        return self.sheet.error(row, f"{name} {error}" + ("" if ". " in str(error) else ". Correct the cell"))

    def interval(self, row: int, onset: str, offset: str, *, rounding: bool = False) -> tuple[int, int]:
        if (both := onset + offset).isdecimal() and len(both) < 10 and onset and offset:  # Nearly every row.
            first, last = int(onset), int(offset)
        else:
            first = self.frame(row, "onset", onset, rounding=rounding)
            last = self.frame(row, "offset", offset, rounding=rounding)
        if last < first:
            raise self.sheet.error(row, f"offset {last} is before its onset {first}. Correct or swap them")
        return first, last

    @property
    def notes(self) -> list[str]:
        return passed_over(self.sheet, self.skipped)


def _locate(row: Sequence[str], fields: Sequence[str]) -> dict[str, list[int]]:
    words = [cells.word(cell[:100]) for cell in row]
    found = {name: next((alias for alias in NAMES[name] if alias in words), None) for name in fields}
    return {
        name: [at for at, text in enumerate(words) if text == alias] for name, alias in found.items() if alias
    }


def find_table(sheet: Sheet, required: Sequence[str], optional: Sequence[str] = ()) -> Table | None:
    """The table under the first row that names every required field."""
    for number, row in sheet.head:
        if sum(map(bool, row)) < len(required) or sum(cell[:1].isdigit() for cell in row) > len(row) - len(
            required
        ):
            continue
        found = _locate(row, [*required, *optional])
        if all(name in found for name in required):
            for name, places in found.items():
                if len(places) > 1:
                    raise sheet.error(
                        number, f"two columns are called {row[places[0]]!r}. Keep one as the {name}"
                    )
            return Table(sheet, {name: places[0] for name, places in found.items()}, required, number, row)
    return None


def missing_columns(sheet: Sheet, *layouts: Sequence[str]) -> InputError | None:
    """The error for a header that comes near one of the layouts, or None if no row comes near."""
    attempts = [
        (len(found), number, layout, found)
        for number, row in sheet.head
        for layout in layouts
        if len(found := _locate(row, layout)) > 1
    ]
    if not attempts:
        return None
    _, number, layout, found = max(attempts, key=lambda attempt: (attempt[0], -len(attempt[2])))
    absent = [name for name in layout if name not in found and name != "dataset"]
    return sheet.error(
        number, f"missing column {', '.join(map(repr, absent))}. Use the header {','.join(layout)}"
    )
