import json
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import megc_bench
from megc_bench.reports import signals
from megc_bench.synthetic.render import SceneFrames
from megc_bench.synthetic.scene import Action, Expression, Scene
from megc_bench.synthetic.writing import write_images, write_video

EXPRESSIONS = (
    Expression("micro", 31, 36, 42, (Action("brow-raise", 0.025),)),
    Expression("macro", 121, 136, 156, (Action("smile", 0.06),)),
)
SCENE = Scene(4, 180, expressions=EXPRESSIONS)


@pytest.fixture(autouse=True)
def model(own_cache, landmark_model, monkeypatch):
    monkeypatch.setenv("MEGC_BENCH_LANDMARKS", str(landmark_model))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(SCENE, tmp_path_factory.mktemp("videos") / "talk.mp4")


@pytest.fixture(scope="module")
def pictures():
    return np.array(list(SceneFrames(SCENE)))


def assert_both(found):
    assert [each.type for each in found] == ["micro", "macro"]
    times = [time for each in found for time in (each.start, each.end)]
    assert times == pytest.approx([1.0, 1.37, 4.0, 5.17], abs=0.17)


def test_the_command_writes_a_submission_that_scores(cli, video, tmp_path):
    ran = cli("spot", video, "--out", "found.csv", "--plot", "found.png")
    assert ran.status == 0 and all(word in ran.out for word in ("talk", "confidence", "brow", "mouth corner"))
    assert cv2.imread("found.png").std() > 10
    rows = [f"{video},anna,{each.type},{each.onset},{each.offset}\n" for each in EXPRESSIONS]
    (tmp_path / "mine.csv").write_text("file,subject,type,onset,offset\n" + "".join(rows))
    assert cli("score", "found.csv", "--dataset", "mine.csv", "--format", "json").counts[
        "mine", "overall"
    ] == (2, 0, 0)


def test_json_holds_what_python_returns(cli, video):
    found = megc_bench.spot(video)
    assert_both(found)
    assert json.loads(cli("spot", video, "--format", "json").out)["intervals"] == [e._asdict() for e in found]


def test_two_workers_give_the_same(tmp_path, monkeypatch):
    path = write_video(replace(SCENE, frames=250), tmp_path / "long.avi")
    alone = megc_bench.spot(path, jobs=1)
    monkeypatch.setenv("MEGC_BENCH_CACHE", str(tmp_path / "other"))
    shared = megc_bench.spot(path, jobs=2)
    assert (shared.intervals, shared.notes) == (alone.intervals, [])


def test_a_folder_needs_its_rate(cli, tmp_path):
    folder = write_images(SCENE, tmp_path / "frames")
    cli("spot", folder).refused("--fps")
    cli("spot", folder, "--fps", 30, "--plot", folder / "img001.jpg").refused("would replace")
    assert_both(megc_bench.spot(folder, fps=30))


def test_an_array_of_colour_frames(pictures):
    assert_both(megc_bench.spot(np.stack([pictures] * 3, axis=-1), fps=30))


def test_a_phone_video_on_its_side_with_a_variable_rate(pictures, tmp_path):
    path = tmp_path / "phone.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=30, width=360, height=400, bit_rate=4_000_000)
        stream.set_display_rotation(90)
        for index in [*range(50), *range(50, 110, 3), *range(110, 180)]:
            frame = av.VideoFrame.from_ndarray(np.rot90(pictures[index], -1).copy(), format="gray")
            frame.pts, frame.time_base = index, Fraction(1, 30)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    found = megc_bench.spot(path)
    assert_both(found)
    assert abs(found[1].apex - (136 - 40)) <= 2


def test_a_stretch_with_no_face_is_reported_and_the_face_found_again(pictures):
    gap = pictures.copy()
    gap[60:97] = 128
    found = megc_bench.spot(gap, fps=30)
    assert_both(found)
    assert found.no_face == [(61, 97)] and "no face in frames 61 to 97 (2.00 to 3.20 s)" in found.notes[0]
    assert np.isnan(found.signals["mouth"][60:97]).all()


def test_a_cut_to_another_person_is_not_an_expression(pictures):
    other = np.array(list(SceneFrames(replace(SCENE, face=5))))
    found = megc_bench.spot(np.concatenate([pictures[:70], other[70:]]), fps=30)
    assert_both(found)
    assert "sudden change in frames 70 to 71" in found.notes[0]


def test_the_largest_of_several_faces_is_followed(pictures):
    smile = Expression("macro", 60, 75, 90, (Action("smile", 0.08),))
    smaller = np.array(
        list(SceneFrames(Scene(5, 180, expressions=(smile,), size=(280, 360), eye_distance=0.2)))
    )
    found = megc_bench.spot(np.concatenate([smaller, pictures], axis=2), fps=30)
    assert_both(found)
    assert "several faces" in found.notes[0]


@pytest.mark.parametrize("baseline", ["mdmd", "blind"])
def test_other_spotters(cli, video, baseline):
    ran = cli("spot", video, "--baseline", baseline, "--plot", "a.svg", "--format", "json")
    assert ran.status == 0 and json.loads(ran.out)["intervals"]


def test_settings_apply_and_an_empty_result_is_fine(cli, video):
    strict = "--set", "min_threshold=0.5", "--set", "max_threshold=0.5"
    ran = cli("spot", video, *strict, "--plot", "a.png", "--out", "a.csv")
    assert ran.status == 0 and "0 spotted" in ran.out


def test_bad_input(cli, video, tmp_path):
    cli("spot", "absent.mp4").refused("absent.mp4")
    cli("spot", video, "--baseline", "majority").refused("recognizes")
    cli("spot", video, "--set", "contrst=3").refused("contrast")
    cli("spot", video, "--plot", "a.gif").refused(".png")
    cli("spot", video, "--out", video).refused("would replace")
    cli("spot", video, "--landmarks", "absent.dat").refused("fetch landmarks")
    blank = write_video(Scene(1, 20, size=(64, 64), eye_distance=0.02), tmp_path / "blank.avi")
    cli("spot", blank, "--out", "a.csv").refused("blank.avi", "no face")
    assert not (tmp_path / "a.csv").exists()


def test_the_plot_keeps_names_as_text_and_shows_the_surest_apexes(monkeypatch):
    found = megc_bench.spot(SceneFrames(SCENE))
    many = [
        found[0]._replace(onset=at, apex=at + 2, offset=at + 5, confidence=at) for at in range(1, 170, 10)
    ]
    monkeypatch.setattr(signals, "MOST_PICTURES", 12)
    figure = signals.timeline(replace(found, video=r"$\nonsense$", intervals=many))
    figure.draw_without_rendering()
    titles = [axes.get_title().splitlines()[0] for axes in figure.axes if axes.images]
    assert titles == [f"micro, frame {each.apex}" for each in many[-12:]]
    assert figure.texts[0].get_text() == r"$\nonsense$: 17 spotted, with pictures of the 12 most confident"
