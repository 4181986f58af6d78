"""The standard errors of a block of fits of one size, and the warnings about them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.analysis.trust.checks import Evidence, Findings, check
from ogive.analysis.trust.uncertainty import (
    RANK_TOLERANCE,
    Coordinates,
    StandardErrors,
    lengths,
    scaled,
    with_open_rows,
)
from ogive.analysis.trust.verdict import verdict
from ogive.kernels.many import curves as at
from ogive.model.arrays import Array
from ogive.model.network import Parameters
from ogive.solvers import robust
from ogive.solvers.driver import STATUS_OF_CODE
from ogive.solvers.many.crowd import Candidates, Crowd
from ogive.solvers.many.rounds import residuals


class Judgement(NamedTuple):
    """What is kept of a curve's `Verdict`."""

    warnings: tuple[str, ...]
    is_approximation: bool = False


class CrowdAssessment:
    """`parameters` are those of `fits`, in u less each curve's zero."""

    @np.errstate(all="ignore")
    def __init__(
        self,
        crowd: Crowd,
        fits: Candidates,
        parameters: Parameters,
        absolute_sigma: bool,
        is_robust: bool,
    ) -> None:
        self.crowd, self.rows, self.parameters = crowd, fits.rows, parameters
        self.model = model = Coordinates(parameters, crowd.constraints)
        self.trusted, spent = crowd.facts[fits.rows, at.POINTS], int(model.free.sum())
        if is_robust:
            each = residuals(crowd, fits)
            trust = robust.next_weights(each, spent, robust.ROUNDING)
            crowd.reweigh(fits.rows, trust)
            self.trusted -= np.sum(trust == 0, axis=1)
        self.facts = facts = np.ascontiguousarray(crowd.facts.take(fits.rows, axis=0).T)
        self.residual, self.squares, table = crowd.examine(fits, RANK_TOLERANCE)
        self.freedom = self.trusted - spent
        # Like the residuals, the noise is in scales of y.
        noise = effective = np.sqrt((self.squares + facts[at.HIDDEN]) / self.freedom)
        if is_robust:
            noise = robust.noise_scale(each, spent)
            effective = robust.effective_noise(each, trust, spent)
        self.noise, effective = np.where(self.freedom > 0, [noise, effective], np.inf)
        if absolute_sigma:
            self.noise = effective = facts[at.SIGMA] / facts[at.SCALE]

        terms, units = crowd.terms, fits.units
        order = np.r_[terms + units : terms + 3 * units, terms : terms + units, :terms]
        inverse = with_open_rows(table[..., :-1]) / table[..., -1:]
        self.root = np.zeros((len(table), len(model.free), len(order)))
        self.root[:, : len(order)] = scaled(inverse, effective)[:, order]
        self.stderr = model.standard_errors(self.root)

    @np.errstate(all="ignore")
    def stderr_from(self, origin: Array) -> StandardErrors:
        """With biases and offset stated `origin` before each curve's zero."""
        if not origin.any():
            return self.stderr
        root, units = self.model.in_parameters(self.root), self.model.units
        origin = origin[:, None, None]
        bias = root[:, units : 2 * units] - np.where(origin, origin * root[:, :units], 0.0)
        offset = root[:, -2:-1] - np.where(origin, origin * root[:, -1:], 0.0)
        return self.stderr._replace(bias=lengths(bias), offset=lengths(offset)[:, 0])

    def verdicts(
        self, code: NDArray[Any], is_size_chosen: bool
    ) -> tuple[list[Judgement], NDArray[np.intp]]:
        """The distinct verdicts, and which one each curve has."""
        findings = check(self._evidence(is_size_chosen))
        flags = [np.reshape(each, (len(code), -1)) for each in _leaves(findings)]
        keys = np.column_stack([np.packbits(np.hstack(flags), axis=1), code.astype(np.uint8)])
        keys = np.ascontiguousarray(keys).view(f"S{keys.shape[1]}")[:, 0]
        # Most curves share one verdict, and need not be sorted.
        is_rare = keys != keys[0]
        rare = np.flatnonzero(is_rare)
        _, first, inverse = np.unique(keys[rare], return_index=True, return_inverse=True)
        which = np.zeros(len(keys), dtype=np.intp)
        which[rare] = inverse + 1
        distinct = (
            verdict(_of_curve(findings, row), STATUS_OF_CODE[code[row]], False)
            for row in [0, *rare[first]]
        )
        return [Judgement(each.warnings, each.is_approximation) for each in distinct], which

    @np.errstate(all="ignore")
    def _evidence(self, is_size_chosen: bool) -> Evidence:
        facts, scale = self.facts, self.facts[at.SCALE]
        # With curves innermost in memory, NumPy's loops are long ones.
        u, y, root_weight = np.asfortranarray(
            self.crowd.curves.samples[self.rows, :, : self.residual.shape[1]]
        ).swapaxes(0, 1)
        parameters = Parameters(*map(np.asfortranarray, self.parameters))  # type: ignore[arg-type]
        zero = facts[at.ZERO]
        if "midpoint" in self.crowd.constraints.limits:  # Their limits hold for u itself.
            bias = parameters.bias - parameters.weight * zero[:, None]
            parameters, zero = parameters._replace(bias=bias), np.zeros(len(zero))
        root_weight = root_weight * scale[:, None]
        y -= facts[at.LEAST][:, None]  # So that the sums keep the last digits of a flat curve.
        weight = root_weight**2
        level = np.einsum("ij,ij->i", weight, y) / weight.sum(axis=1)
        y -= level[:, None]
        y_range = facts[at.MOST] - facts[at.LEAST]
        spread = np.einsum("ij,ij,ij->i", weight, y, y)
        return Evidence(
            parameters,
            StandardErrors(*map(np.asfortranarray, self.stderr)),
            self.crowd.constraints,
            u - zero[:, None],
            np.multiply(self.residual, scale[:, None], order="F"),
            (facts[at.LOW] - zero, facts[at.HIGH] - zero),
            y_range,
            rounding=np.finfo(float).eps * np.maximum(abs(level + facts[at.LEAST]), y_range),
            explained=spread - self.squares * scale**2,
            variance=(self.noise * scale) ** 2,
            freedom=self.freedom,
            scatter=(facts[at.HIDDEN] * scale**2, self.trusted - facts[at.PLACES]),
            is_size_chosen=is_size_chosen,
            root_weight=root_weight,
        )


def _leaves(findings: Findings) -> list[Any]:
    groups = (each.values() if isinstance(each, Mapping) else [each] for each in findings)
    return [flags for group in groups for flags in group]


def _of_curve(findings: Findings, row: int) -> Findings:
    fields: list[Any] = [
        {name: flags[row] for name, flags in each.items()}
        if isinstance(each, Mapping)
        else np.asarray(each)[row]
        for each in findings
    ]
    return Findings(*fields)
