"""A network as a list of layers, which is how other libraries hold one."""

from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import Parameters

# Each activation as a·σ(a·z) + c, by (a, c).
LOGISTIC, TANH = (1.0, 0.0), (2.0, -1.0)

_WANTED = "ogive takes one hidden layer of logistic or tanh units, and one linear output"


class Dense(NamedTuple):
    name: str
    weight: Array  # A row for each output.
    bias: Array


class Activation(NamedTuple):
    name: str
    form: tuple[float, float]


Layer = Dense | Activation


def refusal(layer: str) -> ValueError:
    return ValueError(f"cannot import {layer}: {_WANTED}")


def parameters_of(layers: list[Layer]) -> Parameters:
    """The weights have a column for each input, even if there is only one."""
    match layers:
        case [Dense() as hidden, Activation(form=(stretch, shift)), Dense() as output]:
            if len(output.bias) != 1:
                raise refusal(f"{output.name}, which has {len(output.bias)} outputs")
            height = output.weight[0]
            offset = output.bias[0] + shift * np.sum(height)
            return Parameters(
                stretch * hidden.weight, stretch * hidden.bias, stretch * height, offset
            )
    for layer, kind in zip(layers, (Dense, Activation, Dense, None), strict=False):
        if type(layer) is not kind:
            raise refusal(layer.name)
    raise refusal(f"a network that ends with {layers[-1].name if layers else 'its input'}")
