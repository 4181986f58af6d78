"""One part of a covariance, and its derivatives. Lanes run across points.

Points have a row for each input, scaled by its rate. At a distance r, a smooth part is exp(−r²).
A rough part is Matérn's of order 3/2, (1 + √6·r)·exp(−√6·r).
"""

from ogive.compiled.arrays import WIDTH, Array
from ogive.compiled.jit import inline, kernel
from ogive.compiled.lanes import Lanes, load, root, spread, store, total
from ogive.compiled.sigmoid import unit_value


@kernel
def add_part(
    rows: Array, columns: Array, variance: float, is_rough: bool, is_half: bool, out: Array
) -> None:
    """Add the covariances of two sets of points, or only the lower half of them."""
    for i in range(len(out)):
        for at in range(0, i + 1 if is_half else out.shape[1], WIDTH):
            value = _correlation(rows, i, columns, at, is_rough)[0]
            store(out, (i, at), load(out, (i, at)) + variance * value)


@kernel
def write_changes(
    points: Array, bend: Array, is_rough: bool, alpha: Array, inverse: Array, out: Array
) -> None:
    """For each derivative D of the correlations, out = D·alpha and the diagonal of D·inverse.

    The derivatives are by the logarithms of the variance and of each rate, and then by each input's
    warp, which moves the points by `bend`. The last row of `out` is scratch space.
    """
    inputs, scratch = len(points), 1 + 2 * len(points)
    for i in range(len(inverse)):
        move, trace = spread(0.0), spread(0.0)
        for at in range(0, len(alpha), WIDTH):
            value, slope = _correlation(points, i, points, at, is_rough)
            move += value * load(alpha, at)
            trace += value * load(inverse, (i, at))
            store(out, (0, scratch, at), slope * load(alpha, at))
            store(out, (1, scratch, at), slope * load(inverse, (i, at)))
        out[0, 0, i], out[1, 0, i] = total(move), total(trace)
        for j in range(inputs):
            move, trace, bent_move, bent_trace = spread(0.0), spread(0.0), spread(0.0), spread(0.0)
            for at in range(0, len(alpha), WIDTH):
                gap = load(points, (j, at)) - points[j, i]
                stretch, shift = gap * gap, gap * (load(bend, (j, at)) - bend[j, i])
                by_alpha, by_inverse = load(out, (0, scratch, at)), load(out, (1, scratch, at))
                move += stretch * by_alpha
                trace += stretch * by_inverse
                bent_move += shift * by_alpha
                bent_trace += shift * by_inverse
            out[0, 1 + j, i], out[1, 1 + j, i] = total(move), total(trace)
            out[0, 1 + inputs + j, i] = total(bent_move)
            out[1, 1 + inputs + j, i] = total(bent_trace)


@inline
def _correlation(
    rows: Array, i: int, columns: Array, at: int, is_rough: bool
) -> tuple[Lanes, Lanes]:
    """Its value, and its derivative by r²/2."""
    square = spread(0.0)
    for j in range(len(columns)):
        gap = load(columns, (j, at)) - rows[j, i]
        square += gap * gap
    exponent = root(6.0 * square) if is_rough else square
    step = unit_value(0.0 - exponent)
    decay = step / (1.0 - step)  # The odds of σ(z) are eᶻ.
    return ((1.0 + exponent) * decay, -6.0 * decay) if is_rough else (decay, -2.0 * decay)
