"""`export`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hagm_sdk.cli import options
from hagm_sdk.errors import require


def export(
    run: Annotated[Path, Argument(help="The run folder that training wrote.")],
    out: Annotated[Path, Option(help="The model folder to write.")],
    int8: Annotated[
        bool,
        Option("--int8", help="Write INT8 weights even where FP32 stays the default."),
    ] = False,
    address_book: Annotated[
        bool,
        Option(help="Store the table's addresses in the model folder, where they can be read."),
    ] = True,
    credit: Annotated[str, Option(help="The data's source and licence, to record.")] = "",
    overwrite: options.Overwrite = False,
) -> None:
    """Turn the run folder of a training into a model folder to deploy."""
    require("hagm_export", "train")
    import hagm_export

    hagm_export.export(
        run,
        out,
        int8=int8,
        address_book=address_book,
        credit=credit,
        overwrite=overwrite,
        progress=True,
    )
    typer.echo(f"Wrote {out}. Next: hagm-sdk geocode --model {out} ADDRESS")
