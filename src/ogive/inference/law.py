"""What one fit has shown of its noise, in a form that needs no samples."""

import numpy as np

from ogive.inference.evidence import Evidence
from ogive.inference.uncertainty import NoiseLaw
from ogive.solvers.laws import variances
from ogive.solvers.task import Solution


def noise_law(evidence: Evidence, solution: Solution, observation: float) -> tuple[float, NoiseLaw]:
    """The standard deviation of one observation, and how that depends on the curve's value."""
    noise, kind = solution.task.samples.noise, str(evidence.kind[0])
    law = NoiseLaw(kind, noise.kind != "auto")
    if len(evidence.doubted):
        (chances,), (variance,) = evidence.average[1:]
        is_present = evidence.root_weight[0] > 0
        fitted = evidence.misfit.fitted[0, is_present]
        each = variances(evidence.laws, fitted, is_present[is_present])
        each = np.where(evidence.laws["rho"][:, None] < 1, each, each.cumsum(axis=1))
        variance = chances * variance @ each * evidence.stats["scale"][0] ** 2
        is_correlated = evidence.laws["kind"] == "correlated"
        if kind == "correlated":
            law = law._replace(
                correlation=np.average(evidence.laws["rho"], weights=chances * is_correlated).item()
            )
    elif kind in ("proportional", "counts", "binomial"):
        fit = solution.residuals()
        fitted, variance = fit.fitted, noise.variance(fit)
        variance *= np.mean(1 / variance) * observation**2
    else:
        return observation, law
    unit, mean = float(abs(fitted).max()) or 1.0, float(variance.mean())
    if not 0 < mean < np.inf:
        return observation, law
    s, root_weight = fitted / unit, np.sqrt(mean / variance)
    terms = np.column_stack([s**0, abs(s), s, s * s]) * root_weight[:, None]
    profile = np.linalg.lstsq(terms, variance / mean * root_weight, 1e-9)[0]
    return mean**0.5, law._replace(unit=unit, profile=tuple(profile.tolist()))
