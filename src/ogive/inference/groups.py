"""The uncertainty of related curves that were fitted together under one noise."""

from functools import cached_property
from typing import Any

import numpy as np

from ogive.inference.assessment import VAGUE, Assessment, as_block
from ogive.inference.averaging import likeliest_kind, weigh_laws
from ogive.inference.between import listed_gaps
from ogive.inference.checks import NOISY
from ogive.inference.evidence import LEAST_FREEDOM, Evidence
from ogive.inference.findings import verdicts
from ogive.inference.law import Mixture, noise_law
from ogive.inference.uncertainty import StandardErrors, Uncertainty, scaled
from ogive.inference.verdict import Caveat, Concern
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.groups.solve import Joint
from ogive.solvers.groups.system import Arrow, Covariance, changes, linearise
from ogive.solvers.laws import KINDS, Misfit
from ogive.solvers.noise import Noise
from ogive.solvers.samples import Samples
from ogive.solvers.signs import speaks_against_constant
from ogive.solvers.status import Status
from ogive.solvers.whitening import Whitening

_FAINT_PRIOR = 1e-5  # Of the bands' prior. It only keeps the error of an open parameter finite.


class JointEvidence:
    """Variances are in the scale of all y."""

    @np.errstate(all="ignore")
    def __init__(self, joint: Joint) -> None:
        self.joint, samples, noise = joint, joint.task.samples, joint.noise
        squares, count = joint.squares()
        self.scale = scale = samples.scale[0]
        self.noise = noise.scale(joint.residuals, squares * scale**2, count, joint.spent)
        self.variance = float(self.noise.effective / scale) ** 2
        jacobian, misfit = linearise(joint.table, joint.constraints, joint.points)
        self.gram = self.scores = jacobian @ jacobian.mT
        """`scores` is the covariance of the noise's sums along the columns, over `variance`."""
        self.is_own = np.broadcast_to(joint.is_free & ~joint.is_shared, joint.points.shape)

        is_noisy, laws, mixture = self.variance > NOISY**2, noise.laws, None
        kind = noise.kind if noise.kind != "auto" else "constant" if is_noisy else "none"
        is_doubted = len(laws) > 1 and is_noisy and self.noise.freedom >= LEAST_FREEDOM
        if is_doubted and noise.kind == "auto":
            as_one = Misfit(*(each.reshape(1, -1) for each in misfit))
            is_doubted = speaks_against_constant(as_one, joint.spent).item()
        if is_doubted:
            whitening = Whitening(laws, misfit, is_pooled=True)
            chances, variances = weigh_laws(
                whitening, _orthonormal(jacobian * self.is_own[..., None])
            )
            # The shared parameters have taken up some noise too.
            variances *= 1 + joint.is_shared.sum() / self.noise.freedom
            self.scores = whitening.covariance_along(jacobian, chances * variances)
            self.scores *= self.noise.freedom / squares
            kind = KINDS[likeliest_kind(laws, chances)[0]]
            mixture = Mixture(laws, chances[0], variances[0] * scale**2)
        observation = float(self.noise.observation)
        self.observation, self.law = noise_law(
            samples, joint.residuals, kind, observation, misfit, mixture
        )

    @cached_property
    def covariance(self) -> Covariance:
        """Over `variance`."""
        return self._with_prior(self.scores, _FAINT_PRIOR)

    @cached_property
    def band_covariance(self) -> Covariance:
        return self._with_prior(self.scores, 1.0)

    @np.errstate(all="ignore")
    def inflation(self, entries: Any) -> float:
        """The variance of these entries under the noise found, over the textbook's."""
        if self.scores is self.gram or not entries.any():
            return 1.0
        ratios = self.band_covariance.variances / self._with_prior(self.gram, 1.0).variances
        return float(np.where(ratios > 0, ratios, 1.0)[:, entries].mean())

    @np.errstate(all="ignore")
    def assess(
        self, group: int, network: SigmoidSum, samples: Samples, weights: Array | None
    ) -> Assessment:
        joint, point, units = self.joint, self.joint.points[group], network.units
        rows = changes(joint.constraints, point[None])[0]
        weight, bias = network.weight[:, None], network.centred.bias[:, None]
        rows = np.vstack([rows, (bias * rows[:units] / weight - rows[units : 2 * units]) / weight])
        root, band_root = (
            scaled(rows @ _root(each.between(group, group)), np.sqrt(self.variance))[None]
            for each in (self.covariance, self.band_covariance)
        )
        # What the groups share need not show in this one, so the checks take it as fixed.
        spent = self.is_own[group].sum() + joint.is_shared.sum() / len(joint.points)
        held = joint.holding(point, joint.is_shared & ~joint.is_on_bound(point)[0])
        model = samples.curves(network, weights), as_block(network), held
        evidence = Evidence(*model, Noise(kind="constant"), joint.residuals, spent, False)
        evidence.root = root
        evidence.variance = np.square(self.noise.observation / evidence.stats["scale"])
        (verdict,), _ = verdicts(evidence, np.array([joint.status.code]), network.axis)
        if joint.status == Status.STEP_LIMIT:  # The usual advice, `start=`, is not for groups.
            verdict = verdict._replace(caveats=(Caveat(Concern.NOT_CONVERGED, cause="groups"),))
        uncertainty = Uncertainty(
            StandardErrors(*(each[0] for each in evidence.stderr)),
            root[0, : 3 * units + 2],
            band_root[0, : 3 * units + 2],
            self.observation,
            float(self.noise.t_freedom),
            self.law,
            listed_gaps(evidence, band_root)[:, 1:],
            samples.least_dose,
        )
        return Assessment(uncertainty, verdict)

    def _with_prior(self, scores: Array, strength: float) -> Covariance:
        joint, layout = self.joint, self.joint.layout
        spreads = np.tile(np.repeat(VAGUE, [layout.terms, *[layout.units] * 3]), (len(scores), 1))
        spreads[:, layout.heights] *= self.scale
        is_anchored = joint.constraints.is_anchored(layout.units)
        spreads[:, layout.positions] /= np.where(
            is_anchored, 1.0, abs(joint.points[:, layout.weights])
        )
        prior = (
            np.clip(self.variance, 1e-32, 1.0)
            * (strength / spreads[:, None]) ** 2
            * np.eye(layout.size)
        )
        return Covariance.of(
            Arrow.of(self.gram + prior, self.is_own, joint.is_shared), scores + prior
        )


def _orthonormal(columns: Array) -> Array:
    """A basis of each group's columns, with zeros in place of those that add nothing."""
    lengths = np.linalg.norm(columns, axis=2, keepdims=True)
    _, sizes, basis = np.linalg.svd(columns / (lengths + 1e-300), full_matrices=False)
    return np.asarray(basis * (sizes > 1e-10)[..., None])


def _root(covariance: Array) -> Array:
    size = np.sqrt(covariance.diagonal().clip(0))
    values, vectors = np.linalg.eigh(np.nan_to_num(covariance / size / size[:, None]))
    return np.asarray(size[:, None] * vectors * np.sqrt(values.clip(0)))
