"""The figures of Naveen Mathew's study of frozen biases, to the digits that are known."""

import numpy as np
import pytest
from pytest import approx

import ogive
from examples.frozen_biases import ARTICLE, BIASES, X, parabola


def test_the_frozen_network():
    found = ogive.explain(ARTICLE["frozen"], X, truth=parabola)
    assert found.given.mse == approx(0.04628, abs=5e-6)
    assert found.correlation[0, 1] == approx(0.98888, abs=5e-6)
    assert [*found.refit.height, found.refit.offset] == approx([-551.11, 428.39, 185.92], abs=5e-3)
    assert found.units[0].first.median == approx(0.04780, abs=5e-6)
    assert found.units[1].second.median == approx(0.0146, abs=5e-5)
    assert found.given.wider_mse == approx(348.7, abs=0.05)


def test_the_free_network():
    found = ogive.explain(ARTICLE["free"], X, truth=parabola)
    assert found.given.mse == approx(0.01179, abs=5e-6)
    assert found.correlation[0, 1] == approx(-0.58669, abs=5e-6)
    assert [*found.refit.height, found.refit.offset] == approx([51.570, 91.151, -6.491], abs=5e-4)
    assert found.units[0].coefficients[::-1] == approx([0.02458, -0.06256, 0.04263], abs=5e-6)
    assert found.units[1].coefficients[::-1] == approx([0.01898, 0.05734, 0.05809], abs=5e-6)
    assert found.given.wider_mse == approx(584.4, abs=0.05)


@pytest.mark.parametrize("fixed", [{"bias": BIASES}, None])
def test_the_default_solver_reads_out_the_parabola(fixed):
    fit = ogive.fit(X, parabola(X), 2, fixed=fixed)
    assert np.mean((fit(X) - parabola(X)) ** 2) < 1e-6
    assert fit.network.polynomial(2, X).coef == approx([1, 2, 3], abs=1e-4)
    assert fixed is None or fit.network.bias.tolist() == BIASES
    assert fit.status not in ("step limit", "diverged")
    assert any("nearly cancel" in warning for warning in fit.warnings)
