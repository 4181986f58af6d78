"""Which engine fits one curve, and one curve as a block for the lanes."""

from dataclasses import replace

import numpy as np

from ogive.solvers.candidates import Candidates, Networks
from ogive.solvers.chances import solve_chances
from ogive.solvers.driver import Stretch
from ogive.solvers.flat import shows_no_change
from ogive.solvers.frame import Frame
from ogive.solvers.layout import Layout
from ogive.solvers.many.block import Block
from ogive.solvers.many.solve import MOST_UNITS, LaneEngine
from ogive.solvers.rounds import ONE_CURVE
from ogive.solvers.samples import MOST_POINTS
from ogive.solvers.single.solve import solve_single
from ogive.solvers.size import most_units
from ogive.solvers.status import STATUSES
from ogive.solvers.task import Solution, Task


def solve(task: Task) -> Solution:
    """Fit a network to samples with one input.

    A size is chosen on the same path as in a batch, so the two agree: the lanes come first, and
    the engine for one curve takes what they leave.
    """
    if task.samples.noise.kind == "binomial":
        return solve_chances(task)
    if task.units is not None:
        return solve_single(task)
    samples, constraints = task.samples, task.constraints
    y_span = np.reshape(samples.y_span, (2, 1))
    is_flat = shows_no_change(samples.u[None], samples.y[None], y_span[0], y_span[1], None)
    most = most_units(is_flat, constraints, task.max_units)
    if len(samples) <= MOST_POINTS:
        networks = Networks.empty(1, Layout.of(constraints.terms, MOST_UNITS))
        engine = LaneEngine(Block(samples.readings, constraints), None, most, networks)
        with np.errstate(all="ignore"):
            for found in networks.groups(engine.solve(ONE_CURVE)):
                course = [*(each for k, each in engine.tried.items() if k < found.units), found]
                return solution_of(task, course, engine.remarks[0])
    return solve_single(replace(task, max_units=most.item()))


def solution_of(task: Task, course: list[Candidates], remark: int) -> Solution:
    """A fit of the lanes, which came to it by way of these candidates."""
    to_loss = task.samples.scale[0] ** 2 / (2 * len(task.samples))
    trace = tuple(Stretch(each.squares * to_loss, each.points[0]) for each in course)
    status = STATUSES[remark or int(course[-1].code[0])]
    return Solution(task, status, trace, Frame(task.samples, task.constraints).network)
