import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from megc_bench import InputError, load_labels
from megc_bench.datasets.digest import label_digest
from tests.made_up import CASME2, CASME2_HEADER, CASME_SQ, CLIPS, ENTRY, OWN, SAMM, SAMM_HEADER, save, write

pytestmark = pytest.mark.usefixtures("cli")


def spans(labels):
    return {video.id: [label[:3] for label in video.intervals] for video in labels.videos}


def images(folder, name, numbers):
    Path(folder).mkdir(parents=True)
    for number in numbers:
        cv2.imwrite(f"{folder}/{name.format(number)}", np.zeros((16, 16), np.uint8))


def test_casme_sq_workbook():
    labels = load_labels("casme-sq", labels=save("renamed.xlsx", CASME_SQ))
    assert spans(labels) == {
        "15_0401": [("macro", 100, 139), ("macro", 300, 320)],
        "15_0502": [("micro", 500, 511)],
        "15_0508": [],
        "16_0102": [("micro", 1200, 1212)],
        "16_0507": [("macro", 2000, 2049)],
        "32_0402": [("macro", 700, 759)],
    }
    assert labels.edition == "edited"
    assert "no known edition" in labels.notes[0]


def test_samm_rounds_halves_up():
    labels = load_labels("samm-lv", labels=save("s.xlsx", [["Notes"], [], SAMM_HEADER, *SAMM]))
    assert spans(labels)["006_1"] == [("macro", 501, 799), ("micro", 1000, 1079)]
    assert spans(labels)["007_3"] == [("macro", 0, 2000)]


EDITS = {
    "title rows": lambda header, rows: [["My copy"], [], ["checked", 2024], *header, *rows],
    "no header": lambda header, rows: rows,
    "filler header": lambda header, rows: [list(range(len(rows[0]))), *rows],
    "total": lambda header, rows: [*header, *rows, [], ["Total", len(rows)]],
    "index column": lambda header, rows: [[n, *row] for n, row in enumerate([*header, *rows])],
    "added column": lambda header, rows: [[*row[:2], "ok", *row[2:]] for row in [*header, *rows]],
    "blanks dropped": lambda header, rows: [[cell for cell in row if cell != ""] for row in [*header, *rows]],
    "numbers as text": lambda header, rows: [list(map(str, row)) for row in [*header, *rows]],
    "reversed": lambda header, rows: [row[::-1] for row in [*header, *rows[::-1]]],
}


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
@pytest.mark.parametrize("edit", EDITS)
def test_edited_workbooks_give_the_same_labels(edit, suffix):
    for name, header, rows in [
        ("casme-sq", [], CASME_SQ),
        ("samm-lv", [SAMM_HEADER], SAMM),
        ("casme2", [CASME2_HEADER], CASME2),
    ]:
        clean = load_labels(name, labels=save("clean.xlsx", [*header, *rows]))
        edited = load_labels(name, labels=save(f"edited{suffix}", EDITS[edit](header, rows)))
        assert label_digest(edited) == label_digest(clean)


@pytest.mark.parametrize(("column", "value"), [(0, 23), (1, "angry_1"), (2, "soon"), (4, 50), (7, "")])
@pytest.mark.parametrize("row", [0, 3])
def test_a_bad_label_is_never_skipped(row, column, value):
    rows = [list(each) for each in CASME_SQ * 3]
    rows[row][column] = value
    with pytest.raises(InputError, match=rf"bad\.xlsx, row {row + 1}:"):
        load_labels("casme-sq", labels=save("bad.xlsx", rows))


