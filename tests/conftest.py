import importlib.util
import os
from pathlib import Path

import pytest
from hypothesis import settings

from megc_bench.paths import LANDMARK_MODEL

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("MEGC_BENCH_SHARED", Path(__file__).parents[2] / "shared" / "data"))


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
    if not SHARED.is_dir():
        pytest.skip(f"the real files are not at {SHARED}")
    return SHARED


@pytest.fixture(scope="session")
def landmark_model():
    spec = importlib.util.find_spec("face_recognition_models")
    if spec is None:
        pytest.skip("face-recognition-models is not installed")
    return Path(spec.origin).parent / "models" / LANDMARK_MODEL
