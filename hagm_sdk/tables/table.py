"""What every format is read into: column names, and rows in chunks of bounded size."""

import datetime
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

STANDARD_STREAM = Path("-")

# A sequence of Python values, or an Arrow array, which keeps Parquet's types exact.
Column = Any
# The line a row starts on, its cells, and what is wrong with it if it is malformed.
Row = tuple[int, Sequence[Any], str | None]


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows, by column. `faults` explains the malformed ones, by position."""

    columns: Sequence[Column]
    lines: Sequence[int]
    faults: dict[int, str] = field(default_factory=dict)

    def texts(self, positions: Sequence[int]) -> list[str]:
        """These columns joined into one text per row. Blank and malformed rows give ""."""
        parts = [[text.strip() for text in as_texts(self.columns[i])] for i in positions]
        texts = parts[0]
        if len(parts) > 1:
            texts = [" ".join(filter(None, row)) for row in zip(*parts, strict=True)]
        for row in self.faults:
            texts[row] = ""
        return texts


@dataclass(frozen=True)
class Table:
    """An open table. It has at least one chunk, and `size` estimates its number of rows."""

    names: list[str]
    chunks: Iterator[Chunk]
    size: int

    def rows(self) -> Iterator[Sequence[Any]]:
        """The remaining rows, as Python values."""
        for chunk in self.chunks:
            yield from zip(*map(as_values, chunk.columns), strict=True)

    def distinct_names(self) -> list[str]:
        """The names, for formats where a repeat would hide a column: the repeat gains `_`."""
        distinct: dict[str, None] = {}
        for name in self.names:
            while name in distinct:
                name += "_"
            distinct[name] = None
        return list(distinct)


def chunk_rows(width: int) -> int:
    """Rows per chunk: enough to fill the geocoder's batches, fewer when the table is wide."""
    return max(256, min(16_384, 500_000 // max(width, 1)))


def chunked(rows: Iterable[Row], width: int) -> Iterator[Chunk]:
    """Gather rows of `width` cells into chunks."""
    rows = iter(rows)
    yield _gather(rows, width)
    while (chunk := _gather(rows, width)).lines:
        yield chunk


def _gather(rows: Iterator[Row], width: int) -> Chunk:
    flat: list[Any] = []  # A list for each row would keep the garbage collector busy.
    lines: list[int] = []
    faults = {}
    for line, cells, fault in islice(rows, chunk_rows(width)):
        if fault:
            faults[len(lines)] = fault
        lines.append(line)
        flat += cells
    return Chunk([flat[column::width] for column in range(width)], lines, faults)


def as_values(column: Column) -> Sequence[Any]:
    """The cells of a column as Python values."""
    if isinstance(column, Sequence):
        return column
    try:
        return column.to_pylist()
    except (ValueError, OverflowError):  # Python's dates hold no nanoseconds, and end in 9999.
        return column.cast("string").to_pylist()


def as_texts(column: Column) -> list[str]:
    """The cells of a column as text."""
    return [cell if type(cell) is str else as_text(cell) for cell in as_values(column)]


def as_text(cell: Any) -> str:
    """A cell as a person would type it: nothing for null and NaN, and 12 for 12.0."""
    match cell:
        case None:
            return ""
        case float():
            return "" if cell != cell else repr(cell).removesuffix(".0")
        case bool() | list() | dict():
            return json.dumps(cell, ensure_ascii=False, default=as_text)
        case datetime.date() | datetime.time():
            return cell.isoformat()
        case bytes():
            return cell.hex()
    return str(cell)
