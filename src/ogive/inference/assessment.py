"""The uncertainty of fits with one input, and the verdict on them."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ogive.inference.checks import Evidence, verdicts
from ogive.inference.uncertainty import StandardErrors, Uncertainty, covariance_root, scaled
from ogive.inference.verdict import Verdict
from ogive.model.arrays import Rows
from ogive.model.sigmoid_sum import Parameters
from ogive.solvers.candidates import Candidates
from ogive.solvers.many.block import Block
from ogive.solvers.task import Solution

# What is known of a unit before any data: its height in ranges of y, log weight and argument.
# Only bands use it, so that a parameter which the data leave open does not make them endless.
_VAGUE = np.array([np.inf, 1e6, 2.0, 4.0])


class Assessment(NamedTuple):
    uncertainty: Uncertainty
    verdict: Verdict


def assess_block(
    block: Block, fits: Candidates, is_chosen: bool
) -> tuple[Evidence, list[Verdict], Rows]:
    """For fits that the lanes have found. Also gives the distinct verdicts, and each curve's."""
    noise, fit = block.readings.noise.of(fits.rows), partial(block.residuals_of_readings, fits)
    if noise.follows_fit:
        block.weigh(fits.rows, noise.weights(fit))
    curves, constraints = block.curves.at(fits.rows), block.constraints
    parameters = constraints.parameters(fits.points, curves.stats["origin"])
    spent = constraints.free_count(fits.units)
    evidence = Evidence(curves, parameters, constraints, noise, fit, spent)
    return evidence, *verdicts(evidence, fits.code.astype(int), is_chosen)


@np.errstate(all="ignore")  # A diverged solver may leave any size.
def assess(solution: Solution) -> Assessment:
    """For one fit of any size, with the root that its bands need."""
    task, network, ridge = solution.task, solution.network, solution.ridge
    units = network.units
    curves, scale = task.samples.curves(network, solution.weights), task.samples.scale[0]
    model = curves, Parameters(*(np.array([each]) for each in network.centred)), task.constraints
    counts = [task.constraints.terms, units, units, units]
    spent: Any = task.constraints.free_count(units)
    if ridge is not None:
        shrunk = covariance_root(*model, np.repeat([0, ridge / scale, np.inf, np.inf], counts))
        spent = sum(counts[:2]) - np.sum((shrunk[0, 2 * units : 3 * units] * ridge / scale) ** 2)
    evidence = Evidence(*model, task.samples.noise, solution.residuals, spent)
    observation, effective, _, freedom = (np.ravel(each)[0].item() for each in evidence.noise)
    if ridge is None:
        prior = np.clip(effective / scale, 1e-16, 1.0) / (_VAGUE * [1, scale, 1, 1])
        shrunk = covariance_root(*model, np.repeat(prior, counts))
    rows = 0, slice(3 * units + 2)
    roots = evidence.root[rows], scaled(shrunk[rows], effective / scale)
    stderr = StandardErrors(*(each[0] for each in evidence.stderr))
    code = np.array([solution.status.code])
    (verdict,), _ = verdicts(evidence, code, task.units is None, ridge is not None)
    return Assessment(Uncertainty(stderr, *roots, observation, freedom), verdict)
