"""The picture of a function, its approximation and the error."""

from typing import Any

from matplotlib.figure import Figure

from ogive.network import Network
from ogive.pictures.canvas import curve_axes, figure_of, style
from ogive.pictures.colours import ACCENT, CURVE, DATA
from ogive.solvers.samples import Samples

_DECADES = 100  # Values that span this factor are drawn on a logarithmic scale.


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
    tolerance, error, label = network.tolerance, samples.y - values, "function − network"
    if tolerance and tolerance.rtol:
        error, label = tolerance.rtol * error / tolerance.at(samples.y), "relative error"
        if samples.y.min() > 0 and samples.y.max() > _DECADES * samples.y.min():
            main.set_yscale("log")
    for below in others:
        below.plot(samples.x, error, color=CURVE, linewidth=1)
        for sign in -1, 1:
            below.axhline(sign * abs(error).max(), color=ACCENT, linewidth=0.8, linestyle="--")
        style(below, ylabel=label)
    if network.axis.scale == "log":
        for each in axes:
            each.set_xscale("log")
    style(axes[-1], xlabel=xlabel)
    return figure_of(main)
