"""The one policy for the number of units: when to grow, to stop and to prune.

It decides for a block of curves at once, of which one curve is the simplest case.
"""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from ogive.model.arrays import Array, Flags, Rows
from ogive.solvers.candidates import Candidates
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import Curves
from ogive.solvers.noise import Noise
from ogive.solvers.scatter import SIGNIFICANT, WHITE, serial_correlation
from ogive.solvers.smoother import SMOOTHER, best_smoothers

MOST_CHOSEN_UNITS = 150
ENOUGH = 1e-11
"""An RMS error, in ranges of y, that no further unit needs to lower."""
NO_WORSE = 1.01
"""Dropping the ridge may raise the squares, with their overshoot, by no more than this factor."""

_EVERY_SIZE, _GROWTH = 12, 1.25  # Past a dozen units, sizes grow by a quarter.
_LEAST_PRICE = 4.0  # Of a parameter. On few points, Schwarz's log(n) lets noise buy units.
_PATIENCE, _EXACT_PATIENCE = 2, 3  # How many sizes in a row may fail to pay.
# A fit has the curve's outline if neighbouring residuals agree less than this or, for exact data,
# if its RMS error is below this share of the range. Until then, one more unit may gain little.
_OUTLINE_CORRELATION, _OUTLINE_ERROR = 0.4, 1e-3
_STUCK = 0.998  # A unit that leaves this share of the squares is held back by limits.
_SLOW_POWER = 3  # At a kink or a jump, the squares fall as a lower power of the size, for ever.
_RESOLVED, _ABRUPT = 2.0, 4.0  # Weight × gap of a unit that the samples resolve, or do not.
_PLAIN_UNITS = 2  # No smoother beats so few steps, if their residuals look like noise.
_SMOOTHER_PLACES = 24  # With fewer, no grid is fine enough to compete.
_SMOOTH_FROM = 6  # A curve that still grows at this size may be a wave.
_REACH, _SPARE = 1.3, 6  # Steps with more than 1.3 × its parameters + 6 cannot beat a smoother.
_AKAIKE_PRICE = 2.0
_SOARING, _REAL_GAIN = 10.0, 4.0  # Heights may grow tenfold only for a gain of four variances.


class Search(Protocol):
    """The moves that an engine makes for the policy. Squares include overshoot between samples."""

    curves: Curves
    constraints: Constraints
    noise: Noise
    is_noisy: bool
    most_units: int

    def confine(self, rows: Rows, steepest: Array | float) -> None:
        """Limit the size of the weights of the networks to come."""

    def baseline(self, rows: Rows) -> Candidates: ...

    def grow(self, parents: Candidates, units: int) -> Candidates: ...

    def shrink(self, parents: Candidates) -> Candidates:
        """The best networks with one unit fewer."""

    def misfit(self, group: Candidates) -> Array:
        """The weighted residual at each place."""


def choose_sizes(search: Search, rows: Rows, max_units: Rows) -> tuple[list[Candidates], Any]:
    """The networks that the samples support. `max_units` has an entry for every curve.

    Each curve ends in one of the groups, unless it has a smoother or the engine is too small.
    """
    policy = _Policy(search, max_units)
    groups = policy.steps(rows, np.inf)
    if search.is_noisy:
        groups = policy.beside_smoothers(policy.without_false_jumps(groups))
    return [group for group in groups if len(group.rows)], policy.smoothers


def most_units(is_flat: Flags, constraints: Constraints, max_units: int) -> Rows:
    """A flat curve gets no units, unless it needs them to get from a given offset to its level."""
    return np.where(is_flat & ("offset" not in constraints.limits), 0, max_units)


