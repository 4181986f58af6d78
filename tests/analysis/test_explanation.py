import itertools
import json

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import ogive
from ogive import Network

X = np.random.default_rng(0).uniform(-1, 2, 5000)
Y = np.sin(2 * X)
W, B, V = np.array([[2.0, -0.7, 4.0], [0.3, 1.0, -5.0], [1.5, 2.0, -1.0]])
NETWORK = Network(W, B, V, -1.0, slope=0.2)
S = expit(np.outer(W, X) + B[:, None])


def test_each_unit_agrees_with_plain_numpy():
    found = ogive.explain(NETWORK, X, Y, degree=3)
    assert_allclose(found.correlation, np.corrcoef(S))
    for unit, s, w, b in zip(found.units, S, W, B, strict=True):
        assert_allclose(unit.curve, expit(w * found.grid + b))
        first = w * s * (1 - s)
        for derivative, values in (unit.first, first), (unit.second, first * w * (1 - 2 * s)):
            counts, edges = np.histogram(values, 40)
            assert derivative.median == pytest.approx(np.median(values))
            assert_allclose(derivative.edges, edges, atol=1e-14)
            assert_allclose(derivative.counts, counts)
        assert_allclose(unit.coefficients, np.polyfit(X, s, 3)[::-1])
        squares = [np.polyfit(X, s, degree, full=True)[1][0] for degree in range(6)]
        assert_allclose(unit.residuals, np.sqrt(np.array(squares) / len(X)))
        series = mpmath.taylor(lambda x, w=w, b=b: mpmath.sigmoid(w * x + b), 0, 3)
        assert_allclose(unit.taylor, np.array(series, float))


def test_the_whole_agrees_with_plain_numpy():
    found = ogive.explain(NETWORK, X, truth="sin(2*x)", stretch=2)
    best = np.linalg.lstsq(np.column_stack([*S, np.ones_like(X), X]), Y)[0]
    refitted = Network(W, B, best[:3], best[3], slope=best[4])
    for reading, network in (found.given, NETWORK), (found.refit, refitted):
        assert_allclose(np.hstack(reading[:3]), [*network.height, network.offset, network.slope])
        polynomial = np.polyfit(X, network(X), 2)
        assert_allclose(reading.coefficients, polynomial[::-1])
        assert reading.residual == pytest.approx(np.std(network(X) - np.polyval(polynomial, X)))
        assert reading.mse == pytest.approx(np.mean((network(X) - Y) ** 2))
        assert reading.wider_mse == pytest.approx(np.mean((network(2 * X) - np.sin(4 * X)) ** 2))


def test_away_from_zero_the_range_widens_about_its_middle_where_the_truth_is_defined():
    x = np.linspace(1, 3, 50)
    found, far = ogive.explain(NETWORK, x, truth=np.log), np.linspace(-1, 5, 50)[9:]
    assert_allclose(found.wider.grid[[0, -1]], [-1, 5])
    assert found.given.wider_mse == pytest.approx(np.mean((NETWORK(far) - np.log(far)) ** 2))


def test_twin_and_dead_units_do_not_upset_the_refit():
    network = Network([2, 2, 1, 0], [0, 0, -200, 0], [1, 1, 1, 1])
    found = ogive.explain(network, X, 6 * expit(2 * X) + 0.5)
    assert_allclose(found.refit.height, [3, 3, 1, 1])
    assert found.correlation[0, 1] == pytest.approx(1) and np.isnan(found.correlation[3]).all()
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["correlation"][3][0] is None


NAMES = ["weight1", "bias1", "height1", "weight3", "offset", "slope"]


@pytest.mark.parametrize("names", list(itertools.combinations(NAMES, 2)))
def test_contours_are_the_loss_at_those_parameters(names):
    x, p = X[:2100], np.array([*W, *B, *V, -1, 0.2])
    places = [[0, 3, 6, 2, 9, 10][NAMES.index(name)] for name in names]
    landscape = ogive.explain(NETWORK, x, Y[:2100], contours=names).landscape
    assert_allclose([landscape.first[30], landscape.second[30]], p[places])
    for i, j in (0, 0), (30, 30), (11, 52):
        p[places] = landscape.first[i], landscape.second[j]
        loss = np.mean((network_of(p)(x) - Y[:2100]) ** 2) / 2
        assert landscape.loss[i, j] == pytest.approx(loss)


