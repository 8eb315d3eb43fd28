"""The frames of a scene. Each depends on its index alone, so they can be drawn in any order."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from megc_bench.errors import FootageError
from megc_bench.synthetic.actions import displacement
from megc_bench.synthetic.drawing import draw_face
from megc_bench.synthetic.scene import Action, Dice, Expression, Photograph, Scene
from megc_bench.vision.frames import Frames, Grey, Points, eye_centres
from megc_bench.vision.pictures import shrunk

_NOISE_STARTS = 1 << 20
_NOISE_UNIT = 24


class SceneFrames(Frames):
    """A drawn face comes with its landmarks. A photograph leaves them to the detector, as real video does."""

    def __init__(self, scene: Scene, name: str = "") -> None:
        self.scene = scene
        self.name = name or "the synthetic video"
        self.fps = scene.fps

    def __len__(self) -> int:
        return self.scene.frames

    def read(self, start: int = 0, stop: int | None = None, step: int = 1, shrink: int = 1) -> Iterator[Grey]:
        for index in range(len(self))[start:stop:step]:
            yield shrunk(self._render(index), shrink)

    def fingerprint(self) -> str:
        face = self.scene.face
        stat = face.path.stat() if isinstance(face, Photograph) else None
        return f"{self.scene!r} {stat and (stat.st_size, stat.st_mtime_ns)} {cv2.__version__}"

    def own_landmarks(self, index: int) -> Points | None:
        return None if isinstance(self.scene.face, Photograph) else self.true_landmarks(index)

    def true_landmarks(self, index: int) -> Points:
        """Where the landmarks are in this frame, for a photograph too."""
        rest = self._rest().landmarks
        actions = [
            action._replace(reach=action.reach * strength)
            for expression, strength in self._showing(index)
            for action in expression.actions
        ]
        points = rest.copy()
        for _ in range(12):  # The displacement is given at the place where the skin arrives.
            points = rest + displacement(actions, rest, points)
        for upper, lower in ((37, 41), (38, 40), (43, 47), (44, 46)):
            points[upper, 1] += self.scene.closure(index) * (points[lower, 1] - points[upper, 1])
        pose = self._pose(index)
        return points @ pose[:, :2].T + pose[:, 2]

    def _rest(self) -> "_Rest":
        return _rest(self.scene.face, self.scene.size, self.scene.eye_distance)

    def _showing(self, index: int) -> list[tuple[Expression, float]]:
        frame = index + 1
        return [(e, e.strength(frame)) for e in self.scene.expressions if e.onset <= frame <= e.offset]

    def _pose(self, index: int) -> NDArray[np.float64]:
        scene, rest = self.scene, self._rest()
        pose = cv2.getRotationMatrix2D(
            rest.landmarks[33].tolist(), scene.roll * scene.drift("roll", index), 1
        )
        shift = [[0, 0, scene.sway * rest.unit * scene.drift(axis, index)] for axis in "xy"]
        return np.asarray(pose, np.float64) + shift

    def _render(self, index: int) -> Grey:
        scene, rest = self.scene, self._rest()
        picture = rest.blinking(scene.closure(index))
        if showing := self._showing(index):
            sources = rest.grid
            for expression, strength in showing:
                sources = sources - np.float32(strength) * _field(rest, expression.actions)
            picture[rest.box] = _sample(picture, sources)
        posed = cv2.warpAffine(picture, self._pose(index), scene.size, borderMode=cv2.BORDER_REPLICATE)
        start = Dice("noise", scene.seed, index).below(_NOISE_STARTS)
        noise = _noise(posed.size)[start : start + posed.size].reshape(posed.shape)
        gain, weight = 1 + scene.light * scene.drift("light", index), scene.noise / _NOISE_UNIT
        return np.asarray(cv2.addWeighted(posed, gain, noise, weight, -128 * weight), np.uint8)


class _Rest:
    """The face before anything moves, and the box of pixels that an expression can reach."""

    def __init__(self, picture: Grey, landmarks: Points, unit: float) -> None:
        self.picture, self.landmarks, self.unit = picture, landmarks, unit
        low = np.maximum(landmarks.min(axis=0) - (0.35 * unit, 0.6 * unit), 0).astype(int)
        high = np.minimum(landmarks.max(axis=0) + np.array([0.35, 1]) * unit, picture.shape[::-1]).astype(int)
        self.box = slice(low[1], high[1]), slice(low[0], high[0])
        self.grid: NDArray[np.float32] = np.dstack(list(np.mgrid[self.box][::-1])).astype(np.float32)

    def blinking(self, closure: float) -> Grey:
        """A copy of the picture with the skin of each upper lid drawn down over the eye."""
        picture = self.picture.copy()
        if closure == 0:
            return picture
        x, y = self.grid[0, :, 0], self.grid[:, :1, 1]
        lids = (
            self.landmarks[[36, 37, 38, 39, 42, 43, 44, 45]],
            self.landmarks[[36, 41, 40, 39, 42, 47, 46, 45]],
        )
        top, bottom = (np.interp(x, *lid.T) for lid in lids)
        fold, drop = top - 0.12 * self.unit, closure * np.maximum(bottom - top, 0)
        lift = drop * np.clip((y - fold) / (top + drop - fold), 0, 1)
        sources = self.grid.copy()
        sources[..., 1] -= lift
        lid = _sample(picture, sources)
        cover = np.clip(top + drop + 0.015 * self.unit - y + 0.5, 0, 1)
        picture[self.box] = np.rint(cover * lid + (1 - cover) * picture[self.box])
        return picture


def _sample(picture: Grey, sources: NDArray[np.float32]) -> Grey:
    x, y = sources[..., 0], sources[..., 1]
    return np.asarray(cv2.remap(picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), np.uint8)


@lru_cache(maxsize=4)
def _rest(face: int | Photograph, size: tuple[int, int], eye_distance: float) -> _Rest:
    unit = eye_distance * min(size)
    origin = size[0] / 2, size[1] / 2 - 0.25 * unit
    if not isinstance(face, Photograph):
        return _Rest(*draw_face(face, size, origin, unit), unit)
    landmarks = np.array(face.landmarks, dtype=np.float64)
    left, right = eye_centres(landmarks)
    scale = unit / float(np.linalg.norm(right - left))
    scaled = cv2.resize(
        _photograph(face.path),
        None,
        fx=scale,
        fy=scale,
        interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC,
    )
    shift = np.rint(origin - scale * (left + right) / 2)
    picture = cv2.warpAffine(
        scaled, np.column_stack([np.eye(2), shift]), size, borderMode=cv2.BORDER_REPLICATE
    )
    return _Rest(np.asarray(picture, np.uint8), (landmarks + 0.5) * scale - 0.5 + shift, unit)


def _photograph(path: Path) -> Grey:
    picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
    if picture is None:
        raise FootageError(f"{path} is not a picture. Give a JPEG or PNG photograph of a face.")
    return np.asarray(picture, np.uint8)


@lru_cache(maxsize=4)
def _field(rest: _Rest, actions: tuple[Action, ...]) -> NDArray[np.float32]:
    return displacement(actions, rest.landmarks, rest.grid.astype(np.float64)).astype(np.float32)


@lru_cache(maxsize=2)
def _noise(pixels: int) -> Grey:
    """One long run of noise about 128, of which each frame takes its own stretch."""
    values = np.random.RandomState(0).standard_normal(pixels + _NOISE_STARTS)
    return np.clip(np.rint(128 + _NOISE_UNIT * values), 0, 255).astype(np.uint8)
