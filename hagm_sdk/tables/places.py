"""Reading a whole table of addresses, with or without coordinates."""

from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.crs import parse_crs
from hagm_sdk.errors import TableError
from hagm_sdk.geometry.sphere import Floats, within
from hagm_sdk.tables.addresses import announce, find_addresses
from hagm_sdk.tables.columns import Columns, kept_columns, listed
from hagm_sdk.tables.limits import MOST_PLACES
from hagm_sdk.tables.points import Points
from hagm_sdk.tables.reader import open_table
from hagm_sdk.tables.registers import OPEN_STREET_MAP, recognize

_UNSAID = Columns()


@dataclass(frozen=True)
class Rows:
    """The rows of a table. Blank texts are "", and blank or unreadable coordinates are NaN."""

    texts: list[str]
    lat: Floats
    lon: Floats
    lines: NDArray[np.int64]
    """The line of the file, or the row of the sheet, that each place came from."""
    malformed: list[int]
    """The lines that do not fit the header. They are in none of the other fields."""
    crs: str | None
    """"wgs84", "gcj02" or "bd09", or None in mainland China if the user has not said which."""
    kept: dict[str, list[str]] = field(default_factory=dict)
    """The cells of each column of `Columns.keep`, as text."""
    public: bool = False
    """Whether the rows are OpenStreetMap's, whose names are those of places and not of people."""

    def where(self, chosen: NDArray[np.bool_]) -> "Rows":
        """The rows for which `chosen` is true."""
        return replace(
            self,
            texts=list(compress(self.texts, chosen)),
            lat=self.lat[chosen],
            lon=self.lon[chosen],
            lines=self.lines[chosen],
            kept={name: list(compress(cells, chosen)) for name, cells in self.kept.items()},
        )


def read_places(path: str | Path, columns: Columns = _UNSAID, crs: str | None = None) -> Rows:
    """Read addresses and their coordinates, refusing swapped, projected or missing ones.

    Coordinates in an EPSG system, or in a map file's own, are converted to WGS-84. Rows with
    neither an address nor coordinates are skipped, as are those outside `columns.bbox`.
    """
    crs = None if crs is None else parse_crs(crs)
    texts: list[str] = []
    numbers, lines = [], []
    faults: dict[int, str] = {}
    sound = 0
    with open_table(path, columns) as table:
        addresses, points = find_addresses(table, columns, crs), Points(table, columns, crs)
        public = recognize(table.names) is OPEN_STREET_MAP and not columns.text
        keep = kept_columns(table.names, columns)
        kept: dict[str, list[str]] = {name: [] for name in keep}
        _check_size(table.size if table.schema and not columns.bbox else 0)  # It is exact there.
        for chunk in table.chunks:
            faults |= {chunk.lines[row]: fault for row, fault in chunk.faults.items()}
            sound += len(chunk.lines) - len(chunk.faults)
            pairs = points.read(chunk)
            if columns.bbox:
                rows = np.flatnonzero(points.may_be_within(columns.bbox, pairs))
                chunk, pairs = chunk.take(rows.tolist()), pairs[:, rows]
            texts += addresses.read(chunk)
            _check_size(len(texts))
            numbers.append(pairs)
            lines.append(np.fromiter(chunk.lines, np.int64))
            for name, position in keep.items():
                kept[name] += chunk.texts(position)

    pairs = np.concatenate(numbers, axis=1)
    del numbers
    filled = np.isfinite(pairs).any(axis=0) | np.fromiter(map(bool, texts), bool)
    _check_faults(faults, sound if columns.bbox else int(filled.sum()))
    _check_any(filled, columns)
    lat, lon, crs = points.locate(pairs)
    if columns.bbox:
        filled &= within(columns.bbox, lat, lon)
        _check_any(filled, columns)
    places = Rows(texts, lat, lon, np.concatenate(lines), list(faults), crs, kept, public)
    announce(path, table, addresses, points, *[f"keeping {listed(list(keep))}"] * bool(keep))
    return places if filled.all() else places.where(filled)


def read_texts(path: str | Path, columns: Columns = _UNSAID) -> list[str]:
    """Read the address of every row, or of those in `columns.bbox`. Blank and bad rows give ""."""
    if columns.bbox:
        return read_places(path, columns).texts
    with open_table(path, columns) as table:
        addresses = find_addresses(table, columns)
        texts = [text for chunk in table.chunks for text in addresses.read(chunk)]
    announce(path, table, addresses)
    return texts


def _check_size(rows: int) -> None:
    if rows > MOST_PLACES:
        raise TableError(
            f"The table has over {MOST_PLACES:,} rows, the limit for one model. "
            "Take a region of it with --bbox"
        )


def _check_faults(faults: dict[int, str], sound: int) -> None:
    if len(faults) > sound:
        line, fault = next(iter(faults.items()))
        raise TableError(
            f"Most rows do not fit the header, starting with line {line}: {fault[:200]!r}"
        )


def _check_any(rows: NDArray[np.bool_], columns: Columns) -> None:
    if rows.any():
        return
    if not columns.bbox:
        raise TableError("The table has a header but no rows")
    raise TableError(
        f"No row lies within --bbox {','.join(map(str, columns.bbox))}. "
        "Its order is south,west,north,east, with latitude first"
    )
