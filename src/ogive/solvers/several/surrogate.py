"""A committee of processes, carried into a network."""

import math
from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.samples import Samples
from ogive.solvers.several.condense import Goal, condense
from ogive.solvers.several.design import Design
from ogive.solvers.several.polish import polished
from ogive.solvers.several.process.committee import FAMILIES, Committee
from ogive.solvers.several.process.posterior import Process
from ogive.solvers.several.process.warps import evening
from ogive.solvers.several.table import Table

# Tolerances are in the committee's own errors, to which they add a few per cent.
_PRECISE, _ROUGH = Goal(tolerance=0.3, most=800), Goal(tolerance=0.15, most=320, ridge=1.0)
_ROWS_PER_UNIT, _FEWEST_ROUGH = 4, 128  # The limit grows with the detail that the rows can show.
_NEAR, _NEAR_PER_ROW, _MOST_NEAR = 800, 3, 4000  # Points.
_THROUGHOUT, _FAR, _CHECKS = 2800, 400, 400  # Points in the box: precise, rough, and fresh.
_PRECISE_CHECKS = 3000  # A few points in the corners hold most of a precise fit's error.
_LEFT_OUT, _DISSENT = 0.25, 0.3  # Their weights in the error of a precise fit.
_FEWEST_STEPS, _MOST_STEPS = 300, 4000  # Of the polish.
_LEAST_DOUBT = 0.1  # As a share of the error to expect. At an exact sample there is none.
_PLAUSIBLE = 2.0  # A point at which the error is many times more than this lies off the data.
_LEAST_RATIO = 10.0  # Over less, a logarithm is nearly a line.
_STRONG_WARP = 2.5  # One end of an input counts e to this power times as much as the other.


class Probe(NamedTuple):
    """What a committee says at some points, in the user's x and y."""

    x: Array
    mean: Array
    variance: Array
    plausibility: Array  # From 0 to 1: how much a point resembles those that will be asked.

    @classmethod
    def at(cls, committee: Committee, *points: Array) -> "Probe":
        design, joined = committee.design, np.hstack(points)
        mean, variance = committee.mean_and_variance(joined)
        error = committee.error if committee.is_quiet else committee.row_error
        plausibility = np.minimum((_PLAUSIBLE * error) ** 2 / variance, 1.0)
        if committee.is_quiet and design.fills_box:  # A corner counts, however large its error.
            reach = design.reach
            plausibility[np.all((-reach <= joined) & (joined <= 1 + reach), axis=0)] = 1.0
        return cls(
            design.in_x(joined), design.in_y(mean), variance * design.y_unit**2, plausibility
        )

    def gap(self, network: SigmoidSum) -> float:
        """The RMS distance of a network from the committee, where that matters."""
        squares = (network(self.x) - self.mean) ** 2
        return float(np.sqrt(np.average(squares, weights=self.plausibility)))


class Lesson(NamedTuple):
    """What a network is to follow, in the user's x and y."""

    x: Array
    y: Array
    weight: Array
    goal: Goal


def on_best_axis(samples: Samples, design: Design, committee: Committee | None) -> Samples:
    """With a logarithm for each input that spans a decade, if a process has warped it so."""
    low, high = samples.domain
    if committee is not None:
        processes = committee.processes
    elif design.allows_a_process and np.any((evening(design.x) > _STRONG_WARP) & (low >= 0)):
        processes = [Process(design, FAMILIES[0])]
    else:
        return samples
    strength = np.max([each.x_warps for each in processes], axis=0)
    pole = (high - low) / np.expm1(np.maximum(strength, _STRONG_WARP))  # Its distance below `low`.
    is_log = (strength > _STRONG_WARP) & (low >= 0) & (high + pole > _LEAST_RATIO * (low + pole))
    if not is_log.any():
        return samples
    return samples.with_knees(tuple(float(f"{each:.0e}") for each in is_log * pole / 2))


