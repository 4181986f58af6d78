"""The one loop that runs a solver, records its course and names why it stopped."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.status import RUNNING, STATUSES, Status


class Stepper(Protocol):
    """A solver at work."""

    point: Array
    longest_block: int  # How many steps take so little time that Ctrl-C is still prompt.

    @property
    def loss(self) -> float:
        """Half the mean squared residual at the point, in the user's units."""

    def advance(self, losses: Array) -> tuple[int, int]:
        """Take a step for each entry, and store its loss. Returns the count and a stop code."""


class Stretch(NamedTuple):
    """The losses of some steps, and the parameters after the last of them."""

    losses: Array
    point: Array


Trace = tuple[Stretch, ...]


def drive(stepper: Stepper, steps: int, growth: float = 1.15) -> tuple[Status, Trace]:
    """Run at most `steps` steps. Snapshots thin out by the factor `growth`, as change does."""
    trace = [Stretch(np.array([stepper.loss]), stepper.point.copy())]
    losses = np.empty(steps)
    done, code = 0, RUNNING
    while done < steps and code == RUNNING:
        first, snapshot = done, min(max(done + 1, math.ceil(done * growth)), steps)
        while done < snapshot and code == RUNNING:
            taken, code = stepper.advance(losses[done:snapshot][: stepper.longest_block])
            done += taken
        if done > first:
            trace.append(Stretch(losses[first:done], stepper.point.copy()))
    return STATUSES[code], tuple(trace)
