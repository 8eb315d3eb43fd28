"""The commands about datasets and published numbers."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from megc_bench.cli import options as o
from megc_bench.cli.output import check_outputs, note, progress_bar, show
from megc_bench.errors import InputError
from megc_bench.reports.tables import Cell, Table, render

if TYPE_CHECKING:
    from megc_bench.evaluation.selection import Selection


class Download(StrEnum):
    labels = "labels"
    landmarks = "landmarks"


def fetch(
    what: Annotated[Download, Argument(metavar="labels|landmarks")],
    source: Annotated[str | None, Option("--from", metavar="URL_OR_DIR", help="A mirror.")] = None,
) -> None:
    """Download the long-video labels, or dlib's landmark model."""
    from megc_bench.fetch import LANDMARKS_TERMS, fetch_labels, fetch_landmarks

    if what == Download.landmarks:
        note(LANDMARKS_TERMS)
    print(fetch_labels(source) if what == Download.labels else fetch_landmarks(source))


def datasets(
    selection: "Selection",
    style: o.FormatOption = o.Format.table,
) -> None:
    """Show how to get each dataset, and what is wrong with yours."""
    from megc_bench.evaluation.audit import audit
    from megc_bench.reports.audits import audit_tables

    audits = audit(selection)
    show(
        style,
        audit_tables(audits, flat=style == o.Format.csv),
        {"datasets": [asdict(each) for each in audits]},
    )


def folds(
    selection: "Selection",
    protocol: o.ProtocolOption = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write them as CSV.")] = None,
    style: o.FormatOption = o.Format.table,
) -> None:
    """List the test fold of each clip or video, for training elsewhere."""
    from megc_bench.datasets.subsets import items_of, key_of, narrow
    from megc_bench.evaluation.selection import task_of
    from megc_bench.files import write_text
    from megc_bench.scoring import protocols

    check_outputs([out], selection.files)
    chosen = selection.named() or [
        selection.library.load(name, selection.classes) for name in selection.library.given
    ]
    if len(chosen) != 1:
        raise InputError("Folds are of one dataset. Name it with --dataset.")
    (found,) = narrow(chosen, selection.subjects, selection.videos)
    fold_of = {key: fold.number for fold in protocols.folds(found, protocol) for key in fold.test}
    headers = ("dataset", "subject", "video" if task_of(found) == "spotting" else "clip", "fold")
    rows: list[list[Cell]] = [
        [found.dataset, item.subject, item.id, fold_of[key_of(item)]] for item in items_of(found)
    ]
    if out:
        write_text(out, render(Table(headers, rows), "csv"))
        note(f"Wrote {out}.")
    else:
        show(style, [Table(headers, rows)], {"folds": [dict(zip(headers, row, strict=True)) for row in rows]})


def verify(
    data: o.DataOption = None,
    style: o.FormatOption = o.Format.table,
) -> None:
    """Recompute published numbers from real inputs."""
    from megc_bench.verify import Check
    from megc_bench.verify import verify as run_checks

    checks = run_checks(data, progress_bar)
    statuses = [check.status for check in checks]
    summary = ", ".join(f"{statuses.count(status)} {status}" for status in sorted(set(statuses)))
    show(
        style,
        [Table(Check._fields, checks, footnotes=[f"{summary}."])],
        {"checks": [c._asdict() for c in checks]},
    )
    if "FAILED" in statuses:
        raise Exit(1)
    if set(statuses) == {"not checked"}:
        raise InputError("Nothing could be checked. Run `megc-bench fetch labels` first.")
