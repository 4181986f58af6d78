import numpy as np
import pytest

from ogive import Network
from ogive.formulas.expression import parse
from ogive.formulas.formula import formula_text
from tests.sample_networks import NETWORKS, as_numbers, points, rounding


@pytest.mark.parametrize("tolerance", [0, 1e-9, 1e-6, 1e-3, 0.3, 100, np.inf])
@pytest.mark.parametrize("name", NETWORKS)
def test_the_printed_formula_gives_the_networks_values(name, tolerance):
    network = NETWORKS[name]
    x, text = points(network, 1001), formula_text(network, tolerance)
    if network.inputs == 1:
        values = parse(text)(as_numbers(network, x))
    else:
        values = parse(text, ["x1", "x2", "x3"])(*x.T)
    assert abs(values - network(x)).max() <= tolerance + rounding(network)


def test_steps_read_as_midpoints_and_widths():
    season = Network.from_steps([120.00002, 280], [10, 11.99999], [0.6, -0.6000001], 0.2)
    wanted = "0.2 + 0.6*sigmoid((x - 120)/10) - 0.6*sigmoid((x - 280)/12)"
    assert formula_text(season, 1e-5) == wanted
    assert formula_text(Network(-2, 0, -3)) == "-3*sigmoid(-x/0.5)"
    assert formula_text(Network([], [], [])) == "0"


def test_the_origin_stays_apart_only_where_the_digits_need_it():
    assert "sigmoid((x - 1700000300.3)/21)" in formula_text(NETWORKS["far"], 1e-6)
    assert "sigmoid((x - 1700000000 - 300.3" in formula_text(NETWORKS["far"])


def test_a_date_formula_names_its_origin():
    assert formula_text(NETWORKS["date"]).endswith("# x is the days since 2024-01-01")


def test_a_bad_tolerance_is_refused():
    with pytest.raises(ValueError, match="zero or more"):
        formula_text(NETWORKS["plain"], -1)
