"""The wheel and a git URL install a product that works outside the checkout, from a read-only folder."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.made_up import ENTRY, OWN, write

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    return next(folder.iterdir())


def git_url(folder):
    """A new repository of the working tree, so that uncommitted changes are tested too."""
    if not shutil.which("git"):
        pytest.skip("git is not on the PATH")
    git = ("git", "--git-dir", folder, "-c", "user.name=test", "-c", "user.email=test@example.org")
    run(*git, "init", "--bare")
    tracked = (
        ".gitignore",
        "LICENSE",
        "README.md",
        "pyproject.toml",
        "megc_bench",
        "datasets",
        "baselines",
        "leaderboard",
    )
    run(*git, "--work-tree", ROOT, "add", *tracked, cwd=ROOT)
    run(*git, "--work-tree", ROOT, "commit", "--no-gpg-sign", "--message", "test", cwd=ROOT)
    return f"git+{folder.as_uri()}"


def test_the_wheel_holds_one_package_and_no_one_elses_data(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if ".dist-info/" not in name]
    assert {name.split("/")[0] for name in names} == {"megc_bench"}
    others = {name for name in names if not name.endswith((".py", ".toml", ".html", "py.typed"))}
    assert others == {"megc_bench/_data/leaderboard/published.csv"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works(wheel, source, tmp_path):
    target, work = tmp_path / "installed", tmp_path / "work"
    install = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation")
    run(
        *install,
        "--no-compile",
        "--target",
        target,
        wheel if source == "wheel" else git_url(tmp_path / "repository"),
    )
    # Permissions do not stop root, but a file in the place of each cache folder does.
    for package in list(target.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    before = set(target.rglob("*"))
    write(work / "own.csv", OWN)
    write(work / "e.csv", ENTRY)
    options = {
        "cwd": work,
        "env": os.environ | {"PYTHONPATH": str(target), "XDG_CACHE_HOME": str(tmp_path / "cache")},
    }
    assert run(sys.executable, "-c", "import megc_bench; print(megc_bench.__file__)", **options).startswith(
        str(target)
    )

    def command(*arguments):
        return run(sys.executable, "-m", "megc_bench", *arguments, **options)

    assert "0.5714" in command("score", "e.csv", "--dataset", "own.csv", "--report", "report.html")
    command("leaderboard", "build")
    assert "MDMD" in (work / "leaderboard" / "index.html").read_text("utf-8")
    if source == "wheel":
        shown = command("demo")
        for task in ("spotting", "recognition"):
            assert command("score", f"megc-demo/{task}.csv") in shown
    assert set(target.rglob("*")) == before
