"""The main verb."""

from dataclasses import replace
from typing import Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from ogive.fitting import options
from ogive.fitting.inputs import read_samples
from ogive.fitting.result import Fit
from ogive.fitting.tolerant import check_options, fit_within
from ogive.model.tolerance import DType, Tolerance
from ogive.network import Network
from ogive.solvers.constraints import Constraints
from ogive.solvers.samples import Samples
from ogive.solvers.solve import solve
from ogive.solvers.task import Solution, Task

Seed = np.random.Generator | int | None


@runtime_checkable
class Solver(Protocol):
    """A value for `solver=`."""

    def solve(self, task: Task, rng: Seed) -> Solution: ...


def fit(
    x: ArrayLike,
    y: ArrayLike,
    units: int | None = None,
    *,
    tol: float | None = None,
    rtol: float | None = None,
    dtype: DType = "float64",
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
    decay: float | None = None,
    solver: Solver | None = None,
    start: Network | Fit | None = None,
    rng: Seed = None,
) -> Fit:
    """Fit f(x) = offset + Σ height·σ(weight·x + bias) to samples. No starting guess is needed.

    The default solver tries several fixed starts, and descends by Levenberg-Marquardt steps with
    the heights projected out (Golub and Pereyra 1973; Kaufman 1975). The same input always gives
    the same fit. Trouble that the data cause is reported in `Fit.warnings`, not raised.

    With several inputs and the size open, Gaussian processes guide one wide layer, and networks
    with weight decay (MacKay 1992) compete with it. `Fit.validation_rmse` is the error to expect.
    `fixed`, `bounds`, `monotone`, `offset=False`, `xscale`, `solver`, `trials` and any noise but
    "constant" or "none" need one input.

    Parameters
    ----------
    x : numbers or dates, shape (points,); or numbers, shape (points, inputs)
        The column names of a DataFrame or a dict become those of the inputs.
    y : numbers, shape (points,)
        A row with NaN in x, y or sigma is left out and counted in `Fit.gaps`.
    units : the number of sigmoids. By default, as many as the data support, which may be none.
    tol, rtol : for a table, the largest residual allowed, or that as a share of y; the larger
        counts. The result has the fewest units found that meet it, or is an `ApproximationError`.
    dtype : "float32" gives a formula that stays as good when it is exported in single precision.
    noise : by default, ogive works out whether it is "constant", "proportional" to the curve,
        that of "counts" or "correlated" between neighbours. Name one to say so, or "none" for exact
        data. "constant" gives the textbook's errors.
    trials : for each y, the number of trials of which it counts the successes. The curve is then a
        probability.
    sigma : the standard deviation of each y. Only ratios count, unless `absolute_sigma` is set.
    offset : False fixes the offset at 0.
    linear : True adds a term slope·x.
    fixed : values by name: "weight", "bias", "height", "midpoint", "width", "offset" or "slope".
        Give one for all units, or a list with one for each; None leaves an entry free.
    bounds : (low, high) by name, or a list of such pairs; None leaves an end open.
    monotone : "increasing" or "decreasing". It holds for every x, since all steps go one way.
    loss : "robust" sets outliers aside, by Tukey's biweight.
    xscale : "log" makes the units steps in log(x), as for doses. A dose of 0 is allowed.
    absolute_sigma : True takes error bars from `sigma` alone, not from the residuals.
    decay : with several inputs, a fixed weight decay on the standardised data. 0 is none.
    solver : `GradientDescent` or `Adam`, to watch a network learn the slow way.
    start : a network to descend from, in place of the search. It is pruned to fewer `units`.
    rng : a seed or generator, for a random start. None is a fixed seed.

    Raises
    ------
    ValueError, TypeError
        For bad input, with the cause.

    Examples
    --------
    >>> x = np.linspace(0, 10, 50)
    >>> found = fit(x, 3 / (1 + np.exp(-(x - 4) / 0.5)))
    >>> found.network.units, found.network.midpoint.round(6), found.network.width.round(6)
    (1, array([4.]), array([0.5]))
    """
    scatter = options.read_noise(noise, sigma, absolute_sigma, trials, loss)
    options.check_trials(scatter, linear=linear, solver=solver, start=start)
    start, tolerance = _read_start(start), Tolerance.read(tol, rtol, dtype)
    may_centre = options.may_centre(fixed, bounds, offset, linear)
    samples = read_samples(x, y, scatter, xscale, may_centre, start.axis.names if start else ())
    if is_several := samples.u.ndim == 2:
        given: dict[str, object] = {"fixed": fixed, "bounds": bounds, "monotone": monotone}
        given |= {"solver": solver, "offset=False": not offset, "trials": trials is not None}
        given |= {"tol": tol, "rtol": rtol, 'dtype="float32"': tolerance.dtype == "float32"}
        _refuse_for_several(samples.u.shape[1], noise, **given)
    constraints = options.read_constraints(samples.axis, fixed, bounds, offset, linear, monotone)
    options.check_slope(samples.domain[0], samples.axis, constraints)
    if start is not None:
        _check_start(start, samples)
    task = _task(samples, units, constraints, start)
    if is_several:
        from ogive.fitting.several import fit_several  # SciPy's LAPACK is slow to import.

        return fit_several(task, rng, decay)
    if decay is not None:
        raise ValueError("decay needs several inputs; for one, choose fewer units")
    if is_for_code := tolerance != Tolerance():
        given = {"fixed": fixed, "bounds": bounds, "offset=False": not offset, "start": start}
        given |= {"sigma": sigma is not None, "trials": trials is not None}
        check_options(tolerance, solver, **given, **{'loss="robust"': loss == "robust"})
    if solver is not None:
        if not isinstance(solver, Solver) or isinstance(solver, type):
            raise TypeError(f"solver must be like ogive.Adam(rate, steps), not {solver!r:.40}")
        return Fit.of(solver.solve(task, rng))
    options.check_enough_points(len(samples), task.units or 0, constraints)
    if (task.units != 0 or linear) and samples.domain[0] == samples.domain[1]:
        raise ValueError(f"every x is {samples.domain[0]}, so there is no curve to fit")
    if is_for_code:
        return fit_within(task, tolerance)
    solution = solve(task)
    if task.start is not start:  # Pruning may have left a poor minimum, and a search is quick.
        rival = solve(replace(task, start=None))
        solution = min(solution, rival, key=lambda each: each.trace[-1].losses[-1])
    return Fit.of(solution)


