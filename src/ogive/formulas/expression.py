"""Reading an expression as mathematics. Nothing in it is ever run as Python."""

import difflib
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ogive.formulas.functions import ALIASES, BINARY, CONSTANTS, FUNCTIONS, OPERATORS
from ogive.model.arrays import Array, as_floats

MOST_CHARACTERS = 100_000
MOST_NESTING = 100

_ON_ARRAYS = OPERATORS | FUNCTIONS
_SPELLINGS = {"**": "^", "−": "-", "×": "*", "·": "*", "÷": "/"}
_TOKEN = re.compile(
    r"""\s+ | \#.*
    | (?P<number> (?:[0-9]+\.?[0-9]* | \.[0-9]+) (?:[eE][-+−]?[0-9]+)? )
    | (?:np\.|numpy\.|math\.)? (?P<name> [A-Za-z_][A-Za-z_0-9]* | [πσ] )
    | (?P<power> [²³] )
    | (?P<symbol> \*\* | . )""",
    re.VERBOSE,
)
_HINTS = {
    ",": "a comma only separates the arguments of min and max; write decimals with a point",
    "|": "write abs(x) for |x|",
    "√": "write sqrt(x) for √x",
    ")": "this ) closes nothing",
    **dict.fromkeys("[]{}", "use round brackets"),
}


@dataclass(frozen=True)
class Expression:
    """A parsed expression. Call it with an array for each of its variables.

    Where it is undefined the value is NaN or infinite, with no warning.
    """

    text: str
    variables: tuple[str, ...]
    steps: tuple[float | str, ...] = field(repr=False)
    """Numbers, names and operators, each operator after its operands."""

    def __call__(self, *arrays: ArrayLike) -> Array:
        if len(arrays) != len(self.variables):
            raise TypeError(f"the expression takes an array for each of {self.variables}")
        values = {name: as_floats(a, name) for name, a in zip(self.variables, arrays, strict=True)}
        result = np.empty(np.broadcast_shapes(*(array.shape for array in values.values())))
        with np.errstate(all="ignore"):
            result[...] = self.evaluate(CONSTANTS | values, float, _ON_ARRAYS)
        return result[()]

    def evaluate(
        self,
        names: Mapping[str, Any],
        number: Callable[[float], Any],
        operations: Mapping[str, Callable[..., Any]],
    ) -> Any:
        """The value in any arithmetic, given what its names, numbers and operations are there."""
        stack: list[Any] = []
        for step in self.steps:
            if isinstance(step, float):
                stack.append(number(step))
            elif step in names:
                stack.append(names[step])
            else:
                count = 2 if step in BINARY else 1
                stack[-count:] = [operations[step](*stack[-count:])]
        return stack[0]


def parse(text: str, variables: Sequence[str] = ("x",)) -> Expression:
    """Read an expression, or raise a ValueError that says what is wrong and where.

    Powers are `^` or `**`, and bind as in mathematics: -x^2 is -(x^2). A `#` starts a comment.

    >>> parse("2*x^2 + 1")([0, 3])
    array([ 1., 19.])
    """
    if not isinstance(text, str):
        raise TypeError(f'the expression must be text such as "exp(-x^2)", not {text!r:.40}')
    if len(text) > MOST_CHARACTERS:
        raise ValueError(
            f"the expression is too long: {len(text):,} characters, of at most {MOST_CHARACTERS:,}"
        )
    return Expression(text, tuple(variables), _Parser(text, variables).whole())


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def _tokens(text: str) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(text):
        if kind := match.lastgroup:
            word, start = match[kind], match.start()
            if kind == "power":
                tokens.append(_Token("symbol", "^", start))
                kind, word = "number", str(int(word == "³") + 2)
            tokens.append(_Token(kind, _SPELLINGS.get(word, word), start))
    return [*tokens, _Token("end", "", len(text))]


