"""A scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ogive.extras import needs
from ogive.fitting import options
from ogive.fitting.inputs import read_samples
from ogive.fitting.result import Fit
from ogive.fitting.several import fit_several
from ogive.inference.bands import curve_stderr
from ogive.model.arrays import Array, finite_floats
from ogive.solvers.constraints import Constraints
from ogive.solvers.task import Task

with needs("sklearn", "SigmoidRegressor"):
    from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data


class SigmoidRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A sigmoid network, fitted as `ogive.fit` fits several inputs.

    It needs neither scaling nor tuning. Each output gets a network of its own.

    Parameters
    ----------
    units : int, optional
        The size of one network. By default the size is chosen, and is often some hundreds.
    decay : float, optional
        A fixed weight decay on the standardised data. By default the evidence sets it.
    linear : bool
        True adds a linear term for each input.
    random_state : int, RandomState or None
        Seeds the starting weights.

    Attributes
    ----------
    fits_ : list of ogive.Fit
        For each output: the network, warnings, summary and plot.
    network_ : ogive.Network, or a list of them if y has columns
    n_features_in_, feature_names_in_
        As everywhere in scikit-learn.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    >>> model = SigmoidRegressor(units=8).fit(X, X[:, 0] * X[:, 1])
    >>> model.predict([[0.5, 0.5]]).round(3)
    array([0.25])
    """

    def __init__(
        self,
        units: int | None = None,
        *,
        decay: float | None = None,
        linear: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.units = units
        self.decay = decay
        self.linear = linear
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit. A whole-number weight gives the same result as repeating the row."""
        constraints = Constraints(linear=options.read_flag(self.linear, "linear"))
        units = options.read_units(self.units, constraints)
        x, targets = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        targets, copies = finite_floats(targets, "y"), _read_weights(sample_weight, len(x))
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        used = copies > 0
        outputs = targets.reshape(len(x), -1)[used].T
        names = tuple(getattr(self, "feature_names_in_", ()))
        samples = (read_samples(x[used], output, names=names) for output in outputs)
        tasks = (Task(each, units, constraints) for each in samples)
        self.fits_ = [fit_several(task, seed, self.decay, copies[used]) for task in tasks]
        networks = [fit.network for fit in self.fits_]
        self.network_ = networks if targets.ndim == 2 else networks[0]
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The predictions and, if asked, the standard deviation of a new measurement about each."""
        check_is_fitted(self)
        x = validate_data(self, X, dtype=np.float64, reset=False)
        x = x[:, 0] if self.n_features_in_ == 1 else x
        mean = self._joined([fit(x) for fit in self.fits_])
        if not return_std:
            return mean
        return mean, self._joined([_deviation(fit, x) for fit in self.fits_])

    def _joined(self, columns: list[Array]) -> Array:
        return np.column_stack(columns) if isinstance(self.network_, list) else columns[0]


def _deviation(fit: Fit, x: Array) -> Array:
    uncertainty = fit.assessment.uncertainty
    error = curve_stderr(fit.network, uncertainty, fit.network.axis.to_u(x))
    return np.asarray(np.hypot(error, uncertainty.noise * uncertainty.law.deviation(fit(x))))


def _read_weights(sample_weight: ArrayLike | None, rows: int) -> Array:
    weights = finite_floats(1 if sample_weight is None else sample_weight, "sample_weight")
    if weights.shape not in ((), (rows,)):
        raise ValueError(f"sample_weight must have shape ({rows},), not {weights.shape}")
    if (weights < 0).any():
        raise ValueError(f"sample_weight must not be negative, but holds {weights.min():g}")
    if not weights.any():
        raise ValueError("every sample_weight is zero, so there is nothing to fit")
    return np.broadcast_to(weights, rows)
