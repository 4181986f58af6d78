"""Limits, weights, axes and the robust loss, against `curve_fit` started at the truth."""

import itertools

import numpy as np
import pytest
from scipy.optimize import curve_fit
from scipy.special import expit

import ogive

X = np.linspace(0, 10, 120)
TRUTH = {
    "offset": 0.5,
    "slope": 0.0,
    "m1": 3.0,
    "m2": 7.0,
    "w1": 0.3,
    "w2": 0.5,
    "h1": 2.0,
    "h2": 1.0,
}


def two_steps(x, offset, slope, m1, m2, w1, w2, h1, h2):
    return offset + slope * x + h1 * expit((x - m1) / w1) + h2 * expit((x - m2) / w2)


def samples(seed=0, sigma=0.03, **changes):
    return two_steps(X, **TRUTH | changes) + sigma * np.random.default_rng(seed).normal(size=len(X))


def reference(y, held, **options):
    """Values and standard errors by name, with some held."""
    free = [name for name in TRUTH if name not in held]
    values, covariance = curve_fit(
        lambda x, *p: two_steps(x, **held, **dict(zip(free, p, strict=True))),
        X, y, [TRUTH[name] or 0.01 for name in free], xtol=1e-14, ftol=1e-14, **options,
    )  # fmt: skip
    errors = dict.fromkeys(held, 0.0) | dict(zip(free, np.sqrt(np.diag(covariance)), strict=True))
    values = held | dict(zip(free, values, strict=True))
    return [values[name] for name in TRUTH], [errors[name] for name in TRUTH]


def flat(result):
    return [result.offset, result.slope, *result.midpoint, *result.width, *result.height]


@pytest.mark.parametrize(
    ("options", "held"),
    [
        ({}, {}),
        ({"offset": False, "bounds": {"weight": (0, None)}}, {"offset": 0.0}),
        ({"fixed": {"offset": 0.45}}, {"offset": 0.45}),
        ({"fixed": {"width": 0.4}}, {"w1": 0.4, "w2": 0.4}),
        ({"fixed": {"weight": [None, 2.0]}}, {"w2": 0.5}),
        ({"fixed": {"midpoint": [3.1, None], "height": [None, 1.05]}}, {"m1": 3.1, "h2": 1.05}),
        ({"fixed": {"height": [2.0, 1.0]}, "monotone": "increasing"}, {"h1": 2.0, "h2": 1.0}),
        ({"linear": True, "fixed": {"slope": 0.01}}, {"slope": 0.01}),
    ],
)
def test_fixed_values_and_standard_errors(options, held):
    y = samples(offset=held.get("offset", 0.5))
    fit = ogive.fit(X, y, 2, noise="constant", **options)
    values, errors = reference(y, {"slope": 0.0} | held)
    np.testing.assert_allclose(flat(fit.network), values, rtol=1e-6)
    np.testing.assert_allclose(flat(fit.stderr), errors, rtol=1e-4)


@pytest.mark.parametrize("absolute", [False, True])
def test_sigma_and_a_sloping_baseline(absolute):
    sigma = 0.01 + 0.01 * X
    y = samples(sigma=sigma, slope=-0.1)
    fit = ogive.fit(X, y, sigma=2 * sigma, linear=True, absolute_sigma=absolute, noise="constant")
    values, errors = reference(y, {}, sigma=2 * sigma, absolute_sigma=absolute)
    np.testing.assert_allclose(flat(fit.network), values, rtol=1e-6)
    np.testing.assert_allclose(flat(fit.stderr), errors, rtol=1e-4)
    assert fit.covariance.shape == (8, 8)
    assert fit.warnings == []


@pytest.mark.parametrize(
    ("bounds", "held"),
    [
        ({"width": (0.35, None)}, {"w1": 0.35}),
        ({"weight": (None, 2.5)}, {"w1": 0.4}),
        ({"height": (None, 1.9)}, {"h1": 1.9}),
        ({"midpoint": [(0, 2.9), (5, 10)]}, {"m1": 2.9}),
        ({"midpoint": ([3.1, 5], 10)}, {"m1": 3.1}),
        ({"offset": (0.55, 1)}, {"offset": 0.55}),
    ],
)
def test_a_bound_holds_and_is_reported(bounds, held):
    y = samples()
    fit = ogive.fit(X, y, 2, bounds=bounds)
    np.testing.assert_allclose(flat(fit.network), reference(y, {"slope": 0.0} | held)[0], rtol=1e-5)
    assert any(f"Bound reached: the {next(iter(bounds))}" in warning for warning in fit.warnings)


def test_loose_bounds_change_nothing():
    y = samples()
    fit = ogive.fit(
        X, y, bounds={"width": (0.01, 5), "midpoint": (0, 10), "height": (0, 9), "offset": (-9, 9)}
    )
    np.testing.assert_allclose(flat(fit.network), flat(ogive.fit(X, y).network), rtol=1e-7)
    assert fit.warnings == []


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("name", ["width", "height", "midpoint", "bias"])
def test_units_keep_the_order_given_and_find_their_own_step(name, order):
    steps = np.array([[2, 5, 8], [0.15, 0.6, 0.3], [1, -2, 3]])[:, order]
    truth = ogive.Network.from_steps(*steps, offset=1.0)
    found = ogive.fit(X, truth(X), fixed={name: getattr(truth, name).tolist()}).network
    np.testing.assert_allclose([found.midpoint, found.width, found.height], steps, rtol=1e-7)


