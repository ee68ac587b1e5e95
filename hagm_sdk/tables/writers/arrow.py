"""Writing CSV, TSV and Parquet, a whole column at a time."""

import codecs
from collections.abc import Sequence
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from hagm_sdk.tables.table import Column, Table, as_text, as_values


def write_delimited(stream: BinaryIO, table: Table, delimiter: str, bom: bool) -> None:
    """Write UTF-8, which Excel recognizes only after a byte-order mark."""
    stream.write(codecs.BOM_UTF8 * bom)
    _write_lines(stream, [[name] for name in table.names], delimiter)
    for chunk in table.chunks:
        _write_lines(stream, chunk.columns, delimiter)


def write_parquet(stream: BinaryIO, table: Table) -> None:
    """Arrow columns keep their types. The others, whose cells may differ in type, become text."""
    import pyarrow.parquet as pq

    names = table.distinct_names()
    batches = (
        pa.record_batch([_array(column) for column in chunk.columns], names)
        for chunk in table.chunks
    )
    first = next(batches)
    with pq.ParquetWriter(stream, first.schema) as writer:
        writer.write_batch(first)
        for batch in batches:
            writer.write_batch(batch)


def _write_lines(stream: BinaryIO, columns: Sequence[Column], delimiter: str) -> None:
    """Arrow's own CSV writer quotes every text, which trips `cut` and `diff`. This seldom does."""
    cells = [_quoted(_strings(column), delimiter) for column in columns]
    rows = pc.binary_join_element_wise(*cells, delimiter)
    if len(rows):
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0]
        stream.writelines([text.as_buffer(), b"\n"])


def _quoted(cells: pa.Array, delimiter: str) -> pa.Array:
    special = f'{delimiter}"\r\n'
    characters = bytes(cells.buffers()[2] or b"")
    if not any(byte in characters for byte in special.encode()):
        return cells
    escaped = pc.replace_substring(cells, '"', '""') if b'"' in characters else cells
    wrapped = pc.binary_join_element_wise('"', escaped, '"', "")
    return pc.if_else(pc.match_substring_regex(cells, f"[{special}]"), wrapped, cells)


def _strings(column: Column) -> pa.Array:
    array = _array(column)
    if pa.types.is_nested(array.type) or "binary" in str(array.type):
        array = _array(as_values(array))
    return array.cast(pa.string()).fill_null("")


def _array(column: Column) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    if set(map(type, column)) != {str}:
        column = [None if cell is None else as_text(cell) for cell in column]
    return pa.array(column, pa.string())
