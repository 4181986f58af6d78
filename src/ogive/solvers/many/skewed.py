"""A skewed step: three units tied together, so that they spend four parameters and not nine.

Free units draw such a step with a bump in its slope, which spoils the rate that is read off it.
"""

from typing import NamedTuple, Self

import numpy as np

from ogive.model.arrays import Array, Rows
from ogive.model.calculus import sigmoid_derivative
from ogive.solvers.candidates import Candidates
from ogive.solvers.many.block import Block
from ogive.solvers.many.search import larger
from ogive.solvers.rules import LEAST_WEIGHT
from ogive.solvers.size import SAVED_BY_TIES, TIED_UNITS
from ogive.solvers.status import CONVERGED

# Each unit's share of the height; and, at a skew of 1, how far it lags and how much wider it is, in
# widths of the first and as a logarithm. Least squares gave these. To 0.5% of their height, the
# first form follows Gompertz, gamma and lognormal curves, the second Richards and Hill curves, and
# the third a ramp with round corners, such as the logarithm of a growing culture's density.
_FORMS = np.array(
    [
        [[0.652, -0.253, 0.601], [0, -1.75, 1.59], [0, -0.166, 0.353]],
        [[0.367, 0.377, 0.256], [0, 1.53, 4.22], [0, 0.222, 0.606]],
        [[0.27, 0.46, 0.27], [0, 1.7, 3.4], [0, 0.138, 0]],
    ]
)
_PARAMETERS = 5  # Of the offset and the skewed step.
_LAG = 1  # The row of a form.
_FIRST_SKEW, _MOST_SKEW = 0.9, 2.0
_CENTRE = 1.5  # The lag at which any form is about halfway.
_RESOLVED = 2.0  # No unit is steeper than this, over the mean gap between samples.
_MOST_STEPS, _SETTLED = 20, 0.03  # A descent ends once a step promises this share of one variance.
_FIRST_DAMPING, _EASED, _STIFFENED = 1e-3, 0.2, 10.0


