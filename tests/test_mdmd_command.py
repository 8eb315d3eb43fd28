"""`run-baseline mdmd` on real video, and on animated portraits in the two datasets' layouts."""

import csv
from pathlib import Path

import pytest

from megc_bench.baselines.mdmd import MDMD
from megc_bench.baselines.workers import one_thread
from megc_bench.synthetic.scene import Action, Expression, Scene
from megc_bench.synthetic.writing import write_images
from tests import plain_mdmd
from tests.made_up import save, write
from tests.portraits import portrait_scene


@pytest.fixture(autouse=True)
def on_one_thread():
    """OpenCV's threads cost the plain port more CPU than they save on pictures this small."""
    with one_thread():
        yield


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def assert_as_good_as_the_port(cli, model, fps, folders, *selection):
    ours = cli("run-baseline", "mdmd", *selection, "--landmarks", model, "--format", "json").results[-1]
    rows = [("video", "type", "onset", "offset")]
    for video, folder in folders.items():
        spots = plain_mdmd.spot(sorted(folder.iterdir()), fps, model, plain_mdmd.dis_medium)
        rows += [(video, *spot) for spot in spots]
    port = cli("score", save("port.csv", rows), *selection, "--format", "json").results[-1]
    assert port["tp"] >= 2
    assert ours["recall"] >= 0.8 * port["recall"]
    assert ours["f1"] >= 0.8 * port["f1"]


def test_portraits_laid_out_as_casme_sq(cli, shared, landmark_model):
    folders, sheet = {}, []
    for subject, video, number in (1, "15_0101", 9), (2, "16_0101", 30):
        scene = portrait_scene(shared, landmark_model, number, seconds=14, sway=0.005, roll=0.1)
        folders[video] = write_images(scene, Path(f"data/rawpic/s{video[:2]}/{video}disgustingteeth"))
        sheet += [
            (
                subject,
                f"disgust1_{at}",
                e.onset,
                e.apex,
                e.offset,
                "4",
                "negative",
                f"{e.type}-expression",
                "fear",
            )
            for at, e in enumerate(scene.expressions, start=1)
        ]
    save("data/CAS(ME)^2code_final.xlsx", sheet)
    selection = ("--data", "data", "--dataset", "casme-sq", "--videos", ",".join(folders))
    assert_as_good_as_the_port(cli, landmark_model, 30, folders, *selection)


def test_a_portrait_laid_out_as_samm(cli, shared, landmark_model):
    expressions = (
        Expression("micro", 170, 210, 255, (Action("brow-raise", 0.03),)),
        Expression("macro", 380, 470, 570, (Action("smile", 0.07),)),
        Expression("micro", 730, 770, 815, (Action("brow-lower", 0.03),)),
    )
    scene = portrait_scene(
        shared, landmark_model, 50, seconds=5, fps=200, expressions=expressions, sway=0.005, roll=0.1
    )
    folder = write_images(scene, Path("data/SAMM_longvideos/006_1"), "006_1_{:04d}.jpg")
    sheet = [("Subject", "Filename", "Inducement Code", "Onset", "Apex", "Offset", "Duration", "Type")]
    sheet += [
        ("006", f"006_1_{at}", 1, e.onset, e.apex, e.offset, e.offset - e.onset + 1, e.type.title())
        for at, e in enumerate(expressions, start=1)
    ]
    save("data/SAMM_LongVideos_V1_Release.xlsx", sheet)
    selection = ("--data", "data", "--dataset", "samm-lv", "--videos", "006_1")
    assert_as_good_as_the_port(cli, landmark_model, 200, {"006_1": folder}, *selection)


def test_the_real_videos(cli, shared, landmark_model):
    videos = sorted((shared / "videos").glob("*.avi"))
    save(
        "own.csv",
        [("file", "subject", "type", "onset", "offset"), *((v, v.stem, "", "", "") for v in videos)],
    )
    ran = cli("run-baseline", "mdmd", "--dataset", "own.csv", "--landmarks", landmark_model)
    assert ran.status == 0, ran.err
    rows = rows_of("submission.csv")
    assert {row["video"] for row in rows} == {video.stem for video in videos}
    assert all(float(row["score"]) > 0 for row in rows)


@pytest.fixture
def drawn(cli, monkeypatch, landmark_model):
    """Run MDMD on a dataset of one short video, and whatever else `more` lists."""
    monkeypatch.setenv("MEGC_BENCH_LANDMARKS", str(landmark_model))
    smile = Expression("macro", 58, 70, 82, (Action("smile", 0.08),))
    write_images(Scene(0, 140, expressions=(smile,), blink_every=None, sway=0, roll=0), Path("good"))

    def run(*options, more=""):
        write("own.csv", f"file,subject,type,onset,offset,fps\ngood,A,macro,58,82,30\n{more}")
        return cli("run-baseline", "mdmd", "--dataset", "own.csv", *options)

    return run


def test_a_sweep_over_p_reads_the_video_once(drawn, monkeypatch):
    calls, features = [], MDMD.features
    monkeypatch.setattr(MDMD, "features", lambda *given: calls.append(given) or features(*given))
    results = drawn("--sweep", "p=0.01:0.99:0.49", "--format", "json").results
    hits = {row["p"]: row["tp"] for row in results if row["type"] == "macro"}
    assert (hits["0.01"], hits["0.99"], len(hits), len(calls)) == (1, 0, 3, 1)


def test_bad_videos_are_listed_and_the_rest_finish(drawn):
    write_images(Scene(0, 5), Path("brief"))
    write_images(Scene(0, 20), Path("torn"))
    Path("torn/img007.jpg").write_bytes(Path("torn/img007.jpg").read_bytes()[:900])
    ran = drawn(more="brief,B,,,,30\ntorn,C,,,,30\n")
    assert ran.status == 1
    assert "too few frames: 5" in ran.err and "img007.jpg (frame 7)" in ran.err
    assert {row["video"] for row in rows_of("submission.csv")} == {"good"}
