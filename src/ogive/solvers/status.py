"""Why a fit has ended."""

import enum
import functools

RUNNING, CONVERGED, EXACT, PRECISE, DIVERGED = range(5)  # The first codes, for the kernels.


class Status(enum.StrEnum):
    """Why a solver stopped or, for one of many curves, had nothing to do."""

    STEP_LIMIT = "step limit"
    CONVERGED = "converged"
    EXACT = "exact"
    PRECISE = "precise"
    DIVERGED = "diverged"
    FLAT = "flat"
    NO_DATA = "no data"
    TOO_FEW_POINTS = "too few points"
    BAD_VALUES = "bad values"

    @functools.cached_property
    def code(self) -> int:
        """What stands for the status in kernels and arrays."""
        return STATUSES.index(self)

    @property
    def reason(self) -> str:
        return _REASONS[self]


STATUSES = list(Status)
FIRST_FAILURE = Status.NO_DATA.code
"""From this code on, a curve has no fit."""

_REASONS = {
    Status.STEP_LIMIT: "the steps ran out before the error had settled",
    Status.CONVERGED: "further steps gain next to nothing",
    Status.EXACT: "the error is down to the rounding of the numbers",
    Status.PRECISE: "the error is under a millionth of the range, and now falls only slowly",
    Status.DIVERGED: "the error grew without bound",
    Status.FLAT: "the data show no change",
    Status.NO_DATA: "every point of this curve is missing",
    Status.TOO_FEW_POINTS: "this curve has fewer points than free parameters, or only one x. "
    "Use fewer units",
    Status.BAD_VALUES: "this curve has a value that is infinite or out of range, or a sigma that "
    "is not positive. Mark a missing value with NaN",
}
