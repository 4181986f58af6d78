"""What every solver is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ogive.lazy import lazy
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import Curves
from ogive.solvers.driver import Trace
from ogive.solvers.noise import Residuals
from ogive.solvers.samples import Samples
from ogive.solvers.size import MOST_CHOSEN_UNITS
from ogive.solvers.status import Status


@dataclass(frozen=True, eq=False)
class Task:
    """A checked request for a fit."""

    samples: Samples
    units: int | None
    constraints: Constraints
    start: SigmoidSum | None = None
    max_units: int = MOST_CHOSEN_UNITS


class Guidance(NamedTuple):
    """What a network was fitted to, if the samples alone let it stray between them."""

    curves: Curves  # The samples, and the guide's values with small weights.
    deviation: float  # What a weight of 1 stands for, in scales of y.


@dataclass(frozen=True, eq=False)
class Solution:
    """A solver's course, which ends at the fit."""

    task: Task
    status: Status
    trace: Trace
    to_network: Callable[[Array], SigmoidSum]
    ridge: float | None = None
    """Set for a smoother: only baseline and heights were fitted, under ridge²·Σ height²."""
    guidance: Guidance | None = None
    turned: "Solution | None" = None
    """The same curve as it was fitted, if that was with one unit of the opposite weight."""
    rate: float | None = None
    """Of gradient descent or Adam."""
    curves: Curves | None = None
    """The samples under their final weights, if the solver has them at hand."""

    @lazy
    def network(self) -> SigmoidSum:
        return self.to_network(self.trace[-1].point)

    def residuals(self) -> Residuals:
        parameters = self.task.constraints.free_count(self.network.units)
        return self.task.samples.residuals(self.network, parameters)

    @lazy
    def weights(self) -> Array | None:
        """The root weight that the noise gives each sample at this fit. An outlier has none."""
        return self.task.samples.noise.weights(self.residuals)
