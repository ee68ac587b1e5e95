"""How much a file may ask of us. Each limit is far above real tables, and docs/tables.md has it."""

MOST_COLUMNS = 20_000
"""More than a worksheet holds."""
MOST_PLACES = 50_000_000
"""Rows of a table that is read whole, to train on or to add."""
LONGEST_LINE = 1 << 22
"""Bytes in a line of CSV."""
LARGEST_DOCUMENT = 1 << 30
"""Bytes of JSON that is not in lines, and so is loaded whole."""
DEEPEST_NESTING = 100
"""Levels of JSON. Python's own parser and writer give out near a thousand."""
MOST_SHEET_CELLS = 100_000_000
"""Cells in the rectangle that a sheet's values span. Each takes 32 bytes, filled or not."""
MOST_BLANK_CELLS = 5_000_000
"""Blank cells in that rectangle, once fewer than one in a hundred are filled."""


def most_unpacked(packed: int) -> int:
    """The bytes that a file of `packed` bytes may expand to. Real tables shrink 3 to 40 times."""
    return max(64 << 20, 200 * packed)
