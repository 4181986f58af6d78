import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from PIL import Image

import ogive
from ogive.pictures.animation import draw_snapshot, save_animation
from ogive.pictures.colours import ACCENT, CURVE
from ogive.pictures.diagram import draw_network
from ogive.pictures.learning import draw_losses

X = np.linspace(-1, 1, 50)
Y = np.sin(3 * X)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("solver", [ogive.Adam(0.05, 12), ogive.GradientDescent(1e130, 9), None])
def test_the_animation_has_a_frame_for_each_snapshot(solver, tmp_path):
    fit = ogive.fit(X, Y, 2, solver=solver)
    save_animation(fit, tmp_path / "training.gif")
    with Image.open(tmp_path / "training.gif") as gif:
        assert gif.n_frames == len(fit.history.networks) > 1


def test_a_snapshot_shows_the_network_of_its_step():
    fit = ogive.fit(X, Y, 3, solver=ogive.Adam(0.05, 100))
    curve, units, right = draw_snapshot(fit, 20).axes
    x, y = curve.lines[-1].get_data()
    network = fit.history.networks[20]
    assert_allclose(y, network(x))
    assert_allclose(sum(line.get_ydata() for line in units.lines) + network.offset, y, atol=1e-14)
    step = fit.history.steps[20]
    assert_allclose(right.lines[-1].get_xydata(), [[step, fit.history.loss[step]]])


def test_the_first_curve_is_in_view():
    fit = ogive.fit(X, Y, solver=ogive.Adam(0.1, 300), start=ogive.Network([1, 2], [0, 1], [9, 7]))
    ax = draw_snapshot(fit, 0).axes[0]
    (low, high), shown = ax.get_ylim(), np.append(ax.lines[-1].get_ydata(), Y)
    assert low < shown.min() < -0.9 and 13 < shown.max() < high


def test_a_long_loss_is_thinned_but_keeps_its_ends():
    fit = ogive.fit(X, Y, 1, solver=ogive.GradientDescent(0.01, 200_001))
    steps, losses = draw_losses({"long": fit}).axes[0].lines[0].get_data()
    assert len(steps) < 20_000 and steps[[0, -1]].tolist() == [0, 200_001]
    assert_allclose(losses, fit.history.loss[steps])


def test_training_cannot_be_drawn_from_a_saved_fit_or_to_another_format(tmp_path):
    fit = ogive.fit(X, Y, 1)
    fit.save(tmp_path / "fit.json")
    with pytest.raises(ValueError, match="no history"):
        save_animation(ogive.load(tmp_path / "fit.json"), tmp_path / "training.gif")
    with pytest.raises(ValueError, match=r"\.gif"):
        save_animation(fit, tmp_path / "training.mp4")


@pytest.mark.parametrize(("units", "inputs"), [(0, 1), (3, 1), (40, 1), (4, 3)])
def test_the_diagram_has_an_edge_for_each_weight_and_height(units, inputs):
    rng = np.random.default_rng(0)
    network = ogive.Network(rng.normal(size=(units, inputs)), *rng.normal(size=(2, units)), 0.5)
    lines = draw_network(network).axes[0].lines
    colours = [line.get_color() for line in lines if len(line.get_xdata()) == 2]
    values = np.column_stack([network.weight, network.height]).ravel()
    assert colours == [CURVE if value > 0 else ACCENT for value in values]


@pytest.mark.parametrize(("units", "panels"), [(0, 1), (1, 6), (9, 7)])
def test_an_explanation_of_any_size_is_drawn(units, panels):
    network = ogive.Network(np.arange(units), np.zeros(units), np.ones(units))
    figure = ogive.explain(network, X, Y).plot()
    figure.canvas.draw()
    assert len(figure.axes) == panels
