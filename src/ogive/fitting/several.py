"""A fit with several inputs, for `fit` and for the scikit-learn estimator."""

from typing import Any

from ogive.analysis.trust.several import assess_several
from ogive.fitting.result import Fit
from ogive.model.arrays import Array, as_generator, finite_floats
from ogive.solvers.several.solve import solve
from ogive.solvers.solution import Task


def fit_several(task: Task, rng: Any, decay: float | None, copies: Array | None = None) -> Fit:
    """Without `rng` the seed is fixed. `copies` says how many times each sample counts."""
    if decay is not None:
        value = finite_floats(decay, "decay")
        if value.ndim or value < 0:
            raise ValueError(f"decay must be one number of 0 or more, not {decay!r:.40}")
        decay = float(value)
    return Fit.of(task, solve(task, as_generator(rng), decay, copies), assess_several)
