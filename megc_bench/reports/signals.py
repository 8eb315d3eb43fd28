"""One video's timeline: the spotter's signals, its intervals, and each interval's apex frame."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch, Patch

from megc_bench.errors import InputError
from megc_bench.files import atomic
from megc_bench.reports.tables import shown
from megc_bench.spotting_video import Expression, Spotted

SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")
MOST_PICTURES = 200

_COLOURS = {"macro": "#56b4e9", "micro": "#e69f00", "no face": "#999999"}
_LINES = ("#0072b2", "#009e73", "#cc4678")
_A_ROW = 10
_WIDTH, _LEFT, _RIGHT, _HEADING, _ROW = 13.0, 0.8, 0.2, 0.5, 3.8
"""In inches."""


def check_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot draw a plot as {path}. End its name with one of {', '.join(SUFFIXES)}.")


def plot_signals(spotted: Spotted, path: Path) -> None:
    """Write the timeline, on as many rows as its pictures need."""
    check_name(path)
    with atomic(path) as scratch:
        timeline(spotted).savefig(scratch, dpi=100)


def timeline(spotted: Spotted) -> Figure:
    surest = sorted(spotted, key=lambda each: -(each.confidence or 0))[:MOST_PICTURES]
    pictured = sorted(surest, key=_apex)
    count = max(1, math.ceil(len(pictured) / _A_ROW))
    rows = [
        pictured[len(pictured) * row // count : len(pictured) * (row + 1) // count] for row in range(count)
    ]
    times = spotted.frames.times()
    cuts = [
        (times[_apex(rows[at][-1]) - 1] + times[_apex(rows[at + 1][0]) - 1]) / 2 for at in range(count - 1)
    ]
    edges = [0.0, *cuts, float(times[-1])]

    height = _HEADING + count * _ROW if pictured else _HEADING + 2.3
    figure = Figure(figsize=(_WIDTH, height))
    for number, row in enumerate(rows):
        bottom = (count - 1 - number) * _ROW
        axes = _axes(figure, _LEFT, bottom + 0.55, _WIDTH - _LEFT - _RIGHT, 1.6)
        _signals(axes, spotted, edges[number], max(edges[number + 1], edges[number] + 1 / spotted.frames.fps))
        _pictures(figure, axes, spotted, row, bottom + 2.4)

    title = f"{shown(spotted.video)}: {len(spotted)} spotted"
    if len(pictured) < len(spotted):
        title += f", with pictures of the {len(pictured)} most confident"
    figure.text(_LEFT / _WIDTH, 1 - 0.3 / height, title, size=12, parse_math=False)
    kinds = [kind for kind in _COLOURS if kind != "no face" or spotted.no_face]
    handles = [*axes.get_lines(), *(Patch(color=_COLOURS[kind], alpha=0.35) for kind in kinds)]
    labels = [*map(shown, spotted.signals), *kinds]
    legend = figure.legend(handles, labels, loc="upper right", ncols=len(handles), frameon=False, fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _apex(expression: Expression) -> int:
    """The middle frame stands in where a method gives no apex."""
    return expression.apex or (expression.onset + expression.offset) // 2


def _axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def _signals(axes: Axes, spotted: Spotted, start: float, end: float) -> None:
    times = spotted.frames.times()
    inside = slice(max(0, int(np.searchsorted(times, start)) - 1), int(np.searchsorted(times, end)) + 1)
    scale, unit = (1, "signal") if spotted.places is None else (100, "% of eye distance")
    axes.set_prop_cycle(color=_LINES)
    for name, values in spotted.signals.items():
        (line,) = axes.plot(times[inside], scale * values[inside], linewidth=1.1)
        if name == "threshold":
            line.set(color="black", linestyle=":")
    for kind, colour in _COLOURS.items():
        runs = (
            spotted.no_face if kind == "no face" else [(e.onset, e.offset) for e in spotted if e.type == kind]
        )
        spans = [(times[first - 1], times[last - 1] - times[first - 1]) for first, last in runs]
        visible = [span for span in spans if start - span[1] <= span[0] <= end]
        axes.broken_barh(
            visible,
            (0, 1),
            transform=axes.get_xaxis_transform(),
            facecolor=colour,
            edgecolor="white",
            alpha=0.35,
        )
    axes.set(xlim=(start, end), xlabel="seconds", ylabel=unit)
    axes.spines[["top", "right"]].set_visible(False)


def _pictures(figure: Figure, axes: Axes, spotted: Spotted, row: Sequence[Expression], bottom: float) -> None:
    """Each picture stands as near above its apex as its neighbours allow."""
    room, (start, end), times = _WIDTH - _LEFT - _RIGHT, axes.get_xlim(), spotted.frames.times()
    slot, left = room / _A_ROW, -math.inf
    for place, expression in enumerate(row):
        apex = _apex(expression)
        wanted = room * (times[apex - 1] - start) / (end - start) - slot / 2
        left = min(max(wanted, left + slot, 0), room - slot * (len(row) - place))
        frame = _axes(figure, _LEFT + left + 0.05, bottom, slot - 0.1, 1.05)
        picture = spotted.picture(apex)
        scale = min(1, 240 / max(picture.shape))
        frame.imshow(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), cmap="gray")
        caption = f"{expression.type}, frame {apex}\n{shown(expression.region)}"
        frame.set_title(caption.strip(), size=7.5, pad=2, parse_math=False)
        frame.set_axis_off()
        foot = (times[apex - 1], 1)
        figure.add_artist(
            ConnectionPatch(
                (0.5, 0), foot, frame.transAxes, axes.get_xaxis_transform(), color=_COLOURS[expression.type]
            )
        )
