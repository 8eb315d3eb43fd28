import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from megc_bench.baselines import cache, runner
from megc_bench.baselines.blind import Blind
from megc_bench.baselines.extraction import share_out
from megc_bench.baselines.interface import Spot, Spotter
from megc_bench.baselines.mdmd import MDMD
from megc_bench.baselines.runner import check, run_baseline, sweep
from megc_bench.datasets.labels import Clip, Interval, RecognitionLabels, SpottingLabels, Video
from megc_bench.datasets.synthetic import long_labels
from megc_bench.errors import InputError
from megc_bench.vision import faces
from tests import toy_methods
from tests.toy_methods import Bright, Nearest, calls, write_levels


@pytest.fixture
def videos(tmp_path):
    return toy_methods.videos(tmp_path)


@pytest.fixture
def clips(tmp_path):
    return toy_methods.clips(tmp_path)


@pytest.fixture
def computed(tmp_path):
    """Runs a method here, and gives the videos whose features were computed."""

    def run(labels, method=None, **options):
        before = len(calls(tmp_path))
        run_baseline(replace(method or Bright(), log=str(tmp_path)), labels, jobs=1, **options)
        return [video for video, _, _ in calls(tmp_path)[before:]]

    return run


def spans(run):
    return [(row.video, row.onset, row.offset) for row in run.rows]


def test_rows_follow_the_labels_and_progress_moves_within_a_video(videos):
    seen = []
    run = run_baseline(Bright(), videos, jobs=1, progress=lambda *pair: seen.append(pair))
    assert spans(run) == [("v1", 3, 5), ("v2", 4, 6), ("v3", 5, 7)]
    assert seen == [(done, 62) for done in range(63)]


def test_blind_needs_only_lengths():
    labels = SpottingLabels("x", (Video("a", "s", (), 65),), 30)
    rows = run_baseline("blind", labels).rows
    assert [row[2:5] for row in rows if row.type == "macro"] == [("macro", 1, 30), ("macro", 31, 60)]
    micro = run_baseline("blind", labels, types=["micro"])
    assert spans(micro) == [("a", onset, onset + 11) for onset in (1, 13, 25, 37, 49)]
    with pytest.raises(InputError, match="length and frame rate"):
        check("blind", SpottingLabels("x", (Video("a", "s", ()),), 30))


def test_blind_measures_a_video_of_unknown_length(videos):
    unknown = replace(videos, videos=tuple(replace(video, frames=None) for video in videos.videos))
    assert run_baseline("blind", unknown).rows == run_baseline("blind", videos).rows


def test_majority_counts_the_training_fold_alone():
    emotions = {"a": "xxxxxy", "b": "xyy", "c": "xyy"}
    made = tuple(Clip(who, str(n), name) for who, names in emotions.items() for n, name in enumerate(names))
    run = run_baseline("majority", RecognitionLabels("d", made, ("x", "y"), "loso"))
    assert {(r.subject, r.prediction, r.fold) for r in run.rows} == {
        ("a", "y", 1),
        ("b", "x", 2),
        ("c", "x", 3),
    }


def test_absent_frames_stop_the_run_and_name_what_is_there(videos, tmp_path):
    shutil.rmtree(tmp_path / "v2")
    with pytest.raises(InputError, match=r"1 of the 3 videos.*v2.*--videos v1,v3 or --subjects s1,s3"):
        run_baseline(Bright(log=str(tmp_path)), videos, jobs=1)
    assert calls(tmp_path) == []


def test_the_model_is_demanded_only_where_it_is_needed(videos, tmp_path, monkeypatch):
    monkeypatch.setattr(faces, "DEBIAN_MODEL", tmp_path / "absent")
    check("mdmd", long_labels())
    check(Bright(), videos)
    with pytest.raises(InputError, match="fetch landmarks"):
        check("mdmd", videos)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("majority", {}, "recognizes clips"),
        ("blind", {"jobs": 0}, "--jobs"),
        ("blind", {"protocol": "lso"}, "Did you mean 'loso'"),
        ("blind", {"settings": {"macro_seconds": "0"}}, "above 0"),
        (Blind, {}, "an instance"),
    ],
)
def test_bad_options(videos, method, options, message):
    with pytest.raises(InputError, match=message):
        check(method, videos, **options)


def test_bad_videos_are_listed_and_the_rest_finish(videos, tmp_path):
    (tmp_path / "v1" / "img004.png").unlink()
    (tmp_path / "v2" / "img009.png").write_bytes(b"junk")
    (tmp_path / "v3" / "img020.png").unlink()
    run = run_baseline(Bright(), videos, jobs=1)
    assert spans(run) == [("v3", 5, 7)]
    assert [failure.item for failure in run.failures] == ["v1", "v2"]
    assert "frame 4 is missing" in run.failures[0].reason
    assert "img009.png (frame 9)" in run.failures[1].reason
    assert "v3 has 19 frames, not 20" in run.notes[0]


