import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ogive
from ogive.fitting.inputs import read_samples
from ogive.solvers.several.evidence import posterior
from ogive.solvers.several.table import Table


@pytest.fixture(params=[False, True], ids=["offset", "linear"])
def posed(request):
    rng = np.random.default_rng(0)
    x, y, weight = rng.normal(500, 3, (1203, 3)), rng.normal(size=1203), rng.uniform(1, 4, 1203)
    table = Table(read_samples(x, y), weight, np.ones(1203), request.param)
    return table, rng.normal(size=4 * 5 + table.terms), x, y, weight


def test_the_loss_is_that_of_the_network_on_the_users_data(posed):
    table, point, x, y, weight = posed
    expected = np.average((table.network(point)(x) - y) ** 2, weights=weight) / 2
    assert table.loss(table.residual(point)[1]) == pytest.approx(expected, rel=1e-12)
    np.testing.assert_allclose(table.point(table.network(point)), point, atol=1e-12)


def test_gradient_and_gram_matrix_match_finite_differences(posed):
    table, point = posed[:2]
    steps = 1e-6 * np.eye(len(point))
    columns = np.array([table.residual(point - h)[0] - table.residual(point + h)[0] for h in steps])
    columns /= 2e-6
    residual = table.residual(point)[0]
    np.testing.assert_allclose(table.descent(point, residual), columns @ residual, atol=1e-5)
    np.testing.assert_allclose(table.gram(point), np.tril(columns @ columns.T), atol=1e-5)
    np.testing.assert_allclose(table.gram(point, is_rough=True), table.gram(point), atol=2e-3)


def test_an_average_is_the_mean_of_its_networks(posed):
    table, point, x = posed[:3]
    points = [point, point[table.layout(point).entries([1, 2, 3])] * 2]
    mean = np.mean([table.network(each)(x) for each in points], axis=0)
    np.testing.assert_allclose(table.network(table.average(points))(x), mean, atol=1e-12)


def test_the_posterior_is_that_of_ridge_regression():
    columns, decay = np.random.default_rng(0).normal(size=(4, 6)), np.arange(1.0, 7)
    gram = columns.T @ columns
    inverse, determined = posterior(np.tril(gram), decay)
    covariance = np.linalg.inv(gram + np.diag(decay))
    np.testing.assert_allclose(inverse.T @ inverse, covariance, atol=1e-12)
    np.testing.assert_allclose(determined, np.diag(covariance @ gram), atol=1e-12)


def test_threads_change_neither_the_fit_nor_the_users_settings():
    x = np.random.default_rng(0).normal(size=(600, 6))

    def network():
        return ogive.fit(x, np.sin(x[:, 0]) + np.sin(99 * x[:, 1]), 20).network

    with threadpool_limits(1):
        alone = network()
    with threadpool_limits(2):
        before = threadpool_info()
        assert network() == alone
        assert threadpool_info() == before
