import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ogive
from ogive.fitting.inputs import read_samples
from ogive.solvers.several.evidence import posterior
from ogive.solvers.several.rows import Rows


@pytest.fixture(params=[False, True], ids=["offset", "linear"])
def posed(request):
    rng = np.random.default_rng(0)
    x, y, weight = rng.normal(500, 3, (1203, 3)), rng.normal(size=1203), rng.uniform(1, 4, 1203)
    rows = Rows(read_samples(x, y, None, "linear"), weight, np.ones(1203), request.param)
    return rows, rng.normal(size=4 * 5 + rows.terms), x, y, weight


def test_the_loss_is_that_of_the_network_on_the_users_data(posed):
    rows, point, x, y, weight = posed
    expected = np.average((rows.network(point)(x) - y) ** 2, weights=weight) / 2
    assert rows.loss(rows.residual(point)[1]) == pytest.approx(expected, rel=1e-12)
    np.testing.assert_allclose(rows.point(rows.network(point)), point, atol=1e-12)


def test_gradient_and_gram_matrix_match_finite_differences(posed):
    rows, point = posed[:2]
    steps = 1e-6 * np.eye(len(point))
    columns = np.array([rows.residual(point - h)[0] - rows.residual(point + h)[0] for h in steps])
    columns /= 2e-6
    residual = rows.residual(point)[0]
    np.testing.assert_allclose(rows.pull(point, residual), columns @ residual, atol=1e-5)
    np.testing.assert_allclose(rows.gram(point), np.tril(columns @ columns.T), atol=1e-5)
    np.testing.assert_allclose(rows.gram(point, is_rough=True), rows.gram(point), atol=2e-3)


def test_an_average_is_the_mean_of_its_networks(posed):
    rows, point, x = posed[:3]
    points = [point, point[5:] * 2]
    mean = np.mean([rows.network(each)(x) for each in points], axis=0)
    np.testing.assert_allclose(rows.network(rows.average(points))(x), mean, atol=1e-12)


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
