"""Many fits as a table with a row for each curve."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ogive.results.many import PER_UNIT, BatchResult

SUMMARY = ("status", "ok", "points", "units", "rmse", "is_approximation")


def columns(fits: BatchResult) -> dict[str, NDArray[Any]]:
    """The columns by name. Unless one unit was asked for, a unit's names end in its number."""
    table = {name: getattr(fits, name) for name in SUMMARY}
    table["warnings"] = fits.by_verdict(
        lambda verdict: "; ".join(caveat.code for caveat in verdict.caveats), object
    )
    names, most = fits.names, fits.height.shape[-1]
    for name in names:
        if name not in PER_UNIT:
            table[name], table[f"{name}_stderr"] = getattr(fits, name), getattr(fits.stderr, name)
    for unit in range(most):
        for name in filter(PER_UNIT.__contains__, names):
            label = f"{name}_{unit + 1}" if most > 1 or fits.is_size_chosen else name
            table[label] = np.array(getattr(fits, name)[..., unit])
            if name != "height":  # A flat curve has no step to place.
                table[label][fits.status == "flat"] = None
            table[f"{label}_stderr"] = getattr(fits.stderr, name)[..., unit]
    return {name: column.ravel() for name, column in table.items()}
