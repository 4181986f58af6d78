"""The verb for a function that is known everywhere."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ogive.fitting.approximation import Approximation, ApproximationError, explain, measure
from ogive.formulas.expression import Expression, parse
from ogive.model.arrays import Array, as_count, as_interval, finite_floats
from ogive.solvers.constraints import Constraints
from ogive.solvers.frame import Frame
from ogive.solvers.function.fewest import FINEST, MOST_UNITS, closest, fewest
from ogive.solvers.function.minimax import Curve, peaks_of
from ogive.solvers.function.proxy import Cause, Demand, Flaw, Proxy
from ogive.solvers.function.target import Target
from ogive.solvers.single.refine import Candidate
from ogive.solvers.solve import solve
from ogive.solvers.task import Solution, Task

MOST_PROBES = 2_000_001

_COSTLY = 2e-4  # Seconds a point.
_LONG_EXPRESSION = 1000  # Operations.
_MOST_ATTEMPTS = 3


def approximate(
    function: Callable[[Any], Any] | str,
    domain: ArrayLike,
    *,
    tol: float | None = None,
    units: int | None = None,
    probes: int | None = None,
) -> Approximation:
    """Replace a function by a sigmoid network with few units and an even error.

    The function is first copied by piecewise Chebyshev interpolation, so the search costs no
    further calls. The error is then evened out toward the minimax fit, and `max_error` is measured
    against the function itself, at the error's peaks and at every other point tried.

    Parameters
    ----------
    function : a function of an array or of one number, or an expression such as "exp(-x^2)".
    domain : (low, high). The function is never called outside it.
    tol : the largest absolute error allowed. The result has the fewest units found that meet it.
        Without `tol` or `units`, it is a millionth of the function's range.
    units : a size, for which the largest error is made least. With `tol`, it must meet that too.
    probes : how many even points are searched for narrow features. By default 200,001 for an
        expression, 4,001 for a function of arrays, 1,001 for one of single numbers, and 101 for
        any function that takes over 0.2 ms a point.

    Raises
    ------
    ApproximationError
        A ValueError, if the tolerance is out of reach or the function is not finite. It says why,
        and holds the best fit found as `.fit`.
    ValueError, TypeError
        For bad arguments.

    Examples
    --------
    >>> found = approximate(math.cos, (0, 3), tol=1e-9)
    >>> found.max_error <= 1e-9, float(found(1.0).round(8))
    (True, 0.54030231)
    """
    if isinstance(function, str):
        function = parse(function)
    elif not callable(function):
        raise TypeError(
            f'function must be callable, or an expression like "exp(-x^2)", not {function!r:.40}; '
            "ogive.fit takes samples"
        )
    ends, demand = _read_domain(domain), Demand(_read_tol(tol), is_sized=units is not None)
    if units is not None and (units := as_count(units, "units")) > MOST_UNITS:
        raise ValueError(f"units must be at most {MOST_UNITS}, not {units}")
    if probes is not None and (probes := as_count(probes, "probes", 2)) > MOST_PROBES:
        raise ValueError(f"probes must be at most {MOST_PROBES:,}, not {probes:,}")

    target = Target(function)
    _probe(target, ends, probes)
    found, flaw = _solve(target, ends, demand, units)
    if flaw is None:
        return found
    reason = explain(flaw, found, ends, demand.tolerance(target), target.complaint)
    if demand.is_strict or flaw.error == math.inf:
        raise ApproximationError(reason, flaw.cause, found.warned(reason)) from target.complaint
    return found.warned(reason)


def _read_domain(domain: ArrayLike) -> tuple[float, float]:
    low, high = as_interval(domain, "domain")
    size = max(abs(low), abs(high))
    if not (size < 1e290 and high - low > max(1e4 * math.ulp(size), 1e-290)):
        raise ValueError(f"float64 cannot resolve the domain ({low!r}, {high!r}); rescale x")
    return low, high


def _read_tol(tol: float | None) -> float | None:
    if tol is None:
        return None
    amount = finite_floats(tol, "tol")
    if amount.ndim or isinstance(tol, bool) or not amount > 0:
        raise ValueError(f"tol must be a positive number, like 1e-6, not {tol!r:.40}")
    return float(amount)


def _probe(target: Target, ends: tuple[float, float], probes: int | None) -> None:
    """Look along the domain for what interpolation alone might step over."""
    if probes is not None:
        target(_even(ends, probes))
    elif isinstance(target.function, Expression):
        target(_even(ends, 200_001 if len(target.function.steps) < _LONG_EXPRESSION else 4001))
    else:
        target(_even(ends, 11))  # A first call may be slow for reasons of its own.
        target(_even(ends, 101))
        if target.seconds_a_point < _COSTLY:
            target(_even(ends, 4001 if target.takes_arrays else 1001))
    # A point beside a NaN tells whether it stands alone.
    beside = target.x[np.isnan(target.y)][:100, None] + np.diff(ends) * [-1e-5, 1e-5]
    target(np.clip(beside, *ends))
    if not np.isfinite(target.y).any():
        said = f": it raised {target.complaint!r}" if target.complaint else ""
        raise ValueError(
            f"the function has no finite value from {ends[0]:g} to {ends[1]:g}{said}"
        ) from target.complaint


def _even(ends: tuple[float, float], count: int) -> Array:
    """Unlike those of `linspace`, these points recur exactly in a finer set."""
    return np.interp(np.arange(count) / (count - 1), [0, 1], ends)


def _solve(
    target: Target, ends: tuple[float, float], demand: Demand, units: int | None
) -> tuple[Approximation, Flaw | None]:
    """The best fit, and what keeps it from meeting the demand, if anything does."""
    most_calls = 20_000 if target.seconds_a_point < _COSTLY else 3000
    for attempt in range(1, _MOST_ATTEMPTS + 1):
        proxy = Proxy(target, ends, demand, most_calls)
        flaw, tolerance = proxy.flaw, demand.tolerance(target)
        is_hopeless = demand.is_strict and flaw.error > 0.7 * tolerance
        if flaw.error == math.inf or (is_hopeless and flaw.cause != Cause.ROUNDING):
            return _least_squares(target, ends, units, flaw), flaw
        curve = Curve(proxy, _frame(target, ends))
        goal = _goal(curve, attempt, is_hopeless) if demand.is_strict else math.inf
        best = fewest(curve, goal) if units is None else closest(curve, units, goal)
        found = _verified(curve, best.candidate)
        if demand.is_strict and found.max_error <= tolerance:
            return found, None
        # A further attempt can help only if the function has belied its stand-in.
        expected = best.error * curve.frame.scale
        is_near_miss = units is None and not is_hopeless and best.error <= goal
        if found.max_error <= 1.01 * expected + 2 * flaw.error and not is_near_miss:
            break
    if flaw.cause != Cause.ROUNDING and flaw.error > found.max_error / 3:
        return found, flaw
    if not demand.is_strict:
        return found, None
    is_rounding = found.max_error < max(1e-11 * target.range, 10 * target.rounding)
    return found, flaw._replace(cause=Cause.ROUNDING if is_rounding else Cause.SIZE)


def _goal(curve: Curve, attempt: int, is_hopeless: bool) -> float:
    """The error to aim for against the stand-in, in ranges of y."""
    proxy, scale = curve.proxy, curve.frame.scale
    tolerance = proxy.demand.tolerance(proxy.target)
    # A proof may be 1% above the true error, and should still be within the tolerance.
    margin = attempt * (proxy.flaw.error + 0.012 * tolerance)
    goal = max(tolerance - margin, tolerance / 4, proxy.target.rounding / 4) / scale
    return max(goal, 10 * FINEST if is_hopeless else FINEST)


def _frame(target: Target, ends: tuple[float, float]) -> Frame:
    """The scaling, which only the ends of the domain and the extreme values decide."""
    extremes = np.array([target.least, target.most])
    return Frame.around(dataclasses.replace(target.samples(ends, 2), y=extremes), Constraints())


def _verified(curve: Curve, candidate: Candidate) -> Approximation:
    """Call the function itself where the error peaks, then close in on the highest few."""
    proxy, network = curve.proxy, curve.frame.network(candidate.point)
    target = proxy.target
    target(np.clip(curve.origin + curve.ripples(candidate.point)[0], *proxy.domain))
    # Only at a kink is a peak sharper than the stand-in can show.
    for _ in range(3 if proxy.flaw.error > 1e-3 * proxy.demand.aim(target) else 0):
        x, y = target.finite()
        size = abs(network(x) - y)
        peaks = peaks_of(size)
        peaks = peaks[np.argsort(-size[peaks])[:8]]
        target(x[peaks] / 2 + x.take([peaks - 1, peaks + 1], mode="clip") / 2)
    task = Task(curve.frame.samples, network.units, curve.frame.constraints)
    trace = (*candidate.trace[:-1], candidate.trace[-1]._replace(point=candidate.point))
    solution = Solution(task, candidate.status, trace, curve.frame.network)
    return measure(solution, target, 2 * proxy.flaw.error)


def _least_squares(
    target: Target, ends: tuple[float, float], units: int | None, flaw: Flaw
) -> Approximation:
    """Where the largest error cannot be helped, this at least follows the rest of the function."""
    samples = target.samples(ends, 201)
    units = units if units is None else min(units, (len(samples) - 1) // 3)
    return measure(solve(Task(samples, units, Constraints())), target, flaw.error)
