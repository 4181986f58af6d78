"""Several kinds of process, averaged by how well each predicts rows that it has not seen."""

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.several.design import Design
from ogive.solvers.several.process.posterior import Process
from ogive.solvers.several.process.prior import Family
from ogive.threads import each_in_threads

FAMILIES = [
    Family(has_singles=True, has_detail=True, warps_x=True, warps_y=True),
    Family(has_singles=True, is_rough=True, warps_x=True),
    Family(),
]
_QUIET = 0.04  # An error at new rows, in standard deviations of y.
_PLAIN_SAY = 0.02  # A warp can fit a few levels by chance, so the plain process adds some doubt.
_SHARPNESS = 4  # A rival with twice the error gets a sixteenth of the say.
_LEAST_SHARE = 0.08  # A smaller one is not worth its time.


def shares_by_error(errors: Array) -> Array:
    """The weights of rival predictions in their mean."""
    shares = ((errors.min() + 1e-300) / (errors + 1e-300)) ** _SHARPNESS
    shares[shares < _LEAST_SHARE * shares.sum()] = 0.0
    return np.asarray(shares / shares.sum())


class Committee:
    """All is in the design's y.

    `row_error` is the RMS error to expect at a new row, `between` what a grid's levels add to it
    between them, and `error` the two together. `noise` is the variance of an observation.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        processes = each_in_threads(lambda family: Process(design, family), FAMILIES)
        at_rows = np.array([design.rms(each.left_out) * each.optimism for each in processes])
        between = np.array([_between_levels(each, design) for each in processes])
        shares = shares_by_error(np.hypot(at_rows, between))
        self.processes = [each for each, share in zip(processes, shares, strict=True) if share]
        self.shares, self.leader = shares[shares > 0], processes[shares.argmax()]
        self._plain = processes[-1] if design.is_coarse.any() and not shares[-1] else None
        self.left_out = self.shares @ [each.left_out * each.optimism for each in self.processes]
        self.noise = float(self.shares @ [each.noise for each in self.processes])
        self.row_error = design.rms(self.left_out)
        self.between = _between_levels(self, design)
        self.error = float(np.hypot(self.row_error, self.between))

    @property
    def is_quiet(self) -> bool:
        """Whether a network needs high precision: the error is small, or said to be none."""
        return self.design.noise == 0 or self.row_error < _QUIET * float(self.design.y.std())

    def mean(self, x: Array) -> Array:
        return np.asarray(self.shares @ [each.mean(x) for each in self.processes])

    def mean_and_variance(self, x: Array) -> tuple[Array, Array]:
        """The leader's variance stands for all. Their disagreement adds to it."""
        lead, variance = self.leader.mean_and_variance(x)
        means = np.array([lead if each is self.leader else each.mean(x) for each in self.processes])
        mean = self.shares @ means
        if self._plain is not None:
            variance += _PLAIN_SAY * (self._plain.mean(x) - mean) ** 2
        return mean, variance + self.shares @ (means - mean) ** 2


def _between_levels(model: Process | Committee, design: Design) -> float:
    """The further error off a grid's levels, which no row left out can show."""
    if not design.is_gridded.any():
        return 0.0
    count = design.between.shape[1]
    variance = model.mean_and_variance(np.hstack([design.between, design.x[:, :count]]))[1]
    return float(np.sqrt(max(variance[:count].mean() - variance[count:].mean(), 0.0)))
