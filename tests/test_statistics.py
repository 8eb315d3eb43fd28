"""Coverage and error rates, by simulation: subjects differ in skill and in how many labels they have."""

import json

import numpy as np
import pytest

from megc_bench.scoring.metrics import METRICS
from megc_bench.scoring.statistics import Tally, differences
from tests.made_up import ENTRY, OWN, write


def people(random, count):
    return 1 + random.negative_binomial(1.5, 0.1, count), random.beta(4, 6, count)


def spotter(random, labels, skill):
    tp = random.binomial(labels, skill)
    return np.stack([tp, random.poisson(10 + labels), labels - tp], axis=-1)


def recognizer(random, labels, skill):
    clips = random.multinomial(labels, [0.5, 0.3, 0.2])
    tp = random.binomial(clips, skill[:, None] * [1.0, 0.9, 0.7])
    return np.stack([tp, np.roll(clips - tp, 1, axis=1), clips - tp], axis=-1)


def tally(task, counts):
    return Tally(task, "simulated", "", "", (counts,))


@pytest.mark.parametrize(("task", "system"), [("spotting", spotter), ("recognition", recognizer)])
def test_intervals_cover_the_truth_95_times_in_100(task, system):
    random = np.random.default_rng(0)
    truth = tally(task, system(random, *people(random, 200_000))).values
    samples = [tally(task, system(random, *people(random, 22))).intervals for _ in range(400)]
    for name in METRICS[task]:
        assert 0.91 <= np.mean([each[name][0] <= truth[name] <= each[name][1] for each in samples]) <= 0.98


def p_values(gain, runs):
    random = np.random.default_rng(1)
    for _ in range(runs):
        labels, skill = people(random, 22)
        a, b = (tally("spotting", spotter(random, labels, np.minimum(1, skill + more))) for more in (gain, 0))
        yield differences(a, b)[0].p_value


def test_equal_systems_differ_5_times_in_100():
    assert 0.025 <= np.mean([p <= 0.05 for p in p_values(0, 400)]) <= 0.075


def test_a_real_difference_is_found():
    assert np.mean([p <= 0.05 for p in p_values(0.2, 40)]) >= 0.9


def test_one_subject_has_no_interval():
    assert tally("spotting", np.array([[3, 1, 2]])).intervals == {"f1": None}


def test_compare_with_itself_and_with_unequal_signatures(cli):
    own, entry = write("own.csv", OWN), write("a.csv", ENTRY)
    same = json.loads(cli("compare", entry, entry, "--dataset", own, "--format", "json").out)["results"][-1]
    assert (same["difference"], same["difference_interval"], same["p_value"]) == (0, [0, 0], 1)
    untyped = write("b.csv", "video,onset,offset\na,1001,1040\n")
    assert "typed:length" in cli("compare", entry, untyped, "--dataset", own).out
    long_micro = write("c.csv", ENTRY + "a,micro,1,100\n")
    cli("compare", long_micro, untyped, "--dataset", own).refused("unequal signatures", "typed")
