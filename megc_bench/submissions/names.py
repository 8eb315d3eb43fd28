"""From an entrant's names to datasets, videos and clips."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import cache

from megc_bench.datasets.ids import Lookup, loose, loose_subject, stem
from megc_bench.datasets.labels import Labels, SpottingLabels
from megc_bench.datasets.library import EDITED
from megc_bench.datasets.long_videos import long_video
from megc_bench.datasets.manifest import NAMES, known_name, manifest, title
from megc_bench.datasets.megc2019 import PARTS
from megc_bench.datasets.subsets import clip_key, items_of, key_of, video_key
from megc_bench.errors import InputError, suggest
from megc_bench.submissions.submission import MAYBE, Name, Origin, SpottingSubmission, Submission
from megc_bench.tables.cells import fold, unguard, word

Place = tuple[str, str]
"""A dataset, and a video's id or a clip's key in it."""


def shaped(name: Name, origin: Origin) -> Place | None:
    """The long-video dataset and id that a name is spelt like."""
    try:
        return long_video(name.item, name.subject)
    except ValueError as error:
        raise origin.sheet.error(origin.row, str(error)) from None


def is_unseen(name: Name) -> bool:
    """Spelt like a video of the test sets of MEGC2022 and later."""
    samm = re.fullmatch(r"(\d)_\d", loose(stem(name.item)))
    return (
        int(samm[1]) < manifest("samm-lv").first_subject
        if samm
        else bool(re.match(r"(?i)sub\d+$|spno", name.item))
    )


def unseen_error(name: Name, origin: Origin) -> InputError:
    return origin.sheet.error(
        origin.row,
        f"{name.item!r} is named like a video of the unseen test sets of MEGC2022 and "
        "later, which have no public "
        "labels. An organiser can pass their own with --labels. `megc-bench validate` "
        "checks the form without them",
    )


def _finder(labels: Labels) -> Callable[[Name, Origin], list[str]]:
    """One dataset's resolver: the ids or keys that a name may mean."""
    if isinstance(labels, SpottingLabels):
        videos = Lookup((video.id for video in labels.videos), video_key)

        def find_video(name: Name, origin: Origin) -> list[str]:
            found = videos.find(unguard(name.item))
            if not found and labels.dataset in NAMES and (place := shaped(name, origin)):
                return videos.find(place[1])
            return found

        return find_video
    whole = Lookup((clip.key for clip in (*labels.clips, *labels.outside)), clip_key)
    bare = Lookup(whole.names, lambda text: loose(stem(text)))

    def find_clip(name: Name, origin: Origin) -> list[str]:
        clip = unguard(name.item)
        if labels.dataset == "ckplus":
            clip = re.sub(r"(?i)^(s\d+)_", r"\1/", clip)
        if name.subject:
            return whole.find(f"{unguard(name.subject)}/{clip}") or whole.find(f"{name.subject}/{stem(clip)}")
        return whole.find("/".join(re.split(r"[/\\]", clip)[-2:])) or bare.find(clip)

    return find_clip


class Resolver:
    """Places a submission's names among some datasets."""

    def __init__(self, submission: Submission, datasets: Sequence[Labels]) -> None:
        self._spotting = isinstance(submission, SpottingSubmission)
        self._datasets = {labels.dataset: labels for labels in datasets}
        self._finders = {labels.dataset: _finder(labels) for labels in datasets}
        self._hints = {name.dataset for name, _ in submission.mentions}
        self._candidates = cache(self._datasets_for)

    def _datasets_for(self, hint: str) -> list[str]:
        """The datasets that a row's `dataset` cell allows."""
        text = hint.removeprefix(MAYBE)
        if named := [
            name for name in self._datasets if name == known_name(text) or loose(name) == loose(text)
        ]:
            return named
        if not self._spotting and word(text) in PARTS and "megc2019" in self._datasets:
            return ["megc2019"]
        # A user's own dataset is named after its file, which may have been renamed since.
        claimed = {loose(other.removeprefix(MAYBE)) for other in self._hints}
        own = [name for name in self._datasets if name not in NAMES and loose(name) not in claimed]
        if not text or (hint.startswith(MAYBE) and not known_name(text)):
            return [name for name in self._datasets if not text or name in NAMES or name in own]
        strangers = {loose(other) for other in self._hints if other and not known_name(other)}
        return own if known_name(text) or len(strangers) == 1 else []

    def find(self, name: Name, origin: Origin) -> Place | None:
        places = [
            (dataset, key)
            for dataset in self._candidates(name.dataset)
            for key in self._finders[dataset](name, origin)
        ]
        if len(places) > 1:
            options = " or ".join(f"{key} in {dataset}" for dataset, key in places[:4])
            raise origin.sheet.error(
                origin.row, f"{name.item!r} could be {options}. Add its dataset and subject"
            )
        return places[0] if places else None

    def place(self, name: Name, origin: Origin) -> Place | None:
        """None for a name of some other dataset. Edited labels may lack the video that is returned."""
        if found := self.find(name, origin):
            return found
        candidates = self._candidates(name.dataset)
        hint = name.dataset.removeprefix(MAYBE)
        if self._spotting and is_unseen(name) and all(dataset in NAMES for dataset in self._datasets):
            raise unseen_error(name, origin)
        if not candidates:
            misspelt = not known_name(hint) and get_close_matches(fold(hint), NAMES, cutoff=0.8)
            if misspelt or not (known_name(hint) or any(map(self._candidates, self._hints))):
                raise unknown_dataset(name, origin)
            return None
        shape = shaped(name, origin) if self._spotting and set(candidates) & set(NAMES) else None
        if shape and shape[0] in candidates and self._datasets[shape[0]].edition == EDITED:
            return shape
        if shape and shape[0] not in self._datasets and not known_name(hint):
            return None
        known = {key_of(item): None for dataset in candidates for item in items_of(self._datasets[dataset])}
        written = (
            shape[1] if shape else name.item if self._spotting else f"{name.subject}/{name.item}".lstrip("/")
        )
        raise origin.sheet.error(
            origin.row,
            f"unknown {'video' if self._spotting else 'clip'} "
            f"{(name.item if self._spotting else written)[:80]!r} "
            f"in {' or '.join(map(title, candidates))}. {suggest(written, known, always=True)}",
        )


def unknown_dataset(name: Name, origin: Origin) -> InputError:
    hint = name.dataset.removeprefix(MAYBE)
    return origin.sheet.error(
        origin.row,
        f"unknown dataset {hint[:80]!r}. If it is your own, pass its CSV as "
        f"--dataset. {suggest(hint, NAMES)}",
    )


def built_in(name: Name, origin: Origin, spotting: bool) -> str | None:
    """The built-in dataset that a name points to, by its `dataset` cell or else by its spelling."""
    hint = name.dataset.removeprefix(MAYBE)
    if not spotting and word(hint) in ("smic", "samm"):
        return "megc2019"
    if known_name(hint) or (hint and hint == name.dataset):
        return known_name(hint)
    item = fold(stem(name.item))
    if spotting:
        return "synthetic-long" if item.startswith("drawn-") else (shaped(name, origin) or (None,))[0]
    patterns = {
        "casme2": r"ep\d+_\w+",
        "megc2019": r"\d+_\d_\d+|s\d+_[a-z]+_\d+",
        "synthetic-clips": r"take-\d+",
        "ckplus": r"\d{1,3}" if loose_subject(name.subject).isdecimal() else r"s\d+_\d+",
    }
    return next((dataset for dataset, pattern in patterns.items() if re.fullmatch(pattern, item)), None)
