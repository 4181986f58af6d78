"""The result of approximating a function, and the error when that cannot be done."""

import math
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ogive.fitting.result import Fit
from ogive.inference import bands
from ogive.inference.assessment import Assessment
from ogive.inference.features import Direction
from ogive.inference.uncertainty import StandardErrors, Uncertainty
from ogive.inference.verdict import Caveat, Concern, Verdict
from ogive.model.arrays import Array
from ogive.model.rounding import rounding_error
from ogive.network import Network
from ogive.reports.document import save_fit
from ogive.reports.summary import Formula, Summary, counted, formula, show_x, tolerance_line
from ogive.results.fit import History, Score
from ogive.solvers.function.curve import MOST_UNITS, worst_of_stretches
from ogive.solvers.function.demand import Cause
from ogive.solvers.function.solve import Outcome
from ogive.solvers.function.target import Target
from ogive.solvers.noise import Noise
from ogive.solvers.samples import Samples
from ogive.solvers.status import Status

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KEPT_SAMPLES = 2000
_USUAL_QUANTILE = 1.959963984540054

_REASONS = {
    Cause.UNDEFINED: "the function is undefined at x = {x}{said}. Choose a domain without that.",
    Cause.POLE: "the function has a pole, or overflows, at x = {x}. Choose a domain without it.",
    Cause.JUMP: "the function jumps by {error:.2g} at x = {x}, or is too steep there to follow. "
    "Approximate each side by itself, or allow a larger error.",
    Cause.NOISE: "the function's values are noisy, with a spread of about {error:.1g}. "
    "Allow a larger error, or give samples to ogive.fit, which averages noise.",
    Cause.ROUGH: "the function is too rough to follow, as near x = {x}: it has noise, or very many "
    "waves, kinks or jumps. Allow a larger error, or choose a shorter domain.",
    Cause.ZERO: "the {subject} reaches 0 near x = {x}, where rtol alone allows no error. "
    "Give tol as well, for the values near 0.",
    Cause.TURN: "the {subject} goes against monotone by {error:.2g} after x = {x}. "
    "Drop monotone, or allow a larger error.",
    Cause.SCATTER: "the rows at x = {x} differ by {error:.2g}, so no curve meets them all. "
    "Allow a larger error, or leave the tolerance out to average them.",
    Cause.COARSE: "rounding to float32 may move the curve by {error:.2g}, even with small heights. "
    "Subtract a round number from x if it lies far from 0, rescale x and y, or use float64.",
    Cause.ROUNDING: "an error of {tolerance} is lost in the rounding of {tolerance.dtype}: {best}. "
    "Allow a larger error{floor}.",
    Cause.SIZE: "an error of {tolerance} is out of reach: {best}. Allow a larger error or more "
    f"units (at most {MOST_UNITS}), or choose a shorter domain.",
}


class Approximation(Fit):
    """A `Fit` of a function. Nothing was measured, so its standard errors are zero.

    Its samples are some of the function's values that it was checked against, with the worst.
    """

    calls: int | None = None
    """At how many points the function was evaluated. A saved fit does not know."""

    def __repr__(self) -> str:
        return f"<Approximation units={self.network.units}, max_error={self.max_error:.3g}>"

    def band(
        self, x: ArrayLike, level: float = 0.95, observation: bool = False
    ) -> tuple[Array, Array]:
        """Limits on the function: the values ± a little more than `max_error`, at any level.

        Outside the domain nothing is known, and they are infinite.
        """
        assert self.network.domain is not None
        bands.quantile(level, math.inf)  # Refuses a level that is no probability.
        low, high = self.network.axis.to_u(self.network.domain)
        u, values = self.network.axis.to_u(x), self.network(x)
        inside = self.assessment.uncertainty.band_root.max() * _USUAL_QUANTILE
        if (tolerance := self.network.tolerance) and tolerance.rtol:
            inside = np.minimum(inside, tolerance.at(values / (1 - tolerance.rtol)))
        reach = np.where((u < low) | (u > high), np.inf, inside)
        return values - reach, values + reach

    def summary(self, direction: Direction = None) -> Summary:
        """The size, the largest error and the formula; or, given a direction, the features."""
        if direction:
            return super().summary(direction)
        assert self.network.domain is not None and self.samples is not None
        low, high = map(show_x, self.network.domain)
        extent = np.ptp(self.samples.y)
        share = f" ({self.max_error / extent:.2g} of its range)" if extent > self.max_error else ""
        headline = (
            f"{counted(self.network.units, 'unit')} for x from {low} to {high}.\n"
            f"Largest error against the function: {self.max_error:.3g}{share}."
        )
        headline += tolerance_line(self.network, "over the whole domain")
        return Summary.of([headline, Formula(f"f(x) = {formula(self)}"), *self.warnings])

    def plot(
        self, ax: Any = None, *, xlabel: str | Sequence[str] = "x", ylabel: str = "y", **look: Any
    ) -> "Figure":
        """Draw the function, the network and the error.

        `ax` is a Matplotlib Axes for the curves alone, or a pair for the curves and the error.
        With a label, a colour or features, it is drawn as any other fit.
        """
        if look:
            return super().plot(ax, xlabel=xlabel, ylabel=ylabel, **look)
        from ogive.pictures.approximation import draw_approximation

        assert self.samples is not None
        label = xlabel if isinstance(xlabel, str) else ", ".join(xlabel)
        return draw_approximation(self.network, self.samples, ax, label, ylabel)

    def save(self, path: str | PathLike[str], samples: bool = False) -> None:
        """Write a JSON file that `ogive.load` reads back, always with values of the function."""
        save_fit(self, path, with_samples=True, is_function=True)

    def warned(self, reason: str) -> Self:
        """Say why the tolerance is out of reach."""
        caveat = Caveat(Concern.OUT_OF_REACH, text=reason[0].upper() + reason[1:])
        self.assessment.verdict = Verdict((caveat,), True)
        return self