def test_without_an_offset_a_falling_curve_gets_a_negative_weight():
    found = ogive.fit(X, 4 * expit(-2 * (X - 6)), offset=False).network
    np.testing.assert_allclose(
        [*found.weight, *found.bias, *found.height, found.offset], [-2, 12, 4, 0], rtol=1e-9
    )


def test_covariance_is_that_of_weight_bias_height_and_offset_far_from_zero_too():
    x = 2000 + X
    y = 1 + 2 * expit(X - 4) + 0.05 * np.random.default_rng(0).normal(size=len(X))
    fit = ogive.fit(x, y, 1)
    value = expit(fit.network.weight * x + fit.network.bias)
    slope = fit.network.height * value * (1 - value)
    inverse = np.linalg.pinv(np.column_stack([slope * x, slope, value, np.ones_like(x)]))
    expected = inverse @ inverse.T * np.sum(fit.residuals**2) / (len(x) - 4)
    np.testing.assert_allclose(fit.covariance, expected, rtol=1e-5)
    np.testing.assert_allclose(fit.stderr.bias**2, expected[1, 1], rtol=1e-5)


def test_start_leads_to_its_own_valley():
    y = expit((X - 2) / 0.1) - expit((X - 8) / 0.1)
    for midpoint in 2, 8:
        start = ogive.Network.from_steps(midpoint + 0.2, 0.3, 1.0)
        assert ogive.fit(X, y, start=start).network.midpoint[0] == pytest.approx(midpoint, abs=0.2)


@pytest.mark.parametrize(
    "options",
    [{}, {"linear": True}, {"offset": False}, {"loss": "robust", "sigma": 1 + X}, {"units": 6}],
)
@pytest.mark.parametrize(("monotone", "sign"), [("increasing", 1), ("decreasing", -1)])
def test_monotone_holds_for_every_x(monotone, sign, options):
    truth = sign * (X + 1.6 * np.sin(X))
    fit = ogive.fit(
        X, truth + 0.1 * np.random.default_rng(0).normal(size=len(X)), monotone=monotone, **options
    )
    assert (sign * fit.network.derivative()(np.linspace(-100, 100, 20001)) >= 0).all()
    assert np.sqrt(np.mean((fit(X) - truth) ** 2)) < 0.3


def test_doses_with_a_control():
    dose = np.repeat([0, *np.geomspace(1e-9, 1e-4, 9)], 3)
    hill = 100 - 90 * dose**1.3 / (dose**1.3 + 2e-7**1.3)
    exact = ogive.fit(dose, hill, xscale="log")
    np.testing.assert_allclose(
        [*exact.network.midpoint, *exact.network.weight, exact(0)], [2e-7, 1.3, 100], rtol=1e-9
    )
    (ec90,) = exact.crossings(fraction=0.9)
    assert ec90.x == pytest.approx(2e-7 * 9 ** (1 / 1.3), rel=1e-8)

    y = hill + np.random.default_rng(0).normal(size=len(dose))
    limits = {"monotone": "decreasing", "bounds": {"midpoint": (1e-8, 1e-5)}}
    fit = ogive.fit(dose, y, xscale="log", noise="constant", **limits)
    values, covariance = curve_fit(
        lambda x, m, n, c, h: c + h * x**n / (x**n + (m * 1e-7) ** n), dose, y, [2, 1.3, 100, -90]
    )
    np.testing.assert_allclose(fit.network.midpoint, 1e-7 * values[0], rtol=1e-5)
    np.testing.assert_allclose(fit.stderr.midpoint, 1e-7 * np.sqrt(covariance[0, 0]), rtol=1e-3)
    assert fit.warnings == []


@pytest.mark.parametrize("points", [40, 300, 5000])
@pytest.mark.parametrize("units", [None, 2])
def test_outliers_cost_the_robust_fit_little(points, units):
    x = np.linspace(0, 10, points)
    truth, squares = two_steps(x, **TRUTH), np.zeros(2)
    for seed in range(12):
        rng = np.random.default_rng(seed)
        clean = truth + 0.05 * rng.normal(size=points)
        dirty, rows = clean.copy(), rng.choice(points, points // 20, replace=False)
        dirty[rows] += rng.choice([-1, 1], len(rows)) * rng.uniform(1, 30, len(rows))
        robust = ogive.fit(x, dirty, units, loss="robust")
        assert robust.score.outliers >= len(rows)
        squares += [np.mean((fit(x) - truth) ** 2) for fit in (robust, ogive.fit(x, clean, units))]
    assert np.sqrt(squares[0] / squares[1]) < 1.5


def test_spikes_on_a_constant_are_set_aside():
    y = np.full(len(X), 2.0)
    y[[20, 77]] = 9, -4
    fit = ogive.fit(X, y, loss="robust")
    assert (fit.network.units, fit(5.0), fit.outliers.tolist()) == (0, 2.0, [20, 77])


def test_a_long_curve_gets_the_least_squares_fit_of_all_its_points():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 200_000)
    truth = TRUTH | {"w2": 0.002}
    y = two_steps(x, **truth) + 0.1 * rng.normal(size=len(x))
    fit = ogive.fit(x, y, linear=True)
    values, covariance = curve_fit(
        two_steps, x, y, [each or 0.001 for each in truth.values()], xtol=1e-13, ftol=1e-13
    )
    errors = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose((flat(fit.network) - values) / errors, 0, atol=0.01)
    np.testing.assert_allclose(flat(fit.stderr), errors, rtol=1e-3)
    assert fit.warnings == []
