import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from ogive import Network
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import Parameters
from tests.sample_networks import NETWORKS, ONE_INPUT, as_numbers, exact, points, rounding


@pytest.mark.parametrize("name", ONE_INPUT)
def test_integrals_agree_with_high_precision_quadrature(name):
    network = NETWORKS[name]
    x = points(network, 4)
    with mpmath.workdps(25):
        low, high = as_numbers(network, x[[0, 2]]).tolist()
        cuts = mpmath.linspace(low, high, 2 if name == "cancelling" else 30)
        wanted = float(mpmath.quad(exact(network), cuts))
    close = pytest.approx(wanted, rel=1e-13, abs=rounding(network) * (name == "cancelling"))
    assert network.integrate(x[0], x[2]) == close
    assert -network.integrate(x[2], x[0]) == close
    values = network.antiderivative()(x)
    assert values[2] - values[0] == close
    assert network.integrate(x[1], x[1]) == 0


@pytest.mark.parametrize("weight", [1.0, -1.0, 1e-14, 1e4])
@pytest.mark.parametrize(
    ("a", "b"), [(-600, -590), (-41, -40.999999), (-1e-9, 3e-9), (50, 60), (-1e7, 3), (2, 1e300)]
)
def test_integrals_keep_their_digits_in_tails_and_over_short_spans(weight, a, b):
    with mpmath.workdps(400):
        softplus = [mpmath.log1p(mpmath.exp(-weight * mpmath.mpf(end))) for end in (a, b)]
        wanted = float((softplus[0] - softplus[1]) / weight)
    close = pytest.approx(wanted, rel=1e-13, abs=0)
    assert Network(-weight, 0, 1).integrate(a, b) == close
    assert Network(weight, 0, -1, offset=1).integrate(a, b) == close


def test_infinite_limits():
    bump = Network.from_steps([1, 4], [0.3, 2], [2, -2])
    assert bump.integrate(-np.inf, np.inf) == pytest.approx(6, rel=1e-15)
    assert Network(1, 0, 1).integrate(-np.inf, 0) == pytest.approx(np.log(2), rel=1e-15)
    assert Network(1, 0, 1).integrate(0, np.inf) == np.inf


def test_integrals_on_a_log_axis_span_decades_and_sharp_steps():
    michaelis_menten = Network.on_axis(Axis("log"), Parameters([1.0], [0.0], [1.0]))
    x = np.array([[1e12, 0], [3, np.nan], [-1, 3]])
    wanted = [[1e12 - np.log1p(1e12), 0], [3 - np.log(4), np.nan], [np.nan, 3 - np.log(4)]]
    assert_allclose(michaelis_menten.antiderivative()(x), wanted, rtol=1e-14)
    assert michaelis_menten.integrate(0, 1e-20) == pytest.approx(5e-41, rel=1e-13, abs=0)
    jump = Network.on_axis(Axis("log"), Parameters([1e8], [-1e8], [1.0]))
    assert jump.integrate(1, 10) == pytest.approx(10 - np.e, rel=1e-14)


@pytest.mark.parametrize("weight", [1e-9, 0.02, -1.0, 300.0])
def test_antiderivative_of_flat_and_steep_units(weight):
    x = np.linspace(-3, 3, 61)
    with mpmath.workdps(40):
        ramp = [mpmath.log1p(mpmath.exp(weight * mpmath.mpf(each) - 0.5)) / weight for each in x]
        wanted = [float(each - ramp[30]) for each in ramp]
    assert_allclose(Network(weight, -0.5, 1).antiderivative()(x), wanted, rtol=0, atol=2e-14)


def test_antiderivative_keeps_shapes():
    antiderivative = NETWORKS["plain"].antiderivative()
    x = np.linspace(-9, 9, 12_000).reshape(3, -1)
    assert antiderivative(x)[2, 5] == pytest.approx(antiderivative(x[2, 5]), rel=1e-15)
    assert np.isnan(antiderivative(np.nan))
    assert antiderivative([]).shape == NETWORKS["log"].antiderivative()([]).shape == (0,)


@pytest.mark.parametrize(
    ("name", "a", "b", "message"),
    [
        ("plain", 0, np.nan, "two numbers"),
        ("plain", [0, 1], [2, 3], "two numbers"),
        ("log", -1, 1, "at least 0"),
        ("log", 1, np.inf, "finite"),
        ("date", 0, 1, "dates"),
    ],
)
def test_bad_limits_are_refused(name, a, b, message):
    with pytest.raises((ValueError, TypeError), match=message):
        NETWORKS[name].integrate(a, b)
