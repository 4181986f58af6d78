"""Weights that set outliers aside: Tukey's biweight, by iterative reweighting.

Arrays may have leading axes, with one entry for each curve. A residual is NaN at a gap.
"""

from typing import Any

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.samples import Samples

ROUNDING = 1e-9
"""In ranges of y. An exact fit's residuals are smaller, and none of them is an outlier."""

_CUTOFF = 4.685  # In standard deviations: 95% as efficient as least squares on normal noise.
_MEDIAN_DEVIATION = 0.6745  # Of normal noise.


def first_weights(samples: Samples) -> Array:
    """Root weights from a running median, so that the search does not spend units on outliers."""
    weight = 1.0 if samples.root_weight is None else samples.root_weight
    return median_weights(samples.u, samples.y, weight)


def median_weights(u: Array, y: Array, root_weight: Array | float) -> Array:
    """The first weights of curves that have no gaps."""
    half = 2 if y.shape[-1] < 30 else 3
    if y.shape[-1] <= 2 * half:
        return np.ones(y.shape)
    order = np.lexsort((y, u))
    y = np.take_along_axis(y, order, -1)
    padded = np.concatenate([y[..., half:0:-1], y, y[..., -2 : -2 - half : -1]], -1)
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * half + 1, -1)
    residual, step = np.empty(y.shape), np.empty(y.shape)
    np.put_along_axis(residual, order, y - np.sort(windows)[..., half], -1)
    # On a slope the median is the sample itself, so the scale comes from neighbours' differences.
    np.put_along_axis(step, order, np.diff(y, prepend=y[..., 1:2]) / np.sqrt(2), -1)
    scale = noise_scale(step * root_weight, 0)
    # A little weight is left, since a sharp peak also stands out from the median. Without noise,
    # even that much would earn every outlier two units.
    least = np.where(np.asarray(scale)[..., None] > 0, 0.02, 0.0)
    return np.maximum(_biweight(residual * root_weight, scale), least)


def next_weights(residual: Array, parameters: Any, rounding: Any) -> Array:
    """Root weights from a fit's weighted residuals."""
    # However flexible the fit, the scale must rest on residuals that it has not absorbed.
    parameters = np.minimum(parameters, _present(residual) / 3)
    return _biweight(residual, np.maximum(noise_scale(residual, parameters), rounding))


def noise_scale(residual: Array, parameters: Any) -> Any:
    """The standard deviation of the noise, whatever the outliers."""
    size = np.atleast_2d(abs(residual))
    count = _present(size)
    # A fit can bring as many residuals to zero as it has parameters.
    middle = np.minimum((count + parameters).astype(int) // 2, count - 1)
    size = np.sort(size) if residual.ndim > 1 else np.partition(size, middle)
    scale = size[np.arange(len(size)), middle] / _MEDIAN_DEVIATION
    # Readings that are mostly tied, such as counts, still differ by noise.
    for length in set(count[scale == 0].tolist()):
        tied = (scale == 0) & (count == length)
        scale[tied] = np.quantile(size[tied, :length], 0.9, axis=1) / 1.645
    return scale if residual.ndim > 1 else scale.item()


def _biweight(residual: Array, scale: Any) -> Array:
    cutoff = _CUTOFF * np.asarray(scale)[..., None] + 1e-300
    with np.errstate(over="ignore"):
        return np.asarray(np.maximum(1 - np.square(residual / cutoff), 0.0))


def effective_noise(residual: Array, trust: Array, parameters: float) -> Any:
    """The noise at which weighted least squares would be as uncertain as the robust fit.

    This is Huber's formula, Σψ²/(n − p) over (mean ψ′)², with his correction for few samples.
    """
    count = _present(residual)
    influence, slope = np.nan_to_num(residual * trust**2), trust * (5 * trust - 4)
    mean_slope = np.maximum(np.nanmean(slope, -1), 0.1)
    correction = 1 + parameters / count * np.nanvar(slope, -1) / mean_slope**2
    variance = np.vecdot(influence, influence) / (count - parameters) * np.nanmean(trust**2, -1)
    return correction * np.sqrt(variance) / mean_slope


def _present(residual: Array) -> Any:
    return residual.shape[-1] - np.isnan(residual).sum(axis=-1)
