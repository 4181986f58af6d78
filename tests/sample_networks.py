"""Networks of every kind, and their values in high precision, for tests of what reads a network."""

import mpmath
import numpy as np
from scipy.special import expit

from ogive import Network
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import Parameters


def on_grid(function, units, low=-1.0, high=1.0):
    """Least squares on a grid of wide units, whose heights are large and cancel."""
    x = np.linspace(low, high, 400)
    midpoint = (low + high) / 2 + np.linspace(-0.65, 0.65, units) * (high - low)
    weight = np.full(units, 0.4 / (midpoint[1] - midpoint[0]))
    design = np.column_stack([expit((x[:, None] - midpoint) * weight), np.ones(len(x))])
    *height, offset = np.linalg.lstsq(design, function(x), rcond=1e-13)[0]
    centred = Parameters(weight, -midpoint * weight, height, offset)
    return Network.on_axis(Axis(), centred, (low, high))


def _network(axis, domain, *centred):
    return Network.on_axis(axis, Parameters(*centred), domain)


_DAYS = np.datetime64("2024-01-01"), np.datetime64("2024-12-31")
NETWORKS = {
    "plain": _network(Axis(), (-3.0, 4.0), [2.0, 1 / 3], [1.0, -0.7], [-1.5, np.pi], 0.2),
    "odd weights": _network(
        Axis(), (-2.0, 2.0), [0, -3.1, 40], [0.4, 0, 1], [2, -1, 1e-5], 0, -0.3
    ),
    "no units": _network(Axis(), (0.0, 1.0), [], [], [], 3.0),
    "line": _network(Axis(), (0.0, 1.0), [], [], [], 0.0, -2.0),
    "cancelling": on_grid(lambda x: np.sin(2 * np.pi * x), 30),
    "toe": _network(Axis(), (-1.0, 1.0), [2.0], [-20.0], [np.exp(20)]),
    "far": _network(Axis(origin=1.7e9), (1.7e9, 1.7e9 + 600), [1 / 21], [-14.3], [2.0], 1, 1e-3),
    "log": _network(Axis("log", -14.0), (0.0, 1e-4), [1.3, -2.0], [0.5, 3.0], [90.0, 8.0], 4.0),
    "sloped log": _network(Axis("log"), (0.1, 50.0), [1.0], [-1.0], [3.0], 0.5, 0.25),
    "date": _network(Axis("date", 19723.0), _DAYS, [0.1, 0.08], [-12, -22], [0.6, -0.6], 0.2),
    "inputs": _network(
        Axis(origin=(0.0, 1.7e9, -50.0)),
        (np.array([-1.0, 1.7e9, -52.0]), np.array([1.0, 1.7e9 + 60, -49.0])),
        [[1.1, 0.02, 0.0], [-0.7, 0.01, 2 / 3]],
        [0.3, -1.0],
        [2.0, -5.0],
        1.0,
        [0.0, 0.003, -0.2],
    ),
    "knees": _network(
        Axis(origin=(4.0, 0.5, 0.0), knee=(3e-5, 0.0, 2.0), names=("c_1 (%)", 'a"*/ \\b', "µ")),
        (np.array([0.0, -1.0, -300.0]), np.array([0.2, 2.0, 5000.0])),
        [[0.4, -1.0, 0.1], [-0.3, 0.2, 1 / 3]],
        [0.3, -1.0],
        [2.0, -5.0],
        1.0,
    ),
}
ONE_INPUT = [name for name, network in NETWORKS.items() if network.inputs == 1]


def widened(network, copies):
    """The same function, with each unit split into so many."""
    weight, bias, height, *baseline = network.centred
    units = (np.repeat(each, copies, axis=0) for each in (weight, bias, height / copies))
    return _network(network.axis, network.domain, *units, *baseline)


def points(network, count=41):
    """Values of x across the domain."""
    if network.axis.scale == "date":
        return network.axis.to_x(np.linspace(*network.axis.to_u(network.domain), count))
    return np.linspace(*network.domain, count)


def as_numbers(network, x):
    """x as a formula takes it: dates become the days since the origin."""
    return network.axis.to_u(x) if network.axis.scale == "date" else x


def rounding(network):
    """A little more than the rounding error of the network's values."""
    weight, bias, height, *_ = network.centred
    tallest = Network.on_axis(network.axis, Parameters(weight, bias, abs(height)))
    size = tallest(points(network)).max() + abs(network(points(network))).max()
    return 16 * np.finfo(float).eps * size


def exact(network):
    """The network as a function of one mpmath number."""
    weight, bias, height, offset, slope = network.centred
    origin = 0 if network.axis.scale == "date" else network.axis.origin

    def function(x):
        u = (mpmath.log(x) if network.axis.scale == "log" else mpmath.mpf(x)) - origin
        units = zip(weight.tolist(), bias.tolist(), height.tolist(), strict=True)
        steps = sum(h / (1 + mpmath.exp(-(w * u + b))) for w, b, h in units)
        return steps + offset + (slope * u if slope else mpmath.mpf(0))

    return function
