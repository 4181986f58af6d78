"""`explain` with several inputs."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.neural_network import MLPRegressor

import ogive
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import Parameters

ROWS = np.random.default_rng(0).uniform(-1, 1, (600, 3))
FRAME = pd.DataFrame(ROWS, columns=["a", "b", "c"])
CUBIC = {"1": 1, "a": 2, "b*c": -1, "a^2*b": 0.5, "c^3": -0.7, "a*b*c": 1.5}
Y = FRAME.eval("1 + 2*a - b*c + 0.5*a**2*b - 0.7*c**3 + 1.5*a*b*c").to_numpy()
TWO = ogive.Network([[1, 2, 0], [0, 0, -1.5]], [0.5, -1], [3, -2], 0.3, slope=[0, 0.1, 0])


def largest_error(reading):
    named = reading.coefficients.by_name()
    return max(abs(value - CUBIC.get(name, 0)) for name, value in named.items())


def test_reads_a_cubic_out_of_a_perceptron():
    options = {"activation": "tanh", "solver": "lbfgs", "max_iter": 999, "random_state": 0}
    mlp = MLPRegressor(hidden_layer_sizes=(20,), **options).fit(FRAME, Y)
    network = ogive.Network.from_sklearn(mlp)
    found = ogive.explain(network, FRAME[["c", "a", "b"]], Y, degree=3)
    assert found.given.mse == pytest.approx(np.mean((mlp.predict(FRAME) - Y) ** 2))
    assert largest_error(found.given) < found.given.mse**0.5 and found.given.explained > 0.999
    main = [found.given.coefficients.labels[term] for term in found.main_terms[:5]]
    assert {"1", *main} == set(CUBIC)
    polished = ogive.explain(ogive.fit(FRAME, Y, start=network), degree=3)
    assert largest_error(polished.given) < 1e-6
    assert "1 + 2*a - b*c + 0.5*a^2*b + 1.5*a*b*c - 0.7*c^3" in str(polished)


def test_agrees_with_plain_regressions():
    found, values = ogive.explain(TWO, ROWS, Y), TWO(ROWS)
    terms, units = found.given.coefficients, expit(ROWS @ TWO.weight.T + TWO.bias)
    design = np.column_stack([np.prod(ROWS**each, axis=1) for each in terms])
    expected = np.linalg.lstsq(design, values)[0]
    assert_allclose(list(terms.values()), expected, atol=1e-12)
    assert terms["x1*x2"] == terms[1, 1, 0]
    assert_allclose(found.parts.T, np.linalg.lstsq(design, units * TWO.height)[0], atol=1e-12)
    assert_allclose(found.sizes, (design * expected).std(axis=0), atol=1e-12)
    share = 1 - np.var(values - design @ expected) / np.var(values)
    assert found.given.explained == pytest.approx(share)
    heights = np.linalg.lstsq(np.column_stack([units, ROWS, np.ones(600)]), Y)[0][:2]
    assert_allclose(found.refit.height, heights)


def test_terms_are_in_the_inputs_themselves_or_counted_from_a_far_origin():
    axis = Axis(origin=(2000.0, 0.0, 0.0), knee=(0.0, 5.0, 0.0), names=("year", "<b>", "$c^$"))
    network, x = ogive.Network.on_axis(axis, TWO.centred), ROWS + np.array([2000, 0, 0])
    found = ogive.explain(network, x, degree=7)
    assert found.variables == ("(year - 2000)", "<b>", "$c^$") and found.refit is None
    assert_allclose(found.given.coefficients(x), network(x), atol=1e-4)
    assert "<b>" not in found._repr_html_()
    saved = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert saved["given"]["coefficients"]["<b>^2"] == found.given.coefficients[0, 2, 0]
    found.plot().canvas.draw()
    pyplot.close("all")


@pytest.mark.parametrize("slope", [0, 1])
def test_a_network_without_units_is_explained(slope):
    plane = ogive.Network.on_axis(Axis(), Parameters(np.empty((0, 3)), [], [], 2.0, slope))
    found = ogive.explain(plane, np.vstack([ROWS, [np.nan, 0, 0]]), np.append(Y, 0))
    assert found.gaps == 1 and found.given.explained == pytest.approx(1) and "0 units" in str(found)
    found.plot().canvas.draw()
    pyplot.close("all")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((), "needs points"), ((ROWS[:, :2],), "shape"), ((ROWS, Y[1:]), "599"), ((ROWS[:4],), "few")],
)
def test_bad_data_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ogive.explain(TWO, *arguments)
