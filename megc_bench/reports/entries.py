"""Leaderboard entries: one JSON file each, holding counts and never a prediction or a label."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from megc_bench.datasets.digest import digest
from megc_bench.errors import InputError
from megc_bench.evaluation.entries import Evaluation
from megc_bench.evaluation.spotting import SpottingEvaluation
from megc_bench.files import write_text
from megc_bench.scoring.matching import Ints
from megc_bench.scoring.recognition import SubjectCounts
from megc_bench.scoring.spotting import VideoCounts, spotting_tallies
from megc_bench.scoring.statistics import Tally

FORMAT = 1


@dataclass(frozen=True)
class Entry:
    """`tuned_on_test` is None when it was not stated. `board` titles a dataset that is not built in."""

    name: str
    results: Sequence[VideoCounts | SubjectCounts]
    method: str = ""
    link: str = ""
    tuned_on_test: bool | None = None
    board: str = ""

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise InputError("An entry needs a name. Give one with --name.")
        if self.link and not re.fullmatch(r"(?i)https?://\S+", self.link):
            raise InputError(f"The link {self.link!r} is not a web address. Start it with https://.")

    @property
    def signatures(self) -> set[str]:
        return {result.signature for result in self.results}

    @property
    def tallies(self) -> list[Tally]:
        videos = [result for result in self.results if isinstance(result, VideoCounts)]
        return (
            spotting_tallies(videos)
            if videos
            else [r.tally for r in self.results if isinstance(r, SubjectCounts)]
        )


def counts_of(evaluation: Evaluation) -> Sequence[VideoCounts | SubjectCounts]:
    if isinstance(evaluation, SpottingEvaluation):
        return evaluation.results
    return [result.by_subject for result in evaluation.results]


def _stored(result: VideoCounts | SubjectCounts) -> dict[str, object]:
    stored: dict[str, object] = {"dataset": result.dataset, "signature": result.signature}
    counts = result.counts.tolist()
    if isinstance(result, VideoCounts):
        return stored | {
            "types": result.columns,
            "videos": list(zip(result.videos, result.subjects, counts, strict=True)),
        }
    subjects = list(zip(result.subjects, result.parts, counts, strict=True))
    return stored | {"classes": result.classes, "folds": dict(result.folds), "subjects": subjects}


def _restored(stored: dict[str, Any]) -> VideoCounts | SubjectCounts:
    def table(rows: Any, columns: Any) -> tuple[tuple[str, ...], tuple[str, ...], Ints]:
        first, second, counts = zip(*rows, strict=True)
        array = np.array(counts)
        if array.dtype.kind != "i" or array.shape[1:] != (len(columns), 3) or array.min() < 0:
            raise ValueError("the counts are not whole TP, FP and FN")
        return tuple(map(str, first)), tuple(map(str, second)), array

    name, signature = str(stored["dataset"]), str(stored["signature"])
    if "videos" in stored:
        return VideoCounts(name, signature, tuple(stored["types"]), *table(stored["videos"], stored["types"]))
    folds = {fold: (right, clips) for fold, (right, clips) in stored["folds"].items()}
    return SubjectCounts(
        name, signature, tuple(stored["classes"]), *table(stored["subjects"], stored["classes"]), folds
    )


def read_entries(folder: Path) -> dict[Path, Entry]:
    entries = {}
    for path in sorted((folder / "entries").glob("[!.]*.json")):
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] != FORMAT:
                raise InputError(
                    f"its format is {stored['format']!r}, and this release reads {FORMAT}. Upgrade megc-bench"
                )
            name, method, link, board = (stored[key] + "" for key in ("name", "method", "link", "board"))
            results = [_restored(result) for result in stored["results"]]
            if not results or stored["tuned_on_test"] not in (True, False, None):
                raise ValueError("it has no results, or tuned_on_test is not true, false or null")
            entries[path] = Entry(name, results, method, link, stored["tuned_on_test"], board)
        except InputError as error:
            raise InputError(f"{path}: {str(error).rstrip('.')}.") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path}: not a readable entry ({error!r}). Restore it, or delete it and add it again."
            ) from None
    return entries


def store(entry: Entry, folder: Path, *, replace: bool = False) -> Path:
    """Write an entry atomically. One of the same name on the same board is replaced only when asked."""
    slug = re.sub(r"[^a-z0-9]+", "-", entry.name.lower()).strip("-")[:40] or "entry"
    path = folder / "entries" / f"{slug}-{digest([entry.name, *entry.signatures])}.json"
    taken = f"is already an entry named {entry.name!r} on this board."
    for other_path, other in read_entries(folder).items():
        if other.name == entry.name and other.signatures & entry.signatures:
            if other.signatures != entry.signatures:
                raise InputError(
                    f"{other_path}: {taken} It covers other datasets: delete it, or use another name."
                )
            path = other_path
    fields = {key: getattr(entry, key) for key in ("name", "method", "link", "tuned_on_test", "board")}
    stored = {"format": FORMAT, **fields, "results": [_stored(result) for result in entry.results]}
    try:
        write_text(path, _dumps(stored, 4) + "\n", replace=replace)
    except FileExistsError:
        raise InputError(f"{path}: {taken} Pass --replace to overwrite it, or use another name.") from None
    return path


def _dumps(value: object, levels: int, margin: str = "\n") -> str:
    """JSON indented for so many levels, which leaves each video or subject on one line."""
    inner = margin + " "
    if levels and isinstance(value, dict) and value:
        items = (f"{json.dumps(key)}: {_dumps(each, levels - 1, inner)}" for key, each in value.items())
        return "{" + inner + f",{inner}".join(items) + margin + "}"
    if levels and isinstance(value, list):
        return (
            "[" + inner + f",{inner}".join(_dumps(each, levels - 1, inner) for each in value) + margin + "]"
        )
    return json.dumps(value)
