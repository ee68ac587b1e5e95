"""`evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from hagm_sdk.cli import options
from hagm_sdk.errors import ConfigError, require
from hagm_sdk.geocoder import Geocoder

if TYPE_CHECKING:
    from hagm_sdk.tables import Columns

Report = Annotated[
    Path | None,
    Option(metavar="FILE.html", help="Also write a page with a map of the errors."),
]


@options.with_columns
def evaluate(
    table: options.Table,
    model: Annotated[str, Option(help="A model folder, a built-in model's name, or a run folder.")],
    *,
    columns: "Columns",
    crs: options.Crs = None,
    backend: options.Backend = "auto",
    precision: options.Precision = None,
    address_book: options.AddressBook = True,
    as_json: options.Json = False,
    report: Report = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure a model's errors on a table of addresses and their true coordinates."""
    from hagm_sdk import evaluation
    from hagm_sdk.report import check_report_path, write_report

    if report:
        check_report_path(report, overwrite)
    if (Path(model) / "run.json").exists():
        if backend != "auto" or precision:
            raise ConfigError(
                f"{model} is a run, which only PyTorch can score. "
                "Export it to use --backend or --precision"
            )
        require("hagm_train", "train")
        import hagm_train

        scores = hagm_train.evaluate_run(table, hagm_train.Run.open(model), columns, crs)
    else:
        with Geocoder(
            model, backend=backend, precision=precision, address_book=address_book
        ) as geocoder:
            scores = evaluation.evaluate(table, geocoder, columns, crs)
    typer.echo(json.dumps(scores.to_dict(), indent=1) if as_json else str(scores))
    if report:
        title = f"{Path(model).resolve().name} on {table.name}"
        write_report(scores, report, title=title, overwrite=overwrite)
        typer.echo(f"Wrote {report}", err=True)
