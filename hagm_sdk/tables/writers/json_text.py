"""Writing JSON Lines and GeoJSON."""

import json
import math
from collections.abc import Iterator
from typing import Any, BinaryIO

from hagm_sdk.tables.table import Table, as_text

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=as_text)


def write_json_lines(stream: BinaryIO, table: Table) -> None:
    """Write one object per row."""
    for record in _records(table):
        stream.write(_json(record) + b"\n")


def write_geojson(stream: BinaryIO, table: Table, lat: str, lon: str) -> None:
    """Write one feature per row, with a null geometry where the row has no point."""
    stream.write(b'{"type": "FeatureCollection", "features": [')
    for number, record in enumerate(_records(table)):
        point = {"type": "Point", "coordinates": [record[lon], record[lat]]}
        geometry = None if record[lat] is None else point
        feature = {"type": "Feature", "geometry": geometry, "properties": record}
        stream.write((b",\n" if number else b"\n") + _json(feature))
    stream.write(b"\n]}\n")


def _records(table: Table) -> Iterator[dict[str, Any]]:
    """JSON has no NaN or infinity, so they become null."""
    names = table.distinct_names()
    for row in table.rows():
        yield {
            name: None if isinstance(cell, float) and not math.isfinite(cell) else cell
            for name, cell in zip(names, row, strict=True)
        }


def _json(value: Any) -> bytes:
    return _ENCODER.encode(value).encode()
