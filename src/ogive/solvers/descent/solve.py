"""Gradient descent and Adam: the slow ways to learn, kept exactly as textbooks give them."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from ogive.compiled.arrays import aligned_zeros, padded
from ogive.model.arrays import Array, as_count, as_generator, finite_floats
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import Parameters, SigmoidSum
from ogive.solvers.descent import kernels as descent
from ogive.solvers.descent.outcome import Course, outcome
from ogive.solvers.driver import Trace, drive
from ogive.solvers.layout import Layout
from ogive.solvers.status import Status
from ogive.solvers.task import Solution, Task

MOST_STEPS = 10_000_000
"""The history keeps the loss of every step."""

# Both in multiples of the loss at the start, or of the loss of f = 0 if that is greater.
_CEILING, _CEILING_AT_END = 1e6, 10.0
_EXACT = 1e-28  # As a share of the loss of f = 0, this much is rounding.
_BLOCK_WORK = 10**7  # Values of units between two looks for Ctrl-C.


@dataclass(frozen=True)
class _Descent:
    rate: float
    steps: int

    _is_adam: ClassVar[bool]

    def __post_init__(self) -> None:
        rate = finite_floats(self.rate, "rate")
        if rate.ndim or rate <= 0:
            raise ValueError(f"rate must be a positive number, not {self.rate!r:.40}")
        if as_count(self.steps, "steps") > MOST_STEPS:
            raise ValueError(
                f"steps must be at most {MOST_STEPS:,}, not {self.steps:,}; "
                "to train for longer, fit again with start= the last fit"
            )

    def solve(self, task: Task, rng: np.random.Generator | int | None) -> Solution:
        """Train a network. `ogive.fit` calls this."""
        units = _checked_units(task, type(self).__name__)
        run = _Run(task, _start(task, units, rng), float(self.rate), self._is_adam)
        status, trace = drive(run, int(self.steps))
        if status != Status.DIVERGED:
            status = run.outcome(trace)
        return Solution(task, status, trace, run.to_network, rate=run.rate)


@dataclass(frozen=True)
class GradientDescent(_Descent):
    """Take `steps` steps p ← p − rate·∂C/∂p on the loss C = (1/2n)·Σ(f(xᵢ) − yᵢ)².

    Pass it to `ogive.fit` as `solver`. Nothing is scaled, centred or sorted: the steps act on your
    own x and y, from `start` or else from standard normal weights, biases and heights drawn with
    `rng`, and an offset of 0. `fixed`, `sigma` and `linear` are honoured. If the loss grows a
    millionfold, the run stops with the status "diverged". One whose loss spikes or keeps swinging
    ends with "rate too high", and one that gets nowhere with "rate too low" or "stalled".
    """

    _is_adam = False


@dataclass(frozen=True)
class Adam(_Descent):
    """Like `GradientDescent`, with the steps of Adam (Kingma and Ba 2015) on all samples at once.

    Each parameter moves by `rate` times the running mean of its gradient over the running root
    mean square, with β₁ = 0.9, β₂ = 0.999 and ε = 1e-8.
    """

    _is_adam = True


class _Run:
    """A `Stepper` over the kernel."""

    def __init__(self, task: Task, start: Array, rate: float, is_adam: bool) -> None:
        samples, count, layout = task.samples, len(task.samples), Layout.of_point(start, 2)
        share = 1.0 if samples.root_weight is None else samples.root_weight**2
        rows = aligned_zeros(3, padded(count))
        rows[descent.X, :count] = samples.u + _shift(samples.axis)
        rows[descent.Y, :count] = samples.y
        rows[descent.SHARE, :count] = share / count
        fixed, pivot = _fixed(task, start[layout.weights])
        state = np.zeros((descent.ROWS, len(start)))
        state[descent.IS_FREE] = np.isnan(fixed)
        state[descent.POINT] = np.where(np.isnan(fixed), start, fixed)
        values = aligned_zeros(layout.units + 1, descent.BLOCK + 8)  # Rows 2 kB apart collide.
        self.training = descent.Training(layout, rows, pivot, state, values)
        self.samples = samples
        self.to_network = partial(_network, samples.axis, samples.domain, pivot)

        self.rate, self.is_adam, self.done = rate, is_adam, 0
        self.point, self.loss = state[descent.POINT], descent.backpropagate(self.training)
        self.longest_block = 1 + _BLOCK_WORK // (rows.shape[1] * (layout.units + 2))
        self.loss_of_zero = float(rows[descent.SHARE] @ rows[descent.Y] ** 2 / 2)
        self.poor_loss = max(self.loss, self.loss_of_zero)

    def advance(self, losses: Array) -> tuple[int, int]:
        settings = self.rate, self.is_adam, self.done, _CEILING * self.poor_loss
        taken, code = descent.descend(self.training, *settings, losses)
        self.done += taken
        if taken:
            self.loss = float(losses[taken - 1])
        return taken, code

    def outcome(self, trace: Trace) -> Status:
        """How a run that took all its steps has ended."""
        if self.loss > _CEILING_AT_END * self.poor_loss:
            return Status.DIVERGED
        if self.loss <= _EXACT * self.loss_of_zero:
            return Status.EXACT
        return outcome(self._course(trace)) if self.done else Status.STEP_LIMIT

    def _course(self, trace: Trace) -> Course:
        samples, (layout, rows, pivot, state, _) = self.samples, self.training
        x, y, share = rows[:, : len(samples)]
        spread = y - np.average(y, weights=share)
        before, last = (
            self.to_network(state[row]).at_u(samples.u) for row in (descent.BEFORE, descent.POINT)
        )
        lever = abs(np.add(samples.span, _shift(samples.axis)) - pivot[:, None]).max(axis=1)
        steps = state[descent.LONGEST_STEP]
        return Course(
            losses=np.concatenate([stretch.losses for stretch in trace]),
            constant_loss=share @ spread**2 / 2 if np.ptp(y) else self.poor_loss,
            longest_step=np.max(steps[layout.weights] * lever + steps[layout.positions], initial=0),
            last_move=share @ (last - before) ** 2 / 2,
            residual=(np.sqrt(share) * (last - y))[np.argsort(x)],
            has_units=layout.units > 0,
        )


def _checked_units(task: Task, solver: str) -> int:
    limits = task.constraints.limits.values()
    unsupported = {
        "bounds": any(np.isfinite(each[:, each[0] < each[1]]).any() for each in limits),
        "monotone": task.constraints.direction,
        'loss="robust", trials or noise that follows the curve': task.samples.noise.follows_fit,
    }
    for option, is_asked in unsupported.items():
        if is_asked:
            raise ValueError(f"{solver} cannot work with {option}; the default solver can")
    if task.units is None:
        raise ValueError(f"{solver} cannot choose the number of units: give units or start")
    return task.units


def _start(task: Task, units: int, rng: np.random.Generator | int | None) -> Array:
    """The first point, in the user's own x."""
    if task.start is None:
        weight, bias, height = as_generator(rng).standard_normal((3, units))
        return Layout.join([0.0, 0.0], height, weight, bias)
    axis = task.samples.axis
    weight, bias, height, offset, slope = task.start.centred
    # Where x = 0 lies in the start's u.
    zero: Any = np.subtract(axis.origin, _shift(axis)) - task.start.origin
    return Layout.join([offset + slope * zero, slope], height, weight, bias + weight * zero)


