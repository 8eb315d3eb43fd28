"""The page that `score --report` writes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from megc_bench.datasets.manifest import title
from megc_bench.evaluation.entries import Evaluation
from megc_bench.evaluation.spotting import SpottingEvaluation
from megc_bench.reports.pages import page
from megc_bench.reports.results import Detail
from megc_bench.reports.scores import scores
from megc_bench.scoring.diagnosis import causes, diagnose
from megc_bench.scoring.matching import Spans
from megc_bench.scoring.spotting import Counts
from megc_bench.scoring.trial import Trial

_WIDTH = 2000
_LANE = 7


class Timeline(NamedTuple):
    """`paths` holds SVG path data by CSS class."""

    video: str
    frames: int
    counts: Counts
    paths: dict[str, str]


def _bars(spans: Spans, frames: int, top: int) -> str:
    """A lane for each type. Bars that start on one pixel are drawn once, which bounds the page's size."""
    left = np.clip((spans.onset - 1) * _WIDTH // frames, 0, _WIDTH - 3)
    width = np.clip(spans.length * _WIDTH // frames, 3, _WIDTH)
    lane = top + np.maximum(spans.kind, 0) * (2 * _LANE + 6)
    widest = dict(sorted(zip(zip(left.tolist(), lane.tolist(), strict=True), width.tolist(), strict=True)))
    return "".join(f"M{x} {y}h{w}v{_LANE}h-{w}z" for (x, y), w in widest.items())


def timelines(trial: Trial) -> Iterator[Timeline]:
    found, wrong = trial.claims >= 0, causes(trial) >= 0
    layers = {
        "found": (trial.truth[found], 1),
        "missed": (trial.truth[~found], 1),
        "wrong": (trial.spotted[wrong], 2 + _LANE),
        "right": (trial.spotted[~wrong], 2 + _LANE),
    }
    for at, video in enumerate(trial.labels.videos):
        own = {
            name: (spans[np.arange(*np.searchsorted(spans.video, [at, at + 1]))], top)
            for name, (spans, top) in layers.items()
        }
        frames = video.frames or max(int(spans.offset.max(initial=1)) for spans, _ in own.values())
        paths = {name: _bars(spans, frames, top) for name, (spans, top) in own.items() if len(spans)}
        yield Timeline(video.id, frames, Counts(*trial.counts[at].sum(axis=0).tolist()), paths)


def report(evaluation: Evaluation, name: str, detail: Detail) -> str:
    """`name` says what was scored."""
    tables = scores(evaluation, replace(detail, per_item=False, diagnose=False, confusion=False)).tables
    spotting, recognition = [], []
    if isinstance(evaluation, SpottingEvaluation):
        spotting = [
            (title(t.labels.dataset), diagnose(t), timelines(t))
            for t in evaluation.trials
            if not detail.totals_only
        ]
    elif not detail.totals_only:
        recognition = [
            (title(result.dataset), result.classes, result.confusion.tolist())
            for result in evaluation.results
        ]
    return page(
        "report.html", name=name, tables=tables, spotting=spotting, recognition=recognition, width=_WIDTH
    )
