"""The best general fitter found for this model: MINPACK's Levenberg-Marquardt on all parameters."""

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit


def fit_with_scipy(x, y, units, seed=0):
    """A function of x, from even midpoints, weights ±1.4·units and random heights."""
    rng = np.random.default_rng(seed)
    centre, reach, level, scale = (x.max() + x.min()) / 2, np.ptp(x) / 2, y.mean(), np.ptp(y)
    t, target = ((x - centre) / reach)[:, None], (y - level) / scale

    def values(p, t):
        return expit(t * p[:units] + p[units : 2 * units]) @ p[2 * units : -1] + p[-1]

    def jacobian(p):
        step = expit(t * p[:units] + p[units : 2 * units])
        slope = step * (1 - step) * p[2 * units : -1]
        return np.hstack([slope * t, slope, step, np.ones_like(t)])

    weight = 1.4 * units * rng.choice([-1, 1], units)
    start = [*weight, *(-weight * np.linspace(-1, 1, units)), *rng.uniform(-0.5, 0.5, units), 0]
    tolerances = dict.fromkeys(["ftol", "xtol", "gtol"], 1e-15)
    found = least_squares(
        lambda p: values(p, t) - target,
        start,
        jacobian,
        method="lm",
        x_scale=1,
        max_nfev=1000,
        **tolerances,
    )
    return lambda x: level + scale * values(found.x, ((x - centre) / reach)[:, None])


def best_of_ten(x, y, units):
    fits = [fit_with_scipy(x, y, units, seed) for seed in range(10)]
    return min(fits, key=lambda fit: np.sum((fit(x) - y) ** 2))
