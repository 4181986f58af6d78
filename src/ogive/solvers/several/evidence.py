"""Levenberg-Marquardt with weight decay that the data set (MacKay 1992)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from ogive.compiled.jit import in_python
from ogive.model.arrays import Array
from ogive.solvers import rules
from ogive.solvers.several.table import Table
from ogive.solvers.status import CONVERGED, EXACT, PRECISE, RUNNING

_next_damping, _is_negligible = in_python(rules.next_damping), in_python(rules.is_negligible)

APPROXIMATION = 1e-3
"""A fit whose RMS error is below this share of y's standard deviation is taken to see no noise."""
FINEST = 1e-7
"""An error, in standard deviations of y, below which the normal equations allow little more."""

_STEPS_PER_UPDATE = 3  # The parameters need so many to follow new decays.
_FIRST_DAMPING = 0.1  # Times the length of the residual.
_MOST_ATTEMPTS, _MOST_TRIALS = 12, 8  # Dampings to try in a step, and corrections for each.
_TOLERANCE, _PRECISE_TOLERANCE = 1e-6, 3e-3  # On a step's gain. Late digits are worth less.
_THOROUGHNESS = 10  # A network that stands alone goes on for gains so many times smaller.
_LEEWAY = 100.0  # Only in a narrow valley is it worth going on after a correction that does harm.
_FASTEST_FALL, _FASTEST_RISE = 100, 10  # Of a decay in one update. Faster, they overshoot.
_ROUNDING = 1e-15  # Of the Gram matrix, as a share of its diagonal.
_ROUGH_ROUNDING = 5e-7  # The same in single precision, for each observation.
_EXACT, _PRECISE, _NARROW_VALLEY = 1e-13, 1e-6, 3e-3  # RMS errors, in standard deviations of y.
_EXACT_SHARE = (
    0.3  # Of the residual of exact data, so much counts as noise: the decays keep falling.
)
_BIAS_VARIANCE = 4.0  # Units are expected within two widths of the middle of the data.
_HEIGHT_VARIANCE = 0.08  # At most this, over the RMS error.


class Plan(NamedTuple):
    """How to descend."""

    first_decay: float = 1e-3
    first_update: float = 12
    """The step from which the evidence sets the decays. Sooner, it would take signal for noise."""
    is_thorough: bool = False
    """A network that stands alone is worth converging further than one of several."""
    is_exact: bool = False
    """Whether the user has said that there is no noise."""


