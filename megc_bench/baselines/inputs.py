"""From labels to the recordings that a method may see, and the checks that come before any work."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from megc_bench.baselines.interface import Method, Recording
from megc_bench.baselines.registry import is_built_in
from megc_bench.datasets.labels import Clip, ExpressionType, Footage, Labels, SpottingLabels, Video
from megc_bench.datasets.manifest import NAMES, manifest
from megc_bench.datasets.subsets import items_of, key_of
from megc_bench.errors import InputError
from megc_bench.vision.faces import find_model
from megc_bench.vision.sources import CLIP_FPS, NoFrames, open_footage

Item = Video | Clip

_MOST_LISTED = 40


class PartlyFoundError(InputError):
    """Its arguments are the problem, and the options that select what was found."""

    def __str__(self) -> str:
        return " ".join(self.args)


def by_key(labels: Labels) -> dict[str, Item]:
    """Videos by id, or clips by key, in the labels' order."""
    return {key_of(item): item for item in items_of(labels)}


def has_features(method: Method) -> bool:
    return type(method).features is not Method.features


def _needs_faces(method: Method) -> bool:
    """Known only of built-ins. A plug-in learns that the model is missing when it first asks for a face."""
    return is_built_in(type(method)) and has_features(method)


def _rate(item: Item, fps: float | None) -> float | None:
    listed = item.fps if isinstance(item, Video) else None
    return (item.footage and item.footage.fps) or listed or fps


def footage_for(item: Item, method: Method, fps: float | None) -> Footage | None:
    """What there is to open, if the method has a use for it."""
    footage = item.footage
    if footage is None or footage.scene is not None:
        return footage
    labels_suffice = isinstance(item, Clip) or (item.frames and _rate(item, fps))
    if labels_suffice and not (method.needs_frames or has_features(method)):
        return None
    if footage.path is not None and footage.path.exists():
        return footage
    return replace(footage, path=None) if footage.landmarks and not method.needs_frames else None


def _usable(item: Item, method: Method, fps: float | None) -> bool:
    if footage_for(item, method, fps) is not None:
        return True
    if method.needs_frames or _needs_faces(method):
        return False
    return isinstance(item, Clip) or bool(item.frames and _rate(item, fps))


def labelled_rate(labels: Labels) -> float | None:
    return labels.fps if isinstance(labels, SpottingLabels) else None


def without_absent_extras(method: Method, labels: Labels, notes: list[str]) -> Labels:
    """Drop the videos that a dataset is known to have with no expression, if they are absent."""
    if not isinstance(labels, SpottingLabels) or labels.dataset not in NAMES:
        return labels
    extras = manifest(labels.dataset).without_expression
    absent = [
        v.id
        for v in labels.videos
        if v.id in extras and not v.intervals and not _usable(v, method, labels.fps)
    ]
    if not absent or len(absent) == len(labels.videos):
        return labels
    notes.append(
        f"Not found, and not run: {', '.join(absent)}. They have no label, but can hold false positives."
    )
    return replace(labels, videos=tuple(video for video in labels.videos if video.id not in absent))


def check_footage(method: Method, name: str, labels: Labels) -> None:
    items = by_key(labels)
    noun = "videos" if isinstance(labels, SpottingLabels) else "clips"
    if not items:
        raise InputError(f"No {noun} of {labels.dataset} are selected.")
    absent = {key: item for key, item in items.items() if not _usable(item, method, labelled_rate(labels))}
    if not absent:
        return
    key, first = next(iter(absent.items()))
    expected = f", expected at {first.footage.path}" if first.footage and first.footage.path else ""
    wanted = "frames" if method.needs_frames or _needs_faces(method) else "length and frame rate"
    problem = (
        f"{name} needs the {wanted} of every selected {noun[:-1]}, and {len(absent)} of the "
        f"{len(items)} {noun} of {labels.dataset} were not found (first: {key}{expected})."
    )
    present = [key for key in items if key not in absent]
    if not present:
        raise InputError(f"{problem} Give --data the folder that holds them, or select others with --videos.")
    subjects = sorted({item.subject for item in items.values()} - {item.subject for item in absent.values()})
    options = [f"--videos {','.join(present)}"] if len(present) <= _MOST_LISTED or not subjects else []
    options += [f"--subjects {','.join(subjects)}"] if subjects else []
    raise PartlyFoundError(problem, f"To run on what is there, add {' or '.join(options)}")


def model_at_hand(named: Path | None) -> Path | None:
    """dlib's model, or None if there is none. One that was named must exist."""
    try:
        return find_model(named)
    except InputError:
        if named:
            raise
        return None


def landmark_model(method: Method, labels: Labels, named: Path | None) -> Path | None:
    """The model's path. Its absence is an error only if it was named, or is sure to be needed."""

    def brings_landmarks(footage: Footage | None) -> bool:
        if footage and footage.scene:
            return open_footage(footage).own_landmarks(0) is not None
        return bool(footage and footage.landmarks)

    model = model_at_hand(named)
    footages = (item.footage for item in items_of(labels))
    if model is None and _needs_faces(method) and not all(map(brings_landmarks, footages)):
        return find_model()  # which raises, and gives the cure
    return model


def open_recording(
    item: Item,
    footage: Footage | None,
    dataset: str,
    fps: float | None,
    types: Sequence[ExpressionType],
    model: Path | None,
) -> Recording:
    long = isinstance(item, Video)
    if footage is None:
        length = (item.frames or 0) if isinstance(item, Video) else 0
        frames = NoFrames(length, _rate(item, fps) or CLIP_FPS, item.id)
        return Recording(dataset, item.id, item.subject, frames, tuple(types), model=model)
    opened = open_footage(replace(footage, fps=_rate(item, fps)), key_of(item), from_start=long)
    apex = item.apex - 1 if isinstance(item, Clip) and item.apex and 0 < item.apex <= len(opened) else None
    return Recording(dataset, item.id, item.subject, opened, tuple(types), apex, model=model)