def largest_size(points: int) -> int:
    """No chosen size is larger: a smoother has a unit for every second place, and steps fewer."""
    return min(points // 2, MOST_CHOSEN_UNITS)


def sizes(most: int) -> Iterator[int]:
    """The sizes worth trying, ending with `most`."""
    size = 0
    while size < most:
        size = min(size + 1 if size < _EVERY_SIZE else int(size * _GROWTH), most)
        yield size


def keeps_ridge(heights: tuple[Array, Array], squares: tuple[Any, Any], freedom: Any) -> Any:
    """Whether the ridge that guided the search is also what keeps the fit sensible.

    Each pair is of the fit with it, and of the fit without.
    """
    shrunk, plain = (abs(each).sum(axis=-1) for each in heights)
    gain = (squares[0] - squares[1]) * np.maximum(freedom, 1)
    has_soared = (plain > _SOARING * shrunk) & (gain < _REAL_GAIN * squares[1])
    return has_soared | (squares[1] > NO_WORSE * squares[0])


class _Policy:
    """Its arrays have an entry for every curve of the block."""

    def __init__(self, search: Search, max_units: Rows) -> None:
        stats, self.search = search.curves.stats, search
        self.max_units = np.minimum(max_units, stats["places"] // 2)
        self.samples, self.places = stats["samples"], stats["places"]
        self.pure_error = stats["pure_error"]
        self.free_count = search.constraints.free_count
        # Each sample must be left some freedom, and repeats at one x resolve no further step.
        self.most_parameters = np.minimum(self.samples - 1, self.places).astype(float)
        self.enough = self.pure_error + self.samples * np.maximum(ENOUGH, stats["rounding"]) ** 2
        self.floor = self.samples * (10 * stats["rounding"]) ** 2  # Less counts as equal.
        self.score = np.full(len(stats), np.inf)
        self.smoothers = np.zeros(len(stats), SMOOTHER)
        self.may_smooth = (self.places >= _SMOOTHER_PLACES) & search.constraints.is_free

    def steps(self, rows: Rows, steepest: Array | float) -> list[Candidates]:
        self.search.confine(rows, steepest)
        return self._pruned(self._grown(rows))

    def _grown(self, rows: Rows) -> list[Candidates]:
        """Add units until they stop paying for themselves, and the curve's outline is there."""
        search, latest = self.search, self.search.baseline(rows)
        winners, size, misses = [latest], np.zeros_like(self.places), np.zeros_like(self.places)
        # A constant that leaves a clear shape behind is no answer, however few units may follow.
        has_shape = search.is_noisy and self._correlation(latest) > SIGNIFICANT
        self.score[rows] = np.where(has_shape, np.inf, self._criterion(latest))
        patience = _PATIENCE if search.is_noisy else _EXACT_PATIENCE
        for units in sizes(min(self.max_units[rows].max(), search.most_units + 1)):
            rows = latest.rows
            if search.is_noisy and units >= _SMOOTH_FROM:
                self._smooth(rows[misses[rows] == 0])
            goes_on = (misses[rows] < patience) & (latest.squares > self.enough[rows])
            goes_on &= self.free_count(units) <= self.most_parameters[rows]
            last = latest.where(goes_on & (units <= self.max_units[rows]))
            if not len(rows := last.rows):
                break
            if units > search.most_units:
                size[rows[misses[rows] == 0]] = -1  # A larger engine must take these.
                break
            latest = search.grow(last, units)
            score = self._criterion(latest)
            is_better = score < self.score[rows]
            winners.append(latest.where(is_better))
            size[rows[is_better]], self.score[rows[is_better]] = units, score[is_better]
            pays, is_miss = self._progress(last, latest, is_better)
            misses[rows] = np.where(pays, 0, misses[rows] + is_miss)
        return [group.where(size[group.rows] == group.units) for group in winners]

    def _progress(self, last: Candidates, latest: Candidates, is_better: Flags) -> tuple[Any, Any]:
        """Whether the further units have paid and, if not, whether that speaks against more."""
        pure_error = self.pure_error[latest.rows]
        before, after = last.squares - pure_error, latest.squares - pure_error
        if self.search.is_noisy:
            limit = _OUTLINE_CORRELATION * np.sqrt(self.places[latest.rows])
            pays, has_outline = is_better, self._correlation(latest) < limit
        else:
            pays = is_better & (after <= before * (last.units / latest.units) ** _SLOW_POWER)
            has_outline = after < np.fmax(self.samples[latest.rows] * _OUTLINE_ERROR**2, pure_error)
        return pays, has_outline | (after > _STUCK * before)

    def _pruned(self, groups: list[Candidates]) -> list[Candidates]:
        """Units added early may have been made needless by later ones."""
        kept = []
        for group in groups:
            while group.units > 1 and len(group.rows):
                smaller = self.search.shrink(group)
                score = self._criterion(smaller)
                is_better = score < self.score[group.rows]
                self.score[group.rows[is_better]] = score[is_better]
                kept.append(group.where(~is_better))
                group = smaller.where(is_better)
            kept.append(group)
        return [group for group in kept if len(group.rows)]

    def without_false_jumps(self, groups: list[Candidates]) -> list[Candidates]:
        """Among several steps, one may be narrower than the sampling only for a clear gain."""
        if {"weight", "width"} & set(self.search.constraints.limits):
            return groups
        gap, is_abrupt = np.zeros(len(self.places)), np.zeros(len(self.places), dtype=bool)
        for group in (each for each in groups if each.units > 1):
            gap[group.rows] = self._median_gap(group.rows)
            weight = abs(group.steps[1]).max(axis=1)
            is_abrupt[group.rows] = weight * gap[group.rows] >= _ABRUPT
        if not len(rows := np.flatnonzero(is_abrupt)):
            return groups
        to_beat = self.score[rows] + 3 * np.log(self.samples[rows])  # A jump costs a further unit.
        resolved = self.steps(rows, _RESOLVED / gap[rows])
        is_abrupt[:] = False
        for group in resolved:
            is_abrupt[group.rows] = True
        is_abrupt[rows] &= self.score[rows] <= to_beat
        self.search.confine(rows[~is_abrupt[rows]], np.inf)
        jumps = [group.where(~is_abrupt[group.rows]) for group in groups]
        return jumps + [group.where(is_abrupt[group.rows]) for group in resolved]

    def beside_smoothers(self, groups: list[Candidates]) -> list[Candidates]:
        """Steps can be read, so they are preferred, unless they leave some of the curve behind."""
        kept = []
        for group in (each for each in groups if len(each.rows)):
            rows, correlation = group.rows, self._correlation(group)
            is_plain = (correlation < WHITE) & (group.units <= _PLAIN_UNITS)
            self._smooth(rows[~is_plain & (group.squares > self.enough[rows])])
            rival = self.smoothers[rows]
            price = np.where(correlation > SIGNIFICANT, _AKAIKE_PRICE, _LEAST_PRICE)
            risk = self._risk(rows, group.squares, self.free_count(group.units), price)
            rival_risk = self._risk(rows, rival["squares"], rival["parameters"], price)
            is_kept = (rival["units"] == 0) | (risk < rival_risk + 2 * price)
            self.smoothers["units"][rows[is_kept]] = 0
            kept.append(group.where(is_kept))
        return kept

    def _smooth(self, rows: Rows) -> None:
        """Find the smoothers that are still missing. Each also limits the steps worth trying."""
        if len(rows := rows[self.may_smooth[rows]]):
            curves, terms = self.search.curves.at(rows), self.search.constraints.terms
            found = best_smoothers(curves, terms, self.max_units[rows])
            self.smoothers[rows], self.may_smooth[rows] = found, False
            worthwhile = np.where(found["units"], _REACH * found["parameters"] + _SPARE, np.inf)
            self.most_parameters[rows] = np.minimum(self.most_parameters[rows], worthwhile + 1)

    def _criterion(self, group: Candidates) -> Array:
        """Schwarz's, made stricter as the parameters near the number of samples. Less is better."""
        n = self.samples[group.rows]
        spent = -n * np.log(np.maximum(1 - self.free_count(group.units) / n, 1e-300))
        score = self.search.noise.deviance(group.squares + self.floor[group.rows], n)
        return np.asarray(score + spent * np.maximum(np.log(n), _LEAST_PRICE))

    def _risk(self, rows: Rows, squares: Array, parameters: Any, price: Array) -> Array:
        """An estimate of the error on new samples, in the manner of Akaike's criterion."""
        n = self.samples[rows]
        deviance = self.search.noise.deviance(squares + self.floor[rows], n)
        return np.asarray(deviance + price * parameters * n / np.maximum(n - parameters - 1, 1e-9))

    def _correlation(self, group: Candidates) -> Array:
        return serial_correlation(self.search.misfit(group), self.places[group.rows])

    def _median_gap(self, rows: Rows) -> Array:
        gaps = np.diff(self.search.curves.u[rows])
        gaps = np.sort(np.where(gaps > 0, gaps, np.inf))  # Padding repeats the last place.
        return np.asarray(gaps[np.arange(len(rows)), (self.places[rows] - 2) // 2])
