"""The errors of least-squares fits, averaged over the laws that their noise may follow."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.model.arrays import Array
from ogive.solvers.laws import Misfit, Whitening

_MOST_VALUES = 400_000  # Of whitened columns at a time.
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
    step = _MOST_VALUES // (basis[0].size * len(laws)) + 1
    blocks = (slice(first, first + step) for first in range(0, len(basis), step))
    parts = [_average(laws, misfit.at(rows), basis[rows], favour[rows]) for rows in blocks]
    return Average(*map(np.concatenate, zip(*parts, strict=True)))


def _average(laws: NDArray[Any], misfit: Misfit, basis: Array, favour: Array) -> Average:
    whitening, size = Whitening(laws, misfit), basis.shape[1]
    is_used = np.asarray(basis.any(axis=2))  # A fixed or open parameter has no column.
    judged = size if size <= _MOST_RESTRICTED else 0
    white = whitening.apply(np.hstack([basis[:, :judged], misfit.residual[:, None]]))
    gram, own = white @ white.mT, np.arange(judged + 1)
    gram[..., own, own] *= 1 + 1e-12
    gram[..., own, own] += np.column_stack([~is_used[:, :judged], np.full(len(gram), 1e-300)])[
        :, None
    ]
    pivots = np.linalg.cholesky(np.nan_to_num(gram))[..., own, own] ** 2
    deviance, variance = whitening.deviance(pivots[..., -1], is_used.sum(axis=1, keepdims=True))
    deviance = np.nan_to_num(deviance + np.log(pivots[..., :-1]).sum(axis=-1), nan=np.inf)
    chances = np.exp((deviance.min(axis=1, keepdims=True) - deviance) / 2) * favour
    chances /= chances.sum(axis=1, keepdims=True)
    spread = whitening.spread(basis)
    covariances = spread @ spread.mT
    # Places that are quieter than a law's floor must not talk down the noise at the others.
    expected = np.vecdot(whitening.variance, misfit.repeats[:, None]) - covariances.trace(0, 2, 3)
    squares = np.sum(misfit.residual**2 + misfit.scatter, axis=1, keepdims=True)
    variance = np.where(laws["rho"] == 0, np.fmax(variance, squares / expected), variance)
    covariance = np.sum(covariances * (chances * variance)[..., None, None], axis=1)
    return Average(covariance, chances, variance)
