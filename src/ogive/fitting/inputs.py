"""Checking a user's data, once, at the door."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ogive.model.arrays import Array, as_floats
from ogive.model.axis import Axis, Scale, as_dates, holds_dates
from ogive.solvers.samples import Samples

LARGEST_VALUE = 1e150
"""Squares of the data must not overflow."""

_SMALLEST_RANGE = 1e-150
SIGMA_RATIO = 1e90  # Beyond this, weights underflow.
# How far below the other doses a dose of zero is put, in spans: every unit is flat there.
ZERO_DOSE = 1e7


def read_x(x: ArrayLike, xscale: str) -> tuple[NDArray[Any], Scale]:
    """x as numbers or dates, and the scale of its axis."""
    if xscale not in ("linear", "log"):
        raise ValueError(f'xscale must be "linear" or "log", not {xscale!r:.40}')
    if holds_dates(x):
        if xscale == "log":
            raise ValueError('xscale="log" cannot be used with dates')
        return as_dates(x), "date"
    values = read_values(x, "x")
    if xscale == "log" and (values < 0).any():
        raise ValueError(f'xscale="log" needs x of 0 or more, but x holds {np.nanmin(values):g}')
    return values, "log" if xscale == "log" else "linear"


def read_values(values: ArrayLike, name: str) -> Array:
    """Numbers that may have gaps, but are not infinite."""
    array = as_floats(values, name)
    if (
        max(np.fmax.reduce(array, None, initial=0), -np.fmin.reduce(array, None, initial=0))
        > LARGEST_VALUE
    ):
        index = np.argwhere(np.atleast_1d(abs(array)) > LARGEST_VALUE)[0]
        value = np.atleast_1d(array)[tuple(index)]
        if np.isinf(value):
            raise ValueError(f"{name}{index.tolist()} is infinite; mark a missing value with NaN")
        raise ValueError(f"{name}{index.tolist()} is {value:g}; rescale it below {LARGEST_VALUE:g}")
    return array


def read_sigma(sigma: ArrayLike, y: Array) -> Array:
    """A standard deviation for each y."""
    values = read_values(sigma, "sigma")
    try:
        values = np.broadcast_to(values, y.shape)
    except ValueError:
        shapes = f"y has shape {y.shape} and sigma {values.shape}"
        raise ValueError(f"sigma must be one number or one for each y, but {shapes}") from None
    used = values[~np.isnan(y)]
    if (used <= 0).any():
        raise ValueError(f"sigma must be positive, but holds {np.nanmin(used):g}")
    if np.fmax.reduce(used, initial=0) > SIGMA_RATIO * np.fmin.reduce(used, initial=LARGEST_VALUE):
        raise ValueError(f"sigma spans more than a factor of {SIGMA_RATIO:g}")
    return values


def read_samples(
    x: ArrayLike, y: ArrayLike, sigma: ArrayLike | None, xscale: str, centred: bool = True
) -> Samples:
    """Copies of the rows without gaps. Unless `centred`, the origin of a number axis stays at 0."""
    x, scale = read_x(x, xscale)
    x, y = _as_column(x), _as_column(read_values(y, "y"))
    if y.ndim != 1:
        advice = "; for replicates repeat x and flatten y, or use ogive.fit_many for several curves"
        raise ValueError(
            f"y must be a list of values, but has shape {y.shape}{advice * (y.ndim > 1)}"
        )
    if x.ndim not in (1, 2) or x.shape[1:] == (0,):
        raise ValueError(f"x must have shape (points,) or (points, inputs), not {x.shape}")
    if x.ndim == 2 and scale != "linear":
        raise ValueError("several inputs must be plain numbers: take logarithms or days yourself")
    if len(x) != len(y):
        raise ValueError(f"x and y must have the same length, but x has {len(x)} and y {len(y)}")
    if not len(y):
        raise ValueError("x and y are empty")
    if sigma is not None:
        sigma = read_sigma(_as_column(as_floats(sigma, "sigma")), y)

    gaps = np.isnan(y) | (np.isnan(x) if x.ndim == 1 else np.isnan(x).any(axis=1))
    if sigma is not None:
        gaps |= np.isnan(sigma)
    kept = ~gaps if gaps.any() else None
    if kept is not None and not kept.any():
        raise ValueError(f"there is nothing to fit: all {len(y)} rows have a missing value (NaN)")
    x, y = _rows(x, kept), _rows(y, kept)

    ends = np.array([x.min(axis=0), x.max(axis=0)])
    axis = Axis(scale)
    if centred or scale == "date":
        axis = Axis.around(x if scale == "log" else ends, scale)
    u, span = axis.to_u(x), axis.to_u(ends)
    if scale == "log" and ends[0] == 0:
        if ends[1] == 0:
            raise ValueError('xscale="log" needs some x above 0')
        span[0] = u[x > 0].min()
        u[x == 0] = span[0] - ZERO_DOSE * (span[1] - span[0] or 1.0)
    for name, extent in ("x", span[1] - span[0]), ("y", y.max() - y.min()):
        if np.any((extent > 0) & (extent < _SMALLEST_RANGE)):
            raise ValueError(f"the range of {name} is below {_SMALLEST_RANGE:g}; rescale it")
    sigma = None if sigma is None else _rows(sigma, kept)
    return Samples(axis, u, y, sigma, _pair(ends), _pair(span), kept)


def _as_column(array: NDArray[Any]) -> NDArray[Any]:
    return array[:, 0] if array.shape[1:] == (1,) else array


def _rows(array: NDArray[Any], kept: NDArray[np.bool_] | None) -> NDArray[Any]:
    return np.array(array, order="C") if kept is None else np.ascontiguousarray(array[kept])


def _pair(ends: NDArray[Any]) -> tuple[Any, Any]:
    low, high = ends.tolist() if ends.ndim == 1 and ends.dtype.kind == "f" else ends
    return low, high
