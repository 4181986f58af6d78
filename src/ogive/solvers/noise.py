"""How samples scatter: their weights, the objective, the scale and the degrees of freedom.

Arrays have a last axis over the samples, with NaN at gaps. A first axis may run over curves.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ogive.model.arrays import Array, Rows

RESOLUTION = 1e-9
"""In ranges of y. The residuals of an exact fit are smaller, and none of them is an outlier."""

_CUTOFF = 4.685  # In standard deviations: 95% as efficient as least squares on normal noise.
_MEDIAN_SIZE, _NINTH_DECILE_SIZE = 0.6745, 1.645  # Of standard normal noise.
_SHORT_CURVE = 30  # With fewer points, a running median spans five of them, and else seven.
_LEAST_FIRST_WEIGHT = 0.02  # A sharp peak stands out from the median too, and must not be lost.
_MOST_ABSORBED = 1 / 3  # However flexible a fit is, the scale rests on most of its residuals.
_LEAST_MEAN_SLOPE = 0.1  # Keeps Huber's formula finite when most samples are set aside.


class Residuals(NamedTuple):
    """What a fit leaves of each sample."""

    y: Array
    fitted: Array
    parameters: Any  # How many the fit has spent.
    resolution: Any  # A smaller residual says nothing about the noise.


class Scale(NamedTuple):
    """The size of the noise, as a fit shows it."""

    observation: Any  # The standard deviation of one observation of average weight.
    effective: Any  # The same, such that weighted least squares is as uncertain as the fit.
    freedom: Any  # The residuals' degrees of freedom.
    t_freedom: Any  # Those of Student's t: infinite if the scale is known.


@dataclass(frozen=True, eq=False)
class Noise:
    """Independent normal noise, of one size or in proportion to `sigma`: plain least squares."""

    sigma: Array | None = None
    is_absolute: bool = False
    """Whether `sigma` gives the size of the noise, and not only its ratios."""

    follows_fit: ClassVar[bool] = False
    """Whether the weights depend on the fit, so that the two must take turns."""

    def mapped(self, change: Callable[[Array], Array]) -> Self:
        """The same noise, with this done to each array that has an entry for each sample."""
        return self if self.sigma is None else replace(self, sigma=change(self.sigma))

    def of(self, rows: Rows | slice) -> Self:
        """The noise of some curves of a block. One row may serve them all."""
        return self.mapped(lambda each: each if len(each) == 1 or each.ndim == 1 else each[rows])

    def typical_sigma(self, y: Array) -> Any:
        """The sigma of a sample of weight 1, where the weights of a curve have a mean of 1."""
        assert self.sigma is not None
        sigma = np.where(np.isnan(y), np.nan, self.sigma)
        least = np.fmin.reduce(sigma, axis=-1)
        return least / np.sqrt(np.nanmean(np.square(least[..., None] / sigma), axis=-1))

    def root_weight(self, y: Array) -> Array | None:
        """What `sigma` alone makes of each sample."""
        return None if self.sigma is None else self.typical_sigma(y)[..., None] / self.sigma

    def first_weights(self, u: Array, y: Array) -> Array | None:
        """Further root weights for a curve with one input, before there is a fit."""
        return None

    def weights(self, fit: Callable[[], Residuals]) -> Array | None:
        """Further root weights, given a fit."""
        return None

    def deviance(self, squares: Any, samples: Any) -> Any:
        """Twice the negative log-likelihood of a weighted sum of squares, at its best scale."""
        return samples * np.log(squares)

    def scale(
        self, fit: Callable[[], Residuals], squares: Any, samples: Any, parameters: Any
    ) -> Scale:
        """The noise that goes with a fit's weighted sum of squares."""
        with np.errstate(all="ignore"):
            *sizes, freedom = self._estimate(fit, squares, samples, parameters)
        if self.is_absolute:
            known = self.typical_sigma(fit().y)
            return Scale(known, known, freedom, np.inf)
        observation, effective = (np.where(freedom > 0, size, np.inf) for size in sizes)
        return Scale(observation, effective, freedom, freedom)

    def _estimate(
        self, fit: Callable[[], Residuals], squares: Any, samples: Any, parameters: Any
    ) -> tuple[Any, Any, Any]:
        deviation = np.sqrt(np.divide(squares, samples - parameters))
        return deviation, deviation, samples - parameters

    def _weighted(self, residual: Array) -> Array:
        root_weight = self.root_weight(residual)
        return residual if root_weight is None else residual * root_weight