def _fixed(task: Task, start_weight: Array) -> tuple[Array, Array]:
    """The value of each fixed parameter, with NaN for a free one, and each unit's pivot."""
    constraints, units = task.constraints, len(start_weight)

    def given(name: str, count: int = units) -> Array:
        return np.where(constraints.is_fixed(name, count), constraints.of(name, count)[0], np.nan)

    weight = given("weight")
    weight = np.where(np.isnan(weight), np.copysign(1 / given("width"), start_weight), weight)
    # A unit with a fixed midpoint m is σ(weight·(x − m)): it turns about m, and has no bias.
    midpoint = given("midpoint") + _shift(task.samples.axis)
    bias = np.where(np.isnan(midpoint), given("bias"), 0.0)
    slope = given("slope", 1) if constraints.linear else [0.0]
    point = Layout.join([*given("offset", 1), *slope], given("height"), weight, bias)
    return point, np.nan_to_num(midpoint)


def _network(axis: Axis, domain: tuple[Any, Any], pivot: Array, point: Array) -> SigmoidSum:
    layout = Layout.of_point(point, 2)
    (offset, slope), height = point[layout.baseline], point[layout.heights]
    weight, bias = point[layout.weights], point[layout.positions]
    bias = bias + weight * (_shift(axis) - pivot)
    centred = Parameters(weight, bias, height, offset + slope * _shift(axis), slope)
    return SigmoidSum.on_axis(axis, centred, domain)


def _shift(axis: Axis) -> Any:
    """What to add to u for the x of weight·x + bias. Dates have no zero but their origin."""
    return 0.0 if axis.scale == "date" else axis.origin
