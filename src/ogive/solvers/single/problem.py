"""A scaled least-squares problem, with the memory that the kernels need for it."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ogive.compiled.arrays import WIDTH, aligned_zeros, padded
from ogive.model.arrays import Array, Flags
from ogive.solvers.curves import Curves
from ogive.solvers.frame import Frame
from ogive.solvers.layout import Layout
from ogive.solvers.overshoot import measure_overshoot
from ogive.solvers.rounds import ONE_CURVE
from ogive.solvers.rules import NARROWEST, NOISY_HEIGHT
from ogive.solvers.scatter import noise_level
from ogive.solvers.single.kernels.levenberg import VECTORS, Workspace
from ogive.solvers.single.kernels.linearise import SPARE_COLUMNS
from ogive.solvers.single.kernels.projection import Model
from ogive.solvers.single.kernels.qr import new_system

_SMOOTH_HEIGHTS = 2e4  # A limit on √Σ height², in ranges of y. Precision needs heights that cancel.
_FAINTEST_NOISE = 1e-5  # In ranges of y. Data with less are fitted as if they were exact.
_NARROWEST_IN_NOISE = 1 / 12  # In gaps. A narrower step changes the samples by less than noise.


class _Room(NamedTuple):
    model: Model
    space: Workspace
    box: Array
    signs: Flags | None  # None if all weights are positive.


class Problem:
    """One curve in a frame. One thread uses it at a time, since its memory is reused."""

    weighs_terms = False
    """Whether `height_limit` is for the weighted size of each unit's values, not for its height."""

    def __init__(self, curves: Curves, frame: Frame, is_binned: bool = False) -> None:
        (stats,), self.curves, self.frame, self.is_binned = curves.stats, curves, frame, is_binned
        self.samples, self.pure_error = int(stats["samples"]), float(stats["pure_error"])
        u, y, root_weight = curves.table[0, :3, : stats["places"]]
        self.t, self.y = (u - frame.centre) / frame.reach, (y - frame.level) / frame.scale
        self.root_weight = root_weight / (1 / stats["scale"])  # Equal weights are then exactly 1.
        self.rounding = frame.samples.scale[1]
        self.table = aligned_zeros(3, padded(len(u)))
        self.table[:, : len(u)] = self.t, self.y, self.root_weight
        self._rooms: dict[int, _Room] = {}

    @cached_property
    def noise(self) -> float:
        """In ranges of y."""
        repeats = 0 if self.is_binned else self.samples - len(self.t)
        among_repeats = math.sqrt(self.pure_error / repeats) if repeats > 0 else 0.0
        return max(noise_level(self.curves, ONE_CURVE).item(), among_repeats)

    @property
    def is_noisy(self) -> bool:
        return self.noise > _FAINTEST_NOISE and self.frame.samples.noise.kind != "none"

    @cached_property
    def height_limit(self) -> float:
        return NOISY_HEIGHT * math.sqrt(len(self.t)) if self.is_noisy else _SMOOTH_HEIGHTS

    @cached_property
    def places(self) -> Array:
        """The distinct t, without doses of zero."""
        t = self.t[self.curves.stats["zero_doses"].item() :]
        return t[np.append(True, t[1:] > t[:-1] + 1e-12)] if len(t) else np.zeros(1)

    def loss_at(self, error: float) -> float:
        """The sum of squares of an RMS error, in ranges of y."""
        return self.samples * error**2

    def reported_loss(self, squares: float) -> float:
        """Half the mean squared residual, in the user's units."""
        scale = self.frame.scale
        return (squares + self.pure_error) / (2 * self.samples) * scale * scale

    def overshoot(self, point: Array) -> float:
        if self.frame.units(point) < 2:  # One step is monotone.
            return 0.0
        frame, (weight, midpoint), squares = self.frame, self.frame.shapes(point), np.zeros(1)
        height, midpoint = frame.heights(point) * frame.scale, frame.centre + frame.reach * midpoint
        steps = np.array([[height], [weight / frame.reach], [midpoint]])
        measure_overshoot(self.curves, ONE_CURVE, steps, self.is_noisy, np.empty(WIDTH), squares)
        return squares.item()

    def confine(self, point: Array, steepest: Any = math.inf) -> tuple[Model, Workspace]:
        """Move a point into its box, in place, and ready the kernels' arguments for it."""
        layout = self.frame.layout(point)
        (model, space, box, signs), weight = self.room(layout.units), point[layout.weights]
        if signs is None:
            np.abs(weight, out=weight)
            model.box[:] = box[0]
        else:
            is_positive = signs[0] & ((weight > 0) | ~signs[1])
            weight[:] = np.where(is_positive, 1, -1) * abs(weight)
            model.box[:] = np.where(layout.by_unit(is_positive), *box)
        if isinstance(steepest, np.ndarray) or steepest < math.inf:
            model.box[:, layout.weights] = model.box[:, layout.weights].clip(-steepest, steepest)
        np.minimum(np.maximum(point, model.box[0], out=point), model.box[1], out=point)
        return model, space

    def room(self, units: int) -> _Room:
        if units not in self._rooms:
            self._rooms[units] = self._new_room(Layout.of(self.frame.constraints.terms, units))
        return self._rooms[units]

    def _new_room(self, layout: Layout) -> _Room:
        frame, rows, units, linear = self.frame, len(self.t), layout.units, layout.first_weight
        basis = aligned_zeros(linear, padded(rows))
        basis[layout.baseline, :rows] = [np.ones(rows), self.t - frame.zero][layout.baseline]
        gap = np.diff(self.places).min(initial=2.0)
        steepest = 1 / (gap * (_NARROWEST_IN_NOISE if self.is_noisy else NARROWEST))
        box, signs = frame.box(units, steepest), frame.constraints.signs(units)
        anchor, scratch = frame.anchor(units), np.zeros((3, linear))
        space = Workspace(
            system=new_system(layout.size + SPARE_COLUMNS, rows),
            trial=new_system(linear + 1, rows),
            damped=new_system(2 * units + 1, 2 * units),
            vectors=np.zeros((VECTORS, layout.size)),
        )
        model = Model(layout, self.table, box[0].copy(), anchor, basis, scratch, self.weighs_terms)
        return _Room(model, space, box, signs if signs[1].any() else None)
