"""Steps that ogive has chosen may be slightly skewed. Bands allow for what the data leave open."""

import numpy as np

from ogive.inference.evidence import NOISY, Evidence
from ogive.inference.uncertainty import skews
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum

_SPREADS = 0.5, 0.5  # Of σ″ and σ‴, in heights. A Gompertz step has about this much of each.
_ODDS = 0.3  # That a step is skewed at all, before any data.
_MOST_UNITS = 12  # More units can draw any skew themselves.


def with_skews(
    evidence: Evidence, network: SigmoidSum, band_root: Array, root: Array, basis: Array
) -> Array:
    """Extend a band's root by rows for the skews. `root` is that which gives the `basis`."""
    variance = (
        np.mean(evidence.mixing[0] ** 2) * len(basis)
        if len(evidence.doubted)
        else evidence.effective[0] ** 2
    )
    if not (0 < network.units <= _MOST_UNITS and NOISY**2 < variance < np.inf):
        return band_root
    spreads = np.repeat(_SPREADS, network.units)
    columns = skews(network.centred, evidence.u[0]) * evidence.root_weight[0, :, None] * spreads
    absorbed = basis @ columns  # The fit has taken this part up in its own parameters.
    left = (columns - basis.T @ absorbed) / np.sqrt(variance)
    values, vectors = np.linalg.eigh(np.nan_to_num(left.T @ left))
    precision = 1 + np.maximum(values, 0)
    mean = evidence.residual[0] @ left @ vectors / np.sqrt(variance) / precision
    against = np.exp(np.sum(np.log(precision) - precision * mean**2) / 2)
    moments = np.column_stack([vectors / np.sqrt(precision), vectors @ mean])
    moments *= np.sqrt(_ODDS / (_ODDS + against))
    further = np.vstack([root @ absorbed, -np.diag(spreads)]) @ moments
    return np.hstack([np.pad(band_root, ((0, len(spreads)), (0, 0))), further])
