"""Baselines from end to end on drawn faces, laid out as the owners ship their datasets."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from megc_bench import load_labels
from megc_bench.datasets.synthetic import clip_labels, long_labels
from megc_bench.synthetic.render import SceneFrames
from megc_bench.synthetic.writing import write_images
from megc_bench.vision.sources import open_footage
from tests.made_up import CASME2_HEADER, save, write


def two_emotions(subjects, **options):
    clips = clip_labels(subjects=subjects, **options).clips
    return [
        (int(clip.subject[-2:]), clip, SceneFrames(clip.footage.scene))
        for clip in clips
        if clip.emotion in ("happiness", "surprise")
    ]


@pytest.mark.parametrize("cropped", [False, True])
def test_casme2(cli, landmark_model, cropped):
    rows = [CASME2_HEADER]
    for subject, clip, frames in two_emotions(4):
        name = f"EP01_{clip.id[-2:]}"
        folder = Path("data", "Cropped" if cropped else "RAW", f"sub{subject:02d}", name)
        folder.mkdir(parents=True)
        (left, top), (right, bottom) = (
            edge(frames.own_landmarks(0), 0).astype(int) for edge in (np.min, np.max)
        )
        for number, picture in enumerate(frames, 95):
            picture = picture[top - 15 : bottom, left:right] if cropped else picture
            cv2.imwrite(f"{folder}/{'reg_' * cropped}img{number}.jpg", picture)
        rows.append([f"{subject:02d}", name, "", 95, 94 + clip.apex, 94 + len(frames), "", 12, clip.emotion])
    save("data/coding.xlsx", rows)
    (row,) = cli(
        "run-baseline", "coherent-flow", "--data", "data", "--landmarks", landmark_model, "--format", "json"
    ).results
    assert (row["dataset"], row["n"], row["missing"]) == ("casme2", 8, [])
    assert row["accuracy"] >= 7 / 8
    assert row["signature"].endswith("protocol:loso")


def test_ckplus_takes_its_own_landmarks(cli):
    for subject, clip, frames in two_emotions(3):
        place, stem = f"S{subject:03d}/0{clip.id[-2:]}", f"S{subject:03d}_0{clip.id[-2:]}"
        write_images(clip.footage.scene, Path("data/cohn-kanade-images", place), stem + "_{:08d}.jpg")
        for index in range(len(frames)):
            points = "".join(f"  {x:e}  {y:e}\n" for x, y in frames.own_landmarks(index))
            write(f"data/Landmarks/{place}/{stem}_{index + 1:08d}_landmarks.txt", points)
        write(
            f"data/Emotion/{place}/{stem}_{len(frames):08d}_emotion.txt",
            "5.0" if clip.emotion == "happiness" else "7.0",
        )
    command = ("run-baseline", "coherent-flow-geometry", "--data", "data", "--format", "json")
    cli(*command).refused("10 subjects", "loso")
    assert cli(*command, "--protocol", "loso").results[0]["accuracy"] == 1


@pytest.mark.parametrize("suffix", ["jpg", "JPEG", "png", "bmp", "tif", "tiff", "pgm", "ppm", "webp"])
def test_frames_of_each_image_format_are_found_and_read(tmp_path, suffix):
    folder = tmp_path / "rawpic" / "s16" / "16_0101"
    folder.mkdir(parents=True)
    levels = [20, 120, 220]
    for number, level in enumerate(levels, 1):
        picture = np.full((16, 16, 1 if suffix == "pgm" else 3), level, np.uint8)
        cv2.imwrite(str(folder / f"img{number}.{suffix}"), picture)
    save(tmp_path / "code.xlsx", [[2, "disgust1_1", 1, 2, 3, 4, "negative", "micro-expression"]])
    (video,) = load_labels("casme-sq", data=tmp_path).videos
    assert video.footage.path == folder
    assert [picture.mean() for picture in open_footage(video.footage)] == pytest.approx(levels, abs=2)


def test_verify_measures_a_baseline_where_there_are_frames(cli, landmark_model, monkeypatch):
    (video,) = long_labels(videos=1, seconds=8).videos
    write_images(video.footage.scene, Path("data/rawpic/s16/16_0101"))
    labels = enumerate(video.intervals, 1)
    save(
        "data/code.xlsx",
        [[2, f"disgust1_{n}", e.onset, e.apex, e.offset, 4, "negative", e.type] for n, e in labels],
    )

    def mdmd():
        checks = json.loads(cli("verify", "--data", "data", "--format", "json").out)["checks"]
        return next(check for check in checks if check["check"].startswith("mdmd on CAS"))

    monkeypatch.setattr("megc_bench.vision.faces.DEBIAN_MODEL", Path("absent"))
    assert (mdmd()["status"], "fetch landmarks" in mdmd()["detail"]) == ("not checked", True)
    monkeypatch.setenv("MEGC_BENCH_LANDMARKS", str(landmark_model))
    f1 = cli(
        "run-baseline", "mdmd", "--data", "data", "--rule", "baseline-script", "--format", "json"
    ).results[-1]["f1"]
    assert (mdmd()["status"], mdmd()["obtained"]) == ("measured", f"{f1:.4f}")
    assert "other labels" in mdmd()["detail"]

    save("data/code.xlsx", [[2, f"disgust{n}_1", 1, 2, 3, 4, "negative", "micro"] for n in (1, 2)])
    assert mdmd()["status"] == "not checked"
    assert mdmd()["detail"].endswith("were not found (first: 16_0102).")
    cli("run-baseline", "mdmd", "--data", "data").refused("(first: 16_0102). To run on", "--videos 16_0101")
