"""Naming the extra that a feature needs."""

import contextlib
from collections.abc import Iterator


class MissingExtraError(ModuleNotFoundError):
    """An optional dependency is not installed."""


@contextlib.contextmanager
def needs(extra: str, feature: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{feature} needs {error.name}, which comes with ogive's extra '{extra}': "
            f'run  pip install ".[{extra}]"  in a clone of ogive',
            name=error.name,
        ) from None
