"""Faces moved by a known flow, with noise and a change of light, for the tests and benchmarks of flow."""

import cv2
import numpy as np

from megc_bench.vision.flow import FLOWS
from tests import plain_mdmd
from tests.portraits import portrait

SIZES = (0.3, 0.6, 1.2, 2.5, 5.0, 8.0, 12.0)
SHAPES = ("narrow", "wide", "smile", "shift", "tilt")
_Y, _X = np.mgrid[:227, :227].astype(np.float32)
_PLACES = ((55, 30), (170, 30), (113, 120), (75, 165), (150, 165), (113, 180))


def portrait_crops(shared, model, numbers):
    images = (portrait(shared, number) for number in numbers)
    return [cv2.resize(image[plain_mdmd.face_box(image, model)], (227, 227)) for image in images]


def _bump(x, y, across, down):
    return np.exp(-(((_X - x) / across) ** 2 + ((_Y - y) / down) ** 2) / 2)


def known_flow(shape, size, random):
    """A flow whose longest vector is `size` pixels."""
    heading = np.exp(2j * np.pi * random.random())
    if shape == "smile":
        flow = (1 - 1j) * _bump(155, 165, 24, 24) - (1 + 1j) * _bump(72, 165, 24, 24)
    elif shape == "shift":
        flow = np.full(_X.shape, heading)
    elif shape == "tilt":
        flow = 1j * (_X - 113 + 1j * (_Y - 260))
    else:
        flow = heading * _bump(*random.choice(_PLACES), *((20, 14) if shape == "narrow" else (40, 34)))
    flow = flow * size / np.abs(flow).max()
    return np.dstack([flow.real, flow.imag]).astype(np.float32)


def moved_pair(face, flow, random, noise=2.0):
    """Two pictures between which `flow` is exact. The second has another gain and offset."""
    face = face.astype(np.float32)
    first = cv2.remap(face, _X + flow[..., 0], _Y + flow[..., 1], cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
    second = face * random.uniform(0.9, 1.1) + random.uniform(-10, 10)
    noisy = (picture + random.normal(0, noise, face.shape) for picture in (first, second))
    return [np.rint(picture).clip(0, 255).astype(np.uint8) for picture in noisy]


def moving_error(found, truth):
    """The mean end-point error where the true flow is at least a quarter of its longest."""
    lengths = np.linalg.norm(truth, axis=2)
    return float(np.linalg.norm(found - truth, axis=2)[lengths >= lengths.max() / 4].mean())


def mean_errors(faces, size, random, repeats):
    """The local flow's and dense RLOF's error at one size, over every shape."""
    errors = []
    for shape in SHAPES * repeats:
        truth = known_flow(shape, size, random)
        pair = moved_pair(faces[random.integers(len(faces))], truth, random)
        errors.append([moving_error(flow(*pair), truth) for flow in (FLOWS["local"], plain_mdmd.dense_rlof)])
    return np.mean(errors, axis=0).tolist()
