"""Writing an Excel workbook."""

import datetime
import math
import tempfile
from collections.abc import Callable
from decimal import Decimal
from itertools import chain
from typing import Any, BinaryIO

from xlsxwriter import Workbook

from hagm_sdk.errors import TableError
from hagm_sdk.tables.table import Table, as_text

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS, _CELL_DIGITS = 1_048_576, 16_384, 32_767, 15
_DATE_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_IS_EXACT: dict[type, Callable[[Any], bool]] = {
    float: math.isfinite,
    int: lambda number: abs(number) < 10**_CELL_DIGITS,
    Decimal: lambda number: len(number.as_tuple().digits) <= _CELL_DIGITS,
}
"""Whether Excel holds a number exactly. It would round a long id."""


def write_excel(stream: BinaryIO, table: Table) -> None:
    """Write a workbook in which no text is taken for a formula, a link or a number."""
    if len(table.names) > _SHEET_COLUMNS:
        raise _too_much_for_excel(f"a sheet holds {_SHEET_COLUMNS:,} columns")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        book = Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        dates = {kind: book.add_format({"num_format": f}) for kind, f in _DATE_FORMATS.items()}
        quoted = book.add_format({"quote_prefix": True})  # It stays text when edited, too.

        def write_text(row: int, column: int, text: str) -> None:
            if len(text) > _CELL_CHARACTERS:
                raise _too_much_for_excel(
                    f"row {row + 1} has a cell of over {_CELL_CHARACTERS:,} characters"
                )
            if text:
                sheet.write_string(row, column, text, quoted if text[0] in "=+-@" else None)

        for row, cells in enumerate(chain([table.names], table.rows())):
            if row == _SHEET_ROWS:
                raise _too_much_for_excel(f"a sheet holds {_SHEET_ROWS:,} rows")
            for column, cell in enumerate(cells):
                kind = type(cell)
                if kind is str:
                    write_text(row, column, cell)
                elif kind in _IS_EXACT and _IS_EXACT[kind](cell):
                    sheet.write_number(row, column, cell)
                elif kind is bool:
                    sheet.write_boolean(row, column, cell)
                elif kind in dates and _is_excel_date(cell):
                    sheet.write_datetime(row, column, cell, dates[kind])
                elif cell is not None:
                    write_text(row, column, as_text(cell))
        book.close()


def _is_excel_date(cell: Any) -> bool:
    return getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1900) >= 1900


def _too_much_for_excel(why: str) -> TableError:
    return TableError(f"The result does not fit in Excel: {why}. Write .csv or .parquet instead")
