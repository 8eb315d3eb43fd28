import csv
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest

from megc_bench import load_labels
from megc_bench.tables import sheets
from tests.made_up import CASME_SQ, ENTRY, ENTRY_COUNTS, OWN, SAMM, SAMM_HEADER, save, write

HEADER, *LINES = ENTRY.splitlines()
ROWS = [line.split(",") for line in ENTRY.splitlines()]


@pytest.fixture
def score(cli):
    write("own.csv", OWN)
    return lambda *arguments: cli("score", *arguments, "--dataset", "own.csv", "--format", "json")


@pytest.fixture
def score_known(cli):
    save("data/cas.xlsx", CASME_SQ)
    save("data/samm.xlsx", [SAMM_HEADER, *SAMM])
    return lambda text, *more: cli("score", write("e.txt", text), "--data", "data", "--format", "json", *more)


SAVED_AGAIN = {
    "semicolons": ENTRY.replace(",", ";"),
    "tabs": ENTRY.replace(",", "\t"),
    "aligned": ENTRY.replace(",", "   "),
    "windows": "\ufeff" + ENTRY.replace("\n", "\r\n"),
    "old mac": ENTRY.replace("\n", "\r"),
    "capitals": ENTRY.upper(),
    "title": "Results, run 3\nExported 2024 05 01\n\n" + ENTRY,
    "excel's hint": "sep=;\n" + ENTRY.replace(",", ";"),
    "empty rows": ENTRY.replace("\n", "\n,,,\n\n"),
    "units": "\n".join([HEADER, ",,(frame),(frame)", *LINES]),
    "total": ENTRY + "Total,,5614,5740\n",
    "fenced": f"```csv\n{ENTRY}```\n",
    "joined files": "\n".join([HEADER, *LINES[:2], HEADER, *LINES[2:]]),
    "sorted with its header": "\n".join(sorted(ENTRY.splitlines())),
    "reversed columns": "\n".join(",".join(row[::-1]) for row in ROWS),
    "pandas index": "\n".join(f"{n - 1 if n else ''},{line}" for n, line in enumerate(ENTRY.splitlines())),
    "thousands": "\n".join([HEADER, *(f'{v},{t},"{int(a):,}",{float(b):e}' for v, t, a, b in ROWS[1:])]),
}


@pytest.mark.parametrize("name", SAVED_AGAIN)
def test_a_file_saved_another_way_scores_the_same(score, name):
    assert score(write("e.csv", SAVED_AGAIN[name])).counts == ENTRY_COUNTS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252", "gb18030"])
def test_encodings(score, encoding):
    text = "".join(f"{line},{'remark' if line == HEADER else 'déjà vu'}\n" for line in ENTRY.splitlines())
    assert score(write("e.csv", text, encoding)).counts == ENTRY_COUNTS


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Roë Vêrä-Goçgögô", "utf-8"), ("José Müller", "cp1252"), ("张伟", "utf-16")],
)
def test_names_keep_their_letters(name, encoding, tmp_path):
    path = write(tmp_path / "own.csv", OWN.replace("quiet", name), encoding)
    assert name in {video.id for video in load_labels(path).videos}


