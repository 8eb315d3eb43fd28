"""Running a spotter or a recognizer over a dataset: labels in, the rows of a submission out."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from megc_bench.baselines import cache, inputs, predictions, registry
from megc_bench.baselines.extraction import Extraction, Failed, attempt
from megc_bench.baselines.interface import Features, Method, Recognizer, Recording, Spotter
from megc_bench.baselines.workers import Call, Crashed, LocalWorkers, ThisProcess, Workers, check_jobs
from megc_bench.datasets.labels import TYPES, ExpressionType, Footage, Labels, RecognitionLabels, Video
from megc_bench.errors import InputError, suggest
from megc_bench.scoring.protocols import PROTOCOLS, Fold, folds
from megc_bench.submissions.records import RecognitionRow, SpottingRow
from megc_bench.vision.folders import LandmarkFrames

Progress = Callable[[int, int], None]

# Work below these sizes is over before a worker has started.
_FEW_FRAMES = 600
_FEW_BYTES = 100_000_000
_FEW_SECONDS = 3.0


class Failure(NamedTuple):
    """A video's id or a clip's key, and why it could not be processed."""

    item: str
    reason: str


@dataclass(frozen=True)
class Run:
    """Rows in the order of the labels. A failed video has none, and a failed clip an empty prediction."""

    rows: list[Any]
    """All SpottingRow, or all RecognitionRow."""
    failures: list[Failure]
    notes: list[str]


def run_baseline(
    method: str | Method,
    labels: Labels,
    *,
    protocol: str | None = None,
    settings: Mapping[str, object] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    landmarks: Path | None = None,
    types: Sequence[ExpressionType] = TYPES,
    progress: Progress | None = None,
) -> Run:
    """Run a method on every video or clip. `progress` is given the frames done and their total.

    `jobs` defaults to every core. A method object with `jobs=1` runs in this process, for a debugger.
    """
    job = _Job(method, labels, protocol, settings, jobs, scheduler, landmarks, types, progress)
    return job.run([{}])[0]


def sweep(
    method: str | Method, labels: Labels, key: str, values: Sequence[str], **same: Any
) -> dict[str, Run]:
    """A run for each value of one parameter. Values that leave `cache_key` alone share one pass."""
    if not values:
        raise InputError(f"There are no values of {key} to sweep over.")
    runs = _Job(method, labels, **same).run([{key: value} for value in values])
    return dict(zip(values, runs, strict=True))


def check(method: str | Method, labels: Labels, **same: Any) -> None:
    """Raise InputError for whatever would stop `run_baseline` before its work. Reads no frame."""
    _Job(method, labels, **same)


@dataclass
class _Job:
    method: str | Method
    labels: Labels
    protocol: str | None = None
    settings: Mapping[str, object] | None = None
    jobs: int | None = None
    scheduler: str | None = None
    landmarks: Path | None = None
    types: Sequence[ExpressionType] = TYPES
    progress: Progress | None = None
    notes: list[str] = field(default_factory=list, init=False)
    workers: Workers | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.name = registry.name_of(self.method)
        self.made = self._make({})
        self.labels = inputs.without_absent_extras(self.made, self.labels, self.notes)
        self.items = inputs.by_key(self.labels)
        clips = isinstance(self.labels, RecognitionLabels)
        if clips != isinstance(self.made, Recognizer):
            does, holds = ("spots in long videos", "clips") if clips else ("recognizes clips", "long videos")
            raise InputError(f"{self.name} {does}, but {self.labels.dataset} holds {holds}.")
        check_jobs(self.jobs)
        if self.scheduler and find_spec("distributed") is None:
            raise InputError("--scheduler needs Dask. Run `pip install 'megc-bench[dask]'`.")
        if not self.types or not set(self.types) <= set(TYPES):
            raise InputError(f"The types must be among {', '.join(TYPES)}, not {self.types!r}.")
        if self.protocol is not None and self.protocol not in PROTOCOLS:
            raise InputError(f"Unknown protocol {self.protocol!r}. {suggest(self.protocol, PROTOCOLS)}")
        inputs.check_footage(self.made, self.name, self.labels)
        self.folds = self._folds()
        self.model = inputs.landmark_model(self.made, self.labels, self.landmarks)

    def _make(self, change: Mapping[str, object]) -> Method:
        return registry.make(self.method, self.labels.dataset, {**(self.settings or {}), **change})

    def _folds(self) -> list[Fold]:
        if isinstance(self.made, Spotter):
            if not predictions.learns(self.made):
                if self.protocol:
                    self.notes.append(f"{self.name} does not learn, so the protocol plays no part.")
                return []
            if self.protocol not in (None, "loso"):
                raise InputError(f"A spotter that learns is trained by loso, not {self.protocol}.")
        split = folds(self.labels, self.protocol)
        for fold in split:
            if missing := self._untaught(fold.train, fold.test):
                raise InputError(
                    f"Fold {fold.number} of {self.labels.dataset} has no training clip of class {missing}: "
                    f"all are in its test set (subjects {', '.join(fold.test_subjects)}). "
                    "Add clips of that class from other subjects, or leave the class out."
                )
        return split

    def _untaught(self, train: Sequence[str], test: Sequence[str]) -> str:
        """The classes that are tested and not trained on."""
        if not isinstance(self.labels, RecognitionLabels):
            return ""
        emotion = {clip.key: clip.emotion for clip in self.labels.clips}
        return ", ".join(map(repr, sorted({emotion[key] for key in test} - {emotion[key] for key in train})))

    def _hire(self, small: bool) -> Workers:
        """The workers, which are kept once started. Small work is done here unless some were asked for."""
        if self.workers is None:
            if self.scheduler:
                from megc_bench.baselines.cluster import Cluster

                self.workers = Cluster(self.scheduler)
            elif small or (self.jobs == 1 and not isinstance(self.method, str)):
                return ThisProcess()
            else:
                self.workers = LocalWorkers(self.jobs)
        return self.workers

    def _hire_for(self, recordings: list[Recording]) -> Workers:
        frames = sum(len(each.frames) for each in recordings if not isinstance(each.frames, LandmarkFrames))
        # A plug-in's cost is unknown, and it may crash.
        small = registry.is_built_in(type(self.made)) and frames < _FEW_FRAMES and self.jobs in (None, 1)
        return self._hire(small)

    def run(self, changes: Sequence[Mapping[str, object]]) -> list[Run]:
        variants = [self._make(change) for change in changes]
        try:
            recordings, fingerprints, unopened = self._open()
            outcomes: list[dict[str, Any]] = [dict(unopened) for _ in variants]
            passes: dict[object, list[int]] = {}
            for place, variant in enumerate(variants):
                key = cache.method_key(variant) if inputs.has_features(variant) else ""
                passes.setdefault(place if key is None else key, []).append(place)
            for number, places in enumerate(passes.values()):
                tell = partial(
                    self._tell, number, len(passes), sum(len(r.frames) for r in recordings.values())
                )
                with closing(self._features(variants[places[0]], recordings, fingerprints, tell)) as stream:
                    self._predict([(variants[at], outcomes[at]) for at in places], recordings, stream)
        finally:
            if self.workers is not None:
                self.workers.close()
        return [self._result(outcome) for outcome in outcomes]

    def _tell(self, number: int, passes: int, frames: int, done: int) -> None:
        if self.progress:
            self.progress(number * frames + done, passes * frames)

    def _open(self) -> tuple[dict[str, Recording], dict[str, str], dict[str, Failed]]:
        fps = inputs.labelled_rate(self.labels)
        types = tuple(kind for kind in TYPES if kind in self.types)
        calls, size = [], 0
        for item in self.items.values():
            footage = inputs.footage_for(item, self.made, fps)
            if footage and footage.path and footage.path.is_file():
                size += footage.path.stat().st_size
            if footage and self.scheduler:
                footage = _absolute(footage)
            opening = partial(
                inputs.open_recording, item, footage, self.labels.dataset, fps, types, self.model
            )
            calls.append(partial(attempt, partial(_with_key, opening)))
        opened = dict((self._hire(False) if size > _FEW_BYTES else ThisProcess()).run(calls))

        recordings, fingerprints, unopened, unequal = {}, {}, {}, []
        for place, (key, item) in enumerate(self.items.items()):
            if isinstance(opened[place], Failed | Crashed):
                unopened[key] = Failed(opened[place].reason)
                continue
            recordings[key], fingerprints[key] = opened[place]
            length = len(recordings[key].frames)
            if isinstance(item, Video) and item.frames not in (None, length):
                unequal.append(f"{key} has {length} frames, not {item.frames}")
        if unequal:
            more = f"; and {len(unequal) - 5} more videos" if len(unequal) > 5 else ""
            self.notes.append(f"Lengths differ from the labels': {'; '.join(unequal[:5])}{more}.")
        return recordings, fingerprints, unopened

    def _features(
        self,
        method: Method,
        recordings: Mapping[str, Recording],
        fingerprints: Mapping[str, str],
        tell: Callable[[int], None],
    ) -> Generator[tuple[str, Features | Failed], None, None]:
        if inputs.has_features(method):
            yield from Extraction(method, recordings, fingerprints, tell, self.notes).run(self._hire_for)
        else:
            yield from ((key, {}) for key in recordings)
            tell(sum(len(recording.frames) for recording in recordings.values()))

    def _predict(
        self,
        variants: Sequence[tuple[Method, dict[str, Any]]],
        recordings: Mapping[str, Recording],
        stream: Iterator[tuple[str, Features | Failed]],
    ) -> None:
        """Fill each variant's outcomes. Features are kept only for a method that learns."""
        kept = {}
        for key, features in stream:
            for method, outcome in variants:
                if isinstance(features, Failed):
                    outcome[key] = features
                elif isinstance(method, Spotter) and not self.folds:
                    outcome[key] = predictions.spot(method, features, recordings[key])
                    if not isinstance(outcome[key], Failed):
                        self.notes += method.notes(features, recordings[key])
                else:
                    kept[key] = features
        for method, outcome in variants:
            if kept:
                outcome.update(self._cross_validate(method, recordings, kept))

    def _cross_validate(
        self, method: Method, recordings: Mapping[str, Recording], features: Mapping[str, Features]
    ) -> dict[str, Any]:
        """Each fold's call holds the labels of its training set and no others."""
        items: Mapping[str, Any] = self.items
        outcome: dict[str, Any] = {}
        calls: list[Call] = []
        tested = []
        for fold in self.folds:
            train, test = ([key for key in keys if key in features] for keys in (fold.train, fold.test))
            if not test:
                continue
            if missing := self._untaught(train, test):
                self.notes.append(f"In fold {fold.number}, every training clip of class {missing} failed.")
            if not train or (missing and len({items[key].emotion for key in train}) < 2):
                outcome |= dict.fromkeys(test, Failed(f"Too little is left to train fold {fold.number} on."))
                continue
            given = (fold.number, [features[key] for key in train])
            if isinstance(method, Spotter):
                labels = [
                    tuple(each for each in items[key].intervals if each.type in self.types) for key in train
                ]
                videos = [(features[key], recordings[key]) for key in test]
                calls.append(partial(predictions.spot_fold, method, *given, labels, videos))
            elif isinstance(method, Recognizer) and isinstance(self.labels, RecognitionLabels):
                taught = [items[key].emotion for key in train], [items[key].subject for key in train]
                asked = [features[key] for key in test], self.labels.classes
                calls.append(partial(predictions.recognize_fold, method, *given, *taught, *asked))
            tested.append(test)
        for place, results in self._run_folds(calls):
            crashed = isinstance(results, Crashed)
            failed = [Failed("Its fold crashed a worker, or ran out of memory.")] * len(tested[place])
            outcome.update(zip(tested[place], failed if crashed else results, strict=True))
        return outcome

    def _run_folds(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        """With no workers running, folds run here until those that remain look worth starting some."""
        done = 0
        if self.workers is None and not self.scheduler:
            with closing(ThisProcess().run(calls)) as here:
                start = time.perf_counter()
                for place, result in here:
                    yield place, result
                    done, took, start = place + 1, time.perf_counter() - start, time.perf_counter()
                    # The first fold's time is mostly imports.
                    if place and self.jobs != 1 and took * (len(calls) - done) > _FEW_SECONDS:
                        break
        if done < len(calls):
            yield from ((done + place, result) for place, result in self._hire(False).run(calls[done:]))

    def _result(self, outcome: Mapping[str, Any]) -> Run:
        failed = {key: outcome[key].reason for key in self.items if isinstance(outcome[key], Failed)}
        rows: list[SpottingRow] | list[RecognitionRow]
        if isinstance(self.labels, RecognitionLabels):
            fold_of = {key: fold.number for fold in self.folds for key in fold.test}
            named = {key: "" if key in failed else outcome[key] for key in self.items}
            rows = [
                RecognitionRow(self.labels.dataset, clip.subject, clip.id, named[clip.key], fold_of[clip.key])
                for clip in self.labels.clips
            ]
        else:
            rows = [row for key in self.items if key not in failed for row in outcome[key]]
        return Run(rows, [Failure(*pair) for pair in failed.items()], list(dict.fromkeys(self.notes)))


def _with_key(opening: Callable[[], Recording]) -> tuple[Recording, str]:
    recording = opening()
    return recording, cache.recording_key(recording)


def _absolute(footage: Footage) -> Footage:
    path, landmarks = (each and each.absolute() for each in (footage.path, footage.landmarks))
    return replace(footage, path=path, landmarks=landmarks)
