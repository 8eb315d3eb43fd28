"""The commands that read submissions."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from megc_bench.cli import options as o
from megc_bench.cli.output import check_outputs, note, show, show_scores
from megc_bench.errors import InputError
from megc_bench.reports.tables import Table

if TYPE_CHECKING:
    from megc_bench.evaluation.selection import Selection
    from megc_bench.evaluation.spotting import Rules


def score(
    submissions: o.Submissions,
    selection: "Selection",
    rules: "Rules",
    per_video: Annotated[
        bool, Option("--per-video", help="Add each video's counts, or each clip's result.")
    ] = False,
    diagnose: Annotated[bool, Option("--diagnose", help="Add why a spotter misses and errs.")] = False,
    intervals: Annotated[bool, Option(help="Show 95% bootstrap intervals.")] = True,
    log: Annotated[Path | None, Option(metavar="FILE", help="Write the challenge log.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a page with plots.")] = None,
    totals_only: Annotated[
        bool, Option("--totals-only", help="Show nothing that hints at hidden labels.")
    ] = False,
    style: o.FormatOption = o.Format.table,
) -> None:
    """Score a spotting or recognition submission."""
    from megc_bench.evaluation.entries import evaluate
    from megc_bench.evaluation.spotting import SpottingEvaluation
    from megc_bench.files import write_text
    from megc_bench.reports.results import Detail
    from megc_bench.reports.scores import scores
    from megc_bench.reports.spotting_scores import numbering_notes
    from megc_bench.submissions.spotting_log import write_log

    if totals_only and (per_video or diagnose or log):
        raise InputError(
            "--log, --per-video and --diagnose give labels away, which --totals-only forbids. Drop one."
        )
    check_outputs([log, report], [*submissions, *selection.files])
    evaluation = evaluate(submissions, selection, rules)
    detail = Detail(totals_only, intervals, per_video, diagnose)
    made = scores(evaluation, detail)
    if not totals_only:
        made.notes += numbering_notes(evaluation)
    if log:
        if not isinstance(evaluation, SpottingEvaluation):
            raise InputError("--log is for spotting. --per-video lists each clip's result.")
        write_log(log, evaluation.trials)
    if report:
        from megc_bench.reports.report import report as report_page

        write_text(
            report, report_page(evaluation, ", ".join(path.absolute().name for path in submissions), detail)
        )
    show_scores(style, made)


def validate(
    submissions: o.Submissions,
    style: o.FormatOption = o.Format.table,
) -> None:
    """Check a submission's form. It needs no labels."""
    from megc_bench.evaluation import entries

    form = entries.validate(submissions)
    note(*form.notes)
    headers = ("form", "task", "predictions", "videos" if form.task == "spotting" else "clips", "datasets")
    row = ("valid", form.task, form.predictions, form.items, ", ".join(form.datasets))
    show(style, [Table(headers, [row])], {"valid": True, **asdict(form)})


def compare(
    a: Annotated[Path, Argument(metavar="A")],
    b: Annotated[Path, Argument(metavar="B")],
    selection: "Selection",
    rules: "Rules",
    style: o.FormatOption = o.Format.table,
) -> None:
    """Test whether two submissions' scores differ."""
    from megc_bench.evaluation import entries
    from megc_bench.reports.scores import comparison

    show_scores(style, comparison(entries.compare(a, b, selection, rules)))
