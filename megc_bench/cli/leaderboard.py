"""The leaderboard's commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from megc_bench.cli import options as o
from megc_bench.cli.output import note, show_scores
from megc_bench.errors import InputError

if TYPE_CHECKING:
    from megc_bench.evaluation.selection import Selection
    from megc_bench.evaluation.spotting import Rules

app = Typer(help="Keep a leaderboard in any folder.", no_args_is_help=True, rich_markup_mode=None)
Folder = Annotated[Path, Option("--dir", metavar="DIR", help="The leaderboard's folder.")]


@app.command()
@o.grouped
def add(
    submissions: o.Submissions,
    name: Annotated[str, Option(metavar="TEXT", help="The entry's name.")],
    selection: "Selection",
    rules: "Rules",
    method: Annotated[str, Option(metavar="TEXT", help="A few words on the method.")] = "",
    link: Annotated[str, Option(metavar="URL", help="Its paper or code.")] = "",
    tuned: Annotated[
        bool | None,
        Option("--tuned-on-test/--not-tuned-on-test", help="Whether any choice was made on test data."),
    ] = None,
    board: Annotated[str, Option(metavar="TEXT", help="A title for your own dataset's table.")] = "",
    replace: Annotated[bool, Option("--replace", help="Overwrite an entry of this name.")] = False,
    folder: Folder = Path("leaderboard"),
    style: o.FormatOption = o.Format.table,
) -> None:
    """Score a submission, and store its counts as an entry."""
    from megc_bench.evaluation.entries import evaluate
    from megc_bench.reports.entries import Entry, counts_of, store
    from megc_bench.reports.results import Detail
    from megc_bench.reports.scores import scores

    evaluation = evaluate(submissions, selection, rules)
    path = store(Entry(name, counts_of(evaluation), method, link, tuned, board), folder, replace=replace)
    show_scores(style, scores(evaluation, Detail(totals_only=True)))
    note(f"Stored {path}. `megc-bench leaderboard build` updates the tables.")


@app.command()
def build(
    folder: Folder = Path("leaderboard"),
    check: Annotated[
        bool, Option("--check", help="Write nothing, and exit 1 if the tables are out of date.")
    ] = False,
) -> None:
    """Write the tables as Markdown, LaTeX, CSV and a sortable page."""
    from megc_bench.files import write_text
    from megc_bench.reports import leaderboard

    built = {folder / name: text for name, text in leaderboard.build(folder).items()}
    if check:
        stale = [
            path for path, text in built.items() if not path.is_file() or path.read_text("utf-8") != text
        ]
        note(*(f"{path} differs from a rebuild. Run `megc-bench leaderboard build`." for path in stale))
        raise Exit(1 if stale else 0)
    for path in built:
        if path.exists() and not leaderboard.is_built(path):
            raise InputError(f"{path}: was not written by this command. Move it, or use another --dir.")
    if not (folder / "entries").is_dir():
        note(f"{folder} has no entries yet, so the tables hold published figures only.")
    for path, text in built.items():
        write_text(path, text)
        print(path)
