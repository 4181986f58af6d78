"""How samples scatter: their weights, the objective, the scale and the degrees of freedom.

Arrays have a last axis over the samples, with NaN at gaps. A first axis may run over curves.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ogive.model.arrays import Array, Rows
from ogive.solvers.flat import last_digit
from ogive.solvers.laws import EVEN, LAW, LAWS, variances
from ogive.solvers.signs import seems_uneven

_EXACT = 1e-9  # In ranges of y. The residuals of an exact fit are smaller.
_LEAST_CHANCE, _LEAST_COUNT = 1e-6, 0.03  # Floors on variances, where the curve reaches its limit.
_MORE = 1.645  # In standard errors. Scatter beyond this is more than counting explains.
_JUDGED = 2000  # So many samples of a long curve suffice to tell its law.
_CLIP = 2.5  # In standard deviations. A larger residual may be an outlier, and says no more.
_STRICTER = 2.0  # A law that shields samples from being outliers needs clear support.
_UNFLOORED = np.array([("", shape, 0.0, 0.0, 1.0) for shape in range(4)], LAW)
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
    """Normal noise of some kind, in proportion to `sigma` if that is given: least squares."""

    sigma: Array | None = None
    is_absolute: bool = False
    """Whether `sigma` gives the size of the noise, and not only its ratios."""
    kind: str = "auto"

    @property
    def follows_fit(self) -> bool:
        """Whether the weights depend on the fit, so that the two must take turns."""
        return self.kind in ("proportional", "counts", "binomial")

    @property
    def given_as(self) -> str:
        """The option that `sigma` comes from."""
        return "trials" if self.kind == "binomial" else "sigma"

    @property
    def laws(self) -> NDArray[Any]:
        """Those that the weighted residuals may follow. What the user has stated is not doubted."""
        if self.kind == "correlated":
            return np.asarray(LAWS[LAWS["kind"] == self.kind])
        if self.kind != "auto" or self.is_absolute:
            return LAWS[:1]
        return LAWS if self.sigma is None else np.asarray(LAWS[LAWS["shape"] == EVEN])

    def mapped(self, change: Callable[[Array], Array]) -> Self:
        """The same noise, with this done to each array that has an entry for each sample."""
        return self if self.sigma is None else replace(self, sigma=change(self.sigma))

    def of(self, rows: Rows | slice) -> Self:
        """The noise of some curves of a block. One row may serve them all."""
        return self.mapped(lambda each: each if len(each) == 1 or each.ndim == 1 else each[rows])

    def typical_sigma(self, y: Array) -> Any:
        """The sigma of a sample of weight 1, where the weights of a curve have a mean of 1."""
        if self.sigma is None:
            return np.ones(y.shape[:-1])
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
        return _even(self.variance(fit())) if self.follows_fit else None

    def variance(self, fit: Residuals) -> Array:
        """That of each sample under the kind, before sigma. For counts it is the true one."""
        fitted = np.where(np.isnan(fit.y), np.nan, fit.fitted)
        if self.kind == "binomial":
            return np.asarray(np.maximum(fitted * (1 - fitted), _LEAST_CHANCE))
        if self.kind == "counts":
            return np.maximum(fitted, _LEAST_COUNT)
        if self.kind == "proportional":
            laws = LAWS[LAWS["kind"] == self.kind]
            return _likeliest(laws, fit.fitted, self._weighted(fit.y - fit.fitted), fit.resolution)
        return np.asarray(1.0 + 0.0 * fitted)

    def deviance(self, squares: Any, samples: Any) -> Any:
        """Twice the negative log-likelihood of a weighted sum of squares, at its best scale."""
        return samples * np.log(squares)

    @np.errstate(all="ignore")
    def scale(self, fit: Callable[[], Residuals], squares: Any, samples: Any, spent: Any) -> Scale:
        """The noise that goes with a fit's weighted sum of squares."""
        observation, effective, freedom = self._estimate(fit, squares, samples, spent)
        if self.is_absolute:
            known = self.typical_sigma(fit().y)
            return Scale(known, known, freedom, np.inf)
        if self.kind in ("counts", "binomial"):
            # Counting alone gives this much noise. Clearly more widens the errors.
            found = fit()
            least = self.typical_sigma(found.y) / np.sqrt(np.nanmean(1 / self.variance(found), -1))
            is_more = (observation / least) ** 2 > 1 + _MORE * np.sqrt(2 / freedom)
            is_more &= freedom > 0
            size = np.where(is_more, np.maximum(least, effective), least)
            return Scale(size, size, freedom, np.where(is_more, freedom, np.inf))
        return Scale(observation, effective, freedom, freedom)

    def _estimate(
        self, fit: Callable[[], Residuals], squares: Any, samples: Any, spent: Any
    ) -> Any:
        freedom = samples - spent
        deviation = np.where(freedom > 0, np.sqrt(np.divide(squares, freedom)), np.inf)
        return deviation, deviation, freedom

    def _weighted(self, residual: Array) -> Array:
        root_weight = self.root_weight(residual)
        return residual if root_weight is None else residual * root_weight


