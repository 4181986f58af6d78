"""What one fit has shown of its noise, in a form that needs no samples."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.inference.uncertainty import NoiseLaw
from ogive.model.arrays import Array
from ogive.solvers.laws import Misfit, variances
from ogive.solvers.noise import Residuals
from ogive.solvers.samples import Samples


class Mixture(NamedTuple):
    """The laws that the noise may follow."""

    laws: NDArray[Any]
    chances: Array
    variances: Array  # Under each law, of the noisiest place.


def noise_law(
    samples: Samples,
    fit: Callable[[], Residuals],
    kind: str,
    observation: float,
    misfit: Misfit,
    mixture: Mixture | None,
) -> tuple[float, NoiseLaw]:
    """The standard deviation of one observation, and how that depends on the curve's value."""
    noise, fitted, variance = samples.noise, misfit.fitted[misfit.repeats > 0], None
    law = NoiseLaw(kind, noise.kind != "auto", unit=float(abs(fitted).max()) or 1.0)
    if mixture is not None:
        laws, chances, sizes = mixture
        each = variances(laws, misfit.fitted, misfit.repeats > 0)
        each = np.where(laws["rho"][:, None] < 1, each, each.cumsum(axis=-1))
        variance = (chances * sizes @ each)[misfit.repeats > 0]
        if kind == "correlated":
            correlation = np.average(laws["rho"], weights=chances * (laws["kind"] == kind))
            law = law._replace(correlation=correlation.item())
    elif kind in ("proportional", "counts", "binomial"):
        found = fit()
        fitted, variance = found.fitted, noise.variance(found)
        variance *= np.mean(1 / variance) * observation**2
    if variance is not None and 0 < (mean := float(variance.mean())) < np.inf:
        observation, law = (
            mean**0.5,
            law._replace(profile=_profile(fitted / law.unit, variance / mean)),
        )
    if samples.root_weight is not None and kind != "binomial":
        law = law._replace(sigma_profile=_profile(fit().fitted / law.unit, samples.root_weight**-2))
    return observation, law


def _profile(s: Array, variance: Array) -> tuple[float, ...]:
    """The coefficients of 1, |s|, s and s² that follow a variance best."""
    root_weight = variance**-0.5
    terms = np.nan_to_num(np.column_stack([s**0, abs(s), s, s * s]) * root_weight[:, None])
    return tuple(np.linalg.lstsq(terms, variance * root_weight, 1e-9)[0].tolist())
