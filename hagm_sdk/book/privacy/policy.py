"""What a table is taken for, and so which of its rows are sieved, and how finely."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.book.coding import Integers
from hagm_sdk.book.places import Places
from hagm_sdk.book.privacy.logs import LogSieve
from hagm_sdk.book.privacy.registers import RegisterSieve
from hagm_sdk.book.privacy.signs import is_named_so
from hagm_sdk.progress import tracked

Names = Literal["auto", "keep", "drop"]
"""What to do with the names beside an address: as the table suggests, or as the user says."""

_PLATES_SHARE = 0.85
"""Lists of shops and compounds give a house number in up to three quarters of their rows."""
_DETAILS_SHARE = 0.01
"""Lists of shops show a phone number or a title in about one row of a thousand."""
_REMARKS_SHARE = 0.05
"""Registers have words of their own beside one or two doors in a hundred, and logs beside many."""
_WHOLE_ROWS = 50_000
_NEIGHBOURS = 150
"""In a table of more than `_WHOLE_ROWS`, a row is sieved among this many to either side of it."""
_REGION_ROWS = 200_000
"""A larger log is sieved a region at a time, which bounds the memory."""


class Kind(StrEnum):
    """What a table was taken for, which decides what is kept of its rows."""

    REGISTER = "a register of door plates"
    LOG = "a log with personal details"
    PUBLIC = "a list of public places"


def places_only(
    rows: Places, telling: NDArray[np.bool_], names: Names
) -> tuple[dict[int, str], Kind]:
    """What may be stored of the first rows, one for each of `telling`, which `shows_details` gave.

    Rows that stay whole are left out. Further rows are those of the book that these join, and
    only help to show the structure.
    """
    if names == "keep":
        return {}, Kind.PUBLIC
    own, addresses, kept = np.arange(len(telling)), rows.addresses, {}
    told = np.array([row for row in own[telling].tolist() if not is_named_so(addresses[row])], int)
    if names == "drop" or len(told) > _DETAILS_SHARE * len(own):
        kind = Kind.LOG
    elif addresses.numbered.sum() < _PLATES_SHARE * len(rows):
        kind = Kind.PUBLIC
    elif (register := RegisterSieve(rows)).remarked[own].sum() > _REMARKS_SHARE * len(own):
        kind = Kind.LOG
    else:
        kind = Kind.REGISTER
        kept = {row: register.place(row) for row in own[register.remarked[own]].tolist()}
    kept.update(_as_in_a_log(rows, own if kind is Kind.LOG else told))
    return {row: text for row, text in kept.items() if text != rows.texts[row]}, kind


def _as_in_a_log(rows: Places, wanted: Integers) -> Iterator[tuple[int, str]]:
    if not len(wanted):
        return
    context = rows.around(wanted, _NEIGHBOURS if len(rows) > _WHOLE_ROWS else len(rows))
    regions = np.array_split(context, len(context) // _REGION_ROWS + 1)
    for region in tracked(list(map(np.sort, regions)), "Removing personal details"):
        sieve = LogSieve(rows.take(region))
        for at in np.flatnonzero(np.isin(region, wanted)).tolist():
            yield region.item(at), sieve.place(at)