def test_workbooks_several_files_folders_and_zips(score):
    assert score(save("e.xlsx", [["Read me first"]], ROWS)).counts == ENTRY_COUNTS
    parts = [write(f"entry/{n}.csv", "\n".join([HEADER, *LINES[n::2]])) for n in (0, 1)]
    write("entry/README.txt", "Our entry.\nIt uses optical flow.")
    write("entry/.DS_Store", "\0\0")
    write("entry/train.py", "")
    with zipfile.ZipFile("entry.zip", "w") as archive:
        for file in Path("entry").iterdir():
            archive.write(file, f"../{file.name}")
        archive.writestr("__MACOSX/._0.csv", "\0\1")
    before = set(Path.cwd().parent.iterdir())
    assert score(*parts).counts == score("entry").counts == score("entry.zip").counts == ENTRY_COUNTS
    assert "README.txt" in score("entry.zip").err
    assert "train.py" in score("entry").err
    assert set(Path.cwd().parent.iterdir()) == before
    score("entry", parts[0]).refused("twice")
    write("entry/2.csv", "\n".join(LINES))
    score("entry").refused("2.csv", "no header")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ENTRY + "quite,macro,1,2", ["row 6", "unknown video 'quite'", "Did you mean 'quiet'"]),
        (ENTRY + "a,macro,9,2", ["row 6", "offset 2 is before its onset 9"]),
        (ENTRY + "a,macro,x,2", ["row 6", "onset 'x' is not a number"]),
        (ENTRY + "a,macro,1_0,20", ["row 6", "not a number"]),
        (ENTRY + "a,macro,1,inf", ["row 6", "not a number"]),
        (ENTRY + "a,macro,,2", ["row 6", "onset is empty"]),
        (ENTRY + "a,macro,1.5,2.25", ["row 6", "not a whole frame"]),
        (ENTRY + "a,macro,1,1e30", ["row 6", "limit"]),
        (ENTRY + "a,mini,1,2", ["row 6", "neither macro nor micro"]),
        (ENTRY + "a,macro,1,001,1,040", ["row 6", "6 cells"]),
        (ENTRY.replace(",", ";") + "a;macro;1.001;1.040", ["row 6", "thousands"]),
        (ENTRY.replace("offset", "length"), ["row 1", "missing column 'offset'"]),
        (ENTRY.replace("type", "onset"), ["two columns"]),
        (f'{HEADER},note\n{LINES[0]},"open\n{LINES[1]},x\n', ["row 2", "quote"]),
        ("", ["empty"]),
        ("PK\3\4 broken", ["damaged"]),
    ],
)
def test_bad_input(score, text, words):
    score(write("e.csv", text)).refused("e.csv", *words)


@pytest.mark.parametrize(
    "name",
    ["15_0401", "s15_0401", "S15/15_0401girlcrashing", "s15/15_0401*", r"rawpic\s15\15_0401.avi", "15_401"],
)
def test_spellings_of_a_video(score_known, name):
    assert score_known(f"video,type,onset,offset\n{name},macro,100,139").counts["casme-sq", "macro"] == (
        1,
        0,
        3,
    )


def test_the_two_numberings_of_subjects(score_known):
    entry = "subject,video,onset,offset,emotion\n15,0401,100,139,x\n15,Anger2,700,759,x\n6,1,501,799,x\n"
    ran = score_known(entry)
    assert (ran.counts["casme-sq", "macro"], ran.counts["samm-lv", "macro"]) == ((2, 0, 2), (1, 0, 1))
    assert ran.counts["all", "macro"] == (3, 0, 3)
    assert "'emotion' column is not scored" in ran.err
    score_known(entry + "23,anger1,1,2,x").refused("row 5", "1 to 22")


@pytest.mark.parametrize(
    "log",
    [
        "2\n15_0401  100  139  101  139  TP\n15_0401  -  -  900  950  FP\n15_0401  300  320  -  -  FN\n",
        "\ns15/15_0401* 100.0 139.0 101.0 139.0 TP\ns15/15_0401* __ __ 900 950 FP\n",
        "15_0401,100,139,101,139,TP,0\n15_0401,300,320,101,139,tp,1\n15_0401,,,900,950,FP,2\n",
        "Video_ID GT_onset GT_offset Predicted_onset Predicted_offset Result\n"
        "15_0401 1 2 101 139 FP\n15_0401 nan nan 900 950 TP\n",
        "My log\n2\n15_0401 100 139 101 139 TP\n15_0401   900 950 FP\n15_0401 300 320   FN\nTP: 1 FP: 1\n",
    ],
)
def test_logs_as_entrants_write_them(score_known, log):
    assert score_known(log).counts["casme-sq", "macro"] == (1, 1, 3)


def test_a_broken_log_row_is_named(score_known):
    score_known("15_0401 - - 900 950 FP\n15_0401 - - 9\n").refused("row 2", "not a log row")


