"""Curves of probabilities, which must stay within 0 and 1.

A plateau rests on its limit, as in logistic regression, unless the data show that it does not.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import Parameters, SigmoidSum
from ogive.solvers.constraints import Constraints
from ogive.solvers.noise import Residuals
from ogive.solvers.samples import Samples
from ogive.solvers.single.solve import solve_single
from ogive.solvers.task import Solution, Task

_PRICE = 6.0  # Of a parameter, in deviance. Chance frees a plateau in under 1% of fits.
_FOR_CHANGE = 4.0  # A constant pays this on top, so that a weak response still gets its interval.
SLACK = 1e-9  # Rounding may pass a limit by this much.
# The limits of offset and height: both plateaus at rest; then the lower, the upper or neither.
_RESTING = [((0, 0), (1, 1)), ((0, 0), (0, 1)), ((1, 1), (-1, 0)), ((0, 1), (-1, 1))]


def solve_chances(task: Task) -> Solution:
    """The most likely curve, after a price for each parameter."""
    tasks = plateau_tasks(replace(task, samples=with_a_slope(task.samples)))
    fits = [solve_single(each) for each in tasks]
    fits = [replace(each, task=replace(each.task, samples=task.samples)) for each in fits]
    is_plain = not task.constraints.limits
    fits = [_squeezed(each) if is_plain else each for each in fits]
    fits = [each for each in fits if (abs(_extremes(each.network) - 0.5) <= 0.5 + SLACK).all()]
    has_units = [each.network.units > 0 for each in fits]
    best = fits[most_likely([each.residuals() for each in fits], task.samples, has_units)]
    if is_plain and (best.network.weight < 0).any():
        return replace(_changed(best, upright), turned=best)
    return best


def most_likely(fits: list[Residuals], samples: Samples, has_units: Any = True) -> int:
    """Which of these fits is best, after a price for each parameter."""
    if not fits:
        raise ValueError("with trials the curve must stay within 0 and 1: fix or bound it so")
    deviance = np.array([_deviance(each, samples) for each in fits])
    spent = np.array([each.parameters for each in fits])
    # Extra scatter is no reason for more parameters.
    scatter = np.min(deviance / np.maximum(len(samples) - spent, 1e-9))
    has_freedom = len(samples) - spent.min() > 0
    cost = _PRICE * spent + _FOR_CHANGE * np.logical_not(has_units)
    return int(np.argmin(deviance / max(scatter * has_freedom, 1.0) + cost))


def with_a_slope(samples: Samples) -> Samples:
    """With under two partial responses, the likeliest step is a jump and has no errors.

    One success and one failure are then shared among the samples, much as Firth's method does.
    """
    y, sigma = samples.y, samples.noise.sigma
    if sigma is None or len(np.unique(samples.u[(y > 0) & (y < 1)])) > 1 or not np.ptp(y):
        return samples
    added = sigma**2 / len(y)
    return replace(samples, y=(y + added) / (1 + 2 * added))


def plateau_tasks(task: Task) -> Iterator[Task]:
    """The task with each choice of plateaus that rest on their limits."""
    given, is_one = task.constraints, task.units == 1 or (task.units is None and task.max_units > 0)
    for offset, height in _RESTING if is_one else []:
        limits = dict(given.limits)
        for name, (low, high) in ("offset", offset), ("height", height):
            limits[name] = np.array([given.of(name)[0].clip(low), given.of(name)[1].clip(max=high)])
        constraints = Constraints(limits, False, given.direction, given.listed_units)
        if constraints.can_be_met(1) and constraints.free_count(1) <= len(task.samples):
            yield replace(task, units=1, constraints=constraints)
    if task.units != 1:
        yield task


def _deviance(fit: Residuals, samples: Samples) -> float:
    from scipy.special import rel_entr  # Slow to import, and seldom needed.

    (y, fitted, *_), sigma = fit, samples.noise.sigma
    assert sigma is not None
    fitted = fitted.clip(SLACK, 1 - SLACK)
    each = 2 * (rel_entr(y, fitted) + rel_entr(1 - y, 1 - fitted)) / sigma**2
    return float(each.sum())


def _extremes(network: SigmoidSum) -> Array:
    """The least and greatest value for any x, from values across each step."""
    near = (np.linspace(-20, 20, 801)[:, None] - network.centred.bias) / network.weight
    values = network.at_u(u := np.append(near, [-1e100, 1e100]))
    ends = u[[values.argmin(), values.argmax()], None, None]
    closer = ends + np.linspace(-0.05, 0.05, 401)[:, None] / network.weight
    values = np.append(values, network.at_u(closer.ravel()))
    return np.array([values.min(), values.max()])


def _squeezed(solution: Solution) -> Solution:
    """No box holds a sum of steps within limits, so one that passes them is scaled to fit."""
    (low, high), (least, most) = (ends := _extremes(solution.network)), ends.clip(0, 1)
    if max(least - low, high - most) <= SLACK or low == high:
        return solution
    factor = (most - least) / (high - low)

    def squeeze(network: SigmoidSum) -> SigmoidSum:
        offset = least + factor * (network.centred.offset - low)
        changed = network.centred._replace(height=factor * network.height, offset=offset)
        return network.on_axis(network.axis, changed, network.domain)

    return _changed(solution, squeeze)


def upright(network: SigmoidSum) -> SigmoidSum:
    """The same curve, with the sign of every weight changed: σ(−z) = 1 − σ(z)."""
    weight, bias, height, offset, slope = network.centred
    turned = Parameters(-weight, -bias, -height, offset + height.sum(), slope)
    return network.on_axis(network.axis, turned, network.domain)


def _changed(solution: Solution, change: Callable[[SigmoidSum], SigmoidSum]) -> Solution:
    return replace(solution, to_network=lambda point: change(solution.to_network(point)))
