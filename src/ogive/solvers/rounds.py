"""The one loop in which weights and fits take turns, for every engine."""

from functools import partial
from typing import Any, Protocol

import numpy as np

from ogive.model.arrays import Array, Rows
from ogive.solvers.noise import Noise, Residuals

ONE_CURVE: Rows = np.zeros(1, np.intp)

_MOST_SEARCHES, _MOST_ROUNDS = 4, 30
_MUCH = 1.25  # If rounds change the squares by this factor, another network may now be the best.
# Rough rounds end once one moves the curve by a hundredth of its error. Final ones end once the
# move is far inside the error bars: its squares are this share of one sample's variance.
_ROUGH, _FINE = 1e-4, 2.5e-7


class Engine(Protocol):
    """A solver that holds the current fit of each of its curves, which `rows` name."""

    noise: Noise

    def weigh(self, rows: Rows, weights: Array | None) -> None:
        """Give the samples further root weights, in place of any before."""

    def search(self, rows: Rows) -> Rows:
        """Find the best networks. Returns the curves that the engine has not given up."""

    def polish(self, rows: Rows) -> None:
        """Take the networks that the search has found to their last digits."""

    def refine(self, rows: Rows, is_final: bool) -> Any:
        """Descend. Returns the squares of each curve's move, or 0 where more is of no use."""

    def residuals(self, rows: Rows) -> Residuals: ...

    def squares(self, rows: Rows) -> tuple[Any, Any]:
        """The weighted sums of squares, and how many samples they come from."""


def fit_in_rounds(engine: Engine, rows: Rows, is_binned: bool = False) -> Rows:
    """Fit curves that have their first weights. Returns those that the engine has not given up.

    Rounds are needed where the weights depend on the fit, or the bins that stand for the samples.
    """
    needs_rounds = engine.noise.follows_fit or is_binned
    changed = rows = engine.search(rows)
    for _ in range(_MOST_SEARCHES - 1 if needs_rounds else 0):
        before = engine.squares(changed)[0]
        _settle(engine, changed, is_final=False)
        after = engine.squares(changed)[0]
        changed = changed[np.ravel((after > _MUCH * before) | (before > _MUCH * after))]
        if not len(changed):
            break
        kept = engine.search(changed)
        rows, changed = np.setdiff1d(rows, np.setdiff1d(changed, kept)), kept
    engine.polish(rows)
    if needs_rounds:
        _settle(engine, rows, is_final=True)
    return rows


def _settle(engine: Engine, rows: Rows, is_final: bool) -> None:
    for _ in range(_MOST_ROUNDS):
        if not len(rows):
            return
        engine.weigh(rows, engine.noise.of(rows).weights(partial(engine.residuals, rows)))
        moved = engine.refine(rows, is_final)
        squares, samples = engine.squares(rows)
        rows = rows[np.ravel(moved > squares * (_FINE / samples if is_final else _ROUGH))]
