"""Kinks in exact samples. Units can chase one for ever, and gain nothing between the samples."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ogive.model.arrays import Array, Flags, Rows
from ogive.solvers.curves import Curves
from ogive.solvers.rules import PRECISE_ERROR

MOST_STEPS = 12
"""Up to this size, what looks like a kink may yet prove to be a narrow step."""

_SHORT, _LONG = 7, 13  # Places in a window. A polynomial goes through all but one of them.
_CLOSE = 3e-3  # An RMS error, in scales of y.
_STEADY = 0.1  # A kink keeps more of its misfit than this from the one to the other.


def is_close_at_kinks(curves: Curves, rows: Rows, squares: Array) -> Flags:
    """Whether each curve has a kink, and so close a fit that more units would only chase it."""
    is_close = squares < curves.stats["samples"][rows] * _CLOSE**2
    for job in np.flatnonzero(is_close):
        is_close[job] = has_kink(curves, rows[job])
    return np.asarray(is_close)


def has_kink(curves: Curves, row: int) -> bool:
    """Whether local polynomials miss the samples, whatever their degree."""
    stats = curves.stats[row]
    u, y = curves.table[row, :2, stats["zero_doses"] : stats["places"]]
    if len(u) < _LONG:
        return False
    y = (y - stats["least"]) / stats["scale"]
    short, long = (_greatest_misfit(u, y, length) for length in (_SHORT, _LONG))
    return long > max(_STEADY * short, PRECISE_ERROR)


@np.errstate(all="ignore")  # Places that nearly coincide overflow, and their windows are skipped.
def _greatest_misfit(u: Array, y: Array, length: int) -> float:
    """The greatest divided difference, scaled as a residual."""
    u, y = (sliding_window_view(each, length) for each in (u, y))
    apart = (u[:, :, None] - u[:, None]) / (u[:, -1] - u[:, 0])[:, None, None]
    factors = 1 / (apart + np.eye(length)).prod(axis=2)
    return float(np.fmax.reduce(abs(np.vecdot(factors, y)) / np.linalg.norm(factors, axis=1)))
