"""A proven bound on the distance between a network and an expression."""

import contextlib
import heapq
import itertools
import math
import warnings
from typing import Any, NamedTuple

from ogive.extras import needs
from ogive.formulas.description import Formula
from ogive.formulas.expression import Expression, parse
from ogive.model.arrays import as_interval
from ogive.model.sigmoid_sum import SigmoidSum

with needs("certify", "certify"):
    from flint import arb

    from ogive.analysis.proof import taylor_models as models
    from ogive.analysis.proof.intervals import Interval

_TIGHTNESS = 1.0099
_NEGLIGIBLE = 1e-30  # Times the heights. An error of exactly zero can never be bounded tightly.
_MOST_HALVINGS = 1000
_MOST_WORK = 1_000_000  # Operations on series.


class _Piece(NamedTuple):
    """A part of the domain. In a heap the highest bound comes first, then the newest piece."""

    minus_bound: float
    minus_age: int
    ends: Interval
    halvings: int
    network: models.Model | None


def certify(network: SigmoidSum, expression: str, domain: tuple[Any, Any] | None = None) -> float:
    """A proven upper bound on |network − expression| over the domain, by default the fitted one.

    Both are taken as exact functions of a real x, and their numbers as the float64 values that
    they hold. The bound is within 1% of the true largest error; if the work allowed does not reach
    that, a warning says so. Raises ValueError where no bound can be proven.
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
    with models.ball_settings():
        return _Proof(Formula.of(network), function).bound(low, high)


class _Proof:
    """Branch and bound: halve the piece with the highest bound until that bound is tight."""

    def __init__(self, formula: Formula, expression: Expression) -> None:
        self.formula, self.expression = formula, expression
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
            )
        warnings.warn(
            f"the bound {bound:.3g} is proven, but could not be tightened {where}: "
            f"the true error may be as small as {self.reached:.3g}",
            stacklevel=5,
        )
        return bound

    def add(
        self, ends: Interval, halvings: int, network: models.Model | None, bound: float
    ) -> None:
        """Bound the error on a piece, given the network's model and the bound on its parent."""
        self.work += 3 * len(self.expression.steps) + 20
        # A model that is good enough is handed down, which makes the many tiny pieces cheap.
        fine = 1e-4 * self.reached
        network = network.narrowed(ends) if network and network.doubt < fine else None
        with contextlib.suppress(ArithmeticError):
            wanted = models.expression_model(self.expression, ends)
            if network is None:
                self.work += 4 * len(self.formula.height)
                network = models.network_model(self.formula, ends)
            least, most = models.largest_difference(network, wanted)
            self.reached, bound = max(self.reached, least), min(bound, most)
        heapq.heappush(self.pieces, _Piece(-bound, -next(self.ages), ends, halvings, network))