def test_mix_ups_are_named(cli):
    header = [*SAMM_HEADER[:7], "Micro", "Estimated Emotion"]
    short = save("data/short.xlsx", [header, *([*row[:7], "Micro - 1/2", "Anger"] for row in SAMM)])
    entry = write("e.csv", "video,type,onset,offset\n006_1,macro,1,2\n")
    cli("score", entry, "--labels", short).refused("short.xlsx", "short clips")
    cli("score", entry, "--data", "data").refused("short.xlsx", "short clips")
    save("data/long.xlsx", [SAMM_HEADER, *SAMM])
    assert cli("score", entry, "--data", "data").status == 0
    entry = write("e.csv", "video,type,onset,offset\n15_0401,macro,1,2\n")
    cli("score", entry, "--labels", save("c.xlsx", [CASME2_HEADER, *CASME2])).refused(
        "c.xlsx", "CASME II", "CAS(ME)²"
    )
    cli("score", entry, "--dataset", "casme2").refused("CASME II", "casme-sq")
    cli("score", entry).refused("megc-bench fetch labels")


def test_rival_labels_in_a_folder_are_not_guessed_between():
    save("data/a.xlsx", CASME_SQ)
    save("data/b.xlsx", CASME_SQ[1:])
    with pytest.raises(InputError, match="--labels"):
        load_labels("casme-sq", data="data")


def test_frames_are_found_in_the_owners_layouts(monkeypatch):
    save("data/CAS(ME)^2/code.xlsx", CASME_SQ)
    write("data/CAS(ME)^2/submission.csv", ENTRY)
    images("data/CAS(ME)^2/rawpic/s15/15_0401girlcrashing", "img{:03d}.jpg", range(1, 12))
    images("data/CAS(ME)^2/longVideoFaceCropped/s15/15_0401girlcrashing", "img{:03d}.jpg", [1])
    images("data/CAS(ME)^2/selectedpic/s15/anger1_1", "img{}.jpg", [100])
    write("data/CAS(ME)^2/rawvideo/s15/15_0401girlcrashing.avi", "")
    write("data/CAS(ME)^2/rawvideo/s16/16_0102eatingworms.avi", "")
    save("data/SAMM/labels.xlsx", [SAMM_HEADER, *SAMM])
    images("data/SAMM/SAMM_longvideos/006_1", "006_1_{:05d}.jpg", [0, 1])
    Path("data/SAMM/SAMM_longvideos/007_3").mkdir()
    monkeypatch.setenv("MEGC_BENCH_DATA", "data")
    found = {
        video.id: video.footage.path.relative_to(Path("data").absolute()).parts[1]
        for name in ("casme-sq", "samm-lv")
        for video in load_labels(name).videos
        if video.footage
    }
    assert found == {"15_0401": "rawpic", "16_0102": "rawvideo", "006_1": "SAMM_longvideos"}


def test_a_tiny_copy_of_casme_sq_runs(cli):
    save("data/code.xlsx", [[1, "anger1_1", 2, 9, 0, 4, "negative", "macro-expression", "anger"]])
    images("data/rawpic/s15/15_0401girlcrashing", "img_{}.jpg", range(1, 31))
    images("data/rawpic/s15/15_0101disgustingteeth", "img_{}.jpg", [1])
    ran = cli("run-baseline", "blind", "--data", "data", "--format", "json")
    assert ran.counts["casme-sq", "overall"] == (0, 3, 1)
    assert "not run: 15_0508" in ran.err
    assert "not used: 15_0101" in ran.err


def test_casme2_classes_and_frames():
    save("data/coding.xlsx", [CASME2_HEADER, *CASME2])
    images("data/selected/sub01/EP02_01f", "img{}.jpg", range(46, 52))
    images("data/Cropped/sub01/EP02_01f", "reg_img{}.jpg", range(46, 52))
    images("data/Cropped/sub02/EP02_01f", "reg_img{}.jpg", range(56, 62))
    clips = {clip.key: clip for clip in load_labels("casme2", data="data").clips}
    raw, cropped = clips["01/EP02_01f"], clips["02/EP02_01f"]
    assert (raw.footage.cropped, raw.footage.numbers, raw.apex) == (False, (46, 51), 3)
    assert (cropped.footage.cropped, cropped.apex) == (True, None)
    emotions = {
        name: [clip.emotion for clip in load_labels("casme2", data="data", classes=name).clips]
        for name in (4, "4-grouped")
    }
    assert emotions[4] == ["happiness", "disgust", "repression", "surprise"]
    assert emotions["4-grouped"] == ["positive", "others", "negative", "others", "surprise"]


