"""CK+: its trees of emotions, landmarks and frames."""

from dataclasses import replace
from pathlib import Path

from megc_bench.datasets.labels import Clip, Footage, RecognitionLabels
from megc_bench.datasets.manifest import manifest
from megc_bench.datasets.survey import Survey
from megc_bench.errors import InputError
from megc_bench.tables.cells import is_number, number


def _key(folder: Path) -> tuple[str, str]:
    return folder.parent.name.upper(), folder.name


def read(found: Survey) -> RecognitionLabels | None:
    codes = manifest("ckplus").codes
    clips: dict[tuple[str, str], Clip] = {}
    for file in sorted(found.emotion_files):
        text = file.read_text(encoding="utf-8-sig", errors="replace").strip()
        emotion = codes.get(f"{number(text):g}") if is_number(text) else None
        if emotion is None:
            raise InputError(
                f"{file}: holds {text[:40]!r}, not an emotion's code from 1 to 7. Restore the file."
            )
        subject, _, rest = file.name.upper().partition("_")
        key = subject, rest.partition("_")[0]
        if clips.setdefault(key, Clip(*key, emotion)).emotion != emotion:
            raise InputError(
                f"{file}: another file gives {'/'.join(key)} another emotion. Keep one copy of CK+."
            )
    if not clips:
        return None
    return RecognitionLabels(
        "ckplus", tuple(clips[key] for key in sorted(clips)), tuple(codes.values()), source=str(found.root)
    )


def with_footage(labels: RecognitionLabels, found: Survey) -> RecognitionLabels:
    images = found.footage(_key)
    landmarks = {_key(folder): folder for folder in found.landmark_folders}
    clips = []
    for clip in labels.clips:
        key = clip.subject, clip.id
        if key in images or key in landmarks:
            footage = Footage(images.get(key), manifest("ckplus").fps, landmarks=landmarks.get(key))
            clip = replace(clip, footage=footage)
        clips.append(clip)
    return replace(labels, clips=tuple(clips))
