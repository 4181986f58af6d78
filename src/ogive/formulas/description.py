"""The one description of a network's formula, from which every format is written."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ogive.model.arrays import Array
from ogive.model.axis import Axis, Scale
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.model.tolerance import DType

_LONGEST_LABEL = 60


def digits(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(float(value) + 0.0).removesuffix(".0")


@dataclass(frozen=True)
class Notation:
    """How a language writes the parts of a formula. `{}` marks where the argument goes."""

    unit: str = "*sigmoid({})"
    """What follows a height."""
    log: str = "log({})"
    asinh: str = "asinh({})"
    times: str = "*"
    number: Callable[[float], str] = digits

    def term(self, coefficient: float, rest: str = "") -> str:
        """A term of a sum, with its sign in front."""
        return f"{'-' if coefficient < 0 else '+'} {self.number(abs(coefficient))}{rest}"

    def sum(self, terms: Iterable[str]) -> str:
        text = " ".join(terms) or self.term(0.0)
        return text[2:] if text[0] == "+" else "-" + text[2:]

    def products(self, factors: Array, variables: Sequence[str]) -> list[str]:
        """Terms factor·variable. Zeros are left out, since zero times infinity is NaN."""
        pairs = zip(factors, variables, strict=True)
        return [self.term(factor, self.times + variable) for factor, variable in pairs if factor]

    def constant(self, value: float) -> list[str]:
        return [self.term(value)] if value else []


@dataclass(frozen=True)
class Formula:
    """offset + slope·u + Σ height·σ(weight·u + bias), where u = x − origin or log(x) − origin.

    `slope`, `origin` and each row of `weight` have an entry for each input. On a date axis, x is
    the days since `epoch`. `domain` has a row of least and a row of greatest values. An input
    with a `knee` above 0 has u = asinh(x / knee). `labels` are the user's names for the inputs.
    """

    offset: float
    slope: Array
    height: Array
    weight: Array
    bias: Array
    origin: Array
    scale: Scale
    epoch: np.datetime64 | None
    domain: Array | None
    knee: tuple[float, ...]
    labels: tuple[str, ...]
    dtype: DType = "float64"

    @classmethod
    def of(cls, network: SigmoidSum) -> Self:
        weight, bias, height, offset, slope = network.centred
        axis, domain, inputs = network.axis, network.domain, network.inputs
        dated = axis.scale == "date"
        ends: Any = None
        if domain is not None:
            ends = np.array([axis.to_u(end) if dated else end for end in domain], dtype=float)
            ends = ends.reshape(2, inputs)
        return cls(
            offset,
            np.atleast_1d(slope),
            height,
            weight.reshape(len(bias), inputs),
            bias,
            np.zeros(1) if dated else np.atleast_1d(network.origin),
            axis.scale,
            axis.origin_date if dated else None,
            ends,
            axis.knee,
            axis.names,
        )

    @property
    def inputs(self) -> int:
        return len(self.origin)

    @property
    def reach(self) -> Array:
        """A row of the least and a row of the greatest u, which are infinite with no domain."""
        if self.domain is None:
            return np.outer([-np.inf, np.inf], np.ones(self.inputs))
        if self.knee:
            return Axis(origin=tuple(self.origin), knee=self.knee).to_u(self.domain)
        with np.errstate(divide="ignore"):
            return (np.log(self.domain) if self.scale == "log" else self.domain) - self.origin

    def names(self, pattern: str = "x{}", first: int = 1) -> list[str]:
        """x, or with several inputs x1, x2 and so on."""
        if self.inputs == 1:
            return [pattern[0]]
        return [pattern.format(first + index) for index in range(self.inputs)]

    def centred(self, notation: Notation, names: Sequence[str]) -> list[str]:
        """Each u, in terms of the inputs' names, fit to stand in a product."""
        if self.scale == "log":
            names = [notation.log.format(name) for name in names]
        if self.knee:
            names = [
                notation.asinh.format(f"{name}/{notation.number(knee)}") if knee else name
                for name, knee in zip(names, self.knee, strict=True)
            ]
        pairs = zip(names, self.origin, strict=True)
        return [f"({name} {notation.term(-origin)})" if origin else name for name, origin in pairs]

    def terms(self, notation: Notation, variables: Sequence[str]) -> list[str]:
        """The signed terms of the sum, given how each u is written."""
        terms = notation.constant(self.offset) + notation.products(self.slope, variables)
        return terms + self.unit_terms(notation, variables)

    def unit_terms(self, notation: Notation, variables: Sequence[str]) -> list[str]:
        terms = []
        for height, weight, bias in zip(self.height, self.weight, self.bias, strict=True):
            z = notation.sum(notation.products(weight, variables) + notation.constant(bias))
            terms.append(notation.term(height, notation.unit.format(z)))
        return terms

    def ranges(self, names: Sequence[str]) -> list[str]:
        """Where the formula is valid: an inequality for each input, if the network has a domain."""
        if self.domain is None:
            return []
        ends = zip(names, *self.domain, strict=True)
        return [f"{digits(low)} <= {name} <= {digits(high)}" for name, low, high in ends]

    @property
    def plain_labels(self) -> list[str]:
        """Short, and with no character that could end a comment or a string in any format."""
        return [re.sub(r"[^A-Za-z0-9 ()%/,+-]", "_", each[:_LONGEST_LABEL]) for each in self.labels]

    def notes(self, names: Sequence[str]) -> list[str]:
        """What a reader must know, in sentences of plain ASCII."""
        notes = [
            f"{name} is {label}." for name, label in zip(names, self.plain_labels, strict=False)
        ]
        notes += [f"Valid for {each}." for each in self.ranges(names)]
        return notes if self.epoch is None else [f"x is the days since {self.epoch}.", *notes]
