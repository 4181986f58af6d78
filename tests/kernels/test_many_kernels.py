"""Each kernel for a block of curves against its plain NumPy twin."""

import numpy as np
import pytest
from scipy.optimize import least_squares, lsq_linear
from scipy.special import expit

from ogive.compiled.arrays import WIDTH
from ogive.inference.roots import as_points, covariance_root
from ogive.model.sigmoid_sum import Parameters
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import Readings
from ogive.solvers.layout import Layout
from ogive.solvers.many.block import Block
from ogive.solvers.many.kernels.levenberg import Effort
from ogive.solvers.noise import Noise
from ogive.solvers.overshoot import measure_overshoot
from ogive.solvers.scatter import local_scatter

CURVES = 11  # More than one vector of lanes, and not a whole number of them.
ROWS = np.arange(CURVES)
WEIGHT, MIDPOINT = np.array([4.0, 3.0]), np.array([1.4, 3.3])


def posed(constraints=None, points=40, seed=0):
    rng = np.random.default_rng(seed)
    u = np.sort(rng.uniform(0, 5, (CURVES, points)).round(1), axis=1)
    y = expit(5 * (u - 1.5)) - 2 * expit(4 * (u - 3.5)) + 0.05 * rng.normal(size=u.shape)
    y[rng.random(y.shape) < 0.1] = np.nan
    return Block(Readings(u, y, Noise(rng.uniform(1, 2, u.shape))), constraints or Constraints())


def samples(block, row):
    """A curve's u, y and root weights in scales of y, straight from its readings."""
    u, y, noise = block.readings
    kept = ~np.isnan(y[row])
    u, y, weight = u[row, kept], y[row, kept], noise.sigma[row, kept] ** -2
    return u, y, np.sqrt(weight / weight.mean()) / np.ptp(y)


def start(block):
    found = block.unsolved(ROWS, 2)
    found.steps[1], found.steps[2] = WEIGHT, MIDPOINT
    return found


def basis(u, weight=WEIGHT, midpoint=MIDPOINT):
    return np.column_stack([np.ones(len(u)), expit(weight * (u[:, None] - midpoint))])


def test_condensed_curves_keep_the_sum_of_squares():
    block = posed()
    for row, (stats, curve) in enumerate(zip(block.stats, block.curves.table, strict=True)):
        u, y, root_weight = samples(block, row)
        assert (stats["samples"], stats["places"]) == (len(u), len(set(u)))
        assert (stats["low"], stats["high"], stats["scale"]) == (u[0], u[-1], np.ptp(y))
        condensed = np.sum(((curve[1] - np.sin(curve[0])) * curve[2]) ** 2) + stats["pure_error"]
        assert condensed == pytest.approx(np.sum(((y - np.sin(u)) * root_weight) ** 2), rel=1e-12)


@pytest.mark.parametrize("points", [3, 8, 21])
def test_each_network_is_evaluated_at_its_own_points(points):
    rng = np.random.default_rng(0)
    (weight, bias, height), (offset, slope) = rng.normal(size=(3, 5, 2)), rng.normal(size=(2, 5))
    u = rng.normal(size=(5, points))
    steps = height[:, None] * expit(weight[:, None] * u[..., None] + bias[:, None])
    expected = offset[:, None] + slope[:, None] * u + steps.sum(axis=2)
    np.testing.assert_allclose(Parameters(weight, bias, height, offset, slope).values(u), expected)


@pytest.mark.parametrize("limits", [(-np.inf, np.inf), (-1.5, 0.8)])
def test_projection_is_bounded_least_squares(limits):
    block = posed(Constraints({"height": np.array(limits)[:, None]}))
    found = block.descend(start(block), Effort(steps=0, tolerance=0.0, height=1e9))
    for row in ROWS:
        u, y, root_weight = samples(block, row)
        box = np.transpose([(-np.inf, np.inf), limits, limits])
        best = lsq_linear(basis(u) * root_weight[:, None], y * root_weight, box, "bvls", 1e-14)
        np.testing.assert_allclose(found.points[row, :3], best.x, atol=1e-9)
        assert found.squares[row] == pytest.approx(2 * best.cost, rel=1e-9)


def test_descent_ends_where_scipy_does():
    block = posed()
    found = block.descend(start(block), Effort(steps=200, tolerance=1e-15, height=1e9))
    for row in ROWS:
        u, y, root_weight = samples(block, row)

        def residual(p, u=u, y=y, root_weight=root_weight):
            return (basis(u, p[3:5], p[5:]) @ p[:3] - y) * root_weight

        best = least_squares(residual, [0, 1, -2, *WEIGHT, *MIDPOINT], xtol=1e-15, ftol=1e-15)
        np.testing.assert_allclose(found.points[row], best.x, rtol=1e-4, atol=1e-6)


