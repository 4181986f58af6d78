"""Pictures of how a network comes to match a function."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter
from numpy.typing import ArrayLike, NDArray

from ogive.analysis.units import unit_values
from ogive.model.arrays import Array, as_interval
from ogive.network import Network
from ogive.pictures.canvas import draw_dots, figure_of, new_figure, style
from ogive.pictures.colours import ACCENT, CURVE, DATA, UNIT_COLOURS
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


def draw_sum(network: Network, x: Array) -> Figure:
    """A few units whose values lie within ±2, under their sum."""
    ax = new_figure(4.2, 2.8).subplots()
    if network.units > 1:
        for number, line in enumerate(draw_units(ax, network, x), 1):
            line.set(label=f"unit {number}", linestyle="--")
    ax.plot(x, network(x), color=CURVE, linewidth=2, label="sum")
    if network.units > 1:
        legend_above(ax)
    ax.set(xlim=x[[0, -1]], ylim=(-2.1, 2.1), xticks=np.linspace(x[0], x[-1], 5))
    ax.grid(alpha=0.3)
    style(ax, "x", "y")
    return figure_of(ax)


def contributions(network: Network, x: ArrayLike) -> Array:
    """A row of height·σ(weight·x + bias) for each unit."""
    return network.height[:, None] * unit_values(network, network.axis.to_u(x))


def draw_units(ax: Axes, network: Network, x: NDArray[Any]) -> list[Line2D]:
    style(ax, "x", "each unit")
    return [
        ax.plot(x, values, color=UNIT_COLOURS[k % len(UNIT_COLOURS)], linewidth=1.2)[0]
        for k, values in enumerate(contributions(network, x))
    ]


def legend_above(ax: Axes) -> None:
    """Where it hides no curve."""
    place: Any = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
    ax.legend(frameon=False, fontsize="small", ncols=4, columnspacing=1, handlelength=1.5, **place)


def draw_staircases(x: ArrayLike, y: ArrayLike, networks: Sequence[Network]) -> Figure:
    """Networks from `ogive.from_indicators`, each over the data that it was built from."""
    columns = min(len(networks), 2)
    rows = -(-len(networks) // columns)
    figure = new_figure(4 * columns, 2.5 * rows)
    for place, network in enumerate(networks, 1):
        ax = figure.add_subplot(rows, columns, place)
        ends = network.axis.to_u(np.array(network.domain))
        grid = network.axis.to_x(np.linspace(ends[0], ends[1], 2000))
        parts = contributions(network, grid)
        for k, indicator in enumerate(parts[::2] + parts[1::2]):
            ax.fill_between(grid, indicator, color=UNIT_COLOURS[k % 2], alpha=0.3, linewidth=0)
        draw_dots(ax, np.asarray(x), np.asarray(y))
        ax.plot(grid, network(grid), color=CURVE, linewidth=1.2)
        error = np.sqrt(np.nanmean((network(x) - np.asarray(y)) ** 2))
        count = network.units // 2
        title = f"{count} indicator{'s' * (count != 1)}: RMS error {error:.2g}"
        ax.set_title(title, fontsize="medium")
        ax.locator_params(axis="x", nbins=5)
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
    legend_above(ax)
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
    ax.set_xscale("symlog", linthresh=1, linscale=0.6)
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.set_xlim(0, max(ax.get_xlim()[1], 10))
    ax.set_yscale("log")
    # With two powers of ten in view, no long labels are needed between them.
    low, high = np.log10(ax.get_ylim())
    ax.set_ylim(10 ** np.floor(low), 10 ** np.ceil(high))
    ax.tick_params(which="minor", labelleft=False)
    if len(fits) > 1:
        legend_above(ax)
    style(ax, "step", "loss")
    return figure_of(ax)


def draw_distances(
    networks: Mapping[str, Network], truth: Callable[[Array], Array], x: Array, ax: Axes
) -> Figure:
    """How far some networks are from the truth: over the data x, and three times as far out."""
    wider = np.linspace(3 * x.min(), 3 * x.max(), 1500)
    ax.axvspan(x.min(), x.max(), color=DATA, alpha=0.1, linewidth=0, label="data's range")
    for index, (label, network) in enumerate(networks.items()):
        distance = np.maximum(abs(network(wider) - truth(wider)), 1e-11)
        ax.semilogy(wider, distance, color=_COLOURS[index % len(_COLOURS)], lw=1.2, label=label)
    legend_above(ax)
    style(ax, "x", "distance from the truth")
    return figure_of(ax)


def course_of(fit: FitResult) -> tuple[Samples, History]:
    """A fit's data and history, which a picture of training needs."""
    fit.network.require_one_input("a picture of training")
    if fit.samples is None or fit.history is None:
        raise ValueError("a saved fit keeps no history: fit again to draw its training")
    return fit.samples, fit.history


def draw_backdrop(ax: Axes, samples: Samples) -> NDArray[Any]:
    """Draw the data, keep the view on them whatever curves follow, and give x for such curves."""
    draw_dots(ax, samples.x, samples.y, label="data")
    low, high = samples.y.min(), samples.y.max()
    margin = 0.2 * (high - low) or 0.2 * abs(high) or 1.0
    ax.set_ylim(low - margin, high + margin)
    if samples.axis.scale == "log":
        ax.set_xscale("log")
    elif samples.axis.scale == "linear":
        ax.locator_params(axis="x", nbins=5)
    style(ax, "x", "y")
    return samples.axis.to_x(np.linspace(*samples.span, 500))
