"""Steps that ogive has chosen may be slightly skewed. Bands allow for what the data leave open."""

import numpy as np

from ogive.inference.checks import NOISY
from ogive.inference.evidence import Evidence
from ogive.inference.linearised import SKEWS
from ogive.model.arrays import Array
from ogive.model.calculus import sigmoid_derivative

_SPREAD = 2.0  # Of σ″ and σ‴, in heights. A Gompertz step has 0.5 of each, and a long ramp more.
_ODDS = 3.0  # That a step is no plain sigmoid, before any data.
_MOST_UNITS = 12  # More units can draw any skew themselves.


def with_skews(evidence: Evidence, band_root: Array, root: Array, basis: Array) -> Array:
    """Extend the bands' roots by rows for the skews. `root` is that which gives the `basis`."""
    variance = evidence.effective**2
    if len(evidence.doubted):
        variance[evidence.doubted] *= np.sum(evidence.mixing**2, axis=(1, 2)) / basis.shape[1]
    is_noisy = (variance > NOISY**2) & (variance < np.inf)
    if not (0 < evidence.units <= _MOST_UNITS and is_noisy.any()):
        return band_root
    weight, bias, height = (each[..., None] for each in evidence.parameters[:3])
    z, size = (
        weight * evidence.u[:, None] + bias,
        _SPREAD * height * evidence.curves.root_weight[:, None],
    )
    columns = np.hstack([size * sigmoid_derivative(z, order) for order in SKEWS]).mT
    absorbed = basis @ columns  # The fit has taken this part up in its own parameters.
    deviation = np.sqrt(variance)[:, None, None]
    left = (columns - basis.mT @ absorbed) / deviation
    values, vectors = np.linalg.eigh(np.nan_to_num(left.mT @ left))
    precision = 1 + np.maximum(values[:, None], 0)
    mean = evidence.misfit.residual[:, None] @ left @ vectors / deviation / precision
    against = np.exp(np.sum(np.log(precision) - precision * mean**2, axis=2, keepdims=True) / 2)
    moments = np.concatenate([vectors / np.sqrt(precision), vectors @ mean.mT], axis=2)
    moments *= np.sqrt(_ODDS / (_ODDS + against))
    further = np.hstack([root @ absorbed @ moments, -_SPREAD * moments])
    band_root = np.hstack([band_root, np.zeros((len(root), moments.shape[1], root.shape[2]))])
    return np.concatenate([band_root, np.where(is_noisy[:, None, None], further, 0.0)], axis=2)
