"""The pieces of the solver for few runs, against plain NumPy."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from ogive.fitting.inputs import read_samples
from ogive.solvers.layout import Layout
from ogive.solvers.several.condense import Goal, condense
from ogive.solvers.several.design import Design
from ogive.solvers.several.polish import polished
from ogive.solvers.several.process.likelihood import Likelihood
from ogive.solvers.several.process.prior import Family, Prior
from ogive.solvers.several.process.warps import unwarp, warp
from ogive.solvers.several.table import Table

X = np.random.default_rng(0).uniform(-1.7, 1.7, (1000, 3))
Y = np.sin(2 * X[:, 0]) * X[:, 1] + np.exp(X[:, 2] / 2)


@pytest.fixture(params=[False, True], ids=["smooth", "rough"])
def likelihood(request):
    samples = read_samples(X[:37], Y[:37])
    design = Design(Table(samples, np.linspace(1, 2, 37), np.ones(37), False), samples.noise)
    prior = Prior(design, Family(True, True, request.param, True, True))
    return Likelihood(design, prior, [np.arange(20), np.arange(20, 37)], 0.0)


def test_the_covariance_is_the_sum_of_its_parts(likelihood):
    prior, x = likelihood.prior, likelihood.design.x
    expected = np.ones((5, 37))
    for part in prior.parts:
        z = part.scaled(prior.mean, x)
        r = np.linalg.norm(z[:, :5, None] - z[:, None], axis=0)
        shape = (1 + 6**0.5 * r) * np.exp(-(6**0.5) * r) if part.is_rough else np.exp(-(r**2))
        expected += np.exp(prior.mean[part.first]) * shape
    np.testing.assert_allclose(prior.covariance(prior.mean, x[:, :5], x), expected, rtol=1e-14)


def test_the_gradient_is_that_of_the_cost(likelihood):
    theta = likelihood.prior.mean + np.random.default_rng(1).normal(
        0, 0.3, len(likelihood.prior.mean)
    )
    gradient = likelihood.derivatives(theta, likelihood.cost(theta)[1])[0]
    expected = approx_fprime(theta, lambda each: likelihood.cost(each)[0], 1e-6)
    np.testing.assert_allclose(gradient, expected, atol=2e-3)


def test_a_warp_can_be_a_logarithm_and_be_undone():
    x = np.geomspace(2, 50)
    t = warp((x - 2) / 48, np.log(25))[0]
    np.testing.assert_allclose(t, np.linspace(0, 1), atol=1e-14)
    np.testing.assert_allclose(2 + 48 * unwarp(t, np.log(25))[0], x)


def error_of(point):
    layout = Layout.of_point(point, 1, 3)
    z = X @ point[layout.weights].reshape(-1, 3).T + point[layout.positions]
    return np.sqrt(np.mean((point[0] + (expit(z) - 0.5) @ point[layout.heights] - Y) ** 2))


@pytest.mark.parametrize("tolerance", [1e-1, 1e-3])
def test_a_layer_grows_until_it_meets_its_tolerance(tolerance):
    point, error = condense(X, Y, np.ones(1000), Goal(tolerance, 250), np.random.default_rng(0))
    assert tolerance / 2 < error_of(point) < error <= tolerance


def test_the_polish_improves_a_narrow_layer():
    rng = np.random.default_rng(0)
    point = condense(X, Y, np.ones(1000), Goal(0.01, 12, 1.0), rng)[0]
    assert error_of(polished(point, X, Y, np.ones(1000), 2000, rng)) < error_of(point) / 2
