"""`coherent-flow` (Allaert et al., 2017), its variant with geometry, and its unfiltered control.

The three compute the same features, so running one fills the cache for the others.
"""

import math
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import ClassVar, Literal

import cv2
import numpy as np

from megc_bench.baselines import face_regions, geometry
from megc_bench.baselines.clip_faces import Canvas, moved
from megc_bench.baselines.coherence import DIRECTIONS, Filter, coherent_motion, plain_motion, polar
from megc_bench.baselines.interface import Features, Recording
from megc_bench.baselines.settings import check_ranges
from megc_bench.baselines.svm import SvmRecognizer, unit
from megc_bench.baselines.svm_solvers import Matrix
from megc_bench.errors import FootageError, InputError
from megc_bench.vision.flow import Flow
from megc_bench.vision.frames import Grey, Points

CANVAS = Canvas(208, 248, 100, 64)
"""CK+'s scale, in which the paper gives its sizes."""

Ranges = tuple[float, float, float, float, float]


@dataclass
class CoherentFlow(SvmRecognizer):
    """The defaults are the paper's for full expressions. Sizes are in pixels of `CANVAS`."""

    step: int = 1
    """Flow is taken between frames this far apart."""
    flow_window: int = 5
    """The side of the square that Farnebäck's method averages over."""
    ranges: Ranges = (1, 2, 3, 4, 5)
    """The lower ends of the magnitude ranges."""
    fine_ranges: Ranges = (0, 1, 2, 3, 4)
    """The same, between the brows and at the mouth corners."""
    top: float = 10
    window: int = 15
    spacing: int = 10
    depth: int = 3
    threshold: float = 0.75
    until: Literal["end", "apex"] = "end"
    """How much of the clip the histograms are summed over."""

    histogram: ClassVar[str] = "coherent"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ranges(
            self, step=(1, 1000), flow_window=(3, 99), window=(1, 99), spacing=(1, 99), depth=(1, 10)
        )
        for name, ends in (("ranges", self.ranges), ("fine_ranges", self.fine_ranges)):
            if ends[0] < 0 or not all(low < high for low, high in pairwise((*ends, self.top, math.inf))):
                raise InputError(f"{name} must rise from 0 or more and stay under top={self.top:g}: {ends}.")
        if not 0 < self.threshold <= 1:
            raise InputError(f"threshold must be above 0 and at most 1, not {self.threshold}.")

    def flow(self, before: Grey, after: Grey) -> Flow:
        """Farnebäck's flow, with little smoothing so that the filter has peaks of movement to find."""
        empty = np.empty((*before.shape, 2), np.float32)
        flow = cv2.calcOpticalFlowFarneback(before, after, empty, 0.5, 3, self.flow_window, 2, 5, 1.1, 0)
        return np.asarray(flow, np.float32)

    def filter_for(self, face: Points) -> Filter:
        """The filter over the regions of a face on `CANVAS`."""
        centres = face_regions.centres(face)
        ends = [self.fine_ranges if at in face_regions.FINE else self.ranges for at in range(len(centres))]
        bounds = np.array([lower[1:] for lower in ends], np.float64)
        sizes = self.window, self.spacing, self.depth
        return Filter(centres, bounds, float(self.top), *sizes, float(self.threshold))

    def features(self, recording: Recording) -> Features:
        features, first, apex = geometry.measure(recording)
        frames = recording.frames
        starts = range(first.frame, len(frames) - self.step, self.step)
        if not starts:
            raise FootageError(
                f"{frames.name} has {len(frames) - first.frame} frames from its first face, "
                f"too few for flow at step={self.step}. Set a lower step."
            )
        placing = CANVAS.placing(first.face)
        face = moved(first.face, placing)
        settings = self.filter_for(face)
        regions = face_regions.region_map(face, (CANVAS.height, CANVAS.width))
        pictures = (CANVAS.draw(image, placing) for image in frames.read(first.frame, None, self.step))
        sums = np.zeros((2, face_regions.COUNT, DIRECTIONS))
        for start, pair in zip(starts, pairwise(pictures), strict=True):
            flow = polar(self.flow(*pair))
            plain = plain_motion(flow, regions, face_regions.COUNT)
            sums = sums + np.array([coherent_motion(flow, settings)[0], plain])
            if start < apex:
                features["coherent_to_apex"], features["plain_to_apex"] = sums
        features["coherent_to_end"], features["plain_to_end"] = sums
        return features

    def cache_key(self) -> str:
        later = {"until", *(field.name for field in fields(SvmRecognizer))}
        values = [getattr(self, field.name) for field in fields(CoherentFlow) if field.name not in later]
        return f"coherent-flow {np.hstack(values).astype(float).tolist()}"

    def blocks(self, features: Features, mirrored: bool) -> list[Matrix]:
        sums = features[f"{self.histogram}_to_{self.until}"]
        if mirrored:
            opposite = (DIRECTIONS // 2 - 1 - np.arange(DIRECTIONS)) % DIRECTIONS
            sums = sums[list(face_regions.OPPOSITE)][:, opposite]
        return [unit(np.sqrt(sums))]


@dataclass
class CoherentFlowGeometry(CoherentFlow):
    """Coherent flow beside the vector of `geometry`."""

    def blocks(self, features: Features, mirrored: bool) -> list[Matrix]:
        return [*super().blocks(features, mirrored), *geometry.geometry_blocks(features, mirrored)]


@dataclass
class FlowHistogram(CoherentFlow):
    """The same flow and regions with no filter: every pixel adds its magnitude to its direction."""

    histogram: ClassVar[str] = "plain"
