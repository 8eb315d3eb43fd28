"""Animated photographs, for the tests and benchmarks that go through dlib."""

from functools import cache

import cv2

from megc_bench.datasets.labels import Footage, SpottingLabels, Video
from megc_bench.synthetic.scene import Photograph, Scene, random_expressions
from megc_bench.synthetic.writing import write_images
from megc_bench.vision.faces import detect


def _path(shared, number):
    return sorted((shared / "portraits").glob("*.jpg"))[number]


def portrait(shared, number=0):
    """The grey picture at this place in name order, counted from 0."""
    return cv2.imread(str(_path(shared, number)), cv2.IMREAD_GRAYSCALE)


@cache
def photograph(shared, model, number):
    landmarks = detect(portrait(shared, number), model)[0]
    return Photograph(_path(shared, number), tuple(map(tuple, landmarks.tolist())))


def portrait_scene(shared, model, number, *, seconds=20.0, fps=30.0, seed=0, **changes):
    """A 640×480 scene of one portrait. `changes` are fields of Scene, such as `size` or `expressions`."""
    frames, own = round(seconds * fps), 1000 * seed + number
    fields = {"expressions": random_expressions(frames, fps, own), "size": (640, 480), **changes}
    return Scene(photograph(shared, model, number), frames, fps, seed=own, **fields)


def portrait_labels(shared, model, numbers, *, folder=None, fps=30.0, **options):
    """One video a portrait: drawn on demand, or written under `folder` as JPEGs of quality 85."""
    videos = []
    for number in numbers:
        name = f"portrait-{number:02d}"
        scene = portrait_scene(shared, model, number, fps=fps, **options)
        footage = (
            Footage(write_images(scene, folder / name), fps) if folder else Footage(fps=fps, scene=scene)
        )
        videos.append(Video(name, name, tuple(e.interval for e in scene.expressions), scene.frames, footage))
    return SpottingLabels("portraits", tuple(videos), fps)
