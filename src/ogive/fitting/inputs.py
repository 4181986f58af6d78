"""Checking a user's data, once, at the door."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ogive.model.arrays import Array, as_floats
from ogive.model.axis import Axis, Scale, as_dates, holds_dates
from ogive.model.names import in_columns, names_of
from ogive.solvers.curves import LARGEST_VALUE, SIGMA_RATIO
from ogive.solvers.noise import Noise
from ogive.solvers.samples import Samples, gaps_of

_PLAIN = Noise()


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
    # One product clears most arrays.
    if not np.vdot(array, array) < LARGEST_VALUE**2 and (abs(array) > LARGEST_VALUE).any():
        index = np.argwhere(np.atleast_1d(abs(array)) > LARGEST_VALUE)[0]
        value = np.atleast_1d(array)[tuple(index)]
        if np.isinf(value):
            raise ValueError(f"{name}{index.tolist()} is infinite; mark a missing value with NaN")
        raise ValueError(f"{name}{index.tolist()} is {value:g}; rescale it below {LARGEST_VALUE:g}")
    return array


def shares(successes: Array, sigma: Array) -> Array:
    """Of the trials that a binomial sigma stands for. An impossible count gives infinity."""
    trials = np.round(sigma**-2.0)
    is_wrong = (successes < 0) | (successes > trials) | (abs(successes - successes.round()) > 1e-6)
    return np.where(is_wrong, np.inf, successes / trials)


def read_sigma(sigma: Array, y: Array, name: str = "sigma") -> Array:
    """A standard deviation for each y."""
    values = read_values(_as_column(sigma), "sigma")
    try:
        values = np.broadcast_to(values, y.shape)
    except ValueError:
        shapes = f"y has shape {y.shape} and {name} {values.shape}"
        raise ValueError(f"{name} must be one number or one for each y, but {shapes}") from None
    used = values[~np.isnan(y)]
    if (used <= 0).any():
        raise ValueError(f"sigma must be positive, but holds {np.nanmin(used):g}")
    if np.fmax.reduce(used, initial=0) > SIGMA_RATIO * np.fmin.reduce(used, initial=LARGEST_VALUE):
        raise ValueError(f"sigma spans more than a factor of {SIGMA_RATIO:g}")
    return values


def read_samples(
    x: ArrayLike,
    y: ArrayLike,
    noise: Noise = _PLAIN,
    xscale: str = "linear",
    centred: bool = True,
    names: tuple[str, ...] = (),
) -> Samples:
    """Copies of the rows without gaps. Unless `centred`, the origin of a number axis stays at 0.

    Named columns keep their names. `names` picks and orders them, or names columns that have none.
    """
    is_series = hasattr(x, "iloc") and np.ndim(x) == 1  # Its labels are those of rows.
    if not is_series and len(own := names_of(x)) > 1:
        x = in_columns(x, names := names or own)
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
    noise = noise.mapped(partial(read_sigma, y=y, name=noise.given_as))
    if noise.kind == "binomial" and noise.sigma is not None:
        successes, y = y, shares(y, noise.sigma)
        for row in np.flatnonzero(np.isinf(y)):
            raise ValueError(
                f"with trials, y counts successes: whole numbers from 0 to the trials, "
                f"but y[{row}] is {successes[row]:g} of {noise.sigma[row] ** -2:g}"
            )
    is_gap = gaps_of(x, y, noise)
    if (gaps := np.count_nonzero(is_gap)) == len(y):
        raise ValueError(f"there is nothing to fit: all {len(y)} rows have a missing value (NaN)")
    present = x[~is_gap] if gaps else x
    if scale == "log" and not present.any():
        raise ValueError('xscale="log" needs some x above 0')
    axis = Axis.around(present, scale) if centred or scale == "date" else Axis(scale)
    if x.shape[1:] == (len(names),):
        axis = replace(axis, names=names)
    if x.ndim == 2:
        is_switch = ((present == present.min(axis=0)) != (present == present.max(axis=0))).all(0)
        axis = replace(axis, switches=tuple(np.flatnonzero(is_switch).tolist()))
    samples = Samples.of(axis, x, y, noise, is_gap)
    for name, (low, high) in ("x", samples.span), ("y", samples.y_span):
        is_tiny = (high > low) & (high - low < 1 / LARGEST_VALUE)
        if is_tiny is not False and np.any(is_tiny):
            raise ValueError(f"the range of {name} is below {1 / LARGEST_VALUE:g}; rescale it")
    return samples


def _as_column(array: NDArray[Any]) -> NDArray[Any]:
    return array[:, 0] if array.shape[1:] == (1,) else array
