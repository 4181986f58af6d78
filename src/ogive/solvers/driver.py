"""The one loop that runs a solver, records its course and names why it stopped."""

import enum
import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ogive.kernels import rules
from ogive.model.arrays import Array
from ogive.model.network import Network

_MOST_SNAPSHOTS = 100


class Status(enum.StrEnum):
    """Why a solver stopped."""

    CONVERGED = "converged"
    EXACT = "exact"
    PRECISE = "precise"
    STEP_LIMIT = "step limit"
    DIVERGED = "diverged"

    @property
    def reason(self) -> str:
        return _REASONS[self]


_REASONS = {
    Status.CONVERGED: "further steps gain next to nothing",
    Status.EXACT: "the error is down to the rounding of the numbers",
    Status.PRECISE: "the error is under a millionth of the range, and now falls only slowly",
    Status.STEP_LIMIT: "the steps ran out before the error had settled",
    Status.DIVERGED: "the error grew without bound",
}

STATUS_OF_CODE = {
    rules.RUNNING: Status.STEP_LIMIT,
    rules.CONVERGED: Status.CONVERGED,
    rules.EXACT: Status.EXACT,
    rules.PRECISE: Status.PRECISE,
    rules.DIVERGED: Status.DIVERGED,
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
    return STATUS_OF_CODE[code], tuple(trace)


class History:
    """How a fit came about: the loss after every step, and at most 100 snapshots of the network."""

    def __init__(self, trace: Trace, to_network: Callable[[Array], Network]) -> None:
        self._trace = trace
        self._to_network = to_network

    def __len__(self) -> int:
        return len(self.loss)

    def __repr__(self) -> str:
        return f"<History of {len(self) - 1} steps, {len(self.steps)} snapshots>"

    @cached_property
    def loss(self) -> Array:
        """C = (1/2n)·Σ(f(xᵢ) − yᵢ)², at the start and after each step. Weighted if the fit is."""
        return np.concatenate([stretch.losses for stretch in self._trace])

    @cached_property
    def steps(self) -> NDArray[np.intp]:
        """The index in `loss` of each snapshot."""
        ends = np.cumsum([len(stretch.losses) for stretch in self._trace]) - 1
        return np.asarray(ends[self._kept])

    @cached_property
    def networks(self) -> tuple[Network, ...]:
        """The snapshots."""
        return tuple(self._to_network(self._trace[index].point) for index in self._kept)

    @property
    def _kept(self) -> NDArray[np.intp]:
        count = len(self._trace)
        return np.linspace(0, count - 1, min(count, _MOST_SNAPSHOTS)).round().astype(np.intp)
