"""The built-in recognizers, from frames or landmarks to predictions."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from megc_bench import folds, load_labels, run_baseline, score_recognition
from megc_bench.baselines import apex_flow, geometry
from megc_bench.baselines.clip_faces import Canvas, follow, moved
from megc_bench.baselines.interface import Recording
from megc_bench.baselines.registry import make, parameters
from megc_bench.datasets.synthetic import clip_labels
from megc_bench.errors import FootageError, InputError
from megc_bench.synthetic.render import SceneFrames
from megc_bench.synthetic.scene import Action, Expression, Scene
from megc_bench.vision.sources import ArrayFrames, open_footage
from tests.portraits import portrait_scene

FLOW_FAMILY = ["coherent-flow", "coherent-flow-geometry", "flow-histogram"]
NAMES = [*FLOW_FAMILY, "geometry", "apex-flow"]
SMILE = (Expression("macro", 2, 4, 7, (Action("smile", 0.09, "left"), Action("brow-raise", 0.05))),)


class Annotated(ArrayFrames):
    def __init__(self, pictures, faces):
        super().__init__(np.array(pictures), 30, "the clip")
        self.faces = faces

    def own_landmarks(self, index):
        return self.faces[index]


def recording(frames, model=None):
    return Recording("test", "clip", "subject", frames, model=model)


def cosine(first, second):
    return np.vdot(first, second) / np.linalg.norm(first) / np.linalg.norm(second)


def relabelled(labels, emotions):
    clips = (replace(clip, emotion=str(name)) for clip, name in zip(labels.clips, emotions, strict=True))
    return replace(labels, clips=tuple(clips))


def cross_validated(method, features, labels):
    """Each clip's prediction by key. The runner does the same, but starts from the footage each time."""
    clips, predictions = {clip.key: clip for clip in labels.clips}, {}
    for fold in folds(labels):
        known = [(features[key], clips[key].emotion, clips[key].subject) for key in fold.train]
        method.fit(*zip(*known, strict=True))
        predictions.update(zip(fold.test, method.predict([features[key] for key in fold.test]), strict=True))
    return predictions


def accuracy(predictions, labels):
    return np.mean([predictions[clip.key] == clip.emotion for clip in labels.clips])


@pytest.fixture(scope="module")
def drawn():
    """The pictures and landmarks of a face that smiles on one side, and relaxes."""
    frames = SceneFrames(Scene(1, 7, expressions=SMILE, blink_every=None))
    return list(frames), [frames.true_landmarks(index) for index in range(7)]


@pytest.fixture(scope="module")
def photographed(shared, landmark_model):
    frames = SceneFrames(portrait_scene(shared, landmark_model, 3, seconds=0.2, expressions=SMILE))
    return np.array(list(frames)), frames.true_landmarks(0)


@pytest.fixture(scope="module")
def ckplus(ckplus_tree):
    return load_labels("ckplus", data=ckplus_tree)


def test_geometry_on_ckplus_annotations_without_frames(ckplus):
    run = run_baseline("geometry", ckplus, jobs=1)
    assert len(run.rows) == 309 and not run.failures
    assert score_recognition(ckplus, run.rows).accuracy >= 0.945


def test_shuffled_labels_give_chance():
    labels = clip_labels(subjects=20, seconds=0.1)
    shuffled = relabelled(labels, np.random.default_rng(0).permutation([c.emotion for c in labels.clips]))
    true, chance = (
        score_recognition(each, run_baseline("geometry", each, jobs=1).rows).accuracy
        for each in (labels, shuffled)
    )
    assert true > 0.85
    assert chance < 1 / 6 + 0.1  # three standard errors


def test_a_folds_labels_change_none_of_its_predictions():
    labels = clip_labels(seconds=0.1)
    # Half-random labels put many clips near a boundary, where a leak would show.
    random = np.random.default_rng(0)
    noisy = [random.choice(labels.classes) if at % 2 else c.emotion for at, c in enumerate(labels.clips)]
    tested = np.isin([clip.key for clip in labels.clips], folds(labels)[0].test)
    before, after = (
        np.array([row.prediction for row in run_baseline("geometry", relabelled(labels, each), jobs=1).rows])
        for each in (noisy, np.where(tested, "fear", noisy))
    )
    assert (before == after)[tested].all()
    assert (before != after)[~tested].any()


