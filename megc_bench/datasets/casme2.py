"""CASME II: either edition of the coding workbook, and raw or cropped frames."""

from dataclasses import replace
from pathlib import Path

from megc_bench.datasets.clips import assemble
from megc_bench.datasets.coding_sheet import coding_table
from megc_bench.datasets.ids import loose, loose_subject
from megc_bench.datasets.labels import Clip, Footage, RecognitionLabels
from megc_bench.datasets.long_videos import read_apex
from megc_bench.datasets.manifest import manifest
from megc_bench.datasets.survey import Survey
from megc_bench.errors import suggest
from megc_bench.tables.cells import word
from megc_bench.tables.sheets import Sheet

_EMOTIONS = ("disgust", "fear", "happiness", "others", "repression", "sadness", "surprise")


def read(sheet: Sheet) -> RecognitionLabels | None:
    table = coding_table(sheet, r"ep\d+_\w+", lambda text: word(text) in _EMOTIONS, fps=200, subjects=26)
    if table is None:
        return None
    if "kind" not in table.columns:
        raise sheet.error(table.header + 1, "no column holds the emotion. Restore 'Estimated Emotion'")
    rows = []
    for row, (subject, name, emotion, onset, apex, offset) in table.records(
        "subject", "name", "kind", "onset", "apex", "offset"
    ):
        if word(emotion) not in _EMOTIONS:
            raise sheet.error(row, f"unknown emotion {emotion!r}. {suggest(emotion, _EMOTIONS)}")
        if not loose_subject(subject).isdecimal() or not name:
            raise sheet.error(
                row, f"subject {subject!r} and clip {name!r} name no clip. Write them as 01, EP02_01f"
            )
        first, last = table.interval(row, onset, offset)
        peak = read_apex(apex)
        clip = Clip(
            f"{int(loose_subject(subject)):02d}",
            name,
            word(emotion),
            apex=None if peak is None else peak - first + 1,
            numbers=(first, last),
        )
        rows.append((row, clip))
    return assemble("casme2", table, rows, "loso")


def with_footage(labels: RecognitionLabels, found: Survey) -> RecognitionLabels:
    def key(path: Path) -> tuple[str, str] | None:
        # The owners' video files run on past the expression, and only the images are numbered as its labels.
        return (loose_subject(path.parent.name), loose(path.name)) if path.is_dir() else None

    paths = found.footage(key)
    clips = []
    for clip in labels.clips:
        if path := paths.get((loose_subject(clip.subject), loose(clip.id))):
            cropped = found.is_cropped(path) or (path / f"reg_img{(clip.numbers or [0])[0]}.jpg").exists()
            clip = replace(clip, footage=Footage(path, manifest("casme2").fps, clip.numbers, cropped=cropped))
        clips.append(clip)
    return replace(labels, clips=tuple(clips))
