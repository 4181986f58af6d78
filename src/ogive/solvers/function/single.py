"""A least-squares fit that single precision does not spoil."""

import math
from dataclasses import replace

import numpy as np

from ogive.model.rounding import harmless_error
from ogive.model.tolerance import Tolerance
from ogive.solvers.function.demand import Cause, Demand, Flaw
from ogive.solvers.function.solve import Outcome
from ogive.solvers.function.table import Table
from ogive.solvers.solve import solve
from ogive.solvers.task import Task

_HEIGHT_LIMITS = None, 30, 3, 1  # In ranges of y.
_SPOT_CHECKS = 5000


def solve_in_single(task: Task) -> Outcome:
    """Limit the heights ever more, until rounding is small beside the residuals or the range."""
    samples, demand = task.samples, Demand(Tolerance(dtype="float32"), 0.0, task.units)
    table = Table(samples, task.constraints, demand)
    scale, rows = table.frame.scale, table.rows
    some = rows.at(np.arange(0, len(rows.u), len(rows.u) // _SPOT_CHECKS + 1))
    for limit in _HEIGHT_LIMITS:
        solution = solve(task if limit is None else _with_heights_within(task, limit * scale))
        network = solution.network
        rounding = scale * float(table.rounding(network, some).max())
        if rounding <= max(
            np.std(network.at_u(samples.u) - samples.y) / 2, harmless_error(samples.y)
        ):
            return Outcome(solution, demand, scale * table.largest_among(network, rows), None)
    return Outcome(solution, demand, math.inf, Flaw(Cause.COARSE, rounding, math.nan))


def _with_heights_within(task: Task, limit: float) -> Task:
    """The user's own limits come first."""
    limits = task.constraints.limits
    heights = np.clip([[-limit], [limit]], *limits.get("height", [-np.inf, np.inf]))
    return replace(
        task, constraints=replace(task.constraints, limits={**limits, "height": heights})
    )
