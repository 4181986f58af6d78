"""The picture of an explanation."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.polynomial.polynomial import polyval

from ogive.analysis.landscape import Landscape
from ogive.pictures.canvas import draw_dots, figure_of, new_figure, style
from ogive.pictures.colours import ACCENT, CURVE, DATA, UNIT_COLOURS
from ogive.results.explanation import ExplanationResult


def draw_explanation(explanation: ExplanationResult) -> Figure:
    panels: list[Any] = [_draw_whole]
    if explanation.units:
        histograms = (partial(_draw_histograms, order=each) for each in ("first", "second"))
        panels += [_draw_units, _draw_residuals, *histograms, _draw_correlation]
    if explanation.wider is not None:
        panels.append(_draw_wider)
    count = len(panels) + (explanation.landscape is not None)
    rows = 1 + (count > 3)
    columns = -(-count // rows)
    figure = new_figure(3.5 * columns, 3.0 * rows)
    for place, draw in enumerate(panels, 1):
        draw(figure.add_subplot(rows, columns, place), explanation)
    if explanation.landscape is not None:
        draw_landscape(explanation.landscape, figure.add_subplot(rows, columns, count))
    return figure


def draw_landscape(landscape: Landscape, ax: Axes) -> Figure:
    """Contours of the loss, on a logarithmic scale, with a dot where the network is."""
    highest = max(float(np.nan_to_num(landscape.loss).max()), 1e-300)
    decades = np.log10(np.clip(landscape.loss.T, highest * 1e-4, highest))
    filled = ax.contourf(landscape.first, landscape.second, decades, 16, cmap="Blues_r")
    ax.contour(filled, colors=DATA, linewidths=0.3, linestyles="solid")
    figure_of(ax).colorbar(filled, ax=ax, label="log₁₀ of the loss", ticks=MaxNLocator(5))
    ax.plot(np.median(landscape.first), np.median(landscape.second), "o", color=ACCENT)
    ax.locator_params(axis="x", nbins=4)
    _label(ax, "Loss", *landscape.names)
    return figure_of(ax)


def _label(ax: Axes, title: str, xlabel: str, ylabel: str | None = None) -> None:
    style(ax, xlabel, ylabel)
    ax.set_title(title, fontsize="medium", loc="right")


def _colour(unit: int) -> str:
    return UNIT_COLOURS[unit % len(UNIT_COLOURS)]


def _draw_whole(ax: Axes, explanation: ExplanationResult) -> None:
    grid = explanation.grid
    draw_dots(ax, *explanation.samples)
    ax.plot(grid, explanation.curve, color=CURVE, label="network")
    polynomial = polyval(grid, explanation.given.coefficients)
    limits = ax.get_ylim()
    ax.plot(grid, polynomial, "--", color=ACCENT, label=f"its degree {explanation.degree} fit")
    ax.set_ylim(limits)
    ax.legend(edgecolor="none", fontsize="small")
    _label(ax, "The whole network", explanation.variable, "y")


def _draw_units(ax: Axes, explanation: ExplanationResult) -> None:
    """Each over its own range: a gentle unit would otherwise be a flat line."""
    for k, unit in enumerate(explanation.units):
        scaled = (unit.curve - unit.curve.min()) / (np.ptp(unit.curve) or 1.0)
        ends = f"{unit.curve.min():.3g} to {unit.curve.max():.3g}"
        ax.plot(explanation.grid, scaled, color=_colour(k), label=f"unit {k + 1}: {ends}")
    if len(explanation.units) <= len(UNIT_COLOURS):
        ax.legend(frameon=False, fontsize="x-small")
    _label(ax, "Each unit", explanation.variable, "share of its own range")


def _draw_residuals(ax: Axes, explanation: ExplanationResult) -> None:
    for k, unit in enumerate(explanation.units):
        ax.semilogy(np.maximum(unit.residuals, 1e-17), "o-", color=_colour(k), markersize=3)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _label(ax, "Each unit as a polynomial", "degree", "RMS residual")


def _draw_histograms(ax: Axes, explanation: ExplanationResult, order: str) -> None:
    symbol = "ds/dx" if order == "first" else "d²s/dx²"
    for k, unit in enumerate(explanation.units):
        median, counts, edges, _ = getattr(unit, order)
        ax.stairs(counts, edges, fill=True, facecolor=(_colour(k), 0.4))
        ax.stairs(counts, edges, color=_colour(k), linewidth=0.8)
        ax.axvline(median, color=_colour(k), linewidth=1, linestyle="--")
    ax.locator_params(axis="x", nbins=4)
    _label(ax, f"{order.capitalize()} derivatives and medians", symbol, "points")


def _draw_correlation(ax: Axes, explanation: ExplanationResult) -> None:
    matrix, count = explanation.correlation, len(explanation.units)
    extent = 0.5, count + 0.5, count + 0.5, 0.5
    image = ax.imshow(matrix, cmap="RdBu", vmin=-1, vmax=1, extent=extent, aspect="auto")
    if count > 4:
        figure_of(ax).colorbar(image, ax=ax)
    else:
        for (i, j), value in np.ndenumerate(matrix):
            colour = "white" if abs(value) > 0.55 else "black"
            ax.text(j + 1, i + 1, f"{value:.5g}", ha="center", va="center", c=colour, size="small")
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _label(ax, "Correlation", "unit", "unit")


def _draw_wider(ax: Axes, explanation: ExplanationResult) -> None:
    assert explanation.wider is not None
    grid, truth, network = explanation.wider
    ax.axvspan(*explanation.grid[[0, -1]], color=DATA, alpha=0.1, linewidth=0, label="data's range")
    ax.plot(grid, network, color=CURVE, label="network")
    ax.plot(grid, truth, ":", color=DATA, label="true function")
    ax.legend(frameon=False, fontsize="small")
    _label(ax, "Beyond the data", explanation.variable, "y")
