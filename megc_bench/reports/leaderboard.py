"""Building the leaderboard's tables. They hold totals only."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from megc_bench.datasets.manifest import NAMES, title
from megc_bench.paths import shipped
from megc_bench.reports.entries import Entry, read_entries
from megc_bench.reports.pages import page
from megc_bench.reports.results import span
from megc_bench.reports.tables import Cell, Link, Table, latex_text, markdown_text, render
from megc_bench.scoring import signature
from megc_bench.scoring.statistics import Tally, differences

_FIGURES = {
    **{"macro_f1": "macro F1", "micro_f1": "micro F1", "overall_f1": "overall F1"},
    **{"accuracy": "accuracy", "uf1": "UF1", "uar": "UAR", "f1": "F1"},
}
_BUILT = "Built by megc-bench leaderboard build."
_RESCORED = (
    "Scored by megc-bench from the predictions, and ranked only against equal signatures. Intervals resample "
    "subjects. A p-value over 0.05 means that the data do not tell the entry from the first."
)
_REPORTED = "Published figures, as reported. They are not ranked, as their scorers and protocols differ."

Record = dict[str, Cell]


class Section(NamedTuple):
    title: str
    text: str
    tables: list[Table]


class _Standing(NamedTuple):
    """An entry's rows on one board. The last is the one that ranks it."""

    entry: Entry
    rows: list[Tally]

    @property
    def metric(self) -> str:
        ranked = self.rows[-1]
        return "f1" if ranked.task == "spotting" else "uf1" if ranked.dataset == "megc2019" else "accuracy"

    @property
    def merit(self) -> tuple[Fraction | float, int]:
        """Less is better: the score, and then the number of predictions."""
        ranked = self.rows[-1]
        if ranked.task == "recognition":
            return -round(ranked.values[self.metric], 12), 0
        tp, fp, fn = ranked.total.tolist()
        return -Fraction(2 * tp, max(1, 2 * tp + fp + fn)), tp + fp


def _record(standing: _Standing, rank: int, first: _Standing) -> Record:
    entry, ranked = standing.entry, standing.rows[-1]
    record: Record = {"rank": rank, "name": Link(entry.name, entry.link) if entry.link else entry.name}
    if ranked.task == "spotting":
        record |= {f"{row.type}_f1": row.values["f1"] for row in standing.rows}
        record |= dict(zip(("tp", "fp", "fn"), ranked.total.tolist(), strict=True))
    else:
        record |= ranked.values
    record["interval"] = span(ranked.intervals[standing.metric])
    against = [] if standing is first else differences(ranked, first.rows[-1])
    record["p_against_first"] = next((d.p_value for d in against if d.metric == standing.metric), None)
    record["tuned_on_test"] = {True: "yes", False: "no", None: "not stated"}[entry.tuned_on_test]
    return record | {"method": entry.method}


def _board(standings: list[_Standing]) -> tuple[Table, list[Record]]:
    standings.sort(key=lambda standing: (standing.merit, standing.entry.name))
    merits = [standing.merit for standing in standings]
    records = [_record(standing, merits.index(standing.merit) + 1, standings[0]) for standing in standings]
    first = standings[0]
    ranked = first.rows[-1]
    terms = signature.split(ranked.signature)
    named = next((standing.entry.board for standing in standings if standing.entry.board), "")
    datasets = (
        [result.dataset for result in first.entry.results] if ranked.dataset == "all" else [ranked.dataset]
    )
    qualifiers = [
        *([f"{terms['types']} only"] if terms.get("types") in ("macro", "micro") else []),
        *(["typed by length"] if terms.get("typed") == "length" else []),
        *([terms["rule"]] if terms.get("rule", "megc") != "megc" else []),
        *([f"{terms['classes']} classes", f"protocol {terms['protocol']}"] if "protocol" in terms else []),
        *(["a subset"] if terms.get("subset") != "all" else []),
    ]
    built_in = all(name in NAMES for name in datasets)
    heading = ", ".join([(not built_in and named) or " and ".join(map(title, sorted(datasets))), *qualifiers])
    score = f"{ranked.type}_f1" if ranked.task == "spotting" else first.metric
    titles = {
        score: _FIGURES[score],
        "interval": "95% interval",
        "p_against_first": "p against first",
        **{key: text for key, text in _FIGURES.items() if key != score},
        **{"tp": "TP", "fp": "FP", "fn": "FN", "tuned_on_test": "tuned on test", "method": "method"},
    }
    table = _table(
        records, {"rank": "rank", "name": "name"} | titles, heading, [f"Signature: {ranked.signature}"]
    )
    shared: Record = {"status": "re-scored", "board": heading}
    return table, [
        shared | record | {"link": standing.entry.link, "signature": ranked.signature}
        for record, standing in zip(records, standings, strict=True)
    ]


