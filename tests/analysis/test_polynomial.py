import numpy as np
import pytest
from numpy.polynomial import Polynomial
from numpy.testing import assert_allclose

import ogive
from ogive import Network
from ogive.formulas.expression import parse
from ogive.model.axis import Axis

NETWORK = Network([1.3, -0.6], [0.2, 1], [2, 5], 0.5, slope=0.1)
RNG = np.random.default_rng(0)
ROWS = RNG.uniform([-1, 0, 2], [1, 3, 4], (500, 3))


@pytest.mark.parametrize("degree", [0, 1, 2, 7])
@pytest.mark.parametrize("points", [8, 10_000])
def test_is_the_least_squares_polynomial_in_plain_powers(degree, points):
    x = np.random.default_rng(1).uniform(-1, 3, points)
    found = NETWORK.polynomial(degree, x)
    assert isinstance(found, Polynomial) and list(found.domain) == list(found.window)
    assert_allclose(found.coef, np.polyfit(x, NETWORK(x), degree)[::-1], atol=1e-8)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_high_degrees_keep_their_precision_at_any_scale(scale):
    network, x = Network(1 / scale, 0.3, 1), scale * np.linspace(-1, 1, 300)
    assert_allclose(network.polynomial(20, x)(x), network(x), atol=1e-13)


def test_reads_a_built_polynomial_back_away_from_zero():
    network = ogive.from_polynomial([5, -3, 0.5], (100, 110), tol=1e-9)
    assert_allclose(network.polynomial(2, np.linspace(100, 110)).coef, [5, -3, 0.5], atol=1e-6)


def test_the_variable_is_x_on_a_log_axis_and_days_on_a_date_axis():
    x = np.linspace(0, 3, 13)
    hill = Network.on_axis(Axis("log"), Network(1, 0, 1).centred)
    assert_allclose(hill.polynomial(2, x).coef, np.polyfit(x, x / (1 + x), 2)[::-1])
    dated = Network.on_axis(Axis("date", 19_000.0), NETWORK.centred)
    assert_allclose(dated.polynomial(2, dated.axis.to_x(x)).coef, NETWORK.polynomial(2, x).coef)


def product_network():
    """4·x1 − 3·x2·x3, since 4ab = (a + b)² − (a − b)²."""
    square = ogive.from_polynomial([0, 0, 1], (-8, 8), tol=1e-8)
    weight = np.vstack([np.outer(square.weight, [0, 1, sign]) for sign in (1, -1)])
    height = np.outer([-0.75, 0.75], square.height).ravel()
    return Network(weight, np.tile(square.bias, 2), height, slope=[4, 0, 0])


@pytest.mark.parametrize("degree", [2, 4])
def test_several_inputs_give_interaction_terms(degree):
    found = product_network().polynomial(degree, ROWS)
    expected = dict.fromkeys(found, 0.0) | {(1, 0, 0): 4, (0, 1, 1): -3}
    assert dict(found) == pytest.approx(expected, abs=1e-5)
    assert str(found) == "4*x1 - 3*x2*x3" and len(found) == {2: 10, 4: 35}[degree]
    assert_allclose(found(ROWS), 4 * ROWS[:, 0] - 3 * ROWS[:, 1] * ROWS[:, 2], atol=1e-6)
    assert found([1, 2, 3]) == pytest.approx(-14)


def test_the_text_is_an_expression_for_the_same_values():
    found = Network(RNG.normal(size=(4, 3)), [0, 1, -1, 2], [-9, 2, 1, 3]).polynomial(3, ROWS)
    printed = parse(str(found), ["x1", "x2", "x3"])(*ROWS.T)
    assert_allclose(printed, found(ROWS), atol=5e-4 * np.ptp(printed))


def test_an_input_with_two_levels_has_no_square():
    rows = np.column_stack([ROWS[:, 0] > 0, ROWS[:, 1:]])
    found = product_network().polynomial(2, rows)
    assert (2, 0, 0) not in found and str(found) == "4*x1 - 3*x2*x3"


@pytest.mark.parametrize(
    ("network", "degree", "x", "message"),
    [
        (NETWORK, 2, [1, 2, 1, 2], "too few distinct"),
        (NETWORK, 2, [1], "too few distinct"),
        (NETWORK, 1, [], "empty"),
        (Network.from_steps(1.7e9, 50, 1), 3, 1.7e9 + np.arange(600), "cancel"),
        (Network(1e-100, 0, 1), 5, 1e100 * np.arange(9), "overflow"),
        (NETWORK, 1, [1, 2, np.nan], "finite"),
        (NETWORK, -1, [1, 2], "degree"),
        (NETWORK, 1000, [1, 2], "degree"),
        (Network([[1, 1, 1]], 0, 1), 30, ROWS, "terms"),
        (Network([[1, 1, 1]], 0, 1), 1, ROWS[:, [0, 1, 1]], "dependent inputs"),
        (Network([[1, 1, 1]], 0, 1), 1, ROWS[:, :2], "shape"),
    ],
)
def test_refuses_with_the_cause(network, degree, x, message):
    with pytest.raises(ValueError, match=message):
        network.polynomial(degree, x)
