"""Fits in threads and in a forked process equal the serial ones, to the bit."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import expit
from threadpoolctl import threadpool_info

import ogive


def job(number):
    rng, x = np.random.default_rng(number), np.linspace(-1, 1, 200_000 if number % 7 == 6 else 120)
    y = expit(9 * x) + 0.05 * rng.normal(size=len(x))
    match number % 7:
        case 0:
            return ogive.fit(x, np.sin((3 + number) * x), 20)(x)
        case 1:
            return ogive.fit(x, y, 5, solver=ogive.Adam(0.05, 300))(x)
        case 2:
            return ogive.fit_many(x, y + 0.05 * rng.normal(size=(500, 120)), 1).stderr.midpoint
        case 3:
            return ogive.approximate(f"cos({number}*x/9)", (0, 1), tol=1e-5)(x)
        case 4:
            inputs = rng.normal(size=(120, 2))
            return ogive.fit(inputs, y + inputs.prod(axis=1), 4).band(inputs)
    return ogive.fit(x, y).band(x[:120])


@pytest.fixture(scope="module")
def serial():
    return [job(number) for number in range(28)]


def test_eight_threads(serial):
    blas_before = threadpool_info()
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_equal(list(pool.map(job, range(28))), serial)
    assert threadpool_info() == blas_before


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_processes(serial):
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("fork")) as pool:
        np.testing.assert_equal(list(pool.map(job, range(14), timeout=120)), serial[:14])
