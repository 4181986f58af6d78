"""Where the samples lie, and points that stand for the places at which a fit will be asked."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ogive.model.arrays import Array, Rows
from ogive.solvers.noise import Noise
from ogive.solvers.several.table import Table

MOST_ROWS = 2000
"""A process costs the cube of its rows, so it sees only so many of a long table."""

_MARGIN = 0.04  # New points may lie beyond the samples, as far as this share of them lies within.
_FEWEST_ROWS, _LONG, _MOST_INPUTS = 4, 10_000, 40  # For a process.
_WILD = 100.0  # In standard deviations. A value further out would squeeze the others into a point.
_ROWS_PER_LEVEL = 2.5  # An input whose values recur so often has been set to levels.
_MOST_COARSE_LEVELS = 6
_MOST_BETWEEN = 256
_NEIGHBOURS = 8
_MOST_REPEATS, _APART = 16, 5.0  # Other settings are so many times further than a row's repeats.
_SELDOM = 0.05  # As a share of what independent inputs would show.
_FILL_POINTS = 256
_HOLLOW = 1.3  # Chance seldom leaves the box so many times further from the rows.
_MOVED = 0.7  # The share of inputs in which a point near a row differs from it.
_SCATTER = 0.6  # How far it does, as a share of the way to a neighbour.


class Design:
    """Rows of a table, with each input and y from 0 to 1. Points have a row for each input.

    `noise` is the variance of an observation, over that of y, if the user has stated it.
    """

    def __init__(self, table: Table, noise: Noise) -> None:
        self.table, self.has_sigma = table, noise.sigma is not None
        self.noise = 0.0 if noise.kind == "none" else None
        if noise.is_absolute and noise.sigma is not None and table.scale:
            self.noise = float(noise.typical_sigma(noise.sigma) / table.scale) ** 2
        self.is_long = table.distinct > _LONG
        count = min(table.distinct, MOST_ROWS)
        x, y = np.clip(table.x[1:, :count], -_WILD, _WILD), table.y[:count]
        self._low, self._range = x.min(axis=1, keepdims=True), np.ptp(x, axis=1, keepdims=True)
        self._y_low, self.y_unit = y.min() * table.scale + table.level, np.ptp(y) * table.scale
        self.x = (x - self._low) / np.where(self._range > 0, self._range, 1.0)
        self.y = (y - y.min()) / (np.ptp(y) or 1.0)
        self.weight = table.root_weight[:count] ** 2 * table.distinct / table.count
        self.values = [np.unique(each) for each in self.x]
        self.levels = np.array([len(each) for each in self.values])
        self.is_gridded = (self.levels > 2) & (self.levels * _ROWS_PER_LEVEL <= count)
        self.is_coarse = self.is_gridded & (self.levels <= _MOST_COARSE_LEVELS)
        self.reach = ~self.is_gridded[:, None] * 0.5 / count
        """How far scattered rows stop short of the ends of the range that they were drawn from."""

    @property
    def allows_a_process(self) -> bool:
        is_enough = len(self.y) >= _FEWEST_ROWS and self.table.can_leave_out
        return bool(is_enough and self.x.any() and self.y.any() and 1 < len(self.x) <= _MOST_INPUTS)

    @property
    def suits_a_process(self) -> bool:
        """On a long table descent does better, unless it must bridge a grid's levels."""
        return self.allows_a_process and bool(not self.is_long or self.is_coarse.any())

    def rms(self, residual: Array) -> float:
        """Of a value for each row, under their weights."""
        return float(np.sqrt(np.average(residual**2, weights=self.weight)))

    def in_x(self, points: Array) -> Array:
        """Points as the user would give them, with a row for each."""
        table = self.table
        return table.axis.to_x((points * self._range + self._low).T * table.spread + table.centre)

    def in_y(self, values: Array) -> Array:
        return np.asarray(values * self.y_unit + self._y_low)

    @cached_property
    def between(self) -> Array:
        """The first rows, with each gridded input moved to somewhere between two of its levels."""
        points, rng = np.array(self.x[:, :_MOST_BETWEEN]), np.random.default_rng(0)
        for j in np.flatnonzero(self.is_gridded):
            values, last = self.values[j], self.levels[j] - 1
            rank = np.searchsorted(values, points[j]) + rng.uniform(-1, 1, points.shape[1])
            reflected = last - abs(last - abs(rank))
            points[j] = np.interp(reflected, np.arange(last + 1), values)
        return points

    @cached_property
    def _neighbours(self) -> Rows:
        """The nearest other settings."""
        others = np.minimum(np.arange(1, _NEIGHBOURS) * self.repeats + 1, len(self.y))
        return np.asarray(self._tree.query(self.x.T, others)[1])

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.x.T)

    @cached_property
    def repeats(self) -> int:
        """How many rows a typical setting has. Logged settings may differ by a little."""
        ranks = np.arange(2, min(_MOST_REPEATS, len(self.y) // 2) + 2)
        if len(ranks) < 2:
            return 1
        distances = np.median(self._tree.query(self.x.T[:_MOST_BETWEEN], ranks)[0], axis=0)
        (jumps,) = np.nonzero(distances[1:] > _APART * distances[:-1])
        return int(jumps[-1]) + 2 if len(jumps) else 1

    @cached_property
    def never_crossed(self) -> list[tuple[int, int]]:
        """Pairs of inputs that never leave their usual values together, as in single sweeps."""
        away = abs(self.x - np.median(self.x, axis=1, keepdims=True)) * (self.levels > 2)[:, None]
        by_chance = np.outer(*[away.mean(axis=1)] * 2)
        pairs = np.argwhere(np.triu(away @ away.T / len(self.y) < _SELDOM * by_chance, 1))
        return [(first, second) for first, second in pairs.tolist()]

    @cached_property
    def fills_box(self) -> bool:
        """Whether the rows reach as much of their box as they would with each input shuffled."""
        rng = np.random.default_rng(0)
        points = self.typical(_FILL_POINTS, rng).T
        own, *shuffled = (
            cdist(points, rows.T, "sqeuclidean").min(axis=1).mean()
            for rows in (self.x, *(rng.permuted(self.x, axis=1) for _ in range(3)))
        )
        return bool(own < _HOLLOW**2 * np.mean(shuffled))

    def new_points(self, count: int, rng: np.random.Generator) -> Array:
        """Such as a fit will be asked about."""
        is_open = self.fills_box or self.never_crossed
        return self.switched(self.typical(count, rng) if is_open else self.near(count, rng, True))

    def switched(self, points: Array) -> Array:
        """With each input that has two values at one of them."""
        return np.where(self.levels[:, None] == 2, points > 0.5, points)

    def near(self, count: int, rng: np.random.Generator, in_line: bool = False) -> Array:
        """Points scattered about the rows, for measured inputs seldom fill their box.

        In line with a neighbour, inputs that depend on each other go on doing so.
        """
        start, shape = np.arange(count) % len(self.y), (1 if in_line else len(self.x), count)
        end = self._neighbours[start, rng.integers(_NEIGHBOURS - 1, size=count)]
        shares = rng.normal(0, _SCATTER, shape) * (rng.random(shape) < _MOVED)
        points: Array = self.x[:, start] + shares * (self.x[:, end] - self.x[:, start])
        return np.clip(points, *self.box.T[..., None])

    def throughout(self, count: int, rng: np.random.Generator) -> Array:
        """Points all over the box and on its faces, with each input spread as in the rows."""
        shares = rng.uniform(-2 * _MARGIN, 1 + 2 * _MARGIN, (len(self.x), count))
        return self._quantiles(np.clip(shares, -_MARGIN, 1 + _MARGIN))

    def typical(self, count: int, rng: np.random.Generator) -> Array:
        """Points with each input spread as in the rows, and at times just beyond them."""
        shares = rng.uniform(-self.reach, 1 + self.reach, (len(self.x), count))
        return self._quantiles(shares)

    @cached_property
    def box(self) -> Array:
        """Each input's least and greatest value, with a margin."""
        return self._quantiles(np.tile([-_MARGIN, 1 + _MARGIN], (len(self.x), 1)))

    def _quantiles(self, shares: Array) -> Array:
        """Of each input's distinct values, which are mirrored at their ends."""
        within = np.clip(shares, 0, 1)
        pairs = zip(np.stack([within, 2 * within - shares], axis=1), self.values, strict=True)
        found = np.array([np.interp(at, np.linspace(0, 1, len(each)), each) for at, each in pairs])
        return np.asarray(2 * found[:, 0] - found[:, 1])
