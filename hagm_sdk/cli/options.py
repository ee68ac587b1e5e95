"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hagm_sdk.book import privacy
from hagm_sdk.errors import ConfigError

if TYPE_CHECKING:
    from hagm_sdk.tables import Columns

Table = Annotated[Path, Argument(help="A CSV, Excel, Parquet, JSON or map file, zipped or not.")]
Text = Annotated[
    list[str] | None, Option(metavar="COL", help="The address column. Repeat it to join several.")
]
Lat = Annotated[str | None, Option(metavar="COL", help="The latitude column.")]
Lon = Annotated[str | None, Option(metavar="COL", help="The longitude column.")]
Point = Annotated[str | None, Option(metavar="COL", help="One column with both coordinates.")]
Encoding = Annotated[str | None, Option(help="The table's text encoding, such as gbk or big5.")]
Sheet = Annotated[
    str | None, Option(help="The worksheet, map layer or zipped file, where there are several.")
]
Bbox = Annotated[
    str | None,
    Option(metavar="S,W,N,E", help="Read only the rows in this box: south,west,north,east."),
]
Crs = Annotated[
    str | None, Option(help="The table's coordinate system: wgs84, gcj02, bd09 or an EPSG code.")
]
Keep = Annotated[
    list[str] | None,
    Option(metavar="COL", help="A column to store and return with exact answers. May be repeated."),
]
Names = Annotated[
    privacy.Names,
    Option(help="Whether to store names written beside addresses. auto drops personal ones."),
]

Model = Annotated[str, Option(help="A model folder, or a built-in model: taipei or cambridge.")]
Backend = Annotated[str, Option(help="What runs the network: auto, cpu, cuda or tensorrt.")]
Precision = Annotated[
    str | None, Option(help="fp32, fp16 or int8. Default: chosen for the model and the back end.")
]
Device = Annotated[int, Option(help="The index of the GPU.")]
Threads = Annotated[int | None, Option(help="CPU threads. Default: all that the process may use.")]
AddressBook = Annotated[
    bool, Option(help="Use the model's stored addresses, and not only its neural network.")
]

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]


def _columns(
    text: Text = None,
    lat: Lat = None,
    lon: Lon = None,
    point: Point = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    bbox: Bbox = None,
) -> "Columns":
    from hagm_sdk.tables import Columns

    try:
        box = None if bbox is None else [float(side) for side in bbox.split(",")]
    except ValueError:
        raise ConfigError(f"--bbox must be four numbers with commas, not {bbox!r}") from None
    return Columns(text or (), lat, lon, point, encoding, sheet, bbox=box)


def with_columns(command: Callable[..., None]) -> Callable[..., None]:
    """Put the options that describe a table in the place of a command's parameter `columns`."""
    shared = signature(_columns).parameters
    parameters = [
        option.replace(kind=Parameter.KEYWORD_ONLY)
        for own in signature(command).parameters.values()
        for option in (shared.values() if own.name == "columns" else [own])
    ]

    @wraps(command)
    def expanded(**given: Any) -> None:
        columns = _columns(**{name: given.pop(name) for name in shared})
        command(columns=columns, **given)

    expanded.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {option.name: option.annotation for option in parameters}
    return expanded
