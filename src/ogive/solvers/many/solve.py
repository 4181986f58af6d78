"""The engine for a block of short curves with few units: normal equations, a curve in each lane."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ogive.model.arrays import Array, Flags, Rows
from ogive.solvers.candidates import Candidates, Networks
from ogive.solvers.choice import choose_sizes
from ogive.solvers.departure import invents
from ogive.solvers.many.block import Block
from ogive.solvers.many.search import (
    FULL,
    LAST,
    SCOUT,
    best_of_size,
    first_of_size,
    is_in_doubt,
    larger,
    least,
)
from ogive.solvers.many.skewed import Skewed
from ogive.solvers.noise import Residuals
from ogive.solvers.rounds import fit_in_rounds
from ogive.solvers.samples import MOST_POINTS
from ogive.solvers.scatter import looks_like_noise, noise_level
from ogive.solvers.size import (
    ENOUGH,
    TIED_UNITS,
    is_one_step,
    keeps_ridge,
    may_be_one_step,
)
from ogive.solvers.status import CONVERGED, RUNNING

MOST_UNITS = 6
"""Beyond this, the search and the QR factorisation of the engine for one curve pay."""

_LONGEST = 5000  # Samples, if the size is given. Binning pays sooner while sizes are compared.
_FIRM = SCOUT._replace(steps=FULL.steps, tolerance=1e-5)
_PROPOSALS, _TRIAL = 2, SCOUT._replace(steps=6)  # Units to try, and enough steps to rank them.
# Normal equations cannot follow heights that sum to over 30 ranges to an error under 1e-4 of it.
_CANCELLING, _PRECISE = 30.0, 1e-4
_ROUGH, _CLEAR_UNITS = 0.1, 2  # Drift of 0.98 scatters locally by a tenth of its size.
# Two units may be one skewed step if they lie within so many of their summed widths, and together
# change the curve by this share of its range.
_OVERLAP, _CLEAR_STEP = 2.0, 0.4
_FAINT = 3e-3  # In ranges of y. Measurements seldom have less noise.


class LaneEngine:
    """An `Engine` of `ogive.solvers.rounds`, and a `Search` of `ogive.solvers.size`."""

    is_noisy, most_units = True, MOST_UNITS  # Curves that prove to be exact are given up.

    def __init__(self, block: Block, units: int | None, max_units: Rows, networks: Networks):
        self.block, self.units, self.max_units, self.networks = block, units, max_units, networks
        self.curves, self.constraints, self.noise = (
            block.curves,
            block.constraints,
            block.readings.noise,
        )
        self.weigh, self.misfit = block.weigh, block.residuals
        self.tried: dict[int, Candidates] = {}
        """If sizes are chosen, the last networks tried of each."""
        self._keeps_ridge, self._is_even, self._is_final = np.zeros((3, len(block.stats)), bool)
        self.remarks = np.zeros(len(block.stats), dtype=int)
        """The code of a status that says more than the solver's, or 0."""

    def solve(self, rows: Rows) -> Rows:
        """Fit those of the curves that suit the lanes, into `networks`. Returns them."""
        longest = MOST_POINTS if self.units is None else _LONGEST
        rows = rows[
            (self.block.stats["samples"][rows] <= longest) & ((self.units or 0) <= MOST_UNITS)
        ]
        if not len(rows):
            return rows
        if self.noise.follows_fit:
            self.weigh(rows, self.noise.of(rows).first_weights(*self.block.readings.of(rows)))
        groups = self.networks.groups(fit_in_rounds(self, rows))
        return np.concatenate([rows[:0], *(each.rows[self._is_sound(each)] for each in groups)])

    def search(self, rows: Rows) -> Rows:
        if self.units is not None:
            found, held = best_of_size(self.block, rows, self.units), self.networks.every.loss[rows]
            self.networks.store(found.where(~(found.loss >= held) | np.isinf(held)))
            return rows
        plain = self.plain_steps(rows)
        self.networks.store(plain)
        self._is_final[rows], self.remarks[plain.rows] = False, 0
        self._is_final[plain.rows] = self._is_even[plain.rows] = True
        if not len(rows := rows[~self._is_final[rows]]):
            return plain.rows
        choice = choose_sizes(self, rows, self.max_units)
        groups, self._is_even[rows] = choice.groups, choice.is_even[rows]
        self.remarks[rows], self._is_final[rows] = choice.code[rows], choice.is_skewed[rows]
        for group in groups:
            self.networks.store(group)
        return np.sort(np.concatenate([plain.rows, *(group.rows for group in groups)]))

    def plain_steps(self, rows: Rows) -> Candidates:
        """The commonest case, without the whole choice of size: one clear step, and noise."""
        block = self.block
        found = first_of_size(block, rows[may_be_one_step(self, rows, self.max_units)], 1, LAST)
        found = found.where(~is_in_doubt(block, found))
        if not len(found.rows):
            return found
        rival = least(block, larger(block, found, _PROPOSALS), SCOUT)
        return found.where(is_one_step(self, found, rival))

    def polish(self, rows: Rows) -> None:
        rows = rows[~self._is_final[rows]]  # Plain steps need no descent, and it would undo ties.
        for shrunk in self.networks.groups(rows) if self.units is None and len(rows) else ():
            plain = self.block.with_overshoot(self.block.descend(shrunk.copy(), LAST))
            freedom = self.squares(plain.rows)[1] - self.constraints.free_count(plain.units)
            heights, squares = (shrunk.steps[0], plain.steps[0]), (shrunk.squares, plain.squares)
            self._keeps_ridge[plain.rows] = keeps = keeps_ridge(heights, squares, freedom)
            self.networks.every.code[plain.rows] = CONVERGED
            self.networks.store(plain.where(~keeps))

    def refine(self, rows: Rows, is_final: bool) -> Array:
        moved, is_plain = np.zeros(len(self._keeps_ridge)), is_final & ~self._keeps_ridge[rows]
        for effort, which in (FULL, is_plain), (_FIRM, ~is_plain):
            for group in self.networks.groups(rows[which]):
                misfit, pure_error = self.misfit(group), self.block.stats["pure_error"][group.rows]
                self.networks.store(self.block.descend(group, effort))
                gain = (
                    np.vecdot(misfit, misfit) + pure_error - group.squares
                )  # At a minimum, the move.
                moved[group.rows] = abs(gain) * (group.code == CONVERGED)
        return np.asarray(moved[rows])

    def residuals(self, rows: Rows) -> Residuals:
        found, units = self.networks.every.at(rows), self.networks.units[rows]
        np.nan_to_num(found.points, copy=False)  # An unused unit has no height.
        spent = np.array([self.constraints.free_count(k) for k in range(found.units + 1)])[units]
        return self.block.residuals_of_readings(found)._replace(parameters=spent)

    def squares(self, rows: Rows) -> tuple[Array, Rows]:
        return self.networks.every.squares[rows], self.block.stats["samples"][rows]

    def confine(self, rows: Rows, steepest: Any) -> None:
        self.block.stats["steepest"][rows] = steepest

    def baseline(self, rows: Rows) -> Candidates:
        found = self.tried[0] = self.block.descend(self.block.unsolved(rows), FULL)
        return found

    def grow(self, parents: Candidates, units: int) -> Candidates:
        starts = larger(self.block, parents, _PROPOSALS + (units > 2))
        found = self.tried[units] = least(self.block, starts, _TRIAL)
        return self.block.with_overshoot(self.block.descend(found, SCOUT))

    def shrink(self, parents: Candidates) -> Candidates:
        every = np.arange(parents.units)
        smaller = (parents.only(every[every != unit]) for unit in every)
        return self.block.with_overshoot(least(self.block, smaller, SCOUT))

    def skewed(self, rivals: Candidates, most_units: Rows) -> Iterator[Candidates]:
        constraints = self.constraints
        rivals = rivals.where(most_units[rivals.rows] >= TIED_UNITS)
        if (
            constraints.limits
            or constraints.linear
            or self.noise.follows_fit
            or not len(rivals.rows)
        ):
            return
        height, weight, midpoint = rivals.steps[..., None]
        is_overlap = abs(midpoint - midpoint.mT) < _OVERLAP * (1 / weight + 1 / weight.mT)
        is_step = (
            abs(height + height.mT)
            > _CLEAR_STEP * self.block.stats["scale"][rivals.rows, None, None]
        )
        is_pair = is_overlap & is_step & ~np.eye(rivals.units, dtype=bool)
        if not len(rows := rivals.rows[is_pair.any(axis=(1, 2))]):
            return
        plain = best_of_size(self.block, rows, 1)
        plain = plain.where(~self.block.has_odd_unit(plain))  # Only a step can be skewed.
        if not len(plain.rows):
            return
        found = Skewed.from_plain(self.block, plain)
        while True:
            networks = self.block.with_overshoot(found.best().as_networks(self.block))
            yield networks.where((networks.steps[0] * constraints.direction >= 0).all(axis=1))
            has_room = np.minimum(most_units[found.rows], MOST_UNITS) > networks.units
            if not len(rest := np.flatnonzero(has_room)):
                return
            found = found.at(rest).grown(self.block)

    def _is_sound(self, group: Candidates) -> Flags:
        """Whether the engine for one curve, which searches further and finer, would add nothing."""
        rows, samples = group.rows, self.block.stats["samples"][group.rows]
        error, scale = np.sqrt(group.squares / samples), self.block.stats["scale"][rows]
        is_sound = (group.code != RUNNING) & np.isfinite(
            group.loss + group.points[:, self.constraints.terms - 1]
        )
        is_sound &= (error > _PRECISE) | (abs(group.steps[0]).sum(axis=1) < _CANCELLING * scale)
        if self.units is None:
            # So small an error passes for noise only if many samples show it.
            is_shown = (error > _FAINT) | (samples > 2 * self.constraints.free_count(group.units))
            is_noise = looks_like_noise(self.curves, rows, self.misfit(group))
            # Other laws are believed of a few clear steps, if the samples themselves are rough.
            is_rough = noise_level(self.curves, rows) > _ROUGH * error
            is_noise |= ~self._is_even[rows] & is_rough & (group.units <= _CLEAR_UNITS)
            is_noise &= is_shown & (self.noise.kind != "none")
            is_sound &= is_noise | (error <= ENOUGH) | (group.units == self.max_units[rows])
            free = group.where(is_free := is_sound & (self.max_units[rows] > 0))
            is_sound[is_free] = ~invents(self.curves, free, self.constraints, self._is_even)
        return np.asarray(is_sound)
