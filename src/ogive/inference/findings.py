"""From the bits that the checks find to verdicts. Most fits of a block share one."""

import functools

import numpy as np

from ogive.inference.checks import APPROXIMATION, UNKNOWN, Subject, check
from ogive.inference.evidence import Evidence
from ogive.inference.verdict import Caveat, Concern, Verdict, status_caveats
from ogive.model.arrays import Flags, Rows
from ogive.model.axis import Axis
from ogive.solvers.constraints import PARAMETERS, UNIT_PARAMETERS
from ogive.solvers.status import STATUSES, Status

_AT_BOUND = 1e-9  # Relative. The solver's scaling rounds a value that rests on a bound.
_OF_UNITS = Concern.CANCELLING, Concern.NARROW, Concern.NO_PLATEAU, Concern.UNDETERMINED


def verdicts(
    evidence: Evidence, code: Rows, axis: Axis, is_smoother: bool = False
) -> tuple[list[Verdict], Rows]:
    """The distinct verdicts, and which one each curve has."""
    units, count, limited = evidence.units, len(code), tuple(evidence.constraints.limits)
    noise = np.empty((count, 3))
    noise[:, 0], noise[:, 1], noise[:, 2] = (
        evidence.variance,
        evidence.freedom,
        evidence.allows_for_drift,
    )
    subject = Subject(
        evidence.layout,
        evidence.points,
        evidence.errors,
        evidence.misfit.residual,
        noise,
        evidence.constraints.free(units).astype(float),
        float(np.ravel(evidence.spent)[0]),
        evidence.is_size_chosen,
        -float(np.asarray(axis.origin)) if axis.scale == "linear" else np.nan,
    )
    # A row holds the bits of the units and of the curve, the status, and the values at a bound.
    keys = np.zeros((count, units + 2 + len(limited) * max(units, 1)), np.int16)
    check(evidence.curves, subject, keys)
    keys[:, units + 1] = code
    if limited:
        keys[:, units + 2 :] = np.hstack([_is_at_bound(evidence, name) for name in limited])
    which, rows = np.zeros(count, dtype=np.intp), [0]
    if count > 1:  # Those like the first need not be sorted.
        texts = keys.view(f"S{2 * keys.shape[1]}")[:, 0]
        rare = np.flatnonzero(texts != texts[0])
        _, first, inverse = np.unique(texts[rare], return_index=True, return_inverse=True)
        which[rare], rows = inverse + 1, [0, *rare[first]]
    return [_verdict(tuple(keys[row].tolist()), units, limited, is_smoother) for row in rows], which


@functools.lru_cache(1024)
def _verdict(
    key: tuple[int, ...], units: int, limited: tuple[str, ...], is_smoother: bool
) -> Verdict:
    def having(bit: int, entries: tuple[int, ...] = key[:units]) -> tuple[int, ...]:
        return tuple(unit for unit, bits in enumerate(entries) if bits & bit)

    whole, status, width = key[units], STATUSES[key[units + 1]], max(units, 1)
    unknown = {(name, unit) for name, bit in UNKNOWN.items() for unit in having(bit)}
    unknown |= {("offset", 0)} if whole & UNKNOWN["offset"] else set()
    is_approximation = bool(whole & APPROXIMATION)
    caveats = [] if is_approximation and status == Status.STEP_LIMIT else status_caveats(status)
    if not caveats:  # The other checks speak of a minimum.
        caveats += [
            Caveat(each)
            for each in (Concern.TOO_FEW_UNITS, Concern.LINEAR_AXIS)
            if whole & each.bit
        ]
        for concern in _OF_UNITS:
            if (some := having(concern.bit)) and not is_smoother:
                names = [
                    name for name in UNKNOWN if any(key[unit] & UNKNOWN[name] for unit in some)
                ]
                caveats.append(Caveat(concern, some, tuple(names)))
        for place, name in enumerate(limited):
            if some := having(1, key[units + 2 + place * width :][:width]):
                caveats.append(Caveat(Concern.AT_BOUND, some * (name in UNIT_PARAMETERS), (name,)))
    return Verdict(tuple(caveats), is_approximation or is_smoother, frozenset(unknown))


@np.errstate(all="ignore")
def _is_at_bound(evidence: Evidence, name: str) -> Flags:
    """With a column for each unit, and at least one. A value of the baseline has the first."""
    (weight, bias, height, offset, slope), stats = evidence.parameters, evidence.stats[:, None]
    midpoint, width = stats["origin"] - bias / weight, 1 / abs(weight)
    value = (weight, bias, height, midpoint, width, offset[:, None], slope[:, None])[
        PARAMETERS.index(name)
    ]
    extent = stats["most"] - stats["least"]
    reach = _AT_BOUND * (
        abs(value) + {"midpoint": width, "height": extent, "offset": extent}.get(name, 0)
    )
    lower, upper = evidence.constraints.of(name, value.shape[1])
    found = np.zeros((len(value), max(evidence.units, 1)), dtype=bool)
    found[:, : value.shape[1]] = (np.minimum(abs(value - lower), abs(value - upper)) <= reach) & (
        lower < upper
    )
    return found