class _Parser:
    """Recursive descent, with a method for each level of precedence."""

    def __init__(self, text: str, variables: Sequence[str]) -> None:
        self.text, self.variables = text, variables
        self.unread = _tokens(text)[::-1]
        self.steps: list[float | str] = []
        self.depth = 0

    def whole(self) -> tuple[float | str, ...]:
        if self.unread[-1].kind == "end":
            raise ValueError('the expression is empty; give one such as "exp(-x^2)"')
        for token in self.unread:
            if token.text == "=":
                self.refuse(token, "give only the right-hand side, with no =")
        self.sum()
        if self.unread[-1].kind != "end":
            self.refuse_after_value()
        return tuple(self.steps)

    def take(self, *symbols: str) -> str | None:
        return self.unread.pop().text if self.unread[-1].text in symbols else None

    def sum(self) -> None:
        self.product()
        while operator := self.take("+", "-"):
            self.product()
            self.steps.append(operator)

    def product(self) -> None:
        self.factor()
        while operator := self.take("*", "/"):
            self.factor()
            self.steps.append(operator)

    def factor(self) -> None:
        if self.depth > MOST_NESTING:
            self.refuse(self.unread[-1], f"it is nested more than {MOST_NESTING} deep")
        self.depth += 1
        if sign := self.take("+", "-"):
            self.factor()
            if sign == "-":
                self.steps.append("negate")
        else:
            self.value()
            if self.take("^"):
                self.factor()
                self.steps.append("^")
        self.depth -= 1

    def value(self) -> None:
        token = self.unread.pop()
        if token.kind == "number":
            number = float(token.text.replace("−", "-"))
            if math.isinf(number):
                self.refuse(token, "this number is too large for float64")
            self.steps.append(number)
        elif token.kind == "name":
            self.named(token)
        elif token.text == "(":
            self.sum()
            self.close(token)
        elif token.kind == "end" or token.text in "*/^)":
            self.refuse(token, "a number, a name or ( is missing")
        else:
            self.refuse_symbol(token)

    def named(self, token: _Token) -> None:
        name = ALIASES.get(token.text, token.text)
        if name in FUNCTIONS or name in BINARY:
            usage = f"write {token.text}({'a, b' if name in BINARY else 'x'})"
            if not self.take("("):
                self.refuse(token, f"{token.text} needs brackets: {usage}")
            self.sum()
            if name in BINARY:
                if not self.take(","):
                    self.refuse(token, f"{token.text} takes two arguments: {usage}")
                self.sum()
            if self.take(","):
                self.refuse(token, f"{token.text} has too many arguments: {usage}")
            self.close(token)
        elif name not in self.variables and name not in CONSTANTS:
            self.refuse(token, f"unknown name {name!r:.40}; {self.advice(name)}")
        self.steps.append(name)

    def advice(self, name: str) -> str:
        known = [*self.variables, *CONSTANTS, *FUNCTIONS, *ALIASES]
        if close := difflib.get_close_matches(name[:40].lower(), known, 1, cutoff=0.75):
            return f"did you mean {close[0]}?"
        if self.take("("):
            return f"the functions are {', '.join(FUNCTIONS)}"
        return f"use numbers, pi, e and the variable {', '.join(self.variables)}"

    def close(self, opening: _Token) -> None:
        if self.unread[-1].kind == "end":
            self.refuse(opening, "this bracket is never closed")
        if not self.take(")"):
            self.refuse_after_value()

    def refuse_after_value(self) -> NoReturn:
        token = self.unread[-1]
        if token.kind != "symbol" or token.text == "(":
            self.refuse(token, "an operator is missing; write products with *, as in 2*x")
        self.refuse_symbol(token)

    def refuse_symbol(self, token: _Token) -> NoReturn:
        self.refuse(token, _HINTS.get(token.text, f"{token.text!r} has no meaning here"))

    def refuse(self, token: _Token, reason: str) -> NoReturn:
        nearby = self.text[max(token.start - 20, 0) : token.start + 20]
        place = "its end" if token.kind == "end" else f"character {token.start + 1}"
        raise ValueError(f"cannot read the expression at {place} ({nearby!r}): {reason}")
