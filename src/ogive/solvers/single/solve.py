"""The default solver for one input: search, settle on all samples, polish."""

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers import robust
from ogive.solvers.driver import History, Status
from ogive.solvers.single.frame import Frame
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import FIRM, FULL, GLANCE, Candidate, Effort, refine, scout
from ogive.solvers.single.search import best_of_size
from ogive.solvers.single.size import choose_size
from ogive.solvers.single.starts import start_at
from ogive.solvers.solution import Solution, Task

# In ranges of y. Beyond this, rounding in the sum of the heights would undo what they gain.
_GREATEST_HEIGHTS = 1e5
_MOST_SEARCHES = 4
_MOST_ROUNDS = 30


def solve(task: Task) -> Solution:
    """Fit a network to samples with one input."""
    rounds = _Rounds(task)
    best = _search(task, rounds.problem)
    needs_rounds = task.robust or rounds.problem.points.is_binned
    for _ in range(_MOST_SEARCHES - 1 if needs_rounds else 0):
        before = rounds.total(best)
        best = rounds.settle(best, FIRM, 1e-2)
        # If the problem has changed much, a different network may now be the best.
        if task.start is not None or 0.8 * before <= rounds.total(best) <= 1.25 * before:
            break
        rival = _search(task, rounds.problem)
        best = rival if task.units is None or rival.loss < best.loss else best
    best = _polish(rounds.problem, best)
    if needs_rounds:
        best = rounds.settle(best, FULL, 1e-6)
    history = History(best.trace, rounds.frame.network)
    return Solution(
        rounds.frame.network(best.point), best.status, history, rounds.trust, best.ridge
    )


class _Rounds:
    """Robust weights and binned samples both depend on the fit, so the three take turns."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.frame = Frame.around(task.samples, task.constraints)
        self.trust = robust.first_weights(task.samples) if task.robust else None
        self.problem = self._pose(None)

    def total(self, candidate: Candidate) -> float:
        return candidate.squares + self.problem.hidden

    def settle(self, best: Candidate, effort: Effort, tolerance: float) -> Candidate:
        """Repeat until a round moves the curve by less than this share of the error."""
        moved = np.inf
        for _ in range(_MOST_ROUNDS):
            last_total, self.problem = self.total(best), self._pose(best.point)
            before = scout(self.problem, best, GLANCE)
            best = refine(self.problem, best._replace(loss=before.loss), effort)
            last_moved, moved = moved, np.sum((best.residual - before.residual) ** 2)
            # A fit with next to no noise creeps on for ever. The rounds must only keep up with it.
            keeps_up = self.problem.hidden <= best.squares or self.total(best) > last_total / 2
            is_creeping = best.status != Status.CONVERGED or not self.problem.is_noisy
            if moved <= tolerance**2 * self.total(best) or (is_creeping and keeps_up):
                break
            # A fit that keeps moving, for far less than one sample's variance, is in a flat valley.
            gain = (before.squares - best.squares) * self.problem.points.samples
            if not self.task.robust and moved > last_moved / 10 and gain < 0.2 * self.total(best):
                break
        return best

    def _pose(self, point: Array | None) -> Problem:
        samples = self.task.samples
        near = None if point is None else self.frame.network(point)
        if near is not None and self.task.robust:
            free = self.task.constraints.free_count(near.units)
            residual = samples.weighted_residuals(near)
            self.trust = robust.next_weights(residual, free, robust.ROUNDING * self.frame.scale)
        root_weight = samples.root_weight_under(self.trust)
        return Problem(samples.points(near, root_weight, self.task.units or 0), self.frame)


def _search(task: Task, problem: Problem) -> Candidate:
    if task.start is not None:
        start = start_at(problem, *problem.frame.shapes_of(task.start))
        return refine(problem, start, FULL)
    return choose_size(problem) if task.units is None else best_of_size(problem, task.units)


def _polish(problem: Problem, shrunk: Candidate) -> Candidate:
    """Drop the ridge that guided the search, unless it is what keeps the fit sensible."""
    if shrunk.ridge is not None or shrunk.status in (Status.EXACT, Status.PRECISE):
        return shrunk
    plain = refine(problem, shrunk._replace(height_limit=_GREATEST_HEIGHTS), FULL)
    if plain.loss < 1.01 * shrunk.loss and (
        not problem.is_noisy or _is_sensible(problem, plain, shrunk)
    ):
        return plain
    polished = refine(problem, shrunk, FULL)
    return (
        polished if polished.loss < 1.01 * shrunk.loss else shrunk._replace(status=Status.CONVERGED)
    )


def _is_sensible(problem: Problem, plain: Candidate, shrunk: Candidate) -> bool:
    """Whether heights grew only for a real gain, and nothing sprang up between the samples."""
    if (abs(plain.point - shrunk.point) <= 0.01 * (1 + abs(shrunk.point))).all():
        return True
    frame = problem.frame
    units = frame.units(plain.point)
    freedom = max(problem.points.samples - frame.constraints.free_count(units), 1)
    variance = (plain.squares + problem.hidden) / freedom
    plain_size, shrunk_size = (abs(frame.heights(each.point)).sum() for each in (plain, shrunk))
    if plain_size > 10 * shrunk_size and shrunk.squares - plain.squares < 4 * variance:
        return False
    places = problem.places
    t = np.ravel(places[:-1, None] + np.diff(places)[:, None] * [0.1, 0.3, 0.5, 0.7, 0.9])
    plain_network, shrunk_network = frame.network(plain.point), frame.network(shrunk.point)
    at_samples, between = (
        abs(plain_network.at_u(u) - shrunk_network.at_u(u)).max(initial=0.0) / frame.scale
        for u in (frame.centre + frame.reach * places, frame.centre + frame.reach * t)
    )
    return bool(between <= 2 * at_samples + np.sqrt(variance))
