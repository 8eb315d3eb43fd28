"""A submission as it was written, before any labels are at hand."""

from array import array
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from megc_bench.tables.sheets import Sheet

UNTYPED = -1
MAYBE = "?"
"""Marks a dataset's name that may be only a title: a log's line with one cell."""


class Name(NamedTuple):
    """A video or clip in the entrant's spelling. The dataset and subject may be empty."""

    dataset: str
    subject: str
    item: str


class Origin(NamedTuple):
    sheet: Sheet
    row: int

    def __str__(self) -> str:
        return f"{self.sheet.name}, row {self.row}"


@dataclass
class SpottingSubmission:
    """Columns, so that millions of rows stay small. `name` indexes `names`, and `kind` indexes TYPES."""

    task: ClassVar[str] = "spotting"
    names: dict[tuple[str, str, str], int] = field(default_factory=dict)
    origins: list[Origin] = field(default_factory=list)
    """Where each name first occurs."""
    name: "array[int]" = field(default_factory=lambda: array("q"))
    kind: "array[int]" = field(default_factory=lambda: array("q"))
    onset: "array[int]" = field(default_factory=lambda: array("q"))
    offset: "array[int]" = field(default_factory=lambda: array("q"))
    score: "array[float]" = field(default_factory=lambda: array("d"))
    """NaN where there is none."""
    notes: list[str] = field(default_factory=list)

    def mention(self, name: tuple[str, str, str], sheet: Sheet, row: int) -> int:
        if (index := self.names.get(name)) is None:
            index = self.names[name] = len(self.origins)
            self.origins.append(Origin(sheet, row))
        return index

    def add(self, name: int, kind: int, onset: int, offset: int, score: float = float("nan")) -> None:
        self.name.append(name)
        self.kind.append(kind)
        self.onset.append(onset)
        self.offset.append(offset)
        self.score.append(score)

    def __len__(self) -> int:
        return len(self.name)

    @property
    def mentions(self) -> list[tuple[Name, Origin]]:
        return [(Name(*name), origin) for name, origin in zip(self.names, self.origins, strict=True)]


class Answer(NamedTuple):
    """One clip's prediction, and its fold. Either may be empty."""

    name: Name
    origin: Origin
    prediction: str
    fold: str


@dataclass
class RecognitionSubmission:
    task: ClassVar[str] = "recognition"
    answers: list[Answer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.answers)

    @property
    def mentions(self) -> list[tuple[Name, Origin]]:
        return [(answer.name, answer.origin) for answer in self.answers]


Submission = SpottingSubmission | RecognitionSubmission
