import json
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from megc_bench import InputError, folds, score_recognition
from megc_bench.datasets.labels import Clip, RecognitionLabels
from tests.made_up import ANSWERS, CASME2, CASME2_HEADER, CLIPS, save, write

CLASSES = ("a", "b", "c")
# Published scores depend on the folds, so a change here needs a new scorer revision.
PINNED = ["p0", "p2", "p3", "p5", "p4", "p1", "p10 p7", "p8 p9", "p11", "p6"]


def labels_of(emotions, subjects=12):
    clips = tuple(
        Clip(f"p{n % subjects}", f"c{n // subjects}", emotion) for n, emotion in enumerate(emotions)
    )
    return RecognitionLabels("mine", clips, CLASSES)


@pytest.mark.filterwarnings("ignore")
@given(
    st.lists(st.tuples(st.sampled_from(CLASSES), st.sampled_from(CLASSES)), min_size=1, max_size=40),
    st.randoms(),
)
def test_metrics_equal_scikit_learns_in_any_row_order(pairs, dice):
    truth, said = zip(*pairs, strict=True)
    labels = labels_of(truth)
    rows = [
        (clip.subject.upper(), clip.id, name.upper()) for clip, name in zip(labels.clips, said, strict=True)
    ]
    result = score_recognition(labels, dice.sample(rows, len(rows)))
    assert result.accuracy == pytest.approx(metrics.accuracy_score(truth, said))
    assert result.uf1 == pytest.approx(metrics.f1_score(truth, said, average="macro"))
    assert result.uar == pytest.approx(metrics.balanced_accuracy_score(truth, said))
    assert result.confusion.tolist() == metrics.confusion_matrix(truth, said, labels=CLASSES).tolist()


@pytest.mark.parametrize("protocol", ["loso", "10-fold", "10-fold-clips"])
def test_folds_partition_the_clips_and_show_in_the_signature(protocol):
    labels = labels_of(random.Random(0).choices(CLASSES, k=50))
    split = folds(labels, protocol)
    assert sorted(key for fold in split for key in fold.test) == sorted(clip.key for clip in labels.clips)
    assert all(len({*fold.train, *fold.test}) == len(fold.train) + len(fold.test) == 50 for fold in split)
    leaks = any(set(fold.train_subjects) & set(fold.test_subjects) for fold in split)
    assert leaks == (protocol == "10-fold-clips")
    rows = [("mine", *key.split("/"), "a", fold.number) for fold in split for key in fold.test]
    result = score_recognition(labels, rows)
    assert result.signature.endswith(f"protocol:{protocol}")
    assert score_recognition(labels, [row[:4] for row in rows]).signature.endswith("protocol:undeclared")
    emotion = {clip.key: clip.emotion for clip in labels.clips}
    means = [sum(emotion[key] == "a" for key in fold.test) / len(fold.test) for fold in split]
    assert result.mean_fold_accuracy == pytest.approx(sum(means) / len(means))
    assert sum(score_recognition(labels, rows, videos=fold.test) for fold in split) == result


def test_folds_ignore_row_order_and_classes_and_never_move():
    labels = labels_of("a" * 30)
    other = replace(labels, clips=labels_of("b" * 30).clips[::-1])
    assert folds(labels, "10-fold") == folds(other, "10-fold")
    assert [" ".join(fold.test_subjects) for fold in folds(labels, "10-fold")] == PINNED


def test_too_few_subjects_for_the_folds():
    with pytest.raises(InputError, match=r"10 subjects.* has 9.*loso"):
        folds(labels_of("a" * 30, subjects=9), "10-fold")


def test_a_clip_without_prediction_is_wrong_and_listed(cli):
    ran = cli("score", write("a.csv", ANSWERS), "--dataset", write("own.csv", CLIPS), "--format", "json")
    (row,) = ran.results
    assert (row["n"], row["accuracy"], row["missing"]) == (6, pytest.approx(4 / 6), ["r/joy"])
    assert row["confusion"] == [[2, 1], [0, 2]]
    assert "r/joy" in ran.err


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("r,joy,joi", ["row 7", "unknown class 'joi'", "Did you mean 'joy'"]),
        ("r,jay,joy", ["row 7", "unknown clip", "r/joy"]),
        ("Q,FEAR,joy", ["row 7", "twice", "row 5"]),
        (",joy,joy", ["row 7", "could be"]),
    ],
)
def test_bad_predictions(cli, row, words):
    cli("score", write("a.csv", ANSWERS + row), "--dataset", write("own.csv", CLIPS)).refused("a.csv", *words)


def test_classes_are_chosen_and_never_inferred(cli):
    book = save("coding.xlsx", [CASME2_HEADER, *CASME2])
    entry = write(
        "a.csv", "subject,clip,prediction\nsub1,ep02_01f,Positive\n3,EP01_01,fear\n2,EP04_02,others\n"
    )
    cli("score", entry, "--labels", book).refused("unknown class 'Positive'", "--classes")
    ran = cli("score", entry, "--labels", book, "--classes", "4-grouped", "--format", "json")
    assert (ran.results[0]["n"], ran.results[0]["accuracy"]) == (5, 0.4)
    assert "Left out 1 " in ran.err


def test_folds_are_written_out(cli):
    own = write("own.csv", CLIPS)
    assert cli("folds", "--dataset", own, "--protocol", "loso", "--out", "f.csv").status == 0
    assert (own.parent / "f.csv").read_text().splitlines()[:2] == [
        "dataset,subject,clip,fold",
        "own,p,fear,1",
    ]
    listed = json.loads(cli("folds", "--dataset", own, "--protocol", "loso", "--format", "json").out)["folds"]
    assert [row["fold"] for row in listed] == [1, 1, 2, 2, 3, 3]
