"""The one policy for the number of units: when to grow, to stop and to prune.

It decides for a block of curves at once, of which one curve is the simplest case.
"""

from typing import Any

import numpy as np

from ogive.model.arrays import Array, Flags, Rows
from ogive.solvers.candidates import Candidates
from ogive.solvers.flat import last_digit
from ogive.solvers.kinks import MOST_STEPS, is_close_at_kinks
from ogive.solvers.laws import LAWS, Misfit
from ogive.solvers.samples import MOST_POINTS
from ogive.solvers.scatter import SIGNIFICANT, WHITE, is_periodic, serial_correlation
from ogive.solvers.signs import lack_of_fit, speaks_against_constant
from ogive.solvers.size import (
    ENOUGH,
    LEAST_PRICE,
    SAVED_BY_TIES,
    Search,
    largest_size,
    penalty,
    sizes,
)
from ogive.solvers.smoother import SMOOTHER, best_smoothers
from ogive.solvers.status import Status
from ogive.solvers.whitening import Whitening

_PATIENCE, _EXACT_PATIENCE = 2, 3  # How many sizes in a row may fail to pay.
# A fit has the curve's outline if neighbouring residuals agree less than this or, for exact data,
# if its RMS error is below this share of the range. Until then, one more unit may gain little.
_OUTLINE_CORRELATION, _OUTLINE_ERROR = 0.4, 1e-3
_BREAKTHROUGH = 1e-4  # No size leaves so small a share of the squares at a true kink.
_STUCK = 0.998  # A unit that leaves this share of the squares is held back by limits.
_SLOW_POWER = 3  # At a kink or a jump, the squares fall as a lower power of the size, for ever.
_RESOLVED, _ABRUPT = 2.0, 4.0  # Weight × gap of a unit that the samples resolve, or do not.
_BLURRED = 10  # A jump is real if it gains the price of so many parameters under constant noise.
_OTHER_LAW = 4.0  # What a law must gain beyond its odds. A small misfit resembles many of them.
_FEW_SAMPLES, _CHANGE_PRICE = 15, 2.5  # On so few, a constant must beat units even at this price.
# Few samples cannot prove a rise and fall. A constant is doubted if neighbours agree by this much,
# for each sample beyond six.
_HINT, _BLIND = 0.1, 6
_PLAIN_UNITS = 2  # No smoother beats so few steps, if their residuals look like noise.
_SMOOTHER_PLACES = 24  # With fewer, no grid is fine enough to compete.
_SMOOTH_FROM = 6  # A curve that still grows at this size may be a wave.
_REACH, _SPARE = 1.3, 6  # Steps with more than 1.3 × its parameters + 6 cannot beat a smoother.
_AKAIKE_PRICE = 2.0
_PLACES_PER_PARAMETER = 2
# Beside a skewed step, a third and a fourth free unit pay this for the places that they could try.
_FREE_SEARCH = 4.0


def choose_sizes(search: Search, rows: Rows, max_units: Rows) -> "Choice":
    """The networks that the samples support. `max_units` has an entry for every curve.

    Each curve ends in one of the groups, unless it has a smoother or the engine is too small.
    """
    choice = Choice(search, max_units)
    groups = choice.steps(rows, np.inf)
    if search.is_noisy:
        groups = choice.without_false_jumps(choice.without_false_drift(groups))
        groups = choice.beside_smoothers(choice.with_skewed_steps(groups))
    choice.groups = [group for group in groups if len(group.rows)]
    choice.remark(max_units)
    return choice