def _task(
    samples: Samples, units: int | None, constraints: Constraints, start: Network | None
) -> Task:
    """A start with one input sets an open size, and any start is pruned to a smaller one."""
    asked = options.read_units(units, constraints)
    if start is not None and asked is not None and asked < start.units:
        from ogive.solvers.smaller.prune import pruned  # SciPy's LAPACK is slow to import.

        return Task(samples, asked, constraints, pruned(start, asked, samples, constraints.linear))
    if start is not None and (asked is not None or start.inputs == 1):
        asked = options.read_units(units, constraints, start.units)
    return Task(samples, asked, constraints, start)


def _refuse_for_several(inputs: int, noise: str, **given: object) -> None:
    given[f'noise="{noise}"'] = noise not in ("auto", "constant", "none")
    for name, value in given.items():
        if value:
            raise ValueError(f"{name} needs one input, but x has {inputs}")


def _read_start(start: Network | Fit | None) -> Network | None:
    network = start.network if isinstance(start, Fit) else start
    if network is not None and not isinstance(network, Network):
        raise TypeError(f"start must be a Network, not {start!r:.40}")
    return network


def _check_start(network: Network, samples: Samples) -> None:
    if network.weight.shape[1:] != samples.u.shape[1:]:
        raise ValueError(f"start has {network.inputs} input(s), but x has shape {samples.u.shape}")
    if network.axis.scale != samples.axis.scale:
        raise ValueError(
            f"start has a {network.axis.scale} axis, but this fit a {samples.axis.scale} one; "
            "start from an earlier fit, or guide this one with bounds"
        )