def network_of(p):
    return Network(*p[:9].reshape(3, 3), p[9], slope=p[10])


def test_a_fit_brings_its_samples_and_gaps_are_left_out():
    fit, y = ogive.fit(X, Y, 2), np.where(X > 1.9, np.nan, Y)
    assert ogive.explain(fit).given.mse == pytest.approx(fit.rmse**2)
    found = ogive.explain(fit, X, y)
    assert (found.points, found.gaps) == (np.sum(X <= 1.9), np.sum(X > 1.9))
    assert f"{found.gaps} rows left out" in str(found) and "<table>" in found._repr_html_()


def test_on_a_log_axis_polynomials_are_in_log_x_and_derivatives_in_x():
    dose = np.append(0, np.geomspace(0.01, 100, 41))
    found = ogive.explain(ogive.fit(dose, dose / (1 + dose), 1, xscale="log"), truth="x/(1 + x)")
    assert (found.variable, found.gaps) == ("log(x)", 1) and found.given.wider_mse < 1e-20
    assert_allclose(found.units[0].taylor, [0.5, 0.25, 0], atol=1e-9)
    assert found.units[0].first.median == pytest.approx(1 / 4)  # 1 / (1 + x)² at x = 1


def test_far_from_zero_the_powers_are_those_of_the_distance_from_the_origin():
    t = np.linspace(-300, 300, 101)
    found = ogive.explain(ogive.fit(1.7e9 + t, expit(t / 500), 1), degree=3)
    assert found.variable == "x - 1700000000" and "t is x - 1700000000" in str(found)
    assert_allclose(found.units[0].taylor * 500.0 ** np.arange(4), [0.5, 0.25, 0, -1 / 48], 0, 1e-8)
    assert_allclose(np.polyval(found.given.coefficients[::-1], t), expit(t / 500), atol=1e-4)


def test_on_a_date_axis_the_variable_counts_days():
    days = np.arange(60)
    fit = ogive.fit(np.datetime64("2024-03-01") + days, expit((days - 20) / 9), 1)
    found = ogive.explain(fit, truth="sigmoid((x - 20)/9)")
    assert "t is the days since 2024-03-01" in str(found) and found.given.wider_mse < 1e-20
    assert_allclose(found.given.coefficients, np.polyfit(days, expit((days - 20) / 9), 2)[::-1])


@pytest.mark.parametrize("units", [0, 1, 12])
def test_any_size_has_a_summary_even_on_three_points(units):
    network = Network(*np.random.default_rng(0).normal(size=(3, units)))
    found = ogive.explain(network, [0, 1, 2], [1, 0, 1])
    assert str(found).startswith(f"{units} unit") and found.refit.mse <= found.given.mse
    assert ("most like unit" in str(found)) == (units == 12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": Network([[1, 2]], 0, 1), "truth": "x"}, "one input"),
        ({"model": "model.json"}, "Network or a Fit"),
        ({"y": None}, "needs data"),
        ({"y": Y[1:]}, "one length"),
        ({"y": Y * np.nan}, "nothing to explain"),
        ({"y": Y + np.inf}, "y must be finite"),
        ({"x": [1, 1, 2], "y": [1, 2, 3]}, "too few distinct"),
        ({"stretch": 0}, "stretch"),
        ({"truth": 3}, "truth"),
        ({"truth": "__import__('os')"}, "cannot read the expression"),
        ({"contours": ["weight1", "weight4"]}, "from 1 to 3"),
        ({"contours": ["bias1", "bias1"]}, "two different"),
        ({"contours": "bias1"}, "two different"),
    ],
)
def test_refuses_with_the_cause(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ogive.explain(**{"model": NETWORK, "x": X, "y": Y} | options)
