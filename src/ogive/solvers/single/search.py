"""The search for the best network of a given size."""

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.rules import PRECISE_ERROR
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import FIRM, FULL, PROJECT, Candidate, least, refine, scout, unlike
from ogive.solvers.single.starts import Proposer, best_grid, scattered, start_at
from ogive.solvers.size import sizes
from ogive.solvers.status import Status

FEW_UNITS = 8
"""Up to this size each unit has a job of its own, and a wide search pays."""

_BEAM, _PROPOSALS = 3, 4  # Networks kept at each of those sizes, and units tried on the best.
_MOVES_PER_UNIT, _MOVES_OF_MANY = 3, 6  # Units to place anew, in a small network and a large one.
_GAIN = 0.995  # A rival with more than this share of the loss lies in the same valley.
_CLEAR_STEP = 0.03  # One step that leaves only this share of the squares has no rival.
_EXPLAINED = 1.5  # A fit whose variance is within this factor of the noise's has left nothing.
_STARTS_PER_UNIT, _MOST_STARTS, _FOLLOWED_STARTS = 16, 48, 5
_MOST_SCATTERED_UNITS = 6  # With more, chance has too many ways to go wrong.


class Search:
    """Adds, moves and removes units. A descent alone ends in the nearest valley."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.frame, self.proposer = problem, problem.frame, Proposer(problem)

    def empty(self) -> Candidate:
        """The baseline alone."""
        return start_at(self.problem, np.empty(0), np.empty(0))

    def grow(
        self, beam: list[Candidate], units: int, width: int, proposals: int
    ) -> list[Candidate]:
        """The best few networks of this size that extend those of the beam."""
        starts = self.extend(beam, units, proposals)
        return unlike([scout(self.problem, start) for start in starts])[:width]

    def extend(self, beam: list[Candidate], units: int, proposals: int) -> list[Candidate]:
        """Starts of this size: the networks of the beam, with the most promising units added."""
        starts = []
        for rank, parent in enumerate(beam):
            while self.frame.units(parent.point) < units - 1:
                parent = scout(self.problem, self._extensions(parent, 1)[0], PROJECT)
            starts += self._extensions(parent, max(proposals - rank, 1))
        return starts

    def rearrange(self, best: Candidate, moves: int) -> Candidate:
        """Take out one unit at a time and place it anew, for as long as that helps."""
        units = self.frame.units(best.point)
        untried = self._by_usefulness(best)
        for _ in range(moves):
            if not untried or best.status == Status.EXACT:
                break
            slot = untried.pop(0)
            weight, midpoint = (np.delete(each, slot) for each in self.frame.shapes(best.point))
            others = self.reshaped(best, weight, midpoint)
            if not self.frame.constraints.listed_units:
                others = scout(self.problem, others)
                weight, midpoint = self.frame.shapes(others.point)
            proposed = self.proposer.propose(others, slot, units, 3 if units <= FEW_UNITS else 2)
            shapes = (np.insert([weight, midpoint], slot, each, axis=1) for each in proposed)
            starts = [self.reshaped(best, *each) for each in shapes] + self._swaps(best, slot)
            rival = least([scout(self.problem, start) for start in starts])
            if rival.loss < _GAIN * best.loss:
                best = scout(self.problem, rival, FIRM)
                untried = self._by_usefulness(best)
        return best

    def scatter(self, best: Candidate) -> Candidate:
        """Try many fresh starts, and go on with the most promising."""
        units = self.frame.units(best.point)
        fresh = best._replace(trace=())
        starts = scattered(self.problem, units, min(_STARTS_PER_UNIT * (units - 1), _MOST_STARTS))
        rivals = [scout(self.problem, self.reshaped(fresh, *shapes)) for shapes in starts]
        rivals = sorted(rivals, key=lambda rival: rival.loss)[:_FOLLOWED_STARTS]
        rival = least([best, *(scout(self.problem, each, FIRM) for each in rivals)])
        return self.rearrange(rival, moves=2 * units) if rival.loss < _GAIN * best.loss else rival

    def shrink(self, parent: Candidate) -> Candidate:
        """The best network found with one unit fewer."""
        shapes = self.frame.shapes(parent.point)
        smaller = (np.delete(shapes, slot, axis=1) for slot in self._by_usefulness(parent)[:2])
        return least([scout(self.problem, self.reshaped(parent, *each)) for each in smaller])

    def reshaped(self, parent: Candidate, weight: Array, midpoint: Array) -> Candidate:
        return parent._replace(point=self.frame.point(weight, midpoint))

    def _extensions(self, parent: Candidate, count: int) -> list[Candidate]:
        shapes, units = np.array(self.frame.shapes(parent.point)), self.frame.units(parent.point)
        proposed = self.proposer.propose(parent, units, units + 1, count)
        return [self.reshaped(parent, *np.column_stack([shapes, each])) for each in proposed]

    def _swaps(self, parent: Candidate, slot: int) -> list[Candidate]:
        """Units with limits of their own may each have taken the other's job."""
        weight, midpoint = self.frame.shapes(parent.point)
        swapped = []
        for other in range(slot if self.frame.constraints.listed_units else 0)[-FEW_UNITS:]:
            order = np.arange(len(weight))
            order[[slot, other]] = other, slot
            limits = self.frame.constraints.of("bias", len(weight))
            stretched = self.frame.keeping(midpoint[order], weight[order], limits)
            swapped.append(self.reshaped(parent, stretched, midpoint[order]))
        return swapped

    def _by_usefulness(self, candidate: Candidate) -> list[int]:
        """The units, first those that the others could most easily stand in for."""
        point = candidate.point.copy()
        heights = self.frame.layout(point).heights
        scout(self.problem, candidate, PROJECT)
        triangle = self.problem.confine(point)[1].system.triangle
        inverse = np.linalg.inv(np.tril(triangle[heights, heights]))
        cost = abs(point[heights]) / np.linalg.norm(inverse, axis=0)
        return list(np.argsort(cost).tolist())


def best_of_size(problem: Problem, units: int) -> Candidate:
    """Descend from a grid. Unless that is enough, also grow networks unit by unit."""
    if units == 1:
        # The catalogue tries every place, so a step that explains nearly all has no rival.
        search = Search(problem)
        level = search.empty()
        step = search.grow([level], 1, *breadth(1))[0]
        if step.loss < _CLEAR_STEP * level.loss:
            return scout(problem, step, FIRM)
    best = refine(problem, best_grid(problem, units), FULL if not problem.is_noisy else FIRM)
    is_precise = best.loss < problem.loss_at(PRECISE_ERROR)
    if units == 0 or best.status == Status.EXACT or (is_precise and units > FEW_UNITS):
        return best
    search = Search(problem)
    beam = [search.empty()]
    for size in sizes(units):
        beam = search.grow(beam, size, *breadth(size))
    best = least([best, *(scout(problem, each, FIRM) for each in beam[:2])])
    if units > FEW_UNITS:
        return search.rearrange(best, _MOVES_OF_MANY)
    best = search.rearrange(best, _MOVES_PER_UNIT * units)
    variance = problem.is_noisy * problem.noise**2
    is_explained = best.squares < _EXPLAINED * len(problem.t) * variance
    is_done = is_explained or best.status == Status.EXACT or units > _MOST_SCATTERED_UNITS
    return best if is_done else search.scatter(best)


def breadth(units: int) -> tuple[int, int]:
    """How many networks to keep at this size, and how many units to try on the best."""
    return (_BEAM, _PROPOSALS) if units <= FEW_UNITS else (1, 2)
