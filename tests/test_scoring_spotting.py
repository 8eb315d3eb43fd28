import random
import subprocess
import sys
from fractions import Fraction
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import megc_bench
from megc_bench import InputError, Rules, intervals_from_scores, score_spotting
from megc_bench.datasets.labels import Interval, SpottingLabels, Video
from megc_bench.evaluation.spotting import evaluate_spotting
from megc_bench.scoring.diagnosis import diagnose
from megc_bench.submissions.reading import read_predictions
from megc_bench.submissions.spotting_log import write_log

VIDEOS = {"006_1": "006", "006_2": "006", "017_3": "017"}


def labels_of(rows, dataset="samm-lv", fps=200):
    videos = [
        Video(name, subject, tuple(Interval(*row[1:]) for row in rows if row[0] == name))
        for name, subject in VIDEOS.items()
    ]
    return SpottingLabels(dataset, tuple(videos), fps)


def trial_of(truth, predictions, **rules):
    submission = read_predictions(predictions, "spotting")
    return evaluate_spotting(submission, [labels_of(truth)], Rules(**rules)).trials[0]


def triple(counts):
    return counts.tp, counts.fp, counts.fn


def drawn(*lines):
    """Each run of M is a macro-expression, and of u a micro-expression, a character a frame."""
    return [
        ("006_1", kind, *run)
        for line in lines
        for mark, kind in (("M", "macro"), ("u", "micro"))
        for run in intervals_from_scores([character == mark for character in line], 0)
    ]


@pytest.mark.parametrize(
    ("truth", "spotted", "megc", "script", "any_type"),
    [
        (["MMMM...."], ["MM......"], (1, 0, 0), (1, 0, 0), (1, 0, 0)),
        (["MMMMM..."], ["MM......"], (0, 1, 1), (0, 1, 1), (0, 1, 1)),
        (["...M...."], ["...M...."], (1, 0, 0), (1, 0, 0), (1, 0, 0)),
        (["MMMM...."], ["uuuu...."], (0, 1, 1), (0, 1, 1), (1, 0, 0)),
        (["MMMM...."], ["MMMM....", "MMM....."], (1, 1, 0), (1, 1, 0), (1, 1, 0)),
        (["MMMM....", ".MMMM..."], ["MMMMM..."], (1, 0, 1), (2, 0, 0), (1, 0, 1)),
        (["MMMM....", "..MMMM.."], [".MMMM...", "MM......"], (2, 0, 0), (2, 0, 0), (2, 0, 0)),
        (["MMMM..uu"], [], (0, 0, 2), (0, 0, 2), (0, 0, 2)),
    ],
)
def test_timelines(truth, spotted, megc, script, any_type):
    for rule, expected in (("megc", megc), ("baseline-script", script), ("any-type", any_type)):
        assert triple(score_spotting(labels_of(drawn(*truth)), drawn(*spotted), rule=rule)) == expected


intervals = st.tuples(
    st.sampled_from(["006_1", "006_1", "006_1", "017_3"]),
    st.sampled_from(["macro", "macro", "micro"]),
    st.integers(-1, 8),
    st.integers(0, 9),
).map(lambda row: (*row[:3], row[2] + row[3]))
rows = st.lists(intervals, max_size=12)
rules = st.sampled_from(["megc", "baseline-script", "any-type"])


def is_hit(label, spotted, iou=Fraction(1, 2), typed=True):
    a, b = (set(range(each[2], each[3] + 1)) for each in (label, spotted))
    return label[: 1 + typed] == tuple(spotted[: 1 + typed]) and Fraction(len(a & b), len(a | b)) >= iou


def brute_force(truth, spotted, **how):
    @cache
    def best(at, taken):
        if at == len(truth):
            return 0
        free = [n for n, each in enumerate(spotted) if n not in taken and is_hit(truth[at], each, **how)]
        return max([best(at + 1, taken), *(1 + best(at + 1, taken | {n}) for n in free)])

    return best(0, frozenset())


@given(rows, rows, st.integers(1, 10))
def test_tp_is_a_maximum_matching(truth, spotted, tenths):
    for rule in ("megc", "any-type"):
        tp = brute_force(truth, spotted, iou=Fraction(tenths, 10), typed=rule == "megc")
        result = score_spotting(labels_of(truth), spotted, rule=rule, iou=tenths / 10)
        assert triple(result) == (tp, len(spotted) - tp, len(truth) - tp)


