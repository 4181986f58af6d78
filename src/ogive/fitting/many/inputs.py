"""Checking many curves at the door. A fault in one curve is left for its status to report."""

import dataclasses
import math
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, NDArray

from ogive.fitting import options
from ogive.fitting.inputs import (
    LARGEST_VALUE,
    SIGMA_RATIO,
    ZERO_DOSE,
    read_samples,
    read_sigma,
    read_x,
)
from ogive.kernels.lanes import WIDTH
from ogive.kernels.many.curves import FACTS, HIGH, LOW, ZERO, Curves, Readings
from ogive.model.arrays import Array, as_floats
from ogive.model.axis import Axis, holds_dates
from ogive.solvers.constraints import Constraints
from ogive.solvers.many.crowd import Crowd
from ogive.solvers.solution import Task

# A block is large enough to dwarf Python's share, and small enough for a prompt Ctrl-C.
_BLOCK_CURVES, _BLOCK_VALUES = 24_000, 600_000


@dataclass(frozen=True, eq=False)
class Request:
    """A checked request for many fits. A curve is a row; `x` and `sigma` may have one for all."""

    shape: tuple[int, ...]
    x: NDArray[Any]
    y: NDArray[Any]
    sigma: Array | None
    is_x_shared: bool
    axis: Axis
    limits: dict[str, Any]  # As the user gave them: the keywords of `read_constraints`.
    constraints: Constraints
    units: int | None
    robust: bool
    absolute_sigma: bool

    def __len__(self) -> int:
        return len(self.y)

    def blocks(self, threads: int, pieces: int = 1) -> list[slice]:
        """Rows to take at a time. Work that is slower, or needs more memory, takes pieces."""
        points = self.y.shape[1]
        most = min(_BLOCK_CURVES, _BLOCK_VALUES // points) // pieces
        turns = math.ceil(len(self) / (threads * max(most, 1))) or 1  # Threads finish together.
        size = max(math.ceil(len(self) / (threads * turns)), 20_000 // points, WIDTH)
        return [slice(start, min(start + size, len(self))) for start in range(0, len(self), size)]

    def crowd(self, block: slice, memory: threading.local, is_weighted: bool = True) -> Crowd:
        """Some of the curves, ready for the kernels. Each thread reuses its part of `memory`."""
        x, y = _part(self.x, block), self.y[block]
        sigma = np.ones((1, y.shape[1])) if self.sigma is None else _part(self.sigma, block)
        u = self.axis.to_u(x)
        if self.axis.scale == "log":
            u = np.where((x < 0) | (x > LARGEST_VALUE), np.inf, u)
        elif self.axis.scale == "linear" and not self.is_x_shared:
            u = np.where(u < -LARGEST_VALUE, np.inf, u)
        arrays = [u, y, sigma if is_weighted else np.sign(sigma)]
        if not ((u[:, :-1] <= u[:, 1:]) | np.isnan(u[:, 1:])).all():
            order = np.argsort(u, axis=1, kind="stable")
            arrays = [np.take_along_axis(each, order, axis=1) for each in arrays]
        if len(getattr(memory, "facts", ())) < len(y):  # Fresh pages cost a third of a fit's time.
            memory.samples, memory.facts = (
                np.empty((len(y), 3, y.shape[1])),
                np.zeros((len(y), FACTS)),
            )
        curves = Curves(memory.samples[: len(y)], memory.facts[: len(y)])
        u, y, sigma = (np.require(each, float, ["C", "W", "A"]) for each in arrays)
        crowd = Crowd(
            Readings(u, y, sigma, LARGEST_VALUE, SIGMA_RATIO, ZERO_DOSE), curves, self.constraints
        )
        if not self.is_x_shared:
            curves.facts[:, ZERO] = self._own_origin(curves.facts[:, LOW], curves.facts[:, HIGH])
        return crowd

    def _own_origin(self, low: Array, high: Array) -> Array | float:
        """With x given curve by curve, each has an origin near its data, as it would in `fit`."""
        if self.axis.scale == "date":
            return np.floor(low)
        if not _may_centre(self.limits):
            return 0.0
        return np.where(abs(low) > 4 * (high - low), low, 0.0)

    def task(self, row: int, zero: float) -> Task:
        """One curve as `fit` would pose it, on the axis whose origin lies at u = zero."""
        x, y = _part(self.x, row).ravel(), self.y[row]
        sigma = None if self.sigma is None else _part(self.sigma, row).ravel()
        # Whatever else stands at a gap is no fault.
        is_gap = np.isnan(x) | np.isnan(y) | (sigma is not None and np.isnan(sigma))
        x, y = np.where(is_gap, x[is_gap.argmin()], x), np.where(is_gap, np.nan, y)
        sigma = None if sigma is None else np.where(is_gap, np.nan, sigma)
        samples = read_samples(x, y, sigma, _xscale(self.axis), centred=False)
        axis = Axis(self.axis.scale, float(np.add(self.axis.origin, zero)))
        shift = np.subtract(samples.axis.origin, axis.origin)
        samples = dataclasses.replace(
            samples, axis=axis, u=samples.u + shift, span=tuple(np.add(samples.span, shift))
        )
        constraints = options.read_constraints(axis, **self.limits) if zero else self.constraints
        return Task(samples, self.units, constraints, None, self.robust, self.absolute_sigma)


def read_request(
    x: ArrayLike,
    y: ArrayLike,
    sigma: ArrayLike | None,
    along: int,
    xscale: str,
    limits: dict[str, Any],
    units: int | None,
    loss: str,
    absolute_sigma: bool,
) -> Request:
    """`x` and `sigma` are copied. `y` may still be a view of the user's array."""
    is_plain = type(y) in (np.ndarray, np.memmap) and np.asarray(y).dtype.kind in "fiu"
    y = np.asarray(y) if is_plain else as_floats(y, "y")
    if not y.ndim:
        raise ValueError("y must be an array of curves, not one number")
    along = normalize_axis_index(along, y.ndim)
    if not y.shape[along]:
        raise ValueError(f"the curves have no points: y has shape {y.shape}")

    is_x_shared = np.ndim(x) == 1
    if is_x_shared or holds_dates(x):
        x, scale = read_x(x, xscale)
    else:
        x, scale = as_floats(x, "x"), read_x([], xscale)[1]
    if not x.ndim:
        raise ValueError("x must be an array, not one number")
    x, axis = _as_rows(x, "x", y.shape, along), Axis(scale)
    if is_x_shared:
        if np.isnan(x).all():
            raise ValueError("there is nothing to fit: every x is missing (NaN)")
        if scale == "date" or _may_centre(limits):
            axis = Axis.around(x[~np.isnan(x)], scale)
    if sigma is not None:
        sigma = as_floats(sigma, "sigma")
        if sigma.ndim <= 1:  # It is shared, so a fault in it is not one curve's.
            read_sigma(sigma, np.zeros(sigma.shape))
        sigma = _as_rows(sigma, "sigma", y.shape, along)
    options.check_absolute_sigma(absolute_sigma, sigma)

    constraints = options.read_constraints(axis, **limits)
    if scale == "log":
        options.check_slope(np.nanmin(abs(x), initial=1.0), axis, constraints)
    units = options.read_units(units, constraints)
    options.check_enough_points(y.shape[along], units or 0, constraints)
    y = np.moveaxis(y, along, -1)
    rows = y.reshape(math.prod(y.shape[:-1]), y.shape[-1])
    settings = units, options.is_robust(loss), bool(absolute_sigma)
    return Request(y.shape[:-1], x, rows, sigma, is_x_shared, axis, limits, constraints, *settings)


def _as_rows(values: NDArray[Any], name: str, shape: tuple[int, ...], along: int) -> NDArray[Any]:
    """A copy with a row for each curve, or one row for all."""
    points = shape[along]
    if values.shape == (points,) or not values.ndim:
        return np.full((1, points), values)
    if values.ndim == len(shape) and all(
        size in (1, shape[i]) for i, size in enumerate(values.shape)
    ):
        spread = np.moveaxis(np.broadcast_to(values, shape), along, -1)
        return np.array(spread, order="C").reshape(-1, points)
    raise ValueError(
        f"{name} must have the shape of y, {shape}, or one entry for each of the {points} points "
        f"along axis {along}, but has shape {values.shape}"
        + "; give axis= if the curves run another way"
        * (values.ndim == 1 and len(values) in shape)
    )


def _part(rows: NDArray[Any], block: slice | int) -> NDArray[Any]:
    return rows if len(rows) == 1 else rows[block]


def _may_centre(limits: dict[str, Any]) -> bool:
    return options.may_centre(*(limits[name] for name in ("fixed", "bounds", "offset", "linear")))


def _xscale(axis: Axis) -> str:
    return "log" if axis.scale == "log" else "linear"
