"""The SELECTION options, and the datasets that they lead to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from megc_bench.datasets.labels import Labels, SpottingLabels
from megc_bench.datasets.library import LabelsNotFoundError, Library, StrPath, mix_up
from megc_bench.datasets.manifest import NAMES, known_name, manifest, title
from megc_bench.datasets.subsets import Names, items_of
from megc_bench.errors import InputError
from megc_bench.submissions.names import Resolver, built_in, is_unseen, unknown_dataset, unseen_error
from megc_bench.submissions.submission import MAYBE, SpottingSubmission, Submission


def task_of(labels: Labels) -> str:
    return "spotting" if isinstance(labels, SpottingLabels) else "recognition"


@dataclass(frozen=True)
class Selection:
    """Where labels and frames are, and which part of them counts."""

    data: StrPath | None = None
    labels: Sequence[StrPath] = ()
    datasets: Sequence[StrPath] = ()
    subjects: Names = None
    videos: Names = None
    type: str | None = None
    classes: str | None = None

    @cached_property
    def library(self) -> Library:
        return Library(self.data, self.labels)

    @property
    def files(self) -> list[Path]:
        """The label files that were named."""
        return [Path(each) for each in (*self.labels, *self.datasets) if each not in NAMES]

    def named(self, task: str | None = None) -> list[Labels]:
        """The datasets of --dataset, which must suit the task."""
        found: dict[str, Labels] = {}
        for each in dict.fromkeys(self.datasets):
            name = None if Path(each).is_file() else known_name(str(each))
            if name and task and manifest(name).task != task:
                raise InputError(f"--dataset {each}: {_wrong_task(name, task)}")
            for labels in self.library.open(each, self.classes):
                if task and task_of(labels) != task:
                    raise mix_up(labels, task)
                if found.setdefault(labels.dataset, labels) != labels:
                    raise InputError(
                        f"{each}: another dataset is also called {labels.dataset!r}. Rename one file."
                    )
        return list(found.values())

    def _given(self, task: str) -> list[Labels]:
        given = self.library.given
        fitting = [self.library.load(name, self.classes) for name in given if task_of(given[name]) == task]
        if given and not fitting:
            raise mix_up(next(iter(given.values())), task)
        return fitting

    def to_score(self, submission: Submission) -> list[Labels]:
        """The datasets that --dataset names, or else those that the submission mentions."""
        spotting = isinstance(submission, SpottingSubmission)
        task = submission.task
        given = self._given(task)
        if self.datasets:
            return self.named(task)
        own = [labels.dataset for labels in given if labels.dataset not in NAMES]
        resolver = Resolver(submission, given)
        names: set[str] = set()
        for name, origin in submission.mentions:
            if place := resolver.find(name, origin):
                names.add(place[0])
            elif own and (is_unseen(name) or not known_name(name.dataset)):
                names.update(own)
            elif spotting and is_unseen(name):
                raise unseen_error(name, origin)
            elif dataset := built_in(name, origin, spotting):
                if manifest(dataset).task != task:
                    raise InputError(f"{origin}: {_wrong_task(dataset, task)}")
                names.add(dataset)
            elif name.dataset and not name.dataset.startswith(MAYBE):
                raise unknown_dataset(name, origin)
        if "megc2019" in names and not any(name.dataset == "megc2019" for name, _ in submission.mentions):
            names.discard("casme2")  # Beside SMIC's or SAMM's clips, CASME II's are a part of the composite.
        if not names and not given:
            where = "The submission has no rows to tell its dataset by"
            if mentions := submission.mentions:
                name, origin = mentions[0]
                where = f"{origin}: unknown {'video' if spotting else 'clip'} {name.item[:80]!r}"
            raise InputError(f"{where}. Name the dataset, or give your own dataset's CSV, as --dataset.")
        return [self.library.load(name, self.classes) for name in sorted(names)] or given

    def to_run(self, task: str, needs_frames: bool) -> list[Labels]:
        """The datasets that --dataset names, or else every fitting one at hand, or else the synthetic one."""
        given = self._given(task)
        if self.datasets or given:
            return self.named(task) or given
        found = []
        for name in NAMES:
            if manifest(name).task == task and not name.startswith("synthetic") and self.library.data:
                try:
                    labels = self.library.load(
                        name, self.classes if self.classes in manifest(name).classes else None
                    )
                except LabelsNotFoundError:
                    if self.library.has_footage(name):
                        raise
                    continue
                in_folder = labels.source.startswith(str(self.library.data.absolute()))
                if any(item.footage for item in items_of(labels)) or (in_folder and not needs_frames):
                    found.append(self.library.load(name, self.classes) if self.classes else labels)
        if self.library.data and not found:
            raise InputError(
                f"{self.library.data}: holds no {task} dataset's frames. `megc-bench "
                "datasets` shows what is there. "
                "Give your own dataset's CSV as --dataset."
            )
        return found or [self.library.load("synthetic-long" if task == "spotting" else "synthetic-clips")]


def _wrong_task(name: str, task: str) -> str:
    twins = " CASME II is casme2, and CAS(ME)² is casme-sq." * name.startswith("casme")
    fitting = ", ".join(other for other in NAMES if manifest(other).task == task)
    return f"{title(name)} is for {manifest(name).task}, not {task}.{twins} Choose from: {fitting}."
