"""Dense optical flow: ours and three of OpenCV's, behind one interface.

method = FLOWS["local"]
first, second = method.prepare(picture), method.prepare(later)  # once a picture
flow = method.between(first, second)
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from megc_bench.errors import InputError
from megc_bench.vision.frames import Grey

if TYPE_CHECKING:
    from megc_bench.vision.flow_local import Pyramid

Flow = NDArray[np.float32]
"""Where each pixel of the first picture has gone, as (height, width, 2) of x and y. Always finite."""
FlowName = Literal["local", "rlof", "farneback", "dis"]
Prepared = TypeVar("Prepared", "Pyramid", Grey)

_SMALLEST = 96
"""OpenCV's RLOF never returns on a picture with a side of 32 pixels, and DIS refuses smaller ones."""
_FEATURELESS = 2.0
"""A standard deviation, in grey levels, under which RLOF has nothing to track and has been seen to crash."""


@dataclass(frozen=True)
class FlowMethod(Generic[Prepared]):
    """`prepare` does the work that one picture needs, so that every flow it is part of can reuse it."""

    _prepare: Callable[[Grey], Prepared]
    _between: Callable[[Prepared, Prepared], Flow]

    def prepare(self, image: Grey) -> Prepared:
        if image.ndim != 2 or image.dtype != np.uint8 or not image.size:
            raise InputError(f"Flow needs a grey picture of uint8, not {image.dtype} of shape {image.shape}.")
        return self._prepare(image)

    def between(self, first: Prepared, second: Prepared) -> Flow:
        if first.shape != second.shape:
            raise InputError(f"Flow needs pictures of one size, not {first.shape} and {second.shape}.")
        return self._between(first, second)

    def __call__(self, first: Grey, second: Grey) -> Flow:
        """The flow between two pictures that are used only once."""
        return self.between(self.prepare(first), self.prepare(second))


# Numba loads on first use, so that a process that only hands out work starts its workers sooner.
def _pyramid(image: Grey) -> "Pyramid":
    from megc_bench.vision.flow_local import Pyramid

    return Pyramid(image)


def _local(first: "Pyramid", second: "Pyramid") -> Flow:
    from megc_bench.vision.flow_local import local_flow

    return local_flow(first, second)


def _opencv(calculate: Callable[[Grey, Grey, Any], Any]) -> FlowMethod[Grey]:
    def between(first: Grey, second: Grey) -> Flow:
        height, width = first.shape
        extra = (0, max(0, _SMALLEST - height)), (0, max(0, _SMALLEST - width))
        flow = calculate(np.pad(first, extra, "edge"), np.pad(second, extra, "edge"), None)[:height, :width]
        return np.where(np.isfinite(flow), flow, np.float32(0))

    return FlowMethod(np.array, between)


def _rlof(first: Grey, second: Grey, flow: Any) -> Any:
    if min(first.std(), second.std()) < _FEATURELESS:
        return np.zeros((*first.shape, 2), np.float32)
    # Its default support region needs three channels.
    before, after = (cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) for image in (first, second))
    return cv2.optflow.calcOpticalFlowDenseRLOF(before, after, flow)


def _farneback(first: Grey, second: Grey, flow: Any) -> Any:
    return cv2.calcOpticalFlowFarneback(
        first,
        second,
        flow,
        pyr_scale=0.5,
        levels=3,
        winsize=15,
        iterations=3,
        poly_n=5,
        poly_sigma=1.2,
        flags=0,
    )


def _dis(first: Grey, second: Grey, flow: Any) -> Any:
    return cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(first, second, flow)


FLOWS: dict[FlowName, FlowMethod[Any]] = {
    "local": FlowMethod(_pyramid, _local),
    "rlof": _opencv(_rlof),
    "farneback": _opencv(_farneback),
    "dis": _opencv(_dis),
}
