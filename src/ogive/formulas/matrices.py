"""A formula as source code that multiplies matrices: for PyTorch, and for MATLAB and Octave."""

import keyword

from ogive.formulas.description import Formula, Notation, digits
from ogive.model.arrays import Array

# A dose of zero gets a finite logarithm, since zero times infinity is NaN.
_TORCH = Notation(log="torch.log({}).clamp(min=-1e300)", asinh="torch.asinh({})")
_MATLAB = Notation(log="log_of({})")
_TAKEN_IN_TORCH = {"torch", "super", "ValueError"}
_MATLAB_KEYWORDS = (
    "break case catch classdef continue do else elseif end end_try_catch end_unwind_protect "
    "endarguments endclassdef endenumeration endevents endfor endfunction endif endmethods "
    "endparfor endproperties endspmd endswitch endwhile for function global if otherwise parfor "
    "persistent return spmd switch try until unwind_protect unwind_protect_cleanup while"
)
_USED_IN_MATLAB = (
    "asinh bias datenum double error exp height Inf isa log log_of NaN ndims reshape shape size u "
    "weight x y zeros"
)
_TAKEN_IN_MATLAB = {*_MATLAB_KEYWORDS.split(), *_USED_IN_MATLAB.split()}
_LONGEST_MATLAB_NAME = 63


def torch(formula: Formula, name: str) -> str:
    """A module that defines one `torch.nn.Module`, whose parameters can be trained further."""
    if keyword.iskeyword(name) or name in _TAKEN_IN_TORCH:
        raise ValueError(f"the name {name!r} is taken in PyTorch; choose another")
    names, inputs = formula.names("x[..., {}]", first=0), formula.inputs
    notes = "\n    ".join(["A sum of sigmoids, written by ogive.", *formula.notes(names)])
    parameters = {"weight": formula.weight.T, "bias": formula.bias, "height": formula.height}
    parameters |= {"slope": formula.slope} if formula.slope.any() else {}
    check = [
        f"        if x.shape[-1] != {inputs}:",
        f'            raise ValueError("x must have shape (points, {inputs})")',
    ]
    lines = [
        "import torch\n\n",
        f"class {name}(torch.nn.Module):",
        f'    """{notes}\n    """\n',
        *[f"    names = {list(formula.labels)!a}\n"] * bool(formula.labels),
        "    def __init__(self):",
        "        super().__init__()\n",
        "        def parameter(values):",
        "            return torch.nn.Parameter(torch.tensor(values, dtype=torch.float64))\n",
        *(f"        self.{key} = parameter({each.tolist()})" for key, each in parameters.items()),
        f"        self.offset = parameter({formula.offset!r})\n",
        "    def forward(self, x):",
        *check * (inputs > 1),
        "        x = x.to(self.weight.dtype)",
        f"        u = torch.stack([{', '.join(formula.centred(_TORCH, names))}], dim=-1)",
        "        y = torch.sigmoid(u @ self.weight + self.bias) @ self.height + self.offset",
        f"        return y{' + u @ self.slope' * ('slope' in parameters)}\n",
    ]
    return "\n".join(lines)


def matlab(formula: Formula, name: str) -> str:
    """A function file, which must be saved under the function's name."""
    if name in _TAKEN_IN_MATLAB or len(name) > _LONGEST_MATLAB_NAME:
        raise ValueError(f"the name {name!r} is taken or too long in MATLAB; choose another")
    names, inputs = formula.names("x(:, {})"), formula.inputs
    notes = ["A sum of sigmoids, written by ogive.", *formula.notes(names)]
    body = []
    if formula.epoch is not None:
        epoch = ", ".join(str(int(each)) for each in str(formula.epoch).split("-"))
        body += ["if isa(x, 'datetime')", f"    x = datenum(x) - datenum({epoch});", "end"]
    if inputs == 1:
        body += ["shape = size(x);", "x = double(x(:));"]
    else:
        body += [
            f"if ndims(x) ~= 2 || size(x, 2) ~= {inputs}",
            f"    error('x must have a row for each point, and {inputs} columns');",
            "end",
            "x = double(x);",
        ]
    body += [
        f"weight = {_matrix(formula.weight)};",
        f"bias = {_matrix(formula.bias[:, None])};",
        f"height = {_matrix(formula.height[:, None])};",
        f"u = [{', '.join(formula.centred(_MATLAB, names))}];",
        f"y = 1 ./ (1 + exp(-(u * weight' + bias'))) * height {_MATLAB.term(formula.offset)};",
        *[f"y = y + u * {_matrix(formula.slope[:, None])};"] * bool(formula.slope.any()),
        *["y = reshape(y, shape);"] * (inputs == 1),
    ]
    lines = [f"function y = {name}(x)", *(f"% {note}" for note in notes)]
    lines += [*("    " + line.replace("\n", "\n        ") for line in body), "end\n"]
    if formula.scale == "log":
        lines += ["function u = log_of(x)", "    x(x < 0) = NaN;", "    u = log(x);"]
        lines += ["    u(u == -Inf) = -1e300;", "end\n"]
    return "\n".join(lines)


def _matrix(values: Array) -> str:
    if not values.size:
        return "zeros({}, {})".format(*values.shape)
    return "[" + ";\n".join(", ".join(map(digits, row)) for row in values) + "]"
