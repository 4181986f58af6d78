"""The result of a fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ogive.inference import bands
from ogive.inference.assessment import Assessment, assess
from ogive.inference.crossings import (
    Crossing,
    interval,
    level_to_reach,
    read_goal,
    unknowns,
    with_exact_ends,
)
from ogive.inference.features import Direction, Features, read_direction, read_features
from ogive.inference.linearised import Linearised
from ogive.inference.uncertainty import NoiseLaw, StandardErrors, root_at_zero
from ogive.lazy import lazy
from ogive.model.arrays import Array, Rows, as_floats, finite_floats
from ogive.model.sigmoid_sum import SigmoidSum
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

    @classmethod
    def of(cls, law: NoiseLaw, deviation: float) -> Self:
        found = cls(law.kind)
        found.kind, found.is_given, found.correlation = law[:3]
        found.deviation = deviation
        return found


class History:
    """The loss after every step, and at most 100 snapshots of the network."""

    def __init__(self, solution: Solution) -> None:
        self._trace, self._to_network = solution.trace, solution.to_network

    def __len__(self) -> int:
        return len(self.loss)

    def __repr__(self) -> str:
        return f"<History of {len(self) - 1} steps, {len(self.steps)} snapshots>"

    @lazy
    def loss(self) -> Array:
        """C = (1/2n)·Σ(f(xᵢ) − yᵢ)², at the start and after each step. Weighted if the fit is."""
        return np.concatenate([stretch.losses for stretch in self._trace])

    @lazy
    def steps(self) -> Rows:
        """The index in `loss` of each snapshot."""
        ends = np.cumsum([len(stretch.losses) for stretch in self._trace]) - 1
        return np.asarray(ends[self._kept])

    @lazy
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
        self.is_weighted = self.samples is not None and self.samples.noise.sigma is not None

    @classmethod
    def of(cls, solution: Solution, assess: Callable[[Any], Assessment] = assess) -> Self:
        samples, assessment = solution.task.samples, partial(assess, solution)
        found = cls.on(samples, solution.network, solution.status, solution.weights, assessment)
        found.history = History(solution)
        return found

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")  # A diverged solver may leave any size.
    def on(
        cls,
        samples: Samples,
        network: SigmoidSum,
        status: Status,
        weights: Array | None,
        assessment: Callable[[], Assessment],
    ) -> Self:
        """Score a network on its samples. Those of no weight have been set aside."""
        error = network.at_u(samples.u)
        np.abs(np.subtract(error, samples.y, out=error), out=error)
        rmse = math.sqrt(np.vdot(error, error) / len(error))
        gaps = 0 if samples.kept is None else len(samples.kept) - len(samples)
        set_aside = _NONE if weights is None else np.flatnonzero(weights == 0)
        score = Score(len(samples), gaps, len(set_aside), rmse, error.item(error.argmax()))
        return cls(Network.of(network), status, score, assessment, samples, set_aside)

    def __call__(self, x: ArrayLike) -> Array:
        return self.network(x)

    def __repr__(self) -> str:
        return f"<Fit units={self.network.units}, rmse={self.rmse:.3g}, status='{self.status}'>"

    @lazy
    def residuals(self) -> Array:
        """y − f(x) for each row given, with NaN at gaps."""
        samples, residuals = self.require_samples(), np.full(self.points + self.gaps, np.nan)
        rows = ... if samples.kept is None else samples.kept
        residuals[rows] = samples.y - self.network.at_u(samples.u)
        return residuals

    @property
    def outliers(self) -> Rows:
        """The rows, counted from 0, that `loss="robust"` has set aside."""
        kept = self.require_samples().kept
        return self.set_aside if kept is None else np.flatnonzero(kept)[self.set_aside]

    def require_samples(self) -> Samples:
        if self.samples is None:
            raise ValueError("this fit was saved without its samples; save it with samples=True")
        return self.samples

    @property
    def assessment(self) -> Assessment:
        found = self._assessment
        if not isinstance(found, Assessment):
            found = self._assessment = found()
        return found

    @lazy
    def stderr(self) -> StandardErrors:
        """Linearised standard errors: `.midpoint`, `.width`, `.height`, `.offset`, `.weight`, …"""
        return bands.stderr_in_x(self.network, self.assessment.errors)

    @lazy
    def covariance(self) -> Array:
        """Of the weights, biases, heights and offset, in that order, and last of a fitted slope."""
        root = root_at_zero(self.assessment.errors.root, bands.stated_origin(self.network))
        if not np.any(self.network.slope) and not np.any(self.stderr.slope):
            root = root[: -self.network.inputs]
        with np.errstate(all="ignore"):
            covariance = np.nan_to_num(root @ root.T, nan=np.inf, posinf=np.inf, neginf=np.inf)
        is_free = root.any(axis=1)
        return np.where(np.outer(is_free, is_free), covariance, 0.0)

    @lazy
    def noise(self) -> NoiseFound:
        """The kind that was found or given, with `.deviation`, `.correlation` and `.is_given`."""
        uncertainty = self.assessment.uncertainty
        return NoiseFound.of(uncertainty.law, uncertainty.noise)

    @property
    def validation_rmse(self) -> float:
        """The RMS error to expect at new points of the domain, noise included.

        With several inputs it comes from rows that were left out, and from the doubt between a
        grid's levels. With one, it is the noise and the band's standard error together.
        """
        network, uncertainty = self.network, self.assessment.uncertainty
        if network.inputs > 1:
            return uncertainty.validation
        low, high = network.axis.to_u(np.array(network.domain))
        u = np.linspace(low if uncertainty.least_dose is None else uncertainty.least_dose, high)
        errors = np.hypot(bands.curve_stderr(network, uncertainty, u), uncertainty.noise)
        return float(np.sqrt(np.mean(errors**2)))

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
    ) -> list[Crossing]:
        """Each x within the data where the curve reaches y, as (x, lower, upper).

        With `fraction` in place of y, where it has made that share of its way from the left plateau
        to the right one: 0.1 gives EC10. The interval then allows for the plateaus' uncertainty.
        """
        from ogive.model.roots import solve  # SciPy's optimisers are slow to import.

        fit, target = level_to_reach(self.linearised("crossings"), read_goal(y, fraction))
        if np.isnan(target.value):
            raise ValueError(
                "the curve rises and falls again, so a share of its change has no meaning; "
                "read its features, or ask where it crosses a value of y"
            )
        axis, (_, _, height, _, slope) = self.network.axis, fit.parameters
        curve = self.network.centred._replace(slope=slope.item())
        network = self.network.on_axis(axis, curve, self.network.domain)
        x = solve(network, target.value.item()) if height.any() or slope else axis.to_x([])
        roots = np.tile(axis.to_u(x)[:, None], (2, 1, 1))
        return list(map(Crossing, x, *axis.to_x(interval(fit, target, roots, level)[..., 0])))

    def features(self, level: float = 0.95, direction: Direction = None) -> Features:
        """What the curve's main change is like: its largest rise or fall, within the data.

        Each of `start`, `peak`, `x_half`, `rate`, `x_rate`, `x_lag`, `x_bend` and `area` is a
        (value, lower, upper). `direction` is "rise" or "fall", to describe the largest of those.
        """
        found = read_features(self.linearised("features"), level, read_direction(direction))
        return Features.of(found[..., 0], self.network.axis)

    def invert(self, y: ArrayLike, readings: ArrayLike = 1, level: float = 0.95) -> Crossing:
        """Read unknowns off a standard curve: (x, lower, upper), each in the shape of y.

        Each y is the mean of `readings` new measurements, whose noise counts. Where the curve does
        not reach y within the data, x is NaN, and the interval runs from their end to the axis's.
        """
        fit, y, counts = (
            self.linearised("invert"),
            as_floats(y, "y"),
            finite_floats(readings, "readings"),
        )
        if (counts < 1).any() or counts.shape not in ((), y.shape):
            raise ValueError(
                f"readings must be 1 or more, once or for each y, not {readings!r:.40}"
            )
        law = self.assessment.uncertainty.law
        # An instrument gives few digits, so a long list of readings has few distinct ones.
        pairs, which = np.unique(y + 1j * counts, return_inverse=True)
        noise = fit.noise[0] / np.sqrt(pairs.imag[:, None])
        found = unknowns(fit, pairs.real, noise, law.deviation_with_sigma, level)[:, which.ravel()]
        exact = with_exact_ends(
            Crossing(*self.network.axis.to_x(found)), np.array([self.network.domain])
        )
        return Crossing(*(each.reshape(y.shape)[()] for each in exact))

    def linearised(self, purpose: str) -> Linearised:
        self.network.require_one_input(purpose)
        return Linearised.of(self.network, self.assessment.uncertainty)
