"""The results of many fits."""

import operator
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ogive.analysis.trust.bands import error_from_log
from ogive.analysis.trust.many import CrowdAssessment, Judgement
from ogive.analysis.trust.uncertainty import StandardErrors
from ogive.extras import needs
from ogive.fitting.many.found import FAILURES, FLAT, NO_DATA, STATUS_NAMES, Found
from ogive.fitting.many.inputs import Request
from ogive.fitting.result import Fit
from ogive.kernels.many.curves import HIDDEN, POINTS, SCALE
from ogive.kernels.rules import CONVERGED
from ogive.model.arrays import Array
from ogive.model.network import Network, Parameters
from ogive.solvers import robust
from ogive.solvers.driver import STATUS_OF_CODE, History, Stretch
from ogive.solvers.many.crowd import Candidates, Crowd
from ogive.solvers.solution import Solution
from ogive.threads import in_threads

if TYPE_CHECKING:
    import pandas

PER_UNIT = ("midpoint", "width", "height", "weight", "bias")


class Fits:
    """A fit for each curve, as arrays in the shape of the curves. `fits[i]` is one `Fit`.

    `midpoint`, `width`, `height`, `weight` and `bias` have a last axis over the units, where
    unused ones are NaN. The statistics are worked out when they are first asked for.
    """

    def __init__(self, request: Request, found: Found, threads: int) -> None:
        self._request, self._found, self._threads = request, found, threads
        self.shape = request.shape
        self.axis = request.axis
        self.is_size_chosen = request.units is None

    def __repr__(self) -> str:
        counts = Counter(dict(zip(STATUS_NAMES, np.bincount(self._found.code), strict=False)))
        listed = "".join(f", {count:,} {name}" for name, count in (+counts).most_common())
        return f"<Fits of shape {self.shape}{listed}>"

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("these are the fits of one curve: take it with fits[()]")
        return self.shape[0]

    def __iter__(self) -> Iterator[Fit]:
        if len(self.shape) != 1:
            raise TypeError(f"loop over numpy.ndindex(fits.shape): the shape is {self.shape}")
        return (self[row] for row in range(len(self)))

    def __getitem__(self, index: Any) -> Fit:
        """One curve's fit. For a curve that is not `ok`, a ValueError says why there is none."""
        index = index if isinstance(index, tuple) else (index,)
        if len(index) != len(self.shape) or not all(hasattr(each, "__index__") for each in index):
            raise TypeError(f"give a whole number for each axis of {self.shape}, not {index!r:.60}")
        row = 0
        for each, size in zip(map(operator.index, index), self.shape, strict=True):
            if not -size <= each < size:
                raise IndexError(f"there is no curve {list(index)} in the shape {self.shape}")
            row = row * size + each % size
        if (code := int(self._found.code[row])) in FAILURES:
            raise ValueError(f"curve {list(map(int, index))} has no fit: {FAILURES[code][1]}")
        return self._fit(row)

    @cached_property
    def ok(self) -> NDArray[np.bool_]:
        """Whether finite parameters were found. Gaps and warnings do not clear it."""
        return self._shaped(self._found.code < NO_DATA)

    @cached_property
    def status(self) -> NDArray[np.str_]:
        """Why the solver stopped; "flat"; or "no data", "too few points" or "bad values"."""
        return self._shaped(STATUS_NAMES[self._found.code])

    @cached_property
    def units(self) -> NDArray[np.intp]:
        """The size of each fit, and 0 where there is none."""
        return self._shaped(self._found.units.copy())

    @cached_property
    def midpoint(self) -> NDArray[Any]:
        return self._shaped(self.axis.to_x(self._found.midpoints()))

    @cached_property
    def width(self) -> Array:
        return 1 / abs(self.weight)

    @cached_property
    def height(self) -> Array:
        return self._shaped(self._found.parts[0].copy())

    @cached_property
    def weight(self) -> Array:
        return self._shaped(self._found.parts[1].copy())

    @cached_property
    def bias(self) -> Array:
        weight, bias, *_ = self._parameters
        return self._shaped(bias - weight * self._origin[:, None])

    @cached_property
    def offset(self) -> Array:
        baseline = self._found.baseline
        shift = baseline[:, 1] * self._origin if self._found.terms > 1 else 0.0
        return self._shaped(baseline[:, 0] - shift)

    @cached_property
    def slope(self) -> Array:
        return self._shaped(np.array(self._parameters.slope))

    @property
    def rmse(self) -> Array:
        """The root mean square of each curve's residuals, without weights."""
        return self._scores[0]

    @property
    def points(self) -> NDArray[np.intp]:
        """The number of samples fitted, and 0 where there is no fit."""
        return self._scores[1]

    @property
    def stderr(self) -> StandardErrors:
        """Linearised standard errors: `.midpoint`, `.width`, `.height`, `.offset`, `.weight`, …"""
        return self._assessments[0]

    @cached_property
    def warnings(self) -> NDArray[np.object_]:
        """For each curve, a list of what is wrong with its fit. It is empty for a good fit."""
        distinct, which = self.verdicts
        lists = np.fromiter((list(each.warnings) for each in distinct), dtype=object)
        return self._shaped(lists[which.ravel()])

    @cached_property
    def is_approximation(self) -> NDArray[np.bool_]:
        """Where the curve is what counts, and single units carry no meaning."""
        distinct, which = self.verdicts
        return self._shaped(np.array([each.is_approximation for each in distinct])[which.ravel()])

    @property
    def verdicts(self) -> tuple[list[Judgement], NDArray[np.intp]]:
        """Each distinct verdict once, and for each curve the index of its own."""
        return self._assessments[1:]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each curve, with the columns that `ogive batch` writes."""
        with needs("pandas", "to_pandas"):
            import pandas
        from ogive.fitting.many.table import columns

        if len(self.shape) > 1:
            index: pandas.Index[Any] = pandas.MultiIndex.from_product(
                [range(n) for n in self.shape]
            )
        else:
            index = pandas.RangeIndex(len(self._request), name="curve")
        return pandas.DataFrame(columns(self), index=index)

    @property
    def names(self) -> list[str]:
        """The parameters that describe these fits: the weight only where its sign can differ."""
        constraints = self._request.constraints
        is_signed = constraints.signs(constraints.listed_units or 1)[1].any()
        baseline = ["offset", "slope"][: self._found.terms]
        return baseline + list(PER_UNIT[: 3 + int(is_signed)])

    def _shaped(self, rows: NDArray[Any]) -> NDArray[Any]:
        return rows.reshape(self.shape + rows.shape[1:])

    @property
    def _parameters(self) -> Parameters:
        return self._found.parameters(slice(None), self._found.parts.shape[2])

    @cached_property
    def _origin(self) -> Array:
        """How far each curve's zero lies beyond where `Network` states biases and offset."""
        zero = self._found.zero
        return np.zeros(len(zero)) if self.axis.scale == "date" else zero + self.axis.origin

    def _fit(self, row: int) -> Fit:
        found = self._found
        task = self._request.task(row, found.zero[row])
        if row in found.solutions:
            return Fit.of(task, found.solutions[row])
        parameters = found.parameters(row, found.units[row])
        network = Network.on_axis(task.samples.axis, parameters, task.samples.domain)
        status = STATUS_OF_CODE[int(_solver_code(found.code[row]))]
        samples, trust = task.samples, None
        residual = samples.weighted_residuals(network)
        if task.robust:
            scale = np.ptp(samples.y) or abs(samples.y[0]) or 1.0
            free = task.constraints.free_count(network.units)
            trust = robust.next_weights(residual / scale, free, robust.ROUNDING)
            residual *= trust
        end = Stretch(np.array([np.mean(residual**2) / 2]), np.empty(0))
        return Fit.of(task, Solution(network, status, History((end,), lambda _: network), trust))

    def _for_groups(
        self, job: Callable[[Crowd, Candidates, NDArray[np.intp]], None], is_weighted: bool = True
    ) -> None:
        """Give a job each group of fits of one size that lanes found, with their rows."""
        found, memory = self._found, threading.local()
        in_lanes = found.code < NO_DATA
        in_lanes[list(found.solutions)] = False

        def for_block(block: slice) -> None:
            crowd = self._request.crowd(block, memory, is_weighted)
            sizes = np.where(in_lanes[block], found.units[block], -1)
            for units in np.flatnonzero(np.bincount(sizes + 1)[1:]).tolist():
                rows = np.flatnonzero(sizes == units)
                job(crowd, found.candidates(block.start, rows, units), block.start + rows)

        in_threads(for_block, self._request.blocks(self._threads, 4), self._threads)

    @cached_property
    def _scores(self) -> tuple[Array, NDArray[np.intp]]:
        rmse, points = np.full(len(self._request), np.nan), np.zeros_like(self._found.units)

        def score(crowd: Crowd, fits: Candidates, rows: NDArray[np.intp]) -> None:
            facts = crowd.facts.take(fits.rows, axis=0).T
            squares, points[rows] = crowd.examine(fits)[1] + facts[HIDDEN], facts[POINTS]
            rmse[rows] = np.sqrt(squares / facts[POINTS]) * facts[SCALE]

        self._for_groups(score, is_weighted=False)
        for row in self._found.solutions:
            points[row], _, _, rmse[row], _ = self._fit(row).score
        return self._shaped(rmse), self._shaped(points)

    @cached_property
    def _assessments(self) -> tuple[StandardErrors, list[Judgement], NDArray[np.intp]]:
        request, found = self._request, self._found
        errors = {
            name: np.full(found.parts.shape[1 : 2 + (name in PER_UNIT)], np.nan)
            for name in StandardErrors._fields
        }
        verdicts: list[tuple[Any, list[Judgement], Any]] = []

        def enter(rows: Any, stderr: StandardErrors) -> None:
            for name, values in stderr._asdict().items():
                errors[name][(rows, slice(values.shape[-1])) if name in PER_UNIT else rows] = values

        def assess(crowd: Crowd, fits: Candidates, rows: NDArray[np.intp]) -> None:
            parameters = found.parameters(rows, fits.units)
            group = CrowdAssessment(crowd, fits, parameters, request.absolute_sigma, request.robust)
            enter(rows, group.stderr_from(self._origin[rows]))
            codes = _solver_code(found.code[rows])
            verdicts.append((rows, *group.verdicts(codes, self.is_size_chosen)))

        self._for_groups(assess)
        if self.axis.scale == "log":
            in_u = errors["midpoint"]
            errors["midpoint"] = error_from_log(in_u, self.midpoint.reshape(in_u.shape))
        for row in found.solutions:
            fit = self._fit(row)
            enter(row, fit.stderr)
            verdict = fit.assessment.verdict
            verdicts.append((row, [Judgement(verdict.warnings, verdict.is_approximation)], 0))
        for code, (name, reason) in FAILURES.items():
            failure = Judgement((f"{name.capitalize()}: {reason}",))
            verdicts.append((found.code == code, [failure], 0))

        distinct = sorted({each for _, some, _ in verdicts for each in some})
        numbers, which = {each: i for i, each in enumerate(distinct)}, np.empty_like(found.units)
        for rows, some, own in verdicts:
            which[rows] = np.array([numbers[each] for each in some])[own]
        stderr = StandardErrors(**{name: self._shaped(each) for name, each in errors.items()})
        return stderr, distinct, self._shaped(which)


def _solver_code(code: Any) -> NDArray[np.int8]:
    return np.where(code == FLAT, CONVERGED, code)
