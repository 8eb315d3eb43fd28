"""One dataset's labels and predictions, under one rule."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from megc_bench.datasets.labels import TYPES, ExpressionType, SpottingLabels
from megc_bench.scoring.matching import Ints, Spans, hits, one_to_one

RULES = ("megc", "baseline-script", "any-type")


def spans_of(labels: SpottingLabels) -> Spans:
    rows = [
        (index, TYPES.index(label.type), label.onset, label.offset)
        for index, video in enumerate(labels.videos)
        for label in video.intervals
    ]
    video, kind, onset, offset = np.array(rows, dtype=np.int64).reshape(-1, 4).T
    return Spans(video, kind, onset, offset, np.zeros(len(rows))).sorted()


@dataclass(frozen=True)
class Trial:
    """`everything` holds the labels of both types, and `written` the predictions as the entrant counts.

    `longest_micro` gives each video's limit where untyped predictions are to be typed by length.
    """

    labels: SpottingLabels
    everything: Spans
    written: Spans
    types: tuple[ExpressionType, ...] = TYPES
    rule: str = "megc"
    iou: Fraction = Fraction(1, 2)
    first_frame: int = 1
    frame_step: int = 1
    longest_micro: Ints | None = None

    @cached_property
    def spotted(self) -> Spans:
        """The predictions that are scored: in the dataset's frame numbers, and of the types asked for."""
        onset, offset = (
            (frames - self.first_frame) * self.frame_step + 1
            for frames in (self.written.onset, self.written.offset)
        )
        spans = replace(self.written, onset=onset, offset=offset)
        if self.longest_micro is not None:
            is_micro = spans.length <= self.longest_micro[spans.video]
            by_length = np.where(is_micro, TYPES.index("micro"), TYPES.index("macro"))
            spans = replace(spans, kind=np.where(spans.kind < 0, by_length, spans.kind))
        return self._asked_for(spans)

    @cached_property
    def truth(self) -> Spans:
        """The labels that are scored."""
        return self._asked_for(self.everything)

    def _asked_for(self, spans: Spans) -> Spans:
        return spans if self.types == TYPES else spans[spans.kind == TYPES.index(self.types[0])]

    @property
    def columns(self) -> tuple[str, ...]:
        """What the second axis of `counts` runs over."""
        return ("overall",) if self.rule == "any-type" and self.types == TYPES else self.types

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        return hits(self.truth, self.spotted, self.iou, same_type=self.rule != "any-type")

    @cached_property
    def matching(self) -> Ints:
        """For each label, its prediction in a maximum one-to-one matching, or -1."""
        return one_to_one(*self.pairs, self.truth.video, np.nan_to_num(self.spotted.score))

    @cached_property
    def claims(self) -> Ints:
        """For each label, the prediction that makes it a true positive under the rule, or -1."""
        claims = self.matching.copy()
        if self.rule == "baseline-script":
            labels, predictions = self.pairs
            spare = claims[labels] < 0
            claims[labels[spare]] = predictions[spare]
        return claims

    @cached_property
    def counts(self) -> Ints:
        """TP, FP and FN, by video and column."""
        shape = len(self.labels.videos), len(self.columns)

        def tally(spans: Spans) -> Ints:
            cells = spans.video * shape[1] + (spans.kind if shape[1] > 1 else 0)
            return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

        tp = tally(self.truth[self.claims >= 0])
        return np.stack([tp, np.maximum(tally(self.spotted) - tp, 0), tally(self.truth) - tp], axis=-1)
