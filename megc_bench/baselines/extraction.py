"""Every recording's features: from the cache, or shared out among the workers."""

import heapq
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from megc_bench.baselines import cache
from megc_bench.baselines.interface import Features, Method, Recording
from megc_bench.baselines.registry import explain
from megc_bench.baselines.workers import Crashed, Workers, report
from megc_bench.errors import FootageError, InputError
from megc_bench.paths import cache_dir
from megc_bench.vision.frames import Frames, Grey, Points

T = TypeVar("T")

_SHORTEST_PART_SECONDS = 4  # each part finds the face again, and reads frames to either side


@dataclass(frozen=True)
class Failed:
    """Stands in for the result of a step that went wrong on one recording."""

    reason: str


def attempt(step: Callable[[], T]) -> T | Failed:
    """Run a step on one recording. Only bad input that no recording could escape is raised."""
    try:
        return step()
    except FootageError as error:
        return Failed(str(error))
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        return Failed(explain(error))


class _Watched(Frames):
    """Frames that report how far into `part` they have been read."""

    def __init__(self, frames: Frames, part: range) -> None:
        self._frames, self._part = frames, part
        self.name, self.fps, self.cropped, self.notes = frames.name, frames.fps, frames.cropped, frames.notes

    def __len__(self) -> int:
        return len(self._frames)

    def read(self, start: int = 0, stop: int | None = None, step: int = 1, shrink: int = 1) -> Iterator[Grey]:
        indices = range(len(self))[start:stop:step]
        for index, picture in zip(indices, self._frames.read(start, stop, step, shrink), strict=True):
            if index in self._part and len(indices) > 1:
                report(index - self._part.start)
            yield picture

    def fingerprint(self) -> str:
        return self._frames.fingerprint()

    def own_landmarks(self, index: int) -> Points | None:
        return self._frames.own_landmarks(index)

    def times(self) -> NDArray[np.float64]:
        return self._frames.times()


def _features(method: Method, recording: Recording) -> Features:
    part = recording.part or range(len(recording.frames))
    given: Any = method.features(replace(recording, frames=_Watched(recording.frames, part)))
    who = f"{type(method).__name__}.features"
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise InputError(f"{who} must return a dict of arrays by name, not {type(given).__name__}.")
    features = {name: np.asarray(value) for name, value in given.items()}
    for name, array in features.items():
        if array.dtype.hasobject:
            raise InputError(f"{who} gave Python objects for {name!r}. Return an array of numbers or text.")
        if method.splittable and array.shape[:1] != (len(part),):
            raise InputError(
                f"{who} gave {name!r} of shape {array.shape} for {len(part)} frames of {recording.id}. "
                "A splittable method returns one row for each frame of `recording.part`."
            )
    return features


def share_out(
    lengths: Mapping[str, int], shortest: Mapping[str, int], workers: int
) -> list[tuple[str, range]]:
    """Stretches of frames, longest video first, cut only where a worker would otherwise finish late.

    `shortest` is the least that a part of each video may hold.
    """
    share = -(-sum(lengths.values()) // workers)
    loads = [0] * workers
    parts = []
    for key in sorted(lengths, key=lambda key: -lengths[key]):
        start, length = 0, lengths[key]
        while True:
            room = max(share - loads[0], shortest[key])
            stop = start + room if length - start - room >= shortest[key] else length
            parts.append((key, range(start, stop)))
            heapq.heapreplace(loads, loads[0] + stop - start)
            if (start := stop) == length:
                break
    return parts


@dataclass
class Extraction:
    """One method's pass over some recordings. `progress` takes the number of frames done so far."""

    method: Method
    recordings: Mapping[str, Recording]
    fingerprints: Mapping[str, str]
    progress: Callable[[int], None]
    notes: list[str] = field(default_factory=list)

    def run(self, hire: Callable[[list[Recording]], Workers]) -> Iterator[tuple[str, Features | Failed]]:
        """Yield each recording's features as they come. `hire` gives workers for those not in the cache."""
        prefix = cache.method_key(self.method)
        needed, done = {}, 0
        for key, recording in self.recordings.items():
            cached = None if prefix is None else cache.load(prefix + self.fingerprints[key])
            if cached is None:
                needed[key] = recording
            else:
                done += len(recording.frames)
                yield key, cached
        self.progress(done)
        if reused := len(self.recordings) - len(needed):
            self.notes.append(f"The features of {reused} of {len(self.recordings)} came from the cache.")
        if not needed:
            return
        for key, features in self._compute(needed, hire(list(needed.values())), done):
            if prefix is not None and not isinstance(features, Failed):
                try:
                    cache.store(prefix + self.fingerprints[key], features)
                except OSError as error:
                    self.notes.append(
                        f"Cannot write to the cache in {cache_dir()} ({error.strerror}), so this run could "
                        "not resume. Set MEGC_BENCH_CACHE to a folder that can be written."
                    )
            yield key, features

    def _compute(
        self, needed: Mapping[str, Recording], workers: Workers, done: int
    ) -> Iterator[tuple[str, Features | Failed]]:
        lengths = {key: len(recording.frames) for key, recording in needed.items()}
        shortest = {
            key: max(1, round(_SHORTEST_PART_SECONDS * recording.frames.fps))
            if self.method.splittable
            else max(1, lengths[key])
            for key, recording in needed.items()
        }
        parts = share_out(lengths, shortest, workers.count)
        calls = []
        pieces: dict[str, dict[int, Any]] = {key: {} for key in needed}
        for place, (key, part) in enumerate(parts):
            recording = replace(needed[key], part=part if self.method.splittable else None)
            calls.append(partial(attempt, partial(_features, self.method, recording)))
            pieces[key][place] = None
        reached = [0] * len(parts)

        def watch(place: int, count: int) -> None:
            nonlocal done
            if count > reached[place]:
                done, reached[place] = done + count - reached[place], count
                self.progress(done)

        for place, result in workers.run(calls, watch):
            key, part = parts[place]
            pieces[key][place] = Failed(result.reason) if isinstance(result, Crashed) else result
            if None not in pieces[key].values():
                yield key, _joined(list(pieces.pop(key).values()))
            watch(place, len(part))


def _joined(pieces: list[Any]) -> Features | Failed:
    for piece in pieces:
        if isinstance(piece, Failed):
            return piece
    if len(pieces) == 1:
        return dict(pieces[0])
    return attempt(lambda: {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]})
