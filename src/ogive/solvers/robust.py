"""Weights that set outliers aside: Tukey's biweight, by iterative reweighting."""

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.samples import Samples

_CUTOFF = 4.685  # In standard deviations: 95% as efficient as least squares on normal noise.
_MEDIAN_DEVIATION = 0.6745  # Of normal noise.


def first_weights(samples: Samples) -> Array:
    """Root weights from a running median, so that the search does not spend units on outliers."""
    order = np.lexsort((samples.y, samples.u))
    y = samples.y[order]
    half = 2 if len(y) < 30 else 3
    if len(y) <= 2 * half:
        return np.ones(len(y))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(y, half, "reflect"), 2 * half + 1)
    residual, step = np.empty(len(y)), np.empty(len(y))
    residual[order] = y - np.sort(windows, axis=1)[:, half]
    # On a slope the median is the sample itself, so the scale comes from neighbours' differences.
    step[order] = np.diff(y, prepend=y[1]) / np.sqrt(2)
    weight = 1.0 if samples.root_weight is None else samples.root_weight
    # A little weight is left, since a sharp peak also stands out from the median.
    return np.maximum(_biweight(residual * weight, noise_scale(step * weight, 0)), 0.02)


def next_weights(residual: Array, parameters: float, rounding: float) -> Array:
    """Root weights from a fit's weighted residuals."""
    return _biweight(residual, max(noise_scale(residual, parameters), rounding))


def noise_scale(residual: Array, parameters: float) -> float:
    """The standard deviation of the noise, whatever the outliers."""
    size = abs(residual)
    # A fit can bring as many residuals to zero as it has parameters.
    middle = min(int(len(size) + parameters) // 2, len(size) - 1)
    scale = np.partition(size, middle)[middle] / _MEDIAN_DEVIATION
    # Readings that are mostly tied, such as counts, still differ by noise.
    return float(scale or np.quantile(size, 0.9) / 1.645)


def _biweight(residual: Array, scale: float) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(np.maximum(1 - np.square(residual / (_CUTOFF * scale + 1e-300)), 0.0))


def effective_noise(residual: Array, trust: Array, parameters: float) -> float:
    """The noise at which weighted least squares would be as uncertain as the robust fit.

    This is Huber's formula, Σψ²/(n − p) over (mean ψ′)², with his correction for few samples.
    """
    influence, slope = residual * trust**2, trust * (5 * trust - 4)
    mean_slope = max(slope.mean(), 0.1)
    correction = 1 + parameters / len(trust) * slope.var() / mean_slope**2
    variance = influence @ influence / (len(trust) - parameters) * np.mean(trust**2)
    return float(correction * np.sqrt(variance) / mean_slope)
