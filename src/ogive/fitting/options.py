"""Checking the options that `fit` and `fit_many` share."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from ogive.model.arrays import Array, as_count, as_floats
from ogive.model.axis import Axis
from ogive.solvers.constraints import FREE, PARAMETERS, UNIT_PARAMETERS, Constraints
from ogive.solvers.curves import LARGEST_VALUE
from ogive.solvers.noise import Noise, RobustNoise

NoiseKind: TypeAlias = Literal["auto", "constant", "proportional", "counts", "correlated", "none"]
Limits: TypeAlias = Mapping[str, Any] | None

MOST_UNITS = 500

_NOISES = get_args(NoiseKind)
_FLAG = bool | np.bool_
_LOSSES = {"squared": Noise, "robust": RobustNoise}
_DIRECTIONS = {None: 0, "increasing": 1, "decreasing": -1}


def read_flag(value: Any, name: str) -> bool:
    if not isinstance(value, _FLAG):
        advice = f'; fixed={{"{name}": value}} sets its value' if name == "offset" else ""
        raise TypeError(f"{name} must be True or False, not {value!r:.40}{advice}")
    return bool(value)


def read_noise(
    kind: str, sigma: ArrayLike | None, absolute_sigma: bool, trials: ArrayLike | None, loss: str
) -> Noise:
    """All that is said about the noise. Its arrays are checked against y later."""
    if not isinstance(kind, str) or kind not in _NOISES:
        advice = "; for standard deviations, give sigma" * (not isinstance(kind, str))
        raise ValueError(f"noise must be one of {', '.join(_NOISES)}, not {kind!r:.40}{advice}")
    if not isinstance(loss, str) or loss not in _LOSSES:
        raise ValueError(f'loss must be "squared" or "robust", not {loss!r:.40}')
    if read_flag(absolute_sigma, "absolute_sigma") and sigma is None:
        raise ValueError("absolute_sigma=True needs sigma")
    if sigma is not None and kind not in ("auto", "constant", "correlated"):
        raise ValueError(f'sigma and noise="{kind}" both say how large the noise is: give one')
    if absolute_sigma and kind == "correlated":
        raise ValueError('noise="correlated" takes its size from the data: drop absolute_sigma')
    if trials is None:
        return _LOSSES[loss](
            None if sigma is None else as_floats(sigma, "sigma"), bool(absolute_sigma), kind
        )
    if sigma is not None or kind != "auto":
        raise ValueError("trials makes the noise binomial, so it takes neither sigma nor noise")
    counts = as_floats(trials, "trials")
    if (counts < 0).any() or (counts > 1e12).any() or (abs(counts - counts.round()) > 1e-6).any():
        raise ValueError("trials must be counts: whole numbers from 0 to 1e12")
    # A share of n trials has the weight of a mean of n. With no trials, there is no sample.
    return _LOSSES[loss](np.where(counts > 0, counts, np.nan) ** -0.5, False, "binomial")


def may_centre(fixed: Limits, bounds: Limits, offset: bool, linear: bool) -> bool:
    """Whether the origin may move. A limit on a value at x = 0 keeps it there."""
    names = {*_named(fixed, "fixed"), *_named(bounds, "bounds")}
    return "bias" not in names and not (linear and ("offset" in names or not offset))


def read_constraints(
    axis: Axis, fixed: Limits, bounds: Limits, offset: bool, linear: bool, monotone: str | None
) -> Constraints:
    """The limits, converted to the variable that the units see."""
    if not (monotone is None or isinstance(monotone, str)) or monotone not in _DIRECTIONS:
        raise ValueError(f'monotone must be "increasing" or "decreasing", not {monotone!r:.40}')
    if not (_named(fixed, "fixed") or _named(bounds, "bounds") or monotone) and offset is True:
        return FREE[read_flag(linear, "linear")]
    given = [_read_bounds(axis, *entry) for entry in _named(bounds, "bounds").items()]
    given += [_read_fixed(axis, *entry) for entry in _named(fixed, "fixed").items()]
    if not read_flag(offset, "offset"):
        given.append(("offset", np.zeros(2)))
    listed = {
        limit.shape[1] for name, limit in given if limit.ndim == 2 and name in UNIT_PARAMETERS
    }
    if len(listed) > 1:
        raise ValueError(f"fixed and bounds list different numbers of units: {sorted(listed)}")

    limits: dict[str, Array] = {}
    for name, limit in given:
        if name not in UNIT_PARAMETERS and limit.size != 2:
            raise ValueError(f"there is one {name}, but {limit.size // 2} limits are given for it")
        lower, upper = limit.reshape(2, -1)
        if name in limits:
            lower, upper = np.maximum(lower, limits[name][0]), np.minimum(upper, limits[name][1])
        if (lower > upper).any() or np.isposinf(lower).any() or np.isneginf(upper).any():
            raise ValueError(f"the limits on {name} contradict each other: no value meets them")
        if np.isfinite([lower, upper]).any():
            limits[name] = np.array([lower, upper])
    linear = read_flag(linear, "linear")
    constraints = Constraints(limits, linear, _DIRECTIONS[monotone], min(listed, default=None))
    if limits:
        _check_possible(constraints)
    return constraints


def read_units(
    units: int | None, constraints: Constraints, start_units: int | None = None
) -> int | None:
    """The size that the options ask for, if any does."""
    if units is not None:
        units = as_count(units, "units")
    asked = {"units": units, "fixed or bounds": constraints.listed_units, "start": start_units}
    sizes = set(asked.values()) - {None}
    if len(sizes) > 1:
        listed = ", ".join(f"{size} in {name}" for name, size in asked.items() if size is not None)
        raise ValueError(f"the options disagree on the number of units: {listed}")
    size = sizes.pop() if sizes else None
    if size is not None and size > MOST_UNITS:
        raise ValueError(f"units must be at most {MOST_UNITS}, not {size}")
    return size


def check_trials(noise: Noise, **options: Any) -> None:
    for name, value in options.items():
        if value and noise.kind == "binomial":
            raise ValueError(f"{name} cannot be used with trials, whose curve stays within 0 and 1")


def check_enough_points(points: int, units: int, constraints: Constraints) -> None:
    parameters = constraints.free_count(units)
    if parameters > points:
        what = "1 unit has" if units == 1 else f"{units} units have"
        raise ValueError(
            f"{what} {parameters} free parameters, but there are only {points} points; "
            "use fewer units or more points"
        )


def check_slope(least_x: Any, axis: Axis, constraints: Constraints) -> None:
    if constraints.linear and axis.scale == "log" and least_x == 0:
        raise ValueError(
            'linear=True cannot be used with xscale="log" and x = 0: log(0) is infinite'
        )


def _named(limits: Limits, option: str) -> Mapping[str, Any]:
    if limits is None:
        return {}
    if not isinstance(limits, Mapping):
        raise TypeError(f"{option} must be a dict by parameter name, not {limits!r:.40}")
    for name in limits:
        if name not in PARAMETERS:
            raise ValueError(f"{option} takes {', '.join(PARAMETERS)}, not {name!r:.40}")
    return limits


def _read_fixed(axis: Axis, name: str, value: Any) -> tuple[str, Array]:
    values = _to_axis(axis, name, value)
    if values.ndim > 1 or (abs(values) > LARGEST_VALUE).any():
        raise ValueError(
            f"fixed[{name!r}] must be a number below {LARGEST_VALUE:g}, or a list of them by unit"
        )
    return name, np.array([np.fmax(values, -np.inf), np.fmin(values, np.inf)])


def _read_bounds(axis: Axis, name: str, value: Any) -> tuple[str, Array]:
    """One (low, high) for all units, whose ends may be lists, or a list of such pairs."""
    try:
        is_list_of_pairs = isinstance(value, list) and any(
            isinstance(each, tuple | list) for each in value
        )
        pairs = [each or (None, None) for each in value] if is_list_of_pairs else None
        low, high = zip(*pairs, strict=True) if pairs else value
    except (TypeError, ValueError):
        raise ValueError(
            f"bounds[{name!r}] must be (low, high), or a list of one for each unit"
        ) from None
    lower, upper = np.broadcast_arrays(_to_axis(axis, name, low), _to_axis(axis, name, high))
    if lower.ndim > 1:
        raise ValueError(f"bounds[{name!r}] must be (low, high), or a list of one for each unit")
    limits = np.array([np.fmax(lower, -np.inf), np.fmin(upper, np.inf)])
    limits = np.where(abs(limits) > LARGEST_VALUE, np.copysign(np.inf, limits), limits)
    if name in ("midpoint", "width"):
        # These are derived by a division, whose rounding must not carry them past a bound.
        margin = 4e-15 * np.nan_to_num(abs(limits) + (axis.scale == "log"), posinf=0.0)
        inner = np.array([limits[0] + margin[0], limits[1] - margin[1]])
        limits = np.where(inner[0] < inner[1], inner, limits)
    return name, limits


def _to_axis(axis: Axis, name: str, value: Any) -> Array:
    """Numbers in u, with NaN for None."""
    if value is None:
        return np.array(np.nan)
    if name == "midpoint":
        if axis.scale == "log" and (as_floats(value, name) < 0).any():
            raise ValueError('with xscale="log", a midpoint cannot be negative')
        if axis.scale == "date" and np.asarray(value).dtype.kind in "iuf":
            raise TypeError(f"x holds dates, so a midpoint must be a date too, not {value!r:.40}")
        return axis.to_u(value)
    values = as_floats(value, name)
    is_duration = any(isinstance(each, timedelta | np.timedelta64) for each in np.ravel(value))
    return values / 86400 if is_duration and axis.scale == "date" else values


def _check_possible(constraints: Constraints) -> None:
    units = constraints.listed_units or 1
    if "slope" in constraints.limits and not constraints.linear:
        raise ValueError(
            "a limit on the baseline's slope needs linear=True; a Hill slope is weight"
        )
    if (constraints.of("width", units)[1] <= 0).any():
        raise ValueError("width must be positive; a falling step has a negative height")
    if (constraints.is_anchored(units) & np.isfinite(constraints.of("midpoint", units))).any():
        raise ValueError("bias and midpoint both place a unit: limit only one of them")
    if not constraints.can_be_met(units):
        raise ValueError(
            "no curve meets the limits: check that weight is not 0 and agrees with width, "
            "and that height and slope agree with monotone"
        )
