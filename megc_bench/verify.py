"""Recomputing published numbers from the real inputs that are at hand."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from megc_bench.datasets.labels import TYPES, Labels, RecognitionLabels, SpottingLabels
from megc_bench.datasets.library import EDITED, LabelsNotFoundError, Library, StrPath
from megc_bench.datasets.manifest import manifest, title
from megc_bench.datasets.subsets import items_of, video_key
from megc_bench.errors import InputError
from megc_bench.evaluation.recognition import score_recognition
from megc_bench.evaluation.spotting import score_spotting
from megc_bench.fetch import LOG
from megc_bench.paths import fetched_labels
from megc_bench.scoring.intervals import intervals_from_scores, micro_lengths

# He et al. (2020), Table III: TP/FP/FN and F1.
_TABLE_III = {
    "casme-sq": {
        "macro": "109/1414/191 0.1196",
        "micro": "21/5014/36 0.0082",
        "overall": "130/6428/227 0.0376",
    },
    "samm-lv": {"macro": "22/334/321 0.0629", "micro": "29/1407/130 0.0364", "overall": "51/1741/451 0.0445"},
}
_ORGANISERS_NAMES = {"casme-sq": "ME2", "samm-lv": "SAMM_MEGC"}
# Liong et al. (2019), STSTNet: UF1 on the composite and its parts.
_STSTNET = {"": "0.7353", "casme2": "0.8382", "samm": "0.6588", "smic": "0.6801"}
# Clips by choice of classes and edition.
_CLIPS = {
    ("casme2", "5"): {"": "246", "2019": "249"},
    ("casme2", "4"): {"": "147", "2019": "150"},
    ("ckplus", "7"): {"": "327"},
    ("ckplus", "6"): {"": "309"},
    ("megc2019", None): {"": "442"},
}
# He et al. (2020): overall F1. Allaert et al. (2017): accuracy, on CK+ over 410 other sequences.
_PAPERS = (
    ("mdmd", "casme-sq", 0.0376),
    ("mdmd", "samm-lv", 0.0445),
    ("coherent-flow", "casme2", 0.6535),
    ("coherent-flow", "ckplus", 0.9317),
    ("coherent-flow-geometry", "ckplus", 0.9534),
)

Progress = Callable[[str], AbstractContextManager[Callable[[int, int], None] | None]]


class Check(NamedTuple):
    """`status` is passed, FAILED or not checked. A baseline's run has no tolerance, and is `measured`."""

    check: str
    published: str
    obtained: str
    status: str
    detail: str = ""


def _compared(name: str, published: str, obtained: str, detail: str = "") -> Check:
    return Check(name, published, obtained, "passed" if published == obtained else "FAILED", detail)


def _unchecked(name: str, published: str, needs: str) -> Check:
    return Check(name, published, "", "not checked", f"needs {needs}")


def verify(data: StrPath | None = None, progress: Progress = lambda _: nullcontext()) -> list[Check]:
    """Every check, made or not. With licensed frames in `data`, this runs the baselines."""
    inputs = _Inputs(Library(data))
    return [
        *inputs.table_iii(),
        *inputs.table_ii(),
        *inputs.label_counts(),
        *inputs.clip_counts(),
        *inputs.ststnet(),
        *inputs.papers(progress),
    ]


