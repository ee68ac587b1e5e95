"""Reading CSV and TSV. Every cell stays text, and every row keeps its line number."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

from hagm_sdk.tables.columns import Columns, names_address
from hagm_sdk.tables.header import HEAD_ROWS, find_header
from hagm_sdk.tables.table import Row, Table, chunked

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # In a table of one column, a comma is part of the address.

# The line a record starts on, its cells (None if a quote is left open), and its text.
_Record = tuple[int, list[str] | None, str]


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    spaced: bool  # A space follows each delimiter.
    header_end: int
    names: list[str]
    trailing: bool  # Rows end in a delimiter that the header lacks.


def read_delimited(stream: TextIO, columns: Columns, size: int) -> Table:
    """Open a CSV or TSV file of about `size` lines."""
    head = list(islice(stream, HEAD_ROWS))
    trials = [_try_delimiter(head, delimiter, columns) for delimiter in _DELIMITERS]
    _, layout = max(trials, key=lambda trial: trial[0])
    rows = _rows(chain(head[layout.header_end :], stream), layout)
    return Table(layout.names, chunked(rows, len(layout.names)), size - layout.header_end)


def _try_delimiter(
    head: list[str], delimiter: str, columns: Columns
) -> tuple[tuple[int, ...], _Layout]:
    """How well `delimiter` explains the first lines, and the layout that it gives."""
    records = list(_records(head, delimiter))
    rows = [cells or [] for _, cells, _ in records]
    at = find_header(rows, columns)
    names, body = rows[at], [row for row in rows[at + 1 :] if row]
    width = len(names)
    spaced = width > 1 and all(name.startswith(" ") for name in names[1:])
    fitting = sum(len(row) == width for row in body)
    overhanging = sum(row[width:] == [""] for row in body)
    layout = _Layout(
        delimiter if width > 1 else _NO_DELIMITER,
        spaced,
        header_end=records[at + 1][0] - 1 if at + 1 < len(records) else len(head),
        names=[name.lstrip(" ") for name in names] if spaced else names,
        trailing=overhanging > fitting,
    )
    return (names_address(names, columns), width > 1, fitting + overhanging, width), layout


def _rows(lines: Iterable[str], layout: _Layout) -> Iterator[Row]:
    width = len(layout.names)
    records = _records(lines, layout.delimiter, layout.spaced, width, layout.header_end)
    for line, cells, text in records:
        if cells is not None and len(cells) == width:
            yield line, cells, None
        elif not text.strip():
            if width == 1:  # That is how an empty cell is saved when there is one column.
                yield line, [""], None
        elif cells and layout.trailing and cells[width:] == [""]:
            yield line, cells[:width], None
        else:
            why = f"expected {width} cells, found {len(cells)}" if cells else "a quote is left open"
            # Only the first cell, often an id, is surely in its own column.
            kept = [cells[0] if cells else "", *[""] * (width - 1)]
            yield line, kept, f"{why}: {text.rstrip()}"


def _records(
    lines: Iterable[str], delimiter: str, spaced: bool = False, width: int = 0, skipped: int = 0
) -> Iterator[_Record]:
    """Split lines into records. A stray quote costs its own line, not the lines it runs over."""
    source, again, held = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(source, "")):
            held.append(line)
            yield line

    def is_whole_row(line: str) -> bool:
        return '"' not in line and line.count(delimiter) + 1 == width

    number = skipped + 1
    while True:
        reader = csv.reader(feed(), delimiter=delimiter, skipinitialspace=spaced, strict=True)
        try:
            for cells in reader:
                if len(held) > 1 and len(cells) != width and any(map(is_whole_row, held[1:])):
                    raise csv.Error("two stray quotes have joined several rows")
                yield number, cells, "".join(held)
                number += len(held)
                held.clear()
            return
        except csv.Error:
            text = held[0]
            paired = text.count('"') % 2 == 0  # As in `"Sunrise" Plaza`: they are the cell's own.
            yield number, text.rstrip("\r\n").split(delimiter) if paired else None, text
            number += 1
            again.extendleft(reversed(held[1:]))
            held.clear()
