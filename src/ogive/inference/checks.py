"""The checks behind a verdict, on a block of fits of one size."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ogive.inference.evidence import NOISY, Evidence
from ogive.inference.verdict import Caveat, Concern, Verdict, status_caveats
from ogive.model.arrays import Array, Flags, Rows
from ogive.model.axis import Axis
from ogive.model.calculus import sigmoid_derivative
from ogive.solvers.constraints import PARAMETERS, UNIT_PARAMETERS
from ogive.solvers.layout import Layout
from ogive.solvers.scatter import SIGNIFICANT, serial_correlation
from ogive.solvers.signs import lack_of_fit
from ogive.solvers.status import STATUSES, Status

# The units of a fit are no steps of their own if its error, in ranges of y, is below the first
# figure and there are five of them, or below the second and there are three.
_PRECISE, _VERY_PRECISE = 1e-3, 1e-5
_CLEAR = 0.04  # With less error, the curve as a whole is beyond doubt.
_ROUNDINGS = 10  # Residuals within so many rounding errors have no meaningful structure.
_CANCELLING = 3.0  # A unit that changes by so many ranges of y is undone by another.
_NEAR_PLATEAU = 0.25  # The data show a plateau if they come within this share of the height.
_BLURRED, _BLURRED_ALONE, _UNKNOWN_WIDTH = 0.35, 0.15, 0.7  # Relative standard errors of a width.
_JUMP, _SPARSE = 8.0, 1.2  # A gap of so many widths holds the whole step, or much of it.
_LEVEL, _SLOPE = 1.5, 3.5  # In widths from a midpoint: where a plateau begins, and a slope ends.
_SHOWN, _TALL = 3, 6.0  # So many places show either, if the step is so many noises high.
_BY_CHANCE = 16.0  # The best of many places for a step explains up to so many variances of noise.
_AS_GOOD = 9.0  # A rival curve within so many variances fits about as well.
_PRESENT = 2.5  # A height within so many standard errors of 0 may be none.
_UNKNOWN_PLACE = 0.25  # The standard error of a midpoint, as a share of the span of the data.
# In log(x): the least span and mean step of a dilution series, and its greatest step over the mean.
_SERIES, _DILUTION, _UNEVEN = 3.4, 0.33, 2.5
_AT_BOUND = 1e-9  # Relative. The solver's scaling rounds a value that rests on a bound.

_STEP = ("midpoint", "width", "height")
_dot = partial(np.einsum, "ij,ij->i")  # Unlike vecdot, it is quick with curves innermost.


class _Findings(NamedTuple):
    """Flags with a row for each curve, and a column for each unit or else just one."""

    is_approximation: Flags  # A good curve, whose many units mean nothing on their own.
    concerns: dict[Concern, Flags]
    unknown: dict[str, Flags]  # By parameter: too uncertain to be given as a number.
    at_bound: dict[str, Flags]


@np.errstate(all="ignore")
def verdicts(
    evidence: Evidence, code: Rows, axis: Axis, is_smoother: bool = False
) -> tuple[list[Verdict], Rows]:
    """The distinct verdicts, and which one each curve has."""
    findings = _check(evidence, axis)
    flags = np.hstack([findings[0], *(each for some in findings[1:] for each in some.values())])
    keys = np.column_stack([np.packbits(flags, axis=1), code.astype(np.uint8)])
    keys = np.ascontiguousarray(keys).view(f"S{keys.shape[1]}")[:, 0]
    # Most curves share one verdict, and need not be sorted.
    which, rare = np.zeros(len(keys), dtype=np.intp), np.flatnonzero(keys != keys[0])
    _, first, inverse = np.unique(keys[rare], return_index=True, return_inverse=True)
    which[rare] = inverse + 1
    rows = [0, *rare[first]]
    return [_verdict(findings, row, STATUSES[code[row]], is_smoother) for row in rows], which


def _verdict(findings: _Findings, row: int, status: Status, is_smoother: bool) -> Verdict:
    def units(flags: Flags) -> tuple[int, ...]:
        return tuple(unit for unit, flag in enumerate(flags[row].tolist()) if flag)

    is_approximation = findings.is_approximation[row].item()
    unknown = {(name, unit) for name, flags in findings.unknown.items() for unit in units(flags)}
    caveats = [] if is_approximation and status == Status.STEP_LIMIT else status_caveats(status)
    if not caveats:  # The other checks speak of a minimum.
        for concern, flags in findings.concerns.items():
            if concern in (Concern.TOO_FEW_UNITS, Concern.LINEAR_AXIS) and units(flags):
                caveats.append(Caveat(concern))
            elif (some := units(flags)) and not is_smoother:
                names = [name for name in _STEP if any((name, unit) in unknown for unit in some)]
                caveats.append(Caveat(concern, some, tuple(names)))
        for name, flags in findings.at_bound.items():
            if some := units(flags):
                caveats.append(Caveat(Concern.AT_BOUND, some * (name in UNIT_PARAMETERS), (name,)))
    return Verdict(tuple(caveats), is_approximation or is_smoother, frozenset(unknown))


def _check(evidence: Evidence, axis: Axis) -> _Findings:
    units, (concerns, unknown) = evidence.units, _check_units(evidence)
    error = np.sqrt(evidence.variance)
    has_structure = _has_structure(evidence) & (error > _ROUNDINGS * evidence.stats["rounding"])
    limit = _PRECISE if units >= 5 else _VERY_PRECISE if units >= 3 else 0.0
    is_precise = (error < limit) & (evidence.y_range[:, 0] > 0)
    tangled = np.any(list(concerns.values()), axis=0).sum(axis=1)
    is_approximation = is_precise & ((tangled > 0) | has_structure)
    if evidence.is_size_chosen and units >= 2:  # Each unit is needed, though not as a step.
        is_vague = np.any(list(concerns.values()), axis=0) & ~concerns[Concern.NARROW]
        is_approximation |= (is_vague & _overlaps(evidence)).any(axis=1) & (error < _CLEAR)
        is_approximation |= (2 * is_vague.sum(axis=1) > units) & (units >= 3)
    for name, flags in concerns.items():
        # A step between two samples shows in the curve itself, unless that is precise.
        is_moot = is_approximation & (is_precise | (name != Concern.NARROW))
        concerns[name] = flags & ~is_moot[:, None]
    has_structure &= ~is_precise & (error > _VERY_PRECISE)
    # Where drift was stated, or has won against further units, the errors allow for it.
    if evidence.is_size_chosen or evidence.laws["kind"][0] == "correlated":
        has_structure &= evidence.kind != "correlated"
    concerns = {Concern.TOO_FEW_UNITS: has_structure[:, None], **concerns}
    # The wrong axis causes those concerns, and their advice would lead astray.
    is_diluted = (_is_dilution_series(evidence, axis) & ~is_precise & (error > NOISY))[:, None]
    concerns = {name: flags & ~is_diluted for name, flags in concerns.items()}
    concerns[Concern.LINEAR_AXIS] = is_diluted
    return _Findings(is_approximation[:, None], concerns, unknown, _at_bound(evidence))


def _overlaps(evidence: Evidence) -> Flags:
    """Whether each unit shares its slope with another."""
    weight, bias, *_ = evidence.parameters
    midpoint, reach = -bias / weight, _SLOPE / abs(weight)
    distance = abs(midpoint[:, None] - midpoint[..., None])
    return np.asarray(np.sum(distance < reach[:, None] + reach[..., None], axis=-1) > 1)


def _is_dilution_series(evidence: Evidence, axis: Axis) -> Flags:
    """Whether a linear axis holds a few x that grow by a roughly constant, large factor."""
    stats, found = evidence.stats, np.zeros(len(evidence.u), dtype=bool)
    if axis.scale != "linear" or evidence.u.shape[1] < 4:
        return found
    zero = -stats["origin"] - axis.origin
    first, third, last = (evidence.u[:, place] - zero for place in (0, 2, -1))
    mean_step = (last - first) / (stats["places"] - 1)
    rows = np.flatnonzero((first >= -1e-12 * last) & (third - first < 1.5 * mean_step))
    x = evidence.u[rows] - zero[rows, None]
    steps = np.nan_to_num(np.diff(np.log(np.where(x > 1e-12 * x[:, -1:], x, np.nan))))
    total, count = steps.sum(axis=1), (steps > 0).sum(axis=1)
    is_even = steps.max(axis=1, initial=0) * count < _UNEVEN * total
    found[rows] = is_even & (count >= 3) & (total > np.maximum(_SERIES, _DILUTION * count))
    return found


def _check_units(evidence: Evidence) -> tuple[dict[Concern, Flags], dict[str, Flags]]:
    (weight, bias, height, _, _), stderr = evidence.parameters, evidence.stderr
    constraints, units, u = evidence.constraints, evidence.units, evidence.u[:, None]
    layout, free = Layout.of(constraints.terms, units), constraints.free(units)
    free_width, free_place, free_offset = free[layout.weights], free[layout.positions], free[0]
    midpoint, blur = -bias / weight, stderr.width * abs(weight)

    def risen(*places: Array) -> Array:
        """How far up its step each unit is at two places: the lower share, then the higher."""
        shares = sigmoid_derivative(weight * np.array(places) + bias, 0)
        return np.array([shares.min(axis=0), shares.max(axis=0)])

    def places(is_there: Flags) -> Rows:
        return np.asarray(np.sum(is_there & (evidence.root_weight[:, None] > 0), axis=-1))

    z = weight[..., None] * u + bias[..., None]
    first, last = u[..., 0], u[..., -1]  # Padding repeats the last place.
    lowest, highest = outer = risen(first, last)
    cancelling = abs(height) * (highest - lowest) > _CANCELLING * evidence.y_range
    cancelling &= units + constraints.linear > 1
    # If the width is in doubt, a single x cannot show a plateau: it may lie on a longer slope.
    inner = risen(_above(u, first), -_above(-u, -last))
    lowest, highest = np.where(blur > (_BLURRED_ALONE if units == 1 else _BLURRED), inner, outer)
    is_cut_off = (lowest > _NEAR_PLATEAU) & (free_offset or units > 1)
    is_cut_off |= highest < 1 - _NEAR_PLATEAU
    if units == 1 and (free_width & free_place & free_offset) and free[layout.baseline].sum() == 1:
        ends = np.sort([places(z < -_LEVEL), places(z > _LEVEL)], axis=0)
        is_shown = (ends[0] >= np.maximum(0.2 * places(z < np.inf), 2)) & (ends[1] >= _SHOWN)
        is_shown &= height**2 > _TALL**2 * evidence.variance[:, None]
        is_cut_off |= _a_bend_would_do(evidence)[:, None] & ~is_shown

    before, after = -_above(-u, -midpoint), _above(u, np.nextafter(midpoint, -np.inf))
    gap = (after - before) * abs(weight)
    on_slope = places(abs(z) < _SLOPE)
    is_blurred = blur > np.where(on_slope < 2, _BLURRED_ALONE, _BLURRED)
    narrow = (gap > _JUMP) | ((gap > _SPARSE) & (on_slope < _SHOWN) & is_blurred)
    narrow &= free_width & (before >= evidence.low) & (after < np.inf)

    chance = _BY_CHANCE * evidence.variance * (1 + 2 / np.maximum(evidence.freedom, 1))
    is_noise = (_explained(evidence) <= chance)[:, None]
    unknown = _unknown(evidence, narrow, is_noise)
    is_open = unknown["height"] | unknown["midpoint"] | (unknown["width"] & ~narrow)
    no_plateau = is_cut_off & free[layout.heights] & (free_width | free_place)
    no_plateau &= ~(cancelling | is_noise)
    concerns = {Concern.CANCELLING: cancelling, Concern.NARROW: narrow & ~unknown["height"]}
    concerns[Concern.NO_PLATEAU] = no_plateau
    concerns[Concern.UNDETERMINED] = is_open & ~cancelling & ~no_plateau
    return concerns, unknown


def _above(u: Array, level: Array) -> Array:
    """The least u that is greater than each level."""
    return np.asarray(np.where(u > level[..., None], u, np.inf).min(axis=-1))


def _explained(evidence: Evidence) -> Array:
    """The squares that the fit removes from those about the mean."""
    weight = np.square(evidence.root_weight * evidence.stats["scale"][:, None])
    y = np.asfortranarray(evidence.curves.y)
    y = (y - evidence.stats["least"][:, None]) / evidence.stats["scale"][:, None]
    y -= (np.einsum("ij,ij->i", weight, y) / weight.sum(axis=1))[:, None]
    return np.asarray(np.einsum("ij,ij,ij->i", weight, y, y) - evidence.squares)


def _unknown(evidence: Evidence, narrow: Flags, is_noise: Flags) -> dict[str, Flags]:
    stderr, (weight, _, height, _, _) = evidence.stderr, evidence.parameters
    is_absent = (stderr.height > 0) & (is_noise | ~(abs(height) > _PRESENT * stderr.height))
    is_lost = stderr.midpoint > _UNKNOWN_PLACE * (evidence.high - evidence.low)
    is_blurred = stderr.width * abs(weight) > _UNKNOWN_WIDTH
    return {
        "midpoint": (stderr.midpoint > 0) & (is_absent | (is_lost & ~narrow)),
        "width": (stderr.width > 0) & (is_absent | narrow | is_blurred),
        "height": is_absent,
        "offset": (stderr.offset[:, None] > evidence.y_range) & (evidence.y_range > 0),
    }


def _a_bend_would_do(evidence: Evidence) -> Flags:
    """Whether a parabola fits about as well as one step. The step's plateau may then be noise."""
    (weight, bias, height, _, _), root_weight = evidence.parameters, evidence.root_weight
    t = (evidence.u - evidence.low) / (evidence.high - evidence.low)
    t = np.maximum(t, -0.2)  # A dose of zero goes just below the others.
    step = height * sigmoid_derivative((weight * evidence.u + bias).T, 0).T
    left = evidence.residual + root_weight * step
    first = root_weight * evidence.stats["scale"][:, None]
    columns = [first, first * t, first * t * t]
    while columns:  # Gram-Schmidt.
        first = columns.pop(0)
        first = first / np.sqrt(_dot(first, first))[:, None]
        left, *columns = (each - first * _dot(each, first)[:, None] for each in (left, *columns))
    return np.asarray(_dot(left, left) - evidence.squares < _AS_GOOD * evidence.variance)


