"""The verb for many curves."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, NDArray

from ogive.fitting import options
from ogive.fitting.fits import Fits
from ogive.fitting.inputs import read_sigma, read_x, shares
from ogive.model.arrays import Array, as_count, as_floats, finite_floats
from ogive.model.axis import Axis, Scale, holds_dates
from ogive.solvers.constraints import Constraints
from ogive.solvers.many.batch import Batch, solve_batch
from ogive.threads import core_count


def fit_many(
    x: ArrayLike,
    y: ArrayLike,
    units: int | None = None,
    *,
    axis: int = -1,
    threads: int | None = None,
    noise: options.NoiseKind = "auto",
    trials: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    offset: bool = True,
    linear: bool = False,
    fixed: options.Limits = None,
    bounds: options.Limits = None,
    monotone: Literal["increasing", "decreasing"] | None = None,
    loss: Literal["squared", "robust"] = "squared",
    xscale: Literal["linear", "log"] = "linear",
    absolute_sigma: bool = False,
    max_units: int | None = None,
    flat: float | None = None,
    progress: Callable[[int], object] | None = None,
) -> Fits:
    """Fit each of many curves, as `fit` does one. No starting guess is needed.

    A curve that cannot be fitted gets a status that says why, and NaN for its numbers. Its result
    does not depend on the other curves or on the number of threads.

    Parameters
    ----------
    x : numbers or dates, one for each point of a curve; or an array in the shape of y.
    y : an array of any shape, with NaN at gaps.
    units : the number of sigmoids. By default, for each curve as many as its data support.
    axis : the axis of y along which a curve runs.
    threads : by default, one for each core.
    sigma, trials : one number, one for each point of a curve, or an array in the shape of y.
    noise, offset, linear, fixed, bounds, monotone, loss, xscale, absolute_sigma : as in `fit`.
    max_units : a limit on the size that is chosen. The arrays of the result have this many columns.
    flat : a curve whose range is at most this is flat. By default so is one that only flickers in
        its last digit, such as 0.085, 0.086, 0.085.
    progress : called now and then with the number of curves finished since the last call.

    Raises
    ------
    ValueError, TypeError
        For input that is bad for all curves, with the cause.

    Examples
    --------
    >>> x = np.linspace(0, 10, 12)
    >>> y = 1 / (1 + np.exp(np.array([[3.0], [6.0], [np.nan]]) - x))
    >>> fits = fit_many(x, y, 1)
    >>> fits.midpoint[:, 0].round(6), fits.ok
    (array([ 3.,  6., nan]), array([ True,  True, False]))
    """
    y, along = _read_y(y, axis)
    is_x_shared, (x, scale) = np.ndim(x) == 1, _read_x(x, xscale)
    x, x_axis = _as_rows(x, "x", y.shape, along), Axis(scale)
    is_centred = scale == "date" or options.may_centre(fixed, bounds, offset, linear)
    if is_x_shared and np.isnan(x).all():
        raise ValueError("there is nothing to fit: every x is missing (NaN)")
    if is_x_shared and is_centred:
        x_axis = Axis.around(x[~np.isnan(x)], scale)

    def sigma_rows(values: Array) -> Array:
        if values.ndim <= 1:  # It is shared, so a fault in it is not one curve's.
            read_sigma(values, np.zeros(values.shape))
        return _as_rows(values, scatter.given_as, y.shape, along)

    scatter = options.read_noise(noise, sigma, absolute_sigma, trials, loss)
    scatter = scatter.mapped(sigma_rows)
    options.check_trials(scatter, linear=linear)
    constraints = options.read_constraints(x_axis, fixed, bounds, offset, linear, monotone)
    if scale == "log":
        options.check_slope(np.nanmin(abs(x), initial=1.0), x_axis, constraints)
    units = options.read_units(units, constraints)
    options.check_enough_points(y.shape[along], units or 0, constraints)
    threads = core_count() if threads is None else as_count(threads, "threads", 1)
    if max_units is not None:
        max_units = options.read_units(as_count(max_units, "max_units"), Constraints())
    if flat is not None and (finite_floats(flat, "flat").ndim or flat < 0):
        raise ValueError(f"flat must be a range of y, 0 or more, not {flat!r:.40}")

    curves = np.moveaxis(y, along, -1)
    source = curves.reshape(math.prod(curves.shape[:-1]), y.shape[along])
    if trials is not None and scatter.sigma is not None:
        source = shares(source, scatter.sigma)
    rows = np.empty(source.shape, source.dtype)  # Statistics come later, when y may have changed.
    has_own_origins = is_centred and not is_x_shared
    batch = Batch(x, rows, scatter, x_axis, has_own_origins, constraints, units, max_units, flat)
    outcome = solve_batch(batch, source, threads, progress or (lambda count: None))
    return Fits(curves.shape[:-1], batch, outcome, threads)


def _read_y(y: ArrayLike, axis: int) -> tuple[NDArray[Any], int]:
    """A plain array keeps its type, which may take half the memory."""
    is_plain = type(y) in (np.ndarray, np.memmap) and np.asarray(y).dtype.kind in "fiu"
    y = np.asarray(y) if is_plain else as_floats(y, "y")
    if not y.ndim:
        raise ValueError("y must be an array of curves, not one number")
    along = normalize_axis_index(axis, y.ndim)
    if not y.shape[along]:
        raise ValueError(f"the curves have no points: y has shape {y.shape}")
    return y, along


def _read_x(x: ArrayLike, xscale: str) -> tuple[NDArray[Any], Scale]:
    """A fault in one curve's own x is left for its status to report."""
    if not np.ndim(x):
        raise ValueError("x must be an array, not one number")
    if np.ndim(x) == 1 or holds_dates(x):
        return read_x(x, xscale)
    return as_floats(x, "x"), read_x([], xscale)[1]


def _as_rows(values: NDArray[Any], name: str, shape: tuple[int, ...], along: int) -> NDArray[Any]:
    """A copy with a row for each curve, or one row for all."""
    points = shape[along]
    if values.shape == (points,) or not values.ndim:
        return np.full((1, points), values)
    if values.ndim == len(shape) and all(n in (1, shape[i]) for i, n in enumerate(values.shape)):
        spread = np.moveaxis(np.broadcast_to(values, shape), along, -1)
        return np.array(spread, order="C").reshape(-1, points)
    raise ValueError(
        f"{name} must have the shape of y, {shape}, or one entry for each of the {points} points "
        f"along axis {along}, but has shape {values.shape}"
        + "; give axis= if the curves run another way"
        * (values.ndim == 1 and len(values) in shape)
    )
