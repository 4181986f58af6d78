"""A formula in single precision, if rounding leaves it fit for use."""

from dataclasses import replace

import numpy as np

from ogive.formulas.description import Formula
from ogive.model.rounding import as_compiled, harmless_error, rounding_error, telling_points
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.model.tolerance import Tolerance


@np.errstate(over="ignore", invalid="ignore")
def single_formula(network: SigmoidSum, tolerance: Tolerance) -> Formula:
    """Refuses a network that rounding would spoil, unless it was made for float32."""
    in_single = tolerance._replace(dtype="float32")
    if tolerance != in_single:
        y = network.at_u(u := telling_points(network))
        room = tolerance.spare * tolerance.at(y) if tolerance.is_given else harmless_error(y)
        error = np.nan_to_num(rounding_error(network, in_single, u), nan=np.inf, posinf=np.inf)
        if (error > room).any():
            raise ValueError(
                f"rounding to float32 could move this network by {error[error > room].max():.2g}"
                + f", too much for its tolerance of {tolerance}" * tolerance.is_given
                + f"; {_advice(network)}, or export it as float64"
            )
    return replace(Formula.of(as_compiled(network, in_single)), dtype="float32")


def _advice(network: SigmoidSum) -> str:
    if network.inputs > 1:
        return "fit it again with fewer units and a larger decay, which keeps the heights small"
    return 'make it again with dtype="float32" (--dtype float32) in fit or approximate'
