"""What a fit with several inputs keeps of its errors, in a form that needs no samples."""

import numpy as np

from ogive.inference.uncertainty import NoiseLaw
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.several.condense import Goal, condense
from ogive.solvers.several.design import Design
from ogive.solvers.several.process.committee import Committee
from ogive.solvers.several.surrogate import Probe
from ogive.solvers.several.table import Table

_POINTS = 800
_GOAL = Goal(tolerance=0.15, most=64, ridge=0.3)  # For the logarithm of a standard error.
_LEAST_GAP = 0.5  # Of the RMS gap. A network crosses the committee's mean often, and by chance.
_FLOORS = np.geomspace(1e-3, 1, 7)[:-1]  # The least variance of noise, as a share of the greatest.
_CLEAR = 6.0  # A gain in log-likelihood that chance gives to even noise once in some hundred fits.


def doubt_by_committee(
    committee: Committee, table: Table, network: SigmoidSum, is_exact: bool
) -> SigmoidSum:
    """The committee's own error and the network's distance from it.

    What exact data leave as noise is error too.
    """
    design = committee.design
    probe = Probe.at(committee, points := doubt_points(design))
    variance = probe.variance + (network(probe.x) - probe.mean) ** 2
    variance += (_LEAST_GAP * probe.gap(network)) ** 2
    variance += (committee.dissent(points) + is_exact * committee.noise) * design.y_unit**2
    return doubt_network(design, table, probe.x, variance)


def doubt_points(design: Design) -> Array:
    rng = np.random.default_rng(0)
    return np.hstack([design.near(_POINTS, rng), design.throughout(_POINTS, rng)])


def doubt_network(design: Design, table: Table, x: Array, variance: Array) -> SigmoidSum:
    """The logarithm of a standard error, over the samples' box and a margin."""
    scaled, logs = table.standardised(table.axis.to_u(x)), np.log(variance) / 2
    point = condense(scaled, logs, np.ones(len(x)), _GOAL, np.random.default_rng(0))[0]
    parameters = table.change(table.scaled(point, 1 / table.scale))
    # A smooth logarithm gives the geometric mean of what varies quickly, and bands need the RMS.
    smooth = SigmoidSum.on_axis(table.axis, parameters)(x)
    lift = np.log(np.mean(np.exp(2 * (logs - smooth)))) / 2
    low, high = design.in_x(design.box)
    return SigmoidSum.on_axis(
        table.axis, parameters._replace(offset=parameters.offset + lift), (low, high)
    )


def growing_noise(fitted: Array, residual: Array) -> NoiseLaw:
    """The likeliest of even noise, and noise whose variance follows the fit or its square."""
    unit = float(abs(fitted).max()) or 1.0
    size, squares = abs(fitted) / unit, residual**2 + 1e-300
    best, found = np.log(squares.mean()) - 2 * _CLEAR / len(size), NoiseLaw()
    for kind, power in ("counts", 1), ("proportional", 2):
        for floor in _FLOORS:
            variance = floor + (1 - floor) * size**power
            if (cost := np.log(np.mean(squares / variance)) + np.log(variance).mean()) < best:
                profile = np.array(
                    [floor, (1 - floor) * (power == 1), 0, (1 - floor) * (power == 2)]
                )
                best, found = (
                    cost,
                    NoiseLaw(kind, unit=unit, profile=tuple((profile / variance.mean()).tolist())),
                )
    return found
