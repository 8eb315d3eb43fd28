from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from megc_bench import FootageError, InputError, Recording, run_baseline, score_spotting
from megc_bench.baselines.region_flow import RegionFlow
from megc_bench.baselines.region_flow_face import EYE_ROWS, REGIONS
from megc_bench.synthetic.render import SceneFrames
from megc_bench.synthetic.scene import Action, Expression, Scene
from megc_bench.vision.sources import NoFrames, open_frames
from tests.portraits import portrait_labels

CURVES = {
    "bell": lambda u: np.sin(np.pi * u) ** 2,
    "arch": lambda u: np.sin(np.pi * u),
    "tent": lambda u: 1 - abs(2 * u - 1),
    "held": lambda u: np.minimum(1, 4 * np.minimum(u, 1 - u)),
    "skewed": lambda u: np.sin(np.pi * u**0.6) ** 2,
}
TIMES = np.arange(450) / 30
BROW, CORNER = 1, 9


def bump(start, seconds, curve="bell"):
    return CURVES[curve](np.clip((TIMES - start) / seconds, 0, 1))


def from_paths(paths, lids=0.0, types=("macro", "micro")):
    """Spot on made-up positions, given by region, without any pixels."""
    count = len(TIMES)
    positions = np.random.default_rng(0).normal(0, 2e-4, (count, len(REGIONS), 2)) @ [1, 1j]
    for region, path in paths.items():
        positions[:, region] += path
    closing = (lids + 0 * TIMES)[:, None, None] * np.ones((2, EYE_ROWS))
    features = {
        "faces": np.ones(count, int),
        "place": np.full((count, 3), 100.0),
        "linked": np.ones(count, bool),
        "regions": np.diff(positions, axis=0, append=0).astype(np.complex64),
        "lids": np.diff(closing, axis=0, append=0).astype(np.float32),
    }
    return list(RegionFlow().spot(features, Recording("", "", "", NoFrames(count, 30, ""), types)))


def run(frames, model=None, **settings):
    method, video = RegionFlow(**settings), Recording("", "", "", frames, model=model)
    return list(method.spot(method.features(video), video))


def iou(one, other):
    both = min(one.offset, other.offset) - max(one.onset, other.onset) + 1
    return both / (max(one.offset, other.offset) - min(one.onset, other.onset) + 1)


def matches(found, expressions):
    return len(found) == len(expressions) and all(
        one.type == other.type and iou(one, other) >= 0.5
        for one, other in zip(found, expressions, strict=True)
    )


@pytest.mark.parametrize("curve", CURVES)
@pytest.mark.parametrize(
    ("kind", "seconds"), [("micro", 0.3), ("micro", 0.5), ("macro", 0.7), ("macro", 2.3)]
)
def test_any_curve_gives_its_length_and_type(curve, kind, seconds):
    found = from_paths({CORNER: 0.02 * bump(5, seconds, curve)})
    assert matches(found, [Expression(kind, 151, 0, round(151 + 30 * seconds), ())])
    assert found[0].region == "right mouth corner"


def test_the_rest_between_two_expressions_is_not_one():
    found = from_paths({BROW: -0.05j * (bump(3, 2, "held") + bump(5.6, 2, "held"))})
    assert [spot.apex > 160 for spot in found] == [False, True]


def test_drift_and_a_new_resting_place_are_not_expressions():
    assert from_paths({CORNER: 0.003 * TIMES, BROW: 0.02j * (TIMES > 7)}) == []


def test_an_expression_held_to_the_end_is_macro():
    (found,) = from_paths({CORNER: 0.05 * np.clip((TIMES - 14.6) / 0.2, 0, 1)})
    assert (found.type, found.offset) == ("macro", 450)


def test_brows_that_a_blink_drags_down_are_ignored():
    dip, blink = 0.015j * bump(5, 0.45), 0.06 * bump(5, 0.45)
    assert [
        len(from_paths({BROW: path}, lids)) for path, lids in ((dip, 0), (dip, blink), (-dip, blink))
    ] == [1, 0, 1]


def test_a_glitch_within_a_blink_is_ignored():
    glitch = {BROW: -0.2j * bump(5, 0.25)}
    assert (len(from_paths(glitch)), from_paths(glitch, 0.06 * bump(5, 0.3))) == (1, [])


def test_a_larger_movement_is_more_confident_and_types_can_be_chosen():
    paths = {CORNER: 0.01 * bump(3, 0.4) + 0.05 * bump(8, 1.5)}
    small, large = from_paths(paths)
    assert 0.5 <= small.score < large.score < 1
    assert from_paths(paths, types=("micro",)) == [small]


@given(
    st.lists(
        st.tuples(
            st.integers(0, 12), st.floats(-1, 15), st.floats(0.1, 4), st.complex_numbers(max_magnitude=0.1)
        )
    )
)
def test_intervals_are_in_order_and_apart(bumps):
    paths = {}
    for region, start, seconds, reach in bumps:
        paths[region] = paths.get(region, 0) + reach * bump(start, seconds)
    found = from_paths(paths)
    assert all(
        1 <= spot.onset <= spot.apex <= spot.offset <= 450 and 0.5 <= spot.score <= 1 for spot in found
    )
    assert all(one.offset < other.onset for one, other in pairwise(found))


