"""Spikes between the samples, which least squares cannot see."""

from ogive.compiled.arrays import WIDTH, Array, Rows
from ogive.compiled.jit import kernel
from ogive.compiled.lanes import load, spread, store
from ogive.compiled.sigmoid import unit_value
from ogive.solvers.curves import Curves, U

_WIDE = 2.0  # In widths of the narrowest unit. No spike can hide in a shorter gap.
_FLANK = 1.5  # A unit is probed at its midpoint, and so many widths to either side.
_RIPPLE = 1e-4  # In scales of y. Less is only the ripple of a fit along a flat stretch.
# The lanes hold four places around a gap, and then three probes inside it.
_BEFORE, _LEFT, _RIGHT, _AFTER, _PROBE = range(5)


@kernel
def measure_overshoot(
    curves: Curves, rows: Rows, steps: Array, is_noisy: bool, probes: Array, squares: Array
) -> None:
    """Add the squares by which a network passes the values on both sides of a gap.

    `steps` has heights, weights and midpoints in u, shape (3, curves, units). `probes` is room for
    a vector. A jump does not overshoot, and a true peak no more than its two slopes suggest.
    """
    for job in range(len(rows)):
        u, stats = curves.table[rows[job], U], curves.stats[rows[job]]
        first, last, steepest = stats["zero_doses"], stats["places"] - 1, 0.0
        for k in range(steps.shape[2]):
            steepest = max(steepest, abs(steps[1, job, k]))
        for i in range(first, last):
            gap, before, after = u[i + 1] - u[i], u[max(i - 1, first)], u[min(i + 2, last)]
            # The first turn probes the gap evenly, and each further one a unit that lies in it.
            for k in range(-1, steps.shape[2] if gap * steepest >= _WIDE else -1):
                centre = steps[2, job, k] if k >= 0 else u[i] + gap / 2
                reach = _FLANK / abs(steps[1, job, k]) if k >= 0 else gap / 4
                if centre + reach <= u[i] or centre - reach >= u[i + 1]:
                    continue
                probes[_BEFORE], probes[_LEFT] = before, u[i]
                probes[_RIGHT], probes[_AFTER] = u[i + 1], after
                for j in range(_PROBE, WIDTH):
                    probes[j] = min(max(centre + (j - _PROBE - 1) * reach, u[i]), u[i + 1])
                at, values = load(probes, 0), spread(0.0)
                for unit in range(steps.shape[2]):
                    z = steps[1, job, unit] * (at - steps[2, job, unit])
                    values += steps[0, job, unit] / stats["scale"] * unit_value(z)
                store(probes, 0, values)
                left, right = probes[_LEFT], probes[_RIGHT]
                rise_before = rise_after = right - left
                if i > first:
                    rise_before = (left - probes[_BEFORE]) * gap / (u[i] - before)
                if i + 1 < last:
                    rise_after = (probes[_AFTER] - right) * gap / (after - u[i + 1])
                # Exact samples can reveal much of what lies in a hole between them.
                allowed = abs(rise_before) + abs(rise_after)
                if is_noisy:
                    is_peak = rise_before * rise_after < 0
                    allowed = is_peak * min(abs(rise_before), abs(rise_after)) / 2
                for j in range(_PROBE, _PROBE + 3):
                    excess = abs(probes[j] - (left + right) / 2) - abs(right - left) / 2 - allowed
                    squares[job] += excess * excess if excess > _RIPPLE else 0.0
