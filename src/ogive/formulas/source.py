"""A formula as source code, in Python and in C."""

import keyword
from dataclasses import replace

import numpy as np

from ogive.formulas.c_names import is_taken_in_c
from ogive.formulas.description import Formula, Notation

# Each @ is the suffix of a type: nothing for double, and f for float.
_C89_ASINH = "log@(fabs@({0}) + sqrt@({0} * {0} + 1.0@)) * ({0} < 0.0@ ? -1.0@ : 1.0@)"


def python(formula: Formula, name: str) -> str:
    """A module that defines one function of a NumPy array."""
    if keyword.iskeyword(name) or name == "np":
        raise ValueError(f"the name {name!r} is taken in Python; choose another")
    notation = Notation(
        unit=" * sigmoid({})", log="np.log({})", asinh="np.arcsinh({})", times=" * "
    )
    names, variables = formula.names("x[..., {}]", first=0), formula.names("u{}", first=0)
    notes = " ".join(["A sum of sigmoids, written by ogive.", *formula.notes(names)])
    conversion = ["x = np.asarray(x, dtype=np.float64)"]
    if formula.inputs > 1:
        conversion += [
            f"if x.shape[-1:] != ({formula.inputs},):",
            f'    raise ValueError("x must have shape (points, {formula.inputs})")',
        ]
    if formula.labels:
        conversion[:0] = [
            'if hasattr(x, "columns") or hasattr(x, "keys"):  # Names may come in any order.',
            f"    names = {list(formula.labels)!a}",
            "    x = np.stack(np.broadcast_arrays(*(x[name] for name in names)), axis=-1)",
        ]
    if formula.epoch is not None:
        conversion[:0] = [
            'if np.asarray(x).dtype.kind in "MOU":  # Dates are accepted too.',
            f'    elapsed = np.asarray(x, "datetime64[us]") - np.datetime64("{formula.epoch}")',
            '    x = elapsed / np.timedelta64(1, "D")',
        ]
    body = [
        '"""' + notes.replace(". ", ".\n    ") + '\n    """',
        "",
        "def sigmoid(z):",
        "    return 1 / (1 + np.exp(-z))",
        "",
        *conversion,
        "# Far from a step exp overflows, which gives the right limit.",
        'with np.errstate(over="ignore", divide="ignore", invalid="ignore"):',
        *(
            f"    {variable} = {_bare(value)}"
            for variable, value in zip(variables, formula.centred(notation, names), strict=True)
        ),
        f"    y = np.where(np.isnan({variables[0]}), np.nan, 0.0)",
        *(f"    y {term[0]}={term[1:]}" for term in formula.terms(notation, variables)),
        "return y[()]",
    ]
    return f"import numpy as np\n\n\ndef {name}(x):\n{_indented(body)}"


def c(formula: Formula, name: str) -> str:
    """A file that defines one function. It can neither overflow `exp` nor allocate.

    It is C89, but for the functions of floats. `model/rounding.py` follows its every operation.
    """
    if is_taken_in_c(name):
        raise ValueError(f"the name {name!r} is taken in C; choose another")
    real, f = ("float", "f") if formula.dtype == "float32" else ("double", "")
    notation = Notation(
        unit=f" * {name}_sigmoid({{}})",
        log=f"log{f}({{}})",
        asinh=_C89_ASINH.replace("@", f),
        times=" * ",
        number=lambda value: f"{np.dtype(formula.dtype).type(value)!s}{f}",
    )
    names, variables = formula.names("x[{}]", first=0), formula.names("u{}", first=0)
    # The offset comes last, so that it is rounded into the sum only once.
    terms = replace(formula, offset=0.0).terms(notation, variables) + notation.constant(
        formula.offset
    )
    used = formula.weight.any(axis=0) | (formula.slope != 0)
    inputs = zip(variables, formula.centred(notation, names), used, strict=True)
    body = [
        *(f"const {real} {variable} = {_bare(value)};" for variable, value, on in inputs if on),
        f"{real} y = 0.0{f};",
        *([] if used.any() else ["(void)x;"]),
        *(f"y {term[0]}={term[1:]};" for term in terms),
        "return y;",
    ]
    sigmoid = (
        f"static {real} {name}_sigmoid({real} z)\n"
        "{\n"
        f"    const {real} e = exp{f}(-fabs{f}(z));\n"
        f"    return (z < 0.0{f} ? e : 1.0{f}) / (1.0{f} + e);\n"
        "}\n\n"
    )
    notes = "\n   ".join(["A sum of sigmoids, written by ogive.", *formula.notes(names)])
    parameter = f"{real} x" if formula.inputs == 1 else f"const {real} x[{formula.inputs}]"
    return (
        f"#include <math.h>\n\n{sigmoid if formula.height.size else ''}"
        f"/* {notes} */\n{real} {name}({parameter})\n{{\n{_indented(body)}}}\n"
    )


def _bare(value: str) -> str:
    return value[1:-1] if value.startswith("(") else value


def _indented(lines: list[str]) -> str:
    return "".join(f"    {line}\n" if line else "\n" for line in lines)
