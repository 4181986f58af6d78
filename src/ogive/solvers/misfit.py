"""What networks of one size leave of a block of curves."""

import numpy as np

from ogive.compiled.arrays import WIDTH, Array, Rows
from ogive.compiled.jit import kernel
from ogive.compiled.lanes import lane, load, spread, store
from ogive.compiled.sigmoid import sigmoid
from ogive.solvers.curves import COUNT, ROOT_WEIGHT, SCATTER, Curves, U, Y
from ogive.solvers.laws import Misfit
from ogive.solvers.layout import Layout


def misfit_of(curves: Curves, rows: Rows, layout: Layout, anchored: Array, points: Array) -> Misfit:
    """`anchored` is 1 for each unit whose position is its bias; or empty, if all are such."""
    found = np.empty((len(Misfit._fields), len(rows), curves.table.shape[2]))
    _subtract(curves, rows, layout, anchored, points, found)
    return Misfit(*found)


@kernel
def _subtract(
    curves: Curves, rows: Rows, layout: Layout, anchored: Array, points: Array, found: Array
) -> None:
    terms, units, first_weight, first_position, _ = layout
    places = found.shape[2]
    for job in range(len(rows)):
        table, point, origin = (
            curves.table[rows[job]],
            points[job],
            curves.stats[rows[job]]["origin"],
        )
        # The last vector overlaps the one before. A shorter curve is taken a place at a time.
        for start in range(0, places, WIDTH if places >= WIDTH else 1):
            start = min(start, places - WIDTH) if places >= WIDTH else start
            u = load(table, (U, start)) if places >= WIDTH else spread(table[U, start])
            value = point[0] + point[1] * (u - origin) if terms > 1 else spread(point[0])
            for k in range(units):
                weight, position = point[first_weight + k], point[first_position + k]
                z = (
                    weight * (u - origin) + position
                    if not len(anchored) or anchored[k]
                    else weight * (u - position)
                )
                value += point[terms + k] * sigmoid(z)
            if places >= WIDTH:
                store(found, (1, job, start), value)
            else:
                found[1, job, start] = lane(value, 0)
        for i in range(places):
            found[0, job, i], found[3, job, i], found[4, job, i] = (
                table[Y, i],
                table[COUNT, i],
                table[SCATTER, i],
            )
            found[2, job, i] = (table[Y, i] - found[1, job, i]) * table[ROOT_WEIGHT, i]
