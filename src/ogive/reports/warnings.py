"""Caveats in words, each with what to do."""

from collections.abc import Iterable
from typing import Any, Self

from ogive.inference.verdict import Caveat, Concern
from ogive.solvers.status import FIRST_FAILURE, STATUSES, Status

_ADVICE: dict[tuple[Concern, str], str] = {
    **{(Concern(each), each): f"{each.reason}." for each in STATUSES[FIRST_FAILURE:]},
    (Concern.NOT_CONVERGED, Status.STEP_LIMIT): "the solver ran out of steps before the error had "
    "settled. To go on, fit again with this result as the start.",
    (Concern.NOT_CONVERGED, "groups"): "the shared values were still moving when the steps ran "
    "out. Leave out groups that show no change, or share less.",
    (Concern.NOT_CONVERGED, Status.DIVERGED): "at rate {names} the solver diverged, and this is "
    "its last finite state. Lower the rate.",
    (Concern.RATE_TOO_HIGH, Status.RATE_TOO_HIGH): "at rate {names} the steps overshoot, so the "
    "loss spiked or keeps swinging, or units were thrown flat. Lower the rate, say to a tenth.",
    (Concern.RATE_TOO_LOW, Status.RATE_TOO_LOW): "at rate {names} the network is still no better "
    "than a constant. Raise the rate or the steps, with x and y scaled to about ±1.",
    (Concern.STALLED, Status.STALLED): "the loss has all but stopped falling, and a part of the "
    "shape is still missed. Try more steps, more units, another start or another solver.",
    (Concern.TOO_FEW_UNITS, ""): "the residuals have structure, so the curve misses a part "
    "of the shape, or the noise drifts. Try more units or linear=True, and look at the plot.",
    (Concern.TOO_FEW_UNITS, Status.UNIT_LIMIT): "the curve needs more than max_units allows. "
    "Raise that, or leave it out.",
    (Concern.LINEAR_AXIS, ""): "x looks like a dilution series, whose steps show on a logarithmic "
    'axis. Use xscale="log" (--xscale log).',
    (Concern.TOO_FEW_UNITS, "inputs"): "neighbours have like residuals. Try more units, or leave "
    "their number open.",
    (Concern.CANCELLING, ""): "the heights of {units} nearly cancel. Trust the curve, not these "
    "units; for steps that can be read, try monotone, bounds on height or fewer units.",
    (Concern.NARROW, ""): "the step of {units} is narrower than the sampling, so the data only "
    "bound {its} width. Sample more densely there, or fix the width.",
    (Concern.NO_PLATEAU, ""): "the data do not show that {units} level{s} off, so they do not fix "
    "{its} height. Measure further out, or fix the height or the offset.",
    (Concern.UNDETERMINED, ""): "the data do not fix the {names} of {units}. "
    "Use fewer units, fix what you know, or measure more.",
    (Concern.UNDETERMINED, "few points"): "there are too few points to tell signal from noise. "
    "Measure more.",
    (Concern.UNDETERMINED, "no trend"): "nothing stands out from the noise, so weight decay has "
    'flattened the units. Measure more or, if the points are exact, set noise="none".',
    (Concern.UNDETERMINED, "constant input"): "input {names} has one value throughout, so the fit "
    "ignores it.",
    (Concern.UNDETERMINED, "sweeps"): "inputs {names} were varied one at a time, so the fit cannot "
    "know how they interact, and its error and bands hold a guess at that. Vary them together.",
    (Concern.AT_BOUND, ""): "the {names}{of_units} is at its bound, where error bars do not hold. "
    "Widen it, or fix it.",
}


class FitWarning(str):
    """A sentence for people. Programs read its `code`, and the `units` concerned, from 0."""

    code: Concern
    units: tuple[int, ...]

    @classmethod
    def of(cls, caveat: Caveat) -> Self:
        warning = cls(caveat.text or _sentence(caveat))
        warning.code, warning.units = caveat.code, caveat.units
        return warning


def in_words(caveats: Iterable[Caveat]) -> list[FitWarning]:
    return list(map(FitWarning.of, caveats))


def _sentence(caveat: Caveat) -> str:
    is_plural = len(caveat.units) > 1
    units = f"unit{'s' * is_plural} {listed(unit + 1 for unit in caveat.units)}"
    advice = _ADVICE[caveat.code, caveat.cause].format(
        units=units,
        of_units=f" of {units}" if caveat.units else "",
        names=listed(caveat.names),
        its="their" if is_plural else "its",
        s="" if is_plural else "s",
    )
    return f"{caveat.code.capitalize()}: {advice}"


def listed(words: Iterable[Any]) -> str:
    *others, last = list(map(str, words)) or [""]
    return f"{', '.join(others)} and {last}" if others else last
