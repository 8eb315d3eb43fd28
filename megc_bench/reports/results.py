"""What the tables of both tasks share."""

from dataclasses import asdict, dataclass, field
from typing import Any

from megc_bench.reports.tables import Table
from megc_bench.scoring.spotting import Counts
from megc_bench.scoring.statistics import Range

Document = dict[str, Any]
TITLES = {"f1": "F1", "accuracy": "accuracy", "uf1": "UF1", "uar": "UAR"}
COUNTS = ("TP", "FP", "FN", "precision", "recall", "F1")


@dataclass(frozen=True)
class Detail:
    """What to show besides the totals. `totals_only` hides all that hints at single labels."""

    totals_only: bool = False
    intervals: bool = True
    per_item: bool = False
    diagnose: bool = False
    confusion: bool = True


@dataclass
class Scores:
    """`tables` are for reading, `flat` is the one table of CSV output, and `document` is the JSON."""

    tables: list[Table]
    flat: Table
    document: Document
    notes: list[str] = field(default_factory=list)


def span(interval: Range | list[float] | None) -> str:
    return f"{interval[0]:.4f} to {interval[1]:.4f}" if interval else "n/a"


def measures(counts: Counts) -> Document:
    return {**asdict(counts), "precision": counts.precision, "recall": counts.recall, "f1": counts.f1}


def flat_table(rows: list[Document], footnotes: list[str]) -> Table:
    """Rows of JSON with each interval as two columns, and nothing nested."""

    def cells(row: Document) -> Document:
        flat = {}
        for key, value in row.items():
            if key.endswith("_interval"):
                name = key.removesuffix("_interval")
                flat[f"{name}_low"], flat[f"{name}_high"] = value or (None, None)
            elif not isinstance(value, list | dict):
                flat[key] = value
        return flat

    flats = [cells(row) for row in rows]
    headers = list(dict.fromkeys(key for row in flats for key in row))
    return Table(headers, [[row.get(key) for key in headers] for row in flats], footnotes=footnotes)
