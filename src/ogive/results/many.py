"""The numbers of many fits."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ogive.inference.assessment import evidence_of, linearised
from ogive.inference.bands import error_from_log, midpoint_interval, quantile
from ogive.inference.crossings import (
    Crossing,
    first_crossings,
    level_to_reach,
    read_goal,
    with_exact_ends,
)
from ogive.inference.evidence import Evidence
from ogive.inference.features import FEATURES, Direction, Features, read_direction, read_features
from ogive.inference.findings import verdicts
from ogive.inference.linearised import Linearised
from ogive.inference.uncertainty import StandardErrors, stderr_at_zero
from ogive.inference.verdict import Verdict, status_caveats
from ogive.model.arrays import Array, Flags, Rows
from ogive.model.sigmoid_sum import Parameters
from ogive.results.fit import FitResult
from ogive.solvers.candidates import Candidates
from ogive.solvers.laws import KINDS
from ogive.solvers.many.batch import Batch, Outcome
from ogive.solvers.many.block import Block
from ogive.solvers.solve import solution_of
from ogive.solvers.status import FIRST_FAILURE, STATUSES, Status
from ogive.solvers.task import Solution
from ogive.threads import in_threads

PER_UNIT = ("midpoint", "width", "height", "weight", "bias")

_STATISTICS_COST = 3  # They need several times the memory of a fit.


class _Assessments(NamedTuple):
    stderr: StandardErrors
    verdicts: list[Verdict]  # The distinct ones.
    which: Rows  # The verdict of each curve.
    noise: NDArray[np.int8]  # The number of its kind.
    freedom: Array
    rmse: Array
    points: Rows


class BatchResult:
    """Arrays in the shape of the curves. `ogive.Fits` adds words, tables and single fits."""

    def __init__(
        self, shape: tuple[int, ...], batch: Batch, outcome: Outcome, threads: int
    ) -> None:
        self.shape, self.axis, self.is_size_chosen = shape, batch.axis, batch.units is None
        self._batch, self._threads = batch, threads
        self._networks, remarks, self._solutions = outcome
        self._every = self._networks.every
        self._code = np.where(remarks, remarks, self._every.code).astype(np.int8)
        self._remarks = remarks * (remarks != Status.FLAT.code)
        self.ok = self._shaped(self._every.code < FIRST_FAILURE)
        """Whether finite parameters were found. Gaps and warnings do not clear it."""
        self.units = self._shaped(self._networks.units.copy())
        """The size of each fit, and 0 where there is none."""
        self.height, self.weight = (self._shaped(each.copy()) for each in self._every.steps[:2])

    def __repr__(self) -> str:
        counts = Counter(dict(zip(STATUSES, np.bincount(self._code), strict=False)))
        listed = "".join(f", {count:,} {name}" for name, count in (+counts).most_common())
        return f"<Fits of shape {self.shape}{listed}>"

    @cached_property
    def status(self) -> NDArray[np.str_]:
        """The solver's; or "flat", "unit limit", "no data", "too few points" or "bad values"."""
        return self._shaped(np.array(STATUSES)[self._code])

    @cached_property
    def midpoint(self) -> NDArray[Any]:
        midpoints = self._every.midpoints(self._batch.constraints, self._networks.origin)
        return self._shaped(self.axis.to_x(midpoints))

    @cached_property
    def width(self) -> Array:
        return 1 / abs(self.weight)

    @cached_property
    def bias(self) -> Array:
        weight, bias, *_ = self._parameters
        return self._shaped(bias - weight * self._origin[:, None])

    @cached_property
    def offset(self) -> Array:
        shift = self._parameters.slope * self._origin if self._batch.constraints.linear else 0.0
        return self._shaped(self._every.points[:, 0] - shift)

    @cached_property
    def slope(self) -> Array:
        return self._shaped(np.array(self._parameters.slope))

    @property
    def rmse(self) -> Array:
        """The root mean square of each curve's residuals, without weights."""
        return self._assessments.rmse

    @property
    def points(self) -> Rows:
        """The number of samples fitted, and 0 where there is no fit."""
        return self._assessments.points

    @property
    def stderr(self) -> StandardErrors:
        """Linearised standard errors: `.midpoint`, `.width`, `.height`, `.offset`, `.weight`, …"""
        return self._assessments.stderr

    @cached_property
    def noise(self) -> NDArray[np.str_]:
        """The kind of noise that was found or given, and "" where there is no fit."""
        return np.asarray(np.array(KINDS)[self._assessments.noise])

    @property
    def freedom(self) -> Array:
        """The degrees of freedom of each curve's intervals."""
        return self._assessments.freedom

    def midpoint_interval(self, level: float = 0.95) -> tuple[NDArray[Any], NDArray[Any]]:
        """The ends of a confidence interval for each midpoint. On a log axis they stay above 0."""
        freedom = self.freedom[..., None]
        return midpoint_interval(self.axis, self.midpoint, self.stderr.midpoint, freedom, level)

    def features(self, level: float = 0.95, direction: Direction = None) -> Features:
        """As `Fit.features`, with an entry for each curve. They are NaN where there is no fit."""
        sign, _ = read_direction(direction), quantile(level, 1)
        found = self._read(lambda fits: read_features(fits, level, sign), len(FEATURES), 3)
        return Features.of(found, self.axis, self._shaped(self._networks.origin))

    def crossings(
        self, y: float | None = None, *, fraction: float | None = None, level: float = 0.95
    ) -> Crossing:
        """The first of each curve's `Fit.crossings`, as arrays (x, lower, upper).

        Where a curve does not get there within its data, x is NaN, and the interval runs from their
        end to the axis's, or over the whole axis if the side is in doubt.
        All three are NaN where there is no fit, or no change to take a share of.
        """
        goal, _ = read_goal(y, fraction), quantile(level, 1)
        found = self._read(
            lambda fits: first_crossings(
                *level_to_reach(fits, goal), level, self.axis.scale == "log"
            ),
            3,
        )
        places = Crossing(*self.axis.to_x(found.reshape(3, -1) + self._networks.origin))
        return Crossing(*map(self._shaped, with_exact_ends(places, self._batch.x)))

    @cached_property
    def is_approximation(self) -> Flags:
        """Where the curve is what counts, and single units carry no meaning."""
        return self.by_verdict(lambda verdict: verdict.is_approximation, bool)

    def by_verdict(self, value: Callable[[Verdict], Any], dtype: DTypeLike) -> NDArray[Any]:
        """A value for each curve, worked out once for each distinct verdict."""
        distinct, which = self._assessments.verdicts, self._assessments.which
        return self._shaped(np.fromiter(map(value, distinct), dtype)[which])

    @property
    def names(self) -> list[str]:
        """The parameters that describe these fits: the weight only where its sign can differ."""
        constraints = self._batch.constraints
        is_signed = constraints.signs(constraints.listed_units or 1)[1].any()
        return ["offset", "slope"][: constraints.terms] + list(PER_UNIT[: 3 + int(is_signed)])

    def _shaped(self, rows: NDArray[Any]) -> NDArray[Any]:
        return rows.reshape(self.shape + rows.shape[1:])

    @property
    def _parameters(self) -> Parameters:
        return self._batch.constraints.parameters(self._every.points, self._networks.origin)

    @cached_property
    def _origin(self) -> Array:
        """How far each curve's origin lies beyond where a network states biases and offset."""
        origin = self._networks.origin
        return np.zeros(len(origin)) if self.axis.scale == "date" else origin + self.axis.origin

    def _solution(self, row: int) -> Solution:
        if row in self._solutions:
            return self._solutions[row]
        (found,), origin = self._networks.groups(np.array([row])), self._networks.origin[row]
        found.steps[2] -= origin * ~self._batch.constraints.is_anchored(found.units)
        return solution_of(self._batch.task(row, origin), [found], self._remarks[row])

    def _for_groups(self, job: Callable[[Block, Candidates, Rows], None]) -> None:
        """Give a job each group of fits of one size that the lanes found, with their rows."""
        in_lanes = self._every.code < FIRST_FAILURE
        in_lanes[list(self._solutions)] = False

        def for_block(block: Block, rows: slice) -> None:
            for group in self._networks.view(rows).groups(np.flatnonzero(in_lanes[rows])):
                job(block, group, rows.start + group.rows)

        self._batch.for_blocks(for_block, self._threads, _STATISTICS_COST)

    @cached_property
    def _singles(self) -> dict[int, FitResult]:
        """The fits that the engine for one curve has found."""
        return {row: FitResult.of(solution) for row, solution in self._solutions.items()}

    @cached_property
    def _linearised(self) -> list[tuple[Any, Linearised]]:
        """Groups of curves, with their rows."""
        groups: list[tuple[Any, Linearised]] = []

        def linearise(block: Block, fits: Candidates, rows: Rows) -> None:
            found = linearised(evidence_of(block, fits, self.is_size_chosen))
            groups.append((_as_slice(rows), found))

        self._for_groups(linearise)
        return groups + [([row], fit.linearised("")) for row, fit in self._singles.items()]

    def _read(self, reading: Callable[[Linearised], Array], *shape: int) -> Array:
        """Something of every curve, whose shape comes before that of the curves."""
        found = np.full((*shape, len(self._batch)), np.nan)

        def enter(group: tuple[Any, Linearised]) -> None:
            found[..., group[0]] = reading(group[1])

        in_threads(enter, self._linearised, self._threads)
        return found.reshape(shape + self.shape)

    @cached_property
    def _assessments(self) -> _Assessments:
        shape = len(self._batch), self._every.units
        names = StandardErrors._fields
        errors = {name: np.full(shape[: 1 + (name in PER_UNIT)], np.nan) for name in names}
        found: list[tuple[Any, list[Verdict], Any]] = []
        noise, freedom = np.zeros(shape[0], np.int8), np.full(shape[0], np.inf)
        rmse, points = np.full(shape[0], np.nan), np.zeros_like(self._networks.units)

        def enter(rows: Any, stderr: StandardErrors, some: list[Verdict], which: Any) -> None:
            found.append((rows, some, which))
            for name, values in stderr._asdict().items():
                errors[name][(rows, slice(values.shape[-1])) if name in PER_UNIT else rows] = values

        def assess(block: Block, fits: Candidates, rows: Any) -> None:
            code = np.where(self._remarks[rows], self._remarks[rows], fits.code.astype(int))
            evidence = evidence_of(block, fits, self.is_size_chosen)
            rows = _as_slice(rows)
            noise[rows], freedom[rows] = evidence.kind_number, evidence.noise.t_freedom
            rmse[rows], points[rows] = _rmse(block, fits, evidence), evidence.stats["samples"]
            root, origin = evidence.root[:, : 3 * fits.units + 2], self._origin[rows, None]
            enter(
                rows,
                stderr_at_zero(evidence.stderr, root, origin),
                *verdicts(evidence, code, self.axis),
            )

        self._for_groups(assess)
        if self.axis.scale == "log":
            errors["midpoint"] = error_from_log(errors["midpoint"], self.midpoint.reshape(shape))
        for row, fit in self._singles.items():
            noise[row], freedom[row] = KINDS.index(fit.noise), fit.assessment.uncertainty.freedom
            rmse[row], points[row] = fit.rmse, fit.points
            enter(row, fit.stderr, [fit.assessment.verdict], 0)
        for status in STATUSES[FIRST_FAILURE:]:
            failure = Verdict(tuple(status_caveats(status)))
            found.append((self._every.code == status.code, [failure], 0))

        numbers: dict[Verdict, int] = {}
        which = np.empty_like(self._networks.units)
        for rows, some, own in found:
            which[rows] = np.array([numbers.setdefault(each, len(numbers)) for each in some])[own]
        stderr = StandardErrors(**{name: self._shaped(each) for name, each in errors.items()})
        return _Assessments(
            stderr, list(numbers), which, *map(self._shaped, (noise, freedom, rmse, points))
        )


def _as_slice(rows: Rows) -> Rows | slice:
    """If they follow each other. A slice is quicker to write to."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows


def _rmse(block: Block, fits: Candidates, evidence: Evidence) -> Array:
    noise, stats, squares = block.readings.noise.of(fits.rows), evidence.stats, evidence.squares
    if noise.sigma is not None or noise.follows_fit:  # Those squares are weighted.
        y, fitted, *_ = block.residuals_of_readings(fits)
        error = (y - fitted + 0 * (0 if noise.sigma is None else noise.sigma)) / stats["scale"][
            :, None
        ]
        squares = np.nansum(error**2, axis=1)
    return np.asarray(np.sqrt(squares / stats["samples"]) * stats["scale"])
