"""The coherence filter and the grid search written literally, as peers for the tests and benchmarks."""

import numpy as np
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC


def psi(flow, x, y, lower_ends, top, window):
    """The paper's five histograms of one window, and the sum of its four vectors ρ."""
    left, upper = x - window // 2, y - window // 2
    patch = flow[max(upper, 0) : max(upper + window, 0), max(left, 0) : max(left + window, 0)].astype(float)
    magnitude = np.sqrt(patch[..., 0] ** 2 + patch[..., 1] ** 2)
    degrees = np.degrees(np.arctan2(patch[..., 1], patch[..., 0])) % 360
    present = []
    for low in lower_ends:
        occurs = np.histogram(degrees[(low <= magnitude) & (magnitude <= top)], 36, (0, 360))[0] > 0
        present.append(occurs | np.roll(occurs, 1) | np.roll(occurs, -1))
    return sum((present[i] & present[i + 1]).astype(int) for i in range(4))


def eta(flow, centre, lower_ends, top, window, spacing, depth, threshold):
    seen = {}

    def at(place):
        if place not in seen:
            seen[place] = psi(flow, *place, lower_ends, top, window)
        return seen[place]

    if not at(centre).any():
        return np.zeros(36, int)
    accepted, front = {centre}, [centre]
    for _ in range(depth):
        reached = []
        for x, y in front:
            for near in [(x + i * spacing, y + j * spacing) for i in (-1, 0, 1) for j in (-1, 0, 1)]:
                if near not in accepted:
                    here, there = at((x, y)), at(near)
                    if np.minimum(here, there).sum() / max(here.sum(), there.sum()) >= threshold:
                        accepted.add(near)
                        reached.append(near)
        front = reached
    return sum(at(place) for place in accepted) if len(accepted) > 1 else np.zeros(36, int)


def coherent_histograms(flow, method, centres):
    """η for each region under a CoherentFlow's parameters. Regions 3, 19 and 22 have the fine ranges."""
    rest = method.top, method.window, method.spacing, method.depth, method.threshold
    return np.array(
        [
            eta(flow, tuple(centre), method.fine_ranges if number in (3, 19, 22) else method.ranges, *rest)
            for number, centre in enumerate(centres.tolist(), 1)
        ]
    )


def grid_search(rows, codes, folds, cs, gammas):
    """scikit-learn's own choice of C and γ."""
    found = GridSearchCV(SVC(), {"C": cs, "gamma": gammas}, cv=PredefinedSplit(folds), refit=False)
    found.fit(rows, codes)
    # Its means of equal scores can differ in the last bit, which would settle a tie by chance.
    best = found.cv_results_["params"][found.cv_results_["mean_test_score"].round(12).argmax()]
    return best["C"], best["gamma"]


def blobs(clips, size, seed, apart=1.0):
    """Rows, class codes and subjects. The six classes overlap more as `apart` falls."""
    random = np.random.default_rng(seed)
    codes = random.permutation(clips) % 6
    latent = apart * random.normal(size=(6, 8))[codes] + random.normal(size=(clips, 8))
    rows = latent @ random.normal(size=(8, size)) + random.normal(size=(clips, size))
    return rows / np.sqrt(2 * rows.var(axis=0).sum()), codes, [f"s{index // 6}" for index in range(clips)]
