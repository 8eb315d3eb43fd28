"""The runner on real processes: crashes, kills, interrupts and a cluster."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from joblib.externals.loky.backend.queues import Queue
from threadpoolctl import threadpool_info

from megc_bench.baselines import runner
from megc_bench.baselines.interface import Method, Spot
from megc_bench.baselines.runner import run_baseline
from megc_bench.baselines.workers import LocalWorkers
from megc_bench.datasets.labels import Footage, SpottingLabels, Video
from megc_bench.datasets.synthetic import long_labels
from megc_bench.errors import InputError
from tests import toy_methods
from tests.toy_methods import Bright, Nearest, Whole, calls

SCRIPT = """
import pickle, sys
from megc_bench.baselines.runner import run_baseline
labels, settings = pickle.loads(bytes.fromhex(sys.argv[1]))
try:
    print(run_baseline("tests.toy_methods:Whole", labels, settings=settings, jobs=2).rows)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture
def videos(tmp_path):
    return toy_methods.videos(tmp_path)


@pytest.fixture
def start(videos, tmp_path):
    """Starts a run in a process group of its own. Its shortest video waits while `hold` exists."""
    started = []

    def run():
        given = pickle.dumps((videos, {"log": str(tmp_path), "stall": "v1"})).hex()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", SCRIPT, given]
        started.append(
            subprocess.Popen(command, cwd=Path(__file__).parents[1], start_new_session=True, **pipes)
        )
        return started[-1]

    (tmp_path / "hold").touch()
    yield run
    (tmp_path / "hold").unlink(missing_ok=True)
    for process in started:
        process.kill()
        process.communicate()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def expected(videos, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("MEGC_BENCH_CACHE", str(tmp_path / "another-cache"))
        return run_baseline(Bright(), videos, jobs=1).rows


def test_one_long_video_is_shared_with_identical_output(tmp_path, monkeypatch):
    labels = toy_methods.videos(tmp_path, lengths=(41,))
    run = run_baseline(Bright(log=str(tmp_path)), labels, jobs=2)
    assert run.rows == expected(labels, monkeypatch, tmp_path)
    assert sorted(first for _, first, _ in calls(tmp_path)) == [0, 21]
    assert len({process for _, _, process in calls(tmp_path)} - {os.getpid()}) == 2


def test_mdmd_is_identical_on_one_worker_and_two(tmp_path, monkeypatch):
    labels = long_labels(videos=1, seconds=9)
    one = run_baseline("mdmd", labels, jobs=1)
    monkeypatch.setenv("MEGC_BENCH_CACHE", str(tmp_path))
    assert one.rows
    assert run_baseline("mdmd", labels, jobs=2) == one


def test_a_crash_costs_one_video_and_prints_nothing(videos, capfd):
    run = run_baseline("tests.toy_methods:Whole", videos, settings={"crash": "v2"}, jobs=1)
    assert [row.video for row in run.rows] == ["v1", "v3"]
    assert [(item, "crashed" in reason) for item, reason in run.failures] == [("v2", True)]
    assert capfd.readouterr() == ("", "")


def test_workers_have_one_thread_and_take_a_local_class(videos):
    class Threads(Whole):
        def features(self, recording):
            return {"most": max(cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpool_info()))}

        def spot(self, features, video):
            return [Spot("macro", 1, features["most"])]

    before = cv2.getNumThreads()
    Threads.cache_key = lambda self: None
    for jobs in (1, 2):
        assert {row.offset for row in run_baseline(Threads(), videos, jobs=jobs).rows} == {1}
    assert cv2.getNumThreads() == before


def test_a_method_that_cannot_be_pickled(videos):
    method = Bright()
    method.lock = threading.Lock()
    with pytest.raises(InputError, match=r"cannot be sent to a worker.*lock"):
        run_baseline(method, videos, jobs=2)


def test_slow_folds_move_to_workers(tmp_path, monkeypatch):
    class Where(Nearest):
        features = Method.features

        def fit(self, features, classes, subjects):
            pass

        def predict(self, features):
            return ["dark" if os.getpid() == here else "light"] * len(features)

    here = os.getpid()
    monkeypatch.setattr(runner, "_FEW_SECONDS", 0)
    rows = run_baseline(Where(), toy_methods.clips(tmp_path), jobs=2).rows
    assert [row.prediction for row in rows] == ["dark"] * 4 + ["light"] * 4