@given(rows, rows)
def test_the_script_counts_labels_hit(truth, spotted):
    hit = [label[:2] for label in truth if any(is_hit(label, each) for each in spotted)]
    made = [each[:2] for each in spotted]
    fp = sum(max(0, made.count(group) - hit.count(group)) for group in set(made))
    result = score_spotting(labels_of(truth), spotted, rule="baseline-script")
    assert triple(result) == (len(hit), fp, len(truth) - len(hit))


@given(rows, rows, rules, st.sampled_from([",", ";", "\t", " ", ", "]), st.randoms(use_true_random=False))
def test_order_separator_and_spelling_change_nothing(tmp_path_factory, truth, spotted, rule, separator, dice):
    spellings = {"006_1": ["6_1", "06_01", "006_1.mp4", "006/006_1"], "017_3": ["17_3", "017_3"]}
    kinds = {"macro": ["Macro", "mae", "MaE"], "micro": ["MICRO", "me", "micro-expression"]}
    lines = [
        separator.join([dice.choice(spellings[video]), dice.choice(kinds[kind]), f"{onset}", f"{offset}.0"])
        for video, kind, onset, offset in dice.sample(spotted, len(spotted))
    ]
    path = tmp_path_factory.getbasetemp() / "spelt.txt"
    path.write_text("\n".join([separator.join(["Vid", "Type", "pred_onset", "pred_offset"]), *lines]))
    shuffled = labels_of(dice.sample(truth, len(truth)))
    assert score_spotting(shuffled, path, rule=rule) == score_spotting(labels_of(truth), spotted, rule=rule)


@given(st.lists(intervals, min_size=1, max_size=12), rows, rules, st.sampled_from(["samm-lv", "my data, v2"]))
def test_a_written_log_reads_back(tmp_path_factory, truth, spotted, rule, dataset):
    labels = labels_of(truth + truth[:1], dataset)
    spotted = spotted + spotted[:2]
    evaluation = evaluate_spotting(read_predictions(spotted, "spotting"), [labels], Rules(rule))
    path = tmp_path_factory.getbasetemp() / "log.txt"
    write_log(path, evaluation.trials)
    for other in ("megc", "baseline-script", "any-type"):
        assert score_spotting(labels, path, rule=other) == score_spotting(labels, spotted, rule=other)


@given(rows, rows, rules)
def test_results_of_disjoint_subjects_add_up(truth, spotted, rule):
    labels = labels_of(truth)
    parts = [
        score_spotting(labels, spotted, rule=rule, subjects=f.test_subjects) for f in megc_bench.folds(labels)
    ]
    assert parts[0].signature != parts[1].signature
    assert sum(parts) == score_spotting(labels, spotted, rule=rule)


def test_overlapping_or_unlike_results_do_not_add():
    labels = labels_of(drawn("MMMM"))
    with pytest.raises(InputError, match="disjoint"):
        score_spotting(labels, []) + score_spotting(labels, [], subjects=["6"])
    with pytest.raises(InputError, match="rule"):
        score_spotting(labels, [], subjects="17") + score_spotting(
            labels, [], subjects="6", rule="baseline-script"
        )


def test_frames_dicts_and_tuples_agree_and_print_nothing(capsys):
    truth = drawn("MMMM..uu")
    frame = pd.DataFrame(truth, columns=["video", "type", "onset", "offset"])
    forms = [
        truth,
        frame,
        frame.to_dict("records"),
        frame.itertuples(),
        frame.set_index("video"),
        iter(truth),
    ]
    forms += [
        frame.astype({"onset": float}),
        [("samm-lv", *row) for row in truth],
        [(*row, 0.5) for row in truth],
    ]
    assert {triple(score_spotting(labels_of(truth), form)) for form in forms} == {(2, 0, 0)}
    assert triple(score_spotting(labels_of(truth), frame[:0])) == (0, 0, 2)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(("fps", "longest"), [(30, 16), (200, 105), (60, 32)])
def test_untyped_predictions_are_typed_by_length(fps, longest):
    result = score_spotting(labels_of([], fps=fps), [("006_1", 1, longest)] * 2 + [("006_1", 1, longest + 1)])
    assert (result.micro.fp, result.macro.fp) == (2, 1)
    assert "typed:length" in result.signature


