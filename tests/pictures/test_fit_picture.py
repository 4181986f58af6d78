import numpy as np
import pytest
from matplotlib import pyplot
from scipy.special import expit

import ogive

X = np.linspace(0, 10, 60)
Y = expit((X - 3) / 0.3) + expit((X - 7) / 0.4) + 0.03 * np.random.default_rng(0).normal(size=60)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_the_picture_holds_data_curve_band_units_and_residuals():
    fit = ogive.fit(X, Y)
    main, below = fit.plot().axes
    lines = {line.get_label(): line.get_xydata().T for line in main.lines}
    assert set(lines) == {"data", "fit", "unit 1", "unit 2"}
    np.testing.assert_array_equal(lines["data"], [X, Y])
    np.testing.assert_array_equal(lines["fit"][1], fit(lines["fit"][0]))
    np.testing.assert_array_equal(below.lines[-1].get_ydata(), fit.residuals)
    assert main.collections[0].get_label() == "95% band"


def test_the_callers_axes_are_used():
    figure, (left, right) = pyplot.subplots(1, 2)
    assert ogive.fit(X, Y).plot(right) is figure
    assert (len(figure.axes), len(left.lines), len(right.lines)) == (2, 0, 4)


@pytest.mark.parametrize(
    ("x", "options", "scale"),
    [
        (X, {"xscale": "log"}, "symlog"),
        (X + 1, {"xscale": "log", "sigma": 0.03}, "log"),
        (np.datetime64("2024-01-01") + np.arange(60), {}, "linear"),
        (np.ones(60), {"units": 0}, "linear"),
        (X, {"loss": "robust", "units": 1}, "linear"),
    ],
)
def test_other_axes_draw_and_labels_stay_text(x, options, scale):
    figure = ogive.fit(x, Y, **options).plot(xlabel=r"cost in $\nonsense{ and $")
    figure.canvas.draw()
    assert figure.axes[0].get_xscale() == scale
