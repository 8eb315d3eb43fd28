"""Finding labels and frames: in the files given, then the data folder, then what was fetched."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from megc_bench.datasets import casme2, casme_sq, ckplus, custom, long_videos, megc2019, samm_lv
from megc_bench.datasets.clips import with_classes
from megc_bench.datasets.digest import label_digest
from megc_bench.datasets.labels import Labels, RecognitionLabels, SpottingLabels
from megc_bench.datasets.manifest import NAMES, known_name, manifest, title
from megc_bench.datasets.survey import Survey, survey
from megc_bench.errors import InputError, suggest
from megc_bench.paths import fetched_labels
from megc_bench.tables.columns import PASSED_OVER, missing_columns
from megc_bench.tables.sheets import TABLE_SUFFIXES, Reader, Sheet

StrPath = str | os.PathLike[str]

_READERS: dict[str, Callable[[Sheet], Labels | None]] = {
    "casme-sq": casme_sq.read,
    "samm-lv": samm_lv.read,
    "casme2": casme2.read,
    "megc2019": megc2019.read,
}
_FOOTAGE = {
    "casme-sq": r"/\d\d_0\d{3}[^/]*$",
    "samm-lv": r"/0\d\d_\d(\.\w+)?$",
    "casme2": r"/sub\d+/ep\d+_[^/]*$",
    "ckplus": r"/s\d{3}/\d{3}$",
}
EDITED = "edited"


class LabelsNotFoundError(InputError):
    """No file holds a dataset's labels."""


class Library:
    """The datasets that one data folder and some label files offer."""

    def __init__(self, data: StrPath | None = None, labels: Iterable[StrPath] = ()) -> None:
        data = data or os.environ.get("MEGC_BENCH_DATA")
        self.data = Path(data).expanduser() if data else None
        self.given: dict[str, Labels] = {}
        """What the label files hold, by dataset."""
        self._counts: dict[str, int] = {}
        self.unreadable: list[str] = []
        """What is wrong with files in the data folder that might have held labels."""
        self._given_folders: list[Survey] = []
        for path in labels:
            _gather(self.given, self._read(Path(path).expanduser()))

    @cached_property
    def survey(self) -> Survey | None:
        return survey(self.data) if self.data else None

    def open(self, name_or_file: StrPath, classes: str | None = None) -> list[Labels]:
        """A dataset by name, or those that a file holds."""
        text = os.fspath(name_or_file)
        if text in NAMES or text in self.given:
            return [self.load(text, classes)]
        path = Path(text).expanduser()
        if path.is_file() or path.suffix.lower() in TABLE_SUFFIXES:
            return [self._finish(found, classes) for found in self._read(path)]
        if name := known_name(text):
            return [self.load(name, classes)]
        raise InputError(f"Unknown dataset {text!r}. {suggest(text, NAMES)} Or give your own as a CSV file.")

    def load(self, name: str, classes: str | None = None) -> Labels:
        if name.startswith("synthetic-") and name in NAMES:
            from megc_bench.datasets import synthetic

            drawn = synthetic.long_labels() if name == "synthetic-long" else synthetic.clip_labels()
            return with_classes(drawn, classes) if isinstance(drawn, RecognitionLabels) else drawn
        if name in self.given:
            return self._finish(self.given[name], classes)
        if name == "casme-sq" and "casme2" in self.given:
            raise mix_up(self.given["casme2"], name)
        if name == "casme2" and "casme-sq" in self.given:
            raise mix_up(self.given["casme-sq"], name)
        return self._finish(self._search(name), classes)

    def has_footage(self, name: str) -> bool:
        """Whether the data folder holds frames that are named as this dataset's are."""
        paths = [*self.survey.image_folders, *self.survey.videos] if self.survey else []
        return name in _FOOTAGE and any(re.search(_FOOTAGE[name], path.as_posix().lower()) for path in paths)

    def _read(self, path: Path) -> list[Labels]:
        """All that a file which the user named holds. It must hold something."""
        if path.name.lower().endswith((".tar", ".tar.gz", ".tar.xz", ".tgz", ".rar", ".7z")):
            raise InputError(f"{path}: is an archive. Unpack it, and pass the folder as --data.")
        if path.is_dir() and (sequences := ckplus.read(tree := survey(path))):
            self._given_folders.append(tree)
            return [sequences]
        reader = Reader()
        sheets = reader.sheets(path)
        found: list[Labels] = []
        counted = False
        for sheet in sheets:
            if counts := long_videos.read_frame_counts(sheet):
                self._counts |= counts
                counted = True
            elif not custom.names_files(sheet) and (
                labels := next(filter(None, (read(sheet) for read in _READERS.values())), None)
            ):
                found.append(labels)
            else:
                found += custom.read(sheet, path)
        _gather({}, found)
        if found or counted:
            return list(
                {each.dataset: replace(each, notes=(*reader.notes, *each.notes)) for each in found}.values()
            )
        hints = (missing_columns(sheet, custom.SPOTTING, custom.RECOGNITION) for sheet in sheets)
        raise next(filter(None, hints), None) or InputError(
            f"{path}: holds no labels that are recognised. Give an owners' workbook, "
            "an organisers' listing, or "
            f"a table headed {','.join(custom.SPOTTING)} or {','.join(custom.RECOGNITION)}."
        )

    @cached_property
    def _data_sheets(self) -> list[Sheet]:
        sheets = []
        for path in sorted(self.survey.tables) if self.survey else []:
            try:
                sheets += [sheet for sheet in Reader().sheets(path) if sheet.head]
            except InputError as error:
                self.unreadable += [] if path.suffix.lower() in (".txt", ".log") else [str(error)]
        return sheets

    @cached_property
    def _fetched_sheets(self) -> list[Sheet]:
        paths = sorted(fetched_labels().rglob("*.txt"))
        return [sheet for path in paths if "log" not in path.name for sheet in Reader().sheets(path)]

    def _search(self, name: str) -> Labels:
        if name == "ckplus":
            if sequences := self.survey and ckplus.read(self.survey):
                return sequences
        else:
            for in_data in (True, False):
                if found := self._candidates(name, self._data_sheets if in_data else self._fetched_sheets):
                    chosen = _choose(found)
                    return replace(chosen, notes=(*chosen.notes, *(() if in_data else self.unreadable)))
        where = f"in {self.data}" if self.data else "here"
        cure = "Run `megc-bench fetch labels`, or give" if manifest(name).task == "spotting" else "Give"
        raise LabelsNotFoundError(
            f"No labels for {title(name)} were found {where}. {cure} the dataset's folder as --data or its "
            f"label file as --labels. `megc-bench datasets` says how to get them."
            + "".join(f" {fault}" for fault in self.unreadable)
        )

    def _candidates(self, name: str, sheets: Sequence[Sheet]) -> list[Labels]:
        found = []
        for sheet in sheets:
            try:
                found.append(_READERS[name](sheet))
            except samm_lv.ShortClipSheetError as error:
                self.unreadable.append(str(error))
        return [labels for labels in found if labels]

    def _finish(self, labels: Labels, classes: str | None) -> Labels:
        """Add the edition, frame counts and footage, and apply the choice of classes."""
        if labels.dataset in NAMES:
            labels = replace(labels, edition=_edition(labels))
        if labels.edition == EDITED:
            warning = (
                f"{labels.source}: these labels are no known edition of "
                f"{title(labels.dataset)}, so scores on "
                "them compare only with each other. The signature shows it."
            )
            labels = replace(labels, notes=(*labels.notes, warning))
        elif labels.edition:
            # Nothing was lost from labels that equal an edition, so their title rows need no mention.
            labels = replace(labels, notes=tuple(note for note in labels.notes if PASSED_OVER not in note))
        if isinstance(labels, SpottingLabels):
            return self._with_frames(labels) if labels.dataset in _READERS else labels
        if labels.dataset == "casme2" and self.survey:
            labels = casme2.with_footage(labels, self.survey)
        if labels.dataset == "ckplus":
            for tree in filter(None, [*self._given_folders, self.survey]):
                labels = ckplus.with_footage(labels, tree)
        return with_classes(labels, classes)

    def _with_frames(self, labels: SpottingLabels) -> SpottingLabels:
        counts: dict[str, int] = {}
        for sheet in [*self._fetched_sheets, *self._data_sheets]:
            counts |= long_videos.read_frame_counts(sheet) or {}
        counts |= self._counts
        videos = tuple(replace(video, frames=video.frames or counts.get(video.id)) for video in labels.videos)
        labels = replace(labels, videos=videos)
        return long_videos.with_footage(labels, self.survey) if self.survey else labels


