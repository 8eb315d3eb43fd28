"""Pictures of the coherent-flow method on a drawn face: python -m megc_bench.reports.regions FOLDER"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from megc_bench.baselines.clip_faces import moved
from megc_bench.baselines.coherence import DIRECTIONS, Filter, coherent_motion, polar
from megc_bench.baselines.coherent_flow import CANVAS, CoherentFlow
from megc_bench.baselines.face_regions import FINE, outlines
from megc_bench.files import atomic
from megc_bench.synthetic.render import SceneFrames
from megc_bench.synthetic.scene import Action, Expression, Scene
from megc_bench.vision.flow import Flow
from megc_bench.vision.frames import Grey, Points

_BLUE, _ORANGE = "#0072b2", "#e69f00"
_ARROW_SPACING = 5


def coherent_only(flow: Flow, settings: Filter) -> Flow:
    """The flow of the pixels that count: in an accepted window, and with a magnitude in range."""
    lengths = polar(flow)
    psi = coherent_motion(lengths, settings)[1].reshape(len(settings.centres), -1, DIRECTIONS)
    kept = np.zeros(flow.shape[:2], bool)
    for region, place in np.argwhere(psi.any(axis=2)):
        steps = np.array(divmod(place, 2 * settings.depth + 1)) - settings.depth
        corner = settings.centres[region, ::-1] + steps * settings.spacing - settings.window // 2
        window = tuple(slice(max(0, at), max(0, at + settings.window)) for at in corner)
        size = lengths.magnitude[window]
        kept[window] |= (settings.bounds[region, 0] <= size) & (size <= settings.top)
    return np.asarray(flow * kept[..., None], np.float32)


def _show(axes: Axes, picture: Grey) -> None:
    axes.imshow(picture, cmap="gray", vmin=-80, vmax=255, interpolation="bicubic")
    axes.set_axis_off()


def regions_figure(picture: Grey, face: Points) -> Figure:
    figure = Figure(figsize=(7.2, 5.6), layout="constrained")
    axes, key = figure.subplots(1, 2, width_ratios=(2.1, 1))
    _show(axes, picture)
    key.set_axis_off()
    for index, (name, corners) in enumerate(outlines(face).items()):
        colour = _ORANGE if index in FINE else _BLUE
        axes.add_patch(Polygon(corners, facecolor=(colour, 0.3), edgecolor="white"))
        x, y = corners.mean(axis=0)
        axes.text(x, y, str(index + 1), ha="center", va="center", weight="bold", size=9)
        key.text(0.12, 0.97 - index * 0.039, str(index + 1), ha="right", va="center")
        key.text(0.18, 0.97 - index * 0.039, name, va="center")
    return figure


def filter_figure(picture: Grey, flow: Flow, settings: Filter) -> Figure:
    figure = Figure(figsize=(9, 5.6), layout="constrained")
    shown = {"Raw flow": flow, "After the coherence filter": coherent_only(flow, settings)}
    for axes, (title, field) in zip(figure.subplots(1, 2), shown.items(), strict=True):
        _show(axes, picture)
        axes.set_title(title)
        y, x = _ARROW_SPACING * np.argwhere(field[::_ARROW_SPACING, ::_ARROW_SPACING].any(axis=2)).T
        axes.quiver(
            x, y, *field[y, x].T, color="#b2182b", angles="xy", scale_units="xy", scale=0.6, width=0.004
        )
    return figure


def draw(folder: Path) -> list[Path]:
    """Write regions.png and coherence-filter.png, and return their paths."""
    smile = Expression("macro", 2, 2, 3, (Action("smile", 0.06), Action("brow-raise", 0.04, "left")))
    frames = SceneFrames(Scene(3, 2, expressions=(smile,), size=(512, 460), blink_every=None, noise=4))
    placing = CANVAS.placing(frames.true_landmarks(0))
    face = moved(frames.true_landmarks(0), placing)
    before, after = (CANVAS.draw(image, placing) for image in frames)
    method = CoherentFlow()
    figures = {
        folder / "regions.png": regions_figure(before, face),
        folder / "coherence-filter.png": filter_figure(
            before, method.flow(before, after), method.filter_for(face)
        ),
    }
    for path, figure in figures.items():
        with atomic(path) as scratch:
            figure.savefig(scratch, dpi=100)
    return list(figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    draw(parser.parse_args().folder)
