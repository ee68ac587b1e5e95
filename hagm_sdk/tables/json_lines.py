"""Reading JSON Lines: one object per line, whose keys are the columns."""

import json
from collections.abc import Iterator
from typing import Any, TextIO

from hagm_sdk.errors import TableError
from hagm_sdk.tables.table import Row, Table, chunked


def read_json_lines(stream: TextIO, size: int) -> Table:
    """Open a file of about `size` lines. A first pass finds the keys that only late rows have."""
    start = stream.tell()
    names = list({key: None for line in stream for key in _parse(line) or ()})
    if not names:
        raise TableError("No line of the file is a JSON object. JSON Lines has one on each line")
    stream.seek(start)
    return Table(names, chunked(_rows(stream, names), len(names)), size)


def _parse(line: str) -> dict[str, Any] | None:
    try:
        value = json.loads(line)
        if "\\u" in line:  # An escape can spell half a character, which no output could hold.
            json.dumps(value, ensure_ascii=False).encode()
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _rows(stream: TextIO, names: list[str]) -> Iterator[Row]:
    for number, line in enumerate(stream, 1):
        if (record := _parse(line)) is not None:
            yield number, [record.get(name) for name in names], None
        elif line.strip():
            yield number, [None] * len(names), f"not a valid JSON object: {line.strip()}"
