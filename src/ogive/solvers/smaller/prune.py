"""A start of the size wanted, from a larger network."""

import numpy as np

from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.samples import Samples
from ogive.solvers.several.blas import one_blas_thread
from ogive.solvers.several.evidence import Plan
from ogive.solvers.several.members import continued
from ogive.solvers.several.narrowing import narrowed
from ogive.solvers.several.table import Table

MOST_PARAMETERS = 800
"""A descent on more takes many seconds."""

_SPARE, _KEPT = 3, 0.8  # Descents begin at so many times the size wanted, and keep this share each.
_STEPS = 15


@one_blas_thread
def pruned(start: SigmoidSum, units: int, samples: Samples, linear: bool) -> SigmoidSum:
    """Drop a few units at a time, and let those that stay move to fill the gaps."""
    if start.axis.knee:
        samples = samples.with_knees(start.axis.knee)
    ones = np.ones(len(samples))
    weight = ones if samples.root_weight is None else samples.root_weight**2
    table = Table(samples, weight, ones, linear)
    point, size = table.point(start), min(_SPARE * units, MOST_PARAMETERS // (table.inputs + 2))
    while size > units:
        if size < start.units:
            point = continued(table, narrowed(table, point, size), Plan(), _STEPS).point
        size = int(_KEPT * size)
    return table.network(narrowed(table, point, units))
