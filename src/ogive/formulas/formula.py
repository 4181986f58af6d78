"""The plain formula that people read."""

import dataclasses

import numpy as np

from ogive.formulas.description import Formula, Notation, digits
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum

_PLAIN = Notation()
_STEEPEST = 1 / 4  # The largest σ′(z).
_WIDTH_EFFECT = 0.28  # The largest |z·σ′(z)| is 0.224. The rest allows for a change by a third.


def formula_text(network: SigmoidSum, tolerance: float = 0.0) -> str:
    """The network as an expression in x, or in x1, x2, …, that `parse` reads.

    Numbers are shortened as far as keeps the formula within `tolerance` of the network over its
    domain. On a date axis a closing comment says from which day x counts.

    >>> formula_text(SigmoidSum.from_steps(120.0001, 10, 0.6, offset=0.2), tolerance=1e-4)
    '0.2 + 0.6*sigmoid((x - 120)/10)'
    """
    if not tolerance >= 0:
        raise ValueError(f"tolerance must be zero or more, not {tolerance}")
    formula = Formula.of(network)
    with np.errstate(all="ignore"):
        stepped = formula.inputs == 1 and np.isfinite(formula.bias * network.width).all()
        terms = (_step_terms if stepped else _weight_terms)(formula, tolerance)
    text = _PLAIN.sum(terms)
    return text if formula.epoch is None else f"{text}  # x is the days since {formula.epoch}"


def _step_terms(formula: Formula, tolerance: float) -> list[str]:
    """Each unit as height*sigmoid((x - midpoint)/width)."""
    weight, origin = formula.weight[:, 0], formula.origin[0]
    midpoint, steepness = -formula.bias / weight, abs(formula.height * weight)
    # Far from zero a float may be too coarse to hold a midpoint; the origin then stays apart.
    loss = abs(midpoint + origin - origin - midpoint) @ steepness * _STEEPEST
    if loss <= tolerance / 2:
        midpoint, origin, tolerance = midpoint + origin, 0.0, tolerance - loss
    offset, slope, height, midpoint, width = _shortened(
        tolerance,
        (np.array([formula.offset]), 1.0),
        (formula.slope, abs(formula.reach).max(axis=0)),
        (formula.height, 1.0),
        (midpoint, steepness * _STEEPEST),
        # With no effect at all, a width could be shortened to zero.
        (1 / abs(weight), np.maximum(steepness * _WIDTH_EFFECT, 2 * tolerance * abs(weight))),
    )
    x = _PLAIN.log.format("x") if formula.scale == "log" else "x"
    terms = _PLAIN.constant(offset[0]) + _PLAIN.products(slope, formula.centred(_PLAIN, "x"))
    for unit in range(len(height)):
        shifts = _PLAIN.constant(-origin) + _PLAIN.constant(-midpoint[unit])
        distance = f"({' '.join([x, *shifts])})" if shifts else x
        z = f"{'-' if weight[unit] < 0 else ''}{distance}/{digits(width[unit])}"
        terms.append(_PLAIN.term(height[unit], _PLAIN.unit.format(z)))
    return terms


def _weight_terms(formula: Formula, tolerance: float) -> list[str]:
    """Each unit as height*sigmoid(weight*x + bias)."""
    reach, steepness = abs(formula.reach).max(axis=0), abs(formula.height) * _STEEPEST
    offset, slope, height, weight, bias = _shortened(
        tolerance,
        (np.array([formula.offset]), 1.0),
        (formula.slope, reach),
        (formula.height, 1.0),
        (formula.weight, np.outer(steepness, reach)),
        (formula.bias, steepness),
    )
    short = dataclasses.replace(
        formula, offset=offset[0], slope=slope, height=height, weight=weight, bias=bias
    )
    return short.terms(_PLAIN, formula.centred(_PLAIN, formula.names()))


def _shortened(tolerance: float, *groups: tuple[Array, Array | float]) -> list[Array]:
    """Round groups of numbers. Each comes with how far a change of 1 in it can move the value."""
    numbers = np.concatenate([values.ravel() for values, _ in groups])
    effects = np.concatenate([np.broadcast_to(each, v.shape).ravel() for v, each in groups])
    if tolerance:
        choices = np.array([_roundings(number) for number in numbers.tolist()])
        errors = np.where(
            choices == numbers[:, None], 0, abs(choices.T - numbers).T * effects[:, None]
        )
        rows, share = np.arange(len(numbers)), min(tolerance, np.finfo(float).max)
        while errors[rows, (chosen := (errors <= share).argmax(axis=1))].sum() > tolerance:
            share /= 2
        numbers = choices[rows, chosen]
    parts = np.split(numbers, np.cumsum([values.size for values, _ in groups])[:-1])
    return [part.reshape(values.shape) for part, (values, _) in zip(parts, groups, strict=True)]


def _roundings(number: float) -> list[float]:
    """Ever longer roundings, from zero to the number itself. 123.4 gives 123, but never 100."""
    whole = len(str(int(abs(number)))) if abs(number) < 1e16 else 1
    return [0.0, *(float(f"{number:.{max(count, whole)}g}") for count in range(1, 18))]
