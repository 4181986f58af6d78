"""The checks behind a verdict. They take any leading axes, one entry for each curve."""

import enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.analysis.trust.uncertainty import StandardErrors, free_coordinates
from ogive.model.arrays import Array
from ogive.model.calculus import sigmoid_derivative
from ogive.model.network import Parameters
from ogive.solvers.constraints import PARAMETERS, Constraints
from ogive.solvers.noise import serial_correlation

Flags = NDArray[np.bool_]

_SIGNIFICANT = 3.3  # Standard errors: chance gives more once in 2,000 fits.


class Concern(enum.StrEnum):
    """Something that can be wrong with a fit."""

    NOT_CONVERGED = "not converged"
    TOO_FEW_UNITS = "too few units"
    CANCELLING = "units cancel"
    NARROW = "step too narrow"
    NO_PLATEAU = "plateau not reached"
    UNDETERMINED = "not determined"
    AT_BOUND = "bound reached"


class Evidence(NamedTuple):
    """A fit and its points, in the variable u. Points are sorted; `residual` is NaN at a gap."""

    parameters: Parameters
    stderr: StandardErrors
    constraints: Constraints
    u: Array
    residual: Array  # Weighted.
    span: tuple[Any, Any]  # Of u, without doses of zero.
    y_range: Any
    rounding: Any  # The size of y's rounding errors.
    explained: Any  # The sum of squares that the fit removes from that about the mean.
    variance: Any  # Of the noise.
    freedom: Any
    scatter: tuple[Any, Any] = (0.0, 0)  # Among repeats or within bins: sum of squares, freedom.
    is_size_chosen: bool = False
    root_weight: Any = 1.0


class Findings(NamedTuple):
    """What the checks found. The last axis of each unit's flag runs over the units."""

    is_approximation: Flags  # A good curve, whose many units mean nothing on their own.
    has_structure: Flags
    units: dict[Concern, Flags]
    unknown: dict[str, Flags]  # By parameter: too uncertain to be given as a number.
    at_bound: dict[str, Flags]


@np.errstate(all="ignore")
def check(evidence: Evidence) -> Findings:
    units = evidence.parameters.bias.shape[-1]
    concerns, unknown = _check_units(evidence)
    error = np.sqrt(evidence.variance)
    has_structure = _has_structure(evidence) & (error > 30 * evidence.rounding)
    is_precise = error < evidence.y_range * (1e-3 if units >= 5 else 1e-5 if units >= 3 else 0.0)
    tangled = np.any(list(concerns.values()), axis=0).sum(axis=-1)
    is_approximation = is_precise & ((tangled > 0) | has_structure)
    if evidence.is_size_chosen and units >= 3:  # Each unit is needed, though not as a step.
        is_approximation |= 2 * (tangled - concerns[Concern.NARROW].sum(axis=-1)) > units
    for name, flags in concerns.items():
        # A step between two samples shows in the curve itself, unless that is precise.
        is_moot = is_approximation & (is_precise | (name != Concern.NARROW))
        concerns[name] = flags & ~is_moot[..., None]
    has_structure &= ~is_precise & (error > 1e-5 * evidence.y_range)
    return Findings(is_approximation, has_structure, concerns, unknown, _at_bound(evidence))


def _check_units(evidence: Evidence) -> tuple[dict[Concern, Flags], dict[str, Flags]]:
    weight, bias, height = evidence.parameters[:3]
    units, stderr = bias.shape[-1], evidence.stderr
    free_width, free_place, free_height, (free_offset, free_slope) = np.split(
        free_coordinates(evidence.constraints, units), [units, 2 * units, 3 * units]
    )
    u = np.where(np.isnan(evidence.residual), np.nan, evidence.u)[..., None, :]
    midpoint, blur = -bias / weight, stderr.width * abs(weight)

    def risen(*places: Array) -> Array:
        """How far up its step each unit is at two places: the lower share, then the higher."""
        return np.sort(sigmoid_derivative(weight * np.array(places) + bias, 0), axis=0)

    first, last = np.fmin.reduce(u, -1), np.fmax.reduce(u, -1)
    lowest, highest = risen(first, last)
    cancelling = abs(height) * (highest - lowest) > 3 * np.asarray(evidence.y_range)[..., None]
    cancelling &= units + evidence.constraints.linear > 1
    # If the width is in doubt, a single x cannot show a plateau: it may lie on a longer slope.
    inner = risen(_above(u, first), -_above(-u, -last))
    lowest, highest = np.where(blur > (0.15 if units == 1 else 0.35), inner, [lowest, highest])
    is_cut_off = (highest < 0.75) | ((lowest > 0.25) & (free_offset or units > 1))
    if units == 1 and free_width and free_place and free_offset and not free_slope:
        is_cut_off |= _a_bend_would_do(evidence)[..., None]

    before, after = -_above(-u, -midpoint), _above(u, np.nextafter(midpoint, -np.inf))
    is_between_samples = (before >= np.asarray(evidence.span[0])[..., None]) & (after < np.inf)
    gap = (after - before) * abs(weight)
    narrow = free_width & is_between_samples & ((gap > 8) | ((gap > 1.2) & (blur > 0.35)))

    # The best of many places for a step always fits some noise, which standard errors overlook.
    chance = 16 * evidence.variance * (1 + 2 / np.maximum(evidence.freedom, 1))
    is_noise = np.asarray(evidence.explained <= chance)[..., None]
    unknown = _unknown(evidence, narrow, is_noise)
    is_open = unknown["height"] | unknown["midpoint"] | (unknown["width"] & ~narrow)
    no_plateau = is_cut_off & free_height & (free_width | free_place) & ~(cancelling | is_noise)
    concerns = {
        Concern.CANCELLING: cancelling,
        Concern.NARROW: narrow & ~unknown["height"],
        Concern.NO_PLATEAU: no_plateau,
        Concern.UNDETERMINED: is_open & ~cancelling & ~no_plateau,
    }
    is_guess = cancelling | (no_plateau & (stderr.height > 0.05 * abs(height)))
    for name in "midpoint", "width", "height":
        unknown[name] |= is_guess & (getattr(stderr, name) > 0)
    return concerns, unknown


