"""The commands that run methods."""

import sys
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from megc_bench.cli import options as o
from megc_bench.cli.output import check_outputs, note, progress_bar, show, show_scores
from megc_bench.errors import InputError
from megc_bench.reports.tables import Table, shown

if TYPE_CHECKING:
    from megc_bench.evaluation.selection import Selection

_MAX_SWEEP = 1000


def _sweep_values(text: str) -> tuple[str, list[str]]:
    key, _, values = text.partition("=")
    try:
        if ":" not in values and values:
            return key, list(dict.fromkeys(value.strip() for value in values.split(",")))
        start, stop, step = map(Decimal, values.split(":"))
        if step > 0 and 0 <= (stop - start) / step < _MAX_SWEEP:
            return key, [str(start + step * at) for at in range(int((stop - start) / step) + 1)]
    except (ValueError, InvalidOperation):
        pass
    raise InputError(
        f"--sweep {text}: expected KEY=A,B,C or a rising KEY=START:STOP:STEP of up to {_MAX_SWEEP} values."
    )


def run_baseline(
    name: Annotated[str, Argument(metavar="NAME", help="One that `methods` lists, or my_module:MyMethod.")],
    selection: "Selection",
    protocol: o.ProtocolOption = None,
    settings: o.SetOption = None,
    sweep: Annotated[
        str | None, Option(metavar="KEY=START:STOP:STEP", help="Score a range of one parameter's values.")
    ] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Workers. The default is every core.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    landmarks: o.LandmarksOption = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The default is submission.csv, or the next free name.")
    ] = None,
    rule: o.RuleOption = "megc",
    style: o.FormatOption = o.Format.table,
) -> None:
    """Run a method, write its submission, and score it."""
    from megc_bench.baselines import registry, runner
    from megc_bench.datasets.subsets import items_of, narrow
    from megc_bench.evaluation.entries import check_options, evaluate_on
    from megc_bench.evaluation.spotting import Rules, scored_types
    from megc_bench.reports import scores
    from megc_bench.reports.results import Detail
    from megc_bench.submissions.reading import read_files, read_predictions
    from megc_bench.submissions.writing import write_submission

    rules, task = Rules(rule.lower()), registry.task_of(name)
    check_options(task, selection, rules)
    key, values = _sweep_values(sweep) if sweep else ("", [""])
    paths = {value: out and (out.with_stem(f"{out.stem}-{value}") if sweep else out) for value in values}
    check_outputs(paths.values(), selection.files)
    datasets = selection.to_run(task, registry.make(name).needs_frames)
    if not selection.datasets and datasets[0].dataset.startswith("synthetic"):
        note(f"No data folder is given, so this runs on {datasets[0].dataset}, whose faces are drawn.")
    chosen = [each for each in narrow(datasets, selection.subjects, selection.videos) if items_of(each)]
    same: dict[str, Any] = {"protocol": protocol, "settings": o.settings_from(settings), "jobs": jobs}
    same |= {"scheduler": scheduler, "landmarks": landmarks, "types": scored_types(selection.type)}
    for each in chosen:
        runner.check(name, each, **same)

    runs = []
    for each in chosen:
        with progress_bar(f"{name} on {each.dataset}") as same["progress"]:
            runs.append(
                runner.sweep(name, each, key, values, **same)
                if sweep
                else {"": runner.run_baseline(name, each, **same)}
            )
    note(*dict.fromkeys(line for by_value in runs for run in by_value.values() for line in run.notes))
    failures = list(
        dict.fromkeys(each for by_value in runs for run in by_value.values() for each in run.failures)
    )

    evaluations = {}
    for value, path in paths.items():
        rows = [row for by_value in runs for row in by_value[value].rows]
        spared = path and path.exists() and len(failures) >= sum(len(items_of(each)) for each in chosen)
        if spared:
            note(f"Nothing could be processed, so {path} is left as it was.")
        elif path or not sweep:
            path = write_submission(path, rows, task)
            note(f"Wrote {path}.")
        submission = (
            read_files([path]) if path and path.is_file() and not spared else read_predictions(rows, task)
        )
        evaluations[value] = evaluate_on(submission, datasets, selection, rules)
    show_scores(style, scores.sweep(key, evaluations) if sweep else scores.scores(evaluations[""], Detail()))
    for failure in failures:
        print(shown(f"Not processed: {failure.item}: {failure.reason}"), file=sys.stderr)
    if failures:
        note(f"{len(failures)} could not be processed, and their labels count as missed.")
        raise Exit(1)


def methods(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Show this one's parameters.")] = None,
    dataset: Annotated[str, Option(metavar="NAME", help="Show the values that hold on this dataset.")] = "",
    style: o.FormatOption = o.Format.table,
) -> None:
    """List the methods, or one's parameters."""
    from megc_bench.baselines import registry

    if name:
        found = registry.parameters(name, dataset)
        texts = {
            key: ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
            for key, value in found.items()
        }
        show(style, [Table(("parameter", "value"), list(texts.items()))], texts)
    else:
        summaries = {entry.name: entry.summary for entry in registry.methods().values()}
        show(style, [Table(("method", "summary"), list(summaries.items()))], summaries)
