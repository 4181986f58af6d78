"""The options of every command that reads a table."""

import functools
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ogive.tables import Table
    from ogive.tables.listing import Listing

_DELIMITER_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}
_OPTIONS = [
    click.option(
        "--table", metavar="NAME", help="One of the file's tables, by title or number from 1."
    ),
    click.option(
        "--curves-in",
        type=click.Choice(["columns", "rows"]),
        help="Which way the curves run, where both are plausible.",
    ),
    click.option("--sheet", metavar="NAME", help="Sheet of a workbook, by name or number from 1."),
    click.option(
        "--skip",
        type=click.IntRange(0),
        default=0,
        metavar="N",
        help="Look for the table below line N.",
    ),
    click.option(
        "--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252."
    ),
    click.option(
        "--delimiter",
        metavar="CHAR",
        callback=lambda _context, _option, value: _DELIMITER_NAMES.get(value, value),
        help="What separates cells: a character, tab or space.",
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="Decimal mark, where 1,234 leaves it in doubt.",
    ),
    click.option("--dayfirst/--monthfirst", default=None, help="Order in dates like 01/02/2024."),
]


@dataclass(frozen=True)
class Reader:
    """Reads tables with the options that the user gave."""

    table: str | None = None
    curves_in: str | None = None
    sheet: str | None = None
    skip: int = 0
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None

    def read(self, path: str | os.PathLike[str]) -> "Table":
        """The table in a file, or on standard input if the path is "-"."""
        from ogive.tables import read_table

        return read_table(os.fspath(path), **asdict(self))

    def survey(self, path: str) -> "list[Listing]":
        """A description of each table in a file, or of the one that was chosen."""
        from ogive.tables.listing import list_tables

        return list_tables(path, **asdict(self))


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for reading tables, and pass them on as one argument, `reader`."""

    @functools.wraps(command)
    def with_reader(*args: Any, **options: Any) -> None:
        reader = Reader(**{field.name: options.pop(field.name) for field in fields(Reader)})
        command(*args, reader=reader, **options)

    return functools.reduce(lambda inner, option: option(inner), reversed(_OPTIONS), with_reader)
