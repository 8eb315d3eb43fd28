"""MDMD beside plain ports of the paper: time a frame, the whole challenge, and memory."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2

from benchmarks.harness import Ratio, best_of, peak_megabytes
from megc_bench.baselines.interface import Recording
from megc_bench.baselines.mdmd import MDMD
from megc_bench.synthetic.render import SceneFrames
from megc_bench.vision.sources import open_frames
from tests import plain_mdmd
from tests.locations import SHARED, landmark_model
from tests.portraits import portrait_scene

CAS_FRAMES, SAMM_FRAMES = 254_094, 482_797
TWO_CORES = 1.7
"""The least speed-up allowed for two workers, so that the projection errs on the slow side."""
DRAWN = 100


def _write(folder: Path, length: int, colour: bool, **scene) -> list[Path]:
    """JPEGs of an animated portrait. Drawing is slow, so DRAWN frames play back and forth."""
    folder.mkdir()
    drawn = SceneFrames(portrait_scene(SHARED, landmark_model(), 41, **scene)).read(0, DRAWN)
    pictures = (cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if colour else image for image in drawn)
    files = [cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1] for image in pictures]
    files += files[::-1]
    paths = [folder / f"{index + 1}.jpg" for index in range(length)]
    for index, path in enumerate(paths):
        path.write_bytes(files[index % len(files)])
    return paths


def _recording(folder: Path, fps: int, part: range | None = None) -> Recording:
    return Recording("", folder.name, "", open_frames(folder, fps), part=part, model=landmark_model())


def _ours(paths: list[Path], fps: int, repeats: int) -> float:
    """Seconds a frame, over the frames that have all four flows. Decoding the rest is charged to them."""
    k = plain_mdmd.K[fps]["macro"]
    MDMD().features(_recording(paths[0].parent, fps, range(k, k + 1)))
    inner = range(k, len(paths) - k)
    return best_of(lambda: MDMD().features(_recording(paths[0].parent, fps, inner)), repeats) / len(inner)


def _port(paths: list[Path], flow, frames: int) -> float:
    """Seconds a frame: one decode and crop, four flows and two features."""
    box = plain_mdmd.face_box(cv2.imread(str(paths[0]), cv2.IMREAD_GRAYSCALE), landmark_model())
    crops = plain_mdmd.read_crops(paths, box)
    chosen = [(i, k) for i in range(39, 39 + 7 * frames, 7) for k in plain_mdmd.K[30].values()]
    reading = best_of(lambda: plain_mdmd.read_crops(paths[:200], box)) / 200
    return reading + best_of(lambda: [plain_mdmd.frame_feature(crops, *c, flow) for c in chosen], 2) / frames


def _peak_of_features(folder: Path) -> float:
    cv2.setNumThreads(1)
    MDMD().features(_recording(folder, 200))
    return peak_megabytes()


def _in_new_process(folder: Path) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_peak_of_features, folder).result()


def measure(quick: bool) -> list[Ratio]:
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        small = _write(root / "cas", 1200 if quick else 2600, colour=True)
        cas = _ours(small, 30, repeats=3)
        rlof = _port(small, plain_mdmd.dense_rlof, 3 if quick else 12)
        dis = _port(small, plain_mdmd.dis_medium, 40)
        frame = "640×480 frame, decoding included"
        ratios = [
            Ratio(frame, 1000 * cas, 1000 * rlof, "port with dense RLOF", "ms", 150),
            Ratio(frame, 1000 * cas, 1000 * dis, "port with DIS medium", "ms", 6),
        ]

        # A face under 454 px is decoded at full size, and a larger one at half size.
        length = 1600 if quick else 3300
        for face, eyes in [("400 px face", 0.18), ("600 px face", 0.27)][: 1 if quick else 2]:
            large = _write(root / face, length, colour=False, size=(2040, 1088), eye_distance=eyes)
            samm = _ours(large, 200, repeats=1)
            minutes = (CAS_FRAMES * cas + SAMM_FRAMES * samm) / TWO_CORES / 60
            ratios += [
                Ratio(f"2040×1088 frame, {face}", 1000 * samm, 1000 * cas, "our 640×480 frame", "ms"),
                Ratio(f"whole challenge on two cores, projected, {face}", minutes, 60, "an hour", "min", 1),
            ]

        _write(root / "tenth", length // 10, colour=False, size=(2040, 1088), eye_distance=eyes)
        short, long = _in_new_process(root / "tenth"), _in_new_process(large[0].parent)
        ratios += [
            Ratio("peak memory at 200 fps", long, 500, "the limit", "MB", 1),
            Ratio("peak memory at 200 fps", long, short, "a video a tenth as long", "MB", 1 / 1.1),
        ]
    return ratios
