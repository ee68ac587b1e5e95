"""`serve`."""

from typing import Annotated

from typer import Option

from hagm_sdk.cli import options
from hagm_sdk.cli.geocode import ModelCrs, ToCrs


def serve(
    model: options.Model,
    host: Annotated[str, Option(help="0.0.0.0 opens it to the whole network.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    workers: Annotated[int, Option(min=1, help="Server processes. Use one per core.")] = 1,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A site whose pages may call it; * for any.")
    ] = None,
    crs: ModelCrs = None,
    to_crs: ToCrs = None,
    backend: options.Backend = "auto",
    precision: options.Precision = None,
    device: options.Device = 0,
    threads: Annotated[int, Option(min=1, help="CPU threads for each worker.")] = 1,
    address_book: options.AddressBook = True,
) -> None:
    """Serve a model over HTTP, with Nominatim's API too, and reload it when it changes."""
    from hagm_sdk.service.server import run

    engine = {"backend": backend, "precision": precision, "device": device, "threads": threads}
    answers = {"address_book": address_book, "crs": crs, "to_crs": to_crs}
    run(model, engine | answers, host, port, workers, allow_origin or [])
