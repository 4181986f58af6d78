import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import preprocessing as scalers
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline

from ogive import Network

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = np.random.default_rng(0).normal([0, 3, -1], [1, 2, 0.1], (60, 3))
Y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2]


def mlp(activation="tanh", sizes=(7,), **options):
    options |= {"activation": activation, "hidden_layer_sizes": sizes}
    return MLPRegressor(max_iter=5, random_state=0, **options)


MODELS = [
    mlp(),
    mlp("logistic"),
    make_pipeline(scalers.StandardScaler(), mlp()),
    make_pipeline(scalers.StandardScaler(with_mean=False), "passthrough", mlp()),
    make_pipeline(scalers.StandardScaler(with_std=False), mlp()),
    make_pipeline(scalers.MinMaxScaler((-1, 2)), mlp("logistic")),
    make_pipeline(make_pipeline(scalers.MaxAbsScaler(), scalers.RobustScaler()), mlp()),
    TransformedTargetRegressor(
        make_pipeline(scalers.RobustScaler(with_centering=False), mlp()),
        transformer=scalers.MinMaxScaler(),
    ),
]


@pytest.mark.parametrize("inputs", [1, 3])
@pytest.mark.parametrize("model", MODELS)
def test_equals_its_source(model, inputs):
    x = X[:, :inputs]
    network = Network.from_sklearn(model.fit(x, Y))
    assert (network.units, network.inputs) == (7, inputs)
    assert_allclose(network(3 * x).ravel(), model.predict(3 * x), rtol=0, atol=1e-12)


def test_keeps_names_and_the_digits_of_inputs_far_from_zero():
    frame = pd.DataFrame(X + np.array([1.7e9, 0, 2000]), columns=["time", "dose", "year"])
    model = make_pipeline(scalers.StandardScaler(), mlp()).fit(frame, Y)
    network = Network.from_sklearn(model)
    assert network.names == ("time", "dose", "year")
    assert_allclose(network(frame.iloc[:, ::-1]), model.predict(frame), rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("model", "y", "named"),
    [
        (mlp("relu"), Y, "activation 'relu'"),
        (mlp(sizes=(4, 4)), Y, "hidden layer 2"),
        (mlp(sizes=()), Y, "ends with the output layer"),
        (mlp(), X, "output layer, which has 3 outputs"),
        (make_pipeline(PCA(), mlp()), Y, r"'pca' \(PCA\)"),
        (make_pipeline(scalers.MinMaxScaler(clip=True), mlp()), Y, "MinMaxScaler.*clips"),
        (make_pipeline(scalers.StandardScaler(), Ridge()), Y, "Ridge"),
        (MLPClassifier(activation="tanh", max_iter=2), Y > 0, "MLPClassifier"),
        (TransformedTargetRegressor(mlp(), func=np.arcsinh, inverse_func=np.sinh), Y, "target's"),
    ],
)
def test_names_what_it_cannot_take(model, y, named):
    with pytest.raises(ValueError, match=named):
        Network.from_sklearn(model.fit(X, y))


def test_needs_a_fitted_model():
    with pytest.raises(ValueError, match="not fitted"):
        Network.from_sklearn(mlp())
    with pytest.raises(TypeError, match="MLPRegressor"):
        Network.from_sklearn("model.pkl")
    with pytest.raises(TypeError, match=r"torch\.nn\.Module"):
        Network.from_torch(mlp())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_search_gives_its_best_model():
    x = np.random.default_rng(0).normal(size=(30, 2))
    mlp = MLPRegressor(activation="tanh", max_iter=3, random_state=0)
    search = GridSearchCV(mlp, {"hidden_layer_sizes": [2, 3]}, cv=2).fit(x, x[:, 0])
    assert abs(Network.from_sklearn(search)(x) - search.predict(x)).max() < 1e-12
