"""Dropping the units that the others can best make up for (Hassibi and Stork 1993)."""

import numpy as np
from scipy.linalg import blas

from ogive.compiled.arrays import aligned_zeros
from ogive.model.arrays import Array
from ogive.solvers.layout import Layout
from ogive.solvers.several.evidence import posterior
from ogive.solvers.several.kernels import write_units
from ogive.solvers.several.table import Table

_RIDGE = 1e-10  # For each sample. With less, rounding would decide which of two like units goes.


def narrowed(table: Table, point: Array, units: int, decay: Array | None = None) -> Array:
    """So many of a network's units as they are, with their best heights under the decay."""
    (_, _, weight, bias), terms = table.parts(point), table.terms
    gram, side = _normal_equations(table, np.column_stack([bias, weight]))
    ridge = np.full(len(side), _RIDGE * table.count) if decay is None else decay[: len(side)]
    root = posterior(gram, ridge)[0]
    covariance, kept = np.asfortranarray(root.T @ root), np.arange(terms, len(side))
    values = root.T @ (root @ side)
    while len(kept) > units:
        weakest = kept[np.argmin(values[kept] ** 2 / covariance.diagonal()[kept])]
        column = covariance[:, weakest].copy()
        values -= column * values[weakest] / column[weakest]
        blas.dger(-1 / column[weakest], column, column, a=covariance, overwrite_a=1)
        kept = kept[kept != weakest]
    return Layout.join(
        values[:terms], values[kept], weight[kept - terms].ravel(), bias[kept - terms]
    )


def _normal_equations(table: Table, units: Array) -> tuple[Array, Array]:
    """Of the baseline and the heights. The matrix has only its lower half."""
    terms, size = table.terms, table.terms + len(units)
    gram, side, columns = np.zeros((size, size)), np.zeros(size), aligned_zeros(size, table.block)
    for start in range(0, len(table.y), table.block):
        block = slice(start, start + table.block)
        x, root_weight = table.x[:, block].copy(), table.root_weight[block]
        columns[:terms] = x[:terms] * root_weight
        write_units(units, x, root_weight, columns[terms:])
        gram += columns @ columns.T
        side += columns @ (table.y[block] * root_weight)
    return np.tril(gram), side
