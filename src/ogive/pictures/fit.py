"""The picture of a fit with one input."""

from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ogive.model.arrays import Array
from ogive.model.calculus import sigmoid_derivative
from ogive.network import Network
from ogive.pictures.canvas import curve_axes, draw_dots, figure_of, style, thinned
from ogive.pictures.colours import ACCENT, CURVE, DATA, UNIT_COLOURS
from ogive.results.fit import FitResult
from ogive.solvers.samples import Samples


def draw_fit(fit: FitResult, ax: Any, xlabel: str, ylabel: str) -> Figure:
    """Draw on a new figure, on one Axes, or on a pair whose second takes the residuals."""
    network, samples, axes = fit.network, fit.samples, curve_axes(ax, [3, 1])
    main = axes[0]
    u = _grid(network, samples)
    x, values = network.axis.to_x(u), network.at_u(u)
    seen = [values]
    if samples is not None:
        seen.append(_draw_samples(fit, samples, axes))
    main.plot(x, values, color=CURVE, linewidth=1.8, label="fit", zorder=3)
    lower, upper = fit.band(x)
    low, high = min(each.min() for each in seen), max(each.max() for each in seen)
    margin = 0.07 * (high - low) or 0.07 * abs(high) or 1.0
    lower, upper = (np.clip(each, low - 9 * margin, high + 9 * margin) for each in (lower, upper))
    main.fill_between(x, lower, upper, color=CURVE, alpha=0.2, linewidth=0, label="95% band")
    if 1 < network.units <= 12 and not fit.assessment.verdict.is_approximation:
        _draw_units(main, network, u, values.min())
    main.set_ylim(low - margin, high + margin)
    main.legend(frameon=False, fontsize="small")
    style(main, ylabel=ylabel)
    style(axes[-1], xlabel=xlabel)
    for each in axes:
        _scale_axis(each, network, x)
    return figure_of(main)


def _grid(network: Network, samples: Samples | None) -> Array:
    """Even points, and more around each step."""
    assert network.domain is not None
    low, high = samples.span if samples else network.axis.to_u(np.array(network.domain))
    low = low if np.isfinite(low) else high - 15  # The doses themselves were not saved.
    with np.errstate(all="ignore"):
        near = (np.linspace(-8, 8, 33)[:, None] - network.centred.bias) / network.weight
    return np.union1d(np.linspace(low, high, 600), near[(near > low) & (near < high)])


def _draw_samples(fit: FitResult, samples: Samples, axes: list[Axes]) -> Array:
    network, set_aside = fit.network, fit.set_aside
    x, y, sigma, step = samples.x, samples.y, samples.noise.sigma, thinned(len(samples)).step
    draw_dots(axes[0], x, y, label="data" if step == 1 else f"data (1 in {step})")
    if len(set_aside):
        rings = {"color": ACCENT, "fillstyle": "none", "markersize": 7, "markeredgewidth": 1}
        draw_dots(axes[0], x[set_aside], y[set_aside], label="set aside", **rings)
    if sigma is not None and len(x) <= 100:
        if fit.noise == "binomial":  # Its sigma holds only the number of trials.
            chance = network.at_u(samples.u).clip(0, 1)
            sigma = sigma * np.sqrt(chance * (1 - chance))
        axes[0].errorbar(x, y, sigma, fmt="none", color=DATA, alpha=0.4, linewidth=1)
    for below in axes[1:]:
        below.axhline(0, color=ACCENT, linewidth=0.8)
        draw_dots(below, x, y - network.at_u(samples.u))
        style(below, ylabel="residual")
    return y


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


def _scale_axis(ax: Axes, network: Network, x: Any) -> None:
    assert network.domain is not None
    if network.axis.scale == "date":
        locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif network.axis.scale == "log" and network.domain[0] == 0:
        # A short linear stretch makes room for the dose of zero.
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(x[0])), linscale=0.6)
        ax.set_xlim(-0.3 * ax.xaxis.get_transform().linthresh, 1.5 * x[-1])  # type: ignore[attr-defined]
    elif network.axis.scale == "log":
        ax.set_xscale("log")
