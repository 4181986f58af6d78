"""The verb for a function that is known everywhere."""

import math
from collections.abc import Callable
from typing import Any, Literal

from numpy.typing import ArrayLike

from ogive.fitting import options
from ogive.fitting.approximation import Approximation, ApproximationError, explain, measure
from ogive.fitting.inputs import read_x
from ogive.formulas.expression import parse
from ogive.model.arrays import as_count, as_floats, as_interval
from ogive.model.axis import Axis
from ogive.model.tolerance import DType, Tolerance
from ogive.solvers.function.curve import MOST_UNITS
from ogive.solvers.function.probes import MOST_PROBES, is_beside_limit, probe
from ogive.solvers.function.solve import solve_function
from ogive.solvers.function.target import Target


def approximate(
    function: Callable[[Any], Any] | str,
    domain: ArrayLike,
    *,
    tol: float | None = None,
    rtol: float | None = None,
    units: int | None = None,
    dtype: DType = "float64",
    xscale: Literal["linear", "log"] = "linear",
    monotone: Literal["increasing", "decreasing"] | None = None,
    probes: int | None = None,
) -> Approximation:
    """Replace a function by a sigmoid network with few units and an even error.

    The function is first copied by piecewise Chebyshev interpolation, so the search costs no
    further calls. The error is then evened out toward the minimax fit, and `max_error` is measured
    against the function itself, at the error's peaks and at every other point tried.

    Parameters
    ----------
    function : a function of an array or of one number, or an expression such as "exp(-x^2)".
    domain : (low, high). The function is never called outside it. With such a pair for each of
        several inputs, it takes an array of shape (points, inputs), and is sampled where the error
        is. The tolerance is then by default 1e-4 of its range.
    tol : the largest absolute error allowed. The result has the fewest units found that meet it.
        Without `tol`, `rtol` or `units`, it is 1e-6 of the function's range, or 1e-5 in float32.
    rtol : the largest error allowed, as a share of the value. With `tol`, the larger one counts.
    units : a size, for which the largest error is made least. It must meet any tolerance too.
    dtype : "float32" makes the tolerance hold for the exported code in single precision.
    xscale : "log" makes the units steps in log(x), for a domain that spans decades.
    monotone : "increasing" or "decreasing". It holds for every x, since all steps go one way.
    probes : how many even points are searched for narrow features. By default 200,001 for an
        expression, 4,001 for a function of arrays, 1,001 for one of single numbers, and 101 for
        any function that takes over 0.2 ms a point. More lead geometrically to the ends and zero.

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
    if not (isinstance(function, str) or callable(function)):
        raise TypeError(
            f'function must be callable, or an expression like "exp(-x^2)", not {function!r:.40}; '
            "ogive.fit takes samples"
        )
    tolerance = Tolerance.read(tol, rtol, dtype)
    if as_floats(domain, "domain").ndim == 2:
        from ogive.fitting.box import approximate_box  # SciPy's LAPACK is slow to import.

        if rtol or monotone or xscale != "linear" or tolerance.dtype != "float64":
            raise ValueError("rtol, dtype, xscale and monotone need one input, not a box")
        return approximate_box(function, domain, tolerance.tol or None, units, probes)
    function = parse(function) if isinstance(function, str) else function
    ends = _read_domain(domain, xscale)
    constraints = options.read_constraints(Axis(), None, None, True, False, monotone)
    if units is not None and (units := as_count(units, "units")) > MOST_UNITS:
        raise ValueError(f"units must be at most {MOST_UNITS}, not {units}")
    if probes is not None and (probes := as_count(probes, "probes", 2)) > MOST_PROBES:
        raise ValueError(f"probes must be at most {MOST_PROBES:,}, not {probes:,}")

    # An expression that is 0/0 at an end or at zero may give nonsense just beside it.
    for spare_limits in False, True:
        target = Target(function, ends, xscale)
        probe(target, probes, spare_limits)
        outcome = solve_function(target, tolerance, units, constraints)
        if outcome.flaw is None or not is_beside_limit(target, outcome.flaw.x):
            break
    found, flaw = measure(outcome, target), outcome.flaw
    if flaw is None:
        return found
    reason = explain(outcome, "function", target.complaint)
    if outcome.demand.amount or flaw.error == math.inf:
        raise ApproximationError(reason, flaw.cause, found.warned(reason)) from target.complaint
    return found.warned(reason)


def _read_domain(domain: ArrayLike, xscale: str) -> tuple[float, float]:
    low, high = as_interval(domain, "domain")
    scale = read_x([], xscale)[1]
    if scale == "log" and low <= 0:
        raise ValueError(f'xscale="log" needs a domain above 0, but it starts at {low:g}')
    for left, right in (low, high), Axis(scale).to_u([low, high]).tolist():
        size = max(-left, right)
        if not (size < 1e290 and right - left > max(1e4 * math.ulp(size), 1e-290)):
            raise ValueError(f"float64 cannot resolve the domain ({low!r}, {high!r}); rescale x")
    return low, high
