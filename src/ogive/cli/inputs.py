"""A saved model's inputs among the columns of a table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ogive.network import Network
    from ogive.tables.layout.names import Column
    from ogive.tables.table import Table


def input_columns(
    table: "Table", columns: tuple[str, ...], network: "Network", others: "Sequence[Column]"
) -> "Sequence[Column]":
    """By the model's names, else those given with --x, else the `others`."""
    chosen = (network.names and _by_name(table, columns, network.names)) or columns or others
    if len(chosen) != network.inputs:
        raise ValueError(
            f"{table.origin}: the model has {network.inputs} input(s), not {len(chosen)}; "
            "name each column with --x, in the order of the fit"
        )
    return chosen


def _by_name(table: "Table", columns: tuple[str, ...], names: tuple[str, ...]) -> list[int]:
    """The columns of the model's inputs. Empty without a header, or if --x names others."""
    from ogive.model.names import listed

    numbers = []
    for name in names if any(table.header.captions) else ():
        try:
            # To the table, a name that is all digits would be a column's number.
            numbers.append(
                table.names.index(name) + 1 if table.names.count(name) == 1 else table.number(name)
            )
        except ValueError as error:
            if not columns:
                raise ValueError(
                    f"{error}. The model needs {listed(names)}; "
                    "if they have other names here, give each with --x, in that order"
                ) from None
    return numbers if not columns or sorted(map(table.number, columns)) == sorted(numbers) else []
