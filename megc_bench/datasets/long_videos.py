"""What the two long-video datasets share: their ids, and the organisers' listings."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from megc_bench.datasets.ids import expression_type, loose, loose_subject, stem
from megc_bench.datasets.labels import ExpressionType, Footage, Interval, SpottingLabels, Video
from megc_bench.datasets.manifest import manifest
from megc_bench.datasets.survey import Survey
from megc_bench.tables.cells import fold, is_number, number
from megc_bench.tables.columns import Table
from megc_bench.tables.sheets import Sheet


def casme_id(video: str, subject: str = "") -> str | None:
    """`15_0401` from any spelling, or None. Raises ValueError for a subject that does not fit its video."""
    facts = manifest("casme-sq")
    name = loose(stem(video))
    if named := re.fullmatch(r"([a-z]+) ?(\d)(?:_\d+)?", name):
        if not subject or (code := facts.stimuli.get(named[1] + named[2])) is None:
            return None
        place = int(key) if (key := loose_subject(subject)).isdecimal() else 0
        if not 1 <= place <= len(facts.folders) or (
            re.match(r"s\d", fold(subject)) and place in facts.folders
        ):
            raise ValueError(
                f"subject {subject!r} stands beside {video!r}. Beside an emotion's "
                "name, a subject is a plain "
                "number from 1 to 22. Folders, 15 to 40, go with four-digit codes, as in 15_0401"
            )
        return f"{facts.folders[place - 1]}_{code}"
    whole = name if "_" in name else f"{loose_subject(subject)}_{name}"
    coded = re.fullmatch(r"s?(\d\d?)_(\d{3})(?:_?[^\d_].*)?", whole)
    return f"{coded[1]}_0{coded[2]}" if coded else None


def samm_id(video: str, subject: str = "") -> str | None:
    """`006_1` from any spelling, or None."""
    name = loose(stem(video))
    found = re.fullmatch(r"s?(\d\d?)_(\d)", name if "_" in name else f"{loose_subject(subject)}_{name}")
    return f"{int(found[1]):03d}_{found[2]}" if found else None


def long_video(video: str, subject: str = "") -> tuple[str, str] | None:
    """The dataset and id that a name's shape points to."""
    if found := casme_id(video, subject):
        return "casme-sq", found
    return ("samm-lv", found) if (found := samm_id(video, subject)) else None


def read_type(table: Table, row: int, text: str) -> ExpressionType:
    if kind := expression_type(text):
        return kind
    raise table.sheet.error(row, f"type {text[:60]!r} is neither macro nor micro. Write one of those")


def read_apex(text: str) -> int | None:
    """Apexes are not scored, and the owners mark unknown ones in several ways."""
    return int(number(text) + 0.5) if is_number(text) and number(text) >= 0 else None


def read_interval(
    dataset: str, table: Table, row: int, kind: str, onset: str, apex: str, offset: str
) -> Interval:
    """One of the owners' labels, read as the challenge reads it."""
    if dataset == "casme-sq" and table.frame(row, "offset", offset) == 0:
        offset = str(table.frame(row, "apex, which stands in for offset 0,", apex))
    first, last = table.interval(row, onset, offset, rounding=dataset == "samm-lv")
    return Interval(read_type(table, row, kind), first, last, read_apex(apex))


def assemble(dataset: str, table: Table, labelled: Iterable[tuple[str, Interval]]) -> SpottingLabels:
    intervals: dict[str, list[Interval]] = defaultdict(list)
    for video, interval in labelled:
        intervals[video].append(interval)
    facts = manifest(dataset)
    subjects = {video.split("_")[0] for video in intervals}
    names = {*intervals, *(video for video in facts.without_expression if video.split("_")[0] in subjects)}
    videos = tuple(
        Video(
            name,
            name.split("_")[0],
            tuple(sorted(intervals[name], key=lambda label: (*label[1:3], label.type))),
        )
        for name in sorted(names)
    )
    return SpottingLabels(dataset, videos, facts.fps, table.sheet.name, notes=tuple(table.notes))


def read_listing(sheet: Sheet, dataset: str) -> SpottingLabels | None:
    """The organisers' `all_Info.txt`: subject, video, type, onset, apex and offset, with no header."""
    fields = ("subject", "video", "kind", "onset", "apex", "offset")
    first = next(((at, row) for at, row in sheet.head if len(row) >= 6 and expression_type(row[2])), None)
    if first is None or not first[1][1].isdecimal():
        return None
    if (long_video(first[1][1], first[1][0]) or ("",))[0] != dataset:
        return None
    table = Table(sheet, {name: at for at, name in enumerate(fields)}, fields, first[0] - 1)
    labelled = []
    for row, (subject, video, *label) in table.records(*fields):
        name = (casme_id if dataset == "casme-sq" else samm_id)(video, subject) if video.isdecimal() else None
        if name is None:
            raise sheet.error(row, f"{subject!r} and {video!r} name no video. Correct them")
        labelled.append((name, read_interval(dataset, table, row, *label)))
    return assemble(dataset, table, labelled)


def read_frame_counts(sheet: Sheet) -> dict[str, int] | None:
    """The organisers' `ME2.txt` and `SAMM_MEGC.txt`: a video and its length on each row."""
    if not sheet.head or not all(
        len(row) == 2 and "_" in row[0] and is_number(row[1]) for _, row in sheet.head
    ):
        return None
    table = Table(sheet, {"video": 0, "frames": 1}, ("video", "frames"))
    counts = {
        (casme_id(video) or samm_id(video) or ""): table.frame(row, "frames", frames)
        for row, (video, frames) in table.records("video", "frames")
    }
    return None if "" in counts else counts


def with_footage(labels: SpottingLabels, found: Survey) -> SpottingLabels:
    def name(path: Path) -> str | None:
        return (
            (casme_id if labels.dataset == "casme-sq" else samm_id)(path.name) if "_" in path.name else None
        )

    paths = found.footage(name)
    videos = (
        replace(
            video, footage=Footage(paths[video.id], labels.fps, cropped=found.is_cropped(paths[video.id]))
        )
        if video.id in paths
        else video
        for video in labels.videos
    )
    unlabelled = ", ".join(sorted(paths.keys() - {video.id for video in labels.videos}))
    notes = [f"{found.root}: these videos are not in the labels, and are not used: {unlabelled}."]
    return replace(labels, videos=tuple(videos), notes=(*labels.notes, *notes * bool(unlabelled)))
