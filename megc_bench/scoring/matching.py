"""Which predictions hit which labels.

Intervals include both ends, and IoU is compared in integers.
"""

from collections import defaultdict, deque
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

_STRIDE = 1 << 34  # Wider than any range of frames, so that video and frame sort as one number.
_BATCH = 1 << 20


@dataclass(frozen=True)
class Spans:
    """Intervals as columns, sorted by video and then onset. `kind` indexes TYPES, and is -1 if unknown."""

    video: Ints
    kind: Ints
    onset: Ints
    offset: Ints
    score: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.video)

    def __getitem__(self, which: Ints | Flags) -> "Spans":
        return Spans(
            self.video[which], self.kind[which], self.onset[which], self.offset[which], self.score[which]
        )

    @property
    def length(self) -> Ints:
        return self.offset - self.onset + 1

    def sorted(self) -> "Spans":
        """In an order that the order of the rows has no part in."""
        return self[np.lexsort((self.score, self.offset * 4 + self.kind, self.position(self.onset)))]

    def position(self, frames: Ints) -> Ints:
        """Frames of these intervals' videos, on one line on which the videos follow each other."""
        return self.video * _STRIDE + np.clip(frames, 1 - _STRIDE // 2, _STRIDE // 2 - 1)

    def tuples(self) -> list[tuple[int, int, int, int]]:
        columns = (self.video, self.kind, self.onset, self.offset)
        return list(zip(*(column.tolist() for column in columns), strict=True))


def hits(truth: Spans, spotted: Spans, iou: Fraction, *, same_type: bool = True) -> tuple[Ints, Ints]:
    """Every (label, prediction) pair of one video whose IoU is at least `iou`, which is above 0."""
    top, bottom = iou.numerator, iou.denominator
    onsets = spotted.position(spotted.onset)
    # A hit cannot start so early that the union is too long, or so late that the overlap is too short.
    first = np.searchsorted(onsets, truth.position(truth.offset - truth.length * bottom // top))
    sizes = (
        np.searchsorted(onsets, truth.position(truth.offset + 1 - truth.length * top // bottom), "right")
        - first
    )
    labels, predictions = [], []
    for batch in np.split(np.arange(len(truth)), np.flatnonzero(np.diff(np.cumsum(sizes) // _BATCH)) + 1):
        label = np.repeat(batch, sizes[batch])
        prediction = np.arange(len(label)) + np.repeat(
            first[batch] - np.cumsum(sizes[batch]) + sizes[batch], sizes[batch]
        )
        starts, ends = (
            (truth.onset[label], spotted.onset[prediction]),
            (truth.offset[label], spotted.offset[prediction]),
        )
        overlap = np.minimum(*ends) - np.maximum(*starts) + 1
        union = np.maximum(*ends) - np.minimum(*starts) + 1
        keep = overlap * bottom >= union * top
        if same_type:
            keep &= truth.kind[label] == spotted.kind[prediction]
        labels.append(label[keep])
        predictions.append(prediction[keep])
    return np.concatenate(labels), np.concatenate(predictions)


def one_to_one(labels: Ints, predictions: Ints, videos: Ints, priority: NDArray[np.float64]) -> Ints:
    """A maximum matching of the pairs: for each label, its prediction or -1. `videos` gives each label's.

    Predictions join from the highest `priority` down and none is ever dropped again, so the matching is also
    a maximum one for the predictions above any threshold.
    """
    # The other labels of its video cannot take all of a label's best options, so it needs no more than those.
    order = np.lexsort((-priority[predictions], labels))
    labels, predictions = labels[order], predictions[order]
    needed = np.arange(len(labels)) - np.searchsorted(labels, labels) < np.bincount(videos)[videos[labels]]
    labels, predictions = labels[needed], predictions[needed]

    claims = np.full(len(videos), -1, dtype=np.int64)
    alone = (np.bincount(labels)[labels] == 1) & (np.bincount(predictions)[predictions] == 1)
    claims[labels[alone]] = predictions[alone]
    options: dict[int, list[int]] = defaultdict(list)
    for label, prediction in zip(labels[~alone].tolist(), predictions[~alone].tolist(), strict=True):
        options[prediction].append(label)
    owner: dict[int, int] = {}
    exhausted: set[int] = set()
    for prediction in sorted(options, key=lambda at: (-priority[at], at)):
        _augment(prediction, options, owner, exhausted)
    claims[list(owner)] = list(owner.values())
    return claims


def _augment(start: int, options: dict[int, list[int]], owner: dict[int, int], exhausted: set[int]) -> None:
    """Give `start` a label, moving earlier predictions if need be. No failed search is repeated."""
    reached_from: dict[int, int] = {}
    held: dict[int, int] = {}
    queue = deque([start])
    while queue:
        prediction = queue.popleft()
        for label in options[prediction]:
            if label in reached_from or label in exhausted:
                continue
            reached_from[label] = prediction
            if label not in owner:
                while (taker := reached_from[label]) != start:
                    owner[label], label = taker, held[taker]
                owner[label] = start
                return
            held[owner[label]] = label
            queue.append(owner[label])
    exhausted.update(reached_from)


def touches(truth: Spans, spotted: Spans) -> Flags:
    """Whether each prediction shares a frame with any label."""
    reach = np.maximum.accumulate(np.append(np.iinfo(np.int64).min, truth.position(truth.offset)))
    started = np.searchsorted(truth.position(truth.onset), spotted.position(spotted.offset), "right")
    return np.asarray(reach[started] >= spotted.position(spotted.onset))
