"""Levenberg-Marquardt on the projected problem, with steps that follow a curved valley."""

import math
from typing import NamedTuple

import numpy as np

from ogive.compiled.arrays import Array
from ogive.compiled.jit import kernel, merged, subroutine
from ogive.solvers.rules import GOOD_SHARE, SETTLED_SHARE, is_negligible, next_damping
from ogive.solvers.single.kernels.linearise import linearise, reflect_residual, take_step
from ogive.solvers.single.kernels.projection import Model, project, write_residual
from ogive.solvers.single.kernels.qr import System, back_substitute, dot, factor, reflect
from ogive.solvers.status import CONVERGED, EXACT, PRECISE, RUNNING

# What a run remembers between blocks of steps.
DAMPING, RIDGE, LOSS, SQUARES, STEPS, TRIALS, SMALL_GAINS = range(7)
STATE_SIZE = 7

_TRIAL, _BEST, _STEP, _CHANGE, _LAST_STEP, _LAST_SIDE = range(6)
VECTORS = 6

_FIRST_DAMPING = 3.0  # Times the length of the residual.
_WEIGHT_DAMPING = 1.75  # The model stays linear less far in a weight than in a shift.
_MOST_ATTEMPTS = 16  # By then the damping has grown so much that no step is left.
_MOST_CORRECTIONS, _EASY_TRIALS = 12, 3
_LONGEST_STEP = 5.0  # In log(weight) or in z. A longer one leaves the linearised model far behind.
_LOST = 10.0  # A correction that multiplies the loss by this has left the valley.
_FACTORING = 4  # Factoring the Jacobian costs about as much as so many trials.
_STEADY_RIDGE = 0.9  # While the ridge still falls below this share in a step, the run goes on.
_FAST = 0.1  # So does a precise run, while a step leaves less than this share of the loss.
# The more digits are in hand, the less the next one is worth. A precise run may spend 2.5 times its
# trials, less 0.06 for each unit by which log(loss) has fallen, but at least 0.8 times.
_PATIENCE, _WEARING, _LEAST_PATIENCE = 2.5, 0.06, 0.8


class Goal(NamedTuple):
    """What a run aims for. Losses are sums of squares."""

    tolerance: float  # The relative gain that ends a run.
    least_ridge: float
    height_limit: float  # The ridge follows the residual down, and keeps |heights| below this.
    exact_loss: float  # Rounding explains this much.
    precise_loss: float  # Below this, a run that has used its trials and is slow may end.
    trials: float


class Workspace(NamedTuple):
    """Memory for one size of network."""

    system: System  # The Jacobian.
    trial: System  # The linear problem at a trial point.
    damped: System
    vectors: Array


@kernel
def iterate(
    model: Model, space: Workspace, goal: Goal, point: Array, state: Array, squares: Array
) -> tuple[int, int]:
    """Take a step for each entry of `squares`, which gets the sum of squared residuals after it.

    Returns the steps taken and why they ended. The weighted residual of the final point is left
    in the first column of `space.trial`.
    """
    status, taken = RUNNING, 0
    while True:
        loss = project(model, space.system, point, state[RIDGE])
        write_residual(model, point, space.trial.columns, 0)
        state[LOSS], state[SQUARES] = loss, dot(space.trial.columns, 0, 0)
        if taken:
            squares[taken - 1] = state[SQUARES]
        if loss <= goal.exact_loss:
            status = EXACT
        if status != RUNNING or taken == len(squares):
            return taken, status
        if state[STEPS] == 0:
            state[DAMPING] = _FIRST_DAMPING * math.sqrt(loss)
        linearise(model, space.system, point)
        new_loss = _descend(model, space, goal, point, state)
        taken += 1
        state[STEPS] += 1
        is_small = is_negligible(loss - new_loss, loss, goal.tolerance, state[STEPS])
        state[SMALL_GAINS] = state[SMALL_GAINS] + 1 if is_small else 0.0
        ridge = max(goal.least_ridge, math.sqrt(new_loss) / goal.height_limit)
        if ridge > _STEADY_RIDGE * state[RIDGE] and (new_loss == loss or state[SMALL_GAINS] > 1):
            status = CONVERGED
        elif _FAST * loss < new_loss < goal.precise_loss:
            patience = _PATIENCE + _WEARING * math.log(new_loss / goal.precise_loss)
            patience = max(patience, _LEAST_PATIENCE)
            status = PRECISE if state[TRIALS] >= goal.trials * patience else RUNNING
        state[RIDGE] = min(state[RIDGE], ridge)


