"""Training, one snapshot at a time."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from PIL import Image

from ogive.files.atomic import replacing
from ogive.model.arrays import Array
from ogive.pictures.canvas import new_figure
from ogive.pictures.colours import ACCENT, CURVE
from ogive.pictures.learning import (
    contributions,
    course_of,
    draw_backdrop,
    draw_losses,
    draw_units,
    legend_above,
)
from ogive.results.fit import FitResult

_PANEL = 4.2, 4.2
_FRAME_MS, _LAST_FRAME_MS = 110, 2000


class CurvePanel:
    """The network over the data and, below, what each unit contributes. The view follows them."""

    def __init__(self, fit: FitResult, figure: Figure, place: SubplotSpec) -> None:
        samples, self.history = course_of(fit)
        rows = place.subgridspec(2, 1, height_ratios=[3, 2], hspace=0.08)
        self.top = figure.add_subplot(rows[0])
        self.bottom = figure.add_subplot(rows[1], sharex=self.top)
        self.x = draw_backdrop(self.top, samples)
        self.view_of_data = self.top.get_ylim()
        (self.curve,) = self.top.plot(self.x, fit(self.x), c=CURVE, linewidth=2, label="network")
        self.units = draw_units(self.bottom, fit.network, self.x)
        self.top.set_xlabel("")
        self.top.tick_params(labelbottom=False)
        legend_above(self.top)
        self.top.ticklabel_format(axis="y", scilimits=(-2, 4))
        self.bottom.yaxis.set_major_formatter("{x:g}")  # There is no room for a common factor.
        self.moving: list[Any] = [self.top, self.bottom]

    def show(self, snapshot: int) -> None:
        network = self.history.networks[snapshot]
        values, parts = network(self.x), contributions(network, self.x)
        self.curve.set_ydata(values)
        for k, line in enumerate(self.units):  # The default solver may start with fewer units.
            line.set_ydata(parts[k] if k < len(parts) else np.nan * values)
        self.top.set_ylim(_view(values, *self.view_of_data))
        least = 0.1 * np.ptp(self.view_of_data)  # Dead units must look flat.
        self.bottom.set_ylim(_view(parts, -least, least))


def _view(values: Array, low: float, high: float) -> tuple[float, float]:
    """From `low` to `high`, or as much further as the values need."""
    least, most = values.min(initial=high), values.max(initial=low)
    margin = 0.05 * (max(most, high) - min(least, low))
    return min(low, least - margin), max(high, most + margin)


class LossPanel:
    """The loss of every step, with a dot at the one shown."""

    def __init__(self, fit: FitResult, figure: Figure, place: SubplotSpec) -> None:
        self.history, ax = course_of(fit)[1], figure.add_subplot(place)
        draw_losses({"loss": fit}, ax)
        (self.dot,) = ax.plot([], [], "o", color=ACCENT, clip_on=False)
        self.title = ax.set_title("", fontsize="medium", loc="right")
        self.moving: list[Any] = [self.dot, self.title]

    def show(self, snapshot: int) -> None:
        step = self.history.steps[snapshot]
        loss = self.history.loss[step]
        self.dot.set_data([step], [loss])
        self.title.set_text(f"step {step:,}: loss {loss:.3g}")


Panel = CurvePanel | LossPanel


class Film:
    """Frames of some panels. What stands still is drawn once, which makes a frame far quicker."""

    def __init__(self, fit: FitResult, *kinds: type[Panel], dpi: int = 90) -> None:
        self.figure = Figure((_PANEL[0] * len(kinds), _PANEL[1]), dpi=dpi)
        self.canvas = FigureCanvasAgg(self.figure)
        self.panels = _lay_out(fit, self.figure, *kinds)
        self.moving = [artist for panel in self.panels for artist in panel.moving]
        for artist in self.moving:
            artist.set_animated(True)
        self.canvas.draw()  # type: ignore[no-untyped-call]
        self.still = self.canvas.copy_from_bbox(self.figure.bbox)  # type: ignore[no-untyped-call]

    def frame(self, snapshot: int) -> Image.Image:
        self.canvas.restore_region(self.still)  # type: ignore[no-untyped-call]
        for panel in self.panels:
            panel.show(snapshot)
        for artist in self.moving:
            self.figure.draw_artist(artist)
        pixels = np.asarray(self.canvas.buffer_rgba())  # type: ignore[no-untyped-call]
        return Image.fromarray(pixels).convert("RGB")


def _lay_out(fit: FitResult, figure: Figure, *kinds: type[Panel]) -> list[Panel]:
    """Side by side, with margins that are fixed, since the labels change from frame to frame."""
    count = len(kinds)
    places = (
        figure.add_gridspec(
            left=(k + 0.19) / count, right=(k + 0.96) / count, bottom=0.11, top=0.91
        )[0]
        for k in range(count)
    )
    return [kind(fit, figure, place) for kind, place in zip(kinds, places, strict=True)]


def draw_snapshot(fit: FitResult, snapshot: int = -1) -> Figure:
    """The network `fit.history.networks[snapshot]`, its units, and its place on the loss."""
    figure = new_figure(2 * _PANEL[0], _PANEL[1])
    figure.set_layout_engine("none")
    for panel in _lay_out(fit, figure, CurvePanel, LossPanel):
        panel.show(snapshot)
    return figure


def save_animation(fit: FitResult, path: str | PathLike[str]) -> None:
    """Write a GIF with a frame for each snapshot of a fit's history."""
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"{path}: an animation's name must end in .gif")
    film = Film(fit, CurvePanel, LossPanel)
    frames = [film.frame(snapshot) for snapshot in range(len(course_of(fit)[1].steps))]
    # With one palette for all frames, each stores only what has changed.
    palette = frames[-1].quantize(128, Image.Quantize.MAXCOVERAGE)
    first, *others = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in frames)
    durations = [_FRAME_MS] * len(others) + [_LAST_FRAME_MS]
    with replacing(path) as draft:
        first.save(draft, save_all=True, append_images=others, duration=durations, loop=0)
