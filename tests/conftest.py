import importlib.util
import json
import os
import tarfile
from typing import NamedTuple

import pytest
from hypothesis import settings

from megc_bench.cli import main
from megc_bench.fetch import LOG, fetch_labels
from tests import locations

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With MEGC_BENCH_NO_SKIPS set, a skipped test fails."""
    report = yield
    if report.skipped and os.environ.get("MEGC_BENCH_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped, which is not allowed here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test sees the user's cache or data, or another test's."""
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("MEGC_BENCH_CACHE", str(cache))
    monkeypatch.delenv("MEGC_BENCH_DATA", raising=False)
    monkeypatch.delenv("MEGC_BENCH_LANDMARKS", raising=False)
    return cache


@pytest.fixture(scope="session")
def shared():
    """Other people's real files, which the repository does not hold."""
    if not locations.SHARED.is_dir():
        pytest.skip(f"the real files are not at {locations.SHARED}")
    return locations.SHARED


@pytest.fixture(scope="session")
def landmark_model():
    if importlib.util.find_spec("face_recognition_models") is None:
        pytest.skip("face-recognition-models is not installed")
    return locations.landmark_model()


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def results(self):
        assert self.status == 0, self.err
        return json.loads(self.out)["results"]

    @property
    def counts(self):
        """TP/FP/FN by dataset and type."""
        return {(row["dataset"], row["type"]): (row["tp"], row["fp"], row["fn"]) for row in self.results}

    def refused(self, *words):
        """Bad input: one message that holds these words, and no results."""
        assert (self.status, self.out, f"\n{self.err}".count("\nError: ")) == (2, "", 1), self
        assert all(word in self.err for word in words), self.err


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["megc-bench", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def fetched(shared):
    """The organisers' listings are in the cache. Returns the path of their log."""
    return fetch_labels(str(shared / "megc2020-baseline")) / LOG


@pytest.fixture(scope="session")
def ckplus_tree(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ckplus")
    with tarfile.open(shared / "labels" / "ckplus-annotations.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder
