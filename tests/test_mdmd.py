import tracemalloc
from dataclasses import fields, replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from megc_bench.baselines import mdmd
from megc_bench.baselines.interface import Recording
from megc_bench.baselines.mdmd import MDMD
from megc_bench.baselines.mdmd_crop import Box, crops, face_box
from megc_bench.baselines.mdmd_feature import maximal_difference
from megc_bench.errors import FootageError, InputError
from megc_bench.synthetic.render import SceneFrames
from megc_bench.synthetic.scene import Action, Expression, Scene
from megc_bench.vision.flow import FLOWS
from megc_bench.vision.sources import ArrayFrames, NoFrames, open_frames
from tests import plain_mdmd
from tests.portraits import portrait

seeds = st.integers(0, 2**32 - 1)


def recording(frames, **given):
    return Recording("test", "video", "subject", frames, **given)


class Drawn(ArrayFrames):
    """A scene's frames, drawn once, with its landmarks. They repeat to fill `length`."""

    def __init__(self, scene, length=None):
        source = SceneFrames(scene)
        super().__init__(np.resize(list(source), (length or scene.frames, *scene.size[::-1])), scene.fps)
        self.own_landmarks = source.own_landmarks


@pytest.fixture(scope="module")
def video():
    smile = Expression("macro", 58, 70, 82, (Action("smile", 0.08),))
    return recording(Drawn(Scene(0, 140, expressions=(smile,), blink_every=None, sway=0, roll=0)))


@pytest.fixture(scope="module")
def features(video):
    return MDMD().features(video)


@given(seeds, st.integers(1, 7), st.integers(1, 12), st.sampled_from([0.05, 1 / 3, 1.0]), st.booleans())
def test_feature_equals_the_literal_one_on_random_flows(seed, blocks, directions, share, organisers):
    current, tail = np.random.default_rng(seed).normal(0.3, 2, (2, 45, 52, 2)).astype(np.float32)
    expected = plain_mdmd.feature(current.astype(float), tail, blocks, directions, share, organisers)
    found = maximal_difference(current, tail, blocks, directions, share, organisers)
    assert found == pytest.approx(expected, abs=1e-5)


@given(seeds, st.integers(0, 2), st.booleans())
def test_feature_equals_the_literal_one_on_ties_axes_and_zeros(seed, reach, organisers):
    current, tail = np.random.default_rng(seed).integers(-reach, reach + 1, (2, 24, 24, 2)).astype(np.float32)
    expected = plain_mdmd.feature(current.astype(float), tail, organisers=organisers)
    assert maximal_difference(current, tail, 6, 4, 1 / 3, organisers) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("variant", "flow"),
    [("paper", "local"), ("organisers", "local"), ("paper", "dis"), ("paper", "farneback")],
)
def test_each_frame_equals_the_literal_port_on_the_same_flow(video, variant, flow):
    part = range(140) if flow == "local" else range(66, 70)
    found = MDMD(variant=variant, flow=flow).features(replace(video, part=part))
    box = face_box(video)
    faces = [cv2.resize(box.cut(image), (227, 227)) for image in video.frames]
    for kind, k in ("micro", 12), ("macro", 20):
        expected = [
            plain_mdmd.frame_feature(faces, i, k, FLOWS[flow], organisers=variant == "organisers")
            if k <= i < 140 - k
            else np.nan
            for i in part
        ]
        np.testing.assert_allclose(found[kind], expected, atol=1e-5)


@given(seeds, st.sampled_from([30, 200]), st.sampled_from([0.0, 0.01, 0.2]), st.booleans())
def test_intervals_equal_the_literal_ports(seed, fps, p, organisers):
    method, length = MDMD(p=p, variant="organisers" if organisers else "paper"), 15 * fps
    noise = np.random.default_rng(seed).normal(size=length)
    signal = cv2.GaussianBlur(noise, (0, 0), fps / 8).ravel()
    for kind, k in plain_mdmd.K[fps].items():
        given = {kind: np.pad(signal[k:-k], k, constant_values=np.nan)}
        spots = method.spot(given, recording(NoFrames(length, fps, ""), types=(kind,)))
        by_frame = dict(enumerate(signal[k:-k].tolist(), start=k + 1))
        expected = plain_mdmd.intervals(by_frame, k, plain_mdmd.LENGTHS[fps][kind], p, organisers)
        assert [(spot.onset, spot.offset) for spot in spots] == expected


def test_the_best_macro_spot_is_the_smile(video, features):
    best = max((s for s in MDMD().spot(features, video) if s.type == "macro"), key=lambda spot: spot.score)
    assert (best.onset, best.apex, best.offset) == pytest.approx((60, 70, 80), abs=5)


def test_a_still_picture_has_no_spot():
    still = recording(Drawn(Scene(0, 1), length=80))
    assert not list(MDMD().spot(MDMD().features(still), still))


@pytest.mark.parametrize("cuts", [(70,), (1, 12, 13, 20, 21, 119, 128, 139)])
def test_any_split_gives_the_same_bytes(video, features, cuts):
    parts = [MDMD().features(replace(video, part=range(*ends))) for ends in pairwise((0, *cuts, 140))]
    for kind, whole in features.items():
        assert np.concatenate([part[kind] for part in parts]).tobytes() == whole.tobytes()


