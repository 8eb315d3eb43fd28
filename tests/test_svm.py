"""The SVM: its search against scikit-learn's, its two solvers, and awkward training sets."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from megc_bench.baselines.registry import make
from megc_bench.baselines.svm import SvmRecognizer
from megc_bench.baselines.svm_search import held_out_predictions, inner_folds, rbf, search, squared_distances
from megc_bench.errors import InputError
from tests.plain_recognition import blobs, grid_search


@dataclass
class Vectors(SvmRecognizer):
    def blocks(self, features, mirrored):
        return [features["row"][::-1] if mirrored else features["row"]]


def fitted(rows, classes, subjects, **parameters):
    method = Vectors(**parameters)
    method.fit([{"row": row} for row in np.array(rows, float)], [str(name) for name in classes], subjects)
    return method


def predicted(method, rows):
    return method.predict([{"row": row} for row in np.array(rows, float)])


@given(seed=st.integers(0, 999), clips=st.integers(14, 70), gamma=st.sampled_from([0.05, 0.5, 4]))
def test_held_out_predictions_are_libsvms(seed, clips, gamma):
    rows, codes, _ = blobs(clips, 5, seed, apart=0.6)
    held, cs = np.arange(clips) % 3 == 0, [0.1, 1, 30, 1000]
    found = held_out_predictions(rbf(squared_distances(rows, rows)[None], gamma), codes, held, cs)
    for c, classes in zip(cs, found, strict=True):
        plain = SVC(C=c, gamma=gamma, decision_function_shape="ovo").fit(rows[~held], codes[~held])
        clear = np.abs(plain.decision_function(rows[held])).min(axis=1) > 2e-3  # the solver's tolerance
        assert np.array_equal(classes[clear], plain.predict(rows[held])[clear])


@pytest.mark.parametrize(("seed", "size", "apart"), [(0, 10, 0.5), (1, 102, 0.8), (2, 300, 0.6), (3, 20, 3)])
def test_search_chooses_as_grid_search_does(seed, size, apart):
    rows, codes, subjects = blobs(100, size, seed, apart)
    grid = inner_folds(subjects), (0.25, 1, 8, 64), (0.03, 0.25, 1, 4)
    assert search(squared_distances(rows, rows)[None], codes, *grid) == grid_search(rows, codes, *grid)


def test_inner_folds_keep_subjects_whole():
    subjects = [f"s{index % 23}" for index in range(100)]
    folds = inner_folds(subjects).tolist()
    assert set(folds) == set(range(10)) and len(set(zip(subjects, folds, strict=True))) == 23
    assert len(set(inner_folds(list("aabbcc")))) == 3
    assert len(set(inner_folds(["alone"] * 6))) == 6


@pytest.mark.parametrize("seed", range(3))
def test_both_solvers_agree(seed):
    pytest.importorskip("libsvm")
    rows, codes, subjects = blobs(400, 30, seed, apart=0.5)
    ours, official = (
        predicted(fitted(rows[:100], codes[:100], subjects[:100], solver=solver), rows[100:])
        for solver in ("scikit-learn", "libsvm")
    )
    assert ours == official and len(set(ours)) == 6


def test_a_missing_solver_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "libsvm", None)
    with pytest.raises(InputError, match=r"megc-bench\[libsvm\]"):
        make("geometry", settings={"solver": "libsvm"})


def test_mirror_equals_training_on_both_views():
    rows, codes, subjects = blobs(200, 12, 0, apart=0.7)
    train, test = rows[:80], rows[80:]
    method = fitted(train, codes[:80], subjects[:80], c=(8,), gamma=(0.5,), mirror=True)
    plain = SVC(C=4, gamma=0.5 / (2 * train.var(axis=0).sum()))
    plain.fit(np.vstack([train, train[:, ::-1]]), np.tile(codes[:80], 2).astype(str))
    assert predicted(method, test) == predicted(method, test[:, ::-1]) == plain.predict(test).tolist()


def test_a_prediction_depends_on_no_other_test_clip_and_on_no_unit():
    rows, codes, subjects = blobs(90, 12, 0, apart=0.7)
    method = fitted(rows[:60], codes[:60], subjects[:60])
    together = predicted(method, rows[60:])
    assert together == [predicted(method, [row])[0] for row in rows[60:]]
    assert together == predicted(fitted(1000 * rows[:60], codes[:60], subjects[:60]), 1000 * rows[60:])


@pytest.mark.parametrize("solver", ["scikit-learn", "libsvm"])
@pytest.mark.parametrize(
    ("values", "classes", "subjects", "expected"),
    [
        ([0], "a", "1", "aa"),
        ([0, 1, 9], "aaa", "123", "aa"),
        ([0, 9], "ab", "11", "ab"),
        ([0, 1, 8, 9], "aabb", "1122", "ab"),
        ([0, 0.1, 9, 9.1, 50], "aabbc", "12123", "ab"),
        ([3, 3, 3, 3], "abbb", "1234", "bb"),
    ],
    ids=["one clip", "one class", "one subject", "a class a subject", "a rare class", "equal vectors"],
)
def test_small_training_sets(values, classes, subjects, expected, solver):
    pytest.importorskip("libsvm" if solver == "libsvm" else "sklearn")
    method = fitted([[value] for value in values], classes, list(subjects), solver=solver, c=(64, 256))
    assert predicted(method, [[0], [9]]) == list(expected)
    assert method.predict([]) == []


def test_nothing_to_train_on():
    with pytest.raises(InputError, match="no clip to train on"):
        Vectors().fit([], [], [])
