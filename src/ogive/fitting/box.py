"""`approximate` for a function of several inputs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ogive.fitting.approximation import Approximation, ApproximationError
from ogive.fitting.result import Fit
from ogive.formulas.expression import parse
from ogive.inference import bands
from ogive.inference.assessment import Assessment
from ogive.inference.features import Direction
from ogive.inference.uncertainty import NoiseLaw, StandardErrors, Uncertainty
from ogive.inference.verdict import Verdict
from ogive.model.arrays import Array, as_count, finite_floats
from ogive.network import Network
from ogive.reports.several import inputs_in_words
from ogive.reports.summary import Summary, counted, written_out
from ogive.results.fit import Score
from ogive.solvers.box.grow import MOST_INPUTS, PASS, Growth, most_units
from ogive.solvers.box.survey import Survey, UndefinedError
from ogive.solvers.function.demand import Cause
from ogive.solvers.status import Status

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PROBES = 100_000
_KEPT_SAMPLES = 2000
_BAND = 1.4  # Times the largest error seen. Between the points tried it may be somewhat larger.
_OUT_OF_REACH = (
    "an error of {tolerance:.3g} is out of reach with a safe margin: the best found is "
    "{error:.3g}, at x = {x}, with {units}. The function may have a kink, a jump or noise there. "
    "Allow a larger error, or choose a smaller box."
)


class BoxApproximation(Approximation):
    """An `Approximation` of a function of several inputs."""

    def band(
        self, x: ArrayLike, level: float = 0.95, observation: bool = False
    ) -> tuple[Array, Array]:
        """The values ± somewhat more than `max_error`, at any level. Outside the box, infinity."""
        assert self.network.domain is not None
        bands.quantile(level, math.inf)  # Refuses a level that is no probability.
        (low, high), points = self.network.domain, self.network.points(x)
        is_outside = ((points < low) | (points > high)).any(axis=-1)
        values, reach = self.network(points), np.where(is_outside, np.inf, _BAND * self.max_error)
        return values - reach, values + reach

    def summary(self, direction: Direction = None) -> Summary:
        """The size, the largest error, the inputs with their Sobol indices, and the formula."""
        assert self.samples is not None
        extent, network = np.ptp(self.samples.y), self.network
        share = f" ({self.max_error / extent:.2g} of its range)" if extent > self.max_error else ""
        headline = (
            f"{counted(network.units, 'unit')} over a box of {network.inputs} inputs.\n"
            f"Largest error found against the function: {self.max_error:.3g}{share}."
        )
        return Summary.of([headline, *inputs_in_words(network), written_out(self), *self.warnings])

    def plot(
        self, ax: Any = None, *, xlabel: str | Sequence[str] = "x", ylabel: str = "y", **look: Any
    ) -> "Figure":
        """Draw it as any other fit with several inputs."""
        return Fit.plot(self, ax, xlabel=xlabel, ylabel=ylabel, **look)


def approximate_box(
    function: Callable[[Array], Any] | str,
    domain: ArrayLike,
    tol: float | None,
    units: int | None,
    probes: int | None,
) -> BoxApproximation:
    """An expression's variables are x1, x2 and so on."""
    box = _read_box(domain)
    if isinstance(function, str):
        expression = parse(function, [f"x{number + 1}" for number in range(len(box))])
        return approximate_box(lambda x: expression(*x.T), box, tol, units, probes)
    if units is not None and (units := as_count(units, "units")) > most_units(len(box)):
        raise ValueError(
            f"with {len(box)} inputs, units must be at most {most_units(len(box))}, not {units}"
        )
    if (probes := 0 if probes is None else as_count(probes, "probes", 2)) > _MOST_PROBES:
        raise ValueError(f"over a box, probes must be at most {_MOST_PROBES:,}, not {probes:,}")
    growth = Growth(Survey(function, box), tol, units, probes)
    try:
        growth.run()
    except UndefinedError as error:
        cause, what = (
            (Cause.UNDEFINED, "is undefined")
            if np.isnan(error.value)
            else (Cause.POLE, "overflows")
        )
        reason = f"the function {what} at x = {_shown(error.x)}. Choose a box without that."
        if not len(growth.survey):
            raise ValueError(reason) from None
        raise ApproximationError(reason, cause, _measured(growth).warned(reason)) from None
    found = _measured(growth)
    if found.max_error > PASS * growth.tolerance:
        worst = growth.survey.in_x(growth.survey.shares[growth.errors().argmax()])
        reason = _OUT_OF_REACH.format(
            tolerance=growth.tolerance,
            error=found.max_error,
            x=_shown(worst),
            units=counted(found.network.units, "unit"),
        )
        raise ApproximationError(reason, Cause.SIZE, found.warned(reason))
    return found


def _read_box(domain: ArrayLike) -> Array:
    box = finite_floats(domain, "domain")
    if box.shape[1:] != (2,) or not (box[:, 0] < box[:, 1]).all():
        raise ValueError(
            f"domain must be a (low, high) with low < high for each input, not {box.tolist()!r:.80}"
        )
    if not 2 <= len(box) <= MOST_INPUTS:
        advice = "give (low, high) for one" if len(box) < 2 else "give samples to ogive.fit"
        raise ValueError(f"a box has 2 to {MOST_INPUTS} inputs, not {len(box)}; {advice}")
    return box


def _shown(x: Array) -> str:
    return f"({', '.join(f'{each:.6g}' for each in x)})"


def _measured(growth: Growth) -> BoxApproximation:
    """The samples kept are the first, which are spread evenly, and the most telling others."""
    network, samples, errors = Network.of(growth.network), growth.survey.samples(), growth.errors()
    extremes = [errors.argmax(), samples.y.argmin(), samples.y.argmax()]
    kept = np.union1d(np.arange(min(len(samples), _KEPT_SAMPLES)), extremes)
    samples = replace(samples, u=samples.u[kept], y=samples.y[kept])
    rmse = float(np.sqrt(np.mean(errors**2)))
    root = np.zeros((sum(map(np.size, network.centred)), 1))
    zeros, law = np.zeros(network.units), NoiseLaw("none")
    stderr = StandardErrors(zeros, zeros, zeros, 0.0, 0 * network.weight, zeros, 0 * network.slope)
    uncertainty = Uncertainty(stderr, root, root, 0.0, math.inf, law, validation=rmse)
    score, assessment = (
        Score(len(kept), 0, 0, rmse, float(errors.max())),
        Assessment(uncertainty, Verdict((), True)),
    )
    found = BoxApproximation(network, Status.CONVERGED, score, assessment, samples)
    found.calls = len(growth.survey)
    return found
