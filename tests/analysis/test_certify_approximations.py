import numpy as np
import pytest

import ogive
from ogive.formulas.expression import parse

pytest.importorskip("flint")

X = np.linspace(-1, 1, 200_001)
SUITE = [
    "sin(2*pi*x)",
    "1/(1 + 25*x^2)",
    "exp(2*x)",
    "sin(3*(x + 1)^2)",
    "exp(-2*(x + 1))*cos(12*x)",
    "0.2 + 0.1*(x + 1)^2 + 0.15*(x + 1)*sin(7.5*(x + 1)) + 0.05*cos(25*(x + 1))",
    "sqrt(x + 1.01)",
    "1/((x/2 + 0.2)^2 + 0.01) + 1/((x/2 - 0.4)^2 + 0.04)",
]


@pytest.mark.parametrize("text", SUITE)
def test_the_proof_is_tight_and_sees_a_spike(text):
    truth = parse(text)(X)
    tol = 1e-6 * np.ptp(truth)
    network = ogive.approximate(text, (-1, 1), tol=tol).network
    # The proof is of exact arithmetic. Values in float64 differ from that by their rounding.
    error, rounding = abs(network(X) - truth).max(), 3e-16 * abs(network.height).sum()
    assert error - rounding <= network.certify(text) <= min(1.1 * error, tol)
    spiked = network.certify(f"{text} + 0.01*exp(-((x - 0.123456)/1e-7)^2)")
    assert 0.01 - tol <= spiked <= 0.011
