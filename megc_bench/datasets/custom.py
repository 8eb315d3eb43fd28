"""A user's own dataset, or an organiser's own labels, as one table."""

import posixpath
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from megc_bench.datasets.clips import assemble
from megc_bench.datasets.ids import loose, loose_subject, stem
from megc_bench.datasets.labels import (
    Clip,
    Footage,
    Interval,
    Labels,
    RecognitionLabels,
    SpottingLabels,
    Video,
)
from megc_bench.datasets.long_videos import long_video, read_apex, read_type
from megc_bench.datasets.manifest import NAMES, known_name, manifest
from megc_bench.errors import InputError
from megc_bench.tables.cells import fold, is_blank, unguard, word
from megc_bench.tables.columns import Table, find_table
from megc_bench.tables.sheets import Sheet

SPOTTING = ("file", "subject", "type", "onset", "offset")
RECOGNITION = ("file", "subject", "emotion")


def read(sheet: Sheet, path: Path) -> list[Labels]:
    """One dataset named after the file, or those of its `dataset` column. Empty for another sort of sheet."""
    name = f"{path.stem}-own" if known_name(path.stem) or path.stem == "all" else path.stem
    optional = ("subject", "dataset", "apex", "fps", "frames")
    if table := find_table(sheet, ("file", "type", "onset", "offset"), optional):
        table.required = ("file", "type")
        return [*_spotting(table, name, path.parent)]
    if table := find_table(sheet, RECOGNITION, ("fps",)):
        return [_recognition(table, name, path.parent)]
    return []


def names_files(sheet: Sheet) -> bool:
    """Whether a header has the `file` and `subject` of a user's table, whatever its files are named like."""
    return any({"file", "subject"} <= set(map(word, row)) for _, row in sheet.head[:20])


def _footage(folder: Path, file: str, fps: float | None) -> Footage | None:
    path = (folder / unguard(file).replace("\\", "/")).absolute()
    try:
        return Footage(path, fps) if path.exists() else None
    except OSError:
        return None


def _fps(table: Table, row: int, text: str) -> float | None:
    if is_blank(text):
        return None
    if (fps := table.number(row, "fps", text, small=True)) <= 0:
        raise table.sheet.error(row, f"fps {text} is not above 0. Give the frames a second")
    return fps


def _subjects(spellings: set[str]) -> dict[str, str]:
    """One spelling a person, lest `S1` and `s01` fall on both sides of a fold."""
    chosen = {loose_subject(text): unguard(text) for text in sorted(spellings, reverse=True)}
    return {text: chosen[loose_subject(text)] for text in spellings}


def _recognition(table: Table, name: str, folder: Path) -> RecognitionLabels:
    records = list(table.records(*RECOGNITION, "fps"))
    subjects = _subjects({subject for _, (_, subject, _, _) in records})
    rows = []
    for row, (file, subject, emotion, fps) in records:
        for title, text in zip(RECOGNITION, (file, subject, emotion), strict=True):
            if is_blank(text) and (title, fold(text)) != ("emotion", "none"):
                raise table.sheet.error(row, f"{title} is empty. Fill it in, or remove the row")
        footage = _footage(folder, file, _fps(table, row, fps))
        rows.append((row, Clip(subjects[subject], stem(file), class_name(emotion), footage=footage)))
    return assemble(name, table, rows, "10-fold")


def class_name(text: str) -> str:
    return loose(text).rstrip(".")


@dataclass
class _Listed:
    """The rows of one video so far."""

    row: int
    id: str
    file: str
    subject: str
    numbers: dict[str, float] = field(default_factory=dict)
    intervals: list[Interval] = field(default_factory=list)


def _spotting(table: Table, name: str, folder: Path) -> list[SpottingLabels]:
    sheet = table.sheet
    datasets: dict[str, dict[str, _Listed]] = defaultdict(dict)
    for row, (dataset, file, subject, kind, onset, apex, offset, fps, frames) in table.records(
        "dataset", "file", "subject", "type", "onset", "apex", "offset", "fps", "frames"
    ):
        if is_blank(file) or ("subject" in table.columns and is_blank(subject)):
            raise sheet.error(row, "the file or the subject is empty. Fill in both on every row")
        video, dataset = stem(file), known_name(dataset) or unguard(dataset) or name
        if dataset in ("casme-sq", "samm-lv") and "_" in video and (shaped := long_video(video)):
            video, subject = shaped[1], shaped[1].split("_")[0]
        # 1.mp4 and 01.mp4 are two files, but the bare ids 1 and 01 are one video.
        spelling = loose if stem(file) == unguard(file) or dataset in NAMES else fold
        file = posixpath.normpath(unguard(file).replace("\\", "/"))
        listed = datasets[dataset].setdefault(spelling(video), _Listed(row, video, file, subject or video))
        if spelling(file) != spelling(listed.file) or loose_subject(subject or video) != loose_subject(
            listed.subject
        ):
            raise sheet.error(
                row,
                f"video {video!r} has another file or subject on row {listed.row}. "
                "A video's id is its file's stem, so give each video its own",
            )
        given = {
            "fps": _fps(table, row, fps),
            "frames": None if is_blank(frames) else table.frame(row, "frames", frames),
        }
        for title, value in given.items():
            if value is not None and listed.numbers.setdefault(title, value) != value:
                raise sheet.error(
                    row, f"video {video!r} has another {title} on an earlier row. Make them agree"
                )
        if not (is_blank(kind) and is_blank(onset) and is_blank(offset)):
            first, last = table.interval(row, onset, offset)
            listed.intervals.append(Interval(read_type(table, row, kind), first, last, read_apex(apex)))
    if not datasets:
        raise InputError(f"{sheet.name}: has no rows under its header. Add one for each expression.")
    return [
        _dataset(dataset, list(videos.values()), table, folder)
        for dataset, videos in sorted(datasets.items())
    ]


def _dataset(name: str, listed: list[_Listed], table: Table, folder: Path) -> SpottingLabels:
    subjects = _subjects({entry.subject for entry in listed})
    videos = []
    for entry in sorted(listed, key=lambda entry: entry.id):
        fps = entry.numbers.get("fps") or (manifest(name).fps if known_name(name) else None)
        intervals = tuple(sorted(entry.intervals, key=lambda label: (*label[1:3], label.type)))
        frames = int(entry.numbers.get("frames", 0)) or None
        videos.append(
            Video(
                entry.id, subjects[entry.subject], intervals, frames, _footage(folder, entry.file, fps), fps
            )
        )
    rates = {video.fps for video in videos}
    fps = rates.pop() if len(rates) == 1 else None
    return SpottingLabels(name, tuple(videos), fps, table.sheet.name, notes=tuple(table.notes))
