"""Results go to standard output; notes and progress go to standard error."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from megc_bench.cli.options import Format
from megc_bench.errors import InputError
from megc_bench.reports.tables import Table, render, shown

if TYPE_CHECKING:
    from megc_bench.reports.results import Scores


def note(*messages: str) -> None:
    for message in messages:
        print(f"Note: {shown(message)}", file=sys.stderr)


def show(style: Format, tables: Sequence[Table], document: object) -> None:
    """Print `document` as JSON, or the tables. CSV holds the first table, whose footnotes become notes."""
    if style == Format.json:
        print(json.dumps(document, indent=2, allow_nan=False))
    else:
        print(
            "\n".join(render(table, style) for table in (tables[:1] if style == Format.csv else tables)),
            end="",
        )
    if style == Format.csv:
        note(*tables[0].footnotes)


def show_scores(style: Format, scores: "Scores") -> None:
    note(*scores.notes)
    show(style, [scores.flat] if style == Format.csv else scores.tables, scores.document)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Stop before any work if an output is a folder, or would replace an input or another output."""
    given = [path for path in inputs if path]
    taken = [*given, *(file for path in given if path.is_dir() for file in path.rglob("*"))]
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"{path}: is a folder. Name a file to write.")
        parent = next(folder for folder in path.absolute().parents if folder.exists())
        if not path.is_char_device() and not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise InputError(
                f"{path}: cannot be written, as {parent} is not a writable folder. Choose another."
            )
        for other in taken:
            same = (
                path.samefile(other)
                if path.exists() and other.exists()
                else path.resolve() == other.resolve()
            )
            if same:
                raise InputError(
                    f"{path}: writing it would replace a file that this command uses. Choose another name."
                )
        taken.append(path)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the work done and the whole, and shows them with the time left."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns, TimeRemainingColumn(), "left", console=Console(stderr=True), redirect_stdout=False
    ) as bar:
        task = bar.add_task(shown(label), total=None)
        yield lambda done, total: bar.update(task, completed=done if total else 1, total=total or 1)