class EvidenceDescent:
    """Lowers |residual|² + Σ decay·parameter², and now and then sets the decays anew.

    The biases share a decay, as do the heights and each input's weights. An input that does not
    help thus fades out. On data without noise all decays fall toward zero.
    """

    longest_block = 1

    def __init__(self, table: Table, point: Array, plan: Plan) -> None:
        self.table, self.point, self.plan = table, point, plan
        self.residual, self.squares = table.residual(point)
        self.steps = 0
        # The groups are the biases, each input's weights, the heights and the baseline.
        self._group, size = np.zeros(len(point), dtype=int), table.inputs + 2
        baseline, height, weight, _ = table.parts(self._group)
        baseline[:], height[:], weight[:] = size, size - 1, np.arange(1, size - 1)
        self._decays = np.append(np.full(size, plan.first_decay), 0.0)  # The baseline has none.
        self._damping = _FIRST_DAMPING * math.sqrt(self.squares)
        self._small_gains = 0

    @property
    def loss(self) -> float:
        return self.table.loss(self.squares)

    @property
    def error(self) -> float:
        """The RMS residual, in standard deviations of y."""
        return math.sqrt(self.squares / self.table.count)

    @property
    def decay(self) -> Array:
        """For each parameter."""
        return np.asarray(self._decays[self._group])

    def expected_error(self, spent: float) -> float:
        """The error on new points, by generalised cross-validation, if `spent` parameters count."""
        return self.error / max(1 - spent / self.table.count, 1e-6)

    def advance(self, losses: Array) -> tuple[int, int]:
        if self.error <= _EXACT:
            return 0, EXACT
        updates = self.steps >= self.plan.first_update and self.steps % _STEPS_PER_UPDATE == 0
        gram = self.gram(0.0 if updates else self._damping**2)
        if updates:
            self._weigh_evidence(gram)
        self.steps += 1
        before, after = self._descend(gram)
        losses[0] = self.loss
        is_precise = self.error < _PRECISE
        gain = (before - after) * (_THOROUGHNESS if self.plan.is_thorough and not is_precise else 1)
        tolerance = _PRECISE_TOLERANCE if is_precise else _TOLERANCE
        is_small = _is_negligible(gain, before, tolerance, self.steps)
        self._small_gains = self._small_gains + 1 if is_small else 0
        if self._small_gains <= _STEPS_PER_UPDATE:
            return 1, RUNNING
        return 1, PRECISE if is_precise else CONVERGED

    def gram(self, damping: float = 0.0) -> Array:
        """JᵀJ, only as exact as it need be under the decay and this damping.

        It merely shapes the steps. Where they end depends on the gradient, which is exact.
        """
        used = self.table.enough_blocks(len(self.point))
        blocks = range(self.steps * used, (self.steps + 1) * used)
        is_rough = self._decays[:-1].min() + damping > _ROUGH_ROUNDING * self.table.count
        return self.table.gram(self.point, blocks, is_rough)

    def _descend(self, gram: Array) -> tuple[float, float]:
        """Raise the damping until a step pays, and take it. Returns the loss before and after."""
        decay, diagonal = self.decay, gram.diagonal()
        loss = self.squares + float(decay @ self.point**2)
        side = self.table.descent(self.point, self.residual) - decay * self.point
        for _ in range(_MOST_ATTEMPTS):
            damping = self._damping**2 + _ROUNDING * diagonal
            factor = _cholesky(gram, decay + damping)
            reached, promised, trials = loss, 0.0, 0
            if factor is not None:
                step = lapack.dpotrs(factor, side, lower=1)[0]
                promised = step @ side + damping @ step**2
                if not promised > 1e-12 * loss:
                    break
                reached, trials = self._follow_valley(factor, damping, step, loss, promised)
            self._damping = _next_damping(self._damping, loss, reached, promised, trials <= 2)
            if reached < loss:
                return loss, reached
        return loss, loss

    def _follow_valley(
        self, factor: Array, damping: Array, step: Array, loss: float, promised: float
    ) -> tuple[float, int]:
        """Correct the step until it is good, as the solver for one input does.

        Moves to the best trial, if any gains. Returns the least loss and the trials made.
        """
        start, decay = self.point, self.decay
        leeway = _LEEWAY if self.error < _NARROW_VALLEY else 1.0
        best, last, last_side, last_step = loss, 1e9 * loss, step, step
        for trials in range(1, _MOST_TRIALS + 1):
            trial = start + step
            residual, squares = self.table.residual(trial)
            reached = squares + float(decay @ trial**2)
            if reached < best:
                best, self.point, self.residual, self.squares = reached, trial, residual, squares
            is_lost = not reached < leeway * last
            is_lost |= abs(reached - last) < rules.SETTLED_SHARE * promised
            if loss - reached > rules.GOOD_SHARE * promised or is_lost or trials == _MOST_TRIALS:
                break
            side = self.table.descent(start, residual) - decay * trial - damping * step
            side = blas.dtrsv(factor, side, lower=1)
            corrected = step + blas.dtrsv(factor, side, lower=1, trans=1)
            change = side - last_side
            secant = side @ change / (change @ change + 1e-300) if trials > 2 else 0.0
            step = corrected - secant * (corrected - last_step)
            last, last_side, last_step = reached, side, corrected
        return best, trials

    def _weigh_evidence(self, gram: Array) -> None:
        """Set each decay to the noise's variance over that of its parameters."""
        determined = posterior(gram, self.decay)[1]
        # The units have turned toward the noise, which the linearised count overlooks. So take
        # the error on new points for the noise, which is more than MacKay's estimate.
        error = (
            _EXACT_SHARE * self.error
            if self.plan.is_exact
            else self.expected_error(determined.sum())
        )
        noise = error**2 + 1e-60
        counts = np.bincount(self._group, determined, len(self._decays))[:-1]
        sizes = np.bincount(self._group, self.point**2, len(self._decays))[:-1]
        # Some imagined parameters in each group keep it from dying before it has had its chance.
        pooled = sizes[1:-1].sum() / max(counts[1:-1].sum(), 1e-9) + 1e-12
        imagined = np.array([1.0, *[0.1] * self.table.inputs, 1.0])
        typical = np.array([_BIAS_VARIANCE, *[pooled] * self.table.inputs, 1.0])
        variance = (sizes + imagined * typical) / (counts + imagined)
        # Tall, flat units act as a polynomial, and stray as far off the data. Noise forbids them.
        variance[-1] = min(variance[-1], _HEIGHT_VARIANCE / math.sqrt(noise))
        old = self._decays[:-1]
        self._decays[:-1] = np.clip(noise / variance, old / _FASTEST_FALL, old * _FASTEST_RISE)


def posterior(gram: Array, decay: Array) -> tuple[Array, Array]:
    """F with FᵀF = (JᵀJ + decay)⁻¹, and how far the data set each parameter, from 0 to 1."""
    rounding = _ROUNDING * (gram.diagonal() + 1e-3 * gram.diagonal().mean())
    while (factor := _cholesky(gram, decay + rounding)) is None:
        rounding *= 10
    inverse = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    determined = 1 - (decay + rounding) * np.einsum("ij,ij->j", inverse, inverse)
    return inverse, np.clip(determined, 0.0, 1.0)


def _cholesky(gram: Array, diagonal: Array) -> Array | None:
    """The lower factor of gram + diagonal, unless rounding has left that indefinite."""
    matrix = gram.copy(order="F")
    matrix.ravel(order="F")[:: len(gram) + 1] += diagonal
    factor, failure = lapack.dpotrf(matrix, lower=1, clean=0, overwrite_a=1)
    return None if failure else factor
