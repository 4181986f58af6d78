"""The notebook's cells, run with what a student might choose or type."""

from types import SimpleNamespace

import pytest
from numpy.testing import assert_allclose

pytest.importorskip("marimo")

from examples.notebook import app


def run(**chosen):
    """The page's HTML, and the names that the cells define."""
    controls = {name: SimpleNamespace(value=value) for name, value in chosen.items()}
    outputs, names = app.run(controls)
    return "".join(getattr(each, "text", "") for each in outputs), names


def test_as_it_opens():
    page, names = run()
    assert names["fit"].rmse < 0.2 and names["staircase"].units == 20
    assert names["step"].steps == names["fit"].history.steps.tolist()
    assert "times the least" in page and "danger" not in page
    for reading in names["readings"]:
        assert_allclose(reading.coefficients, [1, 2, 3], atol=1e-4)


@pytest.mark.parametrize("solver", ["gradient descent", "Adam"])
def test_a_high_rate_is_explained(solver):
    page, _ = run(settings={"units": 5, "rate": 30, "steps": 1000, "seed": 0}, solver=solver)
    assert "Rate too high" in page and "converged" not in page


def test_bad_expressions_are_explained_as_text():
    page, names = run(function="sin(x) + <b>", polynomial="exp(x)")
    assert "cannot read the expression" in page and "type a polynomial" in page
    assert "<b>" not in page and "fit" not in names and names["pair"].units == 2
