import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from megc_bench.errors import InputError
from megc_bench.vision import flow_local as local
from megc_bench.vision.flow import FLOWS
from tests import warps

seeds, sides = st.integers(0, 2**32 - 1), st.integers(1, 14)


def texture(height, width, seed=0):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 150, (height, width)), (0, 0), 2)
    return (128 + noise).clip(0, 255).astype(np.uint8)


def random_level(random, rows, cols):
    return random.integers(-400, 400, (4 * rows + 4, 4 * cols + 4), dtype=np.int16)


def by_cell(picture):
    """(height, width) as (pixel of the cell, cell)."""
    rows, cols = (side // 4 for side in picture.shape)
    return picture.reshape(rows, 4, cols, 4).transpose(1, 3, 0, 2).reshape(16, -1)


@given(seeds, sides, sides)
def test_cells_hold_the_pixels_and_their_scharr_gradients(seed, rows, cols):
    level = random_level(np.random.default_rng(seed), rows, cols)
    planes = [level, *(cv2.Scharr(level, cv2.CV_64F, dx, 1 - dx, scale=1 / 32) for dx in (1, 0))]
    assert np.array_equal(local.cut_cells(level), [by_cell(np.rint(plane[2:-2, 2:-2])) for plane in planes])


@given(seeds, sides, sides)
def test_match_equals_literal_weighted_lucas_kanade(seed, rows, cols):
    random = np.random.default_rng(seed)
    cells, level = local.cut_cells(random_level(random, rows, cols)), random_level(random, rows, cols)
    flow = (random.integers(-400, 400, (rows, cols, 2)) / 64).astype(np.float32)

    expected = np.zeros((5, rows * cols))
    for row, col in np.ndindex(rows, cols):
        x, y = flow[row, col] + (4 * col, 4 * row)
        if (
            row in (0, rows - 1)
            or col in (0, cols - 1)
            or not (1 <= x < 4 * cols - 5 and 1 <= y < 4 * rows - 5)
        ):
            continue
        value, gx, gy = cells[:, :, row * cols + col].astype(float)
        at = np.mgrid[:4, :4].reshape(2, 16) + np.array([[y + 2], [x + 2]])
        error = value - 1.1 * map_coordinates(level.astype(float), at, order=1)
        z = np.maximum(abs(error) / (local.NOISE + local.SLACK * (abs(gx) + abs(gy))), 1e-9)
        weight = np.select([z <= 1, z < local.CUTOFF], [1, (local.CUTOFF - z) / (local.CUTOFF - 1) / z], 0)
        expected[:, row * cols + col] = np.array([gx * gx, gx * gy, gy * gy, gx * error, gy * error]) @ weight
    np.testing.assert_allclose(local.match(cells, level, flow, 1.1), expected, rtol=1e-4, atol=1)


@given(seeds, sides, sides)
def test_solve_equals_literal_jacobi_sweeps(seed, rows, cols):
    random = np.random.default_rng(seed)
    gradients = random.normal(0, 80, (rows, cols, 2, 16))
    a = (gradients @ gradients.swapaxes(2, 3)).astype(np.float32)
    b = random.normal(0, 2e4, (rows, cols, 2)).astype(np.float32)
    flow = random.normal(0, 0.3, (rows, cols, 2)).astype(np.float32)
    stiffness = 5e4

    def neighbours(field):
        padded = np.pad(field, ((1, 1), (1, 1), (0, 0)), constant_values=np.nan)
        return np.array([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]])

    now = past = flow.astype(float)
    own = b + np.einsum("...ij,...j", a, now) + local.DAMPING * now
    for _ in range(local.ROUNDS):
        gaps = np.linalg.norm(neighbours(now) - now, axis=-1, keepdims=True)
        pulls = np.nan_to_num(stiffness / np.hypot(1, gaps / local.STEP))
        matrix = a + (pulls.sum(axis=0)[..., None] + local.DAMPING) * np.eye(2)
        for _ in range(local.SWEEPS):
            target = own + np.nansum(pulls * neighbours(now), axis=0)
            step = np.linalg.solve(matrix, target[..., None])[..., 0]
            now, past = step + local.MOMENTUM * (step - past), now

    sums = np.array([a[..., 0, 0], a[..., 0, 1], a[..., 1, 1], b[..., 0], b[..., 1]]).reshape(5, -1)
    local.solve(sums, flow, stiffness)
    np.testing.assert_allclose(flow, (now + past) / 2, atol=1e-4)


@given(seeds, sides, sides, st.sampled_from([2, 4]), st.integers(0, 1))
def test_enlarge_equals_opencvs_resize(seed, rows, cols, factor, cut):
    flow = np.random.default_rng(seed).normal(0, 3, (rows, cols, 2)).astype(np.float32)
    height, width = rows * factor - cut, cols * factor - cut
    expected = 2 * cv2.resize(flow, None, fx=factor, fy=factor)[:height, :width]
    np.testing.assert_allclose(local.enlarge(flow, factor, height, width, 2.0), expected, atol=1e-4)


@pytest.fixture(scope="module")
def faces(shared, landmark_model):
    return warps.portrait_crops(shared, landmark_model, range(3, 68, 6))


@pytest.mark.parametrize("size", warps.SIZES)
def test_error_is_within_15_percent_of_dense_rlofs(faces, size):
    ours, rlof = warps.mean_errors(faces, size, np.random.default_rng(round(10 * size)), repeats=2)
    assert ours <= 1.15 * rlof


@pytest.mark.parametrize("name", FLOWS)
@pytest.mark.parametrize("shape", [(40, 50), (131, 97), (100, 301)])
def test_each_flow_finds_a_shift_as_x_then_y(name, shape):
    whole = texture(shape[0] + 1, shape[1] + 2)
    flow = FLOWS[name](whole[:-1, 2:], whole[1:, :-2])
    assert flow.shape == (*shape, 2) and flow.dtype == np.float32
    np.testing.assert_allclose(np.median(flow, axis=(0, 1)), (2, -1), atol=0.15)


def test_a_change_of_light_is_not_movement():
    picture = texture(120, 120)
    assert abs(FLOWS["local"](picture, np.rint(0.7 * picture + 40).astype(np.uint8))).mean() < 0.02


def test_a_glint_does_not_drag_the_flow():
    whole = texture(120, 121)
    first, second = whole[:, 1:], whole[:, :-1].copy()
    second[58:62, 58:62] = 255
    assert abs(FLOWS["local"](first, second)[48:72, 48:72] - (1, 0)).mean() < 0.15


@pytest.mark.parametrize("name", FLOWS)
@pytest.mark.parametrize("shape", [(1, 1), (5, 200), (30, 30), (100, 100)])
def test_tiny_and_featureless_pictures_give_finite_flow(name, shape):
    black, busy = np.zeros(shape, np.uint8), texture(*shape)
    assert not FLOWS[name](black, black).any()
    for pair in (black, busy), (busy, black), (busy, texture(*shape, seed=1)):
        flow = FLOWS[name](*pair)
        assert flow.shape == (*shape, 2) and np.isfinite(flow).all()


@pytest.mark.parametrize("name", FLOWS)
def test_wrong_pictures_are_refused(name):
    with pytest.raises(InputError, match="one size"):
        FLOWS[name](texture(40, 40), texture(40, 41))
    for wrong in np.zeros((40, 40, 3), np.uint8), np.zeros((40, 40)), np.zeros((0, 40), np.uint8):
        with pytest.raises(InputError, match="grey picture"):
            FLOWS[name].prepare(wrong)
