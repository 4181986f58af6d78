"""Spikes between the samples, which least squares cannot see."""

import numpy as np

from ogive.kernels.evaluate import evaluate, pack
from ogive.model.arrays import Array

_ACROSS_GAP = np.array([0.25, 0.5, 0.75])
_ACROSS_UNIT = np.array([-1.5, 0.0, 1.5])


def spike_squares(
    places: Array, weight: Array, midpoint: Array, height: Array, is_noisy: bool
) -> float:
    """The sum of squares by which units overshoot the samples on either side of a gap.

    Only a unit that is narrow beside a gap can do that. A jump does not overshoot, and a true peak
    no more than the slopes on its two sides suggest.
    """
    gaps = places[1:] - places[:-1]
    is_wide = gaps * abs(weight).max(initial=0.0) >= 2
    if not is_wide.any():
        return 0.0
    in_gaps = places[:-1][is_wide, None] + gaps[is_wide, None] * _ACROSS_GAP
    in_units = midpoint[:, None] + _ACROSS_UNIT / weight[:, None]
    probes = np.clip(np.append(in_gaps, in_units), places[0], places[-1])
    t = np.append(places, probes)
    values = np.empty(len(t))
    evaluate(pack(weight, -weight * midpoint, height), len(weight), 0.0, t, values)
    at_places, at_probes = values[: len(places)], values[len(places) :]

    gap = np.searchsorted(places[1:-1], probes)
    slopes = (at_places[1:] - at_places[:-1]) / gaps
    before, after = slopes[np.maximum(gap - 1, 0)], slopes[np.minimum(gap + 1, len(gaps) - 1)]
    if is_noisy:
        allowed = (before * after < 0) * np.minimum(abs(before), abs(after)) * gaps[gap] / 2
    else:  # Exact samples can reveal much of what lies in a hole between them.
        allowed = (abs(before) + abs(after)) * gaps[gap]
    left, right = at_places[gap], at_places[gap + 1]
    overshoot = abs(at_probes - (left + right) / 2) - abs(right - left) / 2 - allowed
    # Below this, an overshoot is only the ripple of a fit along a flat stretch.
    overshoot = overshoot[is_wide[gap] & (overshoot > 1e-4)]
    return float(overshoot @ overshoot)
