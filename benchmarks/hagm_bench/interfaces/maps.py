"""Reading map files, as `train` and `add` do."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from hagm_bench.interfaces.task import Figures, Task
from hagm_sdk.errors import require
from hagm_sdk.synthetic import Row, synthetic_town, write_rows
from hagm_sdk.tables import read_places

_SIZES = 1000, 50_000


def _write_layer(rows: list[Row], path: Path) -> None:
    shapely = require("shapely", "gis")
    addresses, lat, lon = zip(*rows, strict=True)
    require("pyogrio.raw", "gis").write(
        str(path),
        shapely.to_wkb(shapely.points(lon, lat)),
        [np.array(addresses, object)],
        ["address"],
        geometry_type="Point",
        crs="EPSG:4326",
    )


def _write_osm(rows: list[Row], path: Path) -> None:
    osmium = require("osmium", "gis")
    with osmium.SimpleWriter(str(path)) as writer:
        for node, (address, lat, lon) in enumerate(rows, 1):
            number, _, street = address.partition(",")[0].partition(" ")
            tags = {"addr:housenumber": number, "addr:street": street}
            writer.add_node(osmium.osm.mutable.Node(id=node, location=(lon, lat), tags=tags))


def reading(task: Task) -> Iterator[Figures]:
    """`read_places` on synthetic doors in each format, beside the same doors in CSV."""
    town = synthetic_town(64, "en")
    for size in task.sizes(_SIZES):
        rows = list(islice(cycle(town), size))
        plain = write_rows(rows, task.scratch / f"doors-{size}.csv")
        for format in ("geojson", "gpkg", "shp", "osm.pbf"):
            path = plain.with_suffix(f".{format}")
            (_write_osm if format == "osm.pbf" else _write_layer)(rows, path)
            if size <= _SIZES[0]:
                read_places(path)  # It imports the format's libraries.
            map_s, csv_s = task.time(partial(read_places, path), partial(read_places, plain))
            yield {
                "format": format,
                "rows": size,
                "rows/s": size / map_s,
                "time / CSV's": map_s / csv_s,
            }
