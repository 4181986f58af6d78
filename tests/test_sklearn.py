import pickle

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("sklearn")

from sklearn.datasets import make_friedman1
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ogive.sklearn import SigmoidRegressor

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (120, 2))
Y = np.sin(2 * X[:, 0]) * X[:, 1] + RNG.normal(0, 0.05, 120)


@parametrize_with_checks([SigmoidRegressor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("inputs", [1, 2])
def test_a_whole_weight_is_a_repeated_row(inputs):
    x, weight = X[:, :inputs].round(1), np.arange(120) % 4
    weighted = SigmoidRegressor().fit(x, Y, weight)
    repeated = SigmoidRegressor().fit(x.repeat(weight, axis=0), Y.repeat(weight))
    np.testing.assert_array_equal(weighted.predict(x, True), repeated.predict(x, True))


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_weights_of_any_scale_count(scale):
    is_bad = np.arange(120) % 4 == 0
    model = SigmoidRegressor().fit(X, Y + 3 * is_bad, np.where(is_bad, 1e-5, 1) * scale)
    assert model.score(X, Y) > 0.97


@pytest.mark.parametrize(
    ("y", "weight", "message"),
    [(np.append(Y[1:], np.nan), None, "NaN"), (Y, -np.ones(120), "must not be negative")],
)
def test_bad_input_is_refused(y, weight, message):
    with pytest.raises(ValueError, match=message):
        SigmoidRegressor().fit(X, y, weight)


def test_each_output_gets_its_own_network():
    frame, targets = pd.DataFrame(X, columns=["a", "b"]), np.column_stack([Y, 100 * X[:, 0]])
    model = pickle.loads(pickle.dumps(SigmoidRegressor(6).fit(frame, targets)))
    mean, std = model.predict(frame, return_std=True)
    assert list(model.feature_names_in_) == ["a", "b"]
    np.testing.assert_array_equal(mean[:, 0], SigmoidRegressor(6).fit(X, Y).network_(X))
    np.testing.assert_allclose(mean[:, 1], targets[:, 1], atol=0.01)
    assert std[:, 1].max() < 0.01 < std[:, 0].min()


def test_intervals_cover_new_measurements():
    x, y = make_friedman1(2300, n_features=6, noise=1, random_state=0)
    mean, std = SigmoidRegressor().fit(x[:300], y[:300]).predict(x[300:], return_std=True)
    assert 0.9 < np.mean(abs(y[300:] - mean) < 1.96 * std) < 0.98


def test_a_grid_search_over_a_pipeline_runs_in_parallel():
    pipeline = make_pipeline(StandardScaler(), SigmoidRegressor())
    search = GridSearchCV(pipeline, {"sigmoidregressor__units": [1, 8]}, cv=3, n_jobs=2).fit(X, Y)
    assert search.best_params_ == {"sigmoidregressor__units": 8}
    assert search.best_score_ > 0.9
