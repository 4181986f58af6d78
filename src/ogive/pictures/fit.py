"""The picture of a fit with one input, alone or among others."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ogive.inference.linearised import Linearised
from ogive.model.arrays import Array
from ogive.model.calculus import sigmoid_derivative
from ogive.network import Network
from ogive.pictures.canvas import curve_axes, draw_dots, figure_of, style, thinned
from ogive.pictures.colours import ACCENT, DATA, GROUP_COLOURS, MARKERS, UNIT_COLOURS
from ogive.pictures.features import mark_features, mark_midpoints
from ogive.pictures.scales import DOSES, date_axis, dose_axis
from ogive.results.fit import FitResult
from ogive.solvers.samples import Samples

_CURVE = "fitted curve"  # The id of such a line.
_MOST_LABELS = 24


class Look(NamedTuple):
    """How one fit is drawn. With a label or a colour it is one of several."""

    label: str | None = None
    colour: Any = None
    marks: bool | Literal["rise", "fall", "midpoints"] = True  # True: those of the main change.


def draw_fit(fit: FitResult, ax: Any, xlabel: str, ylabel: str, look: Look) -> Figure:
    """Draw on a new figure, on one Axes, or on a pair whose second takes the residuals."""
    axes = curve_axes(ax, [3, 1])
    _draw(fit, axes, look)
    return _finished(axes, fit, xlabel, ylabel, ax is None)


def draw_groups(fits: Mapping[Any, FitResult], ax: Any, xlabel: str, ylabel: str) -> Figure:
    axes = curve_axes(ax, [3, 1])
    for label, fit in fits.items():
        _draw(fit, axes, Look(str(label), marks=len(fits) <= _MOST_LABELS and "midpoints"))
    return _finished(axes, fit, xlabel, ylabel, ax is None)


def _draw(fit: FitResult, axes: list[Axes], look: Look) -> None:
    main, network, linearised = axes[0], fit.network, fit.linearised("plot")
    earlier = sum(line.get_gid() == _CURVE for line in main.lines)
    limits = main.get_ylim() if main.has_data() else None
    is_alone = not earlier and look.label is None and look.colour is None
    colour = GROUP_COLOURS[earlier % len(GROUP_COLOURS)] if look.colour is None else look.colour
    label = look.label or (f"fit {earlier + 1}" if earlier else "fit")

    u = _grid(network, linearised)
    x, values = network.axis.to_x(u), network.at_u(u)
    if network.axis.scale == "log":
        ends = np.append(network.axis.to_x(linearised.span), x[0])
        main.plot(ends, np.full(len(ends), np.nan), gid=DOSES)
    seen, marker = values, "" if is_alone else MARKERS[earlier % len(MARKERS)]
    if fit.samples is not None:
        _draw_samples(fit, fit.samples, axes, DATA if is_alone else colour, marker or "o", is_alone)
        seen = np.append(values, fit.samples.y)
    # The marker shows in the legend alone.
    curve: dict[str, Any] = {
        "linewidth": 1.8,
        "zorder": 3,
        "gid": _CURVE,
        "marker": marker,
        "markersize": 4.5,
    }
    main.plot(x, values, color=colour, label=label, markevery=[], **curve)
    low, high = seen.min(), seen.max()
    margin = 0.07 * (high - low) or 0.07 * abs(high) or 1.0
    lower, upper = (np.clip(each, low - 9 * margin, high + 9 * margin) for each in fit.band(x))
    main.fill_between(
        x, lower, upper, color=colour, alpha=0.2, linewidth=0, label="95% band" * is_alone
    )
    if is_alone and 1 < network.units <= 12 and not fit.assessment.verdict.is_approximation:
        _draw_units(main, network, u, values.min())
    if look.marks == "midpoints":
        mark_midpoints(main, fit, x, colour)
    elif isinstance(look.marks, str) or (look.marks and fit.noise != "none"):
        direction = look.marks if isinstance(look.marks, str) else None
        mark_features(main, fit, x, direction, None if is_alone else colour)
    ends = np.array([low - margin, high + margin])
    if limits is not None:
        ends = np.array([min(*limits, ends[0]), max(*limits, ends[1])])
    main.set_ylim(*ends[:: -1 if main.yaxis_inverted() else 1])


def _finished(axes: list[Axes], fit: FitResult, xlabel: str, ylabel: str, is_own: bool) -> Figure:
    """Earlier labels stay, unless the caller gives others. A new figure has room for a legend."""
    main, scale = axes[0], fit.network.axis.scale
    # A curve's label may start with "_", which Matplotlib takes for hidden.
    handles: list[Any] = [line for line in main.lines if line.get_gid() == _CURVE]
    handles += [each for each in main.get_legend_handles_labels()[0] if each not in handles]
    if len(handles) <= _MOST_LABELS + 1:
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if is_own else {}
        labels = [str(each.get_label()) for each in handles]
        legend = main.legend(handles, [""] * len(labels), frameon=False, fontsize="small", **place)
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, parse_math=False, usetex=False)
    share = ", as a share of the trials" * (fit.noise == "binomial")
    style(main, ylabel=(ylabel == "y" and main.get_ylabel()) or ylabel + share)
    style(axes[-1], xlabel=(xlabel == "x" and axes[-1].get_xlabel()) or xlabel)
    for each in axes:
        if scale == "date":
            date_axis(each)
        elif scale == "log":
            dose_axis(each, main)
    return figure_of(main)


def _grid(network: Network, linearised: Linearised) -> Array:
    """Even points, more around each step, and some on the way down to a dose of zero."""
    low, high = linearised.span[:, 0]
    with np.errstate(all="ignore"):
        near = (np.linspace(-8, 8, 33)[:, None] - network.centred.bias) / network.weight
        to_zero = low + np.log(np.linspace(0, 1, 40 * linearised.has_zero[0]))
    return np.unique([*to_zero, *np.linspace(low, high, 600), *near[(near > low) & (near < high)]])


def _draw_samples(
    fit: FitResult, samples: Samples, axes: list[Axes], colour: Any, marker: str, is_alone: bool
) -> None:
    network, set_aside, dots = fit.network, fit.set_aside, {"color": colour, "marker": marker}
    x, y, sigma, step = samples.x, samples.y, samples.noise.sigma, thinned(len(samples)).step
    draw_dots(
        axes[0], x, y, label=("data" if step == 1 else f"data (1 in {step})") * is_alone, **dots
    )
    if len(set_aside):
        rings = {"color": ACCENT, "fillstyle": "none", "markersize": 7, "markeredgewidth": 1}
        draw_dots(axes[0], x[set_aside], y[set_aside], label="set aside" * is_alone, **rings)
    if sigma is not None and len(x) <= 100:
        if fit.noise == "binomial":  # Its sigma holds only the number of trials.
            chance = network.at_u(samples.u).clip(0, 1)
            sigma = sigma * np.sqrt(chance * (1 - chance))
        axes[0].errorbar(x, y, sigma, fmt="none", color=colour, alpha=0.4, linewidth=1)
    for below in axes[1:]:
        below.axhline(0, color=ACCENT if is_alone else DATA, linewidth=0.8)
        draw_dots(below, x, y - network.at_u(samples.u), **dots)
        style(below, ylabel="residual")


def _draw_units(ax: Axes, network: Network, u: Array, floor: float) -> None:
    """Each step alone, standing on the floor of the picture."""
    for unit, (weight, bias, height) in enumerate(zip(*network.centred[:3], strict=True)):
        step = height * sigmoid_derivative(weight * u + bias, 0)
        ax.plot(
            network.axis.to_x(u),
            floor + step - step.min(),
            color=UNIT_COLOURS[unit % len(UNIT_COLOURS)],
            linewidth=1,
            linestyle="--" if unit < len(UNIT_COLOURS) else ":",
            label=f"unit {unit + 1}",
        )
