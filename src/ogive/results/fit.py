"""The result of a fit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ogive.inference import bands
from ogive.inference.assessment import Assessment, assess
from ogive.inference.uncertainty import StandardErrors, root_at_zero
from ogive.model.arrays import Array, Rows
from ogive.network import Network
from ogive.solvers.samples import Samples
from ogive.solvers.status import Status
from ogive.solvers.task import Solution

_MOST_SNAPSHOTS = 100
_NONE: Rows = np.empty(0, np.intp)


class Score(NamedTuple):
    """How well a network meets the samples."""

    points: int  # Rows fitted.
    gaps: int  # Rows left out for a missing value.
    outliers: int
    rmse: float  # Of the residuals, without weights.
    max_error: float


class NoiseFound(str):
    """A kind of noise, such as "correlated", with its figures."""

    kind: str
    deviation: float  # The standard deviation of one observation, on average.
    correlation: float  # Of neighbours.
    is_given: bool


class History:
    """The loss after every step, and at most 100 snapshots of the network."""

    def __init__(self, solution: Solution) -> None:
        self._trace, self._to_network = solution.trace, solution.to_network

    def __len__(self) -> int:
        return len(self.loss)

    def __repr__(self) -> str:
        return f"<History of {len(self) - 1} steps, {len(self.steps)} snapshots>"

    @cached_property
    def loss(self) -> Array:
        """C = (1/2n)·Σ(f(xᵢ) − yᵢ)², at the start and after each step. Weighted if the fit is."""
        return np.concatenate([stretch.losses for stretch in self._trace])

    @cached_property
    def steps(self) -> Rows:
        """The index in `loss` of each snapshot."""
        ends = np.cumsum([len(stretch.losses) for stretch in self._trace]) - 1
        return np.asarray(ends[self._kept])

    @cached_property
    def networks(self) -> tuple[Network, ...]:
        """The snapshots."""
        points = (self._trace[index].point for index in self._kept)
        return tuple(Network.of(self._to_network(point)) for point in points)

    @property
    def _kept(self) -> Rows:
        count = len(self._trace)
        return np.linspace(0, count - 1, min(count, _MOST_SNAPSHOTS)).round().astype(np.intp)


@dataclass(eq=False, repr=False)
class FitResult:
    """The numbers of a fit. `ogive.Fit` adds its words, its picture and its file."""

    network: Network
    status: Status  # Why the solver stopped; `status.reason` says it in words.
    score: Score
    _assessment: Assessment | Callable[[], Assessment]
    samples: Samples | None = None
    set_aside: Rows = field(default_factory=_NONE.copy)  # The outliers, counted among the samples.
    history: History | None = None  # A saved fit has none.

    def __post_init__(self) -> None:
        self.points, self.gaps, _, self.rmse, self.max_error = self.score

    @classmethod
    def of(cls, solution: Solution, assess: Callable[[Any], Assessment] = assess) -> Self:
        samples, network = solution.task.samples, Network.of(solution.network)
        error = network.at_u(samples.u)
        with np.errstate(over="ignore", invalid="ignore"):  # A diverged solver may leave any size.
            np.abs(np.subtract(error, samples.y, out=error), out=error)
            rmse = float(np.sqrt(error @ error / len(error)))
        gaps = 0 if samples.kept is None else len(samples.kept) - len(samples)
        set_aside = _NONE if solution.weights is None else np.flatnonzero(solution.weights == 0)
        score = Score(len(samples), gaps, len(set_aside), rmse, float(error.max()))
        assessment, history = partial(assess, solution), History(solution)
        return cls(network, solution.status, score, assessment, samples, set_aside, history)

    def __call__(self, x: ArrayLike) -> Array:
        return self.network(x)

    def __repr__(self) -> str:
        return f"<Fit units={self.network.units}, rmse={self.rmse:.3g}, status='{self.status}'>"

    @cached_property
    def residuals(self) -> Array:
        """y − f(x) for each row given, with NaN at gaps."""
        samples, residuals = self._kept_samples(), np.full(self.points + self.gaps, np.nan)
        rows = ... if samples.kept is None else samples.kept
        residuals[rows] = samples.y - self.network.at_u(samples.u)
        return residuals

    @property
    def outliers(self) -> Rows:
        """The rows, counted from 0, that `loss="robust"` has set aside."""
        kept = self._kept_samples().kept
        return self.set_aside if kept is None else np.flatnonzero(kept)[self.set_aside]

    def _kept_samples(self) -> Samples:
        if self.samples is None:
            raise ValueError("this fit was too long to be saved with its samples: use y - fit(x)")
        return self.samples

    @property
    def assessment(self) -> Assessment:
        found = self._assessment
        if not isinstance(found, Assessment):
            found = self._assessment = found()
        return found

    @cached_property
    def stderr(self) -> StandardErrors:
        """Linearised standard errors: `.midpoint`, `.width`, `.height`, `.offset`, `.weight`, …"""
        return bands.stderr_in_x(self.network, self.assessment.uncertainty)

    @cached_property
    def covariance(self) -> Array:
        """Of the weights, biases, heights and offset, in that order, and last of a fitted slope."""
        root = root_at_zero(self.assessment.uncertainty.root, bands.stated_origin(self.network))
        if not np.any(self.network.slope) and not np.any(self.stderr.slope):
            root = root[: -self.network.inputs]
        with np.errstate(all="ignore"):
            covariance = np.nan_to_num(root @ root.T, nan=np.inf, posinf=np.inf, neginf=np.inf)
        is_free = root.any(axis=1)
        return np.where(np.outer(is_free, is_free), covariance, 0.0)

    @cached_property
    def noise(self) -> NoiseFound:
        """The kind that was found or given, with `.deviation`, `.correlation` and `.is_given`."""
        uncertainty = self.assessment.uncertainty
        found = NoiseFound(uncertainty.law.kind)
        found.kind, found.is_given, found.correlation = uncertainty.law[:3]
        found.deviation = uncertainty.noise
        return found

    def midpoint_interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The ends of a confidence interval for each midpoint. On a log axis they stay above 0."""
        self.network.require_one_input("midpoint_interval")
        network, freedom = self.network, self.assessment.uncertainty.freedom
        errors = self.stderr.midpoint
        return bands.midpoint_interval(network.axis, network.midpoint, errors, freedom, level)

    def band(
        self, x: ArrayLike, level: float = 0.95, observation: bool = False
    ) -> tuple[Array, Array]:
        """The lower and upper ends of a confidence interval at each x.

        It holds the true curve or, with `observation`, a new measurement of average weight.
        """
        return bands.band(self.network, self.assessment.uncertainty, x, level, observation)

    def crossings(
        self, y: float | None = None, *, fraction: float | None = None, level: float = 0.95
    ) -> list[bands.Crossing]:
        """Each x within the data where the curve reaches y, as (x, lower, upper).

        With `fraction` in place of y, where it has made that share of its way from the left plateau
        to the right one: 0.1 gives EC10. The interval then allows for the plateaus' uncertainty.
        """
        return bands.crossings(self.network, self.assessment.uncertainty, y, fraction, level)
