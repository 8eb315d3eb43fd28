import re
import sys
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pytest

from megc_bench.baselines import registry
from megc_bench.baselines.runner import run_baseline
from megc_bench.baselines.settings import typed_settings
from megc_bench.datasets.labels import TYPES
from megc_bench.datasets.synthetic import clip_labels, long_labels
from megc_bench.errors import InputError
from megc_bench.paths import shipped

PAGE = (Path(__file__).parents[1] / "docs" / "plugins.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A user's folder, whose modules are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for path in tmp_path.rglob("*.py"):
        sys.modules.pop(path.stem, None)


@dataclass
class Knobs:
    count: int = 1
    share: float = 0.5
    on: bool = False
    name: str = ""
    mode: Literal["fast", "slow"] = "fast"
    limit: int | None = None
    grid: tuple[float, ...] = ()
    pair: tuple[int, int] = (1, 2)


@pytest.mark.parametrize(
    ("key", "given", "value"),
    [
        ("count", "3", 3),
        ("count", "3.0", 3),
        ("share", "1e-2", 0.01),
        ("share", 1, 1.0),
        ("on", "False", False),
        ("on", "yes", True),
        ("name", "007", "007"),
        ("mode", "SLOW", "slow"),
        ("limit", "none", None),
        ("limit", "4", 4),
        ("grid", "1, 2.5", (1.0, 2.5)),
        ("grid", "3", (3.0,)),
        ("pair", [3, 4], (3, 4)),
    ],
)
def test_values_take_their_fields_type(key, given, value):
    assert repr(typed_settings(Knobs, {key: given}, "knobs")) == repr({key: value})


@pytest.mark.parametrize(
    ("key", "given", "message"),
    [
        ("cuont", "1", "Did you mean 'count'"),
        ("count", "1.5", "a whole number"),
        ("share", "nan", "a number"),
        ("on", "maybe", "true or false"),
        ("mode", "quick", "one of fast, slow"),
        ("limit", "x", "a whole number or none"),
        ("pair", "1,2,3", "2 values"),
    ],
)
def test_bad_settings(key, given, message):
    with pytest.raises(InputError, match=message):
        typed_settings(Knobs, {key: given}, "knobs")


def test_settings_override_the_datasets_values(tmp_path, monkeypatch):
    text = (shipped("baselines") / "blind.toml").read_text()
    (tmp_path / "blind.toml").write_text(text + "[parameters.ours]\nmacro_seconds = 2\nmicro_seconds = 0.1\n")
    monkeypatch.setattr(registry, "shipped", lambda folder: tmp_path)
    assert registry.parameters("blind") == {"macro_seconds": 1, "micro_seconds": 0.4}
    made = registry.make("blind", "ours", {"micro-seconds": "0.2"})
    assert (made.macro_seconds, made.micro_seconds) == (2, 0.2)


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("blnd", "", "Did you mean 'blind'"),
        ("absent_module:X", "", "no module 'absent_module'"),
        ("mine:X", "import absent_library", r"absent_library.*mine\.py, line 1"),
        ("mine:X", "def (", "SyntaxError"),
        ("mine:Blnd", "from megc_bench.baselines.blind import Blind", "Did you mean 'Blind'"),
        ("mine:X", "X = 1", "subclass of Spotter or Recognizer"),
        (
            "mine:X",
            "from megc_bench.baselines.interface import *\nclass X(Recognizer): ...",
            "fit and predict",
        ),
    ],
)
def test_a_method_that_cannot_be_found(folder, name, source, message):
    (folder / "mine.py").write_text(source)
    with pytest.raises(InputError, match=message):
        registry.make(name)


def test_the_docs_spotter_runs_from_a_separate_package(folder):
    example = blocks("python")[0]
    assert len(example.splitlines()) <= 30
    [(group, points)] = tomllib.loads(blocks("toml")[0])["project"]["entry-points"].items()
    record = folder / "site" / "my_spotter-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: my-spotter\nVersion: 1.0\n")
    lines = [
        f"[{group}]",
        *(f"{name} = {target}" for name, target in points.items()),
        "blind = my_spotter:Change",
    ]
    (record / "entry_points.txt").write_text("\n".join(lines))
    (folder / "site" / "my_spotter.py").write_text(example)
    sys.path.append(str(folder / "site"))

    assert registry.task_of("change") == "spotting"
    assert registry.methods()["blind"] == registry.built_ins()["blind"]
    run = run_baseline("change", long_labels(videos=1, seconds=4), settings={"deviations": "0.5"})
    assert run.rows
    assert not run.failures


def test_the_docs_recognizer_runs_from_the_current_folder(folder):
    (folder / "my_recognizer.py").write_text(blocks("python")[1])
    labels = clip_labels(subjects=4)
    run = run_baseline("my_recognizer:Centroid", labels, protocol="loso", jobs=1)
    assert sum(row.prediction == clip.emotion for row, clip in zip(run.rows, labels.clips, strict=True)) > 12


@pytest.mark.parametrize("name", registry.built_ins())
def test_every_built_in_keeps_the_contract(name, capfd):
    entry = registry.built_ins()[name]
    assert entry.summary
    assert entry.citation
    for dataset in ("", *entry.by_dataset):
        values = registry.parameters(name, dataset)
        as_text = {key: str(value).replace("'", "") for key, value in values.items()}
        assert registry.make(name, dataset, as_text) == registry.make(name, dataset)

    if registry.task_of(name) == "spotting":
        labels = long_labels(videos=1, seconds=8)
        run = run_baseline(name, labels)
        assert run.rows
        assert all(row.type in TYPES and 1 <= row.onset <= row.offset <= 240 for row in run.rows)
        again = run_baseline(name, replace(labels, videos=(replace(labels.videos[0], intervals=()),)))
    else:
        labels = replace(clip_labels(subjects=3, seconds=0.2), protocol="loso")
        run = run_baseline(name, labels)
        assert [(row.subject, row.clip) for row in run.rows] == [(c.subject, c.id) for c in labels.clips]
        assert all(row.prediction in labels.classes for row in run.rows)
        again = run_baseline(name, labels)
    assert not run.failures
    assert again.rows == run.rows
    assert capfd.readouterr() == ("", "")
