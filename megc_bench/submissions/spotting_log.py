"""The MEGC2020 log: video, label onset and offset, predicted onset and offset, and TP, FP or FN.

Only its predictions are trusted.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from megc_bench.datasets.ids import expression_type, loose
from megc_bench.datasets.labels import TYPES
from megc_bench.files import write_text
from megc_bench.scoring.trial import Trial
from megc_bench.submissions.submission import MAYBE, UNTYPED, SpottingSubmission
from megc_bench.tables.cells import guard, is_blank, is_number, unguard, word
from megc_bench.tables.columns import Table, find_table, is_remark, passed_over
from megc_bench.tables.sheets import Sheet

_VERDICTS = {"TP", "FP", "FN"}
_SECTIONS = {"samm-lv": "1", "casme-sq": "2"}
_SUMMARY = re.compile(r"(tp|fp|fn|precision|recall|f1|total)", re.IGNORECASE)
_FIELDS = ("video", "label onset", "label offset", "onset", "offset")


def _split(cells: list[str]) -> tuple[Sequence[str], Sequence[str]] | None:
    """A log row's five fields and what follows its verdict, or None for any other row."""
    if len(cells) > 5 and cells[5] in _VERDICTS:
        return cells[:5], cells[6:]
    at = next((at for at, cell in enumerate(cells) if at > 2 and word(cell).upper() in _VERDICTS), None)
    if at is None:
        words = " ".join(cells).split()
        return _split(words) if len(words) > len(cells) else None
    if at >= 5 and cells[at - 5] and not is_blank(cells[at - 5]):
        return cells[at - 5 : at], cells[at + 1 :]
    # Runs of white space leave empty cells out, or put extra ones in.
    video, *numbers = [cell for cell in cells[:at] if not is_blank(cell)] or [""]
    missing = {"FP": ["", "", *numbers], "FN": [*numbers, "", ""]}.get(word(cells[at]).upper(), numbers)
    fields = numbers if len(numbers) == 4 else missing
    return ([video, *fields], cells[at + 1 :]) if len(fields) == 4 else None


def _rows(sheet: Sheet, skipped: list[int]) -> Iterator[tuple[int, str, Sequence[str], Sequence[str]]]:
    """Each row's number, dataset, five fields and further cells."""
    dataset, started = "", False
    for number, cells in sheet.rows():
        if split := _split(cells):
            started = True
            yield number, dataset, *split
            continue
        filled = [cell for cell in cells if cell]
        if len(filled) == 1 and loose(filled[0]) in _SECTIONS.values():
            dataset = ""  # The ids of these two datasets say which is which.
        elif is_remark(cells) or _SUMMARY.match(filled[0]) or word(filled[-1]) in ("result", "results"):
            skipped.append(number)
        elif len(filled) == 1 and not re.search(r"\s\d", filled[0]):
            dataset = MAYBE + unguard(filled[0])
        elif not started and sum(map(is_number, filled)) < 2:
            skipped.append(number)
        else:
            raise sheet.error(number, "not a log row. Expected a video, four frames or -, and TP, FP or FN")


def read_log(sheet: Sheet, into: SpottingSubmission) -> bool:
    """Add the sheet's predictions, or return False if it is no log."""
    skipped: list[int] = []
    rows: Iterator[tuple[int, str, Sequence[str], Sequence[str]]]
    if table := find_table(sheet, _FIELDS, ("dataset", "type")):
        table.required = ("video", "video")
        rows = ((n, row[5], row[:5], row[6:]) for n, row in table.records(*_FIELDS, "dataset", "type"))
    elif any(
        (split := _split(cells)) and all(is_blank(cell) or is_number(cell) for cell in split[0][1:])
        for _, cells in sheet.head
    ):
        table = Table(sheet, {}, ())
        rows = _rows(sheet, skipped)
    else:
        return False

    # A prediction repeated against different labels is one. Against the same label, it was made again.
    against: Counter[tuple[object, ...]] = Counter()
    made: Counter[tuple[object, ...]] = Counter()
    for number, dataset, (video, label_onset, label_offset, onset, offset), rest in rows:
        name = into.mention((dataset, "", video), sheet, number)
        if is_blank(onset) and is_blank(offset):
            continue
        kind = expression_type(rest[0]) if rest else None
        prediction = (
            name,
            UNTYPED if kind is None else TYPES.index(kind),
            *table.interval(number, onset, offset),
        )
        if is_blank(label_onset) and is_blank(label_offset):
            into.add(*prediction)
            continue
        copy = rest[1] if len(rest) > 1 and rest[1].startswith("#") else ""
        pair = prediction, copy, loose(label_onset), loose(label_offset)
        against[pair] = 1 if copy else against[pair] + 1
        if against[pair] > made[prediction, copy]:
            made[prediction, copy] += 1
            into.add(*prediction)
    into.notes += table.notes + passed_over(sheet, skipped)
    return True


def write_log(path: Path, trials: Sequence[Trial]) -> None:
    """Write the log, with each row's type as a seventh column.

    Where equal predictions hit labels on several rows, an eighth column numbers the distinct ones.
    """
    lines = []
    for trial in sorted(trials, key=lambda trial: _SECTIONS.get(trial.labels.dataset, "3")):
        lines.append(_SECTIONS.get(trial.labels.dataset) or _cell(trial.labels.dataset))
        truth, spotted = trial.truth.tuples(), trial.spotted.tuples()
        claims = trial.claims.tolist()
        hits = Counter(spotted[claim] for claim in claims if claim >= 0)
        rows = []
        for (video, kind, onset, offset), claim in zip(truth, claims, strict=True):
            if claim < 0:
                rows.append((video, onset, f"{onset}\t{offset}\t-\t-\tFN\t{TYPES[kind]}"))
                continue
            _, kind, first, last = spotted[claim]
            copy = f"\t#{claim + 1}" if hits[spotted[claim]] > 1 else ""
            rows.append(
                (video, onset, f"{onset}\t{offset}\t{first}\t{last}\tTP\t{(*TYPES, '-')[kind]}{copy}")
            )
        claimed = set(claims)
        rows += [
            (video, first, f"-\t-\t{first}\t{last}\tFP\t{(*TYPES, '-')[kind]}")
            for index, (video, kind, first, last) in enumerate(spotted)
            if index not in claimed
        ]
        names = [_cell(video.id) for video in trial.labels.videos]
        lines += [f"{names[video]}\t{text}" for video, _, text in sorted(rows)]
    write_text(path, "\n".join(lines) + "\n")


def _cell(text: str) -> str:
    return '"' + guard(text).replace('"', '""') + '"' if re.search(r'[\t\n",;|]', text) else guard(text)
