"""Every command and its API call, cold and warm, on small and large inputs drawn afresh for each run.

Cold is an empty cache, so Numba compiles and features are computed. Times are CPU seconds, workers included.
"""

import csv
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import megc_bench
from benchmarks.harness import Ratio, best_of
from megc_bench.datasets.synthetic import clip_labels, long_labels
from megc_bench.evaluation.audit import audit
from megc_bench.fetch import LOG, fetch_labels
from megc_bench.reports import leaderboard
from megc_bench.synthetic.writing import write_video
from megc_bench.verify import verify
from tests.locations import SHARED, landmark_model

PANDAS = "import pandas"
MAIN = """
import atexit, megc_bench.cli
atexit.register(lambda: print(open("/proc/self/status").read()))
megc_bench.cli.main()
"""


def spawn(*arguments):
    """A Python process's CPU seconds, and what it printed."""
    before = with_workers()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return with_workers() - before, done.stdout


def command(*arguments, repeats=1):
    """A command's CPU seconds and peak memory in MiB."""
    seconds, printed = min(spawn("-c", MAIN, *arguments) for _ in range(repeats))
    return seconds, int(printed.split("VmHWM:")[1].split()[0]) / 1024


def go_cold():
    os.environ["MEGC_BENCH_CACHE"] = os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=Path.cwd())


def with_workers():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def plain_scorer(labels, path):
    """The scorer that a paper would write: every prediction against every label of its video, greedily."""
    free = defaultdict(list)
    for video in labels.videos:
        for label in video.intervals:
            free[video.id, label.type].append((label.onset, label.offset))
    tp = 0
    with path.open() as file:
        for row in csv.DictReader(file):
            first, last = int(row["onset"]), int(row["offset"])
            for onset, offset in free[row["video"], row["type"]]:
                if (
                    2 * (min(last, offset) - max(first, onset) + 1)
                    >= max(last, offset) - min(first, onset) + 1
                ):
                    free[row["video"], row["type"]].remove((onset, offset))
                    tp += 1
                    break
    return tp


def intervals(name, count, videos, frames):
    rows = (
        (
            f"v{video}",
            f"p{video % 30}",
            random.choice(["macro", "micro"]),
            onset,
            onset + random.randint(5, 60),
        )
        for video, onset in ((n % videos, random.randint(1, frames)) for n in range(count))
    )
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([("video", "subject", "type", "onset", "offset"), *rows])
    return Path(name)


def start_up(pandas):
    mirror = SHARED / "megc2020-baseline"
    log = mirror / LOG
    yield Ratio("--help", command("--help", repeats=5)[0], pandas, PANDAS, target=1 / 0.6)
    yield Ratio(
        "fetch labels, from a folder", command("fetch", "labels", "--from", mirror)[0], pandas, PANDAS
    )
    yield Ratio("API: fetch_labels", best_of(lambda: fetch_labels(str(mirror))), pandas, PANDAS)
    scored = command("score", log, repeats=5)[0]
    yield Ratio("score, the organisers' log", scored, pandas, PANDAS, target=1 / 2.5)
    added = scored - command("score", log, "--no-intervals", repeats=5)[0]
    yield Ratio("what intervals add to it", max(added, 1e-3), 0.2, "the allowance", target=1)
    both = ("--dataset", "casme-sq", "--dataset", "samm-lv")
    for what, arguments, call in [
        ("score --report", ("score", log, "--report", "r.html"), lambda: megc_bench.evaluate(log)),
        ("validate", ("validate", log), lambda: megc_bench.validate(log)),
        ("run-baseline blind", ("run-baseline", "blind", *both, "--out", "blind.csv"), None),
        ("compare", ("compare", "blind.csv", log), lambda: megc_bench.compare("blind.csv", log)),
        ("datasets", ("datasets", "--data", SHARED), lambda: audit(megc_bench.Selection(SHARED))),
        ("folds", ("folds", *both[:2]), lambda: megc_bench.folds(megc_bench.load_labels("casme-sq"))),
        ("leaderboard add", ("leaderboard", "add", log, "--name", "MDMD"), None),
        ("leaderboard build", ("leaderboard", "build"), lambda: leaderboard.build(Path("leaderboard"))),
        ("verify", ("verify", "--data", SHARED), lambda: verify(SHARED)),
    ]:
        yield Ratio(what, command(*arguments)[0], pandas, PANDAS)
        if call:
            yield Ratio(f"API: {what.split(' --')[0]}", best_of(call, 2), pandas, PANDAS)


