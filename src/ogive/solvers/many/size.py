"""Choosing the number of units, for a block of curves at once."""

import numpy as np

from ogive.kernels.many.curves import LEAST, MOST, PLACES, POINTS, SCALE
from ogive.kernels.many.levenberg import CODE
from ogive.kernels.rules import CONVERGED
from ogive.model.arrays import Array
from ogive.solvers.many.crowd import Candidates, Crowd, Rows
from ogive.solvers.many.search import FULL, MOST_UNITS, SCOUT, grow, least, reconsider
from ogive.solvers.noise import serial_correlation
from ogive.solvers.single.size import criterion

_HOPEFUL = 6.0  # What a descent may yet take off the criterion of a start that was only glanced at.


def choose_sizes(crowd: Crowd, rows: Rows, most: int | None) -> list[Candidates]:
    """The fits, grouped by size. Curves that may need more units than lanes suit are left out."""
    facts, free_count = crowd.facts, crowd.constraints.free_count
    room = np.minimum(facts[:, POINTS] - 1, facts[:, PLACES])
    latest = crowd.descend(crowd.unsolved(rows), FULL)
    winners, best = [latest.copy()], _Best(crowd)
    best.offer(latest)
    misses = np.zeros(len(facts), dtype=int)
    for units in range(1, MOST_UNITS + 2):
        points = facts[latest.rows, POINTS]
        goes_on = (misses[latest.rows] < 2) & (latest.squares > 1e-22 * points)
        goes_on &= (free_count(units) <= room[latest.rows]) & (most is None or units <= most)
        latest = latest.at(np.flatnonzero(goes_on))
        if units > MOST_UNITS or not len(latest.rows):
            break
        latest = grow(crowd, latest)
        hopeful = np.flatnonzero(best.lead(latest) > -_HOPEFUL)
        scouted = crowd.descend(latest.at(hopeful), SCOUT)
        latest.replace(hopeful, scouted)
        winning = hopeful[best.lead(scouted) > 0]
        winners.append(reconsider(crowd, latest.at(winning), SCOUT))
        latest.replace(winning, winners[-1])
        best.offer(winners[-1])
        # While the curve's outline is still missing, one more unit may gain little.
        has_outline = serial_correlation(crowd.examine(latest)[0]) < 0.4 * np.sqrt(
            facts[latest.rows, PLACES]
        )
        misses[latest.rows] += has_outline
        misses[latest.rows[winning]] = 0

    best.units[latest.rows[misses[latest.rows] == 0]] = -1
    return _pruned(crowd, winners, best)


def _pruned(crowd: Crowd, winners: list[Candidates], best: "_Best") -> list[Candidates]:
    """Each curve's last winner. Units added early may have been made needless by later ones."""
    found, pruned = [], None
    for group in reversed(winners):
        group = group.at(np.flatnonzero(best.units[group.rows] == group.units))
        if pruned is not None:
            group = group.joined(pruned)
        pruned, is_kept = None, np.ones(len(group.rows), dtype=bool)
        if group.units > 1:
            pruned = least(crowd, (group.without(unit) for unit in range(group.units)), SCOUT)
            is_kept = ~(best.lead(pruned) > 0)
            pruned = pruned.at(np.flatnonzero(~is_kept))
            best.score[pruned.rows] -= best.lead(pruned)
        kept = group.at(np.flatnonzero(is_kept))
        found.append(polished(crowd, kept, crowd.descend(kept.copy(), FULL)))
    return found


class _Best:
    """The best size so far for each curve, and its criterion."""

    def __init__(self, crowd: Crowd) -> None:
        self.crowd, facts = crowd, crowd.facts
        self.units = np.full(len(facts), -1)
        self.score = np.full(len(facts), np.inf)
        # Errors that are only rounding count as equal.
        size = np.maximum(np.maximum(facts[:, MOST], -facts[:, LEAST]) / facts[:, SCALE], 4.0)
        self.floor = facts[:, POINTS] * (2e-15 * size) ** 2

    def lead(self, rivals: Candidates) -> Array:
        """By how much these beat the best."""
        return np.asarray(self.score[rivals.rows] - self._criterion(rivals))

    def offer(self, winners: Candidates) -> None:
        self.units[winners.rows], self.score[winners.rows] = winners.units, self._criterion(winners)

    def _criterion(self, found: Candidates) -> Array:
        squares, points = (
            found.squares + self.floor[found.rows],
            self.crowd.facts[found.rows, POINTS],
        )
        return np.asarray(
            criterion(squares, points, self.crowd.constraints.free_count(found.units))
        )


def polished(crowd: Crowd, shrunk: Candidates, plain: Candidates) -> Candidates:
    """The fits without the ridge that guided the search, unless heights soar for no real gain."""
    freedom = crowd.facts[plain.rows, POINTS] - crowd.constraints.free_count(plain.units)
    has_soared = abs(plain.parts[0]).sum(axis=1) > 10 * abs(shrunk.parts[0]).sum(axis=1)
    is_idle = (shrunk.squares - plain.squares) * freedom < 4 * plain.squares
    senseless = np.flatnonzero(has_soared & is_idle)
    shrunk.outcomes[:, CODE] = CONVERGED
    plain.replace(senseless, shrunk.at(senseless))
    return plain