class ApproximationError(ValueError):
    """A function or a table cannot be met as asked. `cause` names why; `fit` is the best found."""

    def __init__(self, message: str, cause: Cause, fit: Fit) -> None:
        super().__init__(message)
        self.cause, self.fit = cause, fit

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.cause, self.fit)


def measure(outcome: Outcome, target: Target) -> Approximation:
    """Judge a network by all that the function has given."""
    network = Network.of(outcome.solution.network, outcome.tolerance)
    tolerance = outcome.demand.tolerance
    assert network.domain is not None
    x, y = target.finite()
    u = network.axis.to_u(x)
    error = abs(network.at_u(u) - y)
    # The worst of each stretch is kept, so that the samples show every peak of the error.
    worst = worst_of_stretches(error * outcome.demand.weight(y), _KEPT_SAMPLES)
    kept = np.union1d(worst, [0, y.argmin(), y.argmax(), error.argmax(), len(x) - 1])
    low, high = network.axis.to_u(network.domain)
    samples = Samples(network.axis, u[kept], y[kept], Noise(), network.domain, (low, high))

    largest = float(error.max())
    rmse = largest * math.sqrt(np.mean((error[kept] / (largest or 1.0)) ** 2))
    status = Status.EXACT if largest <= target.rounding else Status.CONVERGED
    if tolerance.dtype == "float32":
        largest = float((error[kept] + rounding_error(network, tolerance, u[kept])).max())
    score = Score(len(kept), 0, 0, rmse, largest)
    seen = outcome.error if outcome.flaw is None else 0.0  # This has rounding in any precision.
    reach = 1.002 * max(largest, seen) + 2 * outcome.doubt + target.rounding
    found = Approximation(network, status, score, _assessment(network, reach), samples)
    found.history, found.calls = History(outcome.solution), len(target.x)
    return found


def _assessment(network: Network, reach: float) -> Assessment:
    units = network.units
    zeros = np.zeros(units)
    root, band_root = np.zeros((2, 3 * units + 2, 1))
    # As if the offset alone were unsure, by so much that the usual band is ± the reach.
    band_root[3 * units] = reach / _USUAL_QUANTILE
    stderr = StandardErrors(zeros, zeros, zeros, 0.0, zeros, zeros, 0.0)
    return Assessment(Uncertainty(stderr, root, band_root, 0.0, math.inf), Verdict((), True))


def explain(outcome: Outcome, subject: str, complaint: Exception | None = None) -> str:
    """Why the function or the table could not be followed, and what to do."""
    flaw, demand, network = outcome.flaw, outcome.demand, outcome.solution.network
    assert flaw is not None and network.domain is not None
    if network.axis.scale == "linear":
        digits = 8 - math.floor(math.log10(np.ptp(network.domain) or 1.0))
        x = f"{round(float(flaw.x), digits):z.15g}"
    else:
        x = show_x(flaw.x)
    error = f"{outcome.error:.3g}"
    if demand.tolerance.rtol and demand.amount:
        error = f"{outcome.error / demand.amount:.3g} times that"
    return _REASONS[flaw.cause].format(
        subject=subject,
        x=x,
        error=flaw.error,
        tolerance=demand.tolerance,
        floor="" if demand.tolerance.tol else ", or give tol as well for the smallest values",
        said=f" ({complaint})" if complaint else " (NaN)",
        best=f"the best found is {error}, with {counted(network.units, 'unit')}",
    )
