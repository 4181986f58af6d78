"""Telling noise from signal, before and after a fit."""

import numpy as np

from ogive.model.arrays import Array

_WINDOW = 12
_MOST_WINDOWS = 16


def noise_level(t: Array, y: Array, root_weight: Array) -> float:
    """The scatter of sorted points about local polynomials, or 0 if it is just smooth signal.

    The signal's share falls quickly with the degree of the polynomial. That of noise does not.
    """
    window = min(len(t), _WINDOW)
    if window < 7:
        return 0.0
    windows = min(_MOST_WINDOWS, 2 * len(t) // window - 1)
    rows = np.arange(windows)[:, None] * (len(t) - window) // max(windows - 1, 1) + np.arange(
        window
    )
    local = t[rows] - t[rows[:, window // 2, None]]
    local /= abs(local).max(axis=1, keepdims=True) + 1e-300
    # The powers of t leave three degrees of freedom. Then comes y.
    matrix = np.empty((window - 2, windows, window))
    matrix[0], matrix[1:-1] = root_weight[rows], local
    np.cumprod(matrix[:-1], axis=0, out=matrix[:-1])
    matrix[-1] = root_weight[rows] * y[rows]
    triangles = np.asarray(np.linalg.qr(matrix.transpose(1, 2, 0), mode="r"))
    squares = triangles[:, -4:, -1] ** 2
    # Medians ignore a jump. The divisors are those of χ² with 3 and 6 degrees of freedom.
    close = np.sort(squares[:, -1])[windows // 2] / 2.37
    loose = np.sort(squares.sum(axis=1))[windows // 2] / 5.35
    return float(np.sqrt(loose)) if close > 0.05 * loose else 0.0


def serial_correlation(residual: Array) -> Array:
    """The correlation of neighbours along the last axis, in standard errors of pure noise."""
    present = ~np.isnan(residual)
    residual = np.where(present, residual, 0.0)
    products = np.vecdot(residual[..., 1:], residual[..., :-1])
    return np.asarray(
        products / (np.vecdot(residual, residual) + 1e-300) * np.sqrt(present.sum(-1))
    )
