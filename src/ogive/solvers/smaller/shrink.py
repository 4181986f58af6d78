"""A network with fewer units, within a tolerance of a given one."""

import numpy as np
from numpy.typing import ArrayLike

from ogive.model.arrays import Array
from ogive.model.axis import as_dates
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.model.tolerance import Tolerance, read_positive
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import LARGEST_VALUE
from ogive.solvers.function.probes import probe
from ogive.solvers.function.solve import solve_function
from ogive.solvers.function.target import Target
from ogive.solvers.smaller.several import shrink_several

_AROUND = np.sinh(np.linspace(-3.5, 3.5, 57))  # Places at which to see a unit, in its widths.
_CHECKED = 20_001
_SETTLED = 0.01  # Of the tolerance: what the units may still change on the way to a dose of zero.


def shrink(network: SigmoidSum, x: ArrayLike, tol: float) -> SigmoidSum:
    """The network itself, if no smaller one is found."""
    if not (tol := read_positive(tol, "tol")):
        raise ValueError("tol must be a positive number, not None")
    axis, inputs = network.axis, network.inputs
    x = (
        as_dates(x)
        if axis.scale == "date"
        else network.points(x)
        if inputs > 1
        else axis.numbers(x)
    )
    x = x.reshape(-1, *network.weight.shape[1:])
    x = x[~np.isnan(axis.to_u(x)).reshape(-1, inputs).any(axis=1)]
    if not len(u := axis.to_u(x)) or (u == u[0]).all():
        raise ValueError("x must hold at least two different points without gaps")
    if np.isinf(u if axis.scale != "log" else u.max()).any():
        raise ValueError("x must be finite")
    if not network.units:
        return network
    if inputs > 1 and max(abs(u).max(), abs(network.at_u(u)).max()) > LARGEST_VALUE:
        raise ValueError(f"x or the network's values exceed {LARGEST_VALUE:g}; rescale them")
    smaller = (shrink_several if inputs > 1 else _shrink_curve)(network, u, tol)
    if smaller.units >= network.units:
        return network
    return SigmoidSum.on_axis(axis, smaller.centred, (x.min(axis=0), x.max(axis=0)))


def _shrink_curve(network: SigmoidSum, u: Array, tol: float) -> SigmoidSum:
    """Approximate it as a function of u."""
    low, high = float(u.min()), float(u.max())
    first = low if low > -np.inf else min(_settled_below(network, tol), high - 1)
    target = Target(network.at_u, (first, high))
    target(_near_units(network).clip(first, high))  # Even probes could miss a narrow one.
    probe(target, None)
    constraints = Constraints(linear=bool(network.slope))
    found = solve_function(target, Tolerance(tol), None, constraints).solution.network
    centred = found.centred._replace(bias=found.bias, offset=found.offset)
    smaller = SigmoidSum.on_axis(network.axis, centred)
    near = np.append(_near_units(network), _near_units(smaller)).clip(low, high)
    u = np.concatenate([[low], np.linspace(first, high, _CHECKED), near])
    with np.errstate(invalid="ignore"):
        return smaller if (abs(smaller.at_u(u) - network.at_u(u)) <= tol).all() else network


def _near_units(network: SigmoidSum) -> Array:
    weight, bias, *_ = network.centred
    return np.ravel((_AROUND[:, None] - bias[weight != 0]) / weight[weight != 0])


def _settled_below(network: SigmoidSum, tol: float) -> float:
    """A u below which the network is as good as constant."""
    weight, bias, height = (each[network.weight != 0] for each in network.centred[:3])
    widths = np.log1p(abs(height).sum() / (_SETTLED * tol))
    return float(np.min(-bias / weight - widths / abs(weight), initial=np.inf))
