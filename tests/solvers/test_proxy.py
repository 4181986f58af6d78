import numpy as np
import pytest

from ogive.model.tolerance import Tolerance
from ogive.solvers.function.demand import Demand
from ogive.solvers.function.proxy import Proxy
from ogive.solvers.function.target import Target

X = np.linspace(-1, 1, 50_001)


def proxy_of(function, tolerance, domain=(-1.0, 1.0), probes=11):
    target = Target(function, domain)
    target(np.linspace(*domain, probes))
    return Proxy(target, Demand(Tolerance(tolerance), target.peak), most_calls=5000)


@pytest.mark.parametrize(
    "function", [np.exp, np.abs, lambda x: np.sqrt(x + 1), lambda x: np.arctan(500 * x)]
)
def test_is_far_closer_than_the_demand(function):
    assert abs(proxy_of(function, 1e-4).at_u(X) - function(X)).max() < 1e-5


def test_a_polynomial_takes_one_panel_and_few_calls():
    proxy = proxy_of(lambda x: x**5 - x, 1e-12)
    assert len(proxy.edges) == 2 and len(proxy.target.x) <= 11 + 17


def test_follows_up_a_feature_that_one_point_has_touched():
    proxy = proxy_of(lambda x: np.exp(-(((x - 0.402) / 1e-3) ** 2)), 1e-6)
    assert proxy.at_u(np.array([0.402])) == pytest.approx(1, abs=1e-7)


def test_is_exact_between_the_floats_far_from_zero():
    proxy = proxy_of(lambda x: np.sin(x - 1.7e9), 1e-10, (1.7e9 - 1, 1.7e9 + 1))
    assert abs(proxy.at_u(X) - np.sin(X)).max() < 1e-12
