"""The loss as two parameters vary, and the others stay."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.model.calculus import sigmoid_derivative
from ogive.model.sigmoid_sum import SigmoidSum

_SIDE = 61
_BLOCK = 2048


class Landscape(NamedTuple):
    """`loss[i, j]` is C = (1/2n)·Σ(f − y)² with the parameters at `first[i]` and `second[j]`.

    The network's own values are in the middle.
    """

    names: tuple[str, str]
    first: Array
    second: Array
    loss: Array


class _Parameter(NamedTuple):
    name: str
    kind: str
    unit: int | None
    value: float


def map_loss(network: SigmoidSum, u: Array, y: Array, names: Sequence[str]) -> Landscape:
    """The loss around a network, in its axis's variable, for names like "weight1" or "offset"."""
    pair = [] if isinstance(names, str) else [_read_name(name, network) for name in names]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise ValueError(
            f"contours needs two different parameters, like weight1 and bias1, not {names!r:.60}"
        )
    residual = network.at_u(u) - y
    scale = float(np.sqrt(np.mean(residual**2)) + y.std() / 2) or 1.0
    moves = [np.linspace(-1, 1, _SIDE) * _reach(network, u, each, scale) for each in pair]
    squares = np.zeros((_SIDE, _SIDE))
    for start in range(0, len(u), _BLOCK):
        block = slice(start, start + _BLOCK)
        squares += _squares(network, u[block], residual[block], pair, moves)
    first, second = (each.value + move for each, move in zip(pair, moves, strict=True))
    return Landscape((pair[0].name, pair[1].name), first, second, squares / (2 * len(u)))


def _read_name(name: str, network: SigmoidSum) -> _Parameter:
    found = re.fullmatch(r"(weight|bias|height) ?([0-9]{1,9})|offset|slope", str(name).lower())
    if found and not found[1]:
        return _Parameter(found[0], found[0], None, getattr(network.centred, found[0]))
    if found and 1 <= int(found[2]) <= network.units:
        kind, unit = found[1], int(found[2]) - 1
        return _Parameter(f"{kind}{unit + 1}", kind, unit, getattr(network.centred, kind)[unit])
    raise ValueError(
        f"there is no parameter {name!r:.40}: give offset, slope, or weight, bias or height "
        f"with a unit's number from 1 to {network.units}, like weight1"
    )


def _reach(network: SigmoidSum, u: Array, parameter: _Parameter, scale: float) -> float:
    """How far a parameter must move to change the curve by about `scale`."""
    if parameter.unit is None:
        return scale / (_rms(u) if parameter.kind == "slope" else 1.0)
    z, height = _argument(network, u, parameter.unit), abs(network.height[parameter.unit])
    if parameter.kind == "height":
        return scale / max(_rms(sigmoid_derivative(z, 0)), 1e-3)
    lever = u if parameter.kind == "weight" else np.ones(1)
    # A unit that barely counts would have to move without end, so z moves by 10 at most.
    return scale / max(height * _rms(sigmoid_derivative(z, 1) * lever), scale * _rms(lever) / 10)


def _squares(
    network: SigmoidSum, u: Array, residual: Array, pair: list[_Parameter], moves: list[Array]
) -> Array:
    """The sum of squares at each pair of moves."""
    (first, second), (down, across) = pair, (each[:, None] for each in moves)
    if first.unit is not None and first.unit == second.unit:
        changes = (
            _change(network, u, first.unit, **{first.kind: move, second.kind: across})
            for move in down
        )
        return np.array([np.vecdot(np.add(each, residual, out=each), each) for each in changes])
    # Terms that move apart add up, so each needs to be evaluated along one side only.
    one = residual + _change(network, u, first.unit, **{first.kind: down})
    other = _change(network, u, second.unit, **{second.kind: across})
    return np.array([np.vecdot(total := each + other, total) for each in one])


def _change(network: SigmoidSum, u: Array, unit: int | None, **moves: Array) -> Array:
    """What some moves of one unit's parameters, or of the baseline's, add to the curve."""
    if unit is None:
        return np.asarray(moves.get("offset", 0.0) + moves.get("slope", 0.0) * u)
    z, height = _argument(network, u, unit), network.height[unit]
    change = sigmoid_derivative(z + moves.get("weight", 0.0) * u + moves.get("bias", 0.0), 0)
    return np.asarray(
        (height + moves.get("height", 0.0)) * change - height * sigmoid_derivative(z, 0)
    )


def _argument(network: SigmoidSum, u: Array, unit: int) -> Array:
    return np.asarray(network.weight[unit] * u + network.centred.bias[unit])


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2))) or 1e-100
