"""From files, folders, zips and workbooks to rows of text."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePath

from megc_bench.errors import InputError
from megc_bench.tables.cells import as_text

MAX_ROWS = 2_000_000
MAX_BYTES = 200_000_000
MAX_CELLS = 60_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".log", *WORKBOOK_SUFFIXES)

_ENCODINGS = [
    "ascii",
    "utf_8",
    "utf_16",
    "utf_16_le",
    "utf_32",
    "cp1252",
    "gb18030",
    "cp932",
    "cp949",
    "cp1251",
]
_SEPARATORS = "\t;,|"
_HEAD = 200

Row = tuple[int, list[str]]
"""A row's number as its editor shows it, and its trimmed cells."""


@dataclass(frozen=True)
class Sheet:
    """A text file or one sheet of a workbook. `rows()` streams those that are not empty."""

    name: str
    rows: Callable[[], Iterator[Row]]
    decimal_point: bool = True

    @cached_property
    def head(self) -> list[Row]:
        """Enough rows to tell what the sheet is."""
        return list(islice(self.rows(), _HEAD))

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}, row {row}: {message.rstrip('.')}{'' if message[-1] == '?' else '.'}")


def sheet_of(name: str, values: Sequence[Iterable[object]], first: int = 1, *, decimal_point: bool) -> Sheet:
    """A sheet over rows that are already in memory."""

    def rows() -> Iterator[Row]:
        for number, row in enumerate(values, first):
            if any(cells := list(map(as_text, row))):
                yield number, cells

    return Sheet(name, rows, decimal_point)


