"""Finding the header of a CSV file or a worksheet, below any title rows."""

from collections.abc import Sequence
from statistics import median_low

from hagm_sdk.errors import TableError
from hagm_sdk.tables.columns import Columns, names_address

HEAD_ROWS = 100


def find_header(head: Sequence[Sequence[str]], columns: Columns) -> int:
    """The position of the header among a table's first rows.

    Titles fill fewer cells than data does, so the header is the first well-filled row, unless
    a row above that one names the address. Looking no further keeps data from being skipped.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    if not any(filled):
        raise TableError("The table is empty")
    several = min(2, max(filled))
    usual = max(several, median_low(filter(None, filled)))
    return next(
        i
        for i, count in enumerate(filled)
        if count >= usual or (count >= several and names_address(head[i], columns))
    )
