"""Where networks do something between the samples that their guides do not."""

from typing import Any

import numpy as np

from ogive.model.arrays import Array, Flags, Rows
from ogive.model.calculus import sigmoid_derivative
from ogive.model.sigmoid_sum import Parameters
from ogive.solvers.candidates import Candidates
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import Curves
from ogive.solvers.guide import FEWEST_PLACES, Guide

CLIFF = 8.0
"""Weight × gap of a step that is twice as steep as a line across its gap."""
RIPPLE = 1e-4
"""In scales of y. Less is only the ripple of a fit along a flat stretch."""

_SHARES = np.linspace(0, 1, 9)  # Where each gap is probed.
_WIDE, _UNEVEN = 1 / 12, 1.25  # A hole takes this share of the span, and so many mean gaps.
_JUMP = 3.0  # Across a jump the samples change so many times faster than on either side.
_FLATTERY = 2.0  # The noise may be so many times what a chosen network leaves of it.
# Noise parts a network from its guide by up to so many deviations. The second figure is for a
# network that explains the samples better than the guide does.
_NOISE, _LIKELIER_NOISE = 2.0, 2.5
# A spline's own error is seldom below this share of its standard error and of its greatest bulge.
_OF_STDERR, _OF_BULGE = 0.4, 0.2
_OF_RANGE = 0.25  # In any gap, a network may leave its guide by this share of the guide's range.
_PLAIN_STDERRS = 2.0  # A plain step may leave it by so many standard errors.
# A network that the samples pin down may depart further: by the fifth root of the departure over
# three of its own standard errors.
_PINNED, _TRUST = 3.0, 0.2
_VAGUE = 30.0  # No height, log weight or argument is more uncertain.


def gaps_around(u: Array, midpoint: Array) -> Array:
    """The length of the gap that each unit lies in, or is nearest to."""
    inner = np.where(u[:, 1:] < u[:, -1:], u[:, 1:], np.inf)
    return np.take_along_axis(np.diff(u), (inner[:, None] < midpoint[..., None]).sum(2), axis=1)


def invents(curves: Curves, group: Candidates, constraints: Constraints, is_even: Flags) -> Flags:
    """For the lanes. A guide is drawn only if there is a hole, or a cliff among several steps."""
    stats = curves.stats[group.rows]
    u = np.maximum(curves.u[group.rows], stats["low"][:, None])
    is_suspect = _holes(u, stats).any(axis=1)
    if group.units > 1:
        midpoint = group.midpoints(constraints, stats["origin"])
        is_suspect |= (abs(group.steps[1]) * gaps_around(u, midpoint) > CLIFF).any(axis=1)
    is_suspect &= can_guide(stats)
    if is_suspect.any():
        group, stats = group.where(is_suspect), stats[is_suspect]
        parameters = constraints.parameters(group.points, stats["origin"])
        spent = constraints.free_count(group.units)
        error = np.sqrt(group.squares / np.maximum(stats["samples"] - spent, 1))
        departure = Departure(curves, group.rows, parameters, error, spent, is_even[group.rows])
        is_suspect[is_suspect] = departure.strays() | departure.has_noisy_cliff
    return np.asarray(is_suspect)


def can_guide(stats: Any) -> Flags:
    return np.asarray((_places(stats) >= FEWEST_PLACES) & (stats["most"] > stats["least"]))


def _places(stats: Any) -> Rows:
    return np.asarray(stats["places"] - stats["zero_doses"])


def _holes(u: Array, stats: Any) -> Flags:
    """The gaps in which much of a curve can hide, if the samples are uneven."""
    gap, span = np.diff(u), stats["high"] - stats["low"]
    is_uneven = gap.max(axis=1, initial=0.0) * (_places(stats) - 1) > _UNEVEN * span
    return np.asarray((gap > _WIDE * span[:, None]) & is_uneven[:, None])


