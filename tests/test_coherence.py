"""The coherence filter against its literal version, and the regions it starts from."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from megc_bench.baselines import face_regions
from megc_bench.baselines.clip_faces import moved
from megc_bench.baselines.coherence import coherent_motion, plain_motion, polar
from megc_bench.baselines.coherent_flow import CANVAS, CoherentFlow
from megc_bench.reports.regions import coherent_only, draw
from megc_bench.synthetic.render import SceneFrames
from megc_bench.synthetic.scene import Action, Expression, Scene
from tests.plain_recognition import coherent_histograms


@pytest.fixture(scope="module")
def smile():
    """A face's landmarks on the canvas, and two pictures of it."""
    frames = SceneFrames(Scene(2, 2, expressions=(Expression("macro", 2, 2, 3, (Action("smile", 0.06),)),)))
    placing = CANVAS.placing(frames.true_landmarks(0))
    return moved(frames.true_landmarks(0), placing), [CANVAS.draw(image, placing) for image in frames]


def uniform(x, y):
    return np.full((CANVAS.height, CANVAS.width, 2), (x, y), np.float32)


def test_directions_are_those_of_arctan():
    edges = [(x, y) for x in (-2, -0.0, 0, 2) for y in (-2, -0.0, 0, 2) if x or y]
    flow = np.vstack([edges, np.random.default_rng(0).normal(size=(5000, 2))]).astype(np.float32)
    x, y = flow.T.astype(float)
    found = polar(flow[None])
    assert found.direction[0].tolist() == (np.degrees(np.arctan2(y, x)) % 360 // 10).tolist()
    assert np.allclose(found.magnitude[0], np.hypot(x, y))


@given(
    seed=st.integers(0, 999),
    strength=st.sampled_from([1, 4, 9]),
    window=st.integers(1, 16),
    spacing=st.integers(1, 12),
    depth=st.integers(1, 3),
    threshold=st.sampled_from([0.3, 0.75, 1.0]),
)
def test_filter_equals_the_literal_version(smile, seed, strength, window, spacing, depth, threshold):
    random = np.random.default_rng(seed)
    smooth = cv2.resize(random.normal(size=(3, 3, 2)), (70, 60), interpolation=cv2.INTER_CUBIC)
    flow = (strength * smooth + random.normal(0, 0.2, smooth.shape)).astype(np.float32)
    method = CoherentFlow(window=window, spacing=spacing, depth=depth, threshold=threshold)
    centres = random.integers(-10, 75, (4, 2))  # some windows hang over the edge, or lie outside
    settings = method.filter_for(smile[0])._replace(centres=centres)
    assert np.array_equal(
        coherent_motion(polar(flow), settings)[0], coherent_histograms(flow, method, centres)
    )


def test_filter_equals_the_literal_version_on_a_face(smile):
    face, pictures = smile
    method = CoherentFlow()
    flow, settings = method.flow(*pictures), method.filter_for(face)
    eta = coherent_motion(polar(flow), settings)[0]
    assert np.array_equal(eta, coherent_histograms(flow, method, settings.centres))
    assert 18 <= eta[18].argmax() < 27 <= eta[21].argmax()  # the corners go up and outwards
    assert not eta[:5].any()


@pytest.mark.parametrize(
    ("size", "usual", "fine"), [(0.9, 0, 0), (1, 0, 1), (2, 1, 2), (4.5, 3, 4), (10, 4, 4), (10.1, 0, 0)]
)
def test_uniform_flow_scores_its_level_in_all_49_windows(smile, size, usual, fine):
    eta = coherent_motion(polar(uniform(size, 0)), CoherentFlow().filter_for(smile[0]))[0]
    for region, level in ((16, usual), (18, fine)):
        assert eta[region].tolist() == [49 * level] * 2 + [0] * 33 + [49 * level]


def test_motion_that_does_not_spread_is_dropped(smile):
    settings = CoherentFlow().filter_for(smile[0])
    x, y = settings.centres[16]
    flow = uniform(0, 0)
    flow[y, x] = 6, 0
    assert not coherent_motion(polar(flow), settings)[0][16].any()
    flow[y, x + 10] = 6, 0
    assert coherent_motion(polar(flow), settings)[0][16, 0] == 8


def test_plain_histogram_weighs_by_magnitude(smile):
    regions = face_regions.region_map(smile[0], (CANVAS.height, CANVAS.width))
    areas = np.bincount(regions.ravel())[1:]
    sums = plain_motion(polar(uniform(0, 3)), regions, face_regions.COUNT)
    assert len(areas) == 25 and areas.min() > 50
    assert np.array_equal(sums[:, 9], 3 * areas) and sums.sum() == 3 * areas.sum()


def test_regions_pair_off_across_the_face(smile):
    names = list(face_regions.outlines(smile[0]))
    assert [names[at] for at in face_regions.FINE] == [
        "between the brows",
        "left mouth corner",
        "right mouth corner",
    ]
    centres = face_regions.centres(smile[0])
    reflected = centres[list(face_regions.OPPOSITE)] * [-1, 1] + [CANVAS.width - 1, 0]
    assert np.abs(reflected - centres).max() <= 4


def test_pictures(smile, tmp_path):
    face, pictures = smile
    flow = CoherentFlow().flow(*pictures)
    kept = coherent_only(flow, CoherentFlow().filter_for(face)).any(axis=2)
    x, y = face[48].round().astype(int)
    assert kept[y, x] and not kept[:60].any()
    assert [cv2.imread(str(path)).std() > 20 for path in draw(tmp_path)] == [True, True]
