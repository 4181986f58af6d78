"""The verb for many curves."""

import dataclasses
import functools
import threading
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ogive.fitting import options
from ogive.fitting.inputs import LARGEST_VALUE
from ogive.fitting.many.found import BAD_VALUES, FLAT, NO_DATA, TOO_FEW_POINTS, Found
from ogive.fitting.many.inputs import Request, read_request
from ogive.fitting.many.result import Fits
from ogive.kernels.many.curves import (
    FIRST_PLACE,
    HIGH,
    LEAST,
    LOW,
    MOST,
    PLACES,
    POINTS,
    SCALE,
    ZERO,
)
from ogive.kernels.rules import RUNNING
from ogive.model.arrays import Array, as_count, finite_floats
from ogive.solvers.constraints import Constraints
from ogive.solvers.many.crowd import Candidates, Crowd, Rows
from ogive.solvers.many.rounds import robust_fits
from ogive.solvers.many.search import MOST_UNITS, best_of_size
from ogive.solvers.many.size import choose_sizes
from ogive.solvers.single.solve import solve
from ogive.threads import core_count, in_threads

_LONGEST = 5000  # Points. The single-curve solver condenses longer curves.


def fit_many(
    x: ArrayLike,
    y: ArrayLike,
    units: int | None = None,
    *,
    axis: int = -1,
    threads: int | None = None,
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
    sigma : one number, one for each point of a curve, or an array in the shape of y.
    offset, linear, fixed, bounds, monotone, loss, xscale, absolute_sigma : as in `fit`.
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
    limits: dict[str, Any] = {"fixed": fixed, "bounds": bounds, "offset": offset, "linear": linear}
    limits |= {"monotone": monotone}
    given = read_request(x, y, sigma, axis, xscale, limits, units, loss, absolute_sigma)
    threads = core_count() if threads is None else as_count(threads, "threads", 1)
    if max_units is not None:
        max_units = options.read_units(as_count(max_units, "max_units"), Constraints())
    if flat is not None and (finite_floats(flat, "flat").ndim or flat < 0):
        raise ValueError(f"flat must be a range of y, 0 or more, not {flat!r:.40}")

    job = _Job(given, max_units, flat)
    report, left = progress or (lambda count: None), []

    def collect(outcome: tuple[int, list[int]]) -> None:
        report(outcome[0])
        left.extend(outcome[1])

    pieces = 6 if given.units is None else max(given.units - 1, 1) ** 2
    pieces *= 3 if given.robust else 1
    in_threads(job.fit_block, given.blocks(threads, pieces), threads, collect)
    for row in left:
        job.fit_alone(row)
        report(1)
    found = job.found
    width = max_units if given.units is None else given.units
    found.finish(int(found.units.max(initial=0)) if width is None else width)
    return Fits(job.request, found, threads)


class _Job:
    """Fits go to the lanes where those suit them, and else to the single-curve solver."""

    def __init__(self, given: Request, max_units: int | None, flat: float | None) -> None:
        # The statistics come later, and must not see changes to the user's array.
        self.source = given.y
        self.request = dataclasses.replace(given, y=np.empty(given.y.shape, given.y.dtype))
        self.max_units, self.flat, self.memory = max_units, flat, threading.local()
        width = MOST_UNITS if given.units is None else given.units
        self.found = Found(len(given), width, given.constraints)

    @np.errstate(all="ignore")  # The numbers of a bad curve may be anything.
    def fit_block(self, block: slice) -> tuple[int, list[int]]:
        """Returns the number of curves finished, and the rows that are left to be fitted alone."""
        request, found = self.request, self.found
        request.y[block] = self.source[block]
        crowd = request.crowd(block, self.memory)
        facts, code = crowd.facts, self._first_codes(crowd)
        is_flat = (code == RUNNING) & self._is_flat(facts, request.y[block])
        found.clear(block, np.where(is_flat, FLAT, code), facts[:, ZERO])
        is_left = code == RUNNING
        suits = is_left & (facts[:, POINTS] <= _LONGEST) & ((request.units or 0) <= MOST_UNITS)
        rows, search = np.flatnonzero(suits), functools.partial(self._search, crowd, is_flat)
        is_chosen = request.units is None
        for fits in robust_fits(crowd, rows, search, is_chosen) if request.robust else search(rows):
            is_sound = _is_sound(crowd, fits)
            fits = fits if is_sound.all() else fits.at(np.flatnonzero(is_sound))
            found.keep(block.start, fits, crowd.midpoints(fits))
            is_left[fits.rows] = False
            is_flat[fits.rows] |= self._is_level(fits.units)
        found.code[block][is_flat] = FLAT
        left = block.start + np.flatnonzero(is_left)
        return len(code) - len(left), left.tolist()

    @np.errstate(all="raise", under="ignore")
    def fit_alone(self, row: int) -> None:
        found, was_flat = self.found, self.found.code[row] == FLAT
        try:
            task = self.request.task(row, found.zero[row])
            if was_flat and self._may_be_level:
                task = dataclasses.replace(task, units=0)
            solution, most = solve(task), self.max_units
            if task.units is None and most is not None and solution.network.units > most:
                solution = solve(dataclasses.replace(task, units=most))
            is_in_range = abs(solution.network.at_u(task.samples.u)).max() <= 10 * LARGEST_VALUE
        except (ValueError, ArithmeticError):
            is_in_range = False
        if not is_in_range:  # Of floats, perhaps because of a limit that is far from the data.
            found.code[row] = BAD_VALUES
            return
        found.keep_solution(row, solution)
        if was_flat or self._is_level(solution.network.units):
            found.code[row] = FLAT

    def _search(self, crowd: Crowd, is_flat: NDArray[np.bool_], rows: Rows) -> list[Candidates]:
        if not len(rows):
            return []
        if self.request.units is not None:
            return [best_of_size(crowd, rows, self.request.units)]
        is_level = is_flat[rows] & self._may_be_level
        level = best_of_size(crowd, rows[is_level], 0)
        return [level, *choose_sizes(crowd, rows[~is_level], self.max_units)]

    @property
    def _may_be_level(self) -> bool:
        """Whether a flat curve is to be fitted by its baseline alone."""
        return self.request.units is None and "offset" not in self.request.constraints.limits

    def _is_level(self, units: int) -> bool:
        """Whether a fit of this size says that the data have no trend."""
        request = self.request
        is_choice = request.units is None and self.max_units != 0
        return is_choice and not units and not request.constraints.linear

    def _first_codes(self, crowd: Crowd) -> NDArray[np.int8]:
        facts, units = crowd.facts, self.request.units or 0
        points, needs_span = facts[:, POINTS], bool(units or crowd.constraints.linear)
        code = np.full(len(facts), RUNNING, dtype=np.int8)
        code[points < crowd.constraints.free_count(units)] = TOO_FEW_POINTS
        code[facts[:, PLACES] - facts[:, FIRST_PLACE] <= needs_span] = TOO_FEW_POINTS
        code[points == 0] = NO_DATA
        span = facts[:, HIGH] - facts[:, LOW]
        least_range = np.minimum(facts[:, SCALE], np.where(span > 0, span, 1.0))
        code[(points < 0) | (least_range < 1 / LARGEST_VALUE)] = BAD_VALUES
        return code

    def _is_flat(self, facts: Array, y: NDArray[Any]) -> NDArray[np.bool_]:
        extent, size = facts[:, MOST] - facts[:, LEAST], abs(facts[:, MOST])
        if self.flat is not None:
            return np.asarray(extent <= self.flat * (1 + 1e-4))
        is_flat = extent <= 1e-15 * size
        # A flicker is one or two steps of the last digit, and small beside the readings.
        rows = np.flatnonzero((extent <= 0.05 * size) & ~is_flat)
        step = 10 ** np.floor(np.log10(1.01 * extent[rows]))
        is_small = extent[rows] < 2.01 * step
        readings = y[rows[is_small]] / step[is_small, None]
        is_flat[rows[is_small]] = ~(abs(readings - readings.round()) > 1e-3).any(axis=1)
        return np.asarray(is_flat)


def _is_sound(crowd: Crowd, fits: Candidates) -> NDArray[np.bool_]:
    """Normal equations cannot follow heights that cancel to the precision of data without noise."""
    is_sound = (fits.code != RUNNING) & np.isfinite(fits.loss)
    if crowd.constraints.linear:
        is_sound &= np.isfinite(fits.points[:, 1])
    precise = np.flatnonzero(fits.squares < 1e-8 * crowd.facts[fits.rows, POINTS])
    heights = abs(fits.parts[0, precise]).sum(axis=1)
    is_sound[precise] &= heights < 30 * crowd.facts[fits.rows[precise], SCALE]
    return np.asarray(is_sound)