def test_the_proposed_unit_is_about_the_best_of_its_catalogue():
    block = posed()
    parents = block.unsolved(ROWS, 2)
    parents.steps[1], parents.steps[2] = WEIGHT, MIDPOINT
    (weights, midpoints), *_ = block.propose(parents, 1, 1, 64)
    for row in ROWS:
        u, y, root_weight = samples(block, row)

        def squares(weight, midpoint, u=u, y=y, root_weight=root_weight):
            columns = basis(u, [WEIGHT[0], weight], [MIDPOINT[0], midpoint]) * root_weight[:, None]
            return np.linalg.lstsq(columns, y * root_weight)[1].item()

        places = np.unique(u)
        ends = [(places[:-k:k], places[k::k]) for k in (1, 2, 4, 8, 16)]
        left, right = np.hstack(ends)
        listed = sorted(map(squares, 3 / (right - left), (left + right) / 2))
        assert squares(weights[row], midpoints[row]) <= listed[2] * (1 + 1e-9)


@pytest.mark.parametrize("prior", [None, np.linspace(0.5, 2, 8)])
def test_the_root_is_that_of_the_inverse_normal_equations(prior):
    block, constraints = posed(), Constraints(linear=True)
    weight, bias, height = (np.tile(each, (CURVES, 1)) for each in (WEIGHT, [-6, -10], [1.0, -2]))
    parameters = Parameters(weight, bias.astype(float), height, np.zeros(CURVES), np.ones(CURVES))
    points, priors = (
        as_points(Layout.of(2, 2), parameters),
        [] if prior is None else [prior] * CURVES,
    )
    roots = covariance_root(
        block.curves, points, constraints, None, np.array(priors, ndmin=2)[: len(priors)]
    )
    for row, root in enumerate(roots):
        u, _, root_weight = samples(block, row)
        z = WEIGHT * u[:, None] + bias[row]
        shift = height[row] * expit(z) * expit(-z)
        columns = np.column_stack([u**0, u, expit(z), shift * z, shift]) * root_weight[:, None]
        inverse = np.linalg.inv(columns.T @ columns + (0 if prior is None else np.diag(prior**2)))
        turn, move = np.eye(8)[4:6], np.eye(8)[6:]
        rows = [WEIGHT[:, None] * turn, bias[row, :, None] * turn + move, np.eye(8)[[2, 3, 0, 1]]]
        change = np.vstack([*rows, -move / WEIGHT[:, None]])
        np.testing.assert_allclose(root @ root.T, change @ inverse @ change.T, rtol=1e-8)


def test_local_scatter_is_that_about_local_polynomials():
    block = posed(points=60)
    for row, found in enumerate(local_scatter(block.curves, ROWS).T):
        u, y, root_weight = block.curves.table[row, :3, : block.stats["places"][row]]
        windows = 2 * len(u) // 12 - 1
        squares = []
        for first in np.arange(windows) * (len(u) - 12) // (windows - 1):
            part = slice(first, first + 12)
            fits = (
                np.polynomial.Legendre.fit(u[part], y[part], k, w=root_weight[part]) for k in (8, 5)
            )
            squares.append([np.sum(((y - fit(u)) * root_weight)[part] ** 2) for fit in fits])
        expected = np.sqrt(np.sort(squares, axis=0)[windows // 2] / [2.37, 5.35])
        np.testing.assert_allclose(found, expected, rtol=1e-7)


@pytest.mark.parametrize(("second", "spike"), [(-1.0, 1.0), (1.0, 0.0)])
def test_a_spike_between_samples_overshoots_and_a_jump_does_not(second, spike):
    u = np.arange(6.0)[None]
    block, squares = Block(Readings(u, u / 5, Noise()), Constraints()), np.zeros(1)
    steps = np.array([[[1.0, second]], [[200.0, 200.0]], [[2.2, 2.8]]])
    measure_overshoot(block.curves, ROWS[:1], steps, True, np.empty(WIDTH), squares)
    probes = np.append([2.25, 2.5, 2.75], np.add.outer([2.2, 2.8], np.array([-1.5, 0, 1.5]) / 200))
    values = expit(200 * (probes - 2.2)) - expit(200 * (probes - 2.8))
    assert squares[0] == pytest.approx(spike * np.sum(values**2), abs=1e-9)
