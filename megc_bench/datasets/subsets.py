"""Narrowing labels to some subjects, videos or clips."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar, cast

from megc_bench.datasets.ids import Lookup, loose, loose_subject, stem
from megc_bench.datasets.labels import Clip, Labels, SpottingLabels, Video
from megc_bench.datasets.long_videos import casme_id, samm_id
from megc_bench.errors import InputError, suggest

SomeLabels = TypeVar("SomeLabels", bound=Labels)
Names = str | Iterable[str | int] | None


def video_key(text: str) -> str:
    """Equal for every spelling of one video."""
    return ("_" in text and re.match(r"(?i)s?\d", stem(text)) and (casme_id(text) or samm_id(text))) or loose(
        stem(text)
    )


def clip_key(text: str) -> str:
    """Equal for every spelling of one `subject/clip`."""
    subject, _, clip = text.rpartition("/")
    return f"{loose_subject(subject)}/{loose(stem(clip))}"


def items_of(labels: Labels) -> Sequence[Video | Clip]:
    return labels.videos if isinstance(labels, SpottingLabels) else labels.clips


def key_of(item: Video | Clip) -> str:
    return item.id if isinstance(item, Video) else item.key


def _listed(names: Names) -> list[str]:
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return [] if names is None else [str(name) for name in names]


def _pick(
    kind: str, wanted: list[str], finders: list[Callable[[str], list[str]]], known: set[str]
) -> list[set[str]]:
    """For each dataset, its names among those wanted. Each must be in some dataset."""
    picked: list[set[str]] = [set() for _ in finders]
    for name in wanted:
        found = [find(name) for find in finders]
        if not any(found):
            hint = f"Choose from: {', '.join(sorted(known))}." * (kind == "subject" and len(known) <= 60)
            raise InputError(f"--{kind}s: unknown {kind} {name!r}. {hint or suggest(name, sorted(known))}")
        for chosen, matches in zip(picked, found, strict=True):
            if len(matches) > 1:
                raise InputError(
                    f"--{kind}s: {name!r} could be {' or '.join(matches[:5])}. Write it as one of those."
                )
            chosen.update(matches)
    return picked


def _item_finder(labels: Labels) -> Callable[[str], list[str]]:
    if isinstance(labels, SpottingLabels):
        return Lookup((video.id for video in labels.videos), video_key).find
    whole = Lookup((clip.key for clip in labels.clips), clip_key)
    bare = Lookup(whole.names, lambda text: loose(stem(text)))
    return lambda text: (whole if "/" in text else bare).find(text)


def narrow(datasets: Sequence[SomeLabels], subjects: Names = None, videos: Names = None) -> list[SomeLabels]:
    """Each dataset with only what both lists name. None names all; a dataset may be left empty."""
    people = [{item.subject for item in items_of(labels)} for labels in datasets]
    keys = [{key_of(item) for item in items_of(labels)} for labels in datasets]
    if subjects is not None:
        finders = [Lookup(sorted(names), loose_subject).find for names in people]
        people = _pick("subject", _listed(subjects), list(finders), set().union(*people))
    if videos is not None:
        keys = _pick(
            "video", _listed(videos), [_item_finder(labels) for labels in datasets], set().union(*keys)
        )
    narrowed = [cast(SomeLabels, _keep(*choice)) for choice in zip(datasets, people, keys, strict=True)]
    if datasets and not any(map(items_of, narrowed)):
        raise InputError(
            "The subjects and videos that are selected leave nothing. Widen --subjects or --videos."
        )
    return narrowed


def _keep(labels: Labels, people: set[str], keys: set[str]) -> Labels:
    if isinstance(labels, SpottingLabels):
        return replace(labels, videos=tuple(v for v in labels.videos if v.subject in people and v.id in keys))
    return replace(labels, clips=tuple(c for c in labels.clips if c.subject in people and c.key in keys))
