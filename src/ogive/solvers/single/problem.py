"""A scaled least-squares problem, with the memory that the kernels need for it."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.kernels.lanes import aligned_zeros, padded
from ogive.kernels.single.levenberg import VECTORS, Workspace
from ogive.kernels.single.linearise import SPARE_COLUMNS
from ogive.kernels.single.projection import Model
from ogive.kernels.single.qr import new_system
from ogive.model.arrays import Array
from ogive.solvers.noise import noise_level
from ogive.solvers.samples import Points
from ogive.solvers.single.frame import Frame
from ogive.solvers.single.spikes import spike_squares

# The root of Σ height², in ranges of y, that the ridge keeps a fit under. Precision needs heights
# that cancel; with noise they only make spikes, so there each is expected to be about this big.
SMOOTH_HEIGHTS = 2e4
NOISY_HEIGHT = 3.0

_FAINTEST_NOISE = 1e-5
# The least width, in gaps between samples. The first makes a clean jump exact.
_NARROWEST, _NARROWEST_IN_NOISE = 1 / 80, 1 / 12


class _Room(NamedTuple):
    model: Model
    space: Workspace
    signs: NDArray[np.bool_]
    boxes: list[Array]  # For positive weights and, if any are allowed, for negative ones.


class Problem:
    """Points in a frame. One thread uses it at a time, since its memory is reused."""

    def __init__(self, points: Points, frame: Frame) -> None:
        self.points, self.frame = points, frame
        self.t = (points.u - frame.centre) / frame.reach
        self.y = (points.y - frame.level) / frame.scale
        self.hidden = float(points.hidden) / frame.scale / frame.scale
        self.noise = noise_level(self.t, self.y, points.root_weight)
        if len(self.t) < points.samples and not points.is_binned:  # Repeats show the noise.
            self.noise = max(self.noise, math.sqrt(self.hidden / (points.samples - len(self.t))))
        self._samples = aligned_zeros(3, padded(len(self.t)))
        self._samples[:, : len(self.t)] = self.t, self.y, points.root_weight
        self._rooms: dict[int, _Room] = {}

    @property
    def is_noisy(self) -> bool:
        return self.noise > _FAINTEST_NOISE

    @property
    def height_limit(self) -> float:
        return float(NOISY_HEIGHT * np.sqrt(len(self.t))) if self.is_noisy else SMOOTH_HEIGHTS

    @cached_property
    def places(self) -> Array:
        """The distinct t, without doses of zero."""
        t = self.t[self.t > -2]
        return t[np.append(True, t[1:] > t[:-1] + 1e-12)] if len(t) else np.zeros(1)

    def loss_at(self, error: float) -> float:
        """The sum of squares of an RMS error, in ranges of y."""
        return self.points.samples * error**2

    def reported_loss(self, squares: float) -> float:
        """Half the mean squared residual, in the user's units."""
        return (
            (squares + self.hidden)
            / (2 * self.points.samples)
            * self.frame.scale
            * self.frame.scale
        )

    def spikes(self, point: Array) -> float:
        return spike_squares(
            self.places, *self.frame.shapes(point), self.frame.heights(point), self.is_noisy
        )

    def signs(self, units: int) -> NDArray[np.bool_]:
        return self._room(units).signs

    def confine(self, point: Array, steepest: float = math.inf) -> tuple[Model, Workspace]:
        """Move a point into its box, in place, and ready the kernels' arguments for it."""
        units = self.frame.units(point)
        model, space, signs, boxes = self._room(units)
        weight = point[:units]
        if len(boxes) == 1:
            np.abs(weight, out=weight)
            model.box[:] = boxes[0]
        else:
            is_positive = signs[0] & ((weight > 0) | ~signs[1])
            weight[:] = np.where(is_positive, 1, -1) * abs(weight)
            baseline = np.ones(self.frame.terms, dtype=bool)
            which = np.concatenate([is_positive, is_positive, baseline, is_positive])
            model.box[:] = np.where(which, *boxes)
        if steepest < math.inf:
            model.box[:, :units] = np.clip(model.box[:, :units], -steepest, steepest)
        np.minimum(np.maximum(point, model.box[0], out=point), model.box[1], out=point)
        return model, space

    def box(self, units: int, sign: int) -> Array:
        return self._room(units).boxes[0 if sign > 0 else 1]

    def _room(self, units: int) -> _Room:
        if units not in self._rooms:
            self._rooms[units] = self._new_room(units)
        return self._rooms[units]

    def _new_room(self, units: int) -> _Room:
        frame, rows = self.frame, len(self.t)
        count = frame.terms + units
        basis = aligned_zeros(count, padded(rows))
        basis[: frame.terms, :rows] = [np.ones(rows), self.t - frame.zero][: frame.terms]
        gap = np.diff(self.places).min(initial=2.0)
        steepest = 1 / (gap * (_NARROWEST_IN_NOISE if self.is_noisy else _NARROWEST))
        if frame.constraints.is_free:
            signs = np.full((2, units), [[True], [False]])
        else:
            signs = frame.constraints.signs(units)
        boxes = [frame.box(units, sign, steepest) for sign in (1, -1)[: 1 + signs[1].any().item()]]
        model = Model(
            self._samples, boxes[0].copy(), frame.anchor(units), basis, np.zeros((2, count))
        )
        space = Workspace(
            system=new_system(count + 2 * units + SPARE_COLUMNS, rows),
            trial=new_system(count + 1, rows),
            damped=new_system(2 * units + 1, 2 * units),
            vectors=np.zeros((VECTORS, count + 2 * units)),
        )
        return _Room(model, space, signs, boxes)
