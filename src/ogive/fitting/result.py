"""The result of a fit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ogive.analysis.trust import bands
from ogive.analysis.trust.assessment import Assessment, assess
from ogive.analysis.trust.uncertainty import StandardErrors
from ogive.model.arrays import Array
from ogive.model.network import Network
from ogive.solvers.driver import History, Status
from ogive.solvers.samples import Samples
from ogive.solvers.solution import Solution, Task

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ogive.fitting.summary import Summary


class Score(NamedTuple):
    """How well a network meets the samples."""

    points: int
    gaps: int
    outliers: int
    rmse: float
    max_error: float


class Fit:
    """A fitted network, with its errors, its uncertainty and a verdict. Call it like a function.

    The statistics are worked out when they are first asked for.
    """

    def __init__(
        self,
        network: Network,
        status: Status,
        score: Score,
        assessment: Assessment | Callable[[], Assessment],
        samples: Samples | None = None,
        history: History | None = None,
    ) -> None:
        self.network = network
        self.status = status
        """Why the solver stopped; `status.reason` says it in words."""
        self.score = score
        self.samples = samples
        self.history = history
        """The loss after each step, and snapshots of the network. A saved fit has none."""
        self._assessment = assessment

    @classmethod
    def of(
        cls, task: Task, solution: Solution, assess: Callable[[Task, Any], Assessment] = assess
    ) -> Self:
        samples, network = task.samples, solution.network
        error = network.at_u(samples.u)
        with np.errstate(over="ignore", invalid="ignore"):  # A diverged solver may leave any size.
            np.abs(np.subtract(error, samples.y, out=error), out=error)
            rmse = float(np.sqrt(error @ error / len(error)))
        gaps = 0 if samples.kept is None else len(samples.kept) - len(samples)
        if solution.trust is not None:
            samples = replace(samples, outliers=np.flatnonzero(solution.trust == 0))
        score = Score(len(samples), gaps, len(samples.outliers), rmse, float(error.max()))
        return cls(
            network,
            solution.status,
            score,
            partial(assess, task, solution),
            samples,
            solution.history,
        )

    def __call__(self, x: ArrayLike) -> Array:
        return self.network(x)

    def __repr__(self) -> str:
        return f"<Fit units={self.network.units}, rmse={self.rmse:.3g}, status='{self.status}'>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @property
    def rmse(self) -> float:
        """The root mean square of the residuals, without weights."""
        return self.score.rmse

    @property
    def max_error(self) -> float:
        """The largest residual in size."""
        return self.score.max_error

    @property
    def points(self) -> int:
        """The number of rows fitted."""
        return self.score.points

    @property
    def gaps(self) -> int:
        """The number of rows left out for a missing value."""
        return self.score.gaps

    @cached_property
    def residuals(self) -> Array:
        """y − f(x) for each row given, with NaN at gaps."""
        samples, residuals = self._kept_samples(), np.full(self.points + self.gaps, np.nan)
        residuals[... if samples.kept is None else samples.kept] = samples.y - self.network.at_u(
            samples.u
        )
        return residuals

    @property
    def outliers(self) -> NDArray[np.intp]:
        """The rows, counted from 0, that `loss="robust"` has set aside."""
        samples = self._kept_samples()
        return (
            samples.outliers
            if samples.kept is None
            else np.flatnonzero(samples.kept)[samples.outliers]
        )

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

    @property
    def warnings(self) -> list[str]:
        """What is wrong with the fit, and what to do about it. Empty for a good fit."""
        return list(self.assessment.verdict.warnings)

    @cached_property
    def stderr(self) -> StandardErrors:
        """Linearised standard errors: `.midpoint`, `.width`, `.height`, `.offset`, `.weight`, …"""
        return bands.stderr_in_x(self.network, self.assessment.uncertainty)

    @cached_property
    def covariance(self) -> Array:
        """Of the weights, biases, heights and offset, in that order, and last of a fitted slope."""
        root = bands.root_in_x(self.network, self.assessment.uncertainty.root)
        if not np.any(self.network.slope) and not np.any(self.stderr.slope):
            root = root[: -self.network.inputs]
        with np.errstate(all="ignore"):
            covariance = np.nan_to_num(root @ root.T, nan=np.inf, posinf=np.inf, neginf=-np.inf)
        is_free = root.any(axis=1)
        return np.where(np.outer(is_free, is_free), covariance, 0.0)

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

    def summary(self) -> "Summary":
        """The units with their errors, the formula and the verdict: text that notebooks lay out."""
        from ogive.fitting.summary import summarise

        return summarise(self)

    def plot(
        self, ax: Any = None, *, xlabel: str | Sequence[str] = "x", ylabel: str = "y"
    ) -> "Figure":
        """Draw the data, the curve with its band, the single units and the residuals.

        `ax` is a Matplotlib Axes for the curve alone, or a pair for the curve and the residuals.

        With several inputs, draw predicted against measured, and each input's effect. `xlabel` is
        then a name for each input, and `ax` one Axes, or one more for each input.
        """
        from ogive.pictures.effects import draw_effects
        from ogive.pictures.fit import draw_fit

        if self.network.inputs > 1:
            return draw_effects(self.network, self.samples, ax, xlabel, ylabel)
        label = xlabel if isinstance(xlabel, str) else ", ".join(xlabel)
        return draw_fit(self.network, self.samples, self.assessment, ax, label, ylabel)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a JSON file that `ogive.load` reads back. It holds up to 10,000 samples too."""
        from ogive.fitting.saving import save_fit

        save_fit(self, path)