@pytest.mark.parametrize("names", [FLOW_FAMILY, ["apex-flow"]], ids=["flow family", "apex-flow"])
def test_drawn_clips_are_recognized(names):
    labels = clip_labels(seconds=0.17)
    first = make(names[0], labels.dataset)
    features = {clip.key: first.features(recording(open_footage(clip.footage))) for clip in labels.clips}
    for name in names:
        assert accuracy(cross_validated(make(name, labels.dataset), features, labels), labels) > 0.7, name


def test_apex_flow_on_some_real_clips(shared, landmark_model):
    """Twelve people's first clip of each emotion. benchmarks/pedfe.py holds the targets for all 338."""
    labels = load_labels(shared / "pedfe" / "labels.csv")
    subjects = sorted({clip.subject for clip in labels.clips})[:12]
    firsts = {(c.subject, c.emotion): c for c in reversed(labels.clips) if c.subject in subjects}
    labels = replace(labels, clips=tuple(firsts.values()))
    run = run_baseline("apex-flow", labels, jobs=1, landmarks=landmark_model)
    assert not run.failures
    assert score_recognition(labels, run.rows).accuracy > 0.45


@pytest.mark.parametrize("name", NAMES)
def test_mirrored_blocks_are_those_of_the_mirrored_clip(drawn, name):
    pictures, faces = drawn
    width = pictures[0].shape[1]
    reflected = [face * [-1, 1] + [width - 1, 0] for face in faces]
    # Each reflected landmark takes the number of the landmark that it falls nearest to.
    centred = [face[0] - face[0].mean(axis=0) for face in (faces, reflected)]
    order = np.linalg.norm(centred[0][:, None] - centred[1], axis=2).argmin(axis=1)
    order[60:] = 64, 63, 62, 61, 60, 67, 66, 65  # closed lips coincide
    method = make(name)
    own = method.features(recording(Annotated(pictures, faces)))
    flipped = Annotated(np.flip(pictures, axis=2), [face[order] for face in reflected])
    truth = method.blocks(method.features(recording(flipped)), False)
    for true, mirrored, plain in zip(truth, method.blocks(own, True), method.blocks(own, False), strict=True):
        assert np.linalg.norm(mirrored - true) < 0.5 * np.linalg.norm(plain - true)


def test_geometry_ignores_the_head_and_finds_the_apex(drawn):
    pictures, faces = drawn
    turns = [np.vstack([cv2.getRotationMatrix2D((9, 9), 5 * at, 1 + at / 9), [0, 0, 1]]) for at in range(7)]
    still, _, apex = geometry.measure(recording(Annotated(pictures, faces)))
    moving = geometry.measure(recording(Annotated(pictures, list(map(moved, faces, turns[::-1])))))[0]
    assert apex == 3
    assert all(np.allclose(still[key], moving[key]) for key in still)
    rise = (still["rest_shape"] - still["apex_shape"])[:, 1]
    assert rise[19] > 0.02 and rise[48] > rise[54] + 0.03


def test_histograms_stop_at_the_apex_or_the_end(drawn):
    method = make("coherent-flow")
    whole = method.features(recording(Annotated(*drawn)))
    rise = method.features(recording(Annotated(drawn[0][:4], drawn[1])))
    for kind in ("coherent", "plain"):
        assert whole[f"{kind}_to_end"].size == 900
        assert np.array_equal(whole[f"{kind}_to_apex"], rise[f"{kind}_to_end"])
        assert whole[f"{kind}_to_end"].sum() > whole[f"{kind}_to_apex"].sum() > 0


def test_affine_flow_is_all_head_and_has_even_strain():
    y, x = np.indices((144, 128), np.float32)
    flow = np.dstack([3 + 0.02 * x + 0.04 * y, -0.01 * y])
    assert np.abs(apex_flow.without_head(flow)).max() < 1e-4
    assert np.allclose(apex_flow.strain(flow)[9:-9, 9:-9], [0.02, -0.01, 0.02], atol=1e-5)


def test_a_large_face_is_averaged_down_in_place(drawn):
    picture, face = drawn[0][0], drawn[1][0]
    large = np.kron(picture, np.ones((4, 4))) + np.random.default_rng(0).normal(0, 20, (1440, 1600))
    canvas = Canvas(128, 144, 56, 44)
    reduced = canvas.draw(large.clip(0, 255).astype(np.uint8), canvas.placing(4 * face + 1.5))
    assert np.std(reduced - canvas.draw(picture, canvas.placing(face)).astype(float)) < 4


@pytest.mark.parametrize("length", [2, 37, 100, 1001])
def test_a_long_clip_is_sampled_from_end_to_end(drawn, length):
    seen = [
        one.frame for one in follow(recording(Annotated(np.zeros((length, 8, 8)), [drawn[1][0]] * length)))
    ]
    assert (seen[0], seen[-1]) == (0, length - 1) and seen == sorted(set(seen)) and len(seen) <= 37