class Departure:
    """Networks of one size beside their guides, in scales of y. Arrays have a row for each."""

    def __init__(
        self,
        curves: Curves,
        rows: Rows,
        parameters: Parameters,
        error: Array,
        spent: float,
        is_even: Any = True,
    ) -> None:
        """`error` is the deviation of the residuals, and `spent` the number of parameters.

        Unless the noise `is_even` and independent, the guide takes some of it for the curve.
        """
        self.curves, self.rows, self.parameters, self.error = curves, rows, parameters, error
        self.stats = stats = curves.stats[rows]
        self.guide = guide = Guide.of(curves, rows, _FLATTERY * error)
        self.u, self.guided = guide.inside(_SHARES)
        values = parameters.values(self.u.reshape(len(rows), -1) - stats["origin"][:, None])
        values = (values - stats["least"][:, None]) / stats["scale"][:, None]
        self.values, self.is_hole = values.reshape(self.u.shape), _holes(guide.u, stats)

        apart, ends = abs(self.values - self.guided), self.guided[..., [0, -1]]
        self.distance, self.at_samples = apart.max(axis=2), apart[..., [0, -1]].max(axis=(1, 2))
        chord = ends[..., :1] + np.diff(ends) * _SHARES
        self.from_chord = abs(self.values - chord).max(axis=2)
        self.bulge = abs(self.guided - chord).max(axis=2)
        self.stray = np.minimum(_OF_STDERR * guide.stderr.max(1), _OF_BULGE * self.bulge.max(1))
        """How far a network may leave its guide, if the samples have holes."""
        self.swing = _OF_RANGE * np.ptp(self.guided, axis=2) + RIPPLE
        """How far it may in each gap of any samples."""

        n, has_cliff = stats["samples"], self._has_cliff()
        self.has_noisy_cliff = has_cliff & (error > RIPPLE)
        """Exact samples of a jump demand their cliff, and noisy ones may not."""
        self.is_even = is_even | (error <= RIPPLE)
        self.noise = np.where(self.is_even, np.minimum(error, guide.most_noise), error)
        squares = error**2 * np.maximum(n - spent, 1)
        self.is_likelier = squares * n ** (spent / (n - 2)) < guide.squares  # By Schwarz's rule.
        # One step cannot swing. If it leaves only noise, it is a plainer curve than the guide.
        self.is_plain = (parameters.weight.shape[1] <= 1) & (
            self.is_likelier | (error <= self.noise)
        )
        self.is_plain &= ~has_cliff | self.has_noisy_cliff

    def strays(self, stderr: Array | None = None) -> Flags:
        """Whether each network leaves its guide by more than the samples bear out.

        `stderr` is the networks' own in each gap.
        """
        allowed = np.concatenate([self.guided, self.values[..., [0, -1]]], axis=2)
        above = self.values.max(axis=2) - allowed.max(axis=2)
        beyond = np.maximum(above, allowed.min(axis=2) - self.values.min(axis=2))
        # A spline draws a jump badly, and rings beside it. Noisy jumps are judged as cliffs.
        is_jump = self._is_jump()
        is_stepped = is_jump.any(axis=1) & self.is_likelier & self.has_noisy_cliff
        is_free = (is_jump & ~self.is_hole) | is_stepped[:, None]
        distance = np.where(is_free, beyond, self.distance)
        trust = 1.0 if stderr is None else (self.distance / (_PINNED * stderr + 1e-300)) ** _TRUST
        noise = np.where(self.is_likelier, _LIKELIER_NOISE, _NOISE) * self.noise
        own_error = np.maximum(noise, self.at_samples)
        allowed = 2 * own_error[:, None] + np.maximum(trust, 1) * self.swing
        is_far = np.minimum(distance, self.from_chord) > allowed
        # Repeats show the small misfit of a lone step, which is no invention between samples.
        is_lone = (self.parameters.weight.shape[1] == 1) & (self.stats["pure_error"] > 0)
        noise = np.where(self.is_even & ~is_lone, noise, own_error * (1 + is_lone))[:, None]
        is_sparse = self.is_hole.any(axis=1, keepdims=True)
        is_far |= is_sparse & (distance > np.maximum(noise, trust * self.stray[:, None]))
        is_lost = distance > _PLAIN_STDERRS * self.guide.stderr.max(axis=1, keepdims=True)
        return np.asarray((is_far & (~self.is_plain[:, None] | (self.is_hole & is_lost))).any(1))

    def _has_cliff(self) -> Flags:
        """Whether a unit rises between two samples. A lone one may, except in a hole."""
        weight, u = self.parameters.weight, self.guide.u
        gap = gaps_around(u, self.stats["origin"][:, None] - self.parameters.bias / weight)
        is_cliff = abs(weight) * gap > CLIFF
        if weight.shape[1] == 1:
            is_cliff &= gap >= np.where(self.is_hole, np.diff(u), np.inf).min(1, keepdims=True)
        return np.asarray(is_cliff.any(axis=1))

    def _is_jump(self) -> Flags:
        """The gaps in which the samples show a jump, which may then lie anywhere inside."""
        gap = np.diff(self.guide.u)
        secant = abs(self.values[..., -1] - self.values[..., 0]) / np.where(gap > 0, gap, np.nan)
        is_jump = np.zeros(gap.shape, dtype=bool)
        is_jump[:, 1:-1] = secant[:, 1:-1] > _JUMP * np.maximum(secant[:, :-2], secant[:, 2:])
        return is_jump

    def own_stderr(self, which: Rows) -> Array:
        """The greatest standard error in each gap of these curves, by the linearised network."""
        weight, bias, height = (each[which, None] for each in self.parameters[:3])
        u, _, root_weight = self.curves.table[self.rows[which], :3].swapaxes(0, 1)
        stats, probes = self.stats[which, None], self.u[which]
        midpoint = stats["origin"] - (bias / weight)[:, 0]
        places = np.hstack([u, midpoint, probes.reshape(len(u), -1)]) - stats["origin"]
        z = places[..., None] * weight + bias
        shift = height / stats["scale"][..., None] * sigmoid_derivative(z, 1)
        ones = np.ones((*places.shape, 1))
        jacobian = np.concatenate([ones, sigmoid_derivative(z, 0), shift, shift * z], axis=2)
        seen, unseen = np.split(jacobian, [u.shape[1]], axis=1)
        error = self.error[which, None] + stats["rounding"]
        prior = error[..., None] / _VAGUE * np.eye(jacobian.shape[2])
        triangle = np.linalg.qr(
            np.hstack([seen * (root_weight * stats["scale"])[..., None], prior]), "r"
        )
        stderr = error * np.linalg.norm(unseen @ np.linalg.inv(triangle), axis=2)
        at_midpoints, at_probes = np.split(stderr, [midpoint.shape[1]], axis=1)
        is_inside = (probes[..., :1] < midpoint[:, None]) & (midpoint[:, None] <= probes[..., -1:])
        both = [at_probes.reshape(probes.shape), np.where(is_inside, at_midpoints[:, None], 0.0)]
        return np.asarray(np.concatenate(both, axis=2).max(axis=2))
