"""The engine for one curve of any size and precision: QR, with lanes across its points."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ogive.model.arrays import Array, Rows
from ogive.solvers.candidates import Candidates
from ogive.solvers.choice import choose_sizes
from ogive.solvers.frame import Frame
from ogive.solvers.kinks import MOST_STEPS, has_kink, is_close_at_kinks
from ogive.solvers.noise import Residuals
from ogive.solvers.rounds import ONE_CURVE, fit_in_rounds
from ogive.solvers.single.guided import without_inventions
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import FIRM, FULL, PROJECT, Candidate, least, refine, scout
from ogive.solvers.single.search import FEW_UNITS, Search, best_of_size, breadth
from ogive.solvers.single.starts import best_grid, start_at
from ogive.solvers.size import MOST_CHOSEN_UNITS, NO_WORSE, keeps_ridge
from ogive.solvers.smoother import grid
from ogive.solvers.status import STATUSES, Status
from ogive.solvers.task import Solution, Task

_GREATEST_HEIGHTS = 1e5  # In ranges of y. Beyond this, rounding undoes what they gain.
_NOISY_BEAM, _NOISY_PROPOSALS = 2, 3  # Noise blurs what a broader search would find.
_BEHIND = 1.5  # A factor on the loss.
_SLOWER, _IDLE_GAIN = 10, 0.2  # Rounds converge tenfold, or else gain a fifth of a variance each.


def solve_single(task: Task) -> Solution:
    samples, engine = task.samples, _Engine(task)
    engine.weigh(ONE_CURVE, samples.noise.first_weights(samples.u, samples.y))
    fit_in_rounds(engine, ONE_CURVE, engine.problem.is_binned)
    best, guidance = engine.best, None
    if task.units is None and task.start is None:
        best, guidance = without_inventions(engine.problem, best, task.max_units, engine.is_even)
    is_moot = guidance is not None and engine.remark == Status.TOO_FEW_POINTS.code
    status = STATUSES[engine.remark] if engine.remark and not is_moot else best.status
    return Solution(task, status, best.trace, engine.frame.network, best.ridge, guidance)


class _Engine:
    """An `Engine` of `ogive.solvers.rounds`, and a `Search` of `ogive.solvers.size`."""

    most_units = MOST_CHOSEN_UNITS
    best: Candidate
    remark = 0  # The code of a status that says more than the solver's.
    is_even: bool  # Whether the choice of size has taken the noise for constant and independent.

    def __init__(self, task: Task) -> None:
        self.task, self.noise, self.constraints = task, task.samples.noise, task.constraints
        self.frame = Frame.around(task.samples, task.constraints)
        self.has_fit, self.last_move, self.last_squares = False, math.inf, math.inf

    def weigh(self, rows: Rows, weights: Array | None) -> None:
        """Bins are laid anew around the fit, too."""
        near = self.frame.network(self.best.point) if self.has_fit else None
        self.last_squares = self.squares(rows)[0] if self.has_fit else math.inf
        samples, units = self.task.samples, near.units if near else self.task.units or 0
        curves = samples.curves(near, weights, units)
        self.problem = Problem(curves, self.frame, samples.is_binned(units))

    def search(self, rows: Rows) -> Rows:
        task, problem = self.task, self.problem
        if task.start is not None:
            if not self.has_fit:
                start = start_at(problem, *self.frame.shapes_of(task.start))
                self.best = refine(problem, start, FULL)
        elif task.units is None:
            if not (self.has_fit and self._is_close_at_kinks()):
                self.best = self._of_chosen_size()
        else:
            found = best_of_size(problem, task.units)
            self.best = least([self.best, found]) if self.has_fit else found
        self.has_fit, self.last_move = True, math.inf
        return rows

    def polish(self, rows: Rows) -> None:
        problem, shrunk, self.last_move = self.problem, self.best, math.inf
        if shrunk.ridge is not None or shrunk.status in (Status.EXACT, Status.PRECISE):
            return
        best = refine(problem, shrunk._replace(height_limit=_GREATEST_HEIGHTS), FULL)
        heights = self.frame.heights(shrunk.point), self.frame.heights(best.point)
        squares = shrunk.squares + problem.pure_error, best.squares + problem.pure_error
        freedom = problem.samples - self.constraints.free_count(len(heights[0]))
        is_worse = best.loss >= NO_WORSE * shrunk.loss
        if is_worse or (problem.is_noisy and keeps_ridge(heights, squares, freedom)):
            best = refine(problem, shrunk, FULL)
        is_worse = best.loss >= NO_WORSE * shrunk.loss
        self.best = shrunk._replace(status=Status.CONVERGED) if is_worse else best

    def refine(self, rows: Rows, is_final: bool) -> float:
        problem, before = self.problem, scout(self.problem, self.best, PROJECT)
        start = self.best._replace(loss=before.loss)
        best = self.best = refine(problem, start, FULL if is_final else FIRM)
        squares, samples = self.squares(rows)
        last_move, move = self.last_move, float(np.sum((best.residual - before.residual) ** 2))
        self.last_move = move
        # On exact data every round gains a little. Another is due only if the bins have become
        # the greater part of the error, and this round has at least halved that.
        is_exact = best.status != Status.CONVERGED or not problem.is_noisy
        if is_exact and (problem.pure_error <= best.squares or 2 * squares > self.last_squares):
            # No further round will see what this one has done inside the bins.
            if is_final and problem.is_binned and self._misfit(best) > 2 * self._misfit(start):
                self.best = start
            return 0.0
        # Without new weights, a fit that keeps moving for next to no gain is in a flat valley.
        is_idle = (before.squares - best.squares) * samples < _IDLE_GAIN * squares
        is_idle &= _SLOWER * move > last_move and not self.noise.follows_fit
        return 0.0 if is_idle else move

    def residuals(self, rows: Rows) -> Residuals:
        network = self.frame.network(self.best.point)
        return self.task.samples.residuals(network, self.constraints.free_count(network.units))

    def squares(self, rows: Rows) -> tuple[float, int]:
        return self.best.squares + self.problem.pure_error, self.problem.samples

    def _is_close_at_kinks(self) -> bool:
        """If so, finer bins call for no new search."""
        problem, squares = self.problem, np.array([self.best.squares])
        is_large = self.frame.units(self.best.point) > MOST_STEPS and not problem.is_noisy
        return is_large and is_close_at_kinks(problem.curves, ONE_CURVE, squares).item()

    def _misfit(self, fit: Candidate) -> float:
        """The squares of all samples, not of their bins."""
        samples = self.task.samples
        residual = (self.frame.network(fit.point).at_u(samples.u) - samples.y) / self.frame.scale
        residual *= 1.0 if samples.root_weight is None else samples.root_weight
        return float(residual @ residual)

    def _of_chosen_size(self) -> Candidate:
        self.moves, self.curves = Search(self.problem), self.problem.curves
        self.is_noisy, self.is_grid_behind = self.problem.is_noisy, False
        self.beams: dict[bytes, list[Candidate]] = {}
        choice = choose_sizes(self, ONE_CURVE, np.array([self.task.max_units]))
        (smoother,), self.remark = choice.smoothers, choice.code.item()
        self.is_even = choice.is_even.item()
        if choice.groups:
            return self._beam(choice.groups[0])[0]
        weight, midpoint = grid(smoother["units"], smoother["overlap"])
        point = self.frame.point(np.full(len(midpoint), weight), midpoint)
        start = Candidate(point, 0.0, self.problem.height_limit, ridge=float(smoother["ridge"]))
        return refine(self.problem, start, PROJECT)

    def confine(self, rows: Rows, steepest: Any) -> None:
        self.steepest = float(np.max(steepest)) * self.frame.reach

    def baseline(self, rows: Rows) -> Candidates:
        return self._offered([self.moves.empty()._replace(steepest=self.steepest)])

    def grow(self, parents: Candidates, units: int) -> Candidates:
        problem, (width, proposals) = self.problem, breadth(units)
        if self.is_noisy:
            width, proposals = min(width, _NOISY_BEAM), min(proposals, _NOISY_PROPOSALS)
            return self._offered(self.moves.grow(self._beam(parents), units, width, proposals))
        first, *others = self.moves.grow(self._beam(parents), units, width, proposals)
        first = scout(problem, first, FIRM)
        # A grid is hard to beat on a smooth curve, but one that trails at a kink stays behind.
        if not self.is_grid_behind:
            rival = scout(problem, best_grid(problem, units), FIRM)
            is_behind = units > FEW_UNITS and rival.loss > _BEHIND * first.loss
            first, self.is_grid_behind = (
                least([first, rival]),
                is_behind and has_kink(self.curves, 0),
            )
        if 2 < units <= FEW_UNITS:
            first = self.moves.rearrange(first, moves=2)
        return self._offered([first, *others])

    def shrink(self, parents: Candidates) -> Candidates:
        return self._offered([self.moves.shrink(self._beam(parents)[0])])

    def skewed(self, rivals: Candidates, most_units: Rows) -> Iterator[Candidates]:
        return iter(())

    def misfit(self, group: Candidates) -> Array:
        residual = self._beam(group)[0].residual
        return np.pad(residual, (0, self.curves.u.shape[1] - len(residual)))[None]

    def _offered(self, beam: list[Candidate]) -> Candidates:
        """The best of a beam, as the policy sees it. The beam is kept, to go on from."""
        point = self.frame.unscaled(beam[0].point)[None]
        self.beams[point.tobytes()], squares = beam, beam[0].squares + self.problem.pure_error
        return Candidates(self.frame.layout(point), ONE_CURVE, point, np.full((1, 3), squares))

    def _beam(self, group: Candidates) -> list[Candidate]:
        return self.beams[group.points.tobytes()]