class RobustNoise(Noise):
    """The same with outliers, which Tukey's biweight sets aside."""

    follows_fit = True

    def first_weights(self, u: Array, y: Array) -> Array:
        """From a running median, so that the search spends no units on outliers."""
        u, y, root_weight = np.broadcast_arrays(u, y, self._weighted(1.0 + 0.0 * y))
        is_present = ~(np.isnan(u) | np.isnan(root_weight))
        if is_present.all():
            return _median_weights(u, y, root_weight)
        counts, weights = is_present.sum(axis=-1, keepdims=True), np.ones(y.shape)
        for count in np.unique(counts[counts > 0]):
            alike = is_present & (counts == count)
            without_gaps = (each[alike].reshape(-1, count) for each in (u, y, root_weight))
            weights[alike] = _median_weights(*without_gaps).ravel()
        return weights

    def weights(self, fit: Callable[[], Residuals]) -> Array:
        y, fitted, parameters, resolution = fit()
        residual = self._weighted(y - fitted)
        parameters = np.minimum(parameters, _MOST_ABSORBED * _count(residual))
        return _biweight(residual, np.maximum(_median_scale(residual, parameters), resolution))

    def _estimate(
        self, fit: Callable[[], Residuals], squares: Any, samples: Any, parameters: Any
    ) -> tuple[Any, Any, Any]:
        """Huber's formula, Σψ²/(n − p) over (mean ψ′)², with his correction for few samples."""
        found = fit()
        residual, weights = self._weighted(found.y - found.fitted), self.weights(lambda: found)
        influence, slope = np.nan_to_num(residual * weights**2), weights * (5 * weights - 4)
        mean_slope = np.maximum(np.nanmean(slope, -1), _LEAST_MEAN_SLOPE)
        correction = 1 + parameters / samples * np.nanvar(slope, -1) / mean_slope**2
        variance = np.vecdot(influence, influence) / (_count(residual) - parameters)
        effective = correction * np.sqrt(variance * np.nanmean(weights**2, -1)) / mean_slope
        kept = samples * np.sum(weights > 0, axis=-1) / _count(residual)
        return _median_scale(residual, parameters), effective, kept - parameters


def _median_weights(u: Array, y: Array, root_weight: Array) -> Array:
    half = 2 if y.shape[-1] < _SHORT_CURVE else 3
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
    scale = _median_scale(step * root_weight, 0)
    # Without noise, even the least weight would earn every outlier two units.
    least = np.where(scale[..., None] > 0, _LEAST_FIRST_WEIGHT, 0.0)
    return np.maximum(_biweight(residual * root_weight, scale), least)


def _median_scale(residual: Array, parameters: Any) -> Array:
    """The standard deviation of the noise, whatever the outliers."""
    size = np.atleast_2d(abs(residual))
    count = _count(size)
    # A fit can bring as many residuals to zero as it has parameters.
    middle = np.minimum((count + parameters).astype(int) // 2, count - 1)
    size = np.sort(size) if len(size) > 1 else np.partition(size, middle)
    scale = size[np.arange(len(size)), middle] / _MEDIAN_SIZE
    # Readings that are mostly tied, such as counts, still differ by noise.
    if (is_tied := scale == 0).any():
        scale[is_tied] = np.nanquantile(size[is_tied], 0.9, axis=1) / _NINTH_DECILE_SIZE
    return np.asarray(scale.reshape(residual.shape[:-1]))


def _biweight(residual: Array, scale: Any) -> Array:
    cutoff = _CUTOFF * np.asarray(scale)[..., None] + 1e-300
    with np.errstate(over="ignore"):
        return np.asarray(np.maximum(1 - np.square(residual / cutoff), 0.0))


def _count(residual: Array) -> Any:
    return residual.shape[-1] - np.isnan(residual).sum(axis=-1)
