"""The picture of a fit with several inputs: agreement, residuals and each input's effect."""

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

_MOST_PANELS = 14
_MOST_ROWS, _DRAWN_ROWS, _SWEEP_POINTS = 2000, 20, 60
_NEIGHBOURS = (
    20  # A row is swept as far as so many rows reach that resemble it in the other inputs.
)


def draw_effects(
    network: Network, samples: Samples | None, ax: Any, xlabel: str | Sequence[str], ylabel: str
) -> Figure:
    """Draw on a new figure, or on the Axes given.

    The first of those takes the agreement. There may be one more for each input, and before these
    one for the residuals.
    """
    names, rows, inputs = _names(xlabel, network), _rows(network, samples), network.inputs
    effects = [_mean_effect(network, rows, column) for column in range(inputs)]
    if ax is None:
        strongest = np.argsort([-np.ptp(values) for _, values in effects], kind="stable")
        shown = sorted(strongest[:_MOST_PANELS])
        axes = _new_axes(2 * (samples is not None) + len(shown))
        if len(shown) < inputs:
            figure_of(axes[0]).suptitle(f"The {len(shown)} strongest of {inputs} inputs")
    else:
        axes = list(np.ravel(ax))
        if len(axes) not in (1, 1 + inputs, 2 + inputs) or not all(
            isinstance(a, Axes) for a in axes
        ):
            counts = f"{1 + inputs} or {2 + inputs}"
            raise TypeError(f"ax must be a Matplotlib Axes, or {counts} of them, not {ax!r:.60}")
        shown = list(range(inputs * (len(axes) > 1)))
    first = len(axes) - len(shown)
    _draw_agreement(axes[:first], network, samples, ylabel)
    for panel, column in zip(axes[first:], shown, strict=True):
        _draw_effect(panel, network, rows, column, *effects[column])
        style(panel, names[column], ylabel)
        if panel is axes[first]:
            lines = panel.lines[-1], panel.lines[0]
            panel.legend(lines, ["mean effect", "one row"], frameon=False, fontsize="small")
        else:
            panel.sharey(axes[first])
    return figure_of(axes[0])


def _names(xlabel: str | Sequence[str], network: Network) -> Sequence[str]:
    if xlabel == "x" and network.names:
        return network.names
    if isinstance(xlabel, str):
        return [f"{xlabel}{number}" for number in range(1, network.inputs + 1)]
    if len(xlabel) != network.inputs:
        raise ValueError(
            f"xlabel must have a name for each of {network.inputs} inputs, not {len(xlabel)}"
        )
    return list(map(str, xlabel))


def _rows(network: Network, samples: Samples | None) -> Array:
    """Some rows of the data in u or, without data, points throughout the domain."""
    rng = np.random.default_rng(0)
    if samples is not None:
        return samples.u[rng.permutation(len(samples))[:_MOST_ROWS]]
    low, high = network.axis.to_u(np.array(network.domain))
    return np.asarray(rng.uniform(low, high, (_MOST_ROWS, network.inputs)))


def _mean_effect(network: Network, rows: Array, column: int) -> tuple[Array, Array]:
    """Places in u, and the accumulated local effect there (Apley and Zhu 2020).

    Each step is the mean change of the rows that lie nearest, so no row is moved far from the data.
    """
    own, levels = rows[:, column], np.unique(rows[:, column])
    if len(levels) > 2:
        spread = np.quantile(levels, np.linspace(0, 1, _SWEEP_POINTS))
        levels = np.union1d(spread, np.linspace(levels[0], levels[-1], _SWEEP_POINTS))
    steps = [0.0]
    for ends in np.lib.stride_tricks.sliding_window_view(levels, 2) if len(levels) > 1 else ():
        distance = abs(own - ends.mean())
        near = rows[distance <= np.quantile(distance, 0.2)][: _MOST_ROWS // 10]
        steps.append(np.diff(_swept(network, near, column, ends)).mean())
    effect = np.cumsum(steps)
    return levels, effect + np.mean(network.at_u(rows) - np.interp(own, levels, effect))


def _swept(network: Network, rows: Array, column: int, places: Array) -> Array:
    """The values, with shape (rows, places), as one input runs through the places."""
    is_swept = np.arange(network.inputs) == column
    return network.at_u(np.where(is_swept, places[:, None], rows[:, None]))


def _draw_effect(
    ax: Axes, network: Network, rows: Array, column: int, places: Array, effect: Array
) -> None:
    x = network.axis.to_x(np.tile(places[:, None], network.inputs))[:, column]
    values, is_switch = _swept(network, rows[:_DRAWN_ROWS], column, places), len(places) <= 2
    others = np.delete(rows / (rows.std(axis=0) + 1e-300), column, axis=1)
    for row, own in zip(others, values, strict=False):
        reach = rows[np.argsort(np.linalg.norm(others - row, axis=1))[:_NEIGHBOURS], column]
        own[(places < reach.min()) | (places > reach.max())] = np.nan
    # Nothing lies between the two values of a switch.
    look: dict[str, Any] = {"marker": "o", "linestyle": ""} if is_switch else {}
    ax.plot(x, values.T, color=DATA, alpha=0.25, linewidth=0.6, markersize=3, **look)
    ax.plot(x, effect, color=CURVE, linewidth=2, markersize=7, **look)
    if is_switch:
        ax.set_xticks(x)
        ax.margins(x=0.4)
    elif network.axis.knee and network.axis.knee[column]:
        ax.set_xscale("symlog", linthresh=max(x[0], network.axis.knee[column]))
        ax.set_xlim(x[0], x[-1])


def _new_axes(count: int) -> list[Axes]:
    columns = int(np.ceil(np.sqrt(count))) if count > 3 else count
    rows = -(-count // columns)
    figure = new_figure(3.3 * columns, 2.9 * rows)
    return [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def _draw_agreement(
    axes: list[Axes], network: Network, samples: Samples | None, ylabel: str
) -> None:
    """Predicted against measured, and the residuals against predicted, as far as there are Axes."""
    labels = (f"measured {ylabel}", "predicted"), (f"predicted {ylabel}", "residual")
    for ax, pair in zip(axes, labels, strict=False):
        style(ax, *pair)
        if samples is None:
            ax.text(0.5, 0.5, "The samples were\nnot saved.", ha="center", va="center")
            continue
        shown = thinned(len(samples))
        y, fitted = samples.y[shown], network.at_u(samples.u[shown])
        if ax is axes[0]:
            draw_dots(ax, y, fitted)
            ax.axline((y[0], y[0]), slope=1, color=ACCENT, linewidth=0.8)
        else:
            draw_dots(ax, fitted, y - fitted)
            ax.axhline(0, color=ACCENT, linewidth=0.8)
