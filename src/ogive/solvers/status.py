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
    UNIT_LIMIT = "unit limit"
    NO_DATA = "no data"
    TOO_FEW_POINTS = "too few points"
    BAD_VALUES = "bad values"
    RATE_TOO_HIGH = "rate too high"
    RATE_TOO_LOW = "rate too low"
    STALLED = "stalled"

    @functools.cached_property
    def code(self) -> int:
        """What stands for the status in kernels and arrays."""
        return STATUSES.index(self)

    @property
    def reason(self) -> str:
        return _REASONS[self]


STATUSES = list(Status)
FIRST_FAILURE = Status.NO_DATA.code
"""From this code on, there is no fit to rely on."""

_REASONS = {
    Status.STEP_LIMIT: "the steps ran out before the error had settled",
    Status.CONVERGED: "further steps gain next to nothing",
    Status.EXACT: "the error is down to the rounding of the numbers",
    Status.PRECISE: "the error is under a millionth of the range, and now falls only slowly",
    Status.DIVERGED: "the rate is so high that the error grew without bound",
    Status.FLAT: "the data show no change",
    Status.UNIT_LIMIT: "the curve needs more units than max_units allows",
    Status.NO_DATA: "every point of this curve is missing",
    Status.TOO_FEW_POINTS: "this curve has too few points, or too few different x, to tell a "
    "shape from noise. Measure more, or fix what you know",
    Status.BAD_VALUES: "this curve has a value that is infinite or out of range, a sigma that "
    "is not positive, or a count that its trials rule out. Mark a missing value with NaN",
    Status.RATE_TOO_HIGH: "at this rate the steps overshoot",
    Status.RATE_TOO_LOW: "at this rate the steps have got nowhere",
    Status.STALLED: "the loss has all but stopped falling, short of a good fit",
}
