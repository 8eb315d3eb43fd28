import cv2
import numpy as np
import pytest

from megc_bench.errors import InputError
from megc_bench.paths import LANDMARK_MODEL
from megc_bench.vision import faces
from megc_bench.vision.sources import open_frames
from tests.portraits import portrait


@pytest.fixture
def face(shared, landmark_model):
    """A portrait cut close round the face."""
    image = portrait(shared)
    points = faces.detect(image, landmark_model)[0]
    half = int(0.8 * np.ptp(points[:, 0]))
    return cv2.getRectSubPix(image, (2 * half, 2 * half), points[29].tolist())


def test_the_model_is_looked_up_in_order(tmp_path, own_cache, monkeypatch):
    monkeypatch.setattr(faces, "DEBIAN_MODEL", tmp_path / "debian")
    with pytest.raises(InputError, match="megc-bench fetch landmarks"):
        faces.find_model()
    for path in (tmp_path / "debian", own_cache / LANDMARK_MODEL):
        path.touch()
        assert faces.find_model() == path
    monkeypatch.setenv("MEGC_BENCH_LANDMARKS", str(tmp_path / "variable"))
    with pytest.raises(InputError, match="MEGC_BENCH_LANDMARKS"):
        faces.find_model()
    (tmp_path / "variable").touch()
    assert faces.find_model() == tmp_path / "variable"
    assert faces.find_model(tmp_path / "debian") == tmp_path / "debian"


@pytest.mark.parametrize("contents", [b"", b"BZh91AY&SY" + bytes(range(256))])
def test_a_wrong_model_file_is_named(tmp_path, contents):
    (tmp_path / "model.dat").write_bytes(contents)
    with pytest.raises(InputError, match=r"model\.dat.*fetch landmarks"):
        faces.detect(np.zeros((9, 9), np.uint8), tmp_path / "model.dat")


def test_largest_first(face, landmark_model):
    picture = np.full((480, 640), 128, np.uint8)
    picture[40:240, 20:220] = cv2.resize(face, (200, 200), interpolation=cv2.INTER_AREA)
    picture[100:440, 280:620] = cv2.resize(face, (340, 340), interpolation=cv2.INTER_AREA)
    noses = [points[29] for points in faces.detect(picture, landmark_model)]
    assert np.allclose(noses, [(450, 270), (120, 140)], atol=6)


@pytest.mark.parametrize(("shape", "side"), [((1080, 1920), 150), ((240, 320), 80)])
def test_a_small_face_is_found(face, landmark_model, shape, side):
    picture = np.full(shape, 128, np.uint8)
    picture[100 : 100 + side, 200 : 200 + side] = cv2.resize(face, (side, side), interpolation=cv2.INTER_AREA)
    [points] = faces.detect(picture, landmark_model)
    assert np.allclose(points[29], (200 + side / 2, 100 + side / 2), atol=4)


def test_only_a_cropped_picture_always_has_a_face(landmark_model):
    frames = open_frames(np.zeros((1, 100, 80), np.uint8), 30)
    assert faces.faces_in(frames, 0, model=landmark_model) == []
    frames.cropped = True
    assert faces.faces_in(frames, 0, model=landmark_model)[0].shape == (68, 2)
