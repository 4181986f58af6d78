"""The checks' findings in words, each with what to do."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ogive.analysis.trust.checks import Concern, Findings, Flags
from ogive.solvers.driver import Status

_UNIT_ADVICE = {
    Concern.CANCELLING: "the heights of {units} nearly cancel. Trust the curve, not these units; "
    "for steps that can be read, try monotone, bounds on height or fewer units.",
    Concern.NARROW: "the step of {units} is narrower than the sampling, so the data only bound its "
    "width. Sample more densely there, or fix the width.",
    Concern.NO_PLATEAU: "the data do not show that {units} levels off, so they do not fix its "
    "height. Measure further out, or fix the height or the offset.",
    Concern.UNDETERMINED: "the data do not fix the {parameters} of {units}. "
    "Use fewer units, fix what you know, or measure more.",
}
_NOT_CONVERGED = {
    Status.STEP_LIMIT: "the solver ran out of steps before the error had settled. "
    "To go on, fit again with this result as the start.",
    Status.DIVERGED: "the solver diverged, and this is its last finite state. Lower the rate.",
}
_TOO_FEW = (
    "the residuals have structure, so the error bars are too small. "
    "Try more units or linear=True, and look at the plot: the noise may be correlated."
)


class Verdict(NamedTuple):
    """Whether to trust a fit."""

    warnings: tuple[str, ...]
    is_approximation: bool
    """The curve is what counts: single units carry no meaning."""
    unknown: dict[str, list[bool]]
    """For each parameter, where words must stand in for a number."""


def warning(concern: Concern, text: str) -> str:
    return f"{concern.capitalize()}: {text}"


def status_warnings(status: Status) -> list[str]:
    return (
        [warning(Concern.NOT_CONVERGED, _NOT_CONVERGED[status])] if status in _NOT_CONVERGED else []
    )


def verdict(findings: Findings, status: Status, is_smoother: bool) -> Verdict:
    """The verdict on one curve."""
    is_approximation = bool(findings.is_approximation) or is_smoother
    is_good_enough = bool(findings.is_approximation) and status == Status.STEP_LIMIT
    warnings = [] if is_good_enough else status_warnings(status)
    unknown = {name: np.atleast_1d(flags).tolist() for name, flags in findings.unknown.items()}
    if warnings:  # The other checks speak of a minimum.
        return Verdict(tuple(warnings), is_approximation, unknown)
    if findings.has_structure:
        warnings.append(warning(Concern.TOO_FEW_UNITS, _TOO_FEW))
    for concern, flags in findings.units.items():
        if flags.any() and not is_smoother:
            names = [
                name
                for name in ("midpoint", "width", "height")
                if findings.unknown[name][flags].any()
            ]
            text = _UNIT_ADVICE[concern].format(units=_units(flags), parameters=_listed(names))
            warnings.append(warning(concern, _plural(text) if flags.sum() > 1 else text))
    for name, flags in findings.at_bound.items():
        if flags.any():
            what = name if name in ("offset", "slope") else f"{name} of {_units(flags)}"
            text = f"the {what} is at its bound, where error bars do not hold. Widen it, or fix it."
            warnings.append(warning(Concern.AT_BOUND, text))
    return Verdict(tuple(warnings), is_approximation, unknown)


def _units(flags: Flags) -> str:
    numbers = np.flatnonzero(flags) + 1
    return f"unit{'s' * (len(numbers) > 1)} {_listed(map(str, numbers))}"


def _listed(words: Iterable[str]) -> str:
    *others, last = list(words) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _plural(text: str) -> str:
    return text.replace("levels off", "level off").replace(" its ", " their ")
