"""The uncertainty of fits with one input, and the verdict on them."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ogive.inference.between import gap_errors, listed_gaps
from ogive.inference.checks import verdicts
from ogive.inference.evidence import Evidence
from ogive.inference.law import Mixture, noise_law
from ogive.inference.linearised import Linearised
from ogive.inference.shape import with_skews
from ogive.inference.uncertainty import StandardErrors, Uncertainty, covariance_root, scaled, turned
from ogive.inference.verdict import Verdict
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import Parameters, SigmoidSum
from ogive.solvers.candidates import Candidates
from ogive.solvers.layout import Layout
from ogive.solvers.many.block import Block
from ogive.solvers.task import Solution

# What is known of a unit before any data: its height in ranges of y, log weight and argument.
# Only bands use it, so that a parameter which the data leave open does not make them endless.
VAGUE = np.array([np.inf, 1e6, 2.0, 4.0])
_TEXTBOOK = "constant", "binomial"  # With these kinds of noise, the shape is not doubted.


class Assessment(NamedTuple):
    uncertainty: Uncertainty
    verdict: Verdict


def evidence_of(block: Block, fits: Candidates, is_size_chosen: bool) -> Evidence:
    """For fits that the lanes have found."""
    noise, fit = block.readings.noise.of(fits.rows), partial(block.residuals_of_readings, fits)
    if noise.follows_fit:
        block.weigh(fits.rows, noise.weights(fit))
    is_whole = len(fits.rows) == len(block.stats)
    curves, constraints = (
        block.curves if is_whole else block.curves.at(fits.rows),
        block.constraints,
    )
    parameters = constraints.parameters(fits.points, curves.stats["origin"])
    spent = constraints.free_count(fits.units)
    return Evidence(curves, parameters, constraints, noise, fit, spent, is_size_chosen)


def linearised(evidence: Evidence) -> Linearised:
    """All that the bands, crossings and features of these fits need."""
    band_root, stats = _band_roots(evidence), evidence.stats
    errors = gap_errors(evidence, evidence.effective) if evidence.is_size_chosen else None
    return Linearised(
        Parameters(*(each.T for each in evidence.parameters)),
        np.ascontiguousarray(band_root.transpose(2, 1, 0)),
        listed_gaps(evidence, band_root, errors),
        np.array([evidence.low[:, 0], evidence.high[:, 0]]),
        stats["zero_doses"] > 0,
        evidence.noise.observation,
        np.broadcast_to(evidence.noise.t_freedom, len(stats)),
    )


@np.errstate(all="ignore")  # A diverged solver may leave any size.
def assess(solution: Solution) -> Assessment:
    """For one fit of any size, with all that its bands need."""
    if solution.turned is not None:
        found = assess(solution.turned)
        return found._replace(uncertainty=turned(found.uncertainty))
    task, network, guidance = solution.task, solution.network, solution.guidance
    samples, units, scale = task.samples, network.units, task.samples.scale[0]
    curves, noise = samples.curves(network, solution.weights), samples.noise
    model = as_block(network), task.constraints
    spent: Any = task.constraints.free_count(units)
    if solution.ridge is not None:
        ridge = solution.ridge / scale
        prior = np.repeat([0, ridge, np.inf, np.inf], [task.constraints.terms, *[units] * 3])
        shrunk = covariance_root(curves, *model, prior)[:, : 3 * units + 2]
        spent = task.constraints.terms + units - np.sum((shrunk[0, 2 * units : -2] * ridge) ** 2)
    elif guidance is not None:  # There may be more parameters than samples.
        spent = min(spent, len(samples) - 1)
    if (solution.ridge is not None or guidance is not None) and not noise.follows_fit:
        noise = replace(noise, kind="constant")
    evidence = Evidence(curves, *model, noise, solution.residuals, spent, task.units is None)

    error, observation = evidence.effective, np.ravel(evidence.noise.observation).item()
    freedom = np.ravel(evidence.noise.t_freedom).item()
    if guidance is not None:  # The guide has settled what the samples leave open.
        error, observation = np.array([guidance.deviation]), guidance.deviation * scale
        root = covariance_root(guidance.curves, *model, _vague_prior(evidence, error))
        band_root, freedom = scaled(root[:, : 3 * units + 2], error), len(samples) - 2.0
    else:
        band_root = _band_roots(evidence) if solution.ridge is None else scaled(shrunk, error)
    is_open = guidance is not None or (task.units is None and not samples.is_binned(units))
    errors = gap_errors(evidence, error, guidance is not None) if is_open else None
    kind, mixture = str(evidence.kind[0]), None
    if len(evidence.doubted):
        _, (chances,), (variances,) = evidence.average
        mixture = Mixture(evidence.laws, chances, variances * scale**2)
    observation, law = noise_law(
        samples, solution.residuals, kind, observation, evidence.misfit, mixture
    )
    uncertainty = Uncertainty(
        StandardErrors(*(each[0] for each in evidence.stderr)),
        evidence.root[0, : 3 * units + 2],
        band_root[0],
        observation,
        freedom,
        law,
        listed_gaps(evidence, band_root, errors)[:, 1:],
        samples.least_dose,
    )
    code = np.array([solution.status.code])
    (verdict,), _ = verdicts(evidence, code, network.axis, solution.ridge is not None)
    return Assessment(uncertainty, verdict)


def as_block(network: SigmoidSum) -> Parameters:
    return Parameters(*(np.array([each]) for each in network.centred))


def _band_roots(evidence: Evidence) -> Array:
    curves, size = evidence.curves, evidence.constraints.terms + 3 * evidence.units
    may_skew = evidence.is_size_chosen and evidence.stated_kind not in _TEXTBOOK
    basis = np.empty((len(curves.stats) * may_skew, size, curves.u.shape[1]))
    prior = _vague_prior(evidence, np.clip(evidence.effective, 1e-16, 1.0))
    root = covariance_root(curves, evidence.parameters, evidence.constraints, prior, basis)
    root = root[:, : 3 * evidence.units + 2]
    band_root = evidence.under_noise(root)
    return with_skews(evidence, band_root, root, basis) if may_skew else band_root


def _vague_prior(evidence: Evidence, deviation: Array) -> Array:
    """For noise of these deviations, in scales of y."""
    spreads = np.repeat(VAGUE, [evidence.constraints.terms, *[evidence.units] * 3])
    prior = deviation[:, None] / spreads
    prior[:, Layout.of(evidence.constraints.terms, evidence.units).heights] /= evidence.stats[
        "scale"
    ][:, None]
    return np.asarray(prior)
