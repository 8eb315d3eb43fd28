"""Cross-validation folds. They depend on the labels alone, and use no random generator."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from megc_bench.datasets.ids import loose_subject
from megc_bench.datasets.labels import Labels, RecognitionLabels
from megc_bench.errors import InputError, suggest

PROTOCOLS = ("loso", "10-fold", "10-fold-clips")


@dataclass(frozen=True)
class Fold:
    """`train` and `test` hold video ids, or clip keys (`subject/clip`). Folds are numbered from 1."""

    number: int
    train: tuple[str, ...]
    test: tuple[str, ...]
    train_subjects: tuple[str, ...]
    test_subjects: tuple[str, ...]


def _shuffled(name: str) -> tuple[bytes, str]:
    """An arbitrary order that does not change with the name's spelling."""
    return hashlib.sha256(loose_subject(name).encode()).digest(), name


def deal(groups: Sequence[str], count: int) -> list[int]:
    """A fold from 0 for each item, keeping groups whole: the largest group goes to the emptiest fold.

    Classes play no part, so that relabelling a clip moves nothing.
    """
    sizes = Counter(groups)
    loads = [0] * count
    fold_of = {}
    for group in sorted(sizes, key=lambda name: (-sizes[name], _shuffled(name))):
        fold_of[group] = loads.index(min(loads))
        loads[fold_of[group]] += sizes[group]
    return [fold_of[group] for group in groups]


def folds(labels: Labels, protocol: str | None = None) -> list[Fold]:
    """Split a dataset under `loso`, `10-fold` or `10-fold-clips`. None takes the dataset's default."""
    if isinstance(labels, RecognitionLabels):
        items = sorted((clip.key, clip.subject) for clip in labels.clips)
        protocol = protocol or labels.protocol
    else:
        items = sorted((video.id, video.subject) for video in labels.videos)
        protocol = protocol or "loso"
    if protocol not in PROTOCOLS:
        raise InputError(f"Unknown protocol {protocol!r}. {suggest(protocol, PROTOCOLS)}")

    by_clip = protocol == "10-fold-clips"
    groups = [key if by_clip else subject for key, subject in items]
    names = sorted(set(groups))
    needed = 2 if protocol == "loso" else 10
    if len(names) < needed:
        cure = "Select more subjects" if protocol == "loso" else "Select more, or use --protocol loso"
        raise InputError(
            f"{protocol} needs at least {needed} {'clips' if by_clip else 'subjects'}, "
            f"and {labels.dataset} has {len(names)} selected. {cure}."
        )
    position = {name: index for index, name in enumerate(names)}
    places = [position[group] for group in groups] if protocol == "loso" else deal(groups, 10)

    def side(place: int, tested: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
        chosen = [item for item, at in zip(items, places, strict=True) if (at == place) == tested]
        return tuple(key for key, _ in chosen), tuple(sorted({subject for _, subject in chosen}))

    result = []
    for place in range(max(places) + 1):
        (train, train_subjects), (test, test_subjects) = side(place, False), side(place, True)
        result.append(Fold(place + 1, train, test, train_subjects, test_subjects))
    return result
