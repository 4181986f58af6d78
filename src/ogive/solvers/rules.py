"""When to damp, when to stop, and how steep a unit may be. Every solver follows these."""

import math

from ogive.compiled.jit import inline

GOOD_SHARE = 0.3
"""A step is good if it gains this share of what the linearised model promised."""
SETTLED_SHARE = 0.01
"""Corrections of a step end once one changes the loss by less than this share of the promise."""
PRECISE_ERROR = 1e-6
"""An RMS error, in ranges of y, below which time matters more than the last digits."""
LEAST_WEIGHT = 2e-4
"""Times the span of u. A flatter unit is a straight line to within rounding."""
NARROWEST = 1 / 80
"""The least width, in gaps between samples. It makes a clean jump exact."""
NOISY_HEIGHT = 3.0
"""The height, in ranges of y, that the ridge expects of a unit while it searches noisy data."""

# Factors on the damping after a step that failed, was good, or was good without corrections.
_FAILED, _GOOD, _EASY = 3.0, 0.7, 0.4
_IMPATIENCE, _LOOSEST = 1.42, 1e-3  # A tolerance grows by this factor a step, up to that.


@inline
def next_damping(
    damping: float, loss: float, new_loss: float, promised: float, easy: bool
) -> float:
    """The factor λ in |Jδ − r|² + λ²|δ|² for the next step. An easy step needed no correction."""
    gain = loss - new_loss
    # Damping in proportion to the residual keeps convergence quadratic as the residual vanishes.
    factor = math.sqrt(new_loss / loss)
    factor *= (_EASY if easy else _GOOD) if gain > GOOD_SHARE * promised else 1.0
    return damping * (factor if gain > 0.0 else _FAILED)


@inline
def is_negligible(gain: float, loss: float, tolerance: float, steps: float) -> bool:
    """Whether a fall of the loss is too small to go on for.

    A well-determined minimum is reached in few steps, to the full tolerance. A long run is
    creeping along a flat valley, so the tolerance grows with the steps taken.
    """
    grown = tolerance * _IMPATIENCE ** int(min(steps, 200.0))  # A whole power needs no exponential.
    return gain <= loss * max(tolerance, min(grown, _LOOSEST))


@inline
def scale_and_rounding(least: float, most: float) -> tuple[float, float]:
    """The range of y, or else its size; and the rounding errors of a fit, in that scale."""
    size = max(abs(least), abs(most))
    scale = most - least if most > least else size if size else 1.0
    return scale, 2e-16 * max(size / scale, 4.0)
