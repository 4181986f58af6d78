"""Telling noise from signal, before and after a fit."""

import math
from typing import Any

import numpy as np

from ogive.compiled.arrays import Array, Flags, Rows
from ogive.compiled.jit import kernel
from ogive.solvers.curves import ROOT_WEIGHT, Curves, U, Y

SIGNIFICANT = 3.3
"""In standard errors. Chance gives more once in 2,000 fits."""
WHITE = 2.0
"""Residuals whose serial correlation is below so many standard errors may well be noise."""

_LAGS, _ECHO = 20, 43.0  # Chance gives so large a χ² once in 500 curves.
_WINDOW, _SHORTEST_WINDOW, _MOST_WINDOWS = 12, 7, 16
_CLOSE, _LOOSE = 3, 6  # The degrees of freedom that the two polynomials leave in a window.
_CHI2_MEDIANS = np.array([2.37, 5.35])  # With those degrees of freedom.
_CHANCE = 9.0  # Once in 1,000 curves, noise is 1 + 9/windows times what the close ones show.
_STEADY = 0.05  # Noise keeps more of its variance than this from the one to the other.


def local_scatter(curves: Curves, rows: Rows) -> Array:
    """The scatter about close and about loose local polynomials, in scales of y: (2, curves).

    It is the median over windows, which ignores a jump, and NaN if no window tells anything.
    """
    squares = np.full((len(rows), 2, _MOST_WINDOWS), np.nan)
    _fit_windows(curves, rows, np.empty((_WINDOW, _WINDOW)), squares)
    squares.sort()
    middle = (_MOST_WINDOWS - np.isnan(squares[:, 0]).sum(axis=1)) // 2
    return np.asarray(np.sqrt(squares[np.arange(len(rows)), :, middle] / _CHI2_MEDIANS).T)


def noise_level(curves: Curves, rows: Rows) -> Array:
    """The local scatter, or 0 if it is only signal, whose share falls quickly with the degree."""
    close, loose = local_scatter(curves, rows)
    return np.where(close**2 > _STEADY * loose**2, loose, 0.0)


def looks_like_noise(curves: Curves, rows: Rows, residual: Array) -> Flags:
    """Whether neighbouring residuals are unrelated, and the samples are no smoother than they."""
    places = curves.stats["places"][rows]
    windows = np.clip(2 * places // _WINDOW - 1, 1, _MOST_WINDOWS)
    most = local_scatter(curves, rows)[0] * (1 + _CHANCE / windows)
    is_rough = (np.vecdot(residual, residual) <= places * most**2) | (places < _SHORTEST_WINDOW)
    return np.asarray(is_rough & (serial_correlation(residual, places) < WHITE))


def serial_correlation(residual: Array, places: Any) -> Array:
    """The correlation of neighbours, in standard errors of pure noise. Padding must be 0."""
    products = np.vecdot(residual[..., 1:], residual[..., :-1])
    return np.asarray(products / (np.vecdot(residual, residual) + 1e-300) * np.sqrt(places))


def is_periodic(residual: Array) -> Flags:
    """Whether residuals echo at some lags, beyond what the agreement of neighbours implies."""
    rho = serial_correlation(residual, 1)[:, None]
    news = (residual[:, 1:] - rho * residual[:, :-1]) * (residual[:, 1:] != 0)
    score = np.zeros(len(residual))
    for lag in range(1, _LAGS + 1):  # Each is judged by its own scatter, as the size may vary.
        products = news[:, lag:] * news[:, :-lag]
        score += products.sum(axis=1) ** 2 / (np.vecdot(products, products) + 1e-300)
    return score > _ECHO


@kernel
def _fit_windows(curves: Curves, rows: Rows, basis: Array, squares: Array) -> None:
    """Take orthogonal polynomials out of y, degree by degree (Arnoldi's method)."""
    left = _WINDOW - 1  # The row of `basis` that holds what is left of y.
    for job in range(len(rows)):
        table, places = curves.table[rows[job]], curves.stats[rows[job]]["places"]
        length = min(places, _WINDOW)
        windows = min(_MOST_WINDOWS, 2 * places // length - 1) if length >= _SHORTEST_WINDOW else 0
        for window in range(windows):
            first = window * (places - length) // max(windows - 1, 1)
            centre, level = table[U, first + length // 2], table[Y, first + length // 2]
            for i in range(length):
                basis[0, i] = table[ROOT_WEIGHT, first + i]
                basis[left, i] = basis[0, i] * (table[Y, first + i] - level)
            changes = 0
            for i in range(first + 1, first + length):
                changes += table[Y, i] != table[Y, i - 1]
            # Equal readings, or one jump among them, say only that noise is below their last digit.
            for degree in range(length - _CLOSE if changes > 1 else 0):
                norm = unexplained = along = 0.0
                for i in range(length):
                    norm += basis[degree, i] * basis[degree, i]
                    along += basis[degree, i] * basis[left, i]
                inverse = 1.0 / math.sqrt(norm + 1e-300)
                for i in range(length):
                    basis[degree, i] *= inverse
                    basis[left, i] -= along * inverse * basis[degree, i]
                    unexplained += basis[left, i] * basis[left, i]
                    basis[degree + 1, i] = basis[degree, i] * (table[U, first + i] - centre)
                squares[job, int(degree < length - _LOOSE), window] = unexplained
                for lower in range(degree + 1):
                    along = 0.0
                    for i in range(length):
                        along += basis[degree + 1, i] * basis[lower, i]
                    for i in range(length):
                        basis[degree + 1, i] -= along * basis[lower, i]
