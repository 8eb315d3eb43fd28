"""Short hashes of parsed labels, which no file name, row order or spelling changes."""

import hashlib
import json
from collections.abc import Iterable

from megc_bench.datasets.ids import loose, loose_subject
from megc_bench.datasets.labels import Labels, SpottingLabels


def digest(items: Iterable[object]) -> str:
    """A hash of JSON values, in any order."""
    return hashlib.sha256("\n".join(sorted(map(json.dumps, items))).encode()).hexdigest()[:10]


def label_digest(labels: Labels) -> str:
    """Covers all that a score depends on, which leaves out apexes, frame counts and paths."""
    if isinstance(labels, SpottingLabels):
        return digest(
            (
                loose(video.id),
                loose_subject(video.subject),
                sorted(interval[:3] for interval in video.intervals),
            )
            for video in labels.videos
        )
    return digest((loose_subject(clip.subject), loose(clip.id), clip.emotion) for clip in labels.clips)
