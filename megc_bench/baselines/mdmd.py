"""Main Directional Maximal Difference analysis, the MEGC2020 baseline (He et al. 2020, section III)."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from megc_bench.baselines.interface import Features, Recording, Spot, Spotter
from megc_bench.baselines.mdmd_crop import crops, face_box
from megc_bench.baselines.settings import check_choices, check_ranges
from megc_bench.datasets.labels import ExpressionType
from megc_bench.errors import FootageError, InputError
from megc_bench.scoring.intervals import intervals_from_scores, micro_lengths
from megc_bench.vision.flow import FLOWS, FlowName

Variant = Literal["paper", "organisers"]

K_SECONDS: dict[ExpressionType, float] = {"micro": 0.4, "macro": 1.3}
LEAST_K = 2
"""With k = 1, equation 12 subtracts each frame's feature from itself."""
_PREPARED_PIXELS = 6_000_000
"""A ring with more pixels than this holds bare crops, which take a third of the memory of prepared ones."""


@dataclass
class MDMD(Spotter):
    """Spots frames where the face has moved since k frames ago, and is back k frames later.

    k and the length limits are in frames. Those left as None follow the frame rate.
    """

    splittable: ClassVar[bool] = True

    p: float = 0.01
    """Where the threshold lies, from a video's mean score (0) to its highest (1)."""
    variant: Variant = "paper"
    flow: FlowName = "local"
    k_micro: int | None = None
    k_macro: int | None = None
    size: int = 227
    blocks: int = 6
    directions: int = 4
    share: float = 1 / 3
    """The share of the largest differences in a block, and of the blocks, that is averaged."""
    micro_min: int | None = None
    micro_max: int | None = None
    macro_min: int | None = None
    macro_max: int | None = None

    def __post_init__(self) -> None:
        check_choices(self, variant=get_args(Variant), flow=tuple(FLOWS))
        check_ranges(self, p=(0, 1), size=(32, 1024), blocks=(1, self.size), directions=(1, 360))
        if not 0 < self.share <= 1:
            raise InputError(f"share must be above 0 and at most 1, not {self.share}.")
        for name in ("k_micro", "k_macro", "micro_min", "micro_max", "macro_min", "macro_max"):
            least = LEAST_K if name.startswith("k_") else 1
            if (value := getattr(self, name)) is not None and value < least:
                raise InputError(f"{name} is in frames, and must be at least {least}, not {value}.")

    def cache_key(self) -> str:
        names = ("variant", "flow", "k_micro", "k_macro", "size", "blocks", "directions", "share")
        return " ".join(["mdmd", *(f"{name}={getattr(self, name)}" for name in names)])

    def k(self, kind: ExpressionType, fps: float, length: int) -> int:
        """The frames from head to current, and from current to tail, halved until the video has 6k."""
        chosen = self.k_micro if kind == "micro" else self.k_macro
        k = chosen or int(K_SECONDS[kind] * fps + 0.5)
        while length < 6 * k and k > LEAST_K:
            k = (k + 1) // 2
        return max(k, LEAST_K)

    def lengths(self, kind: ExpressionType, fps: float) -> tuple[int, int | None]:
        """The shortest and longest interval that is kept."""
        shortest, longest = micro_lengths(fps)
        if kind == "micro":
            least, most = self.micro_min or shortest, self.micro_max or longest
        elif self.macro_max is None:
            return self.macro_min or longest + 1, None
        else:
            least, most = self.macro_min or longest + 1, self.macro_max
        if least > most:
            raise InputError(
                f"At {fps:g} fps {kind}_min is {least} frames and {kind}_max is {most}, so nothing could be "
                "spotted. Set both."
            )
        return least, most

    def features(self, recording: Recording) -> Features:
        """Equation 11 for each type asked for. It is NaN within k frames of either end of the video."""
        from megc_bench.baselines.mdmd_feature import maximal_difference

        frames, length = recording.frames, len(recording.frames)
        if length < 6 * LEAST_K:
            raise FootageError(
                f"{frames.name} has too few frames: {length}, where MDMD needs at least {6 * LEAST_K}."
            )
        for kind in recording.types:
            self.lengths(kind, frames.fps)  # refuses bad limits before the work, not after
        part = range(length) if recording.part is None else recording.part
        found = {kind: np.full(len(part), np.nan) for kind in recording.types}
        ks = {kind: self.k(kind, frames.fps, length) for kind in recording.types}
        reach = max(ks.values())
        start, stop = max(0, part.start - reach), min(length, part.stop + reach)
        method = FLOWS[self.flow]

        # The ring starts at the head frame, which serves both types and is then dropped.
        ring: deque[Any] = deque()
        ahead = (2 * reach + 1) * self.size**2 <= _PREPARED_PIXELS
        faces = crops(frames, face_box(recording), self.size, start, stop)

        def prepared(steps: int) -> Any:
            return ring[steps] if ahead else method.prepare(ring[steps])

        for head in range(start, stop):
            while len(ring) < min(2 * reach + 1, stop - head):
                ring.append(method.prepare(next(faces)) if ahead else next(faces))
            due = {kind: k for kind, k in ks.items() if head + k in part and head + 2 * k < length}
            first = prepared(0) if due else None
            for kind, k in due.items():
                current, tail = (method.between(first, prepared(steps)) for steps in (k, 2 * k))
                found[kind][head + k - part.start] = maximal_difference(
                    current, tail, self.blocks, self.directions, self.share, self.variant == "organisers"
                )
            ring.popleft()
        return dict(found.items())

    def scores(self, features: Features, kind: ExpressionType, fps: float) -> NDArray[np.float64]:
        """Equation 12 for each frame of a video, and NaN where it cannot be computed."""
        feature = features[kind]
        k = self.k(kind, fps, len(feature))
        at = np.arange(2 * k - 1, len(feature) - (4 if self.variant == "organisers" else 2) * k + 1)
        scores = np.full(len(feature), np.nan)
        scores[at] = feature[at] - (feature[at - k + 1] + feature[at + k - 1]) / 2
        return scores

    def spot(self, features: Features, video: Recording) -> Iterator[Spot]:
        """Each interval's score and apex are those of its highest frame."""
        for kind in video.types:
            scores = self.scores(features, kind, video.frames.fps)
            mean, highest = float(np.nanmean(scores)), float(np.nanmax(scores))
            shortest, longest = self.lengths(kind, video.frames.fps)
            threshold = (1 - self.p) * mean + self.p * highest
            runs = intervals_from_scores(scores, threshold, min_length=shortest, max_length=longest)
            for onset, offset in runs:
                apex = onset + int(scores[onset - 1 : offset].argmax())
                yield Spot(kind, onset, offset, float(scores[apex - 1]), apex)
