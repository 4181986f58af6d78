"""The errors of least-squares fits, averaged over the laws that their noise may follow."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.model.arrays import Array, Rows
from ogive.solvers.laws import KINDS, Misfit
from ogive.solvers.whitening import Whitening

_MOST_VALUES = 400_000  # Of diagonals at a time.
_MOST_RESTRICTED = 60  # With more parameters, laws are judged by the residuals alone.


class Average(NamedTuple):
    """A row for each curve. Variances are in scales of y."""

    covariance: Array  # Of the noise's sums along an orthonormal basis of the model.
    chances: Array  # Of each law.
    variance: Array  # Under each law, of its noisiest place.


@np.errstate(all="ignore")
def average(laws: NDArray[Any], misfit: Misfit, basis: Array, favour: Array) -> Average:
    """Weigh the laws by restricted likelihood, on the model linearised at the fit.

    `favour` multiplies the odds of each law for each curve.
    """
    step = _MOST_VALUES // (basis.shape[2] * len(laws)) + 1
    if len(basis) <= step:
        return _average(laws, misfit, basis, favour)
    blocks = np.split(np.arange(len(basis)), range(step, len(basis), step))
    parts = [_average(laws, misfit.at(rows), basis[rows], favour[rows]) for rows in blocks]
    return Average(*map(np.concatenate, zip(*parts, strict=True)))


def _average(laws: NDArray[Any], misfit: Misfit, basis: Array, favour: Array) -> Average:
    whitening = Whitening(laws, misfit)
    chances, variance = weigh_laws(whitening, basis, favour)
    return Average(whitening.covariance_along(basis, chances * variance), chances, variance)


def weigh_laws(whitening: Whitening, basis: Array, favour: Any = 1.0) -> tuple[Array, Array]:
    """The chance of each law, and the variance that goes with it."""
    misfit, pooled = whitening.misfit, whitening.pooled
    is_used = np.asarray(basis.any(axis=2))  # A fixed or open parameter has no column.
    judged = basis[:, : basis.shape[1] * (basis.shape[1] <= _MOST_RESTRICTED)]
    pivots = whitening.pivots(np.concatenate([judged, misfit.residual[:, None]], axis=1))
    deviance, variance = whitening.deviance(pivots[-1], is_used.sum(axis=1, keepdims=True))
    volume = np.log(np.where(pivots[:-1] > 0, pivots[:-1], 1.0)).sum(axis=0)
    deviance = np.fmin(deviance + pooled(volume), np.inf)
    chances = np.exp((deviance.min(axis=1, keepdims=True) - deviance) / 2) * favour
    chances /= chances.sum(axis=1, keepdims=True)
    # Places that are quieter than a law's floor must not talk down the noise at the others.
    expected = pooled(whitening.total_variance - whitening.variances_along(basis))
    squares = pooled((misfit.residual**2 + misfit.scatter).sum(axis=1, keepdims=True))
    is_independent = whitening.laws["rho"] == 0
    return chances, np.where(is_independent, np.fmax(variance, squares / expected), variance)


def likeliest_kind(laws: NDArray[Any], chances: Array) -> Rows:
    """Its number."""
    return np.asarray(
        (chances @ (laws["kind"][:, None] == np.array(KINDS)).astype(float)).argmax(axis=1)
    )
