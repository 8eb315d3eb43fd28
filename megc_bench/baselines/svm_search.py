"""The cross-validated search for an SVM's C and γ, over one matrix of distances.

It makes hundreds of small fits, on which a library's set-up costs more than the solving. So it takes the
steps of LIBSVM's solver itself (Fan, Chen and Lin, 2005), and one run serves every C that it never reaches.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from megc_bench.baselines.svm_solvers import Codes, Matrix
from megc_bench.scoring.protocols import deal
from megc_bench.vision.kernels import kernel

INNER_FOLDS = 10

_TOLERANCE = 1e-3
_BARRED = 1e30
_MOST_STEPS = 10_000_000


def squared_distances(rows: Matrix, others: Matrix) -> Matrix:
    distances: Matrix = -2 * (rows @ others.T)
    distances += np.square(rows).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
    return np.maximum(distances, 0, out=distances)


def rbf(distances: Matrix, gamma: float) -> Matrix:
    """The kernel from squared distances of shape (views, rows, rows), averaged over the views.

    With each row and its mirror image as the views, the SVM is the one that training on both would give
    at half the C, for half the rows.
    """
    return np.asarray(np.exp(-gamma * distances).mean(axis=0))


def inner_folds(subjects: Sequence[str]) -> Codes:
    """A fold for each clip: by subject, with fewer folds for few subjects, and by clip for just one."""
    groups = subjects if len(set(subjects)) > 1 else [str(index) for index in range(len(subjects))]
    return np.array(deal(groups, INNER_FOLDS))


def search(
    distances: Matrix, codes: Codes, folds: Codes, cs: Sequence[float], gammas: Sequence[float]
) -> tuple[float, float]:
    """The C and γ with the best mean accuracy over the folds. Ties go to the lower C, then the lower γ.

    A pair is dropped once it has more errors than a finished one, which cannot change the answer.
    """
    cs, gammas = sorted(set(cs)), sorted(set(gammas))
    best = (Fraction(len(codes)), cs[0], gammas[0])
    if len(cs) * len(gammas) == 1 or folds.min() == folds.max():
        return best[1:]
    # The middle of the grid goes first, as an early good result rules out more.
    for gamma in sorted(gammas, key=lambda value: abs(gammas.index(value) - len(gammas) // 2)):
        gram = rbf(distances, gamma)
        errors = dict.fromkeys(cs, Fraction(0))
        for fold in np.unique(folds):
            held = folds == fold
            wrong = (held_out_predictions(gram, codes, held, list(errors)) != codes[held]).sum(axis=1)
            for c, count in zip(errors, wrong.tolist(), strict=True):
                errors[c] += Fraction(count, int(held.sum()))
            errors = {c: error for c, error in errors.items() if (error, c, gamma) < best}
            if not errors:
                break
        best = min([best, *((error, c, gamma) for c, error in errors.items())])
    return best[1:]


def held_out_predictions(gram: Matrix, codes: Codes, held: NDArray[np.bool_], cs: Sequence[float]) -> Codes:
    """For each C, in rising order, the classes of the `held` rows by an SVM trained on the others."""
    classes = np.unique(codes[~held])
    members = [np.flatnonzero(~held & (codes == code)) for code in classes]
    tested, bounds = np.flatnonzero(held), np.array(cs, np.float64)
    votes = np.zeros((len(classes), len(cs), len(tested)), np.intp)
    for first, second in combinations(range(len(classes)), 2):
        rows = np.concatenate([members[first], members[second]])
        margins = np.empty(votes.shape[1:])
        work = np.empty((len(rows), len(rows)), np.float32), np.empty((6, len(rows)))
        _margins(gram, rows, len(members[first]), tested, bounds, *work, margins)
        votes[first] += margins > 0
        votes[second] += margins <= 0
    return np.asarray(classes[votes.argmax(axis=0)])


@kernel(fastmath=True)
def _margins(
    gram: Matrix,
    rows: Codes,
    positives: int,
    tested: Codes,
    cs: Matrix,
    block: NDArray[np.float32],
    work: Matrix,
    margins: Matrix,
) -> None:
    """Train on `rows`, of which the first are the positives, and fill in the margins of `tested` for each C.

    `weight` is each row's dual coefficient times its sign, and `gap` its sign less its margin without bias.
    `no_rise` and `no_fall` are huge where the weight is at that bound, and otherwise 0.
    """
    count = len(rows)
    weight, gap, no_rise, no_fall, own, gains = work[0], work[1], work[2], work[3], work[4], work[5]
    for i in range(count):
        own[i] = gram[rows[i], rows[i]]
        for j in range(count):
            block[i, j] = gram[rows[i], rows[j]]
    held_back, bias = True, 0.0
    for place in range(len(cs)):
        c = cs[place]
        if held_back:
            held_back = False
            for k in range(count):
                weight[k] = 0.0
                gap[k] = 1.0 if k < positives else -1.0
                no_rise[k] = 0.0 if k < positives else _BARRED
                no_fall[k] = _BARRED if k < positives else 0.0
            for _ in range(_MOST_STEPS):
                highest = widest = gain = -_BARRED
                for k in range(count):
                    highest = max(highest, gap[k] - no_rise[k])
                i = count - 1
                while i and gap[i] - no_rise[i] != highest:
                    i -= 1
                near, itself = block[i], own[i]
                for k in range(count):
                    slope = highest - gap[k] - no_fall[k]
                    gains[k] = slope * abs(slope) / max(itself + own[k] - 2.0 * near[k], 1e-12)
                    widest, gain = max(widest, slope), max(gain, gains[k])
                j = count - 1
                while j and gains[j] != gain:
                    j -= 1
                if widest < _TOLERANCE:
                    break

                ceiling, floor = c if i < positives else 0.0, 0.0 if j < positives else -c
                above, below = ceiling - weight[i], weight[j] - floor
                step = min((highest - gap[j]) / max(itself + own[j] - 2.0 * near[j], 1e-12), above, below)
                weight[i] = ceiling if step == above else weight[i] + step
                weight[j] = floor if step == below else weight[j] - step
                held_back |= weight[i] == c or weight[j] == -c
                no_rise[i], no_fall[i] = _BARRED if step == above else 0.0, 0.0
                no_rise[j], no_fall[j] = 0.0, _BARRED if step == below else 0.0
                far = block[j]
                for k in range(count):
                    gap[k] -= step * (np.float64(near[k]) - far[k])

            free, total = 0, 0.0
            for k in range(count):
                if no_rise[k] + no_fall[k] == 0:
                    free, total = free + 1, total + gap[k]
            bias = total / free if free else highest - widest / 2
        for t in range(len(tested)):
            margin = bias
            for k in range(count):
                margin += weight[k] * gram[tested[t], rows[k]]
            margins[place, t] = margin
