"""Writing a table of results."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow
import pyarrow.csv

from ogive.cli.common import note
from ogive.files.atomic import replacing

_FORMULA = re.compile(r"(?![+-]\d+\.?\d*([eE][+-]?\d+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r])")


def as_table(columns: dict[str, Any]) -> pyarrow.Table:
    """NaN becomes an empty cell."""
    return pyarrow.table(
        {name: pyarrow.array(each, from_pandas=True) for name, each in columns.items()}
    )


def write_csv(
    labels: Iterable[tuple[str, Sequence[str]]], table: pyarrow.Table, output: str | None
) -> None:
    """The user's columns of labels come first. Without an output, print the table."""
    for place, (heading, cells) in enumerate(labels):
        while heading in table.column_names:
            heading += "_"
        table = table.add_column(place, _as_text(heading), [list(map(_as_text, cells))])
    if output:
        with replacing(output) as draft:
            pyarrow.csv.write_csv(table, draft)
        note(f"Saved {output}")
    else:
        pyarrow.csv.write_csv(table, sys.stdout.buffer)


def _as_text(label: str) -> str:
    """An apostrophe keeps a spreadsheet from running a label as a formula."""
    return f"'{label}" if _FORMULA.match(label) else label
