"""Training, one snapshot at a time."""

from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ogive.files.atomic import replacing
from ogive.pictures.canvas import new_figure
from ogive.pictures.colours import ACCENT, CURVE
from ogive.pictures.learning import course_of, draw_backdrop, draw_losses
from ogive.results.fit import FitResult

_SIZE = 8.0, 3.2
_FRAME_MS, _LAST_FRAME_MS = 110, 2000


class _Scene:
    """The curve over the data, beside the loss. Only three artists change between snapshots."""

    def __init__(self, fit: FitResult, figure: Figure) -> None:
        samples, self.history = course_of(fit)
        left, right = figure.subplots(1, 2, width_ratios=[3, 2])
        self.x = draw_backdrop(left, samples)
        draw_losses({"loss": fit}, right)
        (self.curve,) = left.plot(self.x, fit(self.x), color=CURVE, linewidth=2)
        (self.dot,) = right.plot([], [], "o", color=ACCENT)
        self.title = left.set_title("step", fontsize="medium", loc="left")
        self.moving = self.curve, self.dot, self.title

    def show(self, snapshot: int) -> None:
        step = self.history.steps[snapshot]
        loss = self.history.loss[step]
        self.curve.set_ydata(self.history.networks[snapshot](self.x))
        self.dot.set_data([step], [loss])
        self.title.set_text(f"step {step:,}: loss {loss:.3g}")


def draw_snapshot(fit: FitResult, snapshot: int = -1) -> Figure:
    """The network `fit.history.networks[snapshot]`, and its place on the curve of the loss."""
    figure = new_figure(*_SIZE)
    _Scene(fit, figure).show(snapshot)
    return figure


def save_animation(fit: FitResult, path: str | PathLike[str]) -> None:
    """Write a GIF with a frame for each snapshot of a fit's history."""
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"{path}: an animation's name must end in .gif")
    figure = Figure(_SIZE, dpi=90, layout="constrained")
    canvas, scene = FigureCanvasAgg(figure), _Scene(fit, figure)
    # What stands still is drawn once, which is many times quicker than a figure for each frame.
    for artist in scene.moving:
        artist.set_animated(True)
    canvas.draw()  # type: ignore[no-untyped-call]
    background, frames = canvas.copy_from_bbox(figure.bbox), []  # type: ignore[no-untyped-call]
    for snapshot in range(len(scene.history.steps)):
        canvas.restore_region(background)  # type: ignore[no-untyped-call]
        scene.show(snapshot)
        for artist in scene.moving:
            figure.draw_artist(artist)
        pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
        frames.append(Image.fromarray(pixels).convert("RGB"))
    # With one palette for all frames, each stores only what has changed.
    palette = frames[-1].quantize(128, Image.Quantize.MAXCOVERAGE)
    first, *others = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in frames)
    durations = [_FRAME_MS] * len(others) + [_LAST_FRAME_MS]
    with replacing(path) as draft:
        first.save(draft, save_all=True, append_images=others, duration=durations, loop=0)