class RobustNoise(Noise):
    """The same with outliers, which Tukey's biweight sets aside."""

    @property
    def follows_fit(self) -> bool:
        return True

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
        found = fit()
        return self._biweights(found) * (_even(self.variance(found)) if super().follows_fit else 1)

    def _biweights(self, fit: Residuals) -> Array:
        """A sample is judged by the noise at its own level, and never by less than rounding."""
        residual, laws = self._weighted(fit.y - fit.fitted), self.laws
        spent = np.minimum(fit.parameters, _MOST_ABSORBED * _count(residual))
        scale = _median_scale(residual, spent)[..., None]
        if super().follows_fit:
            scale = _local_scale(residual, self.variance(fit), spent)
        elif len(laws := laws[laws["kind"] != "correlated"]) > 1:
            some = ..., slice(None, None, residual.shape[-1] // _JUDGED | 1)
            # As an index, the flag of one curve makes a block of it.
            if (rows := seems_uneven(fit.fitted[some], residual[some], _CLIP * scale)).any():
                least = np.broadcast_to(fit.resolution, rows.shape)[rows]
                variance = _likeliest(laws, fit.fitted[rows], residual[rows], least)
                scale = np.repeat(scale, residual.shape[-1], axis=-1)
                scale[rows] = _local_scale(residual[rows], variance, np.asarray(spent)[rows])
        return _biweight(residual, np.maximum(scale, np.asarray(fit.resolution)[..., None]))

    def _estimate(
        self, fit: Callable[[], Residuals], squares: Any, samples: Any, spent: Any
    ) -> Any:
        """Huber's formula, Σψ²/(n − p) over (mean ψ′)², with his correction for few samples."""
        found = fit()
        residual, weights = self._weighted(found.y - found.fitted), self._biweights(found)
        residual *= _even(self.variance(found))
        influence, slope = np.nan_to_num(residual * weights**2), weights * (5 * weights - 4)
        mean_slope = np.maximum(np.nanmean(slope, -1), _LEAST_MEAN_SLOPE)
        correction = 1 + spent / samples * np.nanvar(slope, -1) / mean_slope**2
        variance = np.vecdot(influence, influence) / (_count(residual) - spent)
        effective = correction * np.sqrt(variance * np.nanmean(weights**2, -1)) / mean_slope
        kept = samples * np.sum(weights > 0, axis=-1) / _count(residual)
        sizes = _median_scale(residual, spent), effective
        return *(np.where(kept > spent, size, np.inf) for size in sizes), kept - spent


def resolution(y: Array, scale: Any) -> Array:
    """The least noise that readings can show: that of their rounding."""
    return np.asarray(np.fmax(last_digit(y) / np.sqrt(12), _EXACT * scale))


def _likeliest(laws: NDArray[Any], fitted: Array, residual: Array, resolution: Any) -> Array:
    """The variances under the best of these laws, judged so that outliers count for little."""
    size, is_present = np.maximum(abs(residual).T, resolution).T, ~np.isnan(residual)
    some = slice(None, None, size.shape[-1] // _JUDGED | 1)
    variance = variances(laws, fitted[..., some], is_present[..., some])
    logs = np.log(size[..., None, some]) - np.log(variance) / 2
    logs = np.exp(2 * (logs - np.nanmean(logs, axis=-1, keepdims=True)))
    # Student's t with 3 degrees of freedom, whose mean log is about that of this scale.
    terms = 4 * np.log1p(logs / 8) - np.log(logs) + 2 * np.log(size[..., None, some])
    best = (np.nansum(terms, axis=-1) - 2 * _STRICTER * np.log(laws["odds"])).argmin(axis=-1)
    shapes = variances(_UNFLOORED, fitted, is_present)
    shape = np.take_along_axis(shapes, laws["shape"][best][..., None, None], -2)[..., 0, :]
    floor = laws["floor"][best][..., None]
    return np.where(is_present, shape * (1 - floor) + floor, np.nan)


def _even(variance: Array) -> Array:
    """Root weights whose squares have a mean of 1."""
    return np.asarray(1 / np.sqrt(variance * np.nanmean(1 / variance, axis=-1, keepdims=True)))


def _local_scale(residual: Array, variance: Array, spent: Any) -> Array:
    """From the noisier half: the other may be far quieter than its law, as zero counts are."""
    middle = np.take_along_axis(np.sort(variance), _count(variance)[..., None] // 2, -1)
    relative = np.where(variance < middle, np.nan, residual / np.sqrt(variance))
    return _median_scale(relative, spent)[..., None] * np.sqrt(variance)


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
    return np.maximum(_biweight(residual * root_weight, scale[..., None]), least)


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
    cutoff = _CUTOFF * scale + 1e-300
    with np.errstate(over="ignore"):
        return np.asarray(np.maximum(1 - np.square(residual / cutoff), 0.0))


def _count(residual: Array) -> Any:
    return residual.shape[-1] - np.isnan(residual).sum(axis=-1)