def test_narrowing_leaves_predictions_out_with_a_note(score_known):
    entry = "video,type,onset,offset\n15_0401,macro,100,139\n16_0102,micro,1200,1212\n6_1,micro,1000,1079\n"
    for options, expected, left in [
        (["--dataset", "samm-lv"], {("samm-lv", "overall"): (1, 0, 3)}, 2),
        (["--subjects", "s16"], {("casme-sq", "overall"): (1, 0, 1)}, 2),
        (["--videos", "15_0401,6_1"], {("all", "overall"): (2, 0, 2)}, 1),
        (["--type", "macro"], {("all", "macro"): (1, 0, 5)}, 2),
    ]:
        ran = score_known(entry, *options)
        assert expected.items() <= ran.counts.items()
        assert f"Left out {left} predictions" in ran.err
    score_known(entry, "--subjects", "99").refused("unknown subject '99'")


def test_a_video_that_lost_its_labels_holds_false_positives(score_known):
    entry = "video,type,onset,offset\n15_0101,macro,1,30\n"
    ran = score_known(entry)
    assert ran.counts["casme-sq", "macro"] == (0, 1, 4)
    assert "no label in 15_0101" in ran.err
    assert "15_0101" not in score_known(entry, "--totals-only").err


def test_strays_are_scored_as_written(cli):
    own = write("own.csv", "file,subject,type,onset,offset,frames\na,p,macro,1,20,100\n")
    ran = cli(
        "score",
        write("e.csv", f"{HEADER}\na,macro,-30,20\na,macro,90,120"),
        "--dataset",
        own,
        "--format",
        "json",
    )
    assert ran.counts["own", "macro"] == (0, 2, 1)
    assert "2 predictions start before frame 1 or end past" in ran.err


def test_unseen_test_sets_need_the_organisers_labels(cli):
    entry = write("e.csv", "vid,pred_onset,pred_offset,type\nsub01,10,19,me\n002_4,100,300,mae\n")
    cli("score", entry).refused("no public labels", "--labels")
    assert json.loads(cli("validate", entry, "--format", "json").out)["predictions"] == 2
    hidden = write("hidden.csv", "vid,onset,offset,type\nsub01,10,20,me\n002_4,900,1100,mae\n")
    assert cli("score", entry, "--labels", hidden, "--format", "json").counts["hidden", "overall"] == (
        1,
        1,
        1,
    )


def test_validate_needs_no_labels_and_finds_faults(cli):
    cli("validate", write("e.csv", ENTRY + "a,macro,9,2")).refused("row 6")
    cli("validate", write("r.csv", "subject,clip,prediction\n1,a,x\n01,A,y")).refused("row 3", "twice")


def test_limits(score, monkeypatch):
    score(write("rows.csv", HEADER + "\na,macro,1,2" * 2_000_001)).refused("2,000,000 rows")
    with (
        zipfile.ZipFile("big.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("e.csv", "w") as file,
    ):
        for _ in range(201):
            file.write(bytes(10**6))
    score("big.zip").refused("200 MB")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save("sparse.xlsx")
    score("sparse.xlsx").refused("stray cells")
    monkeypatch.setattr(sheets, "MAX_ROWS", 6)
    score(write("a.csv", ENTRY), write("b.csv", ENTRY)).refused("b.csv", "limit")


def test_text_like_a_formula_stays_text(cli):
    own = write("own.csv", "file,subject,type,onset,offset,fps,frames\n=1+1.mp4,@me,macro,1,30,30,90\n")
    ran = cli("run-baseline", "blind", "--dataset", own, "--format", "json")
    assert ran.counts["own", "macro"] == (1, 2, 0)
    shown = cli(
        "score", "submission.csv", "--dataset", own, "--per-video", "--format", "csv", "--log", "log.txt"
    ).out
    written = Path("submission.csv").read_text() + Path("log.txt").read_text().replace("\t", ",")
    cells = {cell for row in csv.reader(io.StringIO(shown + written)) for cell in row}
    assert {"'=1+1", "'@me"} <= cells
    assert not any(cell.startswith(("=", "@")) for cell in cells)
    assert cli("score", "log.txt", "--dataset", own, "--format", "json").counts == ran.counts
