"""The tables of `megc-bench datasets`."""

from collections.abc import Sequence

from megc_bench.evaluation.audit import Audit
from megc_bench.reports.tables import Cell, Table


def audit_tables(audits: Sequence[Audit], *, flat: bool = False) -> list[Table]:
    """An overview, then each dataset's counts and findings. With `flat`, one table holds them all."""
    if flat:
        return [
            Table(
                ("dataset", "item", "what", "value", "expected"),
                [row for each in audits for row in _facts(each)],
            )
        ]
    overview = [
        (
            each.dataset,
            each.task,
            each.status,
            each.edition,
            _with_frames(each),
            len(each.findings) if each.counts else None,
        )
        for each in audits
    ]
    tables = [Table(("dataset", "task", "labels", "edition", "with frames", "findings"), overview)]
    for each in audits:
        lines = [f"Labels: {each.source}"] * bool(each.source) + [f"How to get it: {each.how_to_get}"] * bool(
            each.how_to_get
        )
        lines += [f"Licence: {each.licence}"] * bool(each.licence) + each.notes
        if each.missing and (each.with_frames or not each.expected):
            lines.append(f"Missing, with no frames found: {', '.join(each.missing)}")
        counts = [
            (name, each.counts.get(name), each.expected.get(name)) for name in each.expected | each.counts
        ]
        tables.append(Table(("count", "found", "expected"), counts, f"{each.title} ({each.dataset})", lines))
        if each.findings:
            rows = [(finding.item, finding.problem, finding.detail) for finding in each.findings]
            tables.append(Table(("where", "problem", "detail"), rows, f"{each.dataset}: findings"))
    return tables


def _with_frames(found: Audit) -> str:
    return f"{found.with_frames} of {found.with_frames + len(found.missing)}" if found.counts else ""


def _facts(found: Audit) -> list[Sequence[Cell]]:
    about = {
        "status": found.status,
        "source": found.source,
        "edition": found.edition,
        "how to get": found.how_to_get,
    }
    return [
        *((found.dataset, "", name, text, None) for name, text in about.items()),
        *((found.dataset, "", name, count, found.expected.get(name)) for name, count in found.counts.items()),
        *((found.dataset, item, "no frames found", "", None) for item in found.missing),
        *((found.dataset, each.item, each.problem, each.detail, None) for each in found.findings),
        *((found.dataset, "", "note", text, None) for text in found.notes),
    ]
