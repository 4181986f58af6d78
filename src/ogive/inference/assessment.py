"""The uncertainty of fits with one input, and the verdict on them."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ogive.inference.between import gap_errors
from ogive.inference.checks import verdicts
from ogive.inference.evidence import Evidence, mixed
from ogive.inference.law import noise_law
from ogive.inference.shape import with_skews
from ogive.inference.uncertainty import StandardErrors, Uncertainty, covariance_root, scaled, turned
from ogive.inference.verdict import Verdict
from ogive.model.arrays import Array, Rows
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import Parameters, SigmoidSum
from ogive.solvers.candidates import Candidates
from ogive.solvers.many.block import Block
from ogive.solvers.task import Guidance, Solution

# What is known of a unit before any data: its height in ranges of y, log weight and argument.
# Only bands use it, so that a parameter which the data leave open does not make them endless.
_VAGUE = np.array([np.inf, 1e6, 2.0, 4.0])
_TEXTBOOK = "constant", "binomial"  # With these kinds of noise, the shape is not doubted.


class Assessment(NamedTuple):
    uncertainty: Uncertainty
    verdict: Verdict


def assess_block(
    block: Block, fits: Candidates, code: Rows, axis: Axis, is_chosen: bool
) -> tuple[Evidence, list[Verdict], Rows]:
    """For fits that the lanes have found. Also gives the distinct verdicts, and each curve's."""
    noise, fit = block.readings.noise.of(fits.rows), partial(block.residuals_of_readings, fits)
    if noise.follows_fit:
        block.weigh(fits.rows, noise.weights(fit))
    curves, constraints = block.curves.at(fits.rows), block.constraints
    parameters = constraints.parameters(fits.points, curves.stats["origin"])
    spent = constraints.free_count(fits.units)
    evidence = Evidence(curves, parameters, constraints, noise, fit, spent, is_chosen)
    return evidence, *verdicts(evidence, code, axis, is_chosen)


@np.errstate(all="ignore")  # A diverged solver may leave any size.
def assess(solution: Solution) -> Assessment:
    """For one fit of any size, with all that its bands need."""
    if solution.turned is not None:
        found = assess(solution.turned)
        return found._replace(uncertainty=turned(found.uncertainty))
    if solution.guidance is not None:
        return _assess_guided(solution, solution.guidance)
    task, network, ridge = solution.task, solution.network, solution.ridge
    units, noise, scale = network.units, task.samples.noise, task.samples.scale[0]
    curves = task.samples.curves(network, solution.weights)
    model = curves, _as_block(network), task.constraints
    counts, rows = [task.constraints.terms, units, units, units], (0, slice(3 * units + 2))
    spent: Any = task.constraints.free_count(units)
    basis = np.empty((1, sum(counts), curves.u.shape[1]))
    if ridge is not None:
        shrunk = covariance_root(*model, np.repeat([0, ridge / scale, np.inf, np.inf], counts))
        spent = sum(counts[:2]) - np.sum((shrunk[0, 2 * units : 3 * units] * ridge / scale) ** 2)
        noise = noise if noise.follows_fit else replace(noise, kind="constant")
    evidence = Evidence(*model, noise, solution.residuals, spent, task.units is None)
    observation, effective, _, freedom = (np.ravel(each)[0].item() for each in evidence.noise)
    if ridge is None:
        prior = _vague_prior(np.clip(effective / scale, 1e-16, 1.0), scale, counts)
        shrunk = covariance_root(*model, prior, basis)
    is_mixed = len(evidence.doubted) and ridge is None
    band_root = (
        mixed(shrunk[rows], evidence.mixing[0])
        if is_mixed
        else scaled(shrunk[rows], effective / scale)
    )
    if task.units is None and ridge is None and task.samples.noise.kind not in _TEXTBOOK:
        band_root = with_skews(evidence, network, band_root, shrunk[rows], basis[0])
    stderr = StandardErrors(*(each[0] for each in evidence.stderr))
    observation, law = noise_law(evidence, solution, observation)
    uncertainty = Uncertainty(stderr, evidence.root[rows], band_root, observation, freedom, law)
    if task.units is None and not task.samples.is_binned(units):
        uncertainty = uncertainty._replace(gaps=gap_errors(*model[:2], effective, spent))
    code = np.array([solution.status.code])
    (verdict,), _ = verdicts(evidence, code, network.axis, task.units is None, ridge is not None)
    return Assessment(uncertainty, verdict)


def _assess_guided(solution: Solution, guidance: Guidance) -> Assessment:
    """Such a network may have more parameters than samples. The guide has settled the others."""
    task, network, scale = solution.task, solution.network, solution.task.samples.scale[0]
    units, curves = network.units, task.samples.curves(network, solution.weights)
    model = _as_block(network), task.constraints
    counts, rows = [task.constraints.terms, units, units, units], (0, slice(3 * units + 2))
    prior = _vague_prior(guidance.deviation, scale, counts)
    band_root = scaled(covariance_root(guidance.curves, *model, prior)[rows], guidance.deviation)
    noise, samples = task.samples.noise, len(task.samples)
    noise = noise if noise.follows_fit else replace(noise, kind="constant")
    spent = min(task.constraints.free_count(units), samples - 1)
    evidence = Evidence(curves, *model, noise, solution.residuals, spent, True)
    stderr = StandardErrors(*(each[0] for each in evidence.stderr))
    observation, law = noise_law(evidence, solution, guidance.deviation * scale)
    gaps = gap_errors(curves, model[0], guidance.deviation * scale, spent, is_guided=True)
    root, freedom = evidence.root[rows], float(samples - 2)
    uncertainty = Uncertainty(stderr, root, band_root, observation, freedom, law, gaps)
    (verdict,), _ = verdicts(evidence, np.array([solution.status.code]), network.axis, True)
    return Assessment(uncertainty, verdict)


def _as_block(network: SigmoidSum) -> Parameters:
    return Parameters(*(np.array([each]) for each in network.centred))


def _vague_prior(deviation: float, scale: float, counts: list[int]) -> Array:
    """For noise of this deviation, in scales of y. `counts` are those of each kind of parameter."""
    return np.repeat(deviation / (_VAGUE * [1, scale, 1, 1]), counts)