def large_submissions(quick):
    for what, count, videos, labelled in (
        ("in 200 videos", 10**6, 200, 4000),
        ("in one video", 10**5, 1, 1000),
    ):
        count //= 10 if quick else 1
        frames = 5000 if videos > 1 else 10**6
        own = intervals("own.csv", labelled, videos, frames)
        small, large = (intervals(f"{n}.csv", n, videos, frames) for n in (count // 10, count))
        (tenth, _), (seconds, mebibytes) = (
            command("score", path, "--dataset", own) for path in (small, large)
        )
        yield Ratio(f"score, {count:,} {what}", seconds, 10 * tenth, "a tenth, ten times", target=0.8)
        yield Ratio("its peak memory", mebibytes, 1000, "the allowance", "MiB", target=1)
        labels = megc_bench.load_labels(own)
        ours = best_of(lambda labels=labels, large=large: megc_bench.score_spotting(labels, large), 1)
        plain = best_of(lambda labels=labels, large=large: plain_scorer(labels, large), 1)
        yield Ratio("API: score_spotting on it", ours, plain, "a plain greedy scorer")


def methods(quick):
    seed = random.randrange(10**6)
    (video,) = long_labels(videos=1, seconds=20 if quick else 60, seed=seed, size=(640, 480)).videos
    write_video(video.footage.scene, Path("video.avi"))
    Path("videos.csv").write_text("file,subject,type,onset,offset\nvideo.avi,p,,,\n")
    lines = ["file,subject,emotion"]
    for n, clip in enumerate(clip_labels(seed=seed).clips):
        write_video(clip.footage.scene, Path(f"{n}.avi"))
        lines.append(f"{n}.avi,{clip.subject},{clip.emotion}")
    Path("clips.csv").write_text("\n".join(lines))
    playing = video.frames / 30
    for name, dataset in [
        ("mdmd", "videos.csv"),
        ("region-flow", "videos.csv"),
        ("coherent-flow", "clips.csv"),
    ]:
        go_cold()
        cold, warm = (command("run-baseline", name, "--dataset", dataset)[0] for _ in range(2))
        yield Ratio(f"run-baseline {name}, warm", warm, cold, "cold")
        labels = megc_bench.load_labels(dataset)
        call = best_of(
            lambda name=name, labels=labels: megc_bench.run_baseline(name, labels), 2, with_workers
        )
        yield Ratio(f"API: run_baseline {name}, warm", call, cold, "the command, cold")
    go_cold()
    for state in ("cold", "warm"):
        yield Ratio(f"spot, {state}", command("spot", "video.avi")[0], playing, "the video's length")
    yield Ratio(
        "API: spot, warm",
        best_of(lambda: megc_bench.spot("video.avi"), 2, with_workers),
        playing,
        "the video's length",
    )


def demo():
    go_cold()
    for state in ("cold", "warm"):
        wall = best_of(lambda: command("demo"), 1, lambda: os.times().elapsed)
        yield Ratio(f"demo, {state}, by the clock", wall, 60, "the allowance", target=1)


def measure(quick):
    home, environment = Path.cwd(), dict(os.environ)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(MEGC_BENCH_CACHE=scratch, MEGC_BENCH_LANDMARKS=str(landmark_model()))
        os.chdir(scratch)
        try:
            pandas = min(spawn("-c", PANDAS)[0] for _ in range(5))
            return [*start_up(pandas), *large_submissions(quick), *methods(quick), *demo()]
        finally:
            os.chdir(home)
            os.environ.clear()
            os.environ.update(environment)