def _has_structure(evidence: Evidence) -> Flags:
    """Whether neighbouring residuals agree, or means miss the curve by more than their scatter."""
    score = serial_correlation(evidence.residual, evidence.stats["places"])
    pure_freedom, misfit_freedom = evidence.pure_freedom, evidence.freedom - evidence.pure_freedom
    excess = lack_of_fit(
        evidence.squares, misfit_freedom, evidence.stats["pure_error"], pure_freedom
    )
    return np.asarray(np.fmax(score, excess) > SIGNIFICANT)


def _at_bound(evidence: Evidence) -> dict[str, Flags]:
    weight, bias, height, offset, slope = evidence.parameters
    midpoint, width = evidence.stats["origin"][:, None] - bias / weight, 1 / abs(weight)
    values = weight, bias, height, midpoint, width, offset[:, None], slope[:, None]
    scales = {"midpoint": width, "height": evidence.y_range, "offset": evidence.y_range}
    reached = {}
    for name in evidence.constraints.limits:
        value = values[PARAMETERS.index(name)]
        lower, upper = evidence.constraints.of(name, value.shape[1])
        distance = np.minimum(abs(value - lower), abs(value - upper))
        reach = _AT_BOUND * (abs(value) + scales.get(name, 0))
        reached[name] = (distance <= reach) & (lower < upper)
    return reached