def test_a_ring_of_bare_crops_gives_the_same_bytes(video, features, monkeypatch):
    monkeypatch.setattr(mdmd, "_PREPARED_PIXELS", 0)
    assert MDMD().features(video)["macro"].tobytes() == features["macro"].tobytes()


def test_only_the_type_asked_for_is_computed(video, features):
    micro = replace(video, types=("micro",))
    found = MDMD().features(micro)
    assert list(found) == ["micro"] and found["micro"].tobytes() == features["micro"].tobytes()
    assert {spot.type for spot in MDMD(micro_min=1).spot(found, micro)} == {"micro"}


def test_memory_does_not_grow_with_the_video(features):
    peaks = []
    for length in 80, 800:
        long = recording(Drawn(Scene(0, 10), length), types=("micro",))
        tracemalloc.start()
        MDMD().features(long)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


@pytest.mark.parametrize(
    ("fps", "length", "micro", "macro"),
    [
        (30, 234, 12, 39),
        (30, 233, 12, 20),
        (200, 1560, 80, 260),
        (200, 479, 40, 65),
        (24, 999, 10, 31),
        (1, 99, 2, 2),
    ],
)
def test_k_follows_the_rate_and_halves_on_short_videos(fps, length, micro, macro):
    assert (MDMD().k("micro", fps, length), MDMD().k("macro", fps, length)) == (micro, macro)


@pytest.mark.parametrize("variant", ["paper", "organisers"])
def test_every_accepted_length_leaves_frames_to_score(variant):
    for length in range(12, 260):
        assert np.isfinite(MDMD(variant=variant).scores({"macro": np.ones(length)}, "macro", 30)).any()


def test_the_cache_key_holds_all_but_the_threshold_and_lengths():
    changes = {"p": 0.5, "variant": "organisers", "flow": "dis", "share": 0.5, "size": 100}
    keys = {f.name: MDMD(**{f.name: changes.get(f.name, 9)}).cache_key() for f in fields(MDMD)}
    free = {name for name, key in keys.items() if key == MDMD().cache_key()}
    assert free == {"p", "micro_min", "micro_max", "macro_min", "macro_max"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("p", 1.5), ("p", float("nan")), ("variant", "organizers"), ("flow", "raft"), ("k_micro", 1)],
        *[("size", 8), ("blocks", 0), ("blocks", 300), ("directions", 0), ("share", 0), ("macro_max", 0)],
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(InputError, match=name):
        MDMD(**{name: value})


def test_limits_that_admit_no_length_are_refused(video):
    with pytest.raises(InputError, match="micro_min is 20 frames and micro_max is 16"):
        MDMD(micro_min=20).features(video)


def test_too_few_frames():
    with pytest.raises(FootageError, match=r"short\.avi has too few frames: 11"):
        MDMD().features(recording(NoFrames(11, 30, "short.avi")))


def test_no_face(landmark_model):
    blank = ArrayFrames(np.full((40, 90, 120), 128, np.uint8), 30, "wall.avi")
    with pytest.raises(FootageError, match=r"wall\.avi: found no face in frames 1, 16, 31"):
        MDMD().features(recording(blank, model=landmark_model))


@pytest.mark.parametrize("number", [0, 20, 40])
def test_the_box_is_the_literal_ports(shared, landmark_model, number):
    image = portrait(shared, number)
    rows, columns = plain_mdmd.face_box(image, landmark_model)
    box = face_box(recording(ArrayFrames(image[None], 30), model=landmark_model))
    assert box == pytest.approx((columns.start, rows.start, columns.stop, rows.stop), abs=6)


def test_a_fade_in_and_a_face_at_the_edge(shared, landmark_model):
    image = portrait(shared)
    whole = face_box(recording(ArrayFrames(image[None], 30), model=landmark_model))
    pictures = np.repeat(image[None, whole.top + 10 :, whole.left + 10 :], 20, axis=0)
    pictures[:5] = 0
    box = face_box(recording(ArrayFrames(pictures, 30), model=landmark_model))
    assert (box.left, box.top) == (0, 0)
    assert box.right == pytest.approx(whole.right - whole.left - 10, abs=8)


def test_a_large_face_is_decoded_small_and_cropped_in_the_same_place(tmp_path, monkeypatch):
    image = cv2.resize(SceneFrames(Scene(0, 1, noise=0))[0], None, fx=3, fy=3)
    cv2.imwrite(str(tmp_path / "1.jpg"), image)
    frames, shrinks = open_frames(tmp_path, 200), []
    read = frames.read
    monkeypatch.setattr(
        frames, "read", lambda *ends, shrink: shrinks.append(shrink) or read(*ends, shrink=shrink)
    )
    for side in 453, 454, 908:
        box = Box(200, 100, 200 + side, 100 + side)
        (crop,) = crops(frames, box, 227, 0, 1)
        assert (
            cv2.absdiff(crop, cv2.resize(box.cut(image), (227, 227), interpolation=cv2.INTER_AREA)).mean()
            < 1.5
        )
    assert shrinks == [1, 2, 4]
