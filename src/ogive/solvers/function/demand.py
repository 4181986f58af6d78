"""What a search is asked for, and why that may be out of reach."""

import enum
from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.model.tolerance import Tolerance

_HEAVIEST = 1e100  # A greater weight would overflow in a sum of squares.


class Demand(NamedTuple):
    """A tolerance or a size, or both.

    Errors are weighted so that one amount holds everywhere: that which is allowed at the value
    `peak`. Under a relative tolerance, an error at a tenth of that value counts ten times.
    """

    tolerance: Tolerance
    peak: float
    units: int | None = None

    @property
    def amount(self) -> float:
        """The largest weighted error allowed, or 0 if the error is only to be small."""
        return float(self.tolerance.at(self.peak))

    def weight(self, y: Array) -> Array:
        if not (self.tolerance.rtol and self.amount):
            return np.ones(np.shape(y))
        return np.asarray(self.amount / np.maximum(self.tolerance.at(y), self.amount / _HEAVIEST))


class Cause(enum.StrEnum):
    """Why a tolerance is out of reach."""

    UNDEFINED = "undefined"
    POLE = "pole"
    JUMP = "jump"
    NOISE = "noise"
    ROUGH = "rough"
    ZERO = "zero"
    TURN = "turn"
    SCATTER = "scatter"
    COARSE = "coarse"
    ROUNDING = "rounding"
    SIZE = "size"


class Flaw(NamedTuple):
    """What keeps a network from following its curve: its kind, its size and its place."""

    cause: Cause
    error: float
    x: float


def contradiction(demand: Demand, direction: int, x: Array, y: Array) -> Flaw | None:
    """What no network can help, in values sorted by x: a zero, or a turn against `direction`."""
    if not demand.tolerance.is_given:
        return None
    if not demand.tolerance.tol:
        is_zero = (demand.weight(y) > _HEAVIEST / 2) | (np.sign(y) != np.sign(y[0])) | (y == 0)
        if is_zero.any():
            return Flaw(Cause.ZERO, np.inf, x[is_zero.argmax()])
    if direction:
        y, allowed = direction * y, demand.tolerance.at(y)
        worst = (np.maximum.accumulate(y - allowed) - (y + allowed)).argmax()
        top = (y - allowed)[: worst + 1].argmax()
        if y[top] - y[worst] > allowed[top] + allowed[worst]:
            return Flaw(Cause.TURN, y[top] - y[worst], x[top])
    return None
