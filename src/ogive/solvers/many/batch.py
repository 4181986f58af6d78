"""Many curves, block by block. A fault in one curve is left for its status to report."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.compiled.arrays import WIDTH
from ogive.model.arrays import Array, Rows
from ogive.model.axis import Axis
from ogive.solvers.candidates import Candidates, Networks
from ogive.solvers.chances import solve_chances
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import LARGEST_VALUE, Readings
from ogive.solvers.flat import shows_no_change
from ogive.solvers.layout import Layout
from ogive.solvers.many.block import Block
from ogive.solvers.many.solve import MOST_UNITS, LaneEngine
from ogive.solvers.noise import Noise
from ogive.solvers.samples import Samples, gaps_of
from ogive.solvers.single.solve import solve_single
from ogive.solvers.size import MOST_CHOSEN_UNITS, most_units
from ogive.solvers.status import CONVERGED, FIRST_FAILURE, Status
from ogive.solvers.task import Solution, Task
from ogive.threads import in_threads

# A block is large enough to dwarf Python's share, and small enough for a prompt Ctrl-C.
_BLOCK_CURVES, _BLOCK_VALUES, _LEAST_BLOCK_VALUES = 24_000, 600_000, 20_000
_CHOICE_COST, _ROUNDS_COST = 6, 3  # How much slower than one unit these are.
_FAR = 4.0  # Data that lie so many of their spans from 0 get an origin of their own.


@dataclass(frozen=True, eq=False)
class Batch:
    """A checked request for many fits. A curve is a row; x and the noise may have one for all."""

    x: NDArray[Any]
    y: NDArray[Any]
    noise: Noise
    axis: Axis
    has_own_origins: bool
    constraints: Constraints
    units: int | None
    max_units: int | None = None
    flat: float | None = None

    def __len__(self) -> int:
        return len(self.y)

    def for_blocks(
        self,
        job: Callable[[Block, slice], Any],
        threads: int,
        cost: int,
        collect: Callable[[Any], object] = lambda result: None,
        source: NDArray[Any] | None = None,
    ) -> None:
        """Do a job on all curves. One that costs more time or memory gets smaller blocks."""
        count, points, memory = len(self), self.y.shape[1], threading.local()
        most = max(min(_BLOCK_CURVES, _BLOCK_VALUES // points) // cost, 1)
        turns = math.ceil(count / (threads * most)) or 1  # Threads finish together.
        size = max(math.ceil(count / (threads * turns)), _LEAST_BLOCK_VALUES // points, WIDTH)

        @np.errstate(all="ignore")  # The numbers of a bad curve may be anything.
        def on_block(start: int) -> Any:
            rows = slice(start, start + size)
            if source is not None:
                self.y[rows] = source[rows]
            return job(self._block(rows, memory), rows)

        in_threads(on_block, range(0, count, size), threads, collect)

    def _block(self, rows: slice, memory: threading.local) -> Block:
        x, y = self.x if len(self.x) == 1 else self.x[rows], self.y[rows]
        u = self.axis.to_u(x)
        if self.axis.scale != "date":
            u = np.where((abs(x) > LARGEST_VALUE) | (np.isnan(u) & ~np.isnan(x)), np.inf, u)
        is_sorted = ((u[:, :-1] <= u[:, 1:]) | np.isnan(u[:, 1:])).all()
        order = None if is_sorted else np.argsort(u, axis=1, kind="stable")

        def ready(array: NDArray[Any]) -> Array:
            array = array if order is None else np.take_along_axis(array, order, axis=1)
            return np.require(array, float, ["C", "W", "A"])

        noise = self.noise.of(rows).mapped(ready)
        block = Block(Readings(ready(u), ready(y), noise), self.constraints, memory)
        if self.has_own_origins:  # Each lies near its curve's data, as it would in `fit`.
            low, high = block.stats["low"], block.stats["high"]
            near = np.where(abs(low) > _FAR * (high - low), low, 0.0)
            block.stats["origin"] = np.floor(low) if self.axis.scale == "date" else near
        return block

    def task(self, row: int, origin: float, max_units: int = MOST_CHOSEN_UNITS) -> Task:
        """One curve as `fit` would pose it, on the axis whose origin lies at u = origin."""
        x, y = self.x[min(row, len(self.x) - 1)], self.y[row].astype(float)
        noise = self.noise.of(slice(row, row + 1)).mapped(np.ravel)
        axis = Axis(self.axis.scale, float(np.add(self.axis.origin, origin)))
        samples = Samples.of(axis, x, y, noise, gaps_of(x, y, noise))
        return Task(samples, self.units, self.constraints.shifted(origin), None, max_units)


class Outcome(NamedTuple):
    """What has become of each curve of a batch."""

    networks: Networks
    remarks: Rows  # The code of a status that says more than the solver's, or 0.
    solutions: dict[int, Solution]  # Of the curves that went to the engine for one curve.


def solve_batch(
    batch: Batch, y: NDArray[Any], threads: int, report: Callable[[int], Any]
) -> Outcome:
    """Copy y into the batch, and fit it. `report` is told the count of newly finished curves."""
    units, constraints, is_flat = batch.units, batch.constraints, np.zeros(len(batch), dtype=bool)
    layout = Layout.of(constraints.terms, MOST_UNITS if units is None else units)
    networks = Networks.empty(len(batch), layout)
    remarks = np.zeros(len(batch), dtype=int)
    left: dict[int, int] = {}  # The limit on the size of each curve that the lanes leave.
    cap = MOST_CHOSEN_UNITS if batch.max_units is None else min(batch.max_units, MOST_CHOSEN_UNITS)

    def fit_block(block: Block, rows: slice) -> int:
        own, stats, (u, y, _) = networks.view(rows), block.stats, block.readings
        own.every.points[:], own.every.outcomes[:] = np.nan, np.inf
        own.origin[:], own.every.code[:] = stats["origin"], _failures(block, units)
        is_flat[rows] = shows_no_change(u, y, stats["least"], stats["most"], batch.flat)
        most, is_left = most_units(is_flat[rows], constraints, cap), own.every.code < FIRST_FAILURE
        if batch.noise.kind != "binomial":
            engine = LaneEngine(block, units, most, own)
            is_left[engine.solve(np.flatnonzero(is_left))] = False
            remarks[rows] = engine.remarks * ~is_left
        left.update((rows.start + row, int(most[row])) for row in np.flatnonzero(is_left).tolist())
        if layout.units > 1 and not constraints.listed_units:
            order = np.argsort(own.every.midpoints(constraints, own.origin), kind="stable")
            own.every.steps[:] = np.take_along_axis(own.every.steps, order[None], axis=2)
        return len(y) - int(is_left.sum())

    cost = _CHOICE_COST if units is None else max(units - 1, 1) ** 2
    batch.for_blocks(fit_block, threads, cost * _ROUNDS_COST**batch.noise.follows_fit, report, y)
    solutions = {}
    for row in sorted(left):
        networks.every.points[row], networks.every.code[row] = np.nan, Status.BAD_VALUES.code
        if solution := _solve_alone(batch.task(row, networks.origin[row], left[row])):
            solutions[row] = solution
        networks.units[row] = solution.network.units if solution else 0
        report(1)
    room = batch.max_units if units is None else units
    networks = networks.resized(int(networks.units.max(initial=0)) if room is None else room)
    for row, solution in solutions.items():
        remarks[row] = solution.status.code * (solution.status.code > Status.FLAT.code)
        point = constraints.point(solution.network.centred)[None]
        outcome, layout = (
            np.full((1, 3), CONVERGED if remarks[row] else solution.status.code),
            Layout.of_point(point, layout.terms),
        )
        point[:, layout.positions] += networks.origin[row] * ~constraints.is_anchored(layout.units)
        networks.store(Candidates(layout, np.array([row]), point, outcome))
    is_short = (remarks >= FIRST_FAILURE) & ~is_flat
    networks.every.points[is_short], networks.every.code[is_short] = np.nan, remarks[is_short]
    solutions = {row: each for row, each in solutions.items() if not is_short[row]}
    if units is None and cap and not constraints.linear:
        is_flat |= (networks.units == 0) & (remarks == 0)
    remarks[is_flat & (networks.every.code < FIRST_FAILURE)] = Status.FLAT.code
    return Outcome(networks, remarks, solutions)


def _failures(block: Block, units: int | None) -> Rows:
    """The code of each curve that cannot be fitted, and else 0."""
    stats, needs_span = block.stats, bool(units or block.constraints.linear)
    samples, span = stats["samples"], stats["high"] - stats["low"]
    least_range = np.minimum(stats["scale"], np.where(span > 0, span, 1.0))
    is_short = samples < block.constraints.free_count(units or 0)
    is_short |= stats["places"] - stats["zero_doses"] <= needs_span
    code = np.where(is_short, Status.TOO_FEW_POINTS.code, 0)
    code[samples == 0] = Status.NO_DATA.code
    is_huge = np.maximum(stats["most"], -stats["least"]) > LARGEST_VALUE
    code[(samples < 0) | is_huge | (least_range < 1 / LARGEST_VALUE)] = Status.BAD_VALUES.code
    return code


@np.errstate(all="raise", under="ignore")
def _solve_alone(task: Task) -> Solution | None:
    """None if floats cannot hold the fit, perhaps because a limit lies far from the data."""
    try:
        solution = (solve_chances if task.samples.noise.kind == "binomial" else solve_single)(task)
        largest = abs(solution.network.at_u(task.samples.u)).max()
    except (ValueError, ArithmeticError):
        return None
    return solution if largest <= 10 * LARGEST_VALUE else None