def test_ckplus_trees():
    for sequence, code in (("001", "3.0000000e+00"), ("002", "2.0000000e+00")):
        write(f"ck/Emotion/S005/{sequence}/S005_{sequence}_00000002_emotion.txt", f"   {code}\n")
        images(f"ck/cohn-kanade-images/S005/{sequence}", f"S005_{sequence}_{{:08d}}.png", [1, 2])
    write("ck/Emotion/S005/.DS_Store", "")
    write("ck/Landmarks/S005/001/S005_001_00000001_landmarks.txt", "")
    (clip,) = load_labels("ckplus", data="ck").clips
    assert (clip.key, clip.emotion, clip.footage.path.name, clip.footage.landmarks.name) == (
        "S005/001",
        "disgust",
        "001",
        "001",
    )
    assert len(load_labels("ckplus", data="ck", classes="7").clips) == 2


def test_own_files_may_be_named_like_the_owners():
    labels = load_labels(write("own.csv", "file,subject,type,onset,offset,fps\n006_1_2,p,macro,1,90,30\n"))
    assert spans(labels) == {"006_1_2": [("macro", 1, 90)]}


def test_two_files_are_never_merged():
    rows = "1.mp4,p,macro,1,9\n01.mp4,p,macro,1,9\n./1.mp4,p,micro,1,9\n"
    labels = load_labels(write("own.csv", "file,subject,type,onset,offset\n" + rows))
    assert {video.id: len(video.intervals) for video in labels.videos} == {"01": 1, "1": 2}


def test_one_person_spelt_two_ways_is_one_subject():
    labels = load_labels(
        write("own.csv", "file,subject,emotion\na.avi,S01,Joy\nb.avi,s1,joy\nc.avi,1.0,JOY\n")
    )
    assert len({clip.subject for clip in labels.clips}) == 1
    assert labels.classes == ("joy",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OWN + "other/a.mp4,P1,macro,1,2,30", "row 6.*stem"),
        (OWN + "clips/a.mp4,P2,macro,1,2,30", "row 6.*subject"),
        (OWN + "clips/a.mp4,P1,macro,1,2,25", "row 6.*fps"),
        (OWN + "clips/a.mp4,P1,macro,,,30", "row 6.*onset"),
        (OWN.replace("type", "kind"), "missing column 'type'"),
        (CLIPS + "x/joy.mp4,p,fear", "row 8.*row 2"),
        (CLIPS + "x/new.mp4,p,", "row 8.*emotion"),
    ],
)
def test_bad_dataset_files(text, message):
    with pytest.raises(InputError, match=message):
        load_labels(write("own.csv", text))


def test_datasets_reports_what_is_wrong_and_changes_nothing(cli, own_cache):
    rows = [*SAMM, ["006", "006_1_3", 1, 700, 900, 750, 51, "Micro - 1/2", ""]]
    save("data/samm.xlsx", [SAMM_HEADER, *rows])
    images("data/006_1", "006_1_{:04d}.jpg", range(1, 4))
    images("data/007_3", "007_3_{:04d}.jpg", [1, 2, 4])
    before = sorted(Path("data").rglob("*"))
    audits = {
        each["dataset"]: each
        for each in json.loads(cli("datasets", "--data", "data", "--format", "json").out)["datasets"]
    }
    samm = audits["samm-lv"]
    assert (samm["counts"]["videos"], samm["expected"]["videos"], samm["missing"]) == (3, 147, ["007_4"])
    assert {(each["item"], each["problem"]) for each in samm["findings"]} == {
        ("006_1", "past the end"),
        ("006_1", "overlapping"),
        ("006_1", "apex outside its interval"),
        ("007_3", "onset 0"),
        ("007_3", "missing or unreadable frames"),
    }
    assert audits["casme-sq"]["status"] == "not found"
    assert "fetch labels" in cli("datasets", "--data", "data").out
    assert (sorted(Path("data").rglob("*")), list(own_cache.iterdir())) == (before, [])
