import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from ogive import Network

SIGMOID = Network(1.0, 0.0, 1.0)


def exact(network, x):
    with mpmath.workdps(50):
        units = zip(network.weight, network.bias, network.height, strict=True)
        return network.offset + sum(
            h / (1 + mpmath.exp(-(mpmath.mpf(w) * x + b))) for w, b, h in units
        )


def test_sigmoid_keeps_its_relative_precision_in_the_lower_tail():
    for z in np.linspace(-700, 40, 1501):
        assert abs(SIGMOID(z) / exact(SIGMOID, z) - 1) < 6e-16


@given(st.integers(0, 2**32), st.integers(1, 40))
def test_evaluation_is_within_rounding_of_the_exact_value(seed, units):
    rng = np.random.default_rng(seed)
    network = Network(*rng.normal(size=(3, units)) * [[8], [4], [1e3]], rng.normal())
    x = rng.uniform(-2, 2, 11)
    bound = 1e-15 * (abs(network.offset) + abs(network.height).sum())
    assert all(
        abs(value - exact(network, each)) < bound for each, value in zip(x, network(x), strict=True)
    )


@pytest.mark.parametrize("length", range(20))
def test_every_length_matches_numpy_and_a_point_does_not_depend_on_its_place(length):
    weight, bias, height = np.random.default_rng(length).normal(size=(3, 5))
    network, x = Network(weight, bias, height, 0.5), np.linspace(-3, 3, length)
    np.testing.assert_allclose(
        network(x), expit(x[:, None] * weight + bias) @ height + 0.5, atol=2e-15
    )
    assert network(x).tolist() == [network(each) for each in x]


def test_overflow_gives_the_limits_without_a_warning():
    network = Network.from_steps(1.0, 1e-3, 10.0)
    assert network([0, -1e308, 1e308, -np.inf, np.inf]).tolist() == [0, 0, 10, 0, 10]


@pytest.mark.parametrize("network", [SIGMOID, Network([], [], [], 3.0), Network(0.0, 1.0, 2.0)])
def test_nan_passes_through_and_infinity_is_not_nan(network):
    assert np.isnan(network([np.nan, 1.0, np.inf] * 4)).tolist() == [True, False, False] * 4