def three_expressions(fps, **changes):
    plan = (
        ("micro", 1.0, 0.4, Action("brow-raise", 0.02, "left")),
        ("macro", 2.5, 1.2, Action("smile", 0.05, "right")),
        ("micro", 4.6, 0.35, Action("nose-wrinkle", 0.02)),
    )
    expressions = tuple(
        Expression(kind, *(round((start + share * seconds) * fps) for share in (0, 0.5, 1)), (action,))
        for kind, start, seconds, action in plan
    )
    return Scene(2, round(6 * fps), fps, expressions, **changes)


@pytest.mark.parametrize(
    ("fps", "changes"),
    [(24, {}), (25, {"size": (1280, 720)}), (30, {"sway": 0.5, "roll": 10}), (60, {"light": 0.2}), (200, {})],
)
def test_rates_sizes_and_head_movement(fps, changes):
    scene = three_expressions(fps, **changes)
    found = run(SceneFrames(scene))
    assert matches(found, scene.expressions)
    # The picture's left is the person's right.
    assert found[0].region in ("right brow", "right inner brow", "right outer brow")
    assert (found[1].region, "nose" in found[2].region) == ("left mouth corner", True)
    assert all(
        abs(spot.apex - true.apex) <= 0.1 * fps for spot, true in zip(found, scene.expressions, strict=True)
    )


def test_opencvs_flow_can_be_used():
    scene = three_expressions(24)
    assert matches(run(SceneFrames(scene), flow="dis"), scene.expressions)


@pytest.mark.parametrize("fps", [30, 200])
def test_parts_give_the_same_rows_as_the_whole(fps, landmark_model):
    pictures = np.array(list(SceneFrames(Scene(2, 2 * fps + 1, fps, size=(200, 200), eye_distance=0.25))))
    pictures[round(0.9 * fps) : round(1.2 * fps)] = 0
    method, video = (
        RegionFlow(window=1),
        Recording("", "", "", open_frames(pictures, fps), model=landmark_model),
    )
    whole = method.features(video)
    edges = [0, 5, fps, fps + 3, len(pictures) - 1, len(pictures)]
    parts = [method.features(replace(video, part=range(*pair))) for pair in pairwise(edges)]
    assert whole["regions"].any() and not whole["faces"][fps - 1 : fps + 3].any()
    assert all(np.array_equal(np.concatenate([part[name] for part in parts]), whole[name]) for name in whole)


@pytest.mark.parametrize(("fps", "numbers"), [(30, (41, 42)), (200, (61,))])
def test_portraits_through_dlib(shared, landmark_model, tmp_path, fps, numbers):
    folder = tmp_path if fps == 30 else None
    labels = portrait_labels(shared, landmark_model, numbers, folder=folder, fps=fps, seed=3)
    result = score_spotting(labels, run_baseline(RegionFlow(), labels, landmarks=landmark_model, jobs=1).rows)
    assert result.f1 >= 0.7 and result.micro.f1 >= 0.5


def test_a_face_that_only_blinks_and_sways(shared, landmark_model):
    labels = portrait_labels(shared, landmark_model, [43], seconds=30, expressions=(), blink_every=1.5)
    assert run(SceneFrames(labels.videos[0].footage.scene), landmark_model) == []


def test_real_videos(shared, landmark_model):
    """One person raises her brows from frame 193 to 215. The other blinks twice and is otherwise still."""
    lively, calm = (
        run(open_frames(shared / "videos" / name), landmark_model) for name in ("29_tg_2.avi", "20_tg_1.avi")
    )
    surest = max(lively, key=lambda spot: spot.score)
    assert "brow" in surest.region and iou(surest, Expression("macro", 193, 0, 215, ())) >= 0.5
    assert not [spot for spot in calm if "brow" in spot.region]


def test_real_clips_joined_end_to_end(shared, landmark_model):
    clips = [list(open_frames(shared / "pedfe" / f"10_{emotion}s_1.avi")) for emotion in "dfp"]
    found = run(open_frames(np.concatenate(clips), 30), landmark_model)
    edges = np.cumsum([len(clip) for clip in clips])
    assert [np.searchsorted(edges, spot[1:3]).tolist() for spot in found] == [[0, 0], [1, 1], [2, 2]]


def test_no_face_and_too_few_frames(landmark_model):
    with pytest.raises(FootageError, match="no face was found in frames 1 to 20"):
        run(open_frames(np.zeros((20, 64, 64), np.uint8), 30), landmark_model)
    with pytest.raises(FootageError, match="too few frames: 1 "):
        run(SceneFrames(Scene(1, 1)))


@pytest.mark.parametrize(
    "bad", [{"rate": 0}, {"window": float("nan")}, {"max_threshold": 0.001}, {"flow": "x"}]
)
def test_bad_parameters(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        RegionFlow(**bad)


def test_only_the_tracking_parameters_key_the_cache():
    assert (
        RegionFlow(contrast=5, rest=8).cache_key()
        == RegionFlow().cache_key()
        != RegionFlow(rate=60).cache_key()
    )
