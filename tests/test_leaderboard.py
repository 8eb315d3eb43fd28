import csv
import html
import json
import re
import shutil
from pathlib import Path

import pytest

from tests.made_up import ANSWERS, CLIPS, ENTRY, OWN, write

NASTY = "<script>alert(1)</script> & 50%_x | =1+1"
ROOT = Path(__file__).parents[1]


@pytest.fixture
def add(cli):
    write("own.csv", OWN)
    return lambda name, text, *more: cli(
        "leaderboard", "add", write("e.csv", text), "--name", name, "--dataset", "own.csv", *more
    )


def built(cli):
    assert cli("leaderboard", "build").status == 0
    with Path("leaderboard/leaderboard.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_ranking_is_by_f1_then_fewer_predictions_among_equal_signatures(cli, add):
    header = "video,type,onset,offset\n"
    add("good", ENTRY, "--tuned-on-test")
    add("wordy", header + "a,macro,1,30\nb,macro,1,30\n")
    add("terse", header + "a,macro,1,30\n")
    add("twin", header + "b,macro,1,30\n")
    add("apart", ENTRY, "--rule", "any-type")
    rows = {row["name"]: row for row in built(cli)}
    assert {name: row["rank"] for name, row in rows.items()} == {
        "good": "1",
        "terse": "2",
        "twin": "2",
        "wordy": "4",
        "apart": "1",
    }
    assert rows["apart"]["signature"] != rows["good"]["signature"]
    assert (rows["good"]["tuned_on_test"], rows["terse"]["tuned_on_test"]) == ("yes", "not stated")
    assert not any(
        re.search(r"quiet|1001|P1", path.read_text("utf-8")) for path in Path("leaderboard").glob("*.*")
    )


def test_an_entry_is_never_overwritten_unasked(cli, add):
    add("mine", ENTRY)
    (path,) = Path("leaderboard/entries").iterdir()
    before = path.read_text()
    assert json.loads(before)["format"] == 1
    add("mine", ENTRY + "a,macro,1,2").refused("--replace")
    assert path.read_text() == before
    assert add("mine", ENTRY + "a,macro,1,2", "--replace").status == 0
    assert add("MINE", ENTRY).status == 0
    assert [row["fp"] for row in built(cli)] == ["2", "3"]


def test_a_name_stays_text(cli, add):
    add(NASTY, ENTRY, "--method", "=cmd", "--link", 'https://example.org/a_(b)"|')
    (row,) = built(cli)
    assert (row["name"], row["method"]) == (NASTY, "'=cmd")
    page, markdown, latex = (
        Path("leaderboard", name).read_text("utf-8")
        for name in ("index.html", "leaderboard.md", "leaderboard.tex")
    )
    assert f">{html.escape(NASTY)}</a>" in page
    assert (
        r"[&lt;script&gt;alert(1)&lt;/script&gt; &amp; 50%\_x \| =1+1](https://example.org/a_%28b%29%22%7C)"
        in markdown
    )
    assert r"\textless{}/script\textgreater{} \& 50\%\_x \textbar{} =1+1" in latex
    add("other", ENTRY, "--link", "javascript:alert(1)").refused("https://")


def test_unreadable_entries_and_other_peoples_files_stop_a_build(cli, add):
    add("mine", ENTRY)
    mine = write("leaderboard/index.html", "my own page")
    cli("leaderboard", "build").refused("index.html")
    assert mine.read_text() == "my own page"
    (path,) = Path("leaderboard/entries").iterdir()
    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))
    cli("leaderboard", "build").refused(path.name, "Upgrade")
    path.write_text("{")
    cli("leaderboard", "build").refused(path.name, "not a readable entry")


def test_a_recognition_entry_keeps_its_score(cli):
    selection = (write("a.csv", ANSWERS), "--dataset", write("clips.csv", CLIPS))
    (scored,) = cli(
        "leaderboard", "add", *selection, "--name", "x", "--board", "Ours", "--format", "json"
    ).results
    (row,) = built(cli)
    assert float(row["uf1"]) == pytest.approx(scored["uf1"], abs=1e-6)
    assert row["interval"] == "{:.4f} to {:.4f}".format(*scored["accuracy_interval"])
    assert row["board"].startswith("Ours")


def test_the_repositorys_tables_equal_a_rebuild(cli):
    shutil.copytree(ROOT / "leaderboard", "leaderboard")
    assert cli("leaderboard", "build", "--check").status == 0
    assert {row["status"] for row in built(cli) if not row["rank"]} == {"reported"}
    next(Path("leaderboard/entries").iterdir()).unlink()
    assert cli("leaderboard", "build", "--check").status == 1


def test_the_stored_mdmd_entry_equals_a_fresh_scoring(cli, fetched):
    cli("leaderboard", "add", fetched, "--name", "MDMD (organisers' log)")
    (fresh,) = Path("leaderboard/entries").iterdir()
    stored = ROOT / "leaderboard" / "entries" / fresh.name
    assert json.loads(fresh.read_text())["results"] == json.loads(stored.read_text())["results"]
