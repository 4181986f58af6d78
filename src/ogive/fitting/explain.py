"""The verb that reads each unit of a network as a polynomial."""

import math
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ogive.analysis.landscape import map_loss
from ogive.analysis.polynomial import Basis, as_degree, count_distinct
from ogive.analysis.units import correlation, read_unit, refitted, unit_values
from ogive.files.document import plain
from ogive.fitting.interactions import Interactions, explain_several
from ogive.fitting.result import Fit
from ogive.formulas.description import Notation
from ogive.formulas.expression import parse
from ogive.model.arrays import Array, as_floats, finite_floats
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import Parameters, SigmoidSum
from ogive.network import Network
from ogive.reports.explanation import summarise_explanation
from ogive.reports.summary import Summary
from ogive.results.explanation import ExplanationResult, Reading, Wider

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Truth = Callable[[Any], ArrayLike] | str

_FURTHER_DEGREES = 2  # Residuals go this far beyond the degree, to show what it leaves out.
_GRID_POINTS = 201


class Explanation(ExplanationResult):
    """What `ogive.explain` found. Print it for tables; see also `plot` and `to_dict`."""

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def summary(self) -> Summary:
        """Tables of the units and the whole network: text that notebooks lay out."""
        return summarise_explanation(self)

    def plot(self) -> "Figure":
        """Draw the network, its units, their derivatives and their correlation."""
        from ogive.pictures.explanation import draw_explanation

        return draw_explanation(self)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the samples, as the lists and numbers that JSON can hold."""
        return {each.name: plain(getattr(self, each.name)) for each in fields(self) if each.repr}


def explain(
    model: Network | Fit,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    degree: int = 2,
    truth: Truth | None = None,
    stretch: float = 3.0,
    contours: Sequence[str] | None = None,
) -> Explanation | Interactions:
    """Take a network apart: each unit as a polynomial, and what they add up to.

    With several inputs the polynomial has their products too, by name. Then y may be left out, and
    `truth` and `contours` are refused.

    Parameters
    ----------
    model : a `Network`, or a `Fit`, whose own samples are used unless x is given.
    x, y : the data. Rows with NaN are left out, and all others count the same.
        Without y, the values of `truth` stand in.
    degree : of the polynomials. Their coefficients come lowest degree first.
    truth : the true function, or an expression such as "3*x^2 + 2*x + 1". The network is
        compared with it at points `stretch` times as far from 0, or from the middle of the data
        if they do not reach 0.
    contours : two parameters to map the loss over, such as ("weight1", "bias2").
        The others are "height1" and so on, "offset" and "slope".

    Examples
    --------
    >>> import ogive
    >>> x = np.linspace(-2, 2, 100)
    >>> explain(ogive.fit(x, 3 * x**2 + 2 * x + 1, 2)).given.coefficients.round(4)
    array([1., 2., 3.])
    """
    network = getattr(model, "network", model)
    if not isinstance(network, Network):
        raise TypeError(f"explain needs a Network or a Fit, not {model!r:.40}")
    axis, degree = network.axis, as_degree(degree)
    if truth is not None or contours is not None:
        network.require_one_input("contours" if truth is None else "truth")
    if network.inputs > 1:
        return explain_several(network, getattr(model, "samples", None), x, y, degree)
    if finite_floats(stretch, "stretch").ndim or stretch <= 0:
        raise ValueError(f"stretch must be a positive number, not {stretch!r:.40}")
    true_at = None if truth is None else _in_u(truth, axis)
    u, y, gaps = _read_data(model, axis, x, y, true_at)

    highest = max(degree, count_distinct(u, degree + _FURTHER_DEGREES + 1) - 1)
    basis, values = Basis(u[:, None], highest), network.at_u(u)
    triangle = basis.triangle(
        lambda block: [unit_values(network, u[block]), u[block], y[block] - values[block]]
    )
    unit_columns = triangle[:, highest + 1 : -2]
    coefficients = basis.plain_powers(triangle[:, :-2], degree + 1)
    grid = np.linspace(u.min(), u.max(), _GRID_POINTS)
    alone = (Parameters(w, b, np.ones(1)) for w, b in zip(*network.centred[:2], strict=True))
    units = (
        read_unit(
            Network.on_axis(axis, unit), u, grid, coefficients[:, k], unit_columns[:, k], highest
        )
        for k, unit in enumerate(alone)
    )

    far = _stretched(axis, u, stretch)
    beyond = None if true_at is None else (far, true_at(far))
    both = network, refitted(network, triangle, highest + 1)
    given, refit = (_read_whole(each, u, y, Basis(u[:, None], degree), beyond) for each in both)
    return Explanation(
        variable=_variable(axis),
        degree=degree,
        points=len(u),
        gaps=gaps,
        grid=grid,
        curve=network.at_u(grid),
        units=tuple(units),
        correlation=correlation(unit_columns),
        given=given,
        refit=refit,
        wider=None if true_at is None else _wider(network, far, true_at),
        landscape=None if contours is None else map_loss(network, u, y, contours),
        samples=(u, y),
    )


def _variable(axis: Axis) -> str:
    if axis.scale == "date":
        return f"the days since {axis.origin_date}"
    name, origin = "log(x)" if axis.scale == "log" else "x", np.asarray(axis.origin).item()
    return f"{name} {Notation().term(-origin)}" if origin else name


def _in_u(truth: Truth, axis: Axis) -> Callable[[Array], Array]:
    """The true function of u. An expression's x counts days where a function gets dates."""
    function = parse(truth) if isinstance(truth, str) else truth
    if not callable(function):
        raise TypeError(f"truth must be a function or an expression, not {truth!r:.40}")
    takes_days = isinstance(truth, str) and axis.scale == "date"

    def true_at(u: Array) -> Array:
        with np.errstate(all="ignore"):
            values = as_floats(function(u if takes_days else axis.to_x(u)), "truth")
        if values.shape not in ((), u.shape):
            raise ValueError(f"truth must give a value for each x, but gave shape {values.shape}")
        return np.broadcast_to(values, u.shape)

    return true_at


