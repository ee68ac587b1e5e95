"""Changing a large book at a cost that follows the change: only its streets are made anew."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.building import build_layer
from hagm_sdk.book.coding import Integers
from hagm_sdk.book.columns import PATCH, Columns, group, nested
from hagm_sdk.book.entries import entries_without
from hagm_sdk.book.grouping import LONGEST_GAP_M
from hagm_sdk.book.places import SAME_PLACE_M, Places
from hagm_sdk.book.reader import Reader
from hagm_sdk.geometry.sphere import Floats, Point, length
from hagm_sdk.text.characters import Folding

_NEIGHBOURS = range(30, 400)
"""So many rows show how a new one beside them is written: the fewer, the more are new."""
_LARGEST_SHARE = 0.25
"""Of the book's rows. Every later edit would make them anew once more."""


def rows_about(book: AddressBook, texts: Iterable[str], xyz: Floats) -> Integers:
    """The rows that some normalized texts may name, and those around some points."""
    reader, rows = Reader(book), set[int]()
    for text in filter(None, texts):
        settled = reader.fast_lane.find(text)
        spots = [r.spot for r in reader.read(text).readings] + ([settled[0]] if settled else [])
        rows.update(book.forms.rows(text), (spot.row for spot in spots))
    most = max(_NEIGHBOURS.start, _NEIGHBOURS.stop // math.isqrt(len(xyz) + 1))
    for point in xyz[np.isfinite(xyz).all(1)].tolist():
        if nearest := book.nearest.find(point, math.inf):
            rows.update(book.nearest.around(book.points[nearest[0]], most).tolist())
    return np.array(sorted(rows), np.int64)


def _rows_of(book: AddressBook, street: int) -> Integers:
    return np.concatenate([book.ways.doors.doors(way)[0] for way in book.ways.under(street)])


def _streets_at(book: AddressBook, name: str, point: Point) -> Iterator[int]:
    """The streets of a name that a door at some point is on, or may join."""
    apart = {}
    for street in book.streets_named[at] if (at := book.names.find(name)) is not None else ():
        centre, reach_m, _ = book.ways.extents[street]
        if math.dist(centre, point) < 3 * (reach_m + LONGEST_GAP_M):
            apart[street] = length(book.points.take(_rows_of(book, street)) - point).min()
    most_m = min(min(apart.values(), default=0) + SAME_PLACE_M, LONGEST_GAP_M)
    return (street for street, metres in apart.items() if metres < most_m)


def _patched_rows(book: AddressBook, rows: Integers, fold: Folding) -> Places:
    """Some of the rows that a patch has added, with the parts that they were given then."""
    if not len(rows):
        return Places()
    addresses = book.stored[1].addresses(rows - len(book.stored[0]), fold)
    return book.places(rows, fold).knowing(addresses)


def patch_of(
    book: AddressBook, gone: Integers, added: Places, fold: Folding, edits_seal: str
) -> Columns | None:
    """The patch that is to take the place of a book's own; None if it would be too large to pay.

    It takes the rows `gone` out as well, and puts some places in, whose parts are known.
    """
    base = AddressBook({name: c for name, c in book.columns.items() if not name.endswith(PATCH)})
    stored, count = base.stored[0], len(base.points)
    earlier = _patched_rows(book, np.setdiff1d(np.arange(count, len(book.points)), gone), fold)
    gone = gone[gone < count]
    points = np.concatenate([added.xyz, base.points.take(gone)]).tolist()
    doors = zip(added.addresses + stored.addresses(gone, fold), points, strict=True)
    streets = {
        s for door, point in doors if door.street for s in _streets_at(base, door.street, point)
    }
    ways = {way for street in streets for way in base.ways.under(street)}
    ways, gone = ways.union(book.gone_ways.tolist()), np.union1d(gone, book.gone_rows)
    rows = np.setdiff1d(np.concatenate([gone, *(base.ways.doors.doors(w)[0] for w in ways)]), gone)
    if len(rows) + len(gone) + len(earlier) + len(added) > _LARGEST_SHARE * count:
        return None
    addresses = stored.addresses(rows, fold) + earlier.addresses + added.addresses
    places = (base.places(rows, fold) + earlier + added).knowing(addresses)
    ids = np.append(rows, count + np.arange(len(places) - len(rows)))
    columns = build_layer(places, ids, base, edits_seal)
    return columns | {"gone_rows": gone, "gone_ways": np.array(sorted(ways), np.int64)}


def erased(columns: Columns, patch: Columns, fold: Folding) -> Columns:
    """A book's writable columns, less the words, numbers and points of what a patch took out."""
    base, rows, ways = AddressBook(columns), patch["gone_rows"], patch["gone_ways"]
    fresh = np.setdiff1d(rows, base.gone_rows)
    base.romanized.erase(base.stored[0].addresses(fresh, fold))
    base.area_extents.blur(base.points.take(fresh))
    base.stored[0].erase(rows)
    base.points.erase(rows)
    base.ways.erase(ways)
    entries = entries_without(group(columns, "completions"), rows, ways)
    changed = nested(similar=base.similar.erase(rows), completions=entries)
    return columns | changed | {"gone_rows": rows}
