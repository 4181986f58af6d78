"""What every solver hands back."""

from dataclasses import dataclass

from ogive.model.arrays import Array
from ogive.model.network import Network
from ogive.solvers.constraints import Constraints
from ogive.solvers.driver import History, Status
from ogive.solvers.samples import Samples


@dataclass(frozen=True, eq=False)
class Task:
    """A checked request for a fit."""

    samples: Samples
    units: int | None
    constraints: Constraints
    start: Network | None = None
    robust: bool = False
    absolute_sigma: bool = False


@dataclass(frozen=True, eq=False)
class Solution:
    """A network, and what the statistics must know of how it was found."""

    network: Network
    status: Status
    history: History
    trust: Array | None = None
    """A robust fit's root weight for each sample, from 1 down to 0 for an outlier."""
    ridge: float | None = None
    """Set for a smoother: only baseline and heights were fitted, under ridge²·Σ height²."""
