"""A PyTorch module's layers, read from what its `forward` does."""

import sys
from typing import Any

import numpy as np

from ogive.foreign.layers import LOGISTIC, TANH, Activation, Dense, Layer, parameters_of, refusal
from ogive.model.arrays import Array
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import Parameters

_FORMS = {"sigmoid": LOGISTIC, "expit": LOGISTIC, "tanh": TANH}
# These change no value of a trained network.
_IDLE = {"identity", "dropout", "flatten", "squeeze", "unsqueeze", "view", "reshape"}
_IDLE_AT_END = _IDLE | {"output", "getitem"}  # There is only one column to pick.


def read_module(module: Any) -> tuple[Axis, Parameters]:
    torch = sys.modules.get("torch")  # Whoever has a module has imported it.
    if torch is None or not isinstance(module, torch.nn.Module):
        raise TypeError(f"from_torch needs a torch.nn.Module, not {module!r:.40}")
    try:
        graph = torch.fx.Tracer().trace(module)
    except Exception as error:  # The user's own code runs here.
        raise refusal(
            f"{type(module).__name__}, whose forward cannot be traced ({error})"
        ) from None
    # Each layer has one input, so the way back from the result is the whole network.
    node, layers = next(reversed(graph.nodes)), list[Layer]()
    while node.op != "placeholder":
        layer = module.get_submodule(node.target) if node.op == "call_module" else None
        kind = _kind(node, layer)
        name = f"the layer {node.name if layer is None else node.target!r} ({kind})"
        if isinstance(layer, torch.nn.Linear):
            weight = _floats(layer.weight)
            bias = np.zeros(len(weight)) if layer.bias is None else _floats(layer.bias)
            layers.insert(0, Dense(name, weight, bias))
        elif form := _FORMS.get(kind.lower()):
            layers.insert(0, Activation(name, form))
        elif node.op == "output" and not isinstance(node.args[0], torch.fx.Node):
            raise refusal(f"{type(module).__name__}, which does not return one tensor")
        elif kind.lower() not in (_IDLE if layers else _IDLE_AT_END):
            raise refusal(name)
        node = node.all_input_nodes[0]
    return Axis(), parameters_of(layers)


def _kind(node: Any, layer: Any) -> str:
    """The name of a layer's class, of a function or of a tensor's method."""
    if layer is not None:
        return type(layer).__name__
    return str(getattr(node.target, "__name__", node.target)).removeprefix("special_")


def _floats(tensor: Any) -> Array:
    return np.asarray(tensor.detach().cpu().double().numpy())