def test_a_bug_in_a_plugin_is_located(videos):
    class Buggy(Bright):
        def spot(self, features, video):
            return [Spot("macro", 1, 2 // (video.id != "v2"))]

    run = run_baseline(Buggy(), videos, jobs=1)
    assert spans(run) == [("v1", 1, 2), ("v3", 1, 2)]
    assert "ZeroDivisionError" in run.failures[0].reason
    assert "test_runner.py, line" in run.failures[0].reason


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (Spot("macro", 5, 4), "offset is before the onset"),
        (Spot("tiny", 1, 4), "macro or micro"),
        (Spot("macro", 0, 4), "count from 1"),
        (Spot("macro", 1.5, 4), "whole numbers"),
        (Spot("macro", 1, 4, float("nan")), "finite"),
        ((1, 4), r"Spot\(type, onset, offset\)"),
    ],
)
def test_bad_spots(videos, found, message):
    class Bad(Spotter):
        def spot(self, features, video):
            return [found]

    with pytest.raises(InputError, match=f"Bad.spot gave .* for v1.*{message}"):
        run_baseline(Bad(), videos)


@pytest.mark.parametrize(
    ("features", "message"),
    [([1], "dict of arrays"), ({"a": [None]}, "Python objects"), ({"a": [1]}, "one row for each frame")],
)
def test_bad_features(videos, features, message):
    class Bad(Bright):
        def features(self, recording):
            return features

    with pytest.raises(InputError, match=message):
        run_baseline(Bad(), videos, jobs=1)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (["dark"], "1 classes for 2 clips"),
        (["dark", 3], "'3', which is not one of dark, light"),
        (None, "Type"),
    ],
)
def test_bad_predictions(clips, predicted, message):
    class Bad(Nearest):
        def predict(self, features):
            return predicted

    with pytest.raises(InputError, match=f"fold 1: .*{message}"):
        run_baseline(Bad(), clips, jobs=1)


def test_a_failed_clip_has_an_empty_row_and_is_not_trained_on(clips):
    run = run_baseline(Nearest(blind_to="s1/c0"), clips, jobs=1)
    assert run.failures == [("s1/c0", "no face")]
    assert run.rows[2] == ("toy-clips", "s1", "c0", "", 2)
    assert [row.prediction for row in run.rows] == ["dark", "light", "", "light", *["dark", "light"] * 2]


def test_a_fold_that_failures_leave_with_one_class_does_not_end_the_run(clips):
    run = run_baseline(Nearest(blind_to="s1/c0 s2/c0 s3/c0"), clips, jobs=1)
    assert [row.prediction for row in run.rows] == ["", "", *["", "light"] * 3]
    assert "fold 1, every training clip of class 'dark'" in run.notes[0]


def test_a_class_missing_from_a_training_fold(clips):
    rare = (*clips.clips[:-1], replace(clips.clips[-1], emotion="rare"))
    with pytest.raises(InputError, match=r"Fold 4 .* class 'rare'"):
        check(Nearest(), replace(clips, clips=rare, classes=("dark", "light", "rare")))


def test_a_test_folds_labels_change_none_of_its_predictions(tmp_path):
    labels = toy_methods.clips(tmp_path, subjects=12)
    before = run_baseline(Nearest(), labels, protocol="10-fold", jobs=1).rows
    other = {"dark": "light", "light": "dark"}
    for fold in (1, 10):
        pairs = zip(labels.clips, before, strict=True)
        changed = [replace(c, emotion=other[c.emotion]) if row.fold == fold else c for c, row in pairs]
        after = run_baseline(
            Nearest(), replace(labels, clips=tuple(changed)), protocol="10-fold", jobs=1
        ).rows
        assert [row for row in after if row.fold == fold] == [row for row in before if row.fold == fold]
        assert after != before


def test_shuffled_labels_give_chance(tmp_path):
    def accuracy(labels):
        rows = run_baseline(Nearest(), labels, jobs=1).rows
        return np.mean([row.prediction == c.emotion for row, c in zip(rows, labels.clips, strict=True)])

    labels = toy_methods.clips(tmp_path, subjects=10, takes=10)
    names = np.random.default_rng(1).permutation([clip.emotion for clip in labels.clips]).tolist()
    shuffled = tuple(replace(clip, emotion=name) for clip, name in zip(labels.clips, names, strict=True))
    assert accuracy(labels) == 1
    assert 0.38 < accuracy(replace(labels, clips=shuffled)) < 0.62


