"""`geocode`: addresses on the command line, or a whole table."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from hagm_sdk.cli import options
from hagm_sdk.errors import ConfigError
from hagm_sdk.geocoder import Geocoder
from hagm_sdk.results import Result, Status

if TYPE_CHECKING:
    from hagm_sdk.jobs import JobReport

Texts = Annotated[
    list[str] | None, Argument(metavar="TEXT", help="Addresses, each in its own quotes.")
]
Input = Annotated[
    Path | None,
    Option("--input", help="A CSV, Excel, Parquet, JSON or map file; - is standard input."),
]
Output = Annotated[
    Path | None, Option(help="The file for the table and its answers. Default: standard output.")
]
Format = Annotated[
    str | None,
    Option(help="csv, tsv, xlsx, parquet, jsonl or geojson. Default: the output's extension."),
]
ModelCrs = Annotated[
    str | None, Option(help="The model's coordinate system, if it was not stated at training.")
]
ToCrs = Annotated[
    str | None, Option(help="Convert the answers to wgs84, gcj02, bd09 or an EPSG code.")
]
Workers = Annotated[
    int | None,
    Option(help="Worker processes for --input. Default: up to one per core, from 20,000 rows."),
]

_LINES_SHOWN = 10


def geocode(
    model: options.Model,
    texts: Texts = None,
    as_json: options.Json = False,
    table: Input = None,
    output: Output = None,
    format: Format = None,
    overwrite: options.Overwrite = False,
    text: options.Text = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    crs: ModelCrs = None,
    to_crs: ToCrs = None,
    backend: options.Backend = "auto",
    precision: options.Precision = None,
    device: options.Device = 0,
    threads: options.Threads = None,
    workers: Workers = None,
    address_book: options.AddressBook = True,
) -> None:
    """Geocode addresses, or every row of a table."""
    if bool(texts) == bool(table):
        raise ConfigError("Give either addresses as arguments, or a table with --input")
    if texts and (output or format or text or encoding or sheet or workers):
        raise ConfigError(
            "--output, --format, --text, --encoding, --sheet and --workers need --input"
        )

    with Geocoder(
        model,
        backend=backend,
        precision=precision,
        device=device,
        threads=threads,
        address_book=address_book,
        crs=crs,
        to_crs=to_crs,
    ) as geocoder:
        if texts:
            for given, result in zip(texts, geocoder.geocode_batch(texts), strict=True):
                typer.echo(_json(given, result) if as_json else _line(result))
        elif table:
            from hagm_sdk.jobs import geocode_table
            from hagm_sdk.tables import Columns

            report = geocode_table(
                geocoder,
                table,
                output or "-",
                Columns(text or (), encoding=encoding, sheet=sheet),
                format=format or ("jsonl" if as_json and not output else None),
                overwrite=overwrite,
                progress=True,
                workers=workers,
            )
            typer.echo(_summary(report), err=True)


def _json(given: str, result: Result) -> bytes:
    """JSON is UTF-8, whatever the terminal's encoding."""
    record = {"text": given, **result.to_dict()}
    return json.dumps(record, ensure_ascii=False).encode(errors="replace")


def _line(result: Result) -> str:
    if result.status != Status.OK:
        return f"{result.status} ({result.reason})" if result.reason else str(result.status)
    return f"{result.lat:.6f} {result.lon:.6f} (within {result.radius_m:.0f} m, {result.source})"


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())


def _summary(report: "JobReport") -> str:
    total = report.counts.total()
    lines = [f"{total:,} row{'s' * (total != 1)}: {_listed(report.counts) or 'only a header'}"]
    for name, counted in (("Sources", report.sources), ("Not found", report.reasons)):
        if counted:
            lines.append(f"{name}: {_listed(counted)}")
    if report.malformed:
        shown = ", ".join(map(str, report.malformed[:_LINES_SHOWN]))
        more = ", ..." * (len(report.malformed) > _LINES_SHOWN)
        lines.append(f"Malformed at line {shown}{more}. See the column {report.error_column}")
    if report.added[0] != "lat":
        lines.append(f"The answers are in {report.added[0]} and {report.added[1]}")
    return "\n".join(lines)
