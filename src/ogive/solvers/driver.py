"""The one loop that runs a solver, records its course and names why it stopped."""

import enum
import functools
import math
from typing import NamedTuple, Protocol

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers import rules


class Status(enum.StrEnum):
    """Why a solver stopped or, for one of many curves, had nothing to do."""

    STEP_LIMIT = "step limit"
    CONVERGED = "converged"
    EXACT = "exact"
    PRECISE = "precise"
    DIVERGED = "diverged"
    FLAT = "flat"
    NO_DATA = "no data"
    TOO_FEW_POINTS = "too few points"
    BAD_VALUES = "bad values"

    @functools.cached_property
    def code(self) -> int:
        """What stands for the status in kernels and arrays."""
        return STATUSES.index(self)

    @property
    def reason(self) -> str:
        return _REASONS[self]


STATUSES = list(Status)
FIRST_FAILURE = Status.NO_DATA.code
"""From this code on, a curve has no fit."""

_REASONS = {
    Status.STEP_LIMIT: "the steps ran out before the error had settled",
    Status.CONVERGED: "further steps gain next to nothing",
    Status.EXACT: "the error is down to the rounding of the numbers",
    Status.PRECISE: "the error is under a millionth of the range, and now falls only slowly",
    Status.DIVERGED: "the error grew without bound",
    Status.FLAT: "the data show no change",
    Status.NO_DATA: "every point of this curve is missing",
    Status.TOO_FEW_POINTS: "this curve has fewer points than free parameters, or only one x. "
    "Use fewer units",
    Status.BAD_VALUES: "this curve has a value that is infinite or out of range, or a sigma that "
    "is not positive. Mark a missing value with NaN",
}


class Stepper(Protocol):
    """A solver at work."""

    @property
    def point(self) -> Array:
        """The current parameters, in the solver's own layout."""

    @property
    def loss(self) -> float:
        """Half the mean squared residual there, in the user's units."""

    @property
    def longest_block(self) -> int:
        """How many steps take so little time that Ctrl-C is still prompt."""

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
    done, code = 0, rules.RUNNING
    while done < steps and code == rules.RUNNING:
        first, snapshot = done, min(max(done + 1, math.ceil(done * growth)), steps)
        while done < snapshot and code == rules.RUNNING:
            taken, code = stepper.advance(
                losses[done : min(snapshot, done + stepper.longest_block)]
            )
            done += taken
        if done > first:
            trace.append(Stretch(losses[first:done], stepper.point.copy()))
    return STATUSES[code], tuple(trace)