def _table(
    records: Sequence[Record], titles: dict[str, str], heading: str, footnotes: Sequence[str] = ()
) -> Table:
    """Of the columns in `titles`, those that hold something."""
    keys = [key for key in titles if any(record.get(key) not in (None, "") for record in records)]
    return Table(
        [titles[key] for key in keys],
        [[record.get(key) for key in keys] for record in records],
        heading,
        footnotes,
    )


def _reported(datasets: set[str]) -> tuple[list[Table], list[Record]]:
    """The published figures for some datasets, or for all when there are none."""
    groups: dict[str, list[Record]] = defaultdict(list)
    with (shipped("leaderboard") / "published.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            names = row.pop("dataset").split("+")
            if not datasets or datasets >= set(names):
                heading = ", ".join(
                    filter(None, [" and ".join(map(title, names)), row.pop("part"), "as reported"])
                )
                figures = {key: float(row[key]) if row[key] else None for key in _FIGURES}
                groups[heading].append({"status": "reported", "board": heading, **row, **figures})
    titles = (
        {key: key for key in ("name", "year")}
        | _FIGURES
        | {key: key for key in ("protocol", "note", "source")}
    )
    tables = [_table(records, titles, heading) for heading, records in groups.items()]
    return tables, [record for records in groups.values() for record in records]


def _boards(entries: Iterable[Entry]) -> list[list[_Standing]]:
    boards: dict[str, list[_Standing]] = defaultdict(list)
    for entry in entries:
        rows: dict[tuple[str, str], list[Tally]] = defaultdict(list)
        for tally in entry.tallies:
            rows[tally.dataset, tally.signature].append(tally)
        for (_, signed), tallies in rows.items():
            boards[signed].append(_Standing(entry, tallies))

    def order(signed: str) -> tuple[bool, bool, int, str]:
        terms = signature.split(signed)
        return (
            "protocol" in terms,
            terms.get("types") != "macro+micro",
            -len(boards[signed]),
            signed.replace("+", "~"),
        )

    return [boards[signed] for signed in sorted(boards, key=order)]


def build(folder: Path) -> dict[str, str]:
    """The text of each built file, by name, for the entries in a folder."""
    entries = list(read_entries(folder).values())
    boards = [_board(standings) for standings in _boards(entries)]
    published, reported = _reported({result.dataset for entry in entries for result in entry.results})
    sections = [
        Section("Re-scored", _RESCORED, [table for table, _ in boards]),
        Section("Reported", _REPORTED, published),
    ]
    sections = [section for section in sections if section.tables]

    records = [record for _, records in boards for record in records] + reported
    keys = list(
        dict.fromkeys(["status", "board", "rank", "name", *(key for record in records for key in record)])
    )
    rounded = [
        [round(cell, 6) if isinstance(cell, float) else cell for cell in map(r.get, keys)] for r in records
    ]
    markdown, latex = [f"# Leaderboard\n\n{_BUILT}\n"], [f"% {_BUILT}\n"]
    for section in sections:
        markdown += [f"## {section.title}\n\n{markdown_text(section.text)}\n"]
        markdown += [render(table, "markdown") for table in section.tables]
        latex += [f"\\section*{{{section.title}}}\n{latex_text(section.text)}\n"]
        latex += [render(table, "latex") for table in section.tables]
    return {
        "leaderboard.md": "\n".join(markdown),
        "leaderboard.tex": "\n".join(latex),
        "leaderboard.csv": render(Table(keys, rounded), "csv"),
        "index.html": page("leaderboard.html", sections=sections, built=_BUILT),
    }


def is_built(path: Path) -> bool:
    """Whether an existing file is an earlier build's, and so safe to overwrite."""
    content = path.read_bytes()
    return _BUILT.encode() in content or content.startswith(b"status,board,rank,name")
