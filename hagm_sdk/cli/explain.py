"""`explain`."""

import io
import json
import sys
from typing import Annotated

import typer
from typer import Argument

from hagm_sdk.cli import options


def explain(
    model: options.Model,
    text: Annotated[str, Argument(help="One address, in quotes.")],
    address_book: options.AddressBook = True,
    as_json: options.Json = False,
) -> None:
    """Show how an address was understood, and where its answer came from."""
    from rich.console import Console

    import hagm_sdk.explain

    explanation = hagm_sdk.explain.explain(model, text, address_book=address_book)
    if as_json:
        typer.echo(json.dumps(explanation.to_dict(), ensure_ascii=False).encode(errors="replace"))
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # The terminal's encoding may lack Chinese.
    Console(soft_wrap=True).print(explanation)