def test_large_video_files_are_opened_on_workers(tmp_path, monkeypatch):
    writer = cv2.VideoWriter(str(tmp_path / "good.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (16, 16))
    for level in (0, 200, 200, 0):
        writer.write(np.full((16, 16, 3), level, np.uint8))
    writer.release()
    (tmp_path / "bad.avi").write_bytes(b"junk")
    made = tuple(Video(name, name, (), footage=Footage(tmp_path / f"{name}.avi")) for name in ("bad", "good"))
    monkeypatch.setattr(runner, "_FEW_BYTES", 0)
    run = run_baseline("tests.toy_methods:Bright", SpottingLabels("files", made), jobs=1)
    assert [row[1:5] for row in run.rows] == [("good", "macro", 2, 3)]
    assert [failure.item for failure in run.failures] == ["bad"]


def test_a_killed_run_leaves_no_worker_and_resumes(videos, start, tmp_path, own_cache, monkeypatch):
    first = start()
    wait_until(lambda: len(calls(tmp_path)) == 3 and len(list(own_cache.glob("features/[!.]*"))) == 2)
    children = psutil.Process(first.pid).children(recursive=True)
    first.kill()
    assert len(children) >= 2
    wait_until(lambda: all(map(gone, children)))

    (tmp_path / "hold").unlink()
    assert start().communicate() == (f"{expected(videos, monkeypatch, tmp_path)}\n", "")
    assert [video for video, _, _ in calls(tmp_path)[3:]] == ["v1"]


def test_ctrl_c_does_not_wait_for_the_video(start, tmp_path):
    process = start()
    wait_until(lambda: len(calls(tmp_path)) == 3)
    children = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=120) == ("", "")
    assert process.returncode == 130
    wait_until(lambda: all(map(gone, children)))


def test_even_the_first_worker_starts_with_ctrl_c_held():
    script = """
import contextlib, signal
from megc_bench.baselines.workers import LocalWorkers
with contextlib.closing(LocalWorkers(2)) as workers:
    print(sorted(workers.run([lambda: signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, ())] * 2)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[(0, True), (1, True)]\n"


def test_closing_leaves_no_thread_for_the_exit_to_cut_off(monkeypatch):
    feed = Queue._feed

    def slow_to_end(*arguments):
        feed(*arguments)
        time.sleep(0.1)

    monkeypatch.setattr(Queue, "_feed", staticmethod(slow_to_end))
    before = set(threading.enumerate())
    with closing(LocalWorkers(2)) as workers:
        assert len({process for _, process in workers.run([os.getpid] * 2)}) == 2
    assert set(threading.enumerate()) <= before


def test_closing_returns_though_a_large_call_was_never_read():
    def interrupt(place, count):
        raise KeyboardInterrupt

    with closing(LocalWorkers(1)) as workers:
        [(_, process)] = workers.run([os.getpid])
        os.kill(process, signal.SIGSTOP)
        with pytest.raises(KeyboardInterrupt):
            list(workers.run([partial(len, bytes(10_000_000))], interrupt))
    assert not psutil.pid_exists(process)


def test_two_runs_share_a_cache(videos, start, tmp_path, own_cache, monkeypatch):
    both = [start(), start()]
    wait_until(lambda: [video for video, _, _ in calls(tmp_path)].count("v1") == 2)
    (tmp_path / "hold").unlink()
    assert [run.communicate() for run in both] == [(f"{expected(videos, monkeypatch, tmp_path)}\n", "")] * 2
    assert len(list((own_cache / "features").iterdir())) == 3


def test_a_dask_cluster(videos, tmp_path, monkeypatch):
    class Short(Bright):
        def features(self, recording):
            return {"mean": [0]}

    distributed = pytest.importorskip("distributed")
    import dask

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
    ):
        address = cluster.scheduler_address
        run = run_baseline(Bright(log=str(tmp_path)), videos, scheduler=address)
        assert run.rows == expected(videos, monkeypatch, tmp_path)
        assert os.getpid() not in {process for _, _, process in calls(tmp_path)}

        clips = toy_methods.clips(tmp_path)
        assert run_baseline(Nearest(), clips, scheduler=address) == run_baseline(Nearest(), clips, jobs=1)

        one = toy_methods.videos(tmp_path / "one", lengths=(12,))
        assert [item for item, _ in run_baseline(Whole(crash="v1"), one, scheduler=address).failures] == [
            "v1"
        ]
        assert len(run_baseline(Whole(), videos, scheduler=address).rows) == 3

        with pytest.raises(InputError, match="one row for each frame"):
            run_baseline(Short(), videos, scheduler=address)