def test_an_assumed_type_is_scored_alone():
    result = score_spotting(labels_of(drawn("MMMM..uu")), [("006_1", 1, 4)], assume_type="macro")
    assert triple(result) == (1, 0, 0)
    assert "types:macro|" in result.signature


def test_frames_convert_from_another_count():
    labels = labels_of([("006_1", "macro", 701, 1401)])
    assert score_spotting(labels, [("006_1", "macro", 100, 200)], first_frame=0, frame_step=7, iou=1).tp == 1
    assert score_spotting(labels, [("006_1", "macro", 700, 1400)], first_frame=0, iou=1).tp == 1
    assert score_spotting(labels, [("006_1", "macro", 700, 1400)], iou=1).tp == 0


def test_each_term_of_the_signature_tells():
    labels, spotted = labels_of(drawn("MMMM..uu")), drawn("MMMM")
    options = [{}, {"rule": "baseline-script"}, {"iou": 0.3}, {"type": "macro"}, {"videos": "6_1"}]
    options += [{"videos": "6_2"}, {"type_by_length": True}]
    signatures = {score_spotting(labels, spotted, **each).signature for each in options}
    signatures.add(score_spotting(labels_of(drawn("MMMMM.uu")), spotted).signature)
    assert len(signatures) == len(options) + 1


@given(st.lists(st.sampled_from([0.0, 0.5, 1.0, np.nan]), max_size=30), st.integers(1, 3))
def test_intervals_are_the_runs_above_the_threshold(scores, shortest):
    above = {frame for frame, score in enumerate(scores, 1) if score > 0.5}
    runs = zip(
        sorted(f for f in above if f - 1 not in above),
        sorted(f for f in above if f + 1 not in above),
        strict=True,
    )
    expected = [(first, last) for first, last in runs if shortest <= last - first + 1 <= 4]
    assert intervals_from_scores(scores, 0.5, min_length=shortest, max_length=4) == expected


def test_false_positives_are_classed():
    truth = drawn("MMMM....MMMM....MMMM........")
    spotted = drawn("MMMM....uuuu.......MMM...MM.", "MMM")
    found = diagnose(trial_of(truth, spotted))
    assert found.false_positives == {"duplicate": 1, "wrong type": 1, "near miss": 1, "background": 1}
    assert found.by_subject == [("006", 1, 3)]
    assert found.by_duration == [("0 to 0.25 s", 1, 3)]
    assert (found.by_iou[0.1], found.by_iou[0.9]) == (0.5, 0.25)
    assert found.curve is None


@given(
    st.lists(intervals, min_size=1, max_size=8),
    st.lists(st.tuples(intervals, st.integers(1, 4)), min_size=1, max_size=8),
)
def test_average_precision_follows_from_scoring_each_threshold(truth, scored):
    expected = before = 0
    for threshold in (4, 3, 2, 1):
        kept = [row for row, score in scored if score >= threshold]
        tp = brute_force(truth, kept)
        expected += (tp - before) / len(truth) * tp / max(1, len(kept))
        before = tp
    curve = diagnose(trial_of(truth, [(*row, score) for row, score in scored])).curve
    assert curve.average_precision == pytest.approx(expected)


@pytest.mark.parametrize(("first", "step"), [(0, 7), (1, 7), (31, 1), (-24, 1)])
def test_another_frame_count_is_found(first, step):
    truth = [("006_1", "micro", 701 * n + 1, 701 * n + 57) for n in range(1, 15)]
    spotted = [(*row[:2], *((frame - 1) // step + first for frame in row[2:])) for row in truth]
    clear = [each for each in diagnose(trial_of(truth, spotted)).renumberings if each.clear]
    assert (first, step, 1.0, True) in clear


def test_guesses_get_no_advice_on_frame_counts():
    for seed in range(20):
        dice = random.Random(seed)
        truth, spotted = (
            [("006_1", "macro", at, at + dice.randint(20, 60)) for at in dice.sample(range(1, 9000), count)]
            for count in (40, 100)
        )
        assert not any(each.clear for each in diagnose(trial_of(truth, spotted)).renumberings)


def test_scoring_imports_nothing_heavy():
    program = (
        "import sys, megc_bench as m, megc_bench.cli, megc_bench.reports.scores;"
        "m.score_spotting(m.load_labels('synthetic-long'), []).interval;"
        "print({'cv2', 'dlib', 'numba', 'matplotlib', 'av', 'pooch'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"
