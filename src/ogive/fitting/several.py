"""A fit with several inputs, for `fit` and for the scikit-learn estimator."""

from typing import Any

import numpy as np

from ogive.analysis.several import assess_several
from ogive.fitting.result import Fit
from ogive.model.arrays import Array, as_count, finite_floats
from ogive.solvers.several import solve
from ogive.solvers.solution import Task


def fit_several(task: Task, rng: Any, decay: float | None, copies: Array | None = None) -> Fit:
    """Without `rng` the seed is fixed. `copies` says how many times each sample counts."""
    if decay is not None:
        value = finite_floats(decay, "decay")
        if value.ndim or value < 0:
            raise ValueError(f"decay must be one number of 0 or more, not {decay!r:.40}")
        decay = float(value)
    if not isinstance(rng, np.random.Generator | None):
        rng = as_count(rng, "rng")
    generator = np.random.default_rng(rng or 0)
    return Fit.of(task, solve(task, generator, decay, copies), assess_several)
