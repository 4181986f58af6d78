"""The marks for a curve's features."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ogive.inference.features import Direction
from ogive.pictures.colours import DATA
from ogive.results.fit import FitResult

_MARK: dict[str, Any] = {"zorder": 4, "markerfacecolor": "white", "markersize": 6}


def mark_features(ax: Axes, fit: FitResult, x: Any, direction: Direction, colour: Any) -> None:
    """Within the x that are drawn. One of several curves, which has a colour, gets only x_half."""
    features, axis = fit.features(direction=direction), fit.network.axis
    start, peak = features.start.value, features.peak.value
    if not features.rate.lower * features.rate.upper > 0:  # There may be no change at all.
        return
    _mark_place(ax, "x_half", features.x_half, (start + peak) / 2, x, colour)
    if colour is not None:
        return
    lines: dict[str, Any] = {"color": DATA, "linewidth": 0.9, "scalex": False}
    for level, label in (start, "start and peak"), (peak, ""):
        ax.plot(x[[0, -1]], [level] * 2, ":", label=label, **lines)
    if axis.scale != "log":  # Lags and rates are not what doses are read for.
        lag, bend = features.x_lag.value, features.x_bend.value
        tangent = axis.to_x(axis.to_u([lag]) + np.array([0, (peak - start) / features.rate.value]))
        ax.plot(tangent, [start, peak], "--", label="rate, from x_lag", **lines)
        ax.plot([bend], fit([bend]), "^", label="x_bend", color=DATA, **_MARK)


def mark_midpoints(ax: Axes, fit: FitResult, x: Any, colour: Any) -> None:
    for place in zip(fit.network.midpoint, *fit.midpoint_interval(), strict=True):
        if x[0] <= place[0] <= x[-1]:
            _mark_place(ax, "midpoint", place, fit([place[0]]).item(), x, colour)


def _mark_place(ax: Axes, name: str, place: Any, level: float, x: Any, colour: Any) -> None:
    value, lower, upper = place
    ends, colour = [np.fmax(lower, x[0]), np.fmin(upper, x[-1])], DATA if colour is None else colour
    caps = [side for side, end in enumerate([lower, upper]) if end == ends[side]]
    ax.plot(ends, [level] * 2, color=colour, linewidth=1.5, marker="|", markevery=caps, zorder=4)
    ax.plot([value], [level], "o", color=colour, **_MARK)
    if (label := f"{name}, with its interval") not in ax.get_legend_handles_labels()[1]:
        ax.plot(x[:0], [], "o", color=DATA, label=label, **_MARK)
