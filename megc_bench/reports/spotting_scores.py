"""A spotting evaluation as tables and as JSON."""

from dataclasses import asdict, replace

from megc_bench.evaluation.entries import Evaluation
from megc_bench.evaluation.spotting import SpottingEvaluation
from megc_bench.reports.results import COUNTS, Detail, Document, Scores, flat_table, measures, span
from megc_bench.reports.tables import Table
from megc_bench.scoring import signature
from megc_bench.scoring.diagnosis import Diagnosis, diagnose, overall_f1, renumberings
from megc_bench.scoring.spotting import Counts, spotting_tallies


def spotting_scores(evaluation: SpottingEvaluation, detail: Detail) -> Scores:
    coverage = {r.dataset: (len(r.videos), len(r.missing)) for r in evaluation.results}
    footnotes = [
        f"{name}: {silent} of {n} videos had no prediction." for name, (n, silent) in coverage.items()
    ]
    coverage["all"] = sum(n for n, _ in coverage.values()), sum(silent for _, silent in coverage.values())
    rows: list[Document] = [
        {"dataset": tally.dataset, "type": tally.type, **measures(Counts(*tally.total.tolist()))}
        | ({"f1_interval": tally.intervals["f1"]} if detail.intervals else {})
        | dict(zip(("videos", "videos_without_prediction"), coverage[tally.dataset], strict=True))
        | {"signature": tally.signature}
        for tally in spotting_tallies(evaluation.results)
    ]
    if not detail.totals_only:
        footnotes += _other_rules(evaluation)
    signed = [f"Signature: {result.signature}" for result in evaluation.results]
    main = Table(
        ("dataset", "type", *COUNTS, *["95% interval of F1"] * detail.intervals),
        [
            [*list(row.values())[:8], *([span(row["f1_interval"])] if detail.intervals else [])]
            for row in rows
        ],
        footnotes=footnotes + signed,
    )
    made = Scores(
        [main], flat_table(rows, footnotes), {"task": "spotting", "results": rows, "footnotes": footnotes}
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
        made.flat = flat_table(videos, footnotes + signed)
        made.tables.append(Table((*made.flat.headers[:4], *COUNTS[:3]), made.flat.rows, "By video"))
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
