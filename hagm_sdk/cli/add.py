"""`add`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from hagm_sdk.cli import options
from hagm_sdk.errors import ConfigError

if TYPE_CHECKING:
    from hagm_sdk.tables import Columns


@options.with_columns
def add(
    table: options.Table,
    model: Annotated[str, Option(help="The model folder to change.")],
    remove: Annotated[bool, Option("--remove", help="Remove the addresses instead.")] = False,
    *,
    columns: "Columns",
    crs: options.Crs = None,
    keep: options.Keep = None,
    names: options.Names = "auto",
) -> None:
    """Add, correct or remove a model's stored addresses, without training."""
    from hagm_sdk.book.editing import add_addresses, remove_addresses

    if remove:
        if keep or names != "auto":
            raise ConfigError("--keep and --names say what to store, and --remove stores nothing")
        removed = remove_addresses(table, model, columns, crs)
        typer.echo(f"Removed {removed:,} addresses from {model}")
    else:
        columns = replace(columns, keep=keep or ())
        report, replaced = add_addresses(table, model, columns, crs, names=names)
        typer.echo(f"{report}\nAdded them to {model}, in place of {replaced:,} that it held")