def test_a_spotter_that_learns_never_sees_its_subjects_labels(videos):
    class Parrot(Spotter):
        def __init__(self):
            self.heard = []

        def fit(self, features, labels):
            self.heard += [Spot(*interval[:3]) for video in labels for interval in video]

        def spot(self, features, video):
            return self.heard

    second = Video("v4", "s1", (Interval("macro", 8, 9),), 12, videos.videos[0].footage)
    run = run_baseline(Parrot(), replace(videos, videos=(*videos.videos, second)))
    onsets = {name: [row.onset for row in run.rows if row.video == name] for name in ("v1", "v2", "v3", "v4")}
    assert onsets == {"v1": [4, 5], "v2": [3, 5, 8], "v3": [3, 4, 8], "v4": [4, 5]}


def test_a_sweep_makes_one_pass_unless_the_features_change(videos, tmp_path):
    method = Bright(log=str(tmp_path))
    runs = sweep(method, videos, "level", ["100", "202.5"], jobs=1)
    assert [len(run.rows) for run in runs.values()] == [3, 1]
    assert len(calls(tmp_path)) == 3
    runs = sweep(method, videos, "gain", ["0.1", "2"], jobs=1)
    assert [len(run.rows) for run in runs.values()] == [0, 3]
    assert len(calls(tmp_path)) == 9


def test_only_what_changed_is_recomputed(videos, tmp_path, computed, monkeypatch):
    everything = ["v2", "v3", "v1"]  # longest first
    assert computed(videos) == everything
    assert computed(videos, Bright(level=5)) == []
    write_levels(tmp_path / "v3", [9])
    assert computed(videos) == ["v3"]
    assert computed(videos, Bright(gain=2)) == everything
    assert computed(videos, types=["micro"]) == everything
    for contents in ("one", "another"):
        (tmp_path / "model.dat").write_text(contents)
        assert computed(videos, landmarks=tmp_path / "model.dat") == everything
    monkeypatch.setattr(cache, "code_version", lambda: "later")
    assert computed(videos) == everything


def test_the_code_version_follows_the_source(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    (tmp_path / "vision").mkdir()
    versions = set()
    for source in ("a = 1", "a = 2"):
        (tmp_path / "vision" / "flow.py").write_text(source)
        versions.add(cache.code_version.__wrapped__())
    assert len(versions) == 2


def test_damaged_entries_are_recomputed(videos, own_cache, computed):
    computed(videos)
    first, second, third = sorted((own_cache / "features").iterdir())
    data = first.read_bytes()
    first.write_bytes(data[:400] + bytes([data[400] ^ 1]) + data[401:])
    second.write_bytes(third.read_bytes())
    third.write_bytes(b"")
    assert len(computed(videos)) == 3
    assert computed(videos) == []


def test_entries_keep_names_types_and_shapes():
    features = {"file": np.float32(2), "names": np.array(["é"]), "a/b": np.zeros((0, 3), np.int8)}
    cache.store("key", {name: np.asarray(value) for name, value in features.items()})
    assert repr(cache.load("key")) == repr({name: np.asarray(value) for name, value in features.items()})


def test_plugins_are_cached_only_under_their_own_key(videos, computed):
    @dataclass
    class Twin(Bright):
        pass

    @dataclass
    class Keyless(Bright):
        def cache_key(self):
            return None

    class Retrained(MDMD):
        def features(self, recording):
            return {}

    assert [len(computed(videos, kind())) for kind in (Bright, Twin, Twin, Keyless, Keyless)] == [
        3,
        3,
        0,
        3,
        3,
    ]
    assert cache.method_key(Retrained()) is None


def test_an_unwritable_cache_is_one_note(videos, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MEGC_BENCH_CACHE", str(tmp_path / "file" / "cache"))
    run = run_baseline(Bright(), videos, jobs=1)
    [note] = run.notes
    assert len(run.rows) == 3
    assert "MEGC_BENCH_CACHE" in note


def test_a_small_job_starts_no_worker(monkeypatch):
    monkeypatch.setattr(runner, "LocalWorkers", None)
    assert not run_baseline("mdmd", long_labels(videos=1, seconds=1)).failures


@given(st.lists(st.integers(0, 5000), min_size=1, max_size=12), st.integers(1, 300), st.integers(1, 8))
def test_parts_tile_each_video_and_balance_the_workers(sizes, shortest, workers):
    lengths = {str(n): size for n, size in enumerate(sizes)}
    parts = share_out(lengths, dict.fromkeys(lengths, shortest), workers)
    for key, length in lengths.items():
        own = [part for name, part in parts if name == key]
        assert [index for part in own for index in part] == list(range(length))
        assert len(own) == 1 or min(map(len, own)) >= shortest
    loads = [0] * workers
    for _, part in parts:
        loads[loads.index(min(loads))] += len(part)
    assert max(loads) <= sum(sizes) / workers + 2 * shortest
