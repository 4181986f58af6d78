"""The picture of a fit with several inputs: predicted against measured, and each input's effect."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ogive.model.arrays import Array
from ogive.network import Network
from ogive.pictures.canvas import draw_dots, figure_of, new_figure, style, thinned
from ogive.pictures.colours import ACCENT, CURVE, DATA
from ogive.solvers.samples import Samples

_MOST_PANELS = 15
_SWEPT_ROWS, _DRAWN_ROWS, _SWEEP_POINTS = 100, 20, 50


def draw_effects(
    network: Network, samples: Samples | None, ax: Any, xlabel: str | Sequence[str], ylabel: str
) -> Figure:
    """Draw on a new figure, on one Axes, or on one and a further one for each input."""
    names = _names(xlabel, network.inputs)
    grid, sweeps = _sweeps(network, samples)
    if ax is None:
        strongest = np.argsort(-sweeps.std(axis=2).mean(axis=1), kind="stable")
        shown = sorted(strongest[:_MOST_PANELS])
        axes = _new_axes(1 + len(shown))
        if len(shown) < network.inputs:
            figure_of(axes[0]).suptitle(f"The {len(shown)} strongest of {network.inputs} inputs")
    else:
        axes = list(np.ravel(ax))
        if len(axes) not in (1, 1 + network.inputs) or not all(isinstance(a, Axes) for a in axes):
            count = 1 + network.inputs
            raise TypeError(f"ax must be a Matplotlib Axes or {count} of them, not {ax!r:.60}")
        shown = list(range(len(axes) - 1))
    _draw_agreement(axes[0], network, samples, ylabel)
    for panel, column in zip(axes[1:], shown, strict=True):
        x = network.axis.to_x(grid)[:, column]
        single = panel.plot(x, sweeps[column, :_DRAWN_ROWS].T, color=DATA, alpha=0.2, linewidth=0.6)
        mean = panel.plot(x, sweeps[column].mean(axis=0), color=CURVE, linewidth=2)
        style(panel, names[column], ylabel)
        if panel is axes[1]:
            panel.legend([*mean, single[0]], ["mean", "one row"], frameon=False, fontsize="small")
        else:
            panel.sharey(axes[1])
    return figure_of(axes[0])


def _names(xlabel: str | Sequence[str], inputs: int) -> list[str]:
    if isinstance(xlabel, str):
        return [f"{xlabel}{number}" for number in range(1, inputs + 1)]
    if len(xlabel) != inputs:
        raise ValueError(f"xlabel must have a name for each of {inputs} inputs, not {len(xlabel)}")
    return list(map(str, xlabel))


def _sweeps(network: Network, samples: Samples | None) -> tuple[Array, Array]:
    """A grid in u, and the values, shape (inputs, rows, grid), as each input runs along it alone.

    The other inputs stay as they are in some rows of the data or, without data, in mid-range.
    """
    assert network.domain is not None
    low, high = network.axis.to_u(np.array(network.domain))
    grid = np.linspace(low, high, _SWEEP_POINTS)
    rows = np.array([(low + high) / 2])
    if samples is not None:
        rows = samples.u[np.random.default_rng(0).permutation(len(samples))[:_SWEPT_ROWS]]
        grid = np.sort(np.vstack([grid, rows[:_SWEEP_POINTS]]), axis=0)  # Closer where data are.
    is_swept = np.eye(network.inputs, dtype=bool)
    return grid, np.array([network.at_u(np.where(each, grid, rows[:, None])) for each in is_swept])


def _new_axes(count: int) -> list[Axes]:
    columns = int(np.ceil(np.sqrt(count))) if count > 3 else count
    rows = -(-count // columns)
    figure = new_figure(3.3 * columns, 2.9 * rows)
    return [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def _draw_agreement(ax: Axes, network: Network, samples: Samples | None, ylabel: str) -> None:
    style(ax, f"measured {ylabel}", "predicted")
    if samples is None:
        ax.text(0.5, 0.5, "The samples were\ntoo many to save.", ha="center", va="center")
        return
    shown = thinned(len(samples))
    draw_dots(ax, samples.y[shown], network.at_u(samples.u[shown]))
    ax.axline((samples.y[0], samples.y[0]), slope=1, color=ACCENT, linewidth=0.8)
