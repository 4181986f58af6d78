import os

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

import ogive
from ogive import Network
from tests.sample_networks import NETWORKS, on_grid, points

BUMP = Network([1, 1], [1.3, -0.7], [1, -1])
PEAK = np.tanh(0.5)  # At x = −0.3.


def test_every_period_of_a_wave():
    wave = on_grid(np.sin, 60, 0.5, 30)
    assert_allclose(wave.solve(0), np.pi * np.arange(1, 10), atol=1e-6)
    assert_allclose(wave.solve(0, (3, 7)), [np.pi, 2 * np.pi], atol=1e-6)
    assert wave.solve(2).shape == (0,)


@pytest.mark.parametrize("distance", [1.0, 1e-3, 1e-6])
def test_close_pairs_are_told_apart(distance):
    roots = BUMP.solve(BUMP(distance - 0.3), (-5, 7))
    assert_allclose(roots + 0.3, [-distance, distance], rtol=1e-3)


def test_a_tangent_is_one_root():
    assert_allclose(BUMP.solve(PEAK), [-0.3], atol=1e-7)
    assert BUMP.solve(PEAK + 1e-13).size == 0
    flat_crossing = Network(1, 0, 4, offset=-2, slope=-1)  # −x³/12 + …
    assert_allclose(flat_crossing.solve(0, (-1, 2)), [0], atol=1e-4)


def test_every_turning_point_of_a_wave_is_a_tangent_and_hides_a_close_pair():
    wave = on_grid(lambda x: np.sin(9 * x) * np.exp(x), 30)
    for turn in (np.arctan(-9) + np.pi * np.arange(-2, 4)) / 9:
        turn = brentq(wave.derivative(), turn - 0.01, turn + 0.01)
        for y, count in (wave(turn), 1), (wave(turn) * (1 - 1e-7), 2), (wave(turn) * (1 + 1e-7), 0):
            assert (abs(wave.solve(y) - turn) < 1e-3).sum() == count


def test_a_narrow_spike_in_a_wide_domain():
    spike = Network([1e7, 1e7, 1e-3], [-3e6, -3e6 - 20, 0], [1, -1, 0.1])
    assert_allclose(spike.solve(0.55, (-1e4, 1e4)), [0.3, 0.300002], atol=1e-10)


def test_tails_hold_roots_but_their_limits_are_none():
    step = Network(1, 0, 1)
    assert_allclose(step.solve(1e-200), [np.log(1e-200)], rtol=1e-14)
    assert_allclose(step.solve(1 - 2.0**-53), [53 * np.log(2)], rtol=1e-14)
    for domain in None, (-100, 100), (-1e300, np.inf):
        assert step.solve(0, domain).size == step.solve(1, domain).size == 0


def test_the_slope_term_has_roots_far_from_the_units():
    assert_allclose(Network(1, 0, 1, slope=1e-6).solve(3), [2e6])
    assert_allclose(NETWORKS["line"].solve(-1), [0.5])


@pytest.mark.parametrize("name", ["plain", "odd weights", "toe", "far", "log", "sloped log"])
def test_solve_inverts_the_network_up_to_the_ends_of_the_domain(name):
    network = NETWORKS[name]
    for x in points(network, 7):
        roots = network.solve(network(x))
        assert abs(roots - x).min() <= 1e-9 * np.ptp(network.domain)
        assert_allclose(network(roots), network(x), rtol=1e-12)


@pytest.mark.parametrize("height", [3.0, -3.0])
def test_an_array_inverts_a_step_in_closed_form(height):
    network = Network.from_steps([2.0], [0.5], [height])
    share = np.array([[1e-200, 1e-9, 0.3], [0.5, 0.9, 0.999]])
    assert_allclose(network.solve(height * share), 2 + 0.5 * np.log(share / (1 - share)), 1e-12)
    assert np.isnan(network.solve([0, height, 2 * height, np.nan, np.inf])).all()
    assert network.solve([]).shape == (0,)


@pytest.mark.parametrize("xscale", ["linear", "log"])
def test_an_array_inverts_a_fit_up_to_its_ends(xscale):
    x = np.linspace(0, 9, 5000)
    network = ogive.fit(
        x[::50], np.sqrt(x[::50] + 1), 3, xscale=xscale, monotone="increasing"
    ).network
    x = x[x <= network.domain[1]]
    assert_allclose(network.solve(network(x)), x, rtol=1e-7, atol=1e-12)
    assert np.isnan(network.solve([0.5, 4])).all()


def test_an_array_needs_values_that_are_met_once():
    network = Network.from_steps([0, 5, 10], [0.5, 0.5, 0.5], [2, -1, 2])
    assert_allclose(network.solve([0.5, 2.5]), np.append(network.solve(0.5), network.solve(2.5)))
    assert network.solve([1.5], (-5, 2)) == pytest.approx(network.solve(1.5)[0])
    with pytest.raises(ValueError, match=r"around y = 1\.5"):
        network.solve([0.5, 1.5])
    dates = NETWORKS["date"].solve([0.5, 9], ("2024-07-01", "2025-01-01"))
    assert dates.astype("datetime64[D]").astype(str).tolist() == ["2024-10-01", "NaT"]


def test_dates_come_back_as_dates():
    roots = NETWORKS["date"].solve(0.5)
    assert roots.astype("datetime64[D]").astype(str).tolist() == ["2024-04-30", "2024-10-01"]
    assert len(NETWORKS["date"].solve(0.5, ("2024-07-01", "2025-01-01"))) == 1


def test_random_networks_against_a_dense_search():
    rng = np.random.default_rng(6)
    x = np.linspace(-3, 3, 100_001)
    for _ in range(int(os.environ.get("OGIVE_FUZZ", 400)) // 10):
        units = rng.integers(1, 30)
        weight = rng.choice([-1, 1], units) * 10 ** rng.uniform(-1, 2.3, units)
        network = Network(weight, weight * rng.uniform(-3, 3, units), rng.normal(size=units))
        values = network(x)
        y = rng.uniform(values.min(), values.max())
        crossings = x[np.flatnonzero(np.diff(values > y))]
        assert_allclose(network.solve(y, (-3, 3)), crossings, atol=6.1e-5)


@pytest.mark.parametrize(
    ("y", "domain", "message"),
    [
        (3, None, "everywhere"),
        ([1, 2], None, "one number at a time"),
        (np.nan, None, "finite"),
        (1, (2, 1), "low < high"),
        (1, 5, "two numbers"),
    ],
)
def test_bad_questions_are_refused(y, domain, message):
    with pytest.raises(ValueError, match=message):
        NETWORKS["no units"].solve(y, domain)
