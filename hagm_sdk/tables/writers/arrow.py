"""Writing CSV, TSV and Parquet, a whole column at a time."""

import codecs
from collections.abc import Iterable
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from hagm_sdk.tables.table import Column, Table, as_text, as_values

# What a spreadsheet would evaluate. Signed numbers and phone numbers can call nothing.
_FORMULA = r"(?s)^\s*(=|[-+@].*[^-+\d\s.,()eE])"


def write_delimited(stream: BinaryIO, table: Table, delimiter: str, for_excel: bool) -> None:
    """Write UTF-8. Excel needs a byte-order mark to see that, and `'` to see a formula as text."""
    stream.write(codecs.BOM_UTF8 * for_excel)
    header = [[name] for name in table.names]
    for columns in chain([header], (chunk.columns for chunk in table.chunks)):
        cells = map(_strings, columns)
        _write_lines(stream, map(_defused, cells) if for_excel else cells, delimiter)


def write_parquet(stream: BinaryIO, table: Table) -> None:
    """Arrow columns keep their types. The others, whose cells may differ in type, become text."""
    import pyarrow.parquet as pq

    names = table.distinct_names()
    batches = (
        pa.record_batch([_array(column) for column in chunk.columns], names)
        for chunk in table.chunks
    )
    first = next(batches)
    schema = first.schema.with_metadata((table.schema and table.schema.metadata) or {})
    with pq.ParquetWriter(stream, schema) as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)


def _write_lines(stream: BinaryIO, columns: Iterable[pa.Array], delimiter: str) -> None:
    """Arrow's own CSV writer quotes every text, which trips `cut` and `diff`. This seldom does."""
    cells = [_quoted(column, delimiter) for column in columns]
    rows = pc.binary_join_element_wise(*cells, delimiter)
    if len(rows):
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0]
        stream.writelines([text.as_buffer(), b"\n"])


def _defused(cells: pa.Array) -> pa.Array:
    if not _may_hold(cells, "=-+@"):
        return cells
    formulas = pc.match_substring_regex(cells, _FORMULA)
    if not formulas.true_count:
        return cells
    return pc.if_else(formulas, pc.binary_join_element_wise("'", cells, ""), cells)


def _quoted(cells: pa.Array, delimiter: str) -> pa.Array:
    special = f'{delimiter}"\r\n'
    if not _may_hold(cells, special):
        return cells
    escaped = pc.replace_substring(cells, '"', '""') if _may_hold(cells, '"') else cells
    wrapped = pc.binary_join_element_wise('"', escaped, '"', "")
    return pc.if_else(pc.match_substring_regex(cells, f"[{special}]"), wrapped, cells)


def _may_hold(cells: pa.Array, characters: str) -> bool:
    """A look at all the cells' bytes together, which costs far less than a pattern."""
    content = bytes(cells.buffers()[2] or b"")
    return any(byte in content for byte in characters.encode())


def _strings(column: Column) -> pa.Array:
    array = _array(column)
    if isinstance(array, pa.ExtensionArray) and "binary" in str(array.storage.type):
        array = array.storage
    if pa.types.is_nested(array.type) or "binary" in str(array.type):
        array = _array(as_values(array))
    return array.cast(pa.string()).fill_null("")


def _array(column: Column) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    if set(map(type, column)) != {str}:
        column = [None if cell is None else as_text(cell) for cell in column]
    return pa.array(column, pa.string())
