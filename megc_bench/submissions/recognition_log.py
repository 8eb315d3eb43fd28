"""The MEGC2019 log: a line such as `casme2 sub01`, then rows of clip, label and prediction."""

from megc_bench.datasets.megc2019 import PARTS
from megc_bench.submissions.submission import Answer, Name, Origin, RecognitionSubmission
from megc_bench.tables.cells import is_number, word
from megc_bench.tables.columns import is_remark, passed_over
from megc_bench.tables.sheets import Sheet


def _subject(cells: list[str]) -> str | None:
    words = " ".join(cells).split()
    return words[1] if len(words) == 2 and word(words[0]) in PARTS else None


def read_log(sheet: Sheet, into: RecognitionSubmission) -> bool:
    """Add the sheet's predictions, or return False if it is no such log. Its labels are not trusted."""
    if not any(_subject(cells) for _, cells in sheet.head):
        return False
    subject, skipped = None, []
    for number, cells in sheet.rows():
        words = " ".join(cells).split()
        if opened := _subject(cells):
            subject = opened
        elif is_remark(cells) or (subject is None and sum(map(is_number, words)) < 2):
            skipped.append(number)
        elif subject is not None and len(words) >= 3:
            into.answers.append(
                Answer(Name("megc2019", subject, words[0]), Origin(sheet, number), words[2], "")
            )
        else:
            raise sheet.error(
                number, "expected a line such as 'casme2 sub01', or a clip, its label and its prediction"
            )
    into.notes += passed_over(sheet, skipped)
    return True
