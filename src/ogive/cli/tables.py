"""`ogive tables`."""

import click

from ogive.cli import common
from ogive.cli.reading import Reader, reading_options


@click.command("tables")
@click.argument("file")
@common.json_option
@reading_options
def command(file: str, as_json: bool, reader: Reader) -> None:
    """List the tables in a file, with their place, size, orientation and names.

    The other commands take a table's number or title as --table.
    """
    listings = reader.survey(file)
    if as_json:
        common.echo_json([listing._asdict() for listing in listings])
    else:
        click.echo("\n".join(listing.describe() for listing in listings))
