"""Rules for the number of units: what a parameter costs, and which sizes are worth trying."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from ogive.model.arrays import Array, Flags, Rows
from ogive.solvers.candidates import Candidates
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import Curves
from ogive.solvers.noise import Noise
from ogive.solvers.scatter import serial_correlation

MOST_CHOSEN_UNITS = 150
ENOUGH = 1e-11
"""An RMS error, in ranges of y, that no further unit needs to lower."""
TIED_UNITS, SAVED_BY_TIES = 3, 5
"""A skewed step is made of so many units, and has so many parameters fewer than they would."""
NO_WORSE = 1.01
"""Dropping the ridge may raise the squares, with their overshoot, by no more than this factor."""

_EVERY_SIZE, _GROWTH = 12, 1.25  # Past a dozen units, sizes grow by a quarter.
LEAST_PRICE = 4.0  # Of a parameter. On few points, Schwarz's log(n) lets noise buy units.
_ONE_STEP_PLACES, _NO_SHAPE = 8, 1.3  # The second is a serial correlation, in standard errors.
_SOARING, _REAL_GAIN = 10.0, 4.0  # Heights may grow tenfold only for a gain of four variances.


class Search(Protocol):
    """The moves that an engine makes for the policy. Squares include overshoot between samples."""

    curves: Curves
    constraints: Constraints
    noise: Noise
    is_noisy: bool
    most_units: int

    def confine(self, rows: Rows, steepest: Array | float) -> None:
        """Limit the size of the weights of the networks to come."""

    def baseline(self, rows: Rows) -> Candidates: ...

    def grow(self, parents: Candidates, units: int) -> Candidates: ...

    def shrink(self, parents: Candidates) -> Candidates:
        """The best networks with one unit fewer."""

    def skewed(self, rivals: Candidates, most_units: Rows) -> Iterator[Candidates]:
        """Networks with one skewed step, from the smallest up, if the engine can fit such."""

    def misfit(self, group: Candidates) -> Array:
        """The weighted residual at each place."""


def may_be_one_step(search: Search, rows: Rows, max_units: Rows) -> Flags:
    """Whether a curve has the samples to show that it is one step and noise, and no more."""
    is_open = search.constraints.is_free and search.noise.kind in ("auto", "constant")
    return np.asarray(
        (search.curves.stats["places"][rows] >= _ONE_STEP_PLACES) & (max_units[rows] > 0) & is_open
    )


def is_one_step(search: Search, step: Candidates, two_units: Candidates) -> Flags:
    """Whether a clear step leaves only noise, and a second unit does not pay. Nor would a third."""
    stats, count = search.curves.stats, search.constraints.free_count
    samples, places = stats["samples"][step.rows], stats["places"][step.rows]
    price = penalty(samples, count(2)) - penalty(samples, count(1))
    is_enough = samples * np.log(step.squares / two_units.squares) < price
    return np.asarray(is_enough & (serial_correlation(search.misfit(step), places) < _NO_SHAPE))


def penalty(samples: Rows, parameters: int, price: float | None = None) -> Array:
    """That of Schwarz's criterion, made stricter as the parameters near the number of samples."""
    spent = -samples * np.log(np.maximum(1 - parameters / samples, 1e-300))
    return np.asarray(spent * (price or np.maximum(np.log(samples), LEAST_PRICE)))


def most_units(is_flat: Flags, constraints: Constraints, max_units: int) -> Rows:
    """A flat curve gets no units, unless it needs them to get from a given offset to its level."""
    return np.where(is_flat & ("offset" not in constraints.limits), 0, max_units)


def largest_size(points: Any) -> Any:
    """No chosen size is larger: a smoother has a unit for every second place, and steps fewer."""
    return np.minimum(points // 2, MOST_CHOSEN_UNITS)


def sizes(most: int) -> Iterator[int]:
    """The sizes worth trying, ending with `most`."""
    size = 0
    while size < most:
        size = min(size + 1 if size < _EVERY_SIZE else int(size * _GROWTH), most)
        yield size


def keeps_ridge(heights: tuple[Array, Array], squares: tuple[Any, Any], freedom: Any) -> Any:
    """Whether the ridge that guided the search is also what keeps the fit sensible.

    Each pair is of the fit with it, and of the fit without.
    """
    shrunk, plain = (abs(each).sum(axis=-1) for each in heights)
    gain = (squares[0] - squares[1]) * np.maximum(freedom, 1)
    has_soared = (plain > _SOARING * shrunk) & (gain < _REAL_GAIN * squares[1])
    return has_soared | (squares[1] > NO_WORSE * squares[0])
