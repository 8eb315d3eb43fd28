"""The coherence filter and the search for C and γ, beside literal versions."""

from functools import partial
from itertools import pairwise

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.harness import Ratio, best_of
from megc_bench.baselines.clip_faces import moved
from megc_bench.baselines.coherence import coherent_motion, polar
from megc_bench.baselines.coherent_flow import CANVAS
from megc_bench.baselines.registry import make
from megc_bench.baselines.svm_search import inner_folds, search, squared_distances
from megc_bench.synthetic.render import SceneFrames
from megc_bench.synthetic.scene import Action, Expression, Scene
from tests.plain_recognition import blobs, coherent_histograms, grid_search


def _filter(name, dataset, reach, quick):
    method = make("coherent-flow", dataset)
    actions = tuple(Action(action, reach) for action in ("smile", "brow-raise", "jaw-drop"))
    frames = SceneFrames(Scene(11, 9, expressions=(Expression("macro", 2, 9, 20, actions),), size=(640, 480)))
    placing = CANVAS.placing(frames.true_landmarks(0))
    settings = method.filter_for(moved(frames.true_landmarks(0), placing))
    pairs = list(pairwise(CANVAS.draw(image, placing) for image in frames.read(step=method.step)))
    flows = [method.flow(*pair) for pair in pairs]

    def each(call, inputs, repeats):
        return 1000 * best_of(lambda: [call(one) for one in inputs], repeats) / len(inputs)

    ours = each(lambda flow: coherent_motion(polar(flow), settings), flows, 10)
    literal = each(lambda flow: coherent_histograms(flow, method, settings.centres), flows, 1 if quick else 3)
    farneback = each(lambda pair: method.flow(*pair), pairs, 3)
    return [
        Ratio(f"filter, {name}", ours, literal, "literal NumPy", "ms", 50),
        Ratio(f"filter, {name}", ours, farneback, "the Farnebäck flow that feeds it", "ms", 1),
    ]


def _search(size, apart, quick):
    rows, codes, subjects = blobs(300, size, seed=size, apart=apart)
    method, folds = make("geometry"), inner_folds(subjects)
    chosen = set()

    def ours():
        return search(squared_distances(rows, rows)[None], codes, folds, method.c, method.gamma)

    peer = partial(grid_search, rows, codes, folds, method.c, method.gamma)
    times = [best_of(lambda call=call: chosen.add(call()), 1 if quick else 3) for call in (ours, peer)]
    assert len(chosen) == 1, f"The two searches disagree: {chosen}"
    classes = "distinct" if apart > 1 else "overlapping"
    return Ratio(f"search, 300 clips of {size} values, {classes} classes", *times, "GridSearchCV", target=5)


def measure(quick: bool) -> list[Ratio]:
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        ratios = _filter("full expression", "ckplus", 0.2, quick)
        ratios += _filter("micro-expression", "casme2", 0.02, quick)
        cases = [(102, 1.5), (204, 0.7), (900, 0.7)] + ([] if quick else [(102, 0.7), (204, 1.5)])
        return ratios + [_search(size, apart, quick) for size, apart in cases]
