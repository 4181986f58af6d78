"""Readings that show no change: the first step in choosing a size."""

import numpy as np

from ogive.model.arrays import Array, Flags

_SLACK = 1e-3  # Of a step of the last digit, for readings that were stored in single precision.
_MOST_STEPS = 2
_DIGITS, _JUDGED = 10.0 ** -np.arange(1, 5), 200  # Finer rounding is lost in any noise.
_SMALL = 0.05  # Of the readings' level, or of 1 if a blank was subtracted. Counts change by more.
_LASTING = 2  # A level is more than a flicker if so many readings in a row keep it.


@np.errstate(all="ignore")
def last_digit(y: Array) -> Array:
    """The step, under a tenth of the range, to which each curve's readings seem rounded, or 0."""
    some = y[..., :: y.shape[-1] // _JUDGED | 1]
    extent = (np.fmax.reduce(some, axis=-1) - np.fmin.reduce(some, axis=-1))[..., None]
    step = 10 ** np.floor(np.log10(extent)) * _DIGITS
    counts = some[..., None, :] / step[..., None]
    return np.asarray(np.max(step * ~(abs(counts - counts.round()) > _SLACK).any(axis=-1), axis=-1))


def shows_no_change(u: Array, y: Array, least: Array, most: Array, within: float | None) -> Flags:
    """Whether each row of y, with NaN at gaps, stays `within` a range.

    By default it may only flicker, by one or two steps of its last digit. If it takes those steps
    in one direction and then stays, that is a change.
    """
    extent, size = most - least, abs(most)
    if within is not None:
        return np.asarray(extent <= within * (1 + _SLACK))
    is_flat = extent <= 1e-15 * size
    rows = np.flatnonzero((extent <= _SMALL * np.maximum(size, 1.0)) & ~is_flat)
    step = 10 ** np.floor(np.log10((1 + _SLACK) * extent[rows]))
    is_short = extent[rows] < (_MOST_STEPS + _SLACK) * step
    if not len(rows := rows[is_short]):
        return np.asarray(is_flat)
    steps = (y[rows] - least[rows, None]) / step[is_short, None]
    is_whole = ~(abs(steps - steps.round()) > _SLACK).any(axis=1)
    rows, steps = rows[is_whole], steps[is_whole].round()
    order = np.argsort(np.where(np.isnan(steps), np.nan, u if len(u) == 1 else u[rows]))
    moves = np.diff(np.take_along_axis(steps, order, axis=1))
    ends = np.sum(steps == 0, axis=1), np.sum(steps == np.nanmax(steps, 1, keepdims=True), axis=1)
    turns = (moves > 0).any(axis=1) & (moves < 0).any(axis=1)
    is_flat[rows] = turns | (np.minimum(*ends) < _LASTING)
    return np.asarray(is_flat)
