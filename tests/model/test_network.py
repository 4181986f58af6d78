import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ogive import Network
from ogive.model.axis import Axis


def test_steps_and_weights_describe_the_same_curve():
    network = Network.from_steps([1.0, 3.0], [0.5, 0.25], [2.0, -1.0], offset=4.0)
    assert network == Network([2.0, 4.0], [-2.0, -12.0], [2.0, -1.0], 4.0)
    assert (network.units, network.midpoint.tolist(), network.width.tolist()) == (
        2,
        [1, 3],
        [0.5, 0.25],
    )


def test_a_step_far_from_zero_does_not_cancel():
    network, seconds = Network.from_steps(1.7e9 + 300.5, 0.3, 1.0), np.arange(295.0, 305.0)
    np.testing.assert_allclose(network(1.7e9 + seconds), expit((seconds - 300.5) / 0.3), rtol=1e-13)
    np.testing.assert_allclose(network.bias, -network.weight * network.midpoint, rtol=1e-15)


def test_the_result_has_the_shape_of_x():
    network = Network(1.0, 0.0, 2.0, slope=3.0)
    assert isinstance(network(0), float)
    x = np.arange(12.0).reshape(3, 4).T[::2]
    np.testing.assert_allclose(network(x), 2 * expit(x) + 3 * x, rtol=1e-15)


def test_several_inputs():
    rng = np.random.default_rng(0)
    weight, x, (bias, height) = (
        rng.normal(size=(11, 3)),
        rng.normal(size=(5, 3)),
        rng.normal(size=(2, 11)),
    )
    network = Network(weight, bias, height, 1.0)
    np.testing.assert_allclose(network(x), expit(x @ weight.T + bias) @ height + 1, atol=1e-14)
    with pytest.raises(ValueError, match=r"shape \(points, 3\)"):
        network(x.T)
    with pytest.raises(ValueError, match="one input"):
        _ = network.midpoint


def test_a_network_is_immutable_and_keeps_copies():
    weight = np.ones(2)
    network = Network(weight, [0, 1], [1, 1])
    weight[0] = 5
    assert network.weight[0] == 1
    with pytest.raises(AttributeError):
        network.offset = 1
    with pytest.raises(ValueError, match="read-only"):
        network.height[0] = 2
    copy = pickle.loads(pickle.dumps(network))
    assert copy == network
    assert hash(copy) == hash(network)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 2], [1], [1]), "one entry"),
        (([np.nan], [1], [1]), "weight must be finite"),
        (([1], ["a"], [1]), "text"),
        (([1], [1], [1], [1, 2]), "offset"),
    ],
)
def test_bad_parameters_name_the_cause(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        Network(*arguments)


def test_every_kind_of_date_gives_the_same_days():
    axis = Axis("date", 19723.0)  # 2024-01-01
    noon = datetime.datetime(2024, 1, 3, 12)
    zoned = pd.Series([pd.Timestamp("2024-01-03 13:00", tz="Europe/Paris")])
    for x in (
        noon,
        [noon],
        np.datetime64(noon, "ns"),
        pd.DatetimeIndex([noon]),
        zoned,
        "2024-01-03T12:00",
    ):
        assert np.ravel(axis.to_u(x)).tolist() == [2.5]
    assert axis.to_x(2.5) == np.datetime64(noon)
    with pytest.raises(TypeError, match="dates"):
        axis.to_u([2.5])
