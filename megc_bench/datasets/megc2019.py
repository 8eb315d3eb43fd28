"""The MEGC2019 composite list: database, subject, clip and class."""

from megc_bench.datasets.clips import assemble
from megc_bench.datasets.ids import loose, loose_subject
from megc_bench.datasets.labels import Clip, RecognitionLabels
from megc_bench.datasets.manifest import manifest
from megc_bench.tables.cells import word
from megc_bench.tables.columns import Table, find_table
from megc_bench.tables.sheets import Sheet

# Each part spells its subjects in its own way, which keeps them apart.
PARTS = {"casme2": "sub{:02d}", "samm": "{:03d}", "smic": "s{:02d}"}


def read(sheet: Sheet) -> RecognitionLabels | None:
    fields = ("dataset", "subject", "clip", "emotion")
    codes = manifest("megc2019").codes
    first = next(((at, row) for at, row in sheet.head if any(word(cell) in PARTS for cell in row[:6])), None)
    if first is None or any(find_table(sheet, ("clip", other)) for other in ("prediction", "fold")):
        return None
    table = find_table(sheet, fields)
    if table is None:
        start = next(at for at, cell in enumerate(first[1]) if word(cell) in PARTS)
        if sum(map(bool, first[1][start:])) < 4 or loose(first[1][start + 3]) not in codes:
            return None
        table = Table(sheet, {name: start + at for at, name in enumerate(fields)}, fields, first[0] - 1)
    rows = []
    for row, (part, subject, clip, code) in table.records(*fields):
        emotion = codes.get(loose(code), word(code))
        if word(part) not in PARTS or not loose_subject(subject).isdecimal() or emotion not in codes.values():
            raise sheet.error(row, "expected casme2, samm or smic, then a subject, a clip, and 0, 1 or 2")
        rows.append(
            (row, Clip(PARTS[word(part)].format(int(loose_subject(subject))), clip, emotion, word(part)))
        )
    return assemble("megc2019", table, rows, "loso")
