"""Tables as plain text, CSV, Markdown and LaTeX. In each, a cell's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from megc_bench.tables.cells import guard

Cell = str | int | float | None

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "²": r"\textsuperscript{2}",
    "–": "--",
}
_MARKDOWN = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


class Link(str):
    """Text that is also a link, where the format has links."""

    url: str

    def __new__(cls, text: str, url: str) -> "Link":
        link = super().__new__(cls, text)
        link.url = quote(url, safe=":/?#@&=+,;%")
        return link


@dataclass(frozen=True)
class Table:
    """Floats are shown to four places, and in full in CSV. `footnotes` go under the table."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    footnotes: Sequence[str] = ()

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers."""
        return [any(isinstance(row[at], int | float) for row in self.rows) for at in range(len(self.headers))]


def shown(cell: Cell) -> str:
    """A cell as one line of printable text."""
    if isinstance(cell, float):
        return f"{cell:.4f}"
    return "" if cell is None else re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", str(cell))


def markdown_text(cell: Cell) -> str:
    # An underscore between two letters or digits marks nothing, so ids stay legible in the source.
    special = r"[&<>\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^#|#$"
    text = re.sub(special, lambda found: _MARKDOWN.get(found[0], "\\" + found[0]), shown(cell))
    return f"[{text}]({cell.url})" if isinstance(cell, Link) else text


def latex_text(cell: Cell) -> str:
    return "".join(_LATEX.get(character, character) for character in shown(cell))


def csv_text(rows: Iterable[Iterable[Cell]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return out.getvalue()


def render(table: Table, style: str) -> str:
    """One table in the style `table`, `markdown`, `latex` or `csv`, which has no title or footnotes."""
    if style == "csv":
        return csv_text([table.headers, *table.rows])
    from tabulate import tabulate

    escape, layout = {
        "table": (shown, "simple"),
        "markdown": (markdown_text, "pipe"),
        "latex": (latex_text, "latex_raw"),
    }[style]
    body = tabulate(
        [[escape(cell) for cell in row] for row in table.rows],
        [escape(header) for header in table.headers],
        tablefmt=layout,
        disable_numparse=True,
        colalign=["right" if numeric else "left" for numeric in table.numeric] if table.rows else None,
    )
    title = {"table": "{}", "markdown": "### {}", "latex": r"\paragraph{{{}}}\mbox{{}}"}[style]
    footnotes = ("\n" if style == "table" else "\n\n").join(map(escape, table.footnotes))
    blocks = [title.format(escape(table.title)) if table.title else "", body, footnotes]
    return "\n\n".join(filter(None, blocks)) + "\n"
