"""A network as nodes and edges."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ogive.model.arrays import Array
from ogive.network import Network
from ogive.pictures.canvas import figure_of, new_figure
from ogive.pictures.colours import ACCENT, CURVE, DATA
from ogive.results.fit import FitResult

_MOST_LABELLED = 6


def draw_network(model: Network | FitResult, ax: Axes | None = None) -> Figure:
    """Inputs, units and output. An edge's thickness shows its size, and its colour its sign."""
    network = model if isinstance(model, Network) else model.network
    units, inputs = network.units, network.inputs
    ax = ax or new_figure(6.5, 4).subplots()
    input_places, unit_places = _places(inputs), _places(units)
    weights, is_labelled = network.weight.reshape(units, inputs), units * inputs <= _MOST_LABELLED
    for unit, place in enumerate(unit_places):
        for start, weight in zip(input_places, weights[unit], strict=True):
            _draw_edge(ax, (0, start), place, weight, weights, "w" * is_labelled)
        _draw_edge(ax, (2, 0.0), place, network.height[unit], network.height, "v" * is_labelled)

    size = min(26, 190 / max(units, 1))
    for place, bias in zip(unit_places, network.bias, strict=True):
        _draw_node(ax, 1, place, "σ" * (size > 12), size)
        if is_labelled:
            below: Any = {"xytext": (0, -size / 2 - 9), "textcoords": "offset points"}
            ax.annotate(f"b = {bias:.3g}", (1, place), ha="center", size="small", **below)
    size = min(30, 190 / inputs)
    for number, place in enumerate(input_places, 1):
        _draw_node(ax, 0, place, "x" if inputs == 1 else f"x{number}" * (size > 12), size)
    _draw_node(ax, 2, 0.0, "f", 30)
    baseline = [f"{network.offset:.3g}"] * bool(network.offset)
    baseline += ["slope·x"] * bool(np.any(network.slope))

    ax.plot([], [], color=CURVE, label="positive")
    ax.plot([], [], color=ACCENT, label="negative")
    ax.legend(frameon=False, fontsize="small", loc="lower right")
    ax.set_title(f"f = {' + '.join([*baseline, 'Σ v·σ(w·x + b)'])}")
    ax.set(xlim=(-0.2, 2.2), ylim=(-1.1, 1.02))
    ax.set_axis_off()
    return figure_of(ax)


def _places(count: int) -> Array:
    """Heights for the nodes of a layer, from the top down."""
    return np.asarray(1 - (2 * np.arange(count) + 1) / max(count, 1))


def _draw_edge(
    ax: Axes, end: tuple[int, float], place: float, value: float, layer: Array, name: str
) -> None:
    thickness = 0.4 + (3.0 if layer.size <= 20 else 1.8) * abs(value) / (abs(layer).max() or 1.0)
    colour = CURVE if value >= 0 else ACCENT
    ax.plot([end[0], 1], [end[1], place], color=colour, linewidth=thickness, alpha=0.8, zorder=1)
    if name:
        x, y = 0.4 * end[0] + 0.6, 0.4 * end[1] + 0.6 * place
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        ax.text(x, y, f"{name} = {value:.3g}", ha="center", va="center", size="small", bbox=box)


def _draw_node(ax: Axes, layer: int, place: float, name: str, size: float) -> None:
    ax.plot(layer, place, "o", markersize=size, markerfacecolor="white", markeredgecolor=DATA)
    ax.text(layer, place, name, ha="center", va="center")