class Reader:
    """Opens the files of one job, and holds them to the limits together."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._bytes = 0
        self._rows = 0

    def sheets(self, path: Path) -> list[Sheet]:
        """Every sheet of a file, or of the tables in a folder or a zip. Nothing is unpacked to disk."""
        try:
            if path.is_dir():
                inside = {str(file.relative_to(path)): file for file in path.rglob("*") if file.is_file()}
                names = self._tables(path, inside, (*TABLE_SUFFIXES, ".zip"))
                return [sheet for name in names for sheet in self.sheets(inside[name])]
            self._spend(str(path), size=(size := path.stat().st_size))
            with path.open("rb") as file:
                data = file.read(size or MAX_BYTES + 1)  # A pipe has no size.
            self._spend(str(path), size=len(data) - size)
            return self._parse(str(path), data, nested=False)
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None

    def _spend(self, name: str, size: int = 0, rows: int = 0) -> None:
        self._bytes += size
        self._rows += rows
        if self._bytes > MAX_BYTES or self._rows > MAX_ROWS:
            limit = f"{MAX_ROWS:,} rows" if rows else f"{MAX_BYTES // 10**6} MB unpacked"
            raise InputError(f"{name}: past the limit of {limit}. Score it in parts, by subject.")

    def _tables(self, holder: object, names: Iterable[str], suffixes: tuple[str, ...]) -> list[str]:
        """The names that hold tables. The litter of file managers and office programs is not mentioned."""
        real = [
            name
            for name in sorted(names)
            if not any(
                part.startswith((".", "~$", "__MACOSX")) for part in PurePath(name).parts if part != ".."
            )
        ]
        if others := [name for name in real if not name.lower().endswith(suffixes)]:
            self.notes.append(f"{holder}: not read, as they are not tables: {', '.join(others[:10])}.")
        if len(others) == len(real):
            raise InputError(f"{holder}: holds no table. Expected files ending in {', '.join(suffixes)}.")
        return [name for name in real if name.lower().endswith(suffixes)]

    def _parse(self, name: str, data: bytes, nested: bool) -> list[Sheet]:
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            return self._workbook(name, data)
        if not data.startswith(b"PK") or data[2:4] not in (b"\x03\x04", b"\x05\x06"):
            return [self._text(name, data)]
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
                if "[Content_Types].xml" in members or "content.xml" in members:
                    self._spend(name, size=sum(member.file_size for member in members.values()) - len(data))
                    for member in members:
                        if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                            _check_extent(name, archive.read(member))
                    return self._workbook(name, data)
                if nested or any(member.lower().endswith(".zip") for member in members):
                    raise InputError(f"{name}: holds a zip within a zip. Zip the tables themselves.")
                tables = self._tables(name, members, TABLE_SUFFIXES)
                self._spend(name, size=sum(members[table].file_size for table in tables) - len(data))
                sheets = []
                for table in tables:
                    with archive.open(table) as file:
                        sheets += self._parse(
                            f"{name}/{table}", file.read(members[table].file_size), nested=True
                        )
                return sheets
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(
                f"{name}: damaged or locked ({error}). Save it again, with no password."
            ) from None

    def _workbook(self, name: str, data: bytes) -> list[Sheet]:
        import python_calamine

        try:
            book = python_calamine.load_workbook(io.BytesIO(data))
            grids = {
                title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
                for title in book.sheet_names
            }
        except python_calamine.CalamineError as error:
            raise InputError(
                f"{name}: not a readable workbook ({error}). Save it again as xlsx or CSV."
            ) from None
        grids = {title: grid for title, grid in grids.items() if grid}
        self._spend(name, rows=sum(len(grid) - 1 for grid in grids.values()))
        if not grids:
            raise InputError(f"{name}: the workbook is empty. Export it again.")
        return [
            sheet_of(f"{name} [{title}]" if len(grids) > 1 else name, grid, decimal_point=False)
            for title, grid in grids.items()
        ]

    def _text(self, name: str, data: bytes) -> Sheet:
        from charset_normalizer import from_bytes

        readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
        decoded = max(readings, key=lambda each: "utf_8" in each.could_be_from_charset, default=None)
        if decoded is None:
            raise InputError(f"{name}: not text, a workbook or a zip. Save it as CSV in UTF-8.")
        if not decoded.encoding.startswith(("ascii", "utf")):
            self.notes.append(f"{name}: read as {decoded.encoding}. If names look wrong, save it as UTF-8.")
        content = str(decoded).encode()
        if not content or content.isspace():
            raise InputError(f"{name}: the file is empty. Export it again.")
        self._spend(name, rows=(content.count(b"\n", 0, -1) or content.count(b"\r", 0, -1)))

        def lines() -> Iterator[str]:
            return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")

        separator = _separator([line[:2000] for line in islice(filter(str.strip, lines()), _HEAD)])

        def rows() -> Iterator[Row]:
            source = lines() if separator != " " else (" ".join(line.split()) for line in lines())
            reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
            number = 0
            try:
                for row in reader:
                    if reader.line_num > number + 1 and any(
                        line.count(separator) >= max(2, len(row) - 1)
                        for cell in row
                        for line in cell.split("\n")[1:]
                    ):
                        raise csv.Error("a quoted cell swallows the rows after it")
                    if any(cells := list(map(str.strip, row))):
                        yield number + 1, cells
                    number = reader.line_num
            except csv.Error as error:
                raise InputError(f"{name}, row {number + 1}: {error}. Look for an unclosed quote.") from None

        return Sheet(name, rows, decimal_point=separator in ", ")


def _separator(lines: list[str]) -> str:
    """The separator that makes a table of the most lines. A space stands for any run of white space."""
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines]

    def reach(separator: str) -> tuple[int, int]:
        return sum(line.count(separator) > 1 for line in bare), sum(separator in line for line in bare)

    best = max(_SEPARATORS, key=reach)
    spaced = sum(best not in line and bool(re.search(r"\S\s+\d+(\.\d+)?(\s|$)", line)) for line in bare)
    return best if reach(best)[1] > 0 and (reach(best)[1] >= spaced or reach(best)[0] > 1) else " "


def _check_extent(name: str, xml: bytes) -> None:
    """Refuse a sheet whose stray far-off cell would make a grid too large to hold."""
    last_cell = xml.rfind(b"<c ", 0, max(xml.rfind(b"<v>"), xml.rfind(b"<is>"), 0))
    height = re.search(rb' r="[A-Z]+(\d+)"', xml[last_cell : last_cell + 200]) if last_cell >= 0 else None
    for letters, width in ((3, 16384), (2, 702), (1, 26)):
        if (
            height
            and int(height[1]) * width > MAX_CELLS
            and re.search(rb' r="[A-Z]{%d}\d+"[^>/]*>' % letters, xml)
        ):
            raise InputError(
                f"{name}: a sheet spans more than the limit of {MAX_CELLS:,} cells. "
                "Delete stray cells far from the table, or save it as CSV."
            )
