"""One row of each kind of submission. Frames count from 1, and an interval includes both ends."""

from typing import NamedTuple

from megc_bench.datasets.labels import ExpressionType


class SpottingRow(NamedTuple):
    dataset: str
    video: str
    type: ExpressionType
    onset: int
    offset: int
    score: float | None = None


class RecognitionRow(NamedTuple):
    dataset: str
    subject: str
    clip: str
    prediction: str
    """Empty for a clip that could not be processed, which counts as wrong."""
    fold: int | None = None
