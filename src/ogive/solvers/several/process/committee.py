"""Several kinds of process, averaged by how well each predicts rows that it has not seen."""

from collections.abc import Callable
from itertools import compress

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.several.design import Design
from ogive.solvers.several.process.posterior import Process
from ogive.solvers.several.process.prior import Family
from ogive.threads import each_in_threads

FAMILIES = [
    Family(has_singles=True, has_detail=True, warps_x=True, warps_y=True, level_margin=3.0),
    Family(has_singles=True, is_rough=True, warps_x=True),
    Family(level_margin=0.6),
]
_QUIET = 0.04  # An error at new rows, in standard deviations of y.
_SAY, _COARSE_SAY = 2, 1.5  # Powers like the next, for the dissent. A few levels mislead more.
_SHARPNESS = 4  # A rival with twice the error gets a sixteenth of the share.
_LEAST_SHARE = 0.08  # A smaller one is not worth its time.


class Committee:
    """All is in the design's y.

    `row_error` is the RMS error to expect at a new row, `between` what a grid's levels add to it
    between them, and `error` the two together. `noise` is the variance of an observation.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        processes = each_in_threads(lambda family: Process(design, family), FAMILIES)
        at_rows = np.array([design.rms(each.left_out) * each.optimism for each in processes])
        between = np.array([_between_levels(design, each.variance) for each in processes])
        errors = np.hypot(at_rows, between) + 1e-300
        shares = (errors.min() / errors) ** _SHARPNESS
        shares[shares < _LEAST_SHARE * shares.sum()] = 0.0
        shares /= shares.sum()
        says = (errors.min() / errors) ** (_COARSE_SAY if design.is_coarse.any() else _SAY)
        self._says = np.maximum(says - shares, 0.0)
        self._all, self._has_share, self.leader = processes, shares > 0, processes[shares.argmax()]
        self.processes = list(compress(processes, self._has_share))
        self.shares = shares[self._has_share]
        self.left_out = self.shares @ [each.left_out * each.optimism for each in self.processes]
        self.noise = float(self.shares @ [each.noise for each in self.processes])
        self.row_error = design.rms(self.left_out)
        self.between = _between_levels(
            design, lambda x: self.mean_and_variance(x)[1] + self.dissent(x)
        )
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
        return mean, variance + self.shares @ (means - mean) ** 2

    def dissent(self, x: Array) -> Array:
        """A further variance. A process may seem best by chance, so the outvoted keep a say."""
        means = np.array([each.mean(x) for each in self._all])
        return np.asarray(self._says @ (means - self.shares @ means[self._has_share]) ** 2)


def _between_levels(design: Design, variance_at: Callable[[Array], Array]) -> float:
    """The further error off a grid's levels, which no row left out can show."""
    if not design.is_gridded.any():
        return 0.0
    count = design.between.shape[1]
    variance = variance_at(np.hstack([design.between, design.x[:, :count]]))
    return float(np.sqrt(max(variance[:count].mean() - variance[count:].mean(), 0.0)))
