"""The verdict on a fit, as data. `ogive.reports.warnings` puts it into words."""

import enum
from typing import NamedTuple, Self

from ogive.solvers.status import FIRST_FAILURE, Status


class Concern(enum.StrEnum):
    """Something that can be wrong with a fit. Users' files hold the bits, so those never change."""

    NOT_CONVERGED = "not converged", 1
    TOO_FEW_UNITS = "too few units", 2
    CANCELLING = "units cancel", 4
    NARROW = "step too narrow", 8
    NO_PLATEAU = "plateau not reached", 16
    UNDETERMINED = "not determined", 32
    AT_BOUND = "bound reached", 64
    NO_DATA = "no data", 128
    TOO_FEW_POINTS = "too few points", 256
    BAD_VALUES = "bad values", 512
    LINEAR_AXIS = "linear axis", 1024
    # These concern only a function or a descent, so no array of bits holds them.
    OUT_OF_REACH = "out of reach"
    RATE_TOO_HIGH = "rate too high"
    RATE_TOO_LOW = "rate too low"
    STALLED = "stalled"

    bit: int

    def __new__(cls, code: str, bit: int = 0) -> Self:
        concern = str.__new__(cls, code)
        concern._value_, concern.bit = code, bit
        return concern


class Caveat(NamedTuple):
    """A concern about one fit."""

    code: Concern
    units: tuple[int, ...] = ()  # Those concerned, counted from 0.
    names: tuple[str, ...] = ()  # Of the parameters or inputs concerned.
    cause: str = ""  # Which one, if the concern has several.
    text: str = ""  # The wording, if that is settled already, as in a saved fit.


class Verdict(NamedTuple):
    """Whether to trust a fit."""

    caveats: tuple[Caveat, ...] = ()
    is_approximation: bool = False  # The curve is what counts: single units carry no meaning.
    unknown: frozenset[tuple[str, int]] = frozenset()  # Too uncertain to rely on, by name and unit.

    def naming(self, cause: str, name: str) -> Self:
        """The same, with a name in the caveats of this cause."""
        named = (
            each._replace(names=(name,)) if each.cause == cause else each for each in self.caveats
        )
        return self._replace(caveats=tuple(named))


def status_caveats(status: Status) -> list[Caveat]:
    if status in (Status.STEP_LIMIT, Status.DIVERGED):
        return [Caveat(Concern.NOT_CONVERGED, cause=status)]
    if status == Status.UNIT_LIMIT:
        return [Caveat(Concern.TOO_FEW_UNITS, cause=status)]
    return [Caveat(Concern(status), cause=status)] if status.code >= FIRST_FAILURE else []
