"""The uncertainty of fits with one input, and the verdict on them."""

from dataclasses import replace
from functools import partial

import numpy as np

from ogive.inference.between import gap_errors, listed_gaps
from ogive.inference.evidence import Evidence
from ogive.inference.findings import verdicts
from ogive.inference.law import Mixture, noise_law
from ogive.inference.linearised import Linearised
from ogive.inference.roots import as_points, covariance_root, standard_errors
from ogive.inference.shape import with_skews
from ogive.inference.uncertainty import Errors, Uncertainty, scaled, turned
from ogive.inference.verdict import Verdict
from ogive.lazy import lazy
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import Parameters, SigmoidSum
from ogive.solvers.candidates import Candidates
from ogive.solvers.laws import KINDS
from ogive.solvers.layout import Layout
from ogive.solvers.many.block import Block
from ogive.solvers.task import Solution

# What is known of a unit before any data: its height in ranges of y, log weight and argument.
# Only bands use it, so that a parameter which the data leave open does not make them endless.
VAGUE = np.array([np.inf, 1e6, 2.0, 4.0])
_TEXTBOOK = "constant", "binomial"  # With these kinds of noise, the shape is not doubted.


class Assessment:
    """How sure a fit is, and whether to trust it."""

    def __init__(self, uncertainty: Uncertainty, verdict: Verdict) -> None:
        self.uncertainty, self.verdict = uncertainty, verdict

    @property
    def errors(self) -> Errors | Uncertainty:
        return self.uncertainty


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
        Parameters(*(np.ascontiguousarray(each.T) for each in evidence.parameters)),
        np.ascontiguousarray(band_root.transpose(2, 1, 0)),
        listed_gaps(evidence, band_root, errors),
        evidence.span,
        stats["zero_doses"] > 0,
        evidence.noise.observation,
        np.broadcast_to(evidence.noise.t_freedom, len(stats)),
    )


def assess(solution: Solution) -> Assessment:
    """For one fit of any size."""
    if solution.turned is None:
        return _Deferred(solution)
    found = assess(solution.turned)
    return Assessment(turned(found.uncertainty), found.verdict)


class _Deferred(Assessment):
    """Errors, verdict and bands each cost more than the one before, and are found when needed."""

    @np.errstate(all="ignore")  # A diverged solver may leave any size.
    def __init__(self, solution: Solution) -> None:
        task, network, self._solution = solution.task, solution.network, solution
        samples, constraints, units = task.samples, task.constraints, network.units
        curves, noise = solution.curves or samples.curves(network, solution.weights), samples.noise
        parameters, spent = as_block(network), float(constraints.free_count(units))
        if solution.ridge is not None:
            ridge, layout = solution.ridge / samples.scale[0], Layout.of(constraints.terms, units)
            prior = np.repeat([[0, ridge, np.inf, np.inf]], [layout.terms, *[units] * 3], axis=1)
            self._shrunk = covariance_root(
                curves, as_points(layout, parameters), constraints, None, prior
            )
            spent = layout.first_weight - np.sum(
                (self._shrunk[0, 2 * units : 3 * units] * ridge) ** 2
            )
        elif solution.guidance is not None:  # There may be more parameters than samples.
            spent = min(spent, len(samples) - 1)
        if (solution.ridge is not None or solution.guidance is not None) and not noise.follows_fit:
            noise = replace(noise, kind="constant")
        is_chosen = task.units is None
        self._evidence = found = Evidence(
            curves, parameters, constraints, noise, solution.residuals, spent, is_chosen
        )
        self._errors = Errors(
            standard_errors(found.errors[0], network.weight), found.root[0, : 3 * units + 2]
        )

    @property
    def errors(self) -> Errors:
        return self._errors

    @lazy
    def verdict(self) -> Verdict:  # type: ignore[override]
        solution = self._solution
        code, is_smoother = np.array([solution.status.code]), solution.ridge is not None
        verdict = verdicts(self._evidence, code, solution.network.axis, is_smoother)[0][0]
        return verdict.naming(solution.status, f"{solution.rate:g}") if solution.rate else verdict

    @lazy
    @np.errstate(all="ignore")
    def uncertainty(self) -> Uncertainty:  # type: ignore[override]
        solution, evidence, guidance = self._solution, self._evidence, self._solution.guidance
        samples, rows = solution.task.samples, slice(3 * evidence.units + 2)
        error, observation = evidence.effective, np.ravel(evidence.noise.observation).item()
        freedom, scale = float(np.ravel(evidence.noise.t_freedom).item()), samples.scale[0]
        if guidance is not None:  # The guide has settled what the samples leave open.
            error, observation = np.array([guidance.deviation]), guidance.deviation * scale
            model, prior = (evidence.points, evidence.constraints), _vague_prior(evidence, error)
            band_root = covariance_root(guidance.curves, *model, error, prior)[:, rows]
            freedom = len(samples) - 2.0
        elif solution.ridge is not None:
            band_root = scaled(self._shrunk[:, rows], error)
        else:
            band_root = _band_roots(evidence)
        is_open = guidance is not None or (
            evidence.is_size_chosen and not samples.is_binned(evidence.units)
        )
        errors = gap_errors(evidence, error, guidance is not None) if is_open else None
        kind, mixture = KINDS[evidence.kind_number[0]], None
        if len(evidence.doubted):
            _, (chances,), (variances,) = evidence.average
            mixture = Mixture(evidence.laws, chances, variances * scale**2)
        noise, law = noise_law(
            samples, solution.residuals, kind, observation, evidence.misfit, mixture
        )
        gaps = listed_gaps(evidence, band_root, errors)[:, 1:]
        stderr, root = self.errors
        return Uncertainty(
            stderr, root.copy(), band_root[0].copy(), noise, freedom, law, gaps, samples.least_dose
        )


def as_block(network: SigmoidSum) -> Parameters:
    weight, bias, height, offset, slope = network.centred
    return Parameters(weight[None], bias[None], height[None], np.array([offset]), np.array([slope]))


def _band_roots(evidence: Evidence) -> Array:
    curves, size = evidence.curves, evidence.constraints.terms + 3 * evidence.units
    may_skew = evidence.is_size_chosen and evidence.stated_kind not in _TEXTBOOK
    basis = np.empty((len(curves.stats) * may_skew, size, curves.u.shape[1]))
    prior = _vague_prior(evidence, np.clip(evidence.effective, 1e-16, 1.0))
    deviation, rows = None if may_skew else evidence.effective, slice(3 * evidence.units + 2)
    root = covariance_root(curves, evidence.points, evidence.constraints, deviation, prior, basis)[
        :, rows
    ]
    if not may_skew:
        return evidence.mixed(root)
    return with_skews(evidence, evidence.mixed(scaled(root, evidence.effective)), root, basis)


def _vague_prior(evidence: Evidence, deviation: Array) -> Array:
    """For noise of these deviations, in scales of y."""
    spreads = np.repeat(VAGUE, [evidence.constraints.terms, *[evidence.units] * 3])
    prior = deviation[:, None] / spreads
    prior[:, Layout.of(evidence.constraints.terms, evidence.units).heights] /= evidence.stats[
        "scale"
    ][:, None]
    return np.asarray(prior)
