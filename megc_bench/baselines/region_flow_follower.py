"""Following one face from frame to frame, by flow from a reference frame."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from megc_bench.baselines.region_flow_face import ORIGIN, REGIONS, SIZE, UNIT, Complex, Face, Real
from megc_bench.vision.flow import FlowMethod
from megc_bench.vision.frames import Grey, Points, eye_centres

_SETTLED = 0.02
"""A head that has moved further than this since the last frame is cropped and measured again."""
_ALIKE, _STALE = 0.85, 0.5
"""The correlations under which a reference is no use for flow, and under which the face may be gone."""


class Sighting(NamedTuple):
    """The face in one frame."""

    regions: Complex
    """How far each region is from its place in the first frame, in eye distances."""
    lids: Real
    place: tuple[float, float, float]
    """The point between the eyes, and their distance, in the frame's pixels."""
    cut: bool = False
    """The picture has changed at a stroke, so the movements mean nothing."""
    stale: bool = False
    """The face is no longer much like the first frame's, or is no longer there."""


class _Reference(NamedTuple):
    regions: Complex
    prepared: Any
    detail: Real


def eye_line(landmarks: Points) -> tuple[complex, complex]:
    """The point between the eyes, and the step from one to the other."""
    first, second = (complex(*centre) for centre in eye_centres(landmarks))
    return (first + second) / 2, second - first


class Follower:
    """Measures each frame that it is given. A shallow copy follows on independently.

    Flow starts from the earliest reference that still looks like the face. A strong expression adds
    references on its way, and the return to the first one leaves no drift behind.
    """

    def __init__(self, image: Grey, landmarks: Points, flow: FlowMethod[Any]) -> None:
        self._flow = flow
        self._centre, self._eyes = eye_line(landmarks)
        self._oversample = int(np.clip(np.ceil(abs(self._eyes) / UNIT - 0.25), 1, 4))
        crop = self._crop(image)
        self._face = Face(crop, (landmarks @ np.array([1, 1j]) - self._centre) / self._eyes)
        self.first = Sighting(np.zeros(len(REGIONS), np.complex64), self._face.lids(crop), self._place())
        self._previous, self._recent_change = self._face.detail(crop), 0.02
        self._reference = _Reference(self.first.regions, self._prepare(crop), self._previous)
        self._references: tuple[_Reference, ...] = (self._reference,)

    def follow(self, image: Grey) -> Sighting:
        crop = self._crop(image)
        for _ in range(3):
            flow = self._flow.between(self._reference.prepared, self._prepare(crop))
            shift, turn, moved = self._face.split(flow)
            self._centre += self._eyes * shift
            if abs(turn) < 0.3:  # More than that is the flow of a face that has gone.
                self._eyes *= 1 + turn
            crop = self._crop(image)
            if abs(shift) + abs(turn) < _SETTLED:
                break
        regions, detail = self._reference.regions + moved, self._face.detail(crop)

        change = 1 - float(detail @ self._previous)
        cut = change > min(0.4, 0.06 + 4 * self._recent_change)
        self._previous, self._recent_change = detail, max(change, 0.7 * self._recent_change)

        alike = [reference for reference in self._references if reference.detail @ detail > _ALIKE]
        self._reference = alike[0] if alike else _Reference(regions, self._prepare(crop), detail)
        if not alike:
            self._references += (self._reference,)
        stale = bool(detail @ self._references[0].detail < _STALE)
        return Sighting(regions, self._face.lids(crop), self._place(), cut, stale)

    def _prepare(self, crop: Grey) -> Any:
        return self._flow.prepare(self._face.masked(crop))

    def _place(self) -> tuple[float, float, float]:
        return self._centre.real, self._centre.imag, abs(self._eyes)

    def _crop(self, image: Grey) -> Grey:
        """The face upright and at a fixed size. A large face is averaged down, which also quietens noise."""
        times = self._oversample
        step = self._eyes / (UNIT * times)
        corner = self._centre - step * (ORIGIN * times + (times - 1) * (0.5 + 0.5j))
        where = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
        size, flags = (SIZE[0] * times, SIZE[1] * times), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        large = cv2.warpAffine(image, where, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(cv2.resize(large, SIZE, interpolation=cv2.INTER_AREA), np.uint8)
