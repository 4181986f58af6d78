"""Householder QR of a tall matrix under a diagonal one: least squares with a ridge.

The matrix is [diag(ridge); A]. Each column of A is a row of the array `columns`, padded with zeros
to whole vectors. `triangle[j, k]` is R's entry in row k of column j. Normal equations would be
quicker, but they square a condition number that is often 1e12.
"""

import math
from typing import NamedTuple

from ogive.compiled.arrays import WIDTH, Array, aligned_zeros, padded
from ogive.compiled.jit import inline, subroutine
from ogive.compiled.lanes import Lanes, load, spread, store, total


class System(NamedTuple):
    """A matrix that is factored in place, with room for right-hand sides as further columns."""

    columns: Array
    triangle: Array
    ridge: Array


def new_system(columns: int, rows: int) -> System:
    matrix, triangle = aligned_zeros(columns, padded(rows)), aligned_zeros(columns, columns)
    return System(matrix, triangle, aligned_zeros(columns))


@subroutine
def factor(system: System, first: int, last: int) -> None:
    """Extend the factorisation from the columns before `first` to those before `last`."""
    columns, triangle, ridge = system
    for j in range(first, last):
        for k in range(j):
            triangle[j, k] = 0.0
    for block in range(first, last, 4):
        # Four columns at once are quicker, but a last, short block must go singly.
        done = block if block + 4 <= last else 0
        reflect_four(system, block, done)
        for j in range(block, min(block + 4, last)):
            reflect(system, j, done, j)
            # The floor keeps an empty column from dividing by zero.
            triangle[j, j] = math.sqrt(ridge[j] * ridge[j] + dot(columns, j, j) + 1e-280)


@subroutine
def reflect(system: System, j: int, first: int, last: int) -> None:
    """Apply a range of reflections to column j, whose top part is in `triangle[j]`."""
    columns = system.columns
    for k in range(first, last):
        share = _share(system, j, k, dot(columns, j, k))
        for i in range(0, columns.shape[1], WIDTH):
            _subtract(columns, j, i, share, load(columns, (k, i)))


@subroutine
def reflect_four(system: System, j: int, count: int) -> None:
    """Apply the first reflections to four columns. Each pass also prepares the next one."""
    columns = system.columns
    a = b = c = d = 0.0
    for k in range(count + 1 if count else 0):
        applied, following = max(k - 1, 0), min(k, count - 1)
        sum_a = sum_b = sum_c = sum_d = spread(0.0)
        for i in range(0, columns.shape[1], WIDTH):
            old, new = load(columns, (applied, i)), load(columns, (following, i))
            sum_a += new * _subtract(columns, j, i, a, old)
            sum_b += new * _subtract(columns, j + 1, i, b, old)
            sum_c += new * _subtract(columns, j + 2, i, c, old)
            sum_d += new * _subtract(columns, j + 3, i, d, old)
        if k < count:
            a, b = _share(system, j, k, total(sum_a)), _share(system, j + 1, k, total(sum_b))
            c, d = _share(system, j + 2, k, total(sum_c)), _share(system, j + 3, k, total(sum_d))


@inline
def _subtract(columns: Array, j: int, i: int, share: float, vector: Lanes) -> Lanes:
    value = load(columns, (j, i)) - share * vector
    store(columns, (j, i), value)
    return value


@inline
def _share(system: System, j: int, k: int, product: float) -> float:
    """Set R's entry, and return the multiple of column k that leaves column j."""
    _, triangle, ridge = system
    top = triangle[j, k]
    triangle[j, k] = (ridge[k] * top + product) * (1 / triangle[k, k])
    share: float = (top + triangle[j, k]) * (1 / (triangle[k, k] + ridge[k]))
    return share


@inline
def dot(columns: Array, j: int, k: int) -> float:
    """The inner product of two columns."""
    length = columns.shape[1]
    even = odd = spread(0.0)  # Two sums hide the time that an addition takes.
    for i in range(0, length - WIDTH, 2 * WIDTH):
        even += load(columns, (j, i)) * load(columns, (k, i))
        odd += load(columns, (j, i + WIDTH)) * load(columns, (k, i + WIDTH))
    if length % (2 * WIDTH):
        even += load(columns, (j, length - WIDTH)) * load(columns, (k, length - WIDTH))
    product: float = total(even + odd)
    return product


@subroutine
def back_substitute(triangle: Array, j: int, count: int, solution: Array) -> None:
    """Solve R·solution = column j, for the first `count` unknowns."""
    for k in range(count):
        solution[k] = triangle[j, k]
    for k in range(count - 1, -1, -1):
        value = solution[k] = solution[k] / triangle[k, k]
        for i in range(k):
            solution[i] -= value * triangle[k, i]
