"""Which engine fits one curve, and one curve as a block for the lanes."""

import math
from dataclasses import replace

import numpy as np

from ogive.solvers.candidates import Candidates, Networks
from ogive.solvers.chances import solve_chances
from ogive.solvers.curves import Curves
from ogive.solvers.driver import Stretch
from ogive.solvers.flat import shows_no_change
from ogive.solvers.frame import Frame
from ogive.solvers.layout import Layout
from ogive.solvers.many.block import Block
from ogive.solvers.many.search import LAST, correlation, first_of_size, is_in_doubt
from ogive.solvers.many.solve import MOST_UNITS, LaneEngine
from ogive.solvers.rounds import ONE_CURVE
from ogive.solvers.samples import MOST_POINTS
from ogive.solvers.scatter import WHITE
from ogive.solvers.single.solve import solve_single
from ogive.solvers.size import most_units
from ogive.solvers.status import RUNNING, STATUSES
from ogive.solvers.task import Solution, Task

_CLOSE = 0.05  # In ranges of y. A step with less error has no rival, whatever its residuals show.


def solve(task: Task) -> Solution:
    """Fit a network to samples with one input.

    A size is chosen on the same path as in a batch, so the two agree: the lanes come first, and
    the engine for one curve takes what they leave.
    """
    if task.samples.noise.kind == "binomial":
        return solve_chances(task)
    samples, constraints = task.samples, task.constraints
    if task.units is not None:
        is_small = task.units == 1 and len(samples) <= MOST_POINTS and not samples.noise.follows_fit
        return (is_small and task.start is None and _clear_step(task)) or solve_single(task)
    y_span = np.reshape(samples.y_span, (2, 1))
    is_flat = shows_no_change(samples.u[None], samples.y[None], y_span[0], y_span[1], None)
    most = most_units(is_flat, constraints, task.max_units)
    if len(samples) <= MOST_POINTS:
        networks = Networks.empty(1, Layout.of(constraints.terms, MOST_UNITS))
        engine = LaneEngine(Block(samples.readings, constraints), None, most, networks)
        with np.errstate(all="ignore"):
            for found in networks.groups(engine.solve(ONE_CURVE)):
                smaller = [each for size, each in engine.tried.items() if size < found.units]
                return solution_of(task, [*smaller, found], engine.remarks[0], engine.curves)
    return solve_single(replace(task, max_units=most.item()))


@np.errstate(all="ignore")
def _clear_step(task: Task) -> Solution | None:
    """One unit by the lanes' short path, unless a wider search might better it."""
    block = Block(task.samples.readings, task.constraints)
    found = first_of_size(block, ONE_CURVE, 1, LAST)
    squares, loss, code = found.outcomes[0].tolist()
    if code == RUNNING or not math.isfinite(loss) or is_in_doubt(block, found)[0]:
        return None
    if squares > _CLOSE**2 * len(task.samples) and correlation(block, found)[0] > WHITE:
        return None
    return solution_of(task, [found], 0, block.curves)


def solution_of(
    task: Task, course: list[Candidates], remark: int, curves: Curves | None = None
) -> Solution:
    """A fit of the lanes, which came to it by way of these candidates."""
    samples, frame = task.samples, Frame(task.samples, task.constraints)
    to_loss = samples.scale[0] ** 2 / (2 * len(samples))
    trace = tuple(Stretch(each.squares * to_loss, each.points[0]) for each in course)
    status = STATUSES[remark or int(course[-1].code[0])]
    return Solution(
        task, status, trace, frame.network, curves=None if samples.noise.follows_fit else curves
    )
