import math
import re
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from numpy.polynomial import Chebyshev, Polynomial, chebyshev
from numpy.testing import assert_allclose
from scipy.stats import binned_statistic

import ogive
from ogive.fitting.constructions import polynomial_biases


@pytest.mark.parametrize("count", [1, 10, 40, 700])
@pytest.mark.parametrize(("start", "length"), [(-1, 2), (1.7e9, 600), (0, 1e-9)])
def test_each_bin_holds_its_mean(count, start, length):
    rng = np.random.default_rng(count)
    x, y = start + length * rng.random(20_000), 1000 + rng.normal(size=20_000)
    means, edges, _ = binned_statistic(x, y, bins=count)
    network = ogive.from_indicators(x, y, count)
    assert network.units == 2 * count
    for share in 0.2, 0.5, 0.8:
        assert_allclose(network(edges[:-1] + share * np.diff(edges)), means, rtol=1e-12)
    assert_allclose(network(edges[[0, -1]]), means[[0, -1]], rtol=1e-12)
    assert_allclose(network([start - length, start + 2 * length]), 0, atol=1e-9)


def test_indicators_take_dates_and_gaps():
    days = np.datetime64("2024-01-01") + np.arange(10)
    network = ogive.from_indicators(days, [1, 1, np.nan, 1, 1, 2, 4, 6, 8, 10], 2)
    assert_allclose(network(days[[2, 7]]), [1, 6])


@pytest.mark.parametrize(
    ("x", "count", "message"),
    [
        ([0, 0.1, 2.9, 3], 3, "bin 2 of 3, from 1 to 2, is empty"),
        ([0, 1, 2, 3], 10**12, "empty"),
        ([0, 1, 2, 3], 0, "count"),
        ([1, 1, 1, 1], 1, "every x"),
        (np.eye(4), 1, "one input"),
    ],
)
def test_indicators_refuse_with_the_cause(x, count, message):
    with pytest.raises(ValueError, match=message):
        ogive.from_indicators(x, [1, 2, 3, 4], count)


def test_the_first_biases_are_the_articles():
    assert_allclose(polynomial_biases(2), [0, math.log(2 - math.sqrt(3))], rtol=1e-15)


def test_each_bias_removes_the_next_power():
    for power, bias in enumerate(polynomial_biases(8), 1):
        series = mpmath.taylor(mpmath.sigmoid, bias, power + 1)
        assert abs(series[power + 1]) < 1e-12 * abs(series[power])


def test_frozen_biases_fit_a_cubic():
    x = np.linspace(-1, 1, 200)
    fit = ogive.fit(x, 1 - x + 2 * x**2 + 4 * x**3, fixed={"bias": polynomial_biases(3)})
    assert_allclose(fit.network.polynomial(3, x).coef, [1, -1, 2, 4], atol=1e-3)


def exactly(coefficients, x):
    powers = list(enumerate(map(Fraction, map(float, coefficients))))
    return np.array([sum(c * Fraction(each) ** k for k, c in powers) for each in x])


def largest_error(network, x, exact):
    return float(abs(np.array(list(map(Fraction, network(x)))) - exact).max())


@pytest.mark.parametrize("degree", range(1, 9))
@pytest.mark.parametrize("domain", [(-1, 1), (0, 1e6), (-50, -3), (1000, 1001), (1e-3, 2e-3)])
def test_polynomials_reach_a_hundred_millionth_of_their_range(degree, domain):
    rng = np.random.default_rng(degree)
    x = np.append(rng.uniform(*domain, 60), domain)
    with_roots_inside = np.poly(rng.uniform(*domain, degree))[::-1]
    for coefficients in rng.normal(size=degree + 1), with_roots_inside:
        exact = exactly(coefficients, x)
        tol = 1e-8 * float(np.ptp(exact))
        assert largest_error(ogive.from_polynomial(coefficients, domain, tol=tol), x, exact) <= tol


def test_only_a_tolerance_near_rounding_is_refused_and_the_advice_works():
    coefficients, x = chebyshev.cheb2poly([0] * 8 + [1]), np.linspace(-1, 1, 501)
    with pytest.raises(ValueError, match="float64") as refusal:
        ogive.from_polynomial(coefficients, (-1, 1), tol=1e-17)
    tol = float(re.search(r"ask for (\S+)", str(refusal.value))[1])
    network = ogive.from_polynomial(coefficients, (-1, 1), tol=tol)
    assert largest_error(network, x, exactly(coefficients, x)) <= tol < 5e-14


def test_easy_polynomials_take_few_units():
    assert ogive.from_polynomial([7, 0, 0], (0, 1), tol=1e-30) == ogive.Network([], [], [], 7)
    assert ogive.from_polynomial([1, 2, 3], (-1, 1), tol=1e-4).units == 2


@pytest.mark.parametrize(
    "given", [np.poly1d([3, 2, 1]), Polynomial([1, 2, 3], [0, 4]), Chebyshev([1, 2, 3], [0, 4])]
)
def test_numpys_polynomials_keep_their_meaning(given):
    x = np.linspace(0, 4, 9)
    assert_allclose(ogive.from_polynomial(given, (0, 4), tol=1e-9)(x), given(x), atol=1e-9)


@pytest.mark.parametrize(
    ("coefficients", "domain", "tol", "message"),
    [
        ([], (0, 1), 1, "coefficients"),
        ([1, np.nan], (0, 1), 1, "coefficients"),
        ([1, 2], (1, 0), 1, "domain"),
        ([1, 2], (0, 1), 0, "tol"),
        ([1] * 100, (0, 1), 1, "degree"),
        ([1] * 9, (0, 1e300), 1, "too large"),
    ],
)
def test_polynomials_refuse_with_the_cause(coefficients, domain, tol, message):
    with pytest.raises(ValueError, match=message):
        ogive.from_polynomial(coefficients, domain, tol=tol)
