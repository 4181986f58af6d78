"""A network's derivatives, with no matrix of points × units."""

from ogive.kernels.jit import inline, kernel
from ogive.kernels.lanes import WIDTH, Array, Lanes, clamp, lane, load, spread, store
from ogive.kernels.sigmoid import sigmoid


@kernel
def differentiate(units: Array, ratios: Array, x: Array, out: Array) -> None:
    """out = Σ factor·σ⁽ᵏ⁾(weight·x + bias), where each row of `units` is (factor, weight, bias).

    `ratios` holds eᶻ at the k − 1 zeros of σ⁽ᵏ⁾. No weight may be zero.
    """
    whole = len(x) - len(x) % WIDTH
    for start in range(0, whole, WIDTH):
        store(out, start, _sum(units, ratios, load(x, start)))
    for point in range(whole, len(x)):
        out[point] = lane(_sum(units, ratios, spread(x[point])), 0)


@inline
def _sum(units: Array, ratios: Array, x: Lanes) -> Lanes:
    value = clamp(x, 0.0, 0.0)  # Zero, or NaN where x is.
    for unit in range(len(units)):
        z = units[unit, 1] * x + units[unit, 2]
        # A product over the zeros cancels nowhere, as long as 1 − σ(z) is computed as σ(−z).
        below, above = sigmoid(z), sigmoid(0.0 - z)
        product = below * above
        for index in range(len(ratios)):
            product *= above - ratios[index] * below
        value += units[unit, 0] * product
    return value
