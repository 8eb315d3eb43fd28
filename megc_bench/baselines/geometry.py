"""`geometry`: how far each landmark moves from the first frame, with the head's own movement taken out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from megc_bench.baselines.clip_faces import Canvas, Sighting, follow, moved, similarity
from megc_bench.baselines.interface import Features, Recording
from megc_bench.baselines.svm import SvmRecognizer, unit
from megc_bench.baselines.svm_solvers import Matrix

_JAW = 17
"""The first landmarks are the jaw's outline, which slides as the head turns."""
_EYE_DISTANCES = Canvas(1, 1, 1, 0)
_OPPOSITE = np.r_[16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40]
_OPPOSITE = np.r_[_OPPOSITE, 54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1]


def steadied_landmarks(sightings: Sequence[Sighting]) -> Matrix:
    """Each sighting's landmarks laid on the first's, in eye distances on an upright face."""
    first = moved(sightings[0].face, _EYE_DISTANCES.placing(sightings[0].face))
    return np.array([moved(seen.face, similarity(seen.face, first)) for seen in sightings])


def at_apex(values: Matrix, weights: Matrix) -> Matrix:
    """A mean in which the frames near the apex weigh most. It is steadier than any one frame."""
    return np.asarray(np.average(values, axis=0, weights=weights.astype(np.float64) + 1e-30))


def measure(recording: Recording) -> tuple[Features, Sighting, int]:
    """The face's shape at rest and at the apex, with its first sighting and the index of the apex frame."""
    sightings = [seen._replace(image=None) for seen in follow(recording)]
    shapes = steadied_landmarks(sightings)
    distance = np.linalg.norm((shapes[1:] - shapes[0])[:, _JAW:], axis=(1, 2))
    features = {"rest_shape": shapes[0], "apex_shape": at_apex(shapes[1:], distance**4)}
    return features, sightings[0], sightings[1 + int(distance.argmax())].frame


def inner_landmarks(features: Features, mirrored: bool) -> list[Matrix]:
    """The brows, nose, eyes and mouth, at rest and at the apex."""
    shapes = features["rest_shape"], features["apex_shape"]
    return [(shape[_OPPOSITE] * [-1, 1] if mirrored else shape)[_JAW:] for shape in shapes]


def normalised(shape: Matrix) -> Matrix:
    return unit(shape - shape.mean(axis=0))


def geometry_blocks(features: Features, mirrored: bool) -> list[Matrix]:
    """The movement from rest to the apex, and the shape that it ends in."""
    rest, apex = inner_landmarks(features, mirrored)
    return [unit(apex - rest), normalised(apex)]


@dataclass
class Geometry(SvmRecognizer):
    """Uses a dataset's own landmarks where it has them, and then reads no frame."""

    needs_frames: ClassVar[bool] = False

    def features(self, recording: Recording) -> Features:
        return measure(recording)[0]

    def cache_key(self) -> str:
        return "geometry"

    def blocks(self, features: Features, mirrored: bool) -> list[Matrix]:
        return geometry_blocks(features, mirrored)
