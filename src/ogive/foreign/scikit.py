"""A scikit-learn perceptron, with the scalers around it folded in."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ogive.extras import needs
from ogive.foreign.layers import LOGISTIC, TANH, Activation, Dense, Layer, parameters_of, refusal
from ogive.model.arrays import Array
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import Parameters

with needs("sklearn", "Network.from_sklearn"):
    from sklearn import preprocessing
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import check_is_fitted

_FORMS = {"logistic": LOGISTIC, "tanh": TANH}


def read_estimator(model: Any) -> tuple[Axis, Parameters]:
    if not hasattr(model, "get_params") or isinstance(model, type):
        raise TypeError(f"from_sklearn needs a fitted MLPRegressor or pipeline, not {model!r:.40}")
    check_is_fitted(model)
    (weight, bias, height, offset, _), centre, scale = _read(model, type(model).__name__)
    centre, scale = (np.broadcast_to(each, weight.shape[1]) for each in (centre, scale))
    # Far from zero, an origin near the centre keeps the digits that the scaler keeps.
    box, weight = np.array([centre - scale, centre + scale]), weight / scale
    axis = Axis.around(box[:, 0] if len(centre) == 1 else box)
    if len(centre) > 1:
        axis = replace(axis, names=tuple(getattr(model, "feature_names_in_", ())))
    return axis, Parameters(weight, bias + weight @ (axis.origin - centre), height, offset)


def _read(model: Any, name: str) -> tuple[Parameters, Any, Any]:
    """A network of (x − centre) / scale, with that centre and scale."""
    if hasattr(model, "best_estimator_"):
        return _read(model.best_estimator_, type(model.best_estimator_).__name__)
    if isinstance(model, Pipeline):
        *scalers, last = _steps(model)
        network, centre, scale = _read(*last)
        for scaler in reversed(scalers):
            shift, stretch = _scaling(*scaler)
            centre, scale = shift + stretch * centre, stretch * scale
        return network, centre, scale
    if isinstance(model, TransformedTargetRegressor):
        network, centre, scale = _read(model.regressor_, type(model.regressor_).__name__)
        target = model.transformer_, f"the target's {type(model.transformer_).__name__}"
        shift, stretch = (np.ravel(each)[0] for each in _scaling(*target))
        height, offset = stretch * network.height, shift + stretch * network.offset
        return network._replace(height=height, offset=offset), centre, scale
    if not isinstance(model, MLPRegressor):
        raise refusal(name)
    return parameters_of(list(_layers(model))), 0.0, 1.0


def _steps(pipeline: Any) -> Iterator[tuple[Any, str]]:
    for name, step in pipeline.steps:
        if isinstance(step, Pipeline):
            yield from _steps(step)
        elif step not in (None, "passthrough"):
            yield step, f"the step {name!r} ({type(step).__name__})"


def _scaling(scaler: Any, name: str) -> tuple[Any, Any]:
    """The centre and the scale."""
    if getattr(scaler, "clip", False):
        raise refusal(f"{name}, which clips its values")
    match scaler:
        case preprocessing.StandardScaler():
            centre, scale = scaler.mean_ if scaler.with_mean else None, scaler.scale_
        case preprocessing.RobustScaler():
            centre, scale = scaler.center_, scaler.scale_
        case preprocessing.MaxAbsScaler():
            centre, scale = None, scaler.scale_
        case preprocessing.MinMaxScaler():
            scale = 1 / _floats(scaler.scale_)
            centre = -scaler.min_ * scale
        case _:
            raise ValueError(
                f"cannot import {name}: only a StandardScaler, MinMaxScaler, MaxAbsScaler or "
                "RobustScaler can be folded into the network"
            )
    return _floats(0.0 if centre is None else centre), _floats(1.0 if scale is None else scale)


def _layers(model: Any) -> Iterator[Layer]:
    *hidden, output = (
        (_floats(weight).T, _floats(bias))
        for weight, bias in zip(model.coefs_, model.intercepts_, strict=True)
    )
    if len(hidden) > 1:
        raise refusal(f"hidden layer 2 of {len(hidden)}")
    if model.activation not in _FORMS:
        raise refusal(f"the hidden layer's activation {model.activation!r}")
    if model.out_activation_ != "identity":
        raise refusal(f"the output layer's activation {model.out_activation_!r}")
    for layer in hidden:
        yield Dense("the hidden layer", *layer)
        yield Activation(model.activation, _FORMS[model.activation])
    yield Dense("the output layer", *output)


def _floats(values: Any) -> Array:
    return np.asarray(values, dtype=float)