def _read_data(
    model: Any, axis: Axis, x: Any, y: Any, true_at: Callable[[Array], Array] | None
) -> tuple[Array, Array, int]:
    """u and y without the rows that cannot be used, and the count of those."""
    if x is None and y is None and (samples := getattr(model, "samples", None)) is not None:
        u, y = axis.to_u(samples.x) if axis.scale == "log" else samples.u, samples.y
    elif x is None or (y is None and true_at is None):
        raise ValueError("explain needs data: give x and y, or a fit that holds its samples")
    else:
        u = np.atleast_1d(np.squeeze(axis.to_u(x)))
        y = true_at(u) if true_at and y is None else np.atleast_1d(np.squeeze(as_floats(y, "y")))
    if u.ndim != 1 or u.shape != y.shape:
        raise ValueError(f"x and y must be lists of one length, not {u.shape} and {y.shape}")
    kept = ~np.isnan(y) & (u > -np.inf if axis.scale == "log" else ~np.isnan(u))
    if not kept.any():
        raise ValueError("there is nothing to explain: no row has both an x and a y")
    return finite_floats(u[kept], "x"), finite_floats(y[kept], "y"), int(np.sum(~kept))


def _read_whole(
    network: SigmoidSum, u: Array, y: Array, basis: Basis, beyond: tuple[Array, Array] | None
) -> Reading:
    values = network.at_u(u)
    triangle = basis.triangle(lambda block: [values[block]])
    return Reading(
        network.height,
        network.centred.offset,
        network.slope,
        _mse(values, y),
        basis.plain_powers(triangle)[:, 0],
        float(abs(triangle[-1, -1])) / math.sqrt(len(u)),
        None if beyond is None else _mse(network.at_u(beyond[0]), beyond[1]),
    )


def _mse(values: Array, target: Array) -> float:
    """Over the points where the target is defined."""
    errors = (values - target)[np.isfinite(target)]
    with np.errstate(over="ignore", invalid="ignore"):
        return float(errors @ errors / np.float64(len(errors)))


def _stretched(axis: Axis, u: Array, stretch: float) -> Array:
    low, high = u.min(), u.max()
    zero = -np.asarray(axis.origin)
    centre = zero if axis.scale == "linear" and low <= zero <= high else low / 2 + high / 2
    return np.asarray(centre + stretch * (u - centre))


def _wider(network: Network, far: Array, true_at: Callable[[Array], Array]) -> Wider:
    grid = np.linspace(far.min(), far.max(), 3 * _GRID_POINTS)
    return Wider(grid, true_at(grid), network.at_u(grid))
