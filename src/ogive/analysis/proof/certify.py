"""A proven bound on the distance between a network and an expression."""

import contextlib
import heapq
import itertools
import math
import warnings
from typing import Any, NamedTuple

import numpy as np

from ogive.extras import needs
from ogive.formulas.description import Formula
from ogive.formulas.expression import Expression, parse
from ogive.model.arrays import as_interval
from ogive.model.rounding import arithmetic_error, as_compiled
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.model.tolerance import DType, Tolerance, read_dtype, read_positive

with needs("certify", "certify"):
    from flint import arb

    from ogive.analysis.proof import taylor_models as models
    from ogive.analysis.proof.intervals import Interval

_TIGHTNESS = 1.0099
_NEGLIGIBLE = 1e-30  # Times the heights. An error of exactly zero can never be bounded tightly.
_MOST_HALVINGS = 1000
_MOST_ULPS = 1000  # With a rougher exp, the errors of errors would matter.
_MOST_WORK = 1_000_000  # Operations on series.


class _Piece(NamedTuple):
    """A part of the domain. In a heap the highest bound comes first, then the newest piece."""

    minus_bound: float
    minus_age: int
    ends: Interval
    halvings: int
    network: models.Model | None


class _Code(NamedTuple):
    """The exported C function, whose rounding is to be bounded too."""

    network: SigmoidSum
    dtype: DType
    exp_ulps: float

    def rounding(self, ends: Interval) -> tuple[float, float]:
        """About the least that its bound is at a point of a piece, and a bound for all of them."""
        axis, x = self.network.axis, np.array([float(ends.low), float(ends.high)])
        if axis.scale == "log" and x[1] > 0:  # Zero is a piece by itself.
            x[0] = max(x[0], math.ulp(0))
        u = x if axis.scale == "date" else axis.to_u(x)
        *at_ends, most = arithmetic_error(*self[:2], u[[0, 1, 0]], u[[0, 1, 1]], self.exp_ulps)
        if not most < math.inf:
            raise ArithmeticError
        return min(at_ends), most


def certify(
    network: SigmoidSum,
    tolerance: Tolerance,
    expression: str,
    domain: tuple[Any, Any] | None,
    dtype: DType | None,
    exp_ulps: float | None,
    relative: bool,
) -> float:
    """A proven upper bound on |network − expression| over the domain, by default the fitted one.

    Both are taken as exact functions of a real x, and their numbers as the float64 values that
    they hold. The bound is within 1% of the true largest error; if the work allowed does not reach
    that, a warning says so. Raises ValueError where no bound can be proven.

    With `dtype`, the network is the C code exported in that precision, and the bound includes the
    worst that rounding can do to it. A `relative` error is over |expression|, or over tol/rtol if
    the network's `tolerance` has both and that is more.
    """
    network.require_one_input("certify")
    function = parse(expression)
    domain = network.domain if domain is None else domain
    if domain is None:
        raise ValueError("this network has no fitted domain; give domain=(low, high)")
    scale = network.axis.scale
    low, high = as_interval(network.axis.to_u(domain) if scale == "date" else domain, "domain")
    if scale == "log" and low < 0:
        raise ValueError(f"on a logarithmic axis the domain cannot start below 0, at {low}")
    code = None
    least_size = tolerance.tol / tolerance.rtol if tolerance.rtol else 0.0
    if dtype is not None:
        network = as_compiled(network, tolerance._replace(dtype=read_dtype(dtype)))
        code = _Code(network, read_dtype(dtype), read_positive(exp_ulps, "exp_ulps") or 1.0)
        if not 0.5 <= code.exp_ulps <= _MOST_ULPS:
            raise ValueError(f"exp_ulps must be from 0.5 to {_MOST_ULPS}, not {exp_ulps}")
    elif exp_ulps is not None:
        raise ValueError("exp_ulps is for the rounding of exported code: give its dtype too")
    with models.ball_settings():
        proof = _Proof(Formula.of(network), function, code, least_size if relative else None)
        return proof.bound(low, high)


class _Proof:
    """Branch and bound: halve the piece with the highest bound until that bound is tight."""

    def __init__(
        self, formula: Formula, expression: Expression, code: _Code | None, least_size: float | None
    ) -> None:
        self.formula, self.expression, self.code = formula, expression, code
        self.least_size = least_size  # Of what a relative error is over. None for an absolute one.
        self.pieces: list[_Piece] = []
        self.ages = itertools.count()
        self.reached = 0.0  # The error is known to be at least this somewhere.
        self.work = 0
        self.floor = _NEGLIGIBLE * (abs(formula.offset) + abs(formula.height).sum()) + 1e-300

    def bound(self, low: float, high: float) -> float:
        # The ends come first: one may hold a value that no piece shares, as floor(x) does at 1.
        for left, right in (low, low), (high, high), (low, high):
            self.add(Interval(arb(left), arb(right)), 0, None, math.inf)
        while (bound := -self.pieces[0].minus_bound) > max(self.reached * _TIGHTNESS, self.floor):
            *_, (left, right), halvings, network = heapq.heappop(self.pieces)
            middle = ((left + right) / 2).mid()
            if halvings > _MOST_HALVINGS or not left < middle < right:
                place = float(middle) if abs(middle) > 1e-100 else 0
                return self.settle(bound, f"near x = {place:.12g}")
            if self.work > _MOST_WORK:
                return self.settle(bound, "within the work allowed")
            self.add(Interval(left, middle), halvings + 1, network, bound)
            self.add(Interval(middle, right), halvings + 1, network, bound)
        return bound

    def settle(self, bound: float, where: str) -> float:
        if bound == math.inf:
            raise ValueError(
                f"cannot prove a bound {where}: the expression may be undefined there, as 0/0 "
                "is, or unbounded, or too large for float64"
                + ", or 0, where no error is small beside it"
                * (self.least_size == 0)
            )
        warnings.warn(
            f"the bound {bound:.3g} is proven, but could not be tightened {where}: "
            f"the true error may be as small as {self.reached:.3g}",
            stacklevel=5,
        )
        return bound

    def size(self, model: models.Model) -> float:
        """The least that an error on the model's piece is divided by."""
        return 1.0 if self.least_size is None else max(model.magnitudes[0], self.least_size)

    def add(
        self, ends: Interval, halvings: int, network: models.Model | None, bound: float
    ) -> None:
        """Bound the error on a piece, given the network's model and the bound on its parent."""
        self.work += 3 * len(self.expression.steps) + 20
        # A model that is good enough is handed down, which makes the many tiny pieces cheap.
        is_fine = network and network.doubt < 1e-4 * self.reached * self.size(network)
        network = network.narrowed(ends) if network and is_fine else None
        with contextlib.suppress(ArithmeticError):
            wanted = models.expression_model(self.expression, ends)
            if network is None:
                self.work += 4 * len(self.formula.height)
                network = models.network_model(self.formula, ends)
            least, most = models.largest_difference(network, wanted)
            if self.code:
                least, most = np.add((least, most), self.code.rounding(ends)).tolist()
            if self.least_size is not None:
                most = math.nextafter(most / self.size(wanted), math.inf)
                least /= max(wanted.magnitudes[1], self.least_size)
            self.reached, bound = max(self.reached, least), min(bound, most)
        heapq.heappush(self.pieces, _Piece(-bound, -next(self.ages), ends, halvings, network))
