"""Many fits as the columns of a table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ogive.inference.bands import quantile
from ogive.inference.features import Direction, Estimate, Features
from ogive.results.many import PER_UNIT, BatchResult

Columns = dict[str, NDArray[Any]]

SUMMARY = ("status", "ok", "points", "units", "rmse", "is_approximation")


def columns(
    fits: BatchResult, direction: Direction = None, asked: dict[str, Any] | None = None
) -> Columns:
    """The answers first, beginning with any that were `asked` for; then the fit and its units."""
    table = {"status": fits.status}
    table["warnings"] = fits.by_verdict(
        lambda verdict: "; ".join(caveat.code for caveat in verdict.caveats), object
    )
    table |= with_ends(asked or {}) | answers(fits, direction)
    table |= {name: getattr(fits, name) for name in SUMMARY} | _parameters(fits)
    return {name: column.ravel() for name, column in table.items()}


def answers(fits: BatchResult, direction: Direction) -> Columns:
    """The features and, for doses, the Hill slope."""
    features = fits.features(direction=direction)
    hill = {"hill_slope": _hill_slope(fits, features)} if fits.axis.scale == "log" else {}
    return with_ends(hill | features)


def with_ends(estimates: dict[str, Any]) -> Columns:
    return {
        name + end: values
        for name, estimate in estimates.items()
        for end, values in zip(["", "_lower", "_upper"], estimate, strict=True)
    }


def midpoint_ends(fits: BatchResult) -> Columns:
    """On a logarithmic axis, where value ± error may go below zero."""
    is_log = fits.axis.scale == "log"
    return dict(zip(["lower", "upper"], fits.midpoint_interval(), strict=True)) if is_log else {}


@np.errstate(all="ignore")
def _hill_slope(fits: BatchResult, features: Features) -> Estimate:
    """One unit's weight, signed as the step goes; or that of a unit as steep as the main change."""
    found = 4 * np.array(features.rate) / abs(features.peak.value - features.start.value)
    if fits.weight.shape[-1]:
        slope = fits.weight[..., 0] * np.sign(fits.height[..., 0])
        spread = np.exp(quantile(0.95, fits.freedom) * fits.stderr.weight[..., 0] / slope)
        found = np.where(fits.units == 1, [slope, slope / spread, slope * spread], found)
    return Estimate(*np.where(fits.status == "flat", np.nan, found))


def _parameters(fits: BatchResult) -> Columns:
    """Unless one unit was asked for, a unit's names end in its number."""
    table: Columns = {}
    later, ends = {"noise": fits.noise}, midpoint_ends(fits)
    is_flat = fits.status == "flat"
    names, most = fits.names, fits.height.shape[-1]
    for name in names:
        if name not in PER_UNIT:
            table[name], table[f"{name}_stderr"] = getattr(fits, name), getattr(fits.stderr, name)
    for unit in range(most):
        for name in filter(PER_UNIT.__contains__, names):
            label = f"{name}_{unit + 1}" if most > 1 or fits.is_size_chosen else name
            table[label] = np.array(getattr(fits, name)[..., unit])
            if name != "height":  # A flat curve has no step to place.
                table[label][is_flat] = None
            table[f"{label}_stderr"] = getattr(fits.stderr, name)[..., unit]
            for end, values in ends.items() if name == "midpoint" else ():
                later[f"{label}_{end}"] = np.where(is_flat, np.nan, values[..., unit])
    return table | later
