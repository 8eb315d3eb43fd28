"""Scorer, baselines and leaderboard for facial micro-expression spotting and recognition.

Frames count from 1, and an interval includes both ends. Names load on first use, so importing is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from megc_bench.baselines.interface import Features, Recognizer, Recording, Spot, Spotter
    from megc_bench.baselines.runner import run_baseline
    from megc_bench.datasets.labels import RecognitionLabels, SpottingLabels
    from megc_bench.datasets.library import load_labels
    from megc_bench.errors import FootageError, InputError
    from megc_bench.evaluation.entries import compare, evaluate, validate
    from megc_bench.evaluation.recognition import score_recognition
    from megc_bench.evaluation.selection import Selection
    from megc_bench.evaluation.spotting import Rules, score_spotting
    from megc_bench.scoring.intervals import intervals_from_scores
    from megc_bench.scoring.protocols import folds
    from megc_bench.scoring.recognition import RecognitionResult
    from megc_bench.scoring.spotting import SpottingResult
    from megc_bench.spotting_video import spot
    from megc_bench.submissions.writing import write_submission

_HOMES = {
    "baselines.interface": "Features Recognizer Recording Spot Spotter",
    "baselines.runner": "run_baseline",
    "datasets.labels": "RecognitionLabels SpottingLabels",
    "datasets.library": "load_labels",
    "errors": "FootageError InputError",
    "evaluation.entries": "compare evaluate validate",
    "evaluation.recognition": "score_recognition",
    "evaluation.selection": "Selection",
    "evaluation.spotting": "Rules score_spotting",
    "scoring.intervals": "intervals_from_scores",
    "scoring.protocols": "folds",
    "scoring.recognition": "RecognitionResult",
    "scoring.spotting": "SpottingResult",
    "spotting_video": "spot",
    "submissions.writing": "write_submission",
}

__all__ = [
    "Features",
    "FootageError",
    "InputError",
    "RecognitionLabels",
    "RecognitionResult",
    "Recognizer",
    "Recording",
    "Rules",
    "Selection",
    "Spot",
    "Spotter",
    "SpottingLabels",
    "SpottingResult",
    "compare",
    "evaluate",
    "folds",
    "intervals_from_scores",
    "load_labels",
    "run_baseline",
    "score_recognition",
    "score_spotting",
    "spot",
    "validate",
    "write_submission",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