def carried(
    committee: Committee, table: Table, start: SigmoidSum | None, rng: np.random.Generator
) -> Array:
    """The point of a network that follows the committee."""
    x, y, weight, goal = (_precise_lesson if committee.is_quiet else _rough_lesson)(committee, rng)
    x, y = table.standardised(table.axis.to_u(x)), (y - table.level) / table.scale
    goal, seeds = goal._replace(tolerance=goal.tolerance / table.scale), None
    if start is not None and start.axis.knee == table.axis.knee:
        _, _, weights, bias = table.parts(table.point(start))
        seeds = np.column_stack([bias, weights])
    point, error = condense(x, y, np.sqrt(weight), goal, rng, seeds)
    if error > goal.tolerance and not committee.is_quiet:
        steps = min(_FEWEST_STEPS * (error / goal.tolerance) ** 2, _MOST_STEPS)
        point = polished(point, x, y, weight, int(steps), rng)
    return point


def gap_near_rows(committee: Committee, network: SigmoidSum, rng: np.random.Generator) -> float:
    """What a network that follows the committee would add to the errors of rows left out."""
    design = committee.design
    return Probe.at(committee, design.switched(design.near(_CHECKS, rng))).gap(network)


def error_of(committee: Committee, network: SigmoidSum, rng: np.random.Generator) -> float:
    """The RMS error, at new points, of a network that follows the committee."""
    design, error = committee.design, committee.error
    count = _PRECISE_CHECKS if committee.is_quiet else _CHECKS
    points = np.hstack([design.typical(count, rng), design.near(_CHECKS // 4, rng)])
    points = design.switched(points)
    probe = Probe.at(committee, points)
    if committee.is_quiet and not design.is_gridded.any():
        # A few rows at the edges rule the errors of rows left out. The variance is steadier.
        variance = probe.variance / design.y_unit**2 + _DISSENT * committee.dissent(points)
        variance = np.average(variance, weights=np.sqrt(probe.plausibility)) + committee.noise
        error = error**_LEFT_OUT * math.sqrt(variance) ** (1 - _LEFT_OUT)
    return math.hypot(error * design.y_unit, probe.gap(network))


def _precise_lesson(committee: Committee, rng: np.random.Generator) -> Lesson:
    """The whole box, with each point held to the committee's own error there."""
    design = committee.design
    near = design.near(max(_NEAR, len(design.y)), rng)
    probe = Probe.at(committee, design.x, near, design.throughout(_THROUGHOUT, rng))
    least = _LEAST_DOUBT * committee.error * design.y_unit
    # A corner is held as tightly as the mean point, or a few points there would rule the RMS error.
    most = np.average(probe.variance, weights=probe.plausibility) / probe.plausibility
    weight = probe.plausibility / (np.minimum(probe.variance, most) + least**2)
    tolerance = _PRECISE.tolerance * np.sqrt(probe.plausibility.sum() / weight.sum())
    return Lesson(probe.x, probe.mean, weight, _PRECISE._replace(tolerance=tolerance))


def _rough_lesson(committee: Committee, rng: np.random.Generator) -> Lesson:
    """Mostly points near the rows. They count alike, which spares the cost of their variances."""
    design, error = committee.design, committee.row_error * committee.design.y_unit
    count = min(_NEAR + _NEAR_PER_ROW * len(design.y), _MOST_NEAR)
    near = np.hstack([design.x, design.near(count, rng)])
    far = Probe.at(committee, design.throughout(_FAR, rng))
    most = min(max(len(design.y) // _ROWS_PER_UNIT, _FEWEST_ROUGH), _ROUGH.most)
    far_weight = far.plausibility * np.minimum(error**2 / far.variance, 1)
    return Lesson(
        np.vstack([design.in_x(near), far.x]),
        np.append(design.in_y(committee.mean(near)), far.mean),
        np.append(np.ones(near.shape[1]), far_weight),
        _ROUGH._replace(tolerance=_ROUGH.tolerance * error, most=most),
    )
