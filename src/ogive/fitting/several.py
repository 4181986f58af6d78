"""A fit with several inputs, from checked samples."""

from dataclasses import replace

import numpy as np

from ogive.fitting.result import Fit
from ogive.inference.several import assess_several
from ogive.model.arrays import Array, as_generator, finite_floats
from ogive.solvers.samples import Samples
from ogive.solvers.several.solve import solve, widest_units
from ogive.solvers.task import Task


def fit_several(
    task: Task,
    rng: np.random.Generator | int | None,
    decay: float | None,
    copies: Array | None = None,
) -> Fit:
    """`copies` says how many times each sample counts.

    A start sets the size, unless it is a wide layer or an average. It then lends its units to a
    fit whose size is chosen anew.
    """
    if decay is not None and (finite_floats(decay, "decay").ndim or decay < 0):
        raise ValueError(f"decay must be one number of 0 or more, not {decay!r:.40}")
    if task.samples.noise.kind == "none":
        _check_exact(task.samples)
    if (start := task.start) is not None:
        if task.units is None and start.units <= widest_units(start.inputs):
            task = replace(task, units=start.units)
        if task.units is not None and start.axis.knee:
            task = replace(task, samples=task.samples.with_knees(start.axis.knee))
    return Fit.of(solve(task, as_generator(rng), decay, copies), assess_several)


def _check_exact(samples: Samples) -> None:
    order = np.lexsort(samples.u.T)
    u, y = samples.u[order], samples.y[order]
    differs = (u[1:] == u[:-1]).all(axis=1) & (abs(np.diff(y)) > 1e-9 * samples.scale[0])
    for row in np.flatnonzero(differs):
        x = samples.axis.to_x(u[row]).tolist()
        raise ValueError(
            f'noise="none" says that the data are exact, but x = {x} '
            f"has both y = {y[row]:.10g} and {y[row + 1]:.10g}"
        )
