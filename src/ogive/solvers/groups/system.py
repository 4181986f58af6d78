"""The normal equations of related curves. They form an arrow, which is solved group by group."""

from typing import NamedTuple, Self

import numpy as np

from ogive.model.arrays import Array, Flags
from ogive.model.calculus import sigmoid_derivative
from ogive.solvers.constraints import Constraints
from ogive.solvers.laws import Misfit
from ogive.solvers.layout import Layout


class Arrow(NamedTuple):
    """The inverse of the normal equations, by the Schur complement of the groups' own entries."""

    own: Array  # For each group, the inverse for its own entries, with zeros elsewhere.
    following: Array  # How each group's entries follow a change of the shared ones.
    shared: Array  # The inverse for those.

    @classmethod
    def of(cls, gram: Array, is_own: Flags, is_shared: Flags) -> Self:
        """`gram` and `is_own` have an entry for each group."""
        both, identity = is_own[:, None] & is_own[..., None], np.eye(gram.shape[1])
        own = _inverse(np.where(both, gram, identity)) * both
        following = (identity - own @ gram)[..., is_shared]
        return cls(own, following, _inverse(np.sum(following.mT @ gram @ following, axis=0)))

    def shared_step(self, slope: Array) -> Array:
        return np.asarray(self.shared @ np.einsum("gps,gp->s", self.following, slope))


class Covariance(NamedTuple):
    """Of the entries of all groups, in a form whose size grows only with their number."""

    following: Array
    shared: Array
    mixed: Array  # Between the shared entries and each group's own error.
    own: Array

    @classmethod
    def of(cls, arrow: Arrow, scores: Array) -> Self:
        """`scores` is the covariance of each group's sums of noise along its columns."""
        own, following, shared = arrow
        through = shared @ following.mT
        common = np.sum(through @ scores @ through.mT, axis=0)
        return cls(following, common, through @ scores @ own, own @ scores @ own)

    def between(self, first: int, second: int) -> Array:
        left, right = self.following[[first, second]]
        found = left @ (self.shared @ right.T + self.mixed[second]) + (right @ self.mixed[first]).T
        return np.asarray(found + self.own[first] * (first == second))

    @property
    def variances(self) -> Array:
        """Of each entry of each group."""
        common = np.vecdot(self.following, self.following @ self.shared + 2 * self.mixed.mT)
        return np.asarray(common + self.own.diagonal(axis1=1, axis2=2))


def changes(constraints: Constraints, points: Array) -> Array:
    """How weights, biases, heights, offset and slope follow each entry of the points.

    A weight moves by its logarithm.
    """
    layout = Layout.of_point(points, constraints.terms)
    weight, position, units = points[:, layout.weights], points[:, layout.positions], layout.units
    every, entries, turns = (
        np.arange(units),
        np.arange(layout.size),
        ~constraints.is_anchored(units),
    )
    found = np.zeros((len(points), 3 * units + 2, layout.size))
    found[:, every, entries[layout.weights]] = weight
    found[:, units + every, entries[layout.weights]] = -weight * position * turns
    found[:, units + every, entries[layout.positions]] = np.where(turns, -weight, 1.0)
    found[:, 2 * units + every, entries[layout.heights]] = 1.0
    found[:, 3 * units + entries[layout.baseline], entries[layout.baseline]] = 1.0
    return found


def linearise(table: Array, constraints: Constraints, points: Array) -> tuple[Array, Misfit]:
    """The weighted Jacobian, with shape (groups, entries, places), and what the points leave.

    `table` has the rows of `Curves.table`.
    """
    u, y, root_weight, repeats, scatter = table.swapaxes(0, 1)
    parameters = constraints.parameters(points)
    weight, bias, height = (each[..., None] for each in parameters[:3])
    z, at = weight * u[:, None] + bias, u[:, None]
    by_bias = height * sigmoid_derivative(z, 1)
    gradient = np.hstack([by_bias * at, by_bias, sigmoid_derivative(z, 0), at**0, at])
    fitted = parameters.values(np.ascontiguousarray(u))
    misfit = Misfit(y, fitted, (y - fitted) * root_weight, repeats, scatter)
    return changes(constraints, points).mT @ gradient * root_weight[:, None], misfit


def _inverse(gram: Array) -> Array:
    """An entry that the data leave open gets a variance 1e13 times what it would have alone."""
    size = np.sqrt(gram.diagonal(axis1=-2, axis2=-1).clip(1e-200))
    outer = size[..., None] * size[..., None, :]
    return np.asarray(np.linalg.inv(gram / outer + 1e-13 * np.eye(gram.shape[-1])) / outer)