@pytest.mark.parametrize("name", ["coherent-flow", "geometry", "apex-flow"])
def test_a_face_that_comes_late_is_found(photographed, landmark_model, name):
    pictures = photographed[0][:, 100:400, 170:470]
    late = np.concatenate([np.zeros_like(pictures[:2]), pictures])
    expected, found = (
        make(name).features(recording(ArrayFrames(each, 30), landmark_model)) for each in (pictures, late)
    )
    assert all(np.array_equal(expected[key], found[key]) for key in expected)


@pytest.mark.parametrize("name", ["coherent-flow", "geometry", "apex-flow"])
def test_no_face_or_one_frame(drawn, landmark_model, name):
    with pytest.raises(FootageError, match="dark has no face in any of its 3 frames"):
        make(name).features(recording(ArrayFrames(np.zeros((3, 90, 90)), 30, "dark"), landmark_model))
    with pytest.raises(FootageError, match="no face in any of its 7 frames"):
        make(name).features(recording(Annotated(drawn[0], np.zeros((7, 68, 2)))))
    with pytest.raises(FootageError, match="frame 1 and not after it"):
        make(name).features(recording(Annotated(drawn[0][:1], drawn[1])))


def test_too_few_frames_for_the_step(drawn):
    with pytest.raises(FootageError, match=r"2 frames .* step=2"):
        make("coherent-flow", "casme2").features(recording(Annotated(drawn[0][:2], drawn[1])))


@pytest.mark.parametrize("name", ["coherent-flow", "apex-flow"])
def test_a_cropped_face_reads_like_the_whole_picture(photographed, landmark_model, name):
    pictures, face = photographed
    (left, top), (right, bottom) = face.min(axis=0).astype(int), face.max(axis=0).astype(int)
    cropped = ArrayFrames(pictures[:, top - 25 : bottom, left + 10 : right - 10], 200)
    cropped.cropped = True
    method = make(name, "casme2")
    whole, part = (
        method.blocks(method.features(recording(frames, landmark_model)), False)[0]
        for frames in (ArrayFrames(pictures, 200), cropped)
    )
    assert cosine(whole, part) > 0.7


@pytest.mark.parametrize("name", FLOW_FAMILY)
def test_settings_follow_the_paper(name):
    keys = "step", "ranges", "fine_ranges", "top", "window", "spacing", "depth"
    small = (0.1, 0.2, 0.3, 0.4, 0.5)
    full, micro = [1, (1, 2, 3, 4, 5), (0, 1, 2, 3, 4), 10, 15, 10, 3], [2, small, small, 5, 15, 10, 3]
    for dataset, expected in (("ckplus", full), ("my-clips", full), ("casme2", micro)):
        assert [parameters(name, dataset)[key] for key in keys] == expected


def test_cache_keys_name_only_what_changes_the_features():
    for dataset in ("ckplus", "casme2", "synthetic-clips"):
        assert len({make(name, dataset).cache_key() for name in FLOW_FAMILY}) == 1
    for name in NAMES:
        other = make(name, settings={"c": "3", "gamma": "1,2", "mirror": not make(name).mirror})
        assert other.cache_key() == make(name).cache_key()
    same = make("coherent-flow", settings={"until": "apex", "top": "10.0", "ranges": "1,2,3,4,5"})
    changes = dict.fromkeys(("step", "flow_window", "top", "window", "spacing", "depth"), "7")
    changes |= {"ranges": "1,2,3,4,6", "fine_ranges": "1,2,3,4,6", "threshold": "0.5"}
    keys = {make("coherent-flow", settings={key: value}).cache_key() for key, value in changes.items()}
    assert same.cache_key() == make("coherent-flow").cache_key()
    assert len(keys | {same.cache_key()}) == len(changes) + 1
    assert make("apex-flow", settings={"flow": "local"}).cache_key() != make("apex-flow").cache_key()


@pytest.mark.parametrize(
    "setting",
    [
        *("c=", "c=0", "c=1,-2", "gamma=inf", "solver=svm", "until=onset"),
        *("step=0", "depth=99", "window=0", "threshold=0", "threshold=75"),
        *("ranges=1,2,3", "ranges=5,4,3,2,1", "fine_ranges=-1,1,2,3,4", "top=4", "top=inf"),
    ],
)
def test_bad_settings(setting):
    key, value = setting.split("=")
    with pytest.raises(InputError, match=key):
        make("coherent-flow", settings={key: value})
