"""An evaluation as tables and as JSON."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from megc_bench.evaluation.entries import Comparison, Evaluation
from megc_bench.evaluation.spotting import SpottingEvaluation
from megc_bench.reports.tables import Cell, Table
from megc_bench.scoring import signature
from megc_bench.scoring.diagnosis import Diagnosis, diagnose, overall_f1, renumberings
from megc_bench.scoring.recognition import RecognitionResult
from megc_bench.scoring.spotting import Counts, spotting_tallies
from megc_bench.scoring.statistics import Range

Document = dict[str, Any]
TITLES = {"f1": "F1", "accuracy": "accuracy", "uf1": "UF1", "uar": "UAR"}
_COUNTS = ("TP", "FP", "FN", "precision", "recall", "F1")


@dataclass(frozen=True)
class Detail:
    """What to show besides the totals. `totals_only` hides all that hints at single labels."""

    totals_only: bool = False
    intervals: bool = True
    per_item: bool = False
    diagnose: bool = False


@dataclass
class Scores:
    """`tables` are for reading, `flat` is the one table of CSV output, and `document` is the JSON."""

    tables: list[Table]
    flat: Table
    document: Document
    notes: list[str] = field(default_factory=list)


def span(interval: Range | list[float] | None) -> str:
    return f"{interval[0]:.4f} to {interval[1]:.4f}" if interval else "n/a"


def _measures(counts: Counts) -> Document:
    return {**asdict(counts), "precision": counts.precision, "recall": counts.recall, "f1": counts.f1}


def _flat(rows: list[Document], footnotes: list[str]) -> Table:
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


def scores(evaluation: Evaluation, detail: Detail) -> Scores:
    made = (
        _spotting(evaluation, detail)
        if isinstance(evaluation, SpottingEvaluation)
        else _recognition(evaluation.results, detail)
    )
    made.notes[:0] = evaluation.notes
    return made


def _spotting(evaluation: SpottingEvaluation, detail: Detail) -> Scores:
    coverage = {r.dataset: (len(r.videos), len(r.missing)) for r in evaluation.results}
    footnotes = [
        f"{name}: {silent} of {n} videos had no prediction." for name, (n, silent) in coverage.items()
    ]
    coverage["all"] = sum(n for n, _ in coverage.values()), sum(silent for _, silent in coverage.values())
    rows: list[Document] = [
        {"dataset": tally.dataset, "type": tally.type, **_measures(Counts(*tally.total.tolist()))}
        | ({"f1_interval": tally.intervals["f1"]} if detail.intervals else {})
        | dict(zip(("videos", "videos_without_prediction"), coverage[tally.dataset], strict=True))
        | {"signature": tally.signature}
        for tally in spotting_tallies(evaluation.results)
    ]
    if not detail.totals_only:
        footnotes += _other_rules(evaluation)
    signed = [f"Signature: {result.signature}" for result in evaluation.results]
    main = Table(
        ("dataset", "type", *_COUNTS, *["95% interval of F1"] * detail.intervals),
        [
            [*list(row.values())[:8], *([span(row["f1_interval"])] if detail.intervals else [])]
            for row in rows
        ],
        footnotes=footnotes + signed,
    )
    made = Scores(
        [main], _flat(rows, footnotes), {"task": "spotting", "results": rows, "footnotes": footnotes}
    )
    if detail.per_item:
        made.document["videos"] = videos = [
            {
                "dataset": result.dataset,
                "subject": subject,
                "video": video,
                "type": kind,
                **asdict(Counts(*counts)),
            }
            for result in evaluation.results
            for video, subject, by_type in zip(
                result.videos, result.subjects, result.counts.tolist(), strict=True
            )
            for kind, counts in zip(result.columns, by_type, strict=True)
        ]
        made.flat = _flat(videos, footnotes + signed)
        made.tables.append(Table((*made.flat.headers[:4], *_COUNTS[:3]), made.flat.rows, "By video"))
    if detail.diagnose:
        found = {trial.labels.dataset: diagnose(trial) for trial in evaluation.trials}
        made.document["diagnosis"] = {name: _diagnosis_document(each) for name, each in found.items()}
        made.tables += [table for name, each in found.items() for table in diagnosis_tables(name, each)]
    return made


def _other_rules(evaluation: SpottingEvaluation) -> list[str]:
    """Where another rule in use would give another figure."""
    lines, scripted, untyped = [], [], []
    for trial, result in zip(evaluation.trials, evaluation.results, strict=True):
        if trial.rule != "any-type":
            other = replace(trial, rule="megc" if trial.rule != "megc" else "baseline-script")
            theirs, ours = (each.counts[..., 0].sum(axis=0).tolist() for each in (other, trial))
            scripted += [
                f"{a} TP for {result.dataset} {kind}, not {b}"
                for kind, a, b in zip(trial.columns, theirs, ours, strict=True)
                if a != b
            ]
            if signature.split(result.signature)["typed"] == "length":
                blind = replace(trial, rule="any-type", types=("macro", "micro"))
                counts = "/".join(map(str, blind.counts.sum(axis=(0, 1)).tolist()))
                untyped.append(f"{overall_f1(blind):.4f} for {result.dataset} (TP/FP/FN {counts})")
    if scripted:
        rule = "baseline-script" if evaluation.trials[0].rule == "megc" else "megc"
        lines.append(f"--rule {rule} gives {'; '.join(scripted)}.")
    if untyped:
        lines.append(
            f"Types were inferred from length. --rule any-type gives overall F1 {'; '.join(untyped)}."
        )
    return lines


def numbering_notes(evaluation: Evaluation) -> list[str]:
    """Name the options under which a submission scores clearly better."""
    notes = []
    for trial in evaluation.trials if isinstance(evaluation, SpottingEvaluation) else []:
        if best := max(
            (each for each in renumberings(trial) if each.clear), key=lambda each: each.f1, default=None
        ):
            options = [f"--first-frame {best.first_frame}"] * (
                best.first_frame != 1 or trial.first_frame != 1
            )
            options += [f"--frame-step {best.frame_step}"] * (best.frame_step != 1 or trial.frame_step != 1)
            notes.append(
                f"{trial.labels.dataset}: F1 would be {best.f1:.4f}, not {overall_f1(trial):.4f}, with "
                f"{' '.join(options)}. Use that only if it is how the submission counts frames."
            )
    return notes


def _diagnosis_document(found: Diagnosis) -> Document:
    curve = found.curve
    return {
        "false_positives": found.false_positives,
        "recall_by_duration": [share._asdict() for share in found.by_duration],
        "recall_by_subject": [share._asdict() for share in found.by_subject],
        "f1_by_iou": found.by_iou,
        "renumberings": [each._asdict() for each in found.renumberings],
        "average_precision": curve.average_precision if curve else None,
        "precision_recall": curve and {name: getattr(curve, name).tolist() for name in curve._fields[:3]},
    }


def diagnosis_tables(dataset: str, found: Diagnosis) -> list[Table]:
    precision = [f"Average precision: {found.curve.average_precision:.4f}"] if found.curve else []
    return [
        Table(
            ("cause", "false positives"), list(found.false_positives.items()), f"{dataset}: false positives"
        ),
        *(
            Table(
                (name, "found", "labels", "recall"),
                [(*share, share.found / share.labels) for share in shares],
                f"{dataset}: recall by {name}",
            )
            for name, shares in (("duration", found.by_duration), ("subject", found.by_subject))
        ),
        Table(
            ("IoU", "F1"),
            [(f"{iou:g}", f1) for iou, f1 in found.by_iou.items()],
            f"{dataset}: F1 by IoU",
            precision,
        ),
        Table(
            ("--first-frame", "--frame-step", "F1"),
            [each[:3] for each in found.renumberings],
            f"{dataset}: F1 with frames counted another way",
        ),
    ]


def _recognition_row(result: RecognitionResult, detail: Detail) -> Document:
    row: Document = {"n": result.n, **result.tally.values}
    if detail.intervals:
        row |= {f"{name}_interval": interval for name, interval in result.intervals.items()}
    return row | {
        "mean_fold_accuracy": result.mean_fold_accuracy,
        "clips_without_prediction": len(result.missing),
    }


def _recognition(results: list[RecognitionResult], detail: Detail) -> Scores:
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
            per_class = [{"class": name, **_measures(counts)} for name, counts in result.per_class.items()]
            confusion = result.confusion.tolist()
            rows[-1] |= {"classes": per_class, "confusion": confusion, "missing": list(result.missing)}
            tables += [
                Table(
                    ("class", *_COUNTS),
                    [list(each.values()) for each in per_class],
                    f"{result.dataset}: by class",
                ),
                Table(
                    ("label", *result.classes),
                    [[name, *counts] for name, counts in zip(result.classes, confusion, strict=True)],
                    f"{result.dataset}: confusion, with predictions in columns",
                ),
            ]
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
    made = Scores([main, *tables], _flat(flat, footnotes), document, notes)
    if detail.per_item:
        document["clips"] = clips
        made.flat = _flat(clips, footnotes + signed)
        made.tables.append(Table(made.flat.headers, made.flat.rows, "By clip"))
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
    return Scores([table], _flat(rows, []), {"task": found.task, "results": rows}, found.notes)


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
    table = _flat(lines, footnotes)
    return Scores([table], table, {"task": document["task"], "sweep": key, "results": rows})
