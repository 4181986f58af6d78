"""What `fit_many` has found, in the solver's own terms, and the name of each curve's fate."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ogive.kernels import rules
from ogive.model.arrays import Array
from ogive.model.network import Parameters
from ogive.solvers.constraints import Constraints
from ogive.solvers.driver import STATUS_OF_CODE
from ogive.solvers.many.crowd import Candidates, Rows
from ogive.solvers.solution import Solution

# These follow the codes of `ogive.kernels.rules`. From NO_DATA on, a curve has no parameters.
FLAT, NO_DATA, TOO_FEW_POINTS, BAD_VALUES = range(rules.DIVERGED + 1, rules.DIVERGED + 5)

FAILURES = {
    NO_DATA: ("no data", "every point of this curve is missing."),
    TOO_FEW_POINTS: (
        "too few points",
        "this curve has fewer points than free parameters, or only one x. Use fewer units.",
    ),
    BAD_VALUES: (
        "bad values",
        "this curve has a value that is infinite or out of range, or a sigma that is not positive. "
        "Mark a missing value with NaN.",
    ),
}
STATUS_NAMES = np.array(
    [str(STATUS_OF_CODE.get(code, STATUS_OF_CODE[rules.RUNNING])) for code in range(FLAT)]
    + ["flat"]
    + [name for name, _ in FAILURES.values()]
)


class Found:
    """A row for each curve. Threads may write to different rows at once."""

    def __init__(self, curves: int, units: int, constraints: Constraints) -> None:
        self.constraints = constraints
        self.terms = 1 + constraints.linear
        self.code = np.empty(curves, dtype=np.int8)
        self.units = np.zeros(curves, dtype=np.intp)
        self.zero = np.empty(curves)
        """The u at which each curve's biases and offset are stated."""
        self.baseline = np.empty((curves, self.terms))
        self.parts = np.empty((3, curves, units))
        """Heights, weights and positions, as in `Candidates.parts`. Unused units are NaN."""
        self.solutions: dict[int, Solution] = {}
        """Of the curves that went through the single-curve solver."""

    def clear(self, block: slice, code: NDArray[Any], zero: Array) -> None:
        self.code[block], self.zero[block] = code, zero
        self.baseline[block] = self.parts[:, block] = np.nan

    def keep(self, start: int, fits: Candidates, midpoints: Array) -> None:
        """Store fits of the block that begins at row `start`."""
        rows, parts = start + fits.rows, fits.parts
        if fits.units > 1 and not self.constraints.listed_units:
            parts = np.take_along_axis(parts, np.argsort(midpoints, kind="stable")[None], axis=2)
        self.code[rows], self.units[rows] = fits.code, fits.units
        self.baseline[rows] = fits.points[:, : self.terms]
        self.parts[:, rows, : fits.units] = parts

    def keep_solution(self, row: int, solution: Solution) -> None:
        self.solutions[row] = solution
        self.units[row] = solution.network.units
        self.code[row] = next(
            code for code, status in STATUS_OF_CODE.items() if status == solution.status
        )

    def finish(self, width: int) -> None:
        """Give each row room for so many units, and enter the solutions."""
        if width != self.parts.shape[2]:
            missing = max(width - self.parts.shape[2], 0)
            padding = (0, 0), (0, 0), (0, missing)
            self.parts = np.pad(self.parts[..., :width], padding, constant_values=np.nan)
        for row, solution in self.solutions.items():
            weight, bias, height, *baseline = solution.network.centred
            anchored = self.constraints.is_anchored(len(bias))
            position = np.where(anchored, bias, self.zero[row] - bias / weight)
            self.baseline[row], self.parts[:, row] = baseline[: self.terms], np.nan
            self.parts[:, row, : len(bias)] = height, weight, position

    def candidates(self, start: int, rows: Rows, units: int) -> Candidates:
        """Rows of a block that all have this size, as the kernels take them."""
        parts = self.parts[:, start + rows, :units]
        points = np.ascontiguousarray(np.hstack([self.baseline[start + rows], *parts]))
        return Candidates(rows, points, np.empty((len(rows), 0)))

    def parameters(self, rows: Any, units: int) -> Parameters:
        """In u − zero."""
        height, weight, position = self.parts[:, rows, :units]
        bias = weight * (self.zero[rows, None] - position)
        if "bias" in self.constraints.limits:
            bias = np.where(self.constraints.is_anchored(units), position, bias)
        offset = self.baseline[rows, 0]
        slope = self.baseline[rows, 1] if self.terms > 1 else offset - offset
        return Parameters(weight, bias, height, offset, slope)

    def midpoints(self) -> Array:
        """In u."""
        _, weight, position = self.parts
        anchored = self.constraints.is_anchored(weight.shape[1])
        if not anchored.any():
            return np.array(position)
        return np.where(anchored, self.zero[:, None] - position / weight, position)
