"""How close the default solver gets, on exact samples and on measured curves."""

import json
import math

import numpy as np
import pytest
from scipy.special import expit

import ogive
from benchmarks.suites import HELD_OUT, SMOOTH, X, relative_error


@pytest.mark.parametrize("suite", [SMOOTH, HELD_OUT], ids=["smooth", "held out"])
def test_twenty_units_reach_ten_digits_with_modest_heights(suite):
    errors = []
    for function in suite.values():
        fit = ogive.fit(X, function(X), 20)
        errors.append(relative_error(fit, function))
        assert abs(fit.network.height).sum() < 1e6 * np.ptp(function(X))
        assert fit.warnings == []
    assert max(errors) < 1e-6
    assert np.exp(np.mean(np.log(errors))) < 5e-11


def test_uneven_samples():
    x = np.append(np.random.default_rng(0).uniform(-1, 1, 198), [-1, 1])
    assert relative_error(ogive.fit(x, SMOOTH["chirp"](x), 20), SMOOTH["chirp"]) < 1e-10


@pytest.mark.parametrize("seed", range(12))
def test_a_sum_of_steps_is_recovered_and_counted(seed):
    rng = np.random.default_rng(seed)
    units = 1 + seed % 6
    midpoint = (np.arange(units) + rng.uniform(0.2, 0.8, units)) / units
    height = rng.uniform(0.2, 2, units) * rng.choice([-1, 1], units)
    truth = ogive.Network.from_steps(midpoint, rng.uniform(0.01, 0.06, units), height, 0.7)
    x = np.linspace(0, 1, 250)
    found = ogive.fit(x, truth(x)).network
    for name in "midpoint", "width", "height", "offset":
        np.testing.assert_allclose(getattr(found, name), getattr(truth, name), rtol=1e-7)


@pytest.mark.parametrize(
    ("name", "rows", "units", "millivolts"),
    [
        ("graphite_LGM50_ocp_Chen2020", slice(1, 237), 4, 2.4),
        ("nmc_LGM50_ocp_Chen2020", slice(1, 237), 4, 1.2),
        ("graphite_ocp_Ecker2015", slice(None), 5, 5.2),
        ("nco_ocp_Ecker2015", slice(None), 5, 2.0),
    ],
)
def test_electrode_curves(shared_data, name, rows, units, millivolts):
    x, y = np.loadtxt(shared_data / "battery" / f"{name}.csv", delimiter=",")[rows].T
    assert ogive.fit(x, y, units).rmse * 1000 <= millivolts


def test_the_six_reactions_of_graphite(shared_data):
    reactions = json.loads((shared_data / "battery" / "msmr_graphite.json").read_text("utf-8"))[
        "reactions"
    ]
    midpoint, share, omega = (
        np.array([each[key] for each in reactions]) for key in ("U0", "X", "omega")
    )
    width = omega * 8.314462618 * 298.15 / 96485.33212
    potential = np.linspace(0.05, 1, 1000)
    found = ogive.fit(potential, expit((midpoint - potential[:, None]) / width) @ share, 6).network
    np.testing.assert_allclose(
        [found.midpoint, found.width, -found.height], [midpoint, width, share], rtol=1e-9
    )


@pytest.mark.parametrize("fixed", [None, {"bias": [0, math.log(2 - math.sqrt(3))]}])
def test_two_units_on_a_parabola_stop_and_say_that_they_cancel(fixed):
    x = np.random.RandomState(1).randn(10000)
    fit = ogive.fit(x, 3 * x**2 + 2 * x + 1, 2, fixed=fixed)
    assert fit.rmse**2 < 1e-6
    assert fit.status in ("converged", "precise")
    assert any("nearly cancel" in warning for warning in fit.warnings)
    assert not fixed or fit.network.bias.tolist() == fixed["bias"]


def test_many_exact_points():
    x = np.linspace(-1, 1, 20_000)
    assert ogive.fit(x, np.sinc(10 * x), 20).rmse ** 2 < 1e-13


def test_history_falls_to_the_fit():
    y = SMOOTH["Runge"](X)
    fit = ogive.fit(X, y, 12)
    history = fit.history
    assert history.loss[-1] == pytest.approx(fit.rmse**2 / 2, rel=1e-3)
    assert history.loss[-1] < 1e-4 * history.loss[0]
    assert history.networks[-1] == fit.network
    for step, network in zip(history.steps, history.networks, strict=True):
        assert history.loss[step] == pytest.approx(np.mean((network(X) - y) ** 2) / 2, rel=1e-3)