def _edition(labels: Labels) -> str:
    found = label_digest(labels)
    return next((name for name, known in manifest(labels.dataset).editions.items() if known == found), EDITED)


def _gather(into: dict[str, Labels], found: Iterable[Labels]) -> None:
    """Keep the first labels of each dataset. Any later ones must agree with them."""
    for labels in found:
        first = into.setdefault(labels.dataset, labels)
        if first is not labels and label_digest(first) != label_digest(labels):
            raise _rivals(first, labels)


def _rivals(one: Labels, other: Labels) -> InputError:
    return InputError(
        f"{one.source} and {other.source} give different labels for {title(one.dataset)}. "
        "Pass the one that you want, alone, as --labels."
    )


def _choose(found: list[Labels]) -> Labels:
    """The preferred edition among a folder's files. An edited copy is for the user to settle."""
    distinct = list({label_digest(labels): labels for labels in reversed(found)}.values())
    if len(distinct) == 1:
        return distinct[0]
    order = [EDITED, *manifest(found[0].dataset).editions]
    best, other, *_ = sorted(distinct, key=lambda labels: order.index(_edition(labels)))
    if _edition(best) == EDITED:
        raise _rivals(best, other)
    return replace(
        best, notes=(*best.notes, f"Using {best.source}. Pass {other.source} as --labels for that edition.")
    )


def mix_up(labels: Labels, wanted: str) -> InputError:
    """The error for labels of one dataset or task where another is needed."""
    held = "clips, for recognition" if isinstance(labels, RecognitionLabels) else "long videos, for spotting"
    twins = " CASME II (casme2) and CAS(ME)² (casme-sq) are different datasets." * labels.dataset.startswith(
        "casme"
    )
    return InputError(
        f"{labels.source}: labels {title(labels.dataset)}'s {held}, but labels for "
        f"{title(wanted)} are needed."
        f"{twins} Give the right ones."
    )


def load_labels(
    dataset: StrPath,
    *,
    data: StrPath | None = None,
    labels: StrPath | Iterable[StrPath] = (),
    classes: str | int | None = None,
) -> Labels:
    """Load a dataset by name, or your own from a CSV.

    Labels come from `labels`, else the `data` folder (or MEGC_BENCH_DATA), else what `fetch labels` stored.
    """
    files = [labels] if isinstance(labels, str | os.PathLike) else labels
    found = Library(data, files or ()).open(dataset, None if classes is None else str(classes))
    if len(found) != 1:
        raise InputError(
            f"{dataset}: holds {len(found)} datasets. Pass it as labels=, and name the one that you want."
        )
    return found[0]
