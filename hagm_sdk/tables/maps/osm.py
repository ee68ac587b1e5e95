"""Reading the doors and named places of an OpenStreetMap file, through osmium.

GDAL reads these files too, but takes a download that was cut short for a whole one.
"""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any

import osmium
import pyarrow as pa
from osmium.filter import EntityFilter, KeyFilter

from hagm_sdk.errors import TableError
from hagm_sdk.tables.columns import Columns
from hagm_sdk.tables.parquet import geo_metadata
from hagm_sdk.tables.registers import OPEN_STREET_MAP
from hagm_sdk.tables.table import Geometry, Table, chunk_rows, numbered

_CRS, _ID, _NUMBER = "EPSG:4326", "osm_id", "addr:housenumber"
_PLACE_KEYS = (
    *("amenity", "building", "craft", "healthcare", "historic"),
    *("leisure", "office", "shop", "tourism"),
)
_PLACE_TAGS = {"railway": "station", "aeroway": "terminal", "place": "square"}


def read_osm(path: Path, format: str, columns: Columns, scratch: Path, stack: ExitStack) -> Table:
    """Open a table with a row for each door and each named place, and a column for each tag.

    The tags are those of an address, and those that the user names. `format` is "pbf" or "osm".
    """
    named = [tag for tag in [*columns.text, *columns.keep] if tag != _ID]
    tags = list(dict.fromkeys([*OPEN_STREET_MAP.columns, *named]))
    fields = [*((name, pa.string()) for name in [_ID, *tags]), ("geometry", pa.binary())]
    schema = pa.schema(fields, geo_metadata("geometry", _CRS))
    rows = stack.enter_context(closing(_rows(osmium.io.File(str(path), format), tags, scratch)))
    chunks = numbered(_batches(rows, schema, set(named)), schema)
    return Table(schema.names, chunks, 0, schema=schema, geometry=Geometry(len(tags) + 1, _CRS))


def _batches(
    rows: Iterator[tuple[Any, ...]], schema: pa.Schema, unseen: set[str]
) -> Iterator[pa.RecordBatch]:
    while some := list(islice(rows, chunk_rows(len(schema)))):
        batch = pa.record_batch(list(zip(*some, strict=True)), schema=schema)
        unseen -= {tag for tag in unseen if batch[tag].null_count < len(batch)}
        yield batch
    if unseen:
        raise TableError(f"No address or place in the file has the tag {min(unseen)!r}")


def _rows(file: osmium.io.File, keys: list[str], scratch: Path) -> Generator[tuple[Any, ...]]:
    """A shop with an address is two rows, as its door may be in the file nowhere else."""
    factory = osmium.geom.WKBFactory()
    for item in _items(file, scratch):
        tags = dict(islice(item.tags, len(item.tags)))  # Running past the end is slow, in C++.
        if _NUMBER not in tags and not _is_place(tags):
            continue
        label, shape = _label(item), _shape(item, factory)
        if _NUMBER in tags:
            yield label, *map((tags | {"name": None}).get, keys), shape
        if "name" in tags:
            yield label, *map(tags.get, keys), shape


def _items(file: osmium.io.File, scratch: Path) -> Iterator[Any]:
    """The nodes and areas that may be wanted. The index of all nodes is on disk, to save memory."""
    filters = KeyFilter(_NUMBER, "name"), KeyFilter(_NUMBER, *_PLACE_KEYS, *_PLACE_TAGS)
    try:
        items = osmium.FileProcessor(file).with_locations(f"sparse_file_array,{scratch / 'nodes'}")
        for wanted in (EntityFilter(osmium.osm.NODE | osmium.osm.AREA), *filters):
            items.with_filter(wanted)
        yield from items.with_areas(*filters)
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise TableError(f"The file cannot be read as a map: {error}") from error


def _is_place(tags: dict[str, str]) -> bool:
    return any(key in tags for key in _PLACE_KEYS) or bool(_PLACE_TAGS.items() & tags.items())


def _label(item: Any) -> str:
    """Such as node/12, since nodes, ways and relations are numbered apart."""
    if item.is_node():
        return f"node/{item.id}"
    return f"{'way' if item.from_way() else 'relation'}/{item.orig_id()}"


def _shape(item: Any, factory: osmium.geom.WKBFactory) -> bytes | None:
    create = factory.create_point if item.is_node() else factory.create_multipolygon
    try:
        return bytes.fromhex(create(item))
    except (RuntimeError, osmium.InvalidLocationError):  # Such as an outline that crosses itself.
        return None
