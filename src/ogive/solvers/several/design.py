"""Where the samples lie, and points that stand for the places at which a fit will be asked."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ogive.model.arrays import Array
from ogive.solvers.noise import Noise
from ogive.solvers.several.table import Table

MOST_ROWS = 2000
"""A process costs the cube of its rows, so it sees only so many of a long table."""
MARGIN = 0.04
"""The fit is held this share of each input's range beyond the samples, where new points may lie."""

_WILD = 100.0  # In standard deviations. A value further out would squeeze the others into a point.
_FEWEST_ROWS, _LONG, _MOST_INPUTS = 4, 10_000, 40
_MOST_COARSE_LEVELS = 6
_ROWS_PER_LEVEL = 2.5  # An input whose values recur so often has been set to levels.
_MOST_BETWEEN = 256
_NEIGHBOURS = 8
_MOVED = 0.7
_SCATTER = 0.6  # Of points near a row, in each input, as a share of the way to a neighbour.


class Design:
    """Rows of a table, with each input and y from 0 to 1. Points have a row for each input.

    `noise` is the variance of an observation, in that of y, if the user has stated it.
    """

    def __init__(self, table: Table, noise: Noise) -> None:
        self.table, self.has_sigma = table, noise.sigma is not None
        self.noise = 0.0 if noise.kind == "none" else None
        if noise.is_absolute and noise.sigma is not None and table.scale:
            self.noise = float(noise.typical_sigma(noise.sigma) / table.scale) ** 2
        count = min(table.distinct, MOST_ROWS)
        x, y = np.clip(table.x[1:, :count], -_WILD, _WILD), table.y[:count]
        self._low, self._range = x.min(axis=1, keepdims=True), np.ptp(x, axis=1, keepdims=True)
        self._y_low, self.y_unit = y.min(), float(np.ptp(y) * table.scale)
        self.x = (x - self._low) / np.where(self._range > 0, self._range, 1.0)
        self.y, self.weight = (y - y.min()) / (np.ptp(y) or 1.0), table.root_weight[:count] ** 2
        self.y_spread = float(self.y.std())
        self.values = [np.unique(each) for each in self.x]
        self.levels = np.array([len(each) for each in self.values])
        self.is_gridded = (self.levels > 2) & (self.levels * _ROWS_PER_LEVEL <= count)
        self.is_coarse = self.is_gridded & (self.levels <= _MOST_COARSE_LEVELS)

    @property
    def suits_a_process(self) -> bool:
        """On a long table descent does better, unless it must bridge a grid's levels."""
        is_short = self.table.distinct <= _LONG or self.is_coarse.any()
        is_narrow = len(self.x) <= _MOST_INPUTS and (self.levels > 1).any()
        return bool(is_short and is_narrow and len(self.y) >= _FEWEST_ROWS and self.y_spread)

    def rms(self, residual: Array) -> float:
        """Of a value for each row, under their weights."""
        return float(np.sqrt(np.average(residual**2, weights=self.weight)))

    def in_x(self, points: Array) -> Array:
        """Points as the user would give them, with a row for each."""
        table = self.table
        return table.axis.to_x((points * self._range + self._low).T * table.spread + table.centre)

    def in_y(self, values: Array) -> Array:
        return np.asarray(
            values * self.y_unit + (self._y_low * self.table.scale + self.table.level)
        )

    @cached_property
    def between(self) -> Array:
        """The first rows, with each gridded input moved to somewhere between two of its levels."""
        points, rng = self.x[:, :_MOST_BETWEEN].copy(), np.random.default_rng(0)
        for j in np.flatnonzero(self.is_gridded):
            values = self.values[j]
            rank = np.searchsorted(values, points[j]) + rng.uniform(-1, 1, points.shape[1])
            last = len(values) - 1
            points[j] = np.interp(last - abs(last - abs(rank)), np.arange(last + 1), values)
        return points

    def near(self, count: int, rng: np.random.Generator) -> Array:
        """Points scattered about the rows as their neighbours are. Measured inputs seldom fill a box."""
        rows = self.x.shape[1]
        neighbours = KDTree(self.x.T).query(self.x.T, min(_NEIGHBOURS, rows))[1]
        start = np.arange(count) % rows
        end = neighbours[start, rng.integers(1, neighbours.shape[1], size=count)]
        shares = rng.normal(0, _SCATTER, (len(self.x), count)) * (
            rng.random((len(self.x), count)) < _MOVED
        )
        points = self.x[:, start] + shares * (self.x[:, end] - self.x[:, start])
        return np.clip(points, -MARGIN, 1 + MARGIN)

    def throughout(self, count: int, rng: np.random.Generator) -> Array:
        """Points all over the box, with each input spread as in the rows, and some on the faces."""
        shares = np.clip(
            rng.uniform(-2 * MARGIN, 1 + 2 * MARGIN, (len(self.x), count)), -MARGIN, 1 + MARGIN
        )
        for share, values in zip(shares, self.values, strict=True):
            within = np.clip(share, 0, 1)
            share += np.interp(within, np.linspace(0, 1, len(values)), values) - within
        return np.asarray(shares)
