"""Sobol's indices: the shares of a network's variance that each input explains."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ogive.model.arrays import Array, finite_floats
from ogive.model.names import names_of
from ogive.model.sigmoid_sum import SigmoidSum

_POINTS = 2**14  # They give an index to about 0.001.
_BLOCK = 2**11


class Indices(NamedTuple):
    """An entry for each input."""

    first: Array  # The share that the input explains alone.
    total: Array  # The share that it has any part in.


def sobol(network: SigmoidSum, domain: ArrayLike | None) -> Indices:
    """By the estimators of Saltelli and others (2010), on a scrambled Sobol sequence."""
    from scipy.stats import qmc  # Slow to import.

    low, high = _read_box(network, domain)
    inputs, sequence = network.inputs, qmc.Sobol(2 * network.inputs, rng=0)
    is_switch, blocks = np.isin(np.arange(inputs), network.axis.switches), []
    for _ in range(_POINTS // _BLOCK):
        halves = np.hsplit(sequence.random(_BLOCK), 2)
        shares = (np.where(is_switch, each >= 0.5, each) for each in halves)
        first, second = (network.axis.to_u(low + (high - low) * each) for each in shares)
        mixed = (np.where(own, second, first) for own in np.eye(inputs, dtype=bool))
        blocks.append([network.at_u(each) for each in (first, second, *mixed)])
    values = np.concatenate(blocks, axis=1)
    values = (values - values[:2].mean()) / (values[:2].std() if np.ptp(values) else np.inf)
    change = values[2:] - values[0]
    total = np.minimum(np.mean(change**2, axis=1) / 2, 1.0)
    return Indices(np.clip(change @ values[1] / _POINTS, 0.0, total), total)


def _read_box(network: SigmoidSum, domain: ArrayLike | None) -> Array:
    if network.inputs == 1:
        raise ValueError("sobol needs a network with several inputs, not one")
    if domain is None:
        if network.domain is None:
            raise ValueError("this network has no domain: give a (low, high) for each input")
        return np.array(network.domain)
    box = finite_floats(network.points(domain).T if names_of(domain) else domain, "domain")
    if box.shape != (network.inputs, 2) or (box[:, 0] > box[:, 1]).any():
        raise ValueError(f"domain must be a (low, high) for each of {network.inputs} inputs")
    return box.T
