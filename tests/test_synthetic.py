import hashlib
import pickle
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from megc_bench.datasets.synthetic import clip_labels, long_labels
from megc_bench.errors import InputError
from megc_bench.synthetic.actions import PULLS, displacement
from megc_bench.synthetic.drawing import drawn_landmarks
from megc_bench.synthetic.render import SceneFrames
from megc_bench.synthetic.scene import REACH, SECONDS, Action, Expression, Scene, random_expressions
from megc_bench.synthetic.writing import write_images, write_video
from megc_bench.vision.faces import detect
from megc_bench.vision.frames import eye_centres
from megc_bench.vision.sources import open_frames
from tests.portraits import portrait_scene

CALM = {"blink_every": None, "sway": 0, "roll": 0, "light": 0, "noise": 0}
SMILE = Expression("macro", 5, 10, 20, (Action("smile", 0.06, "left"),))


def test_the_labels_never_change():
    videos = [(video.id, video.subject, video.frames, video.intervals) for video in long_labels().videos]
    clips = [(clip.key, clip.emotion, clip.apex) for clip in clip_labels().clips]
    assert hashlib.sha256(repr((videos, clips)).encode()).hexdigest()[:16] == "a52b6b34c1e44723"
    assert long_labels(seed=1).videos[0].intervals != long_labels().videos[0].intervals


def test_labels_load_without_opencv():
    code = "import sys, megc_bench.datasets.synthetic as s; s.long_labels(), s.clip_labels(); "
    code += "print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"cv2", "dlib", "numba"} & set(loaded.split())


def test_every_subject_shows_every_emotion():
    labels = clip_labels(subjects=3, takes=2)
    assert Counter(clip.emotion for clip in labels.clips) == dict.fromkeys(labels.classes, 6)
    assert len({clip.key for clip in labels.clips}) == 36


@given(st.sampled_from([24, 25, 29.97, 30, 60, 200]), st.integers(0, 10**6))
def test_expressions_have_the_stated_sizes(fps, seed):
    frames, end = round(20 * fps), 0
    for expression in random_expressions(frames, fps, seed):
        shortest, longest = SECONDS[expression.type]
        assert end < expression.onset <= expression.apex <= expression.offset <= frames
        assert shortest * fps - 0.5 <= expression.offset - expression.onset + 1 <= longest * fps + 0.5
        assert REACH[expression.type][0] <= expression.actions[0].reach <= REACH[expression.type][1]
        end = expression.offset
    assert end


@pytest.mark.parametrize("name", PULLS)
def test_an_action_moves_the_skin_by_its_reach(name):
    grid = np.dstack(list(np.mgrid[-150:150:2, -100:250:2])).astype(float)
    moved = displacement([Action(name, 0.05)], drawn_landmarks(1) * 100, grid)
    assert np.linalg.norm(moved, axis=-1).max() == pytest.approx(5, rel=0.03)


def test_any_frame_can_be_drawn_alone():
    frames = SceneFrames(Scene(3, 25, expressions=(SMILE,), blink_every=0.6))
    whole = list(frames)
    copy = pickle.loads(pickle.dumps(frames))
    assert all(np.array_equal(copy[index], whole[index]) for index in (24, 9, 0))
    assert np.array_equal(list(copy.read(3, 20, 7)), whole[3:20:7])
    assert next(copy.read(shrink=4)).shape == (90, 100)
    assert frames.fingerprint() != SceneFrames(replace(frames.scene, seed=1)).fingerprint()


def test_pixels_move_on_the_labelled_frames_alone():
    frames = SceneFrames(Scene(3, 25, expressions=(SMILE,), **CALM))
    change = np.array([cv2.norm(frame, frames[0], cv2.NORM_L1) for frame in frames])
    assert (np.flatnonzero(change) + 1).tolist() == list(range(5, 21))
    assert change.argmax() + 1 == SMILE.apex


def test_landmarks_follow_the_pixels():
    frames = SceneFrames(Scene(3, 25, expressions=(SMILE,), blink_every=None, sway=0.2, roll=4))
    before, after = frames.own_landmarks(0), frames.own_landmarks(9)
    points = [21, 31, 48, 54]
    start = before[points].astype(np.float32)
    tracked = cv2.calcOpticalFlowPyrLK(frames[0], frames[9], start, None, winSize=(11, 11))[0]
    assert np.linalg.norm(after[48] - before[48] - (after[54] - before[54])) > 3
    assert np.abs(tracked - after[points]).max() < 0.6


def test_a_blink_changes_only_the_eyes():
    scene = Scene(3, 120, **{**CALM, "blink_every": 4.0})
    frames, shut = SceneFrames(scene), max(range(120), key=scene.closure)
    rows, columns = np.nonzero(cv2.absdiff(frames[shut], frames[0]) > 10)
    eyes = np.array(eye_centres(frames.own_landmarks(0)))
    assert len(rows) > 200
    assert np.linalg.norm(np.column_stack([columns, rows])[:, None] - eyes, axis=2).min(axis=1).max() < 22


def test_noise_has_the_stated_strength():
    frames = SceneFrames(Scene(3, 2, **{**CALM, "noise": 2.5}))
    assert np.std(frames[0].astype(float) - frames[1]) / 2**0.5 == pytest.approx(2.5, rel=0.05)


def test_dlib_takes_the_drawings_for_faces(landmark_model):
    for video in long_labels().videos:
        frames = SceneFrames(video.footage.scene)
        (found,) = detect(frames[0], landmark_model)
        assert np.linalg.norm(found - frames.own_landmarks(0), axis=1).mean() < 4


def test_a_photograph_leaves_its_landmarks_to_dlib(shared, landmark_model):
    frames = SceneFrames(portrait_scene(shared, landmark_model, 0))
    assert frames.own_landmarks(0) is None
    assert np.linalg.norm(detect(frames[0], landmark_model)[0] - frames.true_landmarks(0), axis=1).mean() < 4


@pytest.mark.parametrize("name", ["a.avi", "a.mp4", "a.mkv", "folder"])
def test_written_scenes_read_back(tmp_path, name):
    scene = Scene(3, 6, fps=25, noise=0)
    path = write_video(scene, tmp_path / name) if "." in name else write_images(scene, tmp_path / name)
    frames = open_frames(path, None if "." in name else 25)
    assert (len(frames), frames.fps) == (6, 25)
    assert cv2.absdiff(frames[5], SceneFrames(scene)[5]).mean() < 3


def test_bad_scenes_are_refused(tmp_path):
    with pytest.raises(InputError, match="positive frame rate"):
        Scene(1, 10, fps=0)
    with pytest.raises(InputError, match="Did you mean 'smile'"):
        SceneFrames(Scene(1, 10, expressions=(SMILE._replace(actions=(Action("smiles", 0.1),)),)))[9]
    with pytest.raises(InputError, match=r"\.mp4"):
        write_video(Scene(1, 10), tmp_path / "a.gif")
