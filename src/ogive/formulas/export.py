"""Writing a network for other programs."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ogive.model.sigmoid_sum import SigmoidSum
    from ogive.model.tolerance import Tolerance

FORMATS = ("python", "c", "excel", "latex", "tanh", "onnx", "torch", "matlab")


def export(
    network: "SigmoidSum", tolerance: "Tolerance", format: str, name: str, dtype: str
) -> str | bytes:
    """The network as text in one of `FORMATS`, or as bytes for "onnx"."""
    # The command reads FORMATS for its help, which must not wait for Numba.
    from ogive.formulas import graph, matrices, one_line, source
    from ogive.formulas.description import Formula
    from ogive.formulas.single import single_formula
    from ogive.model.tolerance import read_dtype

    if format not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r:.40}")
    if (is_single := read_dtype(dtype) == "float32") and format not in ("c", "onnx"):
        raise ValueError(f"float32 is for the formats c and onnx, not {format}")
    if not isinstance(name, str):
        raise TypeError(f"name must be text, not {name!r:.40}")
    if not (name.isascii() and name.isidentifier() and name[0].isalpha()):
        raise ValueError(
            f"name must be a letter followed by letters, digits or underscores, not {name!r:.40}"
        )
    formula = single_formula(network, tolerance) if is_single else Formula.of(network)
    if format in ("excel", "tanh"):  # A cell or an expression has no name.
        return (one_line.excel if format == "excel" else one_line.tanh)(formula)
    named = {"python": source.python, "c": source.c, "latex": one_line.latex}
    named |= {"torch": matrices.torch, "matlab": matrices.matlab}
    return named[format](formula, name) if format in named else graph.onnx(formula, name)
