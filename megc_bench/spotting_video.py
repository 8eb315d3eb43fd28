"""Spotting in one recording that has no labels."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from megc_bench.baselines import cache, inputs, predictions, registry
from megc_bench.baselines.extraction import Extraction, Failed, attempt
from megc_bench.baselines.interface import Features, Method, Recording, Spot, Spotter
from megc_bench.baselines.region_flow import RegionFlow
from megc_bench.baselines.workers import LocalWorkers, ThisProcess, Workers, check_jobs
from megc_bench.datasets.ids import stem
from megc_bench.datasets.labels import ExpressionType
from megc_bench.errors import FootageError, InputError
from megc_bench.submissions.records import SpottingRow
from megc_bench.vision.frames import Frames, Grey
from megc_bench.vision.sources import open_frames

_FEW_FRAMES = 3600
"""A shorter video is done before workers would have paid for their start."""


class Expression(NamedTuple):
    """Frames count from 1 and include both ends. Times are those frames', in seconds from the first."""

    type: ExpressionType
    onset: int
    apex: int | None
    offset: int
    start: float
    end: float
    confidence: float | None
    region: str


@dataclass(frozen=True)
class Spotted:
    """What `spot` found. It iterates over its intervals, which are in order."""

    video: str
    intervals: list[Expression]
    no_face: list[tuple[int, int]]
    """The first and last frame of each stretch with no face. Only region flow tells."""
    notes: list[str]
    frames: Frames = field(repr=False)
    signals: Mapping[str, NDArray[Any]] = field(repr=False)
    """The method's own measures, one value a frame."""
    places: NDArray[Any] | None = field(default=None, repr=False)
    """For each frame, the point between the eyes and their distance, in pixels. Only region flow tells."""

    def __iter__(self) -> Iterator[Expression]:
        return iter(self.intervals)

    def __len__(self) -> int:
        return len(self.intervals)

    def __getitem__(self, index: int) -> Expression:
        return self.intervals[index]

    def rows(self, dataset: str = "") -> list[SpottingRow]:
        """The intervals as the rows of a submission."""
        return [SpottingRow(dataset, self.video, e.type, e.onset, e.offset, e.confidence) for e in self]

    def picture(self, frame: int) -> Grey:
        """A frame, counted from 1, cut down to the face where its place is known."""
        picture = self.frames[frame - 1]
        x, y, unit = (0, 0, 0) if self.places is None else self.places[frame - 1]
        edges = y - 0.9 * unit, y + 1.9 * unit, x - 1.25 * unit, x + 1.25 * unit
        top, bottom, left, right = (max(0, round(edge)) for edge in edges)
        face = picture[top:bottom, left:right]
        return face if face.size else picture


def spot(
    source: str | Path | NDArray[Any] | Frames,
    *,
    baseline: str | Method = "region-flow",
    fps: float | None = None,
    settings: Mapping[str, object] | None = None,
    landmarks: str | Path | None = None,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Spotted:
    """Find the expressions in a video file, a folder of numbered images, or an array of grey or RGB frames.

    The last two need `fps`. `landmarks` is the path of dlib's model. `jobs` defaults to every core for a
    long file or folder. `progress` is given the frames done and their total.
    """
    method, name = registry.make(baseline, settings=settings), registry.name_of(baseline)
    if not isinstance(method, Spotter):
        raise InputError(f"{name} recognizes clips. Name a spotter, such as region-flow.")
    if predictions.learns(method):
        raise InputError(f"{name} learns from labels. Run it on a dataset with `megc-bench run-baseline`.")
    check_jobs(jobs)
    frames = open_frames(source, fps)
    on_disk = isinstance(source, str | Path)
    video_id = stem(str(Path(source).absolute())) if isinstance(source, str | Path) else "frames"
    video = Recording(
        "", video_id, video_id, frames, model=inputs.model_at_hand(Path(landmarks) if landmarks else None)
    )
    if jobs is None and not (on_disk and len(frames) > _FEW_FRAMES):
        jobs = 1
    notes = list(frames.notes)
    features = _features(method, video, jobs, progress, notes) if inputs.has_features(method) else {}
    intervals = _expressions(method, name, features, video)

    notes += method.notes(features, video)
    if isinstance(method, RegionFlow):
        no_face, places = method.no_face(features, video), method.faces(features, video)["place"]
        return Spotted(video_id, intervals, no_face, notes, frames, method.signals(features, video), places)
    signals = {
        key: array
        for key, array in features.items()
        if array.shape == (len(frames),) and array.dtype.kind in "iuf"
    }
    return Spotted(video_id, intervals, [], notes, frames, signals)


def _features(
    method: Spotter,
    video: Recording,
    jobs: int | None,
    progress: Callable[[int, int], None] | None,
    notes: list[str],
) -> Features:
    def tell(done: int) -> None:
        if progress:
            progress(done, len(video.frames))

    workers: Workers = LocalWorkers(jobs) if jobs != 1 and method.splittable else ThisProcess()
    extraction = Extraction(method, {video.id: video}, {video.id: cache.recording_key(video)}, tell, notes)
    with closing(workers):
        features = dict(extraction.run(lambda _: workers))[video.id]
    if isinstance(features, Failed):
        raise FootageError(features.reason)
    return features


def _expressions(method: Spotter, name: str, features: Features, video: Recording) -> list[Expression]:
    spots = attempt(lambda: list(method.spot(features, video)))
    if isinstance(spots, Failed):
        raise FootageError(spots.reason)
    times = video.frames.times()
    found = []
    for given in spots:
        *_, kind, onset, offset, score = predictions.checked_row(given, video, name)
        apex, region = Spot(*given)[4:]
        if offset > len(times) or not (apex is None or onset <= apex <= offset):
            raise InputError(
                f"{name}.spot gave {given!r}, but it must hold its apex and end by frame {len(times)}."
            )
        start, end = np.round(times[[onset - 1, offset - 1]], 6).tolist()
        apex = None if apex is None else int(apex)
        found.append(Expression(kind, onset, apex, offset, start, end, score, str(region)))
    return sorted(found, key=lambda expression: (expression.onset, expression.offset))
