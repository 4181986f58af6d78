"""Each kernel of the default solver against its plain NumPy twin."""

import numpy as np
import pytest
from scipy.optimize import least_squares, lsq_linear
from scipy.special import expit

from ogive.fitting.inputs import read_samples
from ogive.fitting.options import read_constraints
from ogive.network import Network
from ogive.solvers.frame import Frame
from ogive.solvers.noise import Noise
from ogive.solvers.single.kernels.linearise import score_units
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import FULL, PROJECT, Candidate, Effort, refine, scout


def pose(x, y, sigma=None, bounds=None, linear=False):
    samples = read_samples(x, y, Noise(sigma))
    constraints = read_constraints(samples.axis, None, bounds, True, linear, None)
    return Problem(samples.curves(None, None), Frame.around(samples, constraints))


def basis(problem, weight, midpoint):
    t = problem.t[:, None]
    baseline = np.hstack([np.ones_like(t), t - problem.frame.zero])[
        :, : problem.frame.constraints.terms
    ]
    return np.hstack([baseline, expit(weight * (t - midpoint))]) * problem.root_weight[:, None]


def with_ridge(problem, columns, ridge):
    """The least-squares system, with a row for the ridge on each height."""
    rows = ridge * np.eye(columns.shape[1])[problem.frame.constraints.terms :]
    return np.vstack([columns, rows]), np.append(
        problem.y * problem.root_weight, np.zeros(len(rows))
    )


def random_case(seed, units, points=53, **options):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 5, points))
    problem = pose(
        x, np.sin(2 * x) + 0.1 * rng.normal(size=points), rng.uniform(1, 2, points), **options
    )
    return problem, rng.uniform(2, 8, units), np.linspace(-0.9, 0.9, units)


def projected(problem, weight, midpoint, ridge):
    return scout(
        problem, Candidate(problem.frame.point(weight, midpoint), 1.0, 1.0, ridge=ridge), PROJECT
    )


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("units", range(10))
def test_projection_is_ridge_regression(units, linear):
    problem, weight, midpoint = random_case(units, units, points=40 + 3 * units, linear=linear)
    matrix, target = with_ridge(problem, basis(problem, weight, midpoint), 0.01)
    expected = np.linalg.lstsq(matrix, target)[0]
    found = projected(problem, weight, midpoint, 0.01)
    np.testing.assert_allclose(found.point[: len(expected)], expected, rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(found.loss, np.sum((matrix @ expected - target) ** 2), rtol=1e-12)
    np.testing.assert_allclose(
        found.residual, (target - matrix @ expected)[: len(problem.t)], atol=1e-12
    )


@pytest.mark.parametrize("seed", range(20))
def test_projection_within_bounds_is_bounded_least_squares(seed):
    problem, weight, midpoint = random_case(
        seed, 6, bounds={"height": (-0.8, 0.4), "offset": (0.5, None)}
    )
    matrix, target = with_ridge(problem, basis(problem, weight, midpoint), 0.01)
    expected = lsq_linear(
        matrix, target, tuple(problem.room(6).box[0, :, :7]), method="bvls", tol=1e-14
    )
    assert expected.active_mask.any()
    np.testing.assert_allclose(
        projected(problem, weight, midpoint, 0.01).point[:7], expected.x, atol=1e-9
    )


def kaufman(problem, weight, midpoint):
    """The residual, the Jacobian in (log weight, shift) with the linear part projected out."""
    columns = basis(problem, weight, midpoint)
    target = problem.y * problem.root_weight
    linear = np.linalg.lstsq(columns, target)[0]
    z = weight * (problem.t[:, None] - midpoint)
    shift = linear[1:] * expit(z) * expit(-z) * problem.root_weight[:, None]
    jacobian = np.hstack([shift * z, shift])
    return target - columns @ linear, jacobian - columns @ np.linalg.lstsq(columns, jacobian)[0]


def test_the_first_step_is_a_damped_gauss_newton_step():
    problem, weight, midpoint = random_case(1, 3)
    residual, jacobian = kaufman(problem, weight, midpoint)
    scale = np.linalg.norm(jacobian, axis=0) ** 0.25 * np.repeat([1.75, 1.0], 3)
    damped = np.vstack([jacobian, np.diag(3 * np.linalg.norm(residual) * scale)])
    step = np.linalg.lstsq(damped, np.append(residual, np.zeros(6)))[0]
    new_weight = weight * np.exp(step[:3])
    start = Candidate(problem.frame.point(weight, midpoint), 0.0, 1e30)
    found = scout(problem, start, Effort(steps=1, tolerance=0.0, trials=100)).point
    np.testing.assert_allclose(
        found[4:], [*new_weight, *(midpoint - step[3:] / new_weight)], rtol=1e-9
    )


def test_descent_ends_where_scipy_does():
    rng = np.random.default_rng(0)
    x = np.linspace(0, 1, 80)
    problem = pose(
        x, expit((x - 0.3) / 0.03) - 2 * expit((x - 0.7) / 0.06) + 0.05 * rng.normal(size=80)
    )
    start = np.array([10.0, 10.0, -0.3, 0.3])
    expected = least_squares(
        lambda p: kaufman(problem, p[:2], p[2:])[0], start, xtol=1e-15, ftol=1e-15, gtol=1e-15
    )
    found = refine(problem, Candidate(problem.frame.point(start[:2], start[2:]), 0.0, 1e30), FULL)
    np.testing.assert_allclose(found.point[3:], expected.x, rtol=1e-6)


def test_a_units_score_is_the_loss_that_it_removes():
    problem, weight, midpoint = random_case(2, 3)
    extra = np.array([[w, -w * m] for w in (3.0, 20.0) for m in (-0.5, 0.1, 0.6)])
    point, scores = problem.frame.point(weight, midpoint), np.empty((2, 6))
    model, space = problem.confine(point)
    score_units(model, space.system, point, 1e-14, extra, scores)
    residual, jacobian = kaufman(problem, weight, midpoint)
    columns = basis(problem, weight, midpoint)
    for row, others in enumerate([columns, np.hstack([columns, jacobian])]):
        units = basis(problem, extra[:, 0], -extra[:, 1] / extra[:, 0])[:, 1:]
        units -= others @ np.linalg.lstsq(others, units)[0]
        np.testing.assert_allclose(
            scores[row], residual @ units / np.linalg.norm(units, axis=0), rtol=1e-6
        )


@pytest.mark.parametrize("spread", ["even", "clustered", "repeated"])
def test_condensed_samples_keep_the_sum_of_squares(spread):
    rng = np.random.default_rng(3)
    n = 300_000
    x = {
        "even": rng.random(n),
        "clustered": rng.lognormal(0, 2, n),
        "repeated": rng.integers(0, 9, n),
    }[spread]
    near = Network.from_steps(0.5, 0.1, 2.0)
    y, sigma = near(x) + rng.normal(size=n), rng.uniform(1, 2, n)
    samples = read_samples(x, y, Noise(sigma))
    curves = samples.curves(near, None)
    assert curves.u.size < 700
    for curve in near, lambda x: near(x) + 0.3 - 0.01 * x:
        whole = np.sum(((y - curve(x)) * samples.root_weight) ** 2)
        squares = np.sum(((curves.y - curve(curves.u)) * curves.root_weight) ** 2)
        condensed = (squares + curves.stats["pure_error"][0]) * np.ptp(y) ** 2
        assert condensed == pytest.approx(whole, rel=1e-10)
