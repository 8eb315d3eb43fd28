"""What was found of each dataset, and what is doubtful about it. Nothing is changed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from megc_bench.datasets.labels import TYPES, Clip, Interval, Labels, SpottingLabels, Video
from megc_bench.datasets.library import LabelsNotFoundError
from megc_bench.datasets.manifest import NAMES, Manifest, manifest
from megc_bench.datasets.subsets import items_of, key_of, narrow
from megc_bench.errors import FootageError, InputError
from megc_bench.evaluation.selection import Selection, task_of


@dataclass(frozen=True)
class Finding:
    item: str
    problem: str
    detail: str


@dataclass
class Audit:
    """`status` is found, built in, not found or unreadable. `counts` lacks what cannot be counted."""

    dataset: str
    title: str
    task: str
    status: str
    how_to_get: str = ""
    licence: str = ""
    citation: str = ""
    source: str = ""
    edition: str = ""
    counts: dict[str, int] = field(default_factory=dict)
    expected: dict[str, int] = field(default_factory=dict)
    with_frames: int = 0
    missing: list[str] = field(default_factory=list)
    """The videos or clips whose frames were not found."""
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def audit(selection: Selection) -> list[Audit]:
    """The datasets that are named, or else all. Frame folders are listed, and their images not decoded."""
    library = selection.library
    files = {
        labels.dataset: labels
        for each in selection.datasets
        if each not in NAMES
        for labels in library.open(each)
    }
    wanted = [*(str(each) for each in selection.datasets if each in NAMES), *files] or [
        *NAMES,
        *library.given,
    ]
    audits, loaded = {}, []
    for name in dict.fromkeys(wanted):
        classes = selection.classes if name in NAMES and manifest(name).classes else None
        try:
            loaded.append(files.get(name) or library.load(name, classes))
            facts = manifest(name) if name in NAMES else Manifest(name, task_of(loaded[-1]), "", "", "")
            status, notes = (
                "built in" if name.startswith("synthetic") and name in NAMES else "found",
                facts.faults,
            )
        except InputError as error:
            facts = manifest(name)
            status = "not found" if isinstance(error, LabelsNotFoundError) else "unreadable"
            notes = library.unreadable if isinstance(error, LabelsNotFoundError) else [str(error)]
            notes = [
                *notes,
                *["Its frames are in the data folder, but not its labels."] * library.has_footage(name),
            ]
        audits[name] = Audit(
            name, facts.title, facts.task, status, facts.how_to_get, facts.licence, facts.citation
        )
        audits[name].expected, audits[name].notes = facts.expected, list(notes)
    archives = [str(path) for path in library.survey.archives] if library.survey else []
    for labels in narrow(loaded, selection.subjects, selection.videos):
        found = audits[labels.dataset]
        _examine(labels, found, selection.type)
        if found.missing and archives:
            found.notes.append(
                f"Missing frames may be in archives that are not unpacked: {', '.join(archives[:10])}."
            )
    return list(audits.values())


def _examine(labels: Labels, found: Audit, kind: str | None) -> None:
    items = items_of(labels)
    found.source, found.edition = labels.source, labels.edition
    found.notes += labels.notes
    found.missing = [
        key_of(item) for item in items if not item.footage or not (item.footage.path or item.footage.scene)
    ]
    found.with_frames = len(items) - len(found.missing)
    lengths = {key_of(item): _length(item, found.findings) for item in items}
    if isinstance(labels, SpottingLabels):
        found.counts = {"subjects": len({item.subject for item in items}), "videos": len(items)}
        if all(lengths.values()):
            found.counts["frames"] = sum(filter(None, lengths.values()))
        for name in TYPES:
            found.counts[name] = sum(
                label.type == name for video in labels.videos for label in video.intervals
            )
        for video in labels.videos:
            found.findings += [
                doubt.finding for doubt in _doubts(video, lengths[video.id]) if kind in (None, doubt.type)
            ]
        return
    everything = (*labels.clips, *labels.outside)
    found.counts = {
        "subjects": len({clip.subject for clip in everything}),
        "labelled": len(everything),
        "clips": len(items),
    }
    found.counts |= {
        f"class {name}": sum(clip.emotion == name for clip in labels.clips) for name in labels.classes
    }
    if with_landmarks := sum(bool(clip.footage and clip.footage.landmarks) for clip in labels.clips):
        found.counts["with landmarks"] = with_landmarks
    for clip in labels.clips:
        if clip.numbers and not 1 <= (clip.apex or 0) <= clip.numbers[1] - clip.numbers[0] + 1:
            problem = "no apex" if clip.apex is None else "apex outside its interval"
            found.findings.append(Finding(clip.key, problem, "frames {} to {}".format(*clip.numbers)))


def _length(item: Video | Clip, findings: list[Finding]) -> int | None:
    """The frames that are there, or else those that the labels give."""
    listed = item.frames if isinstance(item, Video) else None
    if not item.footage or not item.footage.path:
        return listed
    from megc_bench.vision.sources import open_footage

    try:
        length = len(open_footage(item.footage, key_of(item), from_start=isinstance(item, Video)))
    except FootageError as error:
        findings.append(Finding(key_of(item), "missing or unreadable frames", str(error)))
        return listed
    if listed and length != listed:
        problem = "missing frames" if length < listed else "extra frames"
        findings.append(Finding(key_of(item), problem, f"{length} found, {listed} expected"))
    return length


class _Doubt(NamedTuple):
    type: str
    finding: Finding


def _doubts(video: Video, length: int | None) -> Iterator[_Doubt]:
    def text(label: Interval) -> str:
        return f"{label.type} {label.onset} to {label.offset}"

    furthest: Interval | None = None
    for label in sorted(video.intervals, key=lambda label: label.onset):
        problems = {}
        if label.apex is not None and not label.onset <= label.apex <= label.offset:
            problems["apex outside its interval"] = f", apex {label.apex}"
        if label.onset < 1:
            problems[f"onset {label.onset}"] = ""
        if length and label.offset > length:
            problems["past the end"] = f", in {length} frames"
        if furthest and label.onset <= furthest.offset:
            problems["overlapping"] = f", with {text(furthest)}"
        if not furthest or label.offset > furthest.offset:
            furthest = label
        for problem, more in problems.items():
            yield _Doubt(label.type, Finding(video.id, problem, text(label) + more))