class Skewed(NamedTuple):
    """Networks whose first step is skewed, and whose others are plain units."""

    rows: Rows
    form: Array  # Its lags are negative if the long tail is on the left.
    points: Array  # The offset and the skew; then each step's height, log weight and midpoint.
    squares: Array

    @classmethod
    def from_plain(cls, block: Block, plain: Candidates) -> Self:
        """Each curve in each form, starting from networks of one unit."""
        rows, (height, weight, midpoint) = plain.rows, plain.steps[..., 0]
        # A long right tail leaves residuals that rise with the step's slope, and fall beside it.
        z = weight[:, None] * (block.curves.u[rows] - midpoint[:, None])
        lean = sigmoid_derivative(z, 1) * (1.3 - z * z) * block.curves.root_weight[rows]
        side = np.where(height * np.vecdot(block.residuals(plain), lean) > 0, 1.0, -1.0)
        forms = np.repeat(_FORMS, len(rows), axis=0)
        forms[:, _LAG] *= np.tile(side, len(_FORMS))[:, None]
        weight, skew = weight * (1 + _FIRST_SKEW), np.full(len(rows), _FIRST_SKEW)
        first = midpoint - side * skew * _CENTRE / weight
        points = np.column_stack([plain.points[:, 0], skew, height, np.log(weight), first])
        return cls.best_near(
            block, np.tile(rows, len(_FORMS)), forms, np.tile(points, (len(_FORMS), 1))
        )

    @classmethod
    def best_near(cls, block: Block, rows: Rows, form: Array, points: Array) -> Self:
        """Descend by Levenberg-Marquardt steps."""
        found, stats = cls(rows, form, points, np.full(len(rows), np.inf)), block.stats[rows, None]
        size, span = points.shape[1], stats["high"] - stats["low"]
        limits = np.log(LEAST_WEIGHT / span), np.log(_RESOLVED * stats["places"] / span)
        gram, damping = (
            np.zeros((len(rows), size + 1, size + 1)),
            np.full(len(rows), _FIRST_DAMPING),
        )
        active, step = np.arange(len(rows)), np.zeros(points.shape)
        for _ in range(_MOST_STEPS):
            trial = found.at(active)
            trial.points[:] += step
            trial.points[:, 1] = trial.points[:, 1].clip(0, _MOST_SKEW)
            trial.points[:, 3::3] = trial.points[:, 3::3].clip(*(each[active] for each in limits))
            products = trial.gram(block)
            is_better = products[:, -1, -1] < found.squares[active]
            better = active[is_better]
            points[better], gram[better] = trial.points[is_better], products[is_better]
            found.squares[better] = gram[better, -1, -1]
            damping[active] *= np.where(is_better, _EASED, _STIFFENED)

            normal, slope = gram[active, :-1, :-1], gram[active, :-1, -1]
            normal += np.eye(size) * (normal * (damping[active, None, None] + 1e-12) + 1e-300)
            step = np.linalg.solve(normal, slope[..., None])[..., 0]
            promised = np.vecdot(step, slope) * stats["samples"][active, 0]
            goes_on = promised > _SETTLED * found.squares[active]
            if not goes_on.any():
                break
            active, step = active[goes_on], step[goes_on]
        return found

    def at(self, which: Rows) -> Self:
        return type(self)(
            self.rows[which], self.form[which], self.points[which], self.squares[which]
        )

    def best(self) -> Self:
        """Each curve in its best form."""
        order = np.lexsort((self.squares, self.rows))
        return self.at(order[np.unique(self.rows[order], return_index=True)[1]])

    def grown(self, block: Block) -> Self:
        """With one more plain unit, placed where it gains most.

        The first may be a baseline, without which the forms cannot be judged. Then one goes on.
        """
        kept = self.best() if self.points.shape[1] > _PARAMETERS else self
        _, weight, midpoint = next(larger(block, kept.as_networks(block), 1)).steps[..., -1]
        unit = np.zeros(len(weight)), np.log(weight), midpoint
        return self.best_near(block, kept.rows, kept.form, np.column_stack([kept.points, *unit]))

    def as_networks(self, block: Block) -> Candidates:
        found = block.unsolved(self.rows, (self.points.shape[1] + SAVED_BY_TIES) // 3)
        found.points[:, 0], found.steps[:] = self.points[:, 0], self._units()
        found.squares[:] = found.loss[:] = self.squares + block.stats["pure_error"][self.rows]
        found.code[:] = CONVERGED
        return found

    def gram(self, block: Block) -> Array:
        """The products of the weighted Jacobian's columns and, last, of the residual."""
        u, y, root_weight = block.curves.table[self.rows, :3].swapaxes(0, 1)
        height, weight, midpoint = self._units()[..., None]
        z = weight * (u[:, None] - midpoint)
        value = sigmoid_derivative(z, 0)
        slope = height * value * (1 - value)
        by_unit = np.stack([value, slope * z, -slope * weight], axis=2)
        by_unit = by_unit.reshape(len(u), -1, u.shape[1])
        tied, plain = np.split(by_unit, [3 * TIED_UNITS], axis=1)
        residual = y - self.points[:, :1] - np.sum(height * value, axis=1)
        ones = np.ones((len(u), 1, u.shape[1]))
        columns = np.hstack([ones, self._ties() @ tied, plain, residual[:, None]])
        columns *= root_weight[:, None]
        return np.asarray(columns @ columns.mT)

    def _units(self) -> Array:
        """Heights, weights and midpoints, with shape (3, curves, units)."""
        (share, lag, wider), (skew, height, log_weight, midpoint) = self._step()
        tied = height * share, log_weight - skew * wider, midpoint + skew * lag / np.exp(log_weight)
        plain = self.points[:, _PARAMETERS:].reshape(len(self.rows), -1, 3).transpose(2, 0, 1)
        units = np.concatenate([tied, plain], axis=2)
        units[1] = np.exp(units[1])
        return np.asarray(units)

    def _ties(self) -> Array:
        """How each tied unit's height, log weight and midpoint follow the step's parameters."""
        (share, lag, wider), (skew, _, log_weight, _) = self._step()
        ties, lag = np.zeros((4, 3, *share.shape)), lag / np.exp(log_weight)
        ties[0, 1], ties[0, 2], ties[1, 0] = -wider, lag, share
        ties[2, 1], ties[2, 2], ties[3, 2] = 1.0, -skew * lag, 1.0
        return ties.transpose(2, 0, 3, 1).reshape(len(share), 4, -1)

    def _step(self) -> tuple[Array, Array]:
        return self.form.swapaxes(0, 1), self.points.T[1:_PARAMETERS, :, None]
