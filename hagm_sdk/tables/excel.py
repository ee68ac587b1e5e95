"""Reading a worksheet of an Excel or OpenDocument workbook."""

from decimal import Decimal
from itertools import chain, islice
from typing import Any, BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from hagm_sdk.errors import TableError
from hagm_sdk.tables.columns import Columns, names_address
from hagm_sdk.tables.header import HEAD_ROWS, find_header
from hagm_sdk.tables.table import Table, as_texts, chunked


def read_excel(stream: BinaryIO, columns: Columns) -> Table:
    """Open the sheet that the user names, or else the only visible one with an address column."""
    try:
        book = CalamineWorkbook.from_filelike(stream)
        names = _sheet_names(book, columns.sheet)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except CalamineError as error:
        raise TableError(f"The file cannot be read as a workbook: {error}") from error
    tables = {sheet.name: _table(sheet, columns) for sheet in sheets if sheet.height}
    if not tables:
        raise TableError("The table is empty")
    fitting = [name for name, table in tables.items() if names_address(table.names, columns)]
    if len(fitting) > 1:
        raise TableError(f"Sheets {fitting} all have addresses. Choose one with --sheet")
    return tables[fitting[0]] if fitting else max(tables.values(), key=lambda table: table.size)


def _sheet_names(book: CalamineWorkbook, chosen: str | None) -> list[str]:
    if chosen is None:
        return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    found = [name for name in book.sheet_names if name.casefold() == chosen.casefold()]
    if not found:
        raise TableError(f"No sheet {chosen!r} in the workbook, which has {book.sheet_names}")
    return found


def _table(sheet: CalamineSheet, columns: Columns) -> Table:
    rows = enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1)
    head = list(islice(rows, HEAD_ROWS))
    at = find_header([as_texts(cells) for _, cells in head], columns)
    names = as_texts(head[at][1])
    body = ((line, list(map(_value, cells)), None) for line, cells in chain(head[at + 1 :], rows))
    return Table(names, chunked(body, len(names)), sheet.total_height - at)


def _value(cell: Any) -> Any:
    """What the user sees in a cell. Excel stores even a long id as a float."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell) if abs(cell) < 2**53 else int(Decimal(repr(cell)))
    return cell.value if isinstance(cell, CellError) else cell
