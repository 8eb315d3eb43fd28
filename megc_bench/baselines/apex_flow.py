"""`apex-flow`: the face at its apex against the face at rest, by flow, edges and landmarks."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from megc_bench.baselines.clip_faces import Canvas, Sighting, follow, similarity
from megc_bench.baselines.geometry import at_apex, inner_landmarks, normalised, steadied_landmarks
from megc_bench.baselines.interface import Features, Recording
from megc_bench.baselines.svm import SvmRecognizer, unit
from megc_bench.baselines.svm_solvers import Matrix
from megc_bench.vision.flow import FLOWS, Flow, FlowName
from megc_bench.vision.frames import Grey, eye_centres

_CANVAS = Canvas(128, 144, 56, 44)
_MOUTH = 63.5, 106
_FINE, _COARSE = 4, 8
"""The sides, in pixels, of the cells in which flow and edges are averaged."""
_ORIENTATIONS = 12


def _cells(values: NDArray[Any], side: int) -> Matrix:
    size = _CANVAS.width // side, _CANVAS.height // side
    return np.asarray(cv2.resize(values, size, interpolation=cv2.INTER_AREA))


def _centres(side: int) -> tuple[Matrix, Matrix]:
    """Each cell's centre in pixels, as x from the face's midline and y from its eyes."""
    y, x = np.indices((_CANVAS.height // side, _CANVAS.width // side)) * side + (side - 1) / 2
    return x - _MOUTH[0], y - _CANVAS.eye_row


def _oval(side: int) -> NDArray[np.bool_]:
    """The cells from the brows to the chin."""
    x, y = _centres(side)
    return np.asarray((np.hypot(x / 50, (y - 24) / 68) < 1) & (y > -24))


_FACE, _COARSE_FACE = _oval(_FINE), _oval(_COARSE)
_X, _Y = _centres(_FINE)
_SKIN = _FACE & ((abs(abs(_X) - 28) >= 14) | (abs(_Y) >= 7))
"""The face without the eyes, where a blink would pass for the apex."""
_AFFINE = np.dstack([np.ones_like(_X), _X, _Y])
_AFFINE_FIT = np.linalg.pinv(_AFFINE[_SKIN])


def without_head(flow: Flow) -> Matrix:
    """Flow in cells, less the affine movement that best fits the skin: what a small turn or nod leaves."""
    cells = _cells(flow, _FINE)
    return np.asarray(cells - _AFFINE @ (_AFFINE_FIT @ cells[_SKIN]))


def strain(flow: Matrix) -> Matrix:
    """How the skin stretches across, stretches down, and shears."""
    down, across = np.array(np.gradient(gaussian_filter(flow, (0.8, 0.8, 0)), axis=(0, 1)))
    return np.dstack([across[..., 0], down[..., 1], (down[..., 0] + across[..., 1]) / 2])


def edges(picture: Grey) -> Matrix:
    """Histograms of gradient direction in cells, relative to the local contrast."""
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 0.8)
    across, down = cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8), cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8)
    size = np.hypot(across, down)
    size /= cv2.GaussianBlur(size, (0, 0), 8) + 1
    turn = np.arctan2(down, across) * (_ORIENTATIONS / (2 * np.pi))
    lower = np.floor(turn)
    rows, columns = np.ogrid[: picture.shape[0], : picture.shape[1]]
    votes = np.zeros((*picture.shape, _ORIENTATIONS), np.float32)
    votes[rows, columns, lower.astype(int)] = size * (1 + lower - turn)
    votes[rows, columns, lower.astype(int) + 1] = size * (turn - lower)
    return np.sqrt(_cells(gaussian_filter(_cells(votes, _FINE), (0.8, 0.8, 0)), _COARSE))


def _steadied(recording: Recording) -> tuple[list[Sighting], list[Grey]]:
    """Each face laid on the first, with that one's eyes and mouth at fixed places, at one brightness."""
    sightings: list[Sighting] = []
    pictures = []
    for seen in follow(recording, images=True):
        assert seen.image is not None
        sightings.append(seen._replace(image=None))
        first = sightings[0].face
        corners = np.column_stack([[*eye_centres(first), first[48:60].mean(axis=0)], np.ones(3)])
        placing = np.linalg.solve(corners, np.column_stack([[*_CANVAS.eyes, _MOUTH], np.ones(3)])).T
        pictures.append(_CANVAS.draw(seen.image, placing @ similarity(seen.face, first)))
    gain = 127 / max(1.0, float(_cells(pictures[0], _FINE)[_FACE].mean()))
    return sightings, [np.asarray(cv2.convertScaleAbs(picture, alpha=gain), np.uint8) for picture in pictures]


@dataclass
class ApexFlow(SvmRecognizer):
    """The strongest built-in on real posed clips."""

    mirror: bool = True
    flow: FlowName = "dis"

    def features(self, recording: Recording) -> Features:
        sightings, pictures = _steadied(recording)
        method = FLOWS[self.flow]
        rest = method.prepare(pictures[0])
        flows = np.array([without_head(method.between(rest, method.prepare(one))) for one in pictures[1:]])
        weights = np.linalg.norm(flows[:, _SKIN], axis=2).mean(axis=1) ** 2
        shapes = steadied_landmarks(sightings)
        return {
            "strain": strain(at_apex(flows, weights)),
            "rest_shape": shapes[0],
            "apex_shape": at_apex(shapes[1:], weights),
            "rest_edges": edges(pictures[0]),
            "apex_edges": at_apex(np.array([edges(one) for one in pictures[1:]]), weights),
        }

    def cache_key(self) -> str:
        return f"apex-flow {self.flow}"

    def blocks(self, features: Features, mirrored: bool) -> list[Matrix]:
        stretch, rest, apex = features["strain"], features["rest_edges"], features["apex_edges"]
        if mirrored:
            opposite = (_ORIENTATIONS // 2 - np.arange(_ORIENTATIONS)) % _ORIENTATIONS
            stretch = stretch[:, ::-1] * [1, 1, -1]
            rest, apex = rest[:, ::-1, opposite], apex[:, ::-1, opposite]
        rest_shape, apex_shape = inner_landmarks(features, mirrored)
        # Taking off half the resting face removes much of who it is, yet still reads a clip that starts late.
        return [
            unit((np.sign(stretch) * np.sqrt(abs(stretch)))[_FACE]),
            unit((apex - rest)[_COARSE_FACE]),
            (apex - rest / 2)[_COARSE_FACE],
            unit(apex_shape - rest_shape),
            normalised(apex_shape) - normalised(rest_shape) / 2,
        ]
