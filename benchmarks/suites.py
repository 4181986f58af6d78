"""The functions that the benchmarks fit, each on [−1, 1]."""

import numpy as np
from scipy import special

X = np.linspace(-1, 1, 200)
BETWEEN = np.linspace(-1, 1, 4001)


def _nielsen(x):
    u = (x + 1) / 2
    return 0.2 + 0.4 * u**2 + 0.3 * u * np.sin(15 * u) + 0.05 * np.cos(50 * u)


def _humps(x):
    u = (x + 1) / 2
    return 1 / ((u - 0.3) ** 2 + 0.01) + 1 / ((u - 0.9) ** 2 + 0.04)


SMOOTH = {
    "sine": lambda x: np.sin(2 * np.pi * x),
    "Runge": lambda x: 1 / (1 + 25 * x**2),
    "exponential": lambda x: np.exp(2 * x),
    "chirp": lambda x: np.sin(3 * (x + 1) ** 2),
    "damped": lambda x: np.exp(-2 * (x + 1)) * np.cos(12 * x),
    "Nielsen": _nielsen,
    "root": lambda x: np.sqrt(x + 1.01),
    "humps": _humps,
}

# No constant of the solver was chosen with these. Keep it so.
HELD_OUT = {
    "Bessel J1": lambda x: special.j1(7 * x + 2),
    "Dawson": lambda x: special.dawsn(4 * x),
    "Fresnel": lambda x: special.fresnel(1.4 * (x + 1))[0],
    "Planck": lambda x: (5 * x + 5.2) ** 3 / np.expm1(5 * x + 5.2),
    "Voigt": lambda x: special.voigt_profile(x - 0.15, 0.15, 0.1),
    "beats": lambda x: np.cos(5 * x) * np.sin(8 * x + 1),
    "log cosine": lambda x: np.log(1.5 + np.cos(4 * x)),
    "elliptic K": lambda x: special.ellipk(0.45 * (x + 1)),
    "Morse": lambda x: (1 - np.exp(-2 * (x + 0.5))) ** 2,
    "erf and line": lambda x: special.erf(5 * x - 1) - 0.7 * x,
}


def relative_error(model, function):
    """The RMS error away from the samples, over the function's range."""
    truth = function(BETWEEN)
    return np.sqrt(np.mean((model(BETWEEN) - truth) ** 2)) / np.ptp(truth)
