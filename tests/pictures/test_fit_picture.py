import numpy as np
import pytest
from matplotlib import pyplot
from scipy.special import expit

import ogive
from ogive.pictures.arrangement import titles

X = np.linspace(0, 10, 60)
Y = expit((X - 3) / 0.3) + expit((X - 7) / 0.4) + 0.03 * np.random.default_rng(0).normal(size=60)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_the_picture_holds_data_curve_band_units_and_residuals():
    fit = ogive.fit(X, Y)
    main, below = fit.plot(features=False).axes
    lines = {line.get_label(): line.get_xydata().T for line in main.lines}
    assert set(lines) == {"data", "fit", "unit 1", "unit 2"}
    np.testing.assert_array_equal(lines["data"], [X, Y])
    np.testing.assert_array_equal(lines["fit"][1], fit(lines["fit"][0]))
    np.testing.assert_array_equal(below.lines[-1].get_ydata(), fit.residuals)
    assert main.collections[0].get_label() == "95% band"


def test_the_callers_axes_are_used():
    figure, (left, right) = pyplot.subplots(1, 2)
    assert ogive.fit(X, Y).plot(right, features=False) is figure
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


def marks(ax):
    return {line.get_label(): line.get_xydata() for line in ax.lines}


def test_the_features_are_marked_where_they_are():
    fit = ogive.fit(X, Y)
    found, lines = fit.features(), marks(fit.plot().axes[0])
    (lag, start), (end, peak) = lines["rate, from x_lag"]
    assert (lag, start, peak) == (found.x_lag.value, found.start.value, found.peak.value)
    assert (peak - start) / (end - lag) == pytest.approx(found.rate.value)
    assert lines["x_bend"][0, 0] == found.x_bend.value


def test_fits_share_an_axes_and_keep_each_others_limits():
    ax, dose = pyplot.subplots()[1], np.array([0, 0.01, 0.1, 1, 10, 100])
    ogive.fit(dose, 50 / (1 + dose), 1, xscale="log").plot(ax, label="$first", xlabel="dose")
    ogive.fit(1e3 * dose[1:], -1 / (1 + dose[1:]), 1, xscale="log").plot(ax, label="second")
    ax.figure.canvas.draw()
    first, second = (line for line in ax.lines if line.get_label() in ("$first", "second"))
    assert first.get_color() != second.get_color()
    assert first.get_xydata()[0] == pytest.approx([0, 50])
    assert ax.get_xlim()[0] < 0 < 1e5 < ax.get_xlim()[1]
    assert ax.get_ylim()[0] < -0.99 < 50 < ax.get_ylim()[1]
    assert ax.get_xlabel() == "dose"
    ticks = [each.get_text() for each in ax.get_xticklabels()]
    assert ticks == ["0", "0.01", "0.1", "1", "10", "100", "1000", "10000", "100000"]


def test_groups_are_drawn_under_their_labels():
    joint = ogive.fit_groups(np.tile(X, 2), np.append(Y, Y + 1), np.repeat(["a", "b"], 60), 2)
    lines = marks(joint.plot().axes[0])
    for label in "ab":
        np.testing.assert_allclose(lines[label][:, 1], joint[label](lines[label][:, 0]))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([f"experiment one, sample_{n} at noon" for n in (11, 12)], ["11", "12"]),
        (
            ["left 0000a0000 end", "left 0000b0000 end", "other"],
            ["1: le… end", "2: le… end", "3: other"],
        ),
        (["A1", "A2"], ["A1", "A2"]),
    ],
)
def test_the_titles_of_panels_differ(texts, expected):
    assert titles(texts, 10) == expected
