import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ogive import Network
from ogive.model.axis import Axis
from ogive.model.calculus import sigmoid_derivative, sigmoid_derivative_zeros
from ogive.model.sigmoid_sum import Parameters
from tests.sample_networks import NETWORKS, ONE_INPUT, as_numbers, exact, points, rounding


def sigmoid_polynomial(order):
    """The exact coefficients, lowest first, of the polynomial P with σ⁽ᵒʳᵈᵉʳ⁾ = P(σ)."""
    coefficients = [0, 1]
    for _ in range(order):
        slope = [power * each for power, each in enumerate(coefficients)]  # σ·P′(σ)
        coefficients = [a - b for a, b in zip([*slope, 0], [0, *slope], strict=True)]
    return coefficients


def exact_sigmoid_derivative(z, order):
    """By the polylogarithm's series in e^−|z|, which shares nothing with the product of zeros."""
    with mpmath.workdps(60 + 3 * order):
        ratio, count = -mpmath.exp(-abs(mpmath.mpf(z))), int(8 * (order + 10) / abs(z)) + 5
        value = -sum(n**order * ratio**n for n in range(1, count))
        return float(value * (1 if z < 0 else (-1) ** (order + 1)))


@pytest.mark.parametrize("order", [1, 2, 3, 4, 9, 30, 150])
def test_sigmoid_derivatives_keep_their_digits_in_both_tails(order):
    z = np.array([-700, -45, -3.3, -0.9, 0.8, 6.1, 38, 700])
    wanted = [exact_sigmoid_derivative(each, order) for each in z]
    assert_allclose(sigmoid_derivative(z, order), wanted, rtol=1e-14 * order)


def test_polynomial_and_zeros_have_their_closed_forms():
    assert sigmoid_polynomial(0) == [0, 1]
    assert sigmoid_polynomial(3) == [0, 1, -7, 12, -6]
    assert_allclose(sigmoid_derivative_zeros(3), np.log([2 - 3**0.5, 2 + 3**0.5]), rtol=1e-15)
    assert [len(sigmoid_derivative_zeros(order)) for order in range(5)] == [0, 0, 1, 2, 3]


def test_zeros_are_the_roots_of_the_polynomial():
    with mpmath.workdps(50):
        roots = mpmath.polyroots(sigmoid_polynomial(12)[::-1], maxsteps=500, extraprec=200)
        wanted = [float(mpmath.log(root / (1 - root))) for root in sorted(roots)[1:-1]]
    assert_allclose(sigmoid_derivative_zeros(12), wanted, atol=1e-14)


@pytest.mark.parametrize("order", [0, 1, 2, 5])
@pytest.mark.parametrize("name", ONE_INPUT)
def test_derivative_agrees_with_high_precision(name, order):
    network = NETWORKS[name]
    x = points(network, 9)[1:]
    with mpmath.workdps(60):
        wanted = [float(mpmath.diff(exact(network), at, order)) for at in as_numbers(network, x)]
    noise = (
        rounding(network) * abs(network.weight).max() ** order if name == "cancelling" else 1e-50
    )
    assert_allclose(network.derivative(order)(x), wanted, rtol=1e-12, atol=noise)


def test_derivatives_of_a_hill_curve_hold_down_to_a_dose_of_zero():
    michaelis_menten = Network.on_axis(Axis("log"), Parameters([1.0], [-np.log(2)], [1.0]))
    x = np.array([0, 1e-30, 1e-9, 1, 1e20, np.inf])
    assert_allclose(michaelis_menten.derivative()(x), 2 / (x + 2) ** 2, rtol=1e-13)
    assert_allclose(michaelis_menten.derivative(3)(x), 12 / (x + 2) ** 4, rtol=1e-13)
    assert np.isnan(michaelis_menten.derivative()([-1, np.nan])).all()


def test_derivative_keeps_shapes_and_limits():
    slope = pickle.loads(pickle.dumps(NETWORKS["odd weights"].derivative()))
    assert slope(np.zeros((2, 0, 3))).shape == (2, 0, 3)
    assert isinstance(slope(1), float)
    assert_array_equal(slope([-np.inf, -1e308, np.nan, np.inf]), [-0.3, -0.3, np.nan, -0.3])


def test_gradient_agrees_with_a_complex_step():
    network = NETWORKS["inputs"]
    x = points(network, 6000)
    weight, bias, height, _, slope = network.centred
    u = (x - network.origin)[:, None] + 1e-30j * np.eye(3)
    wanted = (1 / (1 + np.exp(-(u @ weight.T + bias))) @ height + u @ slope).imag / 1e-30
    assert_allclose(network.gradient(x), wanted, rtol=1e-12, atol=1e-15)
    assert_allclose(network.gradient(x[7]), wanted[7])
    assert Network(2, 0, 3).gradient(0) == 1.5
    with pytest.raises(ValueError, match=r"shape \(points, 3\)"):
        network.gradient([1, 2])


@pytest.mark.parametrize(
    "call",
    [
        lambda network: network.derivative(),
        lambda network: network.antiderivative(),
        lambda network: network.integrate(0, 1),
        lambda network: network.solve(0),
    ],
)
def test_calculus_needs_one_input(call):
    with pytest.raises(ValueError, match="one input, not 3"):
        call(NETWORKS["inputs"])


@pytest.mark.parametrize(
    ("order", "message"),
    [(-1, "at least 0"), (1.5, "whole number"), (10**9, "at most 150"), (120, "too large")],
)
def test_bad_orders_are_refused(order, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Network(1000, 0, 1).derivative(order)
