"""Each recognizer's error rate on real posed clips, in ten folds by subject, beside the most allowed."""

from benchmarks.harness import Ratio
from megc_bench import load_labels, run_baseline, score_recognition
from tests.locations import SHARED, landmark_model

TARGETS = {"apex-flow": 70, "coherent-flow": 50, "coherent-flow-geometry": 62}
"""Accuracy, in percent."""
CONTROLS = ("flow-histogram", "geometry", "majority")
RATERS = 79


def measure(quick: bool) -> list[Ratio]:
    """A subset of clips would not test the targets, so `quick` runs only `apex-flow`."""
    labels = load_labels(SHARED / "pedfe" / "labels.csv")
    ratios = []
    for name in ["apex-flow"] if quick else [*TARGETS, *CONTROLS]:
        rows = run_baseline(name, labels, landmarks=landmark_model()).rows
        wrong = 100 * (1 - score_recognition(labels, rows).accuracy)
        if name in TARGETS:
            ratios.append(Ratio(name, wrong, 100 - TARGETS[name], "the most allowed", "% wrong", 1))
        else:
            ratios.append(Ratio(name, wrong, 100 - RATERS, "the dataset's raters", "% wrong"))
    return ratios