@merged
def _descend(model: Model, space: Workspace, goal: Goal, point: Array, state: Array) -> float:
    """Raise the damping until a step lowers the loss, and take it. Returns the loss."""
    system, trial, _, vectors = space
    loss: float = state[LOSS]
    for attempt in range(_MOST_ATTEMPTS):
        if attempt:  # The trials have overwritten the basis.
            project(model, trial, point, state[RIDGE])
        _damp(model, space, state[DAMPING])
        for j in range(len(point)):
            vectors[_TRIAL, j], vectors[_STEP, j] = point[j], 0.0
        reflect_residual(model, system, point)
        promised = _correct(model, space, 0)
        if not promised > 1e-3 * goal.tolerance * loss:
            break
        best, trials = _follow_valley(model, space, point, state[RIDGE], loss, promised)
        state[TRIALS] += trials + _FACTORING
        state[DAMPING] = next_damping(state[DAMPING], loss, best, promised, trials <= _EASY_TRIALS)
        if best < loss:
            for j in range(len(point)):
                point[j] = vectors[_BEST, j]
            return best
    return loss


@merged
def _follow_valley(
    model: Model, space: Workspace, point: Array, ridge: float, loss: float, promised: float
) -> tuple[float, int]:
    """Try the step, and correct it until it is good. Returns the least loss and the trials made.

    A straight step soon climbs the wall of a narrow, curved valley. A correction brings it back
    with the same factorisation, so it is cheap, and allows steps many times as long.
    """
    vectors = space.vectors
    best, last, trials = loss, np.inf, 0
    while True:
        for j in range(2 * model.layout.units):
            if not abs(vectors[_STEP, j]) < _LONGEST_STEP:
                return best, trials
        take_step(model, point, vectors[_STEP], vectors[_TRIAL])
        reached = project(model, space.trial, vectors[_TRIAL], ridge)
        trials += 1
        if reached < best:
            best = reached
            for j in range(len(point)):
                vectors[_BEST, j] = vectors[_TRIAL, j]
        is_lost = not reached < _LOST * last or abs(reached - last) < SETTLED_SHARE * promised
        if loss - reached > GOOD_SHARE * promised or is_lost or trials == _MOST_CORRECTIONS:
            return best, trials
        last = reached
        reflect_residual(model, space.system, vectors[_TRIAL])
        _correct(model, space, trials)


@merged
def _damp(model: Model, space: Workspace, damping: float) -> None:
    """Factor Kaufman's R under the damping's diagonal."""
    columns, units, count = space.damped.columns, model.layout.units, len(model.basis)
    for j in range(2 * units):
        for i in range(columns.shape[1]):
            columns[j, i] = space.system.triangle[count + j, count + i] if i <= j else 0.0
        # Halfway, in the logarithm, between Levenberg's equal damping and Marquardt's scaled one.
        scale = math.sqrt(math.sqrt(math.sqrt(dot(columns, j, j) + 1e-40)))
        space.damped.ridge[j] = damping * scale * (_WEIGHT_DAMPING if j < units else 1.0)
    factor(space.damped, 0, 2 * units)


@subroutine
def _correct(model: Model, space: Workspace, trials: int) -> float:
    """Move the step toward the least of |residual|² + |damping·step|², from its last residual.

    Returns the gain that the linearised model promises for the move.
    """
    system, _, damped, vectors = space
    size, count = 2 * model.layout.units, len(model.basis)
    for j in range(damped.columns.shape[1]):
        damped.columns[size, j] = system.triangle[count + size, count + j] if j < size else 0.0
    for j in range(size):
        damped.triangle[size, j] = -damped.ridge[j] * vectors[_STEP, j]
    reflect(damped, size, 0, size)
    back_substitute(damped.triangle, size, size, vectors[_CHANGE])
    promised, along, length = 0.0, 0.0, 1e-300
    for j in range(size):
        side, damped_change = damped.triangle[size, j], damped.ridge[j] * vectors[_CHANGE, j]
        promised += side * side + damped_change * damped_change
        difference, vectors[_LAST_SIDE, j] = side - vectors[_LAST_SIDE, j], side
        along += side * difference
        length += difference * difference
    # Anderson's secant step, once the corrections have settled on a direction.
    secant = along / length if trials > 2 else 0.0
    for j in range(size):
        step = vectors[_STEP, j] + vectors[_CHANGE, j]
        vectors[_STEP, j] = step - secant * (step - vectors[_LAST_STEP, j])
        vectors[_LAST_STEP, j] = step
    return promised
