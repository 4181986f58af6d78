"""When to damp and when to stop. Every Levenberg-Marquardt loop calls these."""

import math

from ogive.kernels.jit import inline

# Why a loop ended. `ogive.solvers.driver.Status` gives each its name.
RUNNING, CONVERGED, EXACT, PRECISE, STEP_LIMIT, DIVERGED = range(6)

GOOD_SHARE = 0.3
"""A step is good if it gains this share of what the linearised model promised."""


@inline
def next_damping(
    damping: float, loss: float, new_loss: float, promised: float, easy: bool
) -> float:
    """The factor λ in |Jδ − r|² + λ²|δ|² for the next step. An easy step needed no correction."""
    gain = loss - new_loss
    if not gain > 0.0:
        return 3.0 * damping
    # Damping in proportion to the residual keeps convergence quadratic as the residual vanishes.
    damping *= math.sqrt(new_loss / loss)
    if gain > GOOD_SHARE * promised:
        damping *= 0.4 if easy else 0.7
    return damping


@inline
def is_negligible(gain: float, loss: float, tolerance: float, steps: float) -> bool:
    """Whether a fall of the loss is too small to go on for.

    A well-determined minimum is reached in few steps, to the full tolerance. A long run is
    creeping along a flat valley, so the tolerance grows with the steps taken.
    """
    return gain <= loss * max(tolerance, min(tolerance * math.exp(0.35 * steps), 1e-3))
