"""The residuals of many fits and the factor behind their standard errors, one fit in each lane."""

import numpy as np
from numpy.typing import NDArray

from ogive.kernels.jit import inline, kernel, merged
from ogive.kernels.lanes import WIDTH, Array, lane, spread
from ogive.kernels.many.bundle import (
    CHANGE,
    SPARE,
    TRIAL,
    Bundle,
    Layout,
    dot,
    enter,
    fill_columns,
    orthogonalise,
)
from ogive.kernels.many.curves import Curves
from ogive.kernels.many.lanes import get, put


@kernel
def examine(
    curves: Curves,
    layout: Layout,
    bundle: Bundle,
    tolerance: float,
    rows: NDArray[np.intp],
    points: Array,
    residuals: Array,
    squares: Array,
    roots: Array,
) -> None:
    """For each point: the weighted residuals in scales of y, and the sum of their squares.

    Unless `roots` is empty, it gets R⁻¹ of the Jacobian whose free columns have a length of 1, with
    these lengths as a last column. Rows are laid out as a point, and are 0 for a fixed entry.
    """
    size = points.shape[1]
    for first in range(0, len(rows), WIDTH):
        filled = min(WIDTH, len(rows) - first)
        for each in range(filled):
            enter(curves, layout, bundle, each, rows[first + each], points[first + each])
        fill_columns(layout, bundle)
        sums = dot(bundle.columns, size, size)
        for each in range(filled):
            squares[first + each] = lane(sums, each)
            for i in range(residuals.shape[1]):
                residuals[first + each, i] = bundle.columns[size, i, each]
        if len(roots):
            _invert(layout, bundle, size, tolerance)
            for each in range(filled):
                for j in range(size):
                    for k in range(size):
                        roots[first + each, j, k] = bundle.matrices[1, j, k, each]
                    roots[first + each, j, size] = bundle.vectors[SPARE, j, each]


@merged
def _invert(layout: Layout, bundle: Bundle, size: int, tolerance: float) -> None:
    terms, units, box, _, _ = layout
    vectors, triangle, inverse = bundle.vectors, bundle.matrices[0], bundle.matrices[1]
    for j in range(size):
        is_linear = j < terms + units
        factor = spread(1.0) if is_linear else get(vectors, TRIAL, terms + (j - terms) % units)
        put(vectors, CHANGE, j, spread(0.0) if _is_fixed(box, j) else factor)
    orthogonalise(bundle, size, size, tolerance)
    for k in range(size):
        for j in range(k, -1, -1):
            entry = spread(1.0 if j == k and not _is_fixed(box, j) else 0.0)
            for later in range(j + 1, k + 1):
                entry -= get(triangle, later, j) * get(inverse, later, k)
            put(inverse, j, k, entry / get(triangle, j, j))
    for j in range(size):
        for k in range(j, size):
            put(inverse, j, k, get(inverse, j, k) * get(vectors, SPARE, j))


@inline
def _is_fixed(box: Array, j: int) -> bool:
    return bool(box[0, 0, j] == box[0, 1, j] or box[1, 0, j] == box[1, 1, j])
