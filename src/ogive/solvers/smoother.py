"""Many equal units whose heights are shrunk: the better model of a noisy curve that has no steps.

A free unit spends three parameters. On a wave, a fixed grid whose heights share a Gaussian prior
spends fewer. Its spacing and its prior are those that make the samples most probable.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ogive.model.arrays import Array
from ogive.model.calculus import sigmoid_derivative
from ogive.solvers.curves import Curves
from ogive.solvers.scatter import WHITE, serial_correlation

SMOOTHER = np.dtype(
    [
        ("units", int),  # 0 if a curve has no smoother.
        ("overlap", float),
        ("ridge", float),
        ("parameters", float),  # The effective number.
        ("squares", float),
        ("evidence", float),  # The logarithm of the marginal likelihood.
        ("correlation", float),  # Of neighbouring residuals.
    ]
)

_OVERLAPS = np.array([0.8, 2.0])  # Weight × spacing: for a very smooth curve, and a rougher one.
_MARGIN = 2.5  # Units beyond each end of the samples.
_FEWEST_UNITS, _GROWTH = 8, 4 / 3
_RIDGES = np.geomspace(1e-5, 1e2, 57)
_PATIENCE = 2  # Finer grids that may fail to raise the evidence.


def grid(units: int, overlap: Any) -> tuple[Any, Array]:
    """The weight and the midpoints of the units, for samples that span [−1, 1]."""
    spacing = 2 / (units - 1 - 2 * _MARGIN)
    return overlap / spacing, spacing * (np.arange(units) - _MARGIN) - 1


def best_smoothers(curves: Curves, terms: int, most_units: NDArray[Any]) -> NDArray[Any]:
    """Refine each curve's grid until the evidence has stopped rising and the residual is noise."""
    best, misses = np.zeros(len(most_units), SMOOTHER), np.zeros(len(most_units))
    best["evidence"], units = -np.inf, _FEWEST_UNITS
    while True:
        goes_on = (misses < _PATIENCE) | (best["correlation"] > WHITE)
        rows = np.flatnonzero(goes_on & (units <= most_units))
        if not len(rows):
            return best
        misses[rows] += 1
        for found in _smoothers(curves.at(rows), terms, units):
            is_better = found["evidence"] > best["evidence"][rows]
            best[rows[is_better]], misses[rows[is_better]] = found[is_better], 0
        units = int(units * _GROWTH)


def _smoothers(curves: Curves, terms: int, units: int) -> NDArray[Any]:
    """The best ridge for each overlap and curve, from the eigenvectors of the Gram matrix."""
    stats = curves.stats[:, None]
    t = (2 * curves.u - stats["low"] - stats["high"]) / (stats["high"] - stats["low"])
    root_weight = curves.root_weight * stats["scale"]
    weight, midpoint = grid(units, _OVERLAPS[:, None, None, None])
    columns = sigmoid_derivative(weight * (t[:, None] - midpoint[:, None]), 0)
    columns *= root_weight[:, None]
    y = ((curves.y - stats["least"]) * curves.root_weight)[:, None]
    baseline = np.linalg.qr(np.stack([root_weight, root_weight * t][:terms], axis=-1))[0]
    columns, y = (each - each @ baseline @ baseline.mT for each in (columns, y))

    values, vectors = np.linalg.eigh(columns @ columns.mT)
    along = (y @ columns.mT) @ vectors
    inverse = 1 / (np.maximum(values, 0)[..., None, :] + _RIDGES[:, None] ** 2)
    shrunk = _RIDGES[:, None] ** 2 * inverse
    loss = np.vecdot(y, y) + stats["pure_error"] - np.vecdot(along**2, inverse)
    evidence = np.log(shrunk).sum(-1) - (stats["samples"] - terms) * np.log(np.fmax(loss, 1e-300))
    ridge = _RIDGES[evidence.argmax(axis=-1)]
    inverse = 1 / (np.maximum(values, 0) + ridge[..., None] ** 2)
    residual = (y - (along * inverse[..., None, :]) @ vectors.mT @ columns)[..., 0, :]

    found = np.empty(ridge.shape, SMOOTHER)
    found["units"], found["overlap"], found["ridge"] = units, _OVERLAPS[:, None], ridge
    found["parameters"] = terms + np.vecdot(values, inverse)
    found["squares"] = np.vecdot(residual, residual) + curves.stats["pure_error"]
    found["evidence"] = evidence.max(axis=-1) / 2
    found["correlation"] = serial_correlation(residual, curves.stats["places"])
    return found
