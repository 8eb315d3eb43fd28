"""Thin commands over the Python API. Each imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from megc_bench.cli import data, demo, leaderboard, run, score, spot
from megc_bench.cli.options import grouped
from megc_bench.errors import InputError


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("megc-bench"))
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Score, run and rank facial micro-expression spotters and recognizers. Start with `megc-bench demo`."""


app = typer.Typer(
    callback=_root,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(demo.demo, data.fetch, data.datasets, data.folds, score.score, score.validate, score.compare),
    *(run.run_baseline, run.methods, spot.spot, data.verify),
):
    app.command()(grouped(command))
app.add_typer(leaderboard.app, name="leaderboard")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # The matrices here are small, and idle BLAS threads only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing the libraries makes many objects and little garbage, and at exit none needs collecting.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="megc-bench")
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename or 'A file'}: {error.strerror or error}."
        message += " Check the path, its permissions and the free space."
    from megc_bench.reports.tables import shown

    print(f"Error: {shown(message)}", file=sys.stderr)
    sys.exit(2)
