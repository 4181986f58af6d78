"""The picture of a function, its approximation and the error."""

from typing import Any

from matplotlib.figure import Figure

from ogive.network import Network
from ogive.pictures.canvas import curve_axes, figure_of, style
from ogive.pictures.colours import ACCENT, CURVE, DATA
from ogive.solvers.samples import Samples


def draw_approximation(
    network: Network, samples: Samples, ax: Any, xlabel: str, ylabel: str
) -> Figure:
    """Draw on a new figure, on one Axes, or on a pair whose second takes the error."""
    main, *others = axes = curve_axes(ax, [3, 2])
    values = network.at_u(samples.u)
    main.plot(samples.x, samples.y, color=DATA, alpha=0.3, linewidth=5, label="function")
    main.plot(samples.x, values, color=CURVE, linewidth=1.5, label="network")
    main.legend(frameon=False, fontsize="small")
    style(main, ylabel=ylabel)
    for below in others:
        error = samples.y - values
        below.plot(samples.x, error, color=CURVE, linewidth=1)
        for sign in -1, 1:
            below.axhline(sign * abs(error).max(), color=ACCENT, linewidth=0.8, linestyle="--")
        style(below, ylabel="function − network")
    style(axes[-1], xlabel=xlabel)
    return figure_of(main)
