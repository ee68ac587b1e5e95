"""`add`."""

from typing import Annotated

import typer
from typer import Option

from hagm_sdk.cli import options


def add(
    table: options.Table,
    model: Annotated[str, Option(help="The model folder to change.")],
    remove: Annotated[bool, Option("--remove", help="Take the table's addresses out.")] = False,
    text: options.Text = None,
    lat: options.Lat = None,
    lon: options.Lon = None,
    point: options.Point = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    crs: options.Crs = None,
) -> None:
    """Put new or corrected addresses in a model's address book, without training."""
    from hagm_sdk.book.editing import add_addresses, remove_addresses
    from hagm_sdk.tables import Columns

    columns = Columns(text or (), lat, lon, point, encoding, sheet)
    if remove:
        typer.echo(f"Removed {remove_addresses(table, model, columns):,} addresses from {model}")
    else:
        report, replaced = add_addresses(table, model, columns, crs)
        typer.echo(f"{report}\nAdded them to {model}, in place of {replaced:,} that it held")
