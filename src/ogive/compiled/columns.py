"""Columns whose entries are vectors, so that each lane holds a problem of its own."""

from ogive.compiled.arrays import Array
from ogive.compiled.jit import inline
from ogive.compiled.lanes import Lanes, get, spread


@inline
def dot(columns: Array, first: int, second: int) -> Lanes:
    products = spread(0.0)
    for i in range(columns.shape[1]):
        products += get(columns, first, i) * get(columns, second, i)
    return products
