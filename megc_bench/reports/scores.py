"""Scores, comparisons and sweeps, ready to print."""

from dataclasses import asdict

from megc_bench.evaluation.entries import Comparison, Evaluation
from megc_bench.evaluation.spotting import SpottingEvaluation
from megc_bench.reports.recognition_scores import recognition_scores
from megc_bench.reports.results import TITLES, Detail, Document, Scores, flat_table, span
from megc_bench.reports.spotting_scores import spotting_scores
from megc_bench.reports.tables import Table


def scores(evaluation: Evaluation, detail: Detail) -> Scores:
    made = (
        spotting_scores(evaluation, detail)
        if isinstance(evaluation, SpottingEvaluation)
        else recognition_scores(evaluation.results, detail)
    )
    hidden = evaluation.revealing if detail.totals_only and isinstance(evaluation, SpottingEvaluation) else []
    made.notes[:0] = [note for note in evaluation.notes if note not in hidden]
    return made


def comparison(found: Comparison) -> Scores:
    rows = [
        {("difference_interval" if key == "interval" else key): value for key, value in asdict(each).items()}
        for each in found.differences
    ]
    signatures = dict.fromkeys(each.signature for each in found.differences if each.dataset != "all")
    table = Table(
        ("dataset", "type", "metric", "A", "B", "A - B", "95% interval", "p-value"),
        [
            (d.dataset, d.type, TITLES[d.metric], d.a, d.b, d.difference, span(d.interval), d.p_value)
            for d in found.differences
        ],
        footnotes=[
            "The p-value is two-sided, and pairs A and B by subject.",
            *(f"Signature: {each}" for each in signatures),
        ],
    )
    return Scores([table], flat_table(rows, []), {"task": found.task, "results": rows}, found.notes)


def sweep(key: str, evaluations: dict[str, Evaluation]) -> Scores:
    """A row for each value of a parameter: TP and F1 by dataset and type, or accuracy by dataset."""
    rows: list[Document] = []
    lines: list[Document] = []
    for value, evaluation in evaluations.items():
        document = scores(evaluation, Detail(totals_only=True, intervals=False)).document
        rows += [{key: value, **row} for row in document["results"]]
        lines.append({key: value})
        for row in document["results"]:
            if "accuracy" in row:
                lines[-1][f"{row['dataset']} accuracy"] = row["accuracy"]
            elif row["dataset"] != "all" and (row["type"] != "overall" or "any-type" in row["signature"]):
                lines[-1] |= {
                    f"{row['dataset']} {row['type']} {name}": row[name.lower()] for name in ("TP", "F1")
                }
    footnotes = ["Choosing a value from this table is tuning on the test data."]
    footnotes += [
        f"Signature: {each}" for each in dict.fromkeys(r["signature"] for r in rows if r["dataset"] != "all")
    ]
    table = flat_table(lines, footnotes)
    return Scores([table], table, {"task": document["task"], "sweep": key, "results": rows})
