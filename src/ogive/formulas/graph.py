"""A formula as an ONNX graph."""

import json
from typing import Any

import numpy as np

from ogive.extras import needs
from ogive.formulas.description import Formula

# Old enough for any runtime in use, which may refuse what is newer than itself.
_OPSET, _IR_VERSION = 13, 7


def onnx(formula: Formula, name: str) -> bytes:
    """A model from `x` of shape (n, inputs) to `y` of shape (n, 1), in the formula's precision."""
    with needs("onnx", "exporting to ONNX"):
        from onnx import helper, numpy_helper

    nodes, constants = [], []

    def constant(label: str, value: Any) -> str:
        constants.append(numpy_helper.from_array(np.asarray(value, dtype=formula.dtype), label))
        return label

    def node(operator: str, result: str, *operands: str) -> str:
        nodes.append(helper.make_node(operator, operands, [result]))
        return result

    x = node("Log", "log_x", "x") if formula.scale == "log" else "x"
    if formula.knee:
        # Runtimes have no Asinh for float64. It is odd, and for t > 0 it is log(t + √(t² + 1)).
        t = node("Div", "t", x, constant("knee", np.where(formula.knee, formula.knee, 1.0)))
        root = node(
            "Sqrt", "root", node("Add", "square", node("Mul", "tt", t, t), constant("unit", 1.0))
        )
        size = node("Log", "size", node("Add", "argument", node("Abs", "abs_t", t), root))
        constants.append(numpy_helper.from_array(np.array(formula.knee) > 0, "has_knee"))
        x = node(
            "Where", "bent_x", "has_knee", node("Mul", "asinh", node("Sign", "sign", t), size), x
        )
    u = node("Sub", "unbounded_u", x, constant("origin", formula.origin))
    # Infinity times a zero weight would be NaN.
    largest = np.finfo(formula.dtype).max
    u = node("Clip", "u", u, constant("least", -largest), constant("most", largest))
    y = node("MatMul", "line", u, constant("slope", formula.slope[:, None]))
    if formula.height.size:
        # A runtime's own Sigmoid need not keep the lower tail's digits.
        z = node("MatMul", "product", u, constant("minus_weight", -formula.weight.T))
        z = node("Sub", "minus_z", z, constant("bias", formula.bias))
        one = constant("one", 1.0)
        units = node("Div", "sigmoid", one, node("Add", "divisor", one, node("Exp", "exp", z)))
        steps = node("MatMul", "steps", units, constant("height", formula.height[:, None]))
        y = node("Add", "sum", y, steps)
    node("Add", "y", y, constant("offset", formula.offset))
    real = helper.np_dtype_to_tensor_dtype(np.dtype(formula.dtype))
    graph = helper.make_graph(
        nodes,
        name,
        [helper.make_tensor_value_info("x", real, ["n", formula.inputs])],
        [helper.make_tensor_value_info("y", real, ["n", 1])],
        constants,
    )
    model = helper.make_model(
        graph,
        producer_name="ogive",
        doc_string=" ".join(formula.notes(formula.names())),
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
    )
    properties = {
        "domain": None if formula.domain is None else formula.domain.tolist(),
        "names": formula.labels,
    }
    helper.set_model_props(
        model, {key: json.dumps(each) for key, each in properties.items() if each}
    )
    return bytes(model.SerializeToString())
