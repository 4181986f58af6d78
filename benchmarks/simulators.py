"""Test functions of several inputs, each with its box. They take a column for each input.

Most are from the literature on computer experiments, as Surjanovic and Bingham collect it.
"""

from itertools import pairwise

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt
from scipy.special import ndtr
from scipy.stats import qmc


def friedman(a, b, c, d, e):
    return 10 * sin(pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def ishigami(a, b, c):
    return sin(a) + 7 * sin(b) ** 2 + 0.1 * c**4 * sin(a)


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    ratio = log(r / rw)
    return 2 * pi * tu * (hu - hl) / ratio / (1 + 2 * length * tu / (ratio * rw**2 * kw) + tu / tl)


def circuit(rb1, rb2, rf, rc1, rc2, beta):
    gain = beta * (rc2 + 9)
    return ((12 * rb2 / (rb1 + rb2) + 0.74) * gain + 11.35 * rf + 0.74 * rf * gain / rc1) / (
        gain + rf
    )


def piston(mass, area, v0, k, p0, ta, t0):
    force, gas = p0 * area + 19.62 * mass - k * v0 / area, p0 * v0 * ta / t0
    volume = area / (2 * k) * (sqrt(force**2 + 4 * k * gas) - force)
    return 2 * pi * sqrt(mass / (k + area**2 * gas / volume**2))


def wing(area, fuel, aspect, sweep, q, taper, thickness, load, gross, paint):
    c = cos(np.radians(sweep))
    shape = (aspect / c**2) ** 0.6 * taper**0.04 * (100 * thickness / c) ** -0.3
    size = area**0.758 * fuel**0.0035 * q**0.006 * (load * gross) ** 0.49
    return 0.036 * shape * size + area * paint


def franke(x, y):
    x, y = 9 * x, 9 * y
    return (
        0.75 * exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def branin(a, b):
    return (b - 5.1 * (a / 2 / pi) ** 2 + 5 * a / pi - 6) ** 2 + 10 * (1 - 1 / 8 / pi) * cos(a) + 10


def hartmann(*x):
    steepness = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = np.array(
        [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    )
    distance = (np.stack(x, axis=-1)[..., None, :] - centres / 1e4) ** 2
    return -exp(-np.sum(steepness * distance, axis=-1)) @ [1, 1.2, 3, 3.2]


def robot_arm(*x):
    return abs(np.sum(x[4:] * exp(1j * np.cumsum(x[:4], axis=0)), axis=0))


def dette(*x):
    curved = 4 * (x[0] - 2 + 8 * x[1] - 8 * x[1] ** 2) ** 2 + (3 - 4 * x[1]) ** 2
    tail = sum((i + 1) * log(1 + sum(x[2 : i + 1])) for i in range(3, 8))
    return curved + 16 * sqrt(x[2] + 1) * (2 * x[2] - 1) ** 2 + tail


def sobol_g(*x):
    return np.prod([(abs(4 * each - 2) + a) / (1 + a) for a, each in enumerate(x)], axis=0)


def currin(a, b):
    ratio = (2300 * a**3 + 1900 * a**2 + 2092 * a + 60) / (100 * a**3 + 500 * a**2 + 4 * a + 20)
    return (1 - exp(-1 / (2 * b + 1e-300))) * ratio


def cantilever(modulus, side, down, width, depth):
    return 4e6 / (modulus * width * depth) * np.hypot(down / depth**2, side / width**2)


def park(a, b, c, d):
    return (sqrt(a**2 + (b + c**2) * d) - a) / 2 + (a + 3 * d) * exp(1 + sin(c))


def oscillator(mass, c1, c2, limit, force, duration):
    rate = sqrt((c1 + c2) / mass)
    return 3 * limit - abs(2 * force / (mass * rate**2) * sin(rate * duration / 2))


def haaland(reynolds, roughness):
    return (1.8 * np.log10((roughness / 3.7) ** 1.11 + 6.9 / reynolds)) ** -2


def call_option(spot, years, volatility, rate):
    spread = volatility * sqrt(years)
    above = (log(spot) + rate * years) / spread + spread / 2
    return spot * ndtr(above) - exp(-rate * years) * ndtr(above - spread)


def unit(inputs):
    return [(0, 1)] * inputs


# fmt: off
LISTED = {
    "Friedman 1": (friedman, unit(5)),
    "Ishigami": (ishigami, [(-pi, pi)] * 3),
    "borehole": (borehole, [(0.05, 0.15), (100, 50000), (63070, 115600), (990, 1110), (63.1, 116),
                            (700, 820), (1120, 1680), (9855, 12045)]),
    "OTL circuit": (circuit, [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)]),
    "piston": (piston, [(30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000), (9e4, 11e4),
                        (290, 296), (340, 360)]),
    "wing weight": (wing, [(150, 200), (220, 300), (6, 10), (-10, 10), (16, 45), (0.5, 1),
                           (0.08, 0.18), (2.5, 6), (1700, 2500), (0.025, 0.08)]),
}
FURTHER = {
    "Franke": (franke, unit(2)),
    "Branin": (branin, [(-5, 10), (0, 15)]),
    "Hartmann 3": (hartmann, unit(3)),
    "robot arm": (robot_arm, [(0, 2 * pi)] * 4 + unit(4)),
    "Dette-Pepelyshev": (dette, unit(8)),
    "Sobol g": (sobol_g, unit(4)),
    "ridge": (lambda a, b, c, d, e: np.tanh(2 * a - 3 * b + c + d - e / 2), unit(5)),
    "bell": (lambda *x: exp(-4 * sum((each - 0.4) ** 2 for each in x)), unit(4)),
    "wave": (lambda a, b, c: sin(5 * a + 2 * b) * cos(3 * c - b), unit(3)),
    "Currin": (currin, unit(2)),
    "cantilever": (cantilever, [(2.5e7, 3.3e7), (200, 800), (700, 1300), (2, 4), (2, 4)]),
    "Park": (park, unit(4)),
    "oscillator": (oscillator, [(0.7, 1.3), (0.7, 1.3), (0.05, 0.15), (0.35, 0.65), (0.4, 1.6),
                                (0.4, 1.6)]),
    "pipe friction": (haaland, [(4e3, 1e6), (1e-5, 0.05)]),
    "call option": (call_option, [(0.6, 1.4), (0.1, 2), (0.1, 0.5), (0, 0.08)]),
    "camel": (lambda a, b: (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2,
              [(-2, 2), (-1, 1)]),
    "Rosenbrock": (lambda *x: sum(100 * (b - a**2) ** 2 + (a - 1) ** 2
                                  for a, b in pairwise(x)), [(-2, 2)] * 4),
    "Gramacy-Lee": (lambda a, b, c, d, *idle: exp(sin((0.9 * (a + 0.48)) ** 10)) + b * c + d,
                    unit(6)),
    "corner peak": (lambda *x: (1 + np.linspace(0.1, 0.6, 6) @ x) ** -7.0, unit(6)),
}
HELD_OUT = {
    "beam": (lambda load, span, e, i: load * span**3 / (3 * e * i),
             [(1, 5), (1, 3), (1, 2), (0.5, 3)]),
    "heat exchanger": (lambda n, c: (1 - exp(-n * (1 - c))) / (1 - c * exp(-n * (1 - c))),
                       [(0.1, 6), (0, 0.98)]),
    "resonance": (lambda r, z: 1 / np.hypot(1 - r**2, 2 * z * r), [(0, 2), (0.1, 0.7)]),
    "stairs": (lambda a, b: np.floor(3 * a) + b, unit(2)),
    "switch": (lambda a, b, c: np.where(a > b, c, 1 + a * c), unit(3)),
    "lesser of two": (lambda a, b, c, d: np.minimum(a * b, c + d / 3), unit(4)),
    "Ackley": (lambda a, b: -20 * exp(-0.2 * sqrt((a**2 + b**2) / 2))
               - exp((cos(2 * pi * a) + cos(2 * pi * b)) / 2), [(-2, 2)] * 2),
    "Himmelblau": (lambda a, b: (a**2 + b - 11) ** 2 + (a + b**2 - 7) ** 2, [(-5, 5)] * 2),
    "Planck": (lambda microns, kelvin: microns**-5.0 / np.expm1(14388 / microns / kelvin),
               [(1, 10), (500, 1500)]),
    "plume": (lambda x, y, u: exp(-u * y**2 / x) / sqrt(x * u), [(0.3, 5), (-2, 2), (1, 3)]),
    "short column": (lambda y, m, p, b, h: 1 - 4 * m / (b * h**2 * y) - (p / (b * h * y)) ** 2,
                     [(3, 8), (1000, 3000), (300, 700), (5, 15), (15, 25)]),
    "Welch": (lambda *x: 5 * x[0] / (1 + x[1]) + 5 * (x[2] - x[3]) ** 2 + x[4] + 40 * x[5] ** 3
              - 5 * x[5] + x[6] ** 2 / 4, [(-0.5, 0.5)] * 8),
    "distance": (lambda *x: np.linalg.norm(x, axis=0), [(-1, 1)] * 3),
    "soft maximum": (lambda *x: log(sum(exp(4 * each) for each in x)), unit(6)),
    "inhibited enzyme": (lambda s, i, k: s / (k * (1 + i) + s), [(0, 10), (0, 5), (0.2, 2)]),
    "three onsets": (lambda a, b, c: exp(-2 / a**1.75) + exp(-2 / b**1.5) + exp(-2 / c**1.25),
                     [(0.01, 1)] * 3),
}
# fmt: on


def fluid_density(fluid):
    from CoolProp.CoolProp import PropsSI

    return lambda kelvin, bar: PropsSI("D", "T", kelvin, "P", 1e5 * bar, fluid)


def scattered(box, runs, seed=0):
    """A Latin hypercube."""
    return qmc.scale(qmc.LatinHypercube(len(box), rng=seed).random(runs), *np.transpose(box))


def gridded(box, levels):
    axes = [np.linspace(*ends, count) for ends, count in zip(box, levels, strict=True)]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(box))
