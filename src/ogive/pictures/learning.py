"""Pictures of how a network comes to match a function."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from ogive.model.arrays import as_interval
from ogive.network import Network
from ogive.pictures.canvas import draw_dots, figure_of, new_figure, style
from ogive.pictures.colours import ACCENT, CURVE, UNIT_COLOURS
from ogive.results.fit import FitResult, History
from ogive.solvers.samples import Samples

_COLOURS = (CURVE, *UNIT_COLOURS)
_MOST_LOSSES = 5000


def draw_indicator(low: float = -0.5, high: float = 0.5) -> Figure:
    """One sigmoid as it steepens, and two steep ones that add up to 1 from `low` to `high`."""
    low, high = as_interval((low, high), "the interval")
    length = high - low
    x = np.linspace(low - length, high + length, 800)
    one, two = new_figure(8, 2.8).subplots(1, 2, sharey=True)
    for steepness, colour in zip((3, 10, 100), _COLOURS, strict=False):
        step = Network.from_steps((low + high) / 2, length / steepness, 1)
        one.plot(x, step(x), color=colour, label=f"weight {steepness / length:.3g}")
    up, down = (Network.from_steps(edge, length / 100, 1)(x) for edge in (low, high))
    two.fill_between(x, up - down, color=CURVE, alpha=0.25, linewidth=0, label="first − second")
    two.plot(x, up, color=_COLOURS[2], label="first")
    two.plot(x, down, "--", color=ACCENT, label="second")
    for ax, title in (one, "One sigmoid"), (two, "Two make an indicator"):
        ax.legend(frameon=False, fontsize="x-small", loc="upper left")
        ax.set_title(title, fontsize="medium")
        style(ax, "x")
    return figure_of(one)


def draw_staircases(x: ArrayLike, y: ArrayLike, networks: Sequence[Network]) -> Figure:
    """Networks from `ogive.from_indicators`, each over the data that it was built from."""
    columns = min(len(networks), 2)
    rows = -(-len(networks) // columns)
    figure = new_figure(4 * columns, 2.5 * rows)
    for place, network in enumerate(networks, 1):
        ax = figure.add_subplot(rows, columns, place)
        ends = network.axis.to_u(np.array(network.domain))
        grid = network.axis.to_x(np.linspace(ends[0], ends[1], 2000))
        draw_dots(ax, np.asarray(x), np.asarray(y))
        ax.plot(grid, network(grid), color=CURVE, linewidth=1.2)
        error = np.sqrt(np.nanmean((network(x) - np.asarray(y)) ** 2))
        ax.set_title(f"{network.units // 2} indicators: RMS error {error:.2g}", fontsize="medium")
        style(ax)
    return figure


def _axes_for(fits: Mapping[str, FitResult], ax: Axes | None) -> Axes:
    if not isinstance(fits, Mapping) or not fits:
        raise TypeError(f'give fits by label, like {{"Adam": fit}}, not {fits!r:.40}')
    return ax or new_figure(6, 3.6).subplots()


def draw_curves(fits: Mapping[str, FitResult], ax: Axes | None = None) -> Figure:
    """Several fits of the same data, by label."""
    ax = _axes_for(fits, ax)
    x = draw_backdrop(ax, course_of(next(iter(fits.values())))[0])
    for index, (label, fit) in enumerate(fits.items()):
        ax.plot(x, fit(x), color=_COLOURS[index % len(_COLOURS)], linewidth=1.3, label=label)
    ax.legend(frameon=False, fontsize="small")
    return figure_of(ax)


def draw_losses(fits: Mapping[str, FitResult], ax: Axes | None = None) -> Figure:
    """The loss after each step of several fits, by label."""
    ax = _axes_for(fits, ax)
    for index, (label, fit) in enumerate(fits.items()):
        loss = course_of(fit)[1].loss
        # An odd stride shows both sides of a loss that alternates.
        stride = len(loss) // _MOST_LOSSES | 1
        steps = np.union1d(np.arange(0, len(loss), stride), np.arange(min(len(loss), 100 * stride)))
        steps = np.append(steps, len(loss) - 1)
        shown, colour = np.clip(loss[steps], 1e-100, 1e100), _COLOURS[index % len(_COLOURS)]
        ax.plot(steps, shown, color=colour, linewidth=1.3, label=label, marker=".", markevery=[-1])
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    ax.set_xlim(0, max(ax.get_xlim()[1], 10))
    ax.set_yscale("log")
    if len(fits) > 1:
        ax.legend(frameon=False, fontsize="small")
    style(ax, "step", "loss")
    return figure_of(ax)


def course_of(fit: FitResult) -> tuple[Samples, History]:
    """A fit's data and history, which a picture of training needs."""
    fit.network.require_one_input("a picture of training")
    if fit.samples is None or fit.history is None:
        raise ValueError("a saved fit keeps no history: fit again to draw its training")
    return fit.samples, fit.history


def draw_backdrop(ax: Axes, samples: Samples) -> NDArray[Any]:
    """Draw the data, keep the view on them whatever curves follow, and give x for such curves."""
    draw_dots(ax, samples.x, samples.y)
    low, high = samples.y.min(), samples.y.max()
    margin = 0.2 * (high - low) or 0.2 * abs(high) or 1.0
    ax.set_ylim(low - margin, high + margin)
    if samples.axis.scale == "log":
        ax.set_xscale("log")
    elif samples.axis.scale == "linear":
        ax.locator_params(axis="x", nbins=5)
    style(ax, "x", "y")
    return samples.axis.to_x(np.linspace(*samples.span, 500))