def _above(u: Array, level: Array) -> Array:
    """The least u that is greater than each level."""
    return np.asarray(np.where(u > level[..., None], u, np.inf).min(axis=-1))


def _unknown(evidence: Evidence, narrow: Flags, is_noise: Flags) -> dict[str, Flags]:
    stderr, (weight, _, height, _, _) = evidence.stderr, evidence.parameters
    is_absent = (stderr.height > 0) & (is_noise | ~(abs(height) > 2.5 * stderr.height))
    reach = np.asarray(evidence.span[1] - evidence.span[0])[..., None]
    return {
        "midpoint": (stderr.midpoint > 0) & (is_absent | ((stderr.midpoint > reach / 4) & ~narrow)),
        "width": (stderr.width > 0) & (is_absent | narrow | (stderr.width * abs(weight) > 0.7)),
        "height": is_absent,
        "offset": stderr.offset > np.where(evidence.y_range > 0, evidence.y_range, np.inf),
    }


def _a_bend_would_do(evidence: Evidence) -> Flags:
    """Whether a parabola fits about as well as one step. The step's plateau may then be noise."""
    weight, bias, height = evidence.parameters[:3]
    is_present = ~np.isnan(evidence.residual)
    root_weight, residual = (
        np.where(is_present, each, 0.0) for each in (evidence.root_weight, evidence.residual)
    )
    low, high = (np.asarray(end)[..., None] for end in evidence.span)
    u = np.where(is_present, evidence.u, low)
    t = np.maximum((u - low) / (high - low), -0.2)  # A dose of zero goes just below the others.
    left = residual + root_weight * height * sigmoid_derivative(weight * u + bias, 0)
    columns = [root_weight, root_weight * t, root_weight * t * t]
    while columns:  # Gram-Schmidt.
        first = columns.pop(0)
        first = first / np.sqrt(np.vecdot(first, first))[..., None]
        left, *columns = (
            each - first * np.vecdot(each, first)[..., None] for each in (left, *columns)
        )
    return np.asarray(np.vecdot(left, left) - np.vecdot(residual, residual) < 9 * evidence.variance)


def _has_structure(evidence: Evidence) -> Flags:
    """Whether neighbouring residuals agree, or means miss the curve by more than their scatter."""
    scatter, scatter_freedom = evidence.scatter
    score = serial_correlation(evidence.residual)
    misfit_freedom = evidence.freedom - scatter_freedom
    # The cube root of an F ratio is nearly normal (Paulson 1942).
    root = np.cbrt(np.nansum(evidence.residual**2, -1) / misfit_freedom / scatter * scatter_freedom)
    a, b = np.divide(2 / 9, misfit_freedom), np.divide(2 / 9, scatter_freedom)
    excess = ((1 - b) * root - (1 - a)) / np.sqrt(b * root**2 + a)
    return np.asarray(np.fmax(score, np.where(misfit_freedom >= 1, excess, 0)) > _SIGNIFICANT)


def _at_bound(evidence: Evidence) -> dict[str, Flags]:
    weight, bias, height, offset, slope = evidence.parameters
    baseline = (np.asarray(each)[..., None] for each in (offset, slope))
    values = dict(
        zip(
            PARAMETERS,
            (weight, bias, height, -bias / weight, 1 / abs(weight), *baseline),
            strict=True,
        )
    )
    reached = {}
    for name in evidence.constraints.limits:
        limits = evidence.constraints.of(name, values[name].shape[-1])
        size = abs(values[name]) + (values["width"] if name == "midpoint" else 0.0)
        distance = np.minimum(abs(values[name] - limits[0]), abs(values[name] - limits[1]))
        if name in ("height", "offset"):
            size = size + np.asarray(evidence.y_range)[..., None]
        reached[name] = (distance <= 1e-9 * size) & (limits[0] < limits[1])
    return reached
