"""MDMD as the paper states it, in plain OpenCV, dlib and NumPy: the peer of the tests and benchmarks.

It shares no code with the product. It decodes and crops each frame once, and keeps every crop.
"""

from functools import cache
from itertools import groupby

import cv2
import dlib
import numpy as np

K = {30: {"micro": 12, "macro": 39}, 200: {"micro": 80, "macro": 260}}
LENGTHS = {30: {"micro": (7, 16), "macro": (17, np.inf)}, 200: {"micro": (47, 105), "macro": (106, np.inf)}}


def dense_rlof(first, second):
    first, second = (cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) for image in (first, second))
    return cv2.optflow.calcOpticalFlowDenseRLOF(first, second, None)


def dis_medium(first, second, dis=cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)):  # noqa: B008
    return dis.calc(first, second, None)


@cache
def _dlib(model):
    return dlib.get_frontal_face_detector(), dlib.shape_predictor(str(model))


def landmarks(image, model):
    detector, predictor = _dlib(model)
    image = np.ascontiguousarray(image)
    faces = detector(image)
    return np.array([(p.x, p.y) for p in predictor(image, faces[0]).parts()]) if faces else None


def face_box(image, model):
    """Section III-A, as slices of rows and columns."""
    points = landmarks(image, model)
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    left, top = max(left, 0), max(top - (points[36, 1] - points[18, 1]), 0)
    again = landmarks(image[top : bottom + 1, left : right + 1], model)
    if again is not None:
        bottom = min(bottom, top + again[:, 1].max())
    return slice(top, bottom + 1), slice(left, right + 1)


def read_crops(paths, box):
    return [cv2.resize(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)[box], (227, 227)) for path in paths]


def mean_of_largest(values, share):
    return np.sort(values)[::-1][: max(1, int(len(values) * share + 0.5))].mean() if len(values) else 0.0


def feature(current, tail, blocks=6, directions=4, share=1 / 3, organisers=False):
    """Equations 8 to 11."""
    u, v = current[..., 0], current[..., 1]
    difference = np.hypot(u, v) - np.hypot(tail[..., 0], tail[..., 1])
    with np.errstate(divide="ignore", invalid="ignore"):
        theta = np.arctan(u / v) if organisers else np.arctan2(v, u)
    direction = np.floor(theta / (2 * np.pi / directions))
    direction[direction < 0] += directions
    height, width = u.shape[0] // blocks, u.shape[1] // blocks
    per_block = []
    for row in range(blocks):
        for column in range(blocks):
            block = np.s_[row * height : (row + 1) * height, column * width : (column + 1) * width]
            members = max((direction[block] == d for d in range(directions)), key=np.count_nonzero)
            per_block.append(mean_of_largest(difference[block][members], share))
    return mean_of_largest(per_block, share)


def frame_feature(crops, i, k, flow, **options):
    return feature(flow(crops[i - k], crops[i]), flow(crops[i - k], crops[i + k]), **options)


def intervals(features, k, lengths, p=0.01, organisers=False):
    """Equations 12 and 13, and section III-C. `features` maps frame numbers, from 1, to equation 11."""
    n = max(features) + k
    last = n - 4 * k + 1 if organisers else n - 2 * k + 1
    r = {i: features[i] - (features[i - k + 1] + features[i + k - 1]) / 2 for i in range(2 * k, last + 1)}
    mean = np.mean(list(r.values()))
    threshold = mean + p * (max(r.values()) - mean)
    runs = [list(run) for above, run in groupby(r, lambda i: r[i] > threshold) if above]
    return [(run[0], run[-1]) for run in runs if lengths[0] <= len(run) <= lengths[1]]


def spot(paths, fps, model, flow):
    """(type, onset, offset) of each expression in a video's image files."""
    crops = read_crops(paths, face_box(cv2.imread(str(paths[0]), cv2.IMREAD_GRAYSCALE), model))
    found = []
    for kind, k in K[fps].items():
        while len(crops) < 6 * k:
            k = (k + 1) // 2
        features = {i + 1: frame_feature(crops, i, k, flow) for i in range(k, len(crops) - k)}
        found += [(kind, *interval) for interval in intervals(features, k, LENGTHS[fps][kind])]
    return found