@dataclass
class _Inputs:
    library: Library

    def _labels(self, name: str, classes: str | None = None) -> Labels | None:
        try:
            return self.library.load(name, classes)
        except LabelsNotFoundError:
            return None

    def _challenge_labels(self, name: str) -> SpottingLabels | None:
        """The paper's tables rest on the challenge's edition. A later one cannot give them."""
        labels = self._labels(name)
        if labels and labels.edition not in ("challenge", EDITED):
            labels = _Inputs(Library(fetched_labels()))._labels(name) if fetched_labels().is_dir() else None
        return labels if isinstance(labels, SpottingLabels) else None

    def _file(self, pattern: str) -> Path | None:
        tables = sorted(self.library.survey.tables) if self.library.survey else []
        return next((path for path in tables if re.fullmatch(pattern, path.name, re.IGNORECASE)), None)

    def table_iii(self) -> Iterator[Check]:
        log = self._file(Path(LOG).name) or fetched_labels() / LOG
        for dataset, rows in _TABLE_III.items():
            labels = self._challenge_labels(dataset)
            result = score_spotting(labels, log, rule="baseline-script") if labels and log.is_file() else None
            for kind, published in rows.items():
                name = f"Table III, {title(dataset)} {kind}: TP/FP/FN F1"
                if result is None:
                    yield _unchecked(name, published, "`megc-bench fetch labels`")
                else:
                    got = result[kind]
                    yield _compared(
                        name, published, f"{got.tp}/{got.fp}/{got.fn} {got.f1:.4f}", "replayed log"
                    )

    def table_ii(self) -> Iterator[Check]:
        for dataset, prefix in _ORGANISERS_NAMES.items():
            labels = self._challenge_labels(dataset)
            for kind in TYPES:
                name = f"Table II, {title(dataset)} {kind}: equal rows"
                listing = self._file(rf"{prefix}_{kind}_all_p\.txt")
                folder = listing and listing.parents[1] / "results_mat" / f"{prefix}_{kind}_results"
                if not (listing and folder and folder.is_dir() and labels and labels.videos[0].frames):
                    yield _unchecked(name, "99", "the organisers' repository as --data")
                    continue
                rows = re.findall(r"^(\d+) +(\d+) +(\d+) ", listing.read_text(errors="replace"), re.MULTILINE)
                published = [tuple(map(int, row)) for row in rows]
                equal = sum(a == b for a, b in zip(published, _replay(folder, labels, kind), strict=False))
                yield _compared(name, "99", str(equal), "replayed decisions")

    def label_counts(self) -> Iterator[Check]:
        for dataset in _TABLE_III:
            name = f"{title(dataset)}: videos/macro/micro"
            published = "{videos}/{macro}/{micro}".format_map(manifest(dataset).expected)
            if isinstance(labels := self._labels(dataset), SpottingLabels):
                types = [label.type for video in labels.videos for label in video.intervals]
                obtained = "/".join(map(str, (len(labels.videos), *map(types.count, TYPES))))
                yield _compared(name, published, obtained, f"edition {labels.edition}")
            else:
                yield _unchecked(name, published, "`megc-bench fetch labels`")

    def clip_counts(self) -> Iterator[Check]:
        for (dataset, classes), by_edition in _CLIPS.items():
            name = f"{title(dataset)}: clips" + (f" in {classes} classes" if classes else "")
            if labels := self._labels(dataset, classes):
                published = by_edition.get(labels.edition, by_edition[""])
                yield _compared(name, published, str(len(items_of(labels))), f"edition {labels.edition}")
            else:
                yield _unchecked(name, by_edition[""], "its labels in --data")

    def ststnet(self) -> Iterator[Check]:
        labels, log = self._labels("megc2019"), self._file(r"ststnet.*\.txt")
        result = score_recognition(labels, log) if isinstance(labels, RecognitionLabels) and log else None
        for part, published in _STSTNET.items():
            name = f"STSTNet on MEGC2019{part and ', ' + part}: UF1"
            if result is None:
                yield _unchecked(name, published, "the list and STSTNet_logfile.txt in --data")
            else:
                scored = result.parts.get(part) if part else result
                yield _compared(name, published, f"{scored.uf1:.4f}" if scored else "none", "replayed log")

    def papers(self, progress: Progress) -> Iterator[Check]:
        for method, dataset, published in _PAPERS:
            labels = self._labels(dataset)
            name = f"{method} on {title(dataset)}: {'F1' if method == 'mdmd' else 'accuracy'}"
            if labels is None or not any(item.footage and item.footage.path for item in items_of(labels)):
                yield _unchecked(name, f"{published:.4f}", "the licensed frames in --data")
            else:
                yield _measured(name, method, labels, published, progress)


def _measured(name: str, method: str, labels: Labels, published: float, progress: Progress) -> Check:
    from megc_bench.baselines import runner

    try:
        runner.check(method, labels)
    except InputError as error:
        return Check(name, f"{published:.4f}", "", "not checked", error.args[0])  # verify takes no --videos
    with progress(name) as tell:
        run = runner.run_baseline(method, labels, progress=tell)
    if isinstance(labels, SpottingLabels):
        obtained = score_spotting(labels, run.rows, rule="baseline-script").f1
    else:
        obtained = score_recognition(labels, run.rows).accuracy
    details = [f"{obtained - published:+.4f} from the paper"]
    if labels.dataset == "ckplus" or labels.edition == EDITED:
        details.append("the paper used other labels")
    if run.failures:
        details.append(f"{len(run.failures)} not processed, such as {run.failures[0].item}")
    return Check(
        name,
        f"{published:.4f}",
        f"{obtained:.4f}",
        "FAILED" if run.failures else "measured",
        "; ".join(details),
    )


def _replay(folder: Path, labels: SpottingLabels, kind: str) -> list[tuple[int, int, int]]:
    """Predictions, TP and labels at each threshold, from the organisers' decision for each frame."""
    from scipy.io import loadmat

    shortest, longest = micro_lengths(labels.fps or 0)
    limits = (shortest, longest) if kind == "micro" else (longest + 1, None)
    lengths = {video.id: video.frames for video in labels.videos}
    rows: list[list[tuple[str, str, int, int]]] = [[] for _ in range(99)]
    for path in sorted(folder.glob("*_prd.mat")):
        video = video_key(path.name.removesuffix("_prd.mat"))
        try:
            thresholds = loadmat(path)["predicts"]
        except Exception as error:
            raise InputError(f"{path}: cannot be read ({error}). Copy it again.") from error
        for found, (_, _, decisions) in zip(rows, thresholds, strict=False):
            # Each vector's tail is left over from an earlier video.
            runs = intervals_from_scores(
                decisions.ravel()[: lengths.get(video)], 0.5, min_length=limits[0], max_length=limits[1]
            )
            found += [(video, kind, *run) for run in runs]
    results = (score_spotting(labels, found, type=kind, rule="baseline-script") for found in rows)
    return [
        (len(found), result.tp, result.tp + result.fn) for found, result in zip(rows, results, strict=True)
    ]
