"""Inputs that come as named columns: a DataFrame, a row of one, a dict or a structured array."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ogive.model.arrays import Array, as_floats


def names_of(x: Any) -> tuple[str, ...]:
    """Empty if x has no columns, or only ones that are counted from 0."""
    labels = _labels(x)
    return () if labels == list(range(len(labels))) else tuple(map(str, labels))


def _labels(x: Any) -> list[Any]:
    if isinstance(x, np.ndarray):
        return list(x.dtype.names or ())
    labels = getattr(x, "column_names", None) or getattr(x, "columns", None)
    if labels is None:
        labels = x.keys() if isinstance(x, Mapping) or hasattr(x, "iloc") else ()
    return list(labels)


def in_columns(x: Any, names: Sequence[str]) -> Array:
    """The named columns of x as numbers, along the last axis. Other columns are ignored."""
    present = Counter(names_of(x))
    for name in names:
        if present[name] > 1:
            raise ValueError(f"x has {present[name]} columns named {name!r}; rename them")
        if not present[name]:
            raise ValueError(
                f"x lacks the input {name!r}: it needs {listed(names)}, but has {listed(present)}"
            )
    labels = {str(each): each for each in _labels(x)}
    columns = [as_floats(x[labels[name]], f"the input {name!r}") for name in names]
    try:
        return np.stack(np.broadcast_arrays(*columns), axis=-1)
    except ValueError:
        shapes = ", ".join(
            f"{name!r} {each.shape}" for name, each in zip(names, columns, strict=True)
        )
        raise ValueError(
            f"the inputs must have one length, but their shapes are {shapes}"
        ) from None


def listed(names: Any) -> str:
    return ", ".join(map(repr, names))
