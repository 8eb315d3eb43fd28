import csv
import io
import json
from pathlib import Path

import pytest

from tests.made_up import ANSWERS, CLIPS, ENTRY, OWN, write


@pytest.fixture
def score(cli):
    return lambda *more: cli("score", write("e.csv", ENTRY), "--dataset", write("own.csv", OWN), *more)


def test_every_format_gives_the_score_and_signature(score):
    overall = score("--format", "json").results[-1]
    assert overall["f1"] == 4 / 7
    row = list(csv.DictReader(io.StringIO(score("--format", "csv").out)))[-1]
    assert (float(row["f1"]), row["signature"]) == (overall["f1"], overall["signature"])
    assert [float(row["f1_low"]), float(row["f1_high"])] == overall["f1_interval"]
    digest = overall["signature"].split("labels:")[1][:10]
    for style, mark in (("table", "-----"), ("markdown", "|:--"), ("latex", r"\begin{tabular}")):
        out = score("--format", style).out
        assert all(text in out for text in ("0.5714", digest, mark, "0 of 3 videos had no prediction"))


def test_counts_per_video(score):
    assert "own,P2,quiet,macro,0,1,0" in score("--per-video", "--format", "csv").out


def test_diagnosis_as_tables_and_json(score):
    assert "own: recall by duration" in score("--diagnose").out
    found = json.loads(score("--diagnose", "--format", "json").out)["diagnosis"]["own"]
    assert found["false_positives"] == {"duplicate": 0, "wrong type": 0, "near miss": 0, "background": 2}
    assert found["f1_by_iou"]["0.9"] == 2 / 7


def test_methods_and_their_parameters_are_listed(cli):
    assert "region-flow" in json.loads(cli("methods", "--format", "json").out)
    listed = cli("methods", "flow-histogram", "--dataset", "casme2", "--format", "json")
    assert json.loads(listed.out)["ranges"] == "0.1,0.2,0.3,0.4,0.5"


def test_totals_only_shows_no_video_class_or_hint(cli, score):
    ran = score("--totals-only", "--report", "r.html", "--format", "json")
    assert ran.counts["own", "overall"] == (2, 2, 1)
    assert not any(word in ran.out + ran.err + Path("r.html").read_text() for word in ("quiet", "P1", "<svg"))
    for option in (["--per-video"], ["--diagnose"], ["--log", "log.txt"]):
        score("--totals-only", *option).refused("--totals-only")
    clips = ("score", write("a.csv", ANSWERS), "--dataset", write("clips.csv", CLIPS), "--totals-only")
    ran = cli(*clips, "--report", "r.html", "--format", "json")
    assert not any(word in ran.out + ran.err + Path("r.html").read_text() for word in ("joy", "fear"))


def test_a_clearly_better_frame_step_is_named(cli):
    entry = write("e.csv", "video,type,onset,offset\na,macro,143,148\na,micro,286,287\nb,macro,157,165\n")
    command = ("score", entry, "--dataset", write("own.csv", OWN))
    assert "--frame-step 7" in cli(*command).err
    assert "--frame-step" not in cli(*command, "--totals-only").err
    assert "--frame-step" not in cli(*command, "--first-frame", 0, "--frame-step", 7).err


def test_an_output_never_replaces_an_input(cli, score):
    score("--log", "e.csv").refused("e.csv", "replace")
    score("--report", "own.csv").refused("own.csv", "replace")
    cli("run-baseline", "blind", "--dataset", "own.csv", "--out", "own.csv").refused("replace")
    assert (Path("e.csv").read_text(), Path("own.csv").read_text()) == (ENTRY, OWN)


@pytest.mark.parametrize("method", ["blind", "majority"])
def test_a_run_prints_what_scoring_its_file_prints(cli, method):
    write("submission.csv", "someone's earlier work")
    ran = cli("run-baseline", method)
    assert "synthetic" in ran.err
    assert (ran.status, ran.out) == (0, cli("score", "submission-2.csv").out)
    assert Path("submission.csv").read_text() == "someone's earlier work"


def test_blind_takes_each_absent_videos_own_rate(cli):
    rows = "a.mp4,p,macro,31,60,30,90\nb.mp4,q,macro,51,100,50,100\n"
    own = write("own.csv", "file,subject,type,onset,offset,fps,frames\n" + rows)
    assert cli("run-baseline", "blind", "--dataset", own, "--format", "json").counts["own", "macro"] == (
        2,
        3,
        0,
    )


def test_a_sweep_has_a_row_for_each_value(cli):
    ran = cli("run-baseline", "blind", "--sweep", "macro_seconds=0.5:1.5:0.5", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(ran.out)))
    assert [row["macro_seconds"] for row in rows] == ["0.5", "1.0", "1.5"]
    plain = cli("run-baseline", "blind", "--format", "json").results[0]
    assert float(rows[1]["synthetic-long macro F1"]) == plain["f1"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run-baseline", "blind", "--set", "macro_second=1"], ["macro_seconds"]),
        (["run-baseline", "blind", "--set", "p"], ["KEY=VALUE"]),
        (["run-baseline", "blind", "--sweep", "p=1:0:1"], ["--sweep"]),
        (["run-baseline", "blnd"], ["Did you mean 'blind'"]),
        (["run-baseline", "blind", "--dataset", "casme"], ["Unknown dataset"]),
        (["run-baseline", "blind", "--data", "nowhere"], ["nowhere", "not a folder"]),
        (["run-baseline", "blind", "--data", "."], ["holds no spotting dataset"]),
        (["run-baseline", "majority", "--type", "micro"], ["recognition"]),
        (["score", "absent.csv"], ["absent.csv", "No such file"]),
        (["score", "absent.csv", "--rule", "best"], ["any-type"]),
    ],
)
def test_bad_commands(cli, arguments, words):
    cli(*arguments).refused(*words)
    assert list(Path.cwd().iterdir()) == []


def test_the_python_example_in_the_docs_runs(capsys):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text("utf-8")
    exec(page.split("```python")[1].split("```")[0], {})
    assert "dataset:synthetic-long" in capsys.readouterr().out
