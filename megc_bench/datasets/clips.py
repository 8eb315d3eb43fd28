"""What the clip datasets share: one row a clip, and a choice of classes."""

from collections.abc import Iterable
from dataclasses import replace

from megc_bench.datasets.ids import loose, loose_subject
from megc_bench.datasets.labels import Clip, RecognitionLabels
from megc_bench.datasets.manifest import NAMES, manifest, title
from megc_bench.errors import InputError, suggest
from megc_bench.tables.columns import Table


def assemble(
    dataset: str, table: Table, rows: Iterable[tuple[int, Clip]], protocol: str
) -> RecognitionLabels:
    seen: dict[tuple[str, str], tuple[int, Clip]] = {}
    for row, clip in rows:
        key = loose_subject(clip.subject), loose(clip.id)
        if key in seen:
            raise table.sheet.error(
                row, f"clip {clip.key} is also on row {seen[key][0]}. Keep one, or rename it"
            )
        seen[key] = row, clip
    if not seen:
        raise InputError(f"{table.sheet.name}: has no rows under its header. Add one for each clip.")
    clips = tuple(
        sorted((clip for _, clip in seen.values()), key=lambda clip: (clip.part, clip.subject, clip.id))
    )
    classes = tuple(sorted({clip.emotion for clip in clips}))
    return RecognitionLabels(dataset, clips, classes, protocol, table.sheet.name, notes=tuple(table.notes))


def with_classes(labels: RecognitionLabels, choice: str | None) -> RecognitionLabels:
    """Keep and rename the emotions of one of the dataset's choices of classes. None is its default."""
    choices = manifest(labels.dataset).classes if labels.dataset in NAMES else {}
    if not choices:
        if choice not in (None, str(len(labels.classes))):
            raise InputError(f"{title(labels.dataset)} has one set of classes. Leave out --classes {choice}.")
        return labels
    names = choices.get((choice or next(iter(choices))).lower())
    if names is None:
        raise InputError(f"{title(labels.dataset)} has no classes called {choice!r}. {suggest('', choices)}")
    return replace(
        labels,
        clips=tuple(
            replace(clip, emotion=names[clip.emotion]) for clip in labels.clips if clip.emotion in names
        ),
        outside=tuple(clip for clip in labels.clips if clip.emotion not in names),
        classes=tuple(sorted(set(names.values()))),
    )
