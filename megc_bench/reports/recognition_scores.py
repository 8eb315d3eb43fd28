"""A recognition evaluation as tables and as JSON."""

from megc_bench.reports.results import COUNTS, TITLES, Detail, Document, Scores, flat_table, measures, span
from megc_bench.reports.tables import Cell, Table
from megc_bench.scoring.recognition import RecognitionResult


def _recognition_row(result: RecognitionResult, detail: Detail) -> Document:
    row: Document = {"n": result.n, **result.tally.values}
    if detail.intervals:
        row |= {f"{name}_interval": interval for name, interval in result.intervals.items()}
    return row | {
        "mean_fold_accuracy": result.mean_fold_accuracy,
        "clips_without_prediction": len(result.missing),
    }


def recognition_scores(results: list[RecognitionResult], detail: Detail) -> Scores:
    rows, flat, footnotes, tables, notes, clips = [], [], [], [], [], []
    for result in results:
        row = {"dataset": result.dataset, **_recognition_row(result, detail), "signature": result.signature}
        parts = [{"part": name, **_recognition_row(part, detail)} for name, part in result.parts.items()]
        rows.append(row | ({"parts": parts} if parts else {}))
        flat += [row, *({"dataset": f"{result.dataset}/{part['part']}"} | part for part in parts)]
        footnotes.append(f"{result.dataset}: {len(result.missing)} of {result.n} clips had no prediction.")
        if result.mean_fold_accuracy is not None:
            footnotes.append(
                f"{result.dataset}: the mean of the folds' accuracies is {result.mean_fold_accuracy:.4f}."
            )
        if result.missing and not detail.totals_only:
            notes.append(f"No prediction, so counted as wrong: {', '.join(result.missing)}.")
        if not detail.totals_only:
            per_class = [{"class": name, **measures(counts)} for name, counts in result.per_class.items()]
            confusion = result.confusion.tolist()
            rows[-1] |= {"classes": per_class, "confusion": confusion, "missing": list(result.missing)}
            by_class = [list(each.values()) for each in per_class]
            tables.append(Table(("class", *COUNTS), by_class, f"{result.dataset}: by class"))
            if detail.confusion:
                matrix = [[name, *counts] for name, counts in zip(result.classes, confusion, strict=True)]
                title = f"{result.dataset}: confusion, with predictions in columns"
                tables.append(Table(("label", *result.classes), matrix, title))
        names = (*result.classes, "")
        clips += [
            {
                "dataset": result.dataset,
                "clip": o.key,
                "label": names[o.label],
                "prediction": names[o.prediction],
            }
            for o in result.outcomes
        ]
    metrics = ("accuracy", "uf1", "uar")
    body: list[list[Cell]] = [
        [
            row["dataset"],
            row["n"],
            TITLES[name],
            row[name],
            *([span(row[f"{name}_interval"])] if detail.intervals else []),
        ]
        for row in flat
        for name in metrics
    ]
    signed = [f"Signature: {result.signature}" for result in results]
    main = Table(
        ("dataset", "clips", "metric", "score", *["95% interval"] * detail.intervals),
        body,
        "",
        footnotes + signed,
    )
    document = {"task": "recognition", "results": rows, "footnotes": footnotes}
    made = Scores([main, *tables], flat_table(flat, footnotes), document, notes)
    if detail.per_item:
        document["clips"] = clips
        made.flat = flat_table(clips, footnotes + signed)
        made.tables.append(Table(made.flat.headers, made.flat.rows, "By clip"))
    return made
