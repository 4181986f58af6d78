"""`fit` with a tolerance, or in single precision."""

from ogive.fitting.approximation import ApproximationError, explain
from ogive.fitting.result import Fit
from ogive.inference.assessment import Assessment, assess
from ogive.inference.verdict import Concern, Verdict
from ogive.model.tolerance import Tolerance
from ogive.network import Network
from ogive.solvers.function.curve import MOST_UNITS
from ogive.solvers.function.single import solve_in_single
from ogive.solvers.function.solve import solve_table
from ogive.solvers.task import Solution, Task


def check_options(tolerance: Tolerance, solver: object, **of_least_squares: object) -> None:
    """Refuse what has no meaning for the largest residual, or in a given precision."""
    name = "tol" if tolerance.tol else "rtol" if tolerance.rtol else 'dtype="float32"'
    refused = {"solver": solver} | (of_least_squares if tolerance.is_given else {})
    for option, value in refused.items():
        if value:
            raise ValueError(
                f"{option} cannot be used with {name}"
                + ", which holds every row within it" * tolerance.is_given
                + "; leave one of them out"
            )


def fit_within(task: Task, tolerance: Tolerance) -> Fit:
    if tolerance.is_given and (task.units or 0) > MOST_UNITS:
        raise ValueError(f"with a tolerance, units must be at most {MOST_UNITS}, not {task.units}")
    if tolerance.is_given:
        outcome = solve_table(task, tolerance)
        found = Fit.of(outcome.solution, _assess_as_a_whole)
    else:
        outcome = solve_in_single(task)
        found = Fit.of(
            outcome.solution, assess if "height" in task.constraints.limits else _assess_unbounded
        )
    found.network = Network.of(outcome.solution.network, outcome.tolerance)
    if outcome.flaw is not None:
        raise ApproximationError(explain(outcome, "table"), outcome.flaw.cause, found)
    return found


def _assess_as_a_whole(solution: Solution) -> Assessment:
    """The units were chosen for a formula's sake, so there is nothing to say of any one."""
    found = assess(solution)
    found.verdict = Verdict((), is_approximation=True)
    return found


def _assess_unbounded(solution: Solution) -> Assessment:
    """A height may be at a limit, but not at one that the user set."""
    found = assess(solution)
    caveats = tuple(
        each
        for each in found.verdict.caveats
        if each.code != Concern.AT_BOUND or each.names != ("height",)
    )
    found.verdict = found.verdict._replace(caveats=caveats)
    return found