class Choice:
    """Its arrays have an entry for every curve of the block."""

    groups: list[Candidates]

    def __init__(self, search: Search, max_units: Rows) -> None:
        stats, self.search = search.curves.stats, search
        self.max_units = np.minimum(max_units, largest_size(stats["places"]))
        self.samples, self.places = stats["samples"], stats["places"]
        self.pure_error = stats["pure_error"]
        self.free_count = search.constraints.free_count
        # Each sample must be left some freedom, and repeats at one x resolve no further step.
        self.most_parameters = np.minimum(self.samples - 1, self.places).astype(float)
        self.enough = self.pure_error + self.samples * np.maximum(ENOUGH, stats["rounding"]) ** 2
        self.floor = self.samples * (10 * stats["rounding"]) ** 2  # Less counts as equal.
        # No unit is spent on the rounding of noisy readings.
        digit = last_digit(search.curves.y) / stats["scale"] * search.is_noisy
        self.rounding = self.samples * digit**2 / 12
        self.score = np.full(len(stats), np.inf)
        self.risk = np.full(len(stats), np.inf)
        """The least of any network that has been the best, at the price of steps."""
        self.smoothers = np.zeros(len(stats), SMOOTHER)
        self.may_smooth = self.places >= _SMOOTHER_PLACES
        self.laws = search.noise.laws
        self.is_named = self.laws["kind"][0] == "correlated"
        # Only a smoother can tell drift from a wave.
        self.may_drift = (self.may_smooth | self.is_named) & (len(self.laws) > 1)
        self.drifts = np.zeros(len(stats), dtype=bool)
        """Whether the best network's residuals are taken for correlated noise."""
        self.is_even = np.ones(len(stats), dtype=bool)
        """Whether they are taken for constant and independent noise."""
        self.is_skewed = np.zeros(len(stats), dtype=bool)
        """Whether the best network has a skewed step."""
        self.is_at_kinks = np.zeros(len(stats), dtype=bool)
        """Whether a fit of exact data is so close that other sizes would only chase its kinks."""
        self.is_cut = np.zeros(len(stats), dtype=bool)
        """Whether the limit on units has stopped the growth."""
        self.code = np.zeros(len(stats), dtype=int)
        """A status that says more than the solver's, or 0."""

    def remark(self, max_units: Rows) -> None:
        """Mark the curves that owe their size to a limit or to few points, not to their shape."""
        for group in self.groups:
            rows, pure_error = group.rows, self.pure_error[group.rows]
            places, samples = self.places[rows], self.samples[rows]
            freedom = places - self.free_count(group.units)
            excess = lack_of_fit(group.squares - pure_error, freedom, pure_error, samples - places)
            if not group.units and not self.search.constraints.linear:
                is_blind = (
                    self._correlation(group) > _HINT * (samples - _BLIND).clip(1) * places**0.5
                )
                is_blind |= (samples <= self.free_count(1)) | (excess > SIGNIFICANT)
                self.code[rows[is_blind & (max_units[rows] > 0)]] = Status.TOO_FEW_POINTS.code
            is_left = (np.fmax(self._correlation(group), excess) > WHITE) & self.is_cut[rows]
            is_left &= (max_units[rows] > 0) & (max_units[rows] < largest_size(places))
            self.code[rows[is_left]] = Status.UNIT_LIMIT.code

    def steps(self, rows: Rows, steepest: Array | float) -> list[Candidates]:
        self.search.confine(rows, steepest)
        return self._pruned(self._grown(rows))

    def _grown(self, rows: Rows) -> list[Candidates]:
        """Add units until they stop paying for themselves, and the curve's outline is there."""
        search, latest = self.search, self.search.baseline(rows)
        winners, size, misses = [latest], np.zeros_like(self.places), np.zeros_like(self.places)
        self.score[rows], self.is_at_kinks[rows] = np.inf, False
        self._offer(latest)
        # A constant that leaves a clear shape behind is no answer, however few units may follow.
        if search.is_noisy and not self.is_named:
            self.score[rows[self._correlation(latest) > SIGNIFICANT]] = np.inf
        # Nor does it show that there is no change, if on few samples units explain nearly all.
        second_size, second_score = np.zeros_like(size), np.full(len(size), -np.inf)
        few = latest.where(self.samples[rows] <= _FEW_SAMPLES)
        second_score[few.rows] = self._schwarz(few, _CHANGE_PRICE)
        patience = _PATIENCE if search.is_noisy else _EXACT_PATIENCE
        for units in sizes(search.most_units + 1):
            rows = latest.rows
            if search.is_noisy and units >= _SMOOTH_FROM:
                self._smooth(rows[misses[rows] == 0])
            goes_on = (misses[rows] < patience) & (latest.squares > self.enough[rows])
            goes_on &= self.free_count(units) <= self.most_parameters[rows]
            if not search.is_noisy:  # At kinks, each further size costs as much as all before it.
                goes_on &= ~(self.is_at_kinks & (misses >= _PATIENCE))[rows] | ~self._has_outline(
                    latest
                )
            # A constant must beat larger networks too, or the limit alone would make a curve flat.
            is_cut = goes_on & (units > self.max_units[rows])
            is_cut &= (size[rows] > 0) | (self.max_units[rows] == 0)
            self.is_cut[rows] = is_cut
            last = latest.where(goes_on & ~is_cut)
            if not len(rows := last.rows):
                break
            if units > search.most_units:
                size[rows[misses[rows] == 0]] = -1  # A larger engine must take these.
                break
            winners.append(latest := search.grow(last, units))
            size[rows[is_better := self._offer(latest)]] = units
            pays, is_miss = self._progress(last, latest, is_better)
            misses[rows] = np.where(pays, 0, misses[rows] + is_miss)
            if len(few.rows):
                score = self._schwarz(latest, _CHANGE_PRICE)
                is_second = score < second_score[rows]
                second_size[rows[is_second]], second_score[rows[is_second]] = (
                    units,
                    score[is_second],
                )
        self.score[(size == 0) & (second_size > 0)] = -np.inf  # These are not to be pruned.
        size = np.where(size == 0, second_size, size)
        is_over = size > self.max_units
        self.code[is_over], size[is_over] = Status.UNIT_LIMIT.code, 0
        for group in winners:
            size[group.rows[is_over[group.rows] & (self.max_units[group.rows] >= group.units)]] = (
                group.units
            )
        return [group.where(size[group.rows] == group.units) for group in winners]

    def _progress(self, last: Candidates, latest: Candidates, is_better: Flags) -> tuple[Any, Any]:
        """Whether the further units have paid and, if not, whether that speaks against more."""
        rows = latest.rows
        before, after = (each.squares - self.pure_error[rows] for each in (last, latest))
        if self.search.is_noisy:
            has_outline = self._correlation(latest) < _OUTLINE_CORRELATION * np.sqrt(
                self.places[rows]
            )
            pays, has_outline = is_better, has_outline | self.may_drift[rows]
        else:
            pays = is_better & (after <= before * (last.units / latest.units) ** _SLOW_POWER)
            has_outline = self._has_outline(latest)
            if latest.units > MOST_STEPS:
                is_close = is_close_at_kinks(self.search.curves, rows, after)
                pays &= ~is_close | (after < _BREAKTHROUGH * before)
                self.is_at_kinks[rows] = is_close & is_better & ~pays
                has_outline |= is_close
        return pays, has_outline | (after > _STUCK * before)

    def _has_outline(self, group: Candidates) -> Flags:
        """For exact data."""
        pure_error, samples = self.pure_error[group.rows], self.samples[group.rows]
        limit = np.fmax(samples * _OUTLINE_ERROR**2, pure_error)
        return np.asarray(group.squares - pure_error < limit)

    def _pruned(self, groups: list[Candidates]) -> list[Candidates]:
        """Units added early may have been made needless by later ones."""
        kept = []
        for group in groups:
            kept.append(group.where(self.is_at_kinks[group.rows]))
            group = group.where(~self.is_at_kinks[group.rows])
            while group.units > 1 and len(group.rows):
                is_better = self._offer(smaller := self.search.shrink(group))
                kept.append(group.where(~is_better))
                group = smaller.where(is_better)
            kept.append(group)
        return [group for group in kept if len(group.rows)]

    def without_false_drift(self, groups: list[Candidates]) -> list[Candidates]:
        """What passes for drift is a part of the curve if it recurs, or a smoother explains it."""
        waves = [np.empty(0, np.intp)]
        for group in groups:
            group = group.where((self.drifts & self.may_smooth & ~self.is_named)[group.rows])
            if len(rows := group.rows):
                self._smooth(rows)
                rival, n = self.smoothers[rows], self.samples[rows]
                # The criterion leaves a constant out of the marginal likelihood.
                score = -2 * rival["evidence"] + np.log(rival["squares"] * n)
                # Bins are uneven, and so have echoes of their own.
                is_wave = is_periodic(self.search.misfit(group)) & (n <= MOST_POINTS)
                is_wave |= score < self.score[rows]
                waves.append(rows[is_wave & (rival["units"] > 0)])
        rows = np.sort(np.concatenate(waves))
        if not len(rows):
            return groups
        self.may_drift[rows] = False
        others = [group.where(~np.isin(group.rows, rows)) for group in groups]
        return others + self.steps(rows, np.inf)

    def without_false_jumps(self, groups: list[Candidates]) -> list[Candidates]:
        """Among several steps, one may be narrower than the sampling only for a clear gain."""
        if {"weight", "width"} & set(self.search.constraints.limits):
            return groups
        gap, is_abrupt = np.zeros(len(self.places)), np.zeros(len(self.places), dtype=bool)
        plain = np.zeros(len(self.places))
        for group in (each for each in groups if each.units > 1 and len(each.rows)):
            gap[group.rows], plain[group.rows] = self._median_gap(group.rows), self._schwarz(group)
            weight = abs(group.steps[1]).max(axis=1)
            is_abrupt[group.rows] = weight * gap[group.rows] >= _ABRUPT
        if not len(rows := np.flatnonzero(is_abrupt)):
            return groups
        to_beat = self.score[rows] + 3 * np.log(self.samples[rows])  # A jump costs a further unit.
        found = self.drifts[rows], self.is_even[rows], self.is_cut[rows]
        resolved = self.steps(rows, _RESOLVED / gap[rows])
        is_abrupt[:] = False
        for group in resolved:
            # What a blurred jump leaves can pass for noise that is greatest on the slope.
            worse = self._schwarz(group) - plain[group.rows]
            is_blurred = worse > _BLURRED * np.log(self.samples[group.rows])
            is_abrupt[group.rows] = self.drifts[group.rows] | ~is_blurred
        is_abrupt[rows] &= self.score[rows] <= to_beat
        self.search.confine(stay := rows[~is_abrupt[rows]], np.inf)
        self.drifts[stay], self.is_even[stay], self.is_cut[stay] = np.array(found)[
            :, ~is_abrupt[rows]
        ]
        jumps = [group.where(~is_abrupt[group.rows]) for group in groups]
        return jumps + [group.where(is_abrupt[group.rows]) for group in resolved]

    def with_skewed_steps(self, groups: list[Candidates]) -> list[Candidates]:
        """Several units may be no more than one skewed step, which has fewer parameters."""
        # Errors take the tied units for free ones, so the samples must have room for those.
        most = np.minimum(self.max_units, (self.places // _PLACES_PER_PARAMETER - 1) // 3)
        kept = []
        for group in groups:
            winners, size = [group], np.zeros_like(most)
            self.score[group.rows] += _FREE_SEARCH * np.clip(group.units - 2, 0, 2)
            for found in self.search.skewed(group, np.minimum(most, group.units + 1)):
                winners.append(found.where(self._offer(found, SAVED_BY_TIES)))
                size[winners[-1].rows] = found.units
            self.is_skewed |= size > 0
            kept.append(group.where(size[group.rows] == 0))
            kept += [each.where(size[each.rows] == each.units) for each in winners[1:]]
        return kept

    def beside_smoothers(self, groups: list[Candidates]) -> list[Candidates]:
        """Steps can be read, so they are preferred, unless they leave some of the curve behind."""
        kept = []
        for group in (each for each in groups if len(each.rows)):
            rows, correlation = group.rows, self._correlation(group)
            is_plain = ((correlation < WHITE) & (group.units <= _PLAIN_UNITS)) | ~self.is_even[rows]
            self._smooth(rows[~is_plain & (group.squares > self.enough[rows])])
            rival = self.smoothers[rows]
            price = np.where(correlation > SIGNIFICANT, _AKAIKE_PRICE, LEAST_PRICE)
            spent = self.free_count(group.units) - SAVED_BY_TIES * self.is_skewed[rows]
            risk = self._risk(rows, group.squares, spent, price)
            risk = np.minimum(risk, self.risk[rows])
            rival_risk = self._risk(rows, rival["squares"], rival["parameters"], price)
            is_kept = (rival["units"] == 0) | (risk < rival_risk + 2 * price) | ~self.is_even[rows]
            is_kept |= (rival["units"] > self.max_units[rows]) | (
                not self.search.constraints.is_free
            )
            self.smoothers["units"][rows[is_kept]] = 0
            kept.append(group.where(is_kept))
        return kept

    def _smooth(self, rows: Rows) -> None:
        """Find the smoothers that are still missing. Each also limits the steps worth trying."""
        if len(rows := rows[self.may_smooth[rows] & (self.smoothers["evidence"][rows] == 0)]):
            curves, terms = self.search.curves.at(rows), self.search.constraints.terms
            found = self.smoothers[rows] = best_smoothers(
                curves, terms, largest_size(self.places[rows])
            )
            worthwhile = np.where(found["units"], _REACH * found["parameters"] + _SPARE, np.inf)
            self.most_parameters[rows] = np.minimum(self.most_parameters[rows], worthwhile + 1)

    def _offer(self, group: Candidates, saved: int = 0) -> Flags:
        """Judge networks under the law that suits each, and keep the scores that are the best."""
        rows, score = group.rows, self._schwarz(group, saved=saved)
        drifts, is_even = np.zeros(len(rows), dtype=bool), np.ones(len(rows), dtype=bool)
        if self.search.is_noisy and len(self.laws) > 1 and (group.units or self.is_named):
            curves, residual = self.search.curves.at(rows), self.search.misfit(group)
            fitted = curves.y - residual / np.where(curves.repeats > 0, curves.root_weight, 1.0)
            misfit = Misfit(curves.y, fitted, residual, curves.repeats, curves.scatter)
            is_other = self.is_named | speaks_against_constant(misfit, self.free_count(group.units))
            is_other &= group.squares > np.maximum(self.enough[rows], self.rounding[rows])
            if len(other := np.flatnonzero(is_other)):
                gain, drifts[other] = self._best_law(misfit.at(other), self.may_drift[rows[other]])
                score[other] -= gain
                is_even[other] = gain == 0
        is_better = score < self.score[rows]
        better = rows[is_better]
        self.score[better], self.drifts[better] = score[is_better], drifts[is_better]
        self.is_even[better] = is_even[is_better]
        risk = self._risk(rows, group.squares, self.free_count(group.units) - saved, LEAST_PRICE)
        self.risk[better] = np.minimum(self.risk[better], risk[is_better])
        return np.asarray(is_better)

    @np.errstate(all="ignore")
    def _best_law(self, misfit: Misfit, may_drift: Flags) -> tuple[Array, Flags]:
        """What the best law gains over constant noise, if anything, and whether it is drift."""
        laws = np.append(LAWS[:1], self.laws[self.laws["kind"] != "constant"])
        whitening, is_drift = Whitening(laws, misfit), laws["kind"] == "correlated"
        deviance = whitening.deviance(whitening.pivots(misfit.residual[:, None])[0])[0]
        gain = np.nan_to_num(deviance[:, :1] - deviance) - _OTHER_LAW * (not self.is_named)
        gain[:, 0], gain[~may_drift[:, None] & is_drift] = 0.0, 0.0
        return gain.max(axis=1), is_drift[gain.argmax(axis=1)]

    def _schwarz(self, group: Candidates, price: float | None = None, saved: int = 0) -> Array:
        n, spent = self.samples[group.rows], self.free_count(group.units) - saved
        squares = np.maximum(group.squares, self.rounding[group.rows]) + self.floor[group.rows]
        deviance = self.search.noise.deviance(squares, n)
        return np.asarray(deviance + penalty(n, spent, price))

    def _risk(self, rows: Rows, squares: Array, parameters: Any, price: Any) -> Array:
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
