import numpy as np
import pytest
from scipy.stats import qmc

import ogive


def test_ishigamis_indices_come_from_300_runs():
    a, b, c = (x := np.pi * (2 * qmc.LatinHypercube(3, rng=0).random(300) - 1)).T
    first, total = ogive.fit(
        x, np.sin(a) + 7 * np.sin(b) ** 2 + c**4 * np.sin(a) / 10
    ).network.sobol()
    np.testing.assert_allclose(first, [0.3139, 0.4424, 0.0], atol=0.01)
    np.testing.assert_allclose(total, [0.5576, 0.4424, 0.2437], atol=0.01)


def test_a_plane_shares_by_squared_slope_times_range():
    plane = ogive.Network(np.empty((0, 3)), [], [], 1e6, slope=[1, 2, 0])
    for indices in plane.sobol([(0, 4), (5, 6), (0, 1)]):
        np.testing.assert_allclose(indices, [0.8, 0.2, 0.0], atol=1e-3)
    assert not np.any(plane.sobol([(0, 0), (1, 1), (0, 1)]))
    with pytest.raises(ValueError, match="has no domain"):
        plane.sobol()
    with pytest.raises(ValueError, match="for each of 3 inputs"):
        plane.sobol([(0, 1)])
