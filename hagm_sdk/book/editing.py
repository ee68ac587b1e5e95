"""Adding addresses to a model's book and removing them, without training."""

import hashlib
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from filelock import FileLock

from hagm_sdk.book.entries import FILE, Entries
from hagm_sdk.cleaning import Cleaned, Report, clean
from hagm_sdk.crs import convert, stated
from hagm_sdk.errors import FolderError, TableError
from hagm_sdk.geo import Floats, to_latlon, to_xyz
from hagm_sdk.manifest import BUILT_IN, ModelFolder
from hagm_sdk.streets import SAME_PLACE_M, SAME_STREET_M
from hagm_sdk.tables import Columns, read_places, read_texts
from hagm_sdk.text.parse import Address, parse, place_names
from hagm_sdk.text.privacy import places_only

_NO_PLACES = Cleaned([], [], np.empty((0, 3)), [])


def _digest(text: str) -> str:
    """A removed address is remembered by this, so that the folder no longer spells it out."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _stored(entries: Entries) -> Cleaned:
    return Cleaned(entries.texts, entries.shown, entries.xyz, [[]] * len(entries.texts))


def _same_door(named: Address, stored: Address, apart_m: float | None) -> bool:
    """Whether two wordings of one street and number are one door. A removal has no distance."""
    one, other = set(place_names(named)), set(place_names(stored))
    agree = one <= other or other <= one
    if apart_m is None:
        return agree
    return apart_m < SAME_PLACE_M or (agree and (apart_m < SAME_STREET_M or bool(one and other)))


def _named_rows(stored: Cleaned, texts: list[str], points: Floats | None) -> set[int]:
    """The rows of `stored` that `texts` name, as they stand or in other words."""
    addresses, wanted = list(map(parse, stored.texts)), set(texts)
    doors = defaultdict(list)
    for row, address in enumerate(addresses):
        if _is_door(address):
            doors[address.street, address.plate].append(row)
    rows = {row for row, text in enumerate(stored.texts) if text in wanted}
    for index, named in enumerate(map(parse, texts)):
        twins = doors.get((named.street, named.plate), []) if _is_door(named) else []
        away = [None if points is None else math.dist(points[index], stored.xyz[r]) for r in twins]
        same = [
            r
            for r, metres in zip(twins, away, strict=True)
            if _same_door(named, addresses[r], metres)
        ]
        # A short form that fits doors in several towns names none of them.
        if points is not None or (same and np.ptp(stored.xyz[same], axis=0).max() < SAME_PLACE_M):
            rows.update(same)
    return rows


def _is_door(address: Address) -> bool:
    """Shops that share a door are places of their own."""
    return address.number is not None and not (address.after if address.han else address.before)


@dataclass(frozen=True)
class Edits:
    """How a book differs from the table that its model was trained on."""

    added: Cleaned = _NO_PLACES
    removed: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, entries: Entries) -> "Edits":
        """The edits that a book has had."""
        return cls(_stored(entries).take(entries.added), entries.removed)

    def applied_to(self, table: Cleaned) -> Entries:
        """The book of a table, with these edits. An added address replaces the table's."""
        added, removed = self.added, set(self.removed)
        gone = _named_rows(table, added.texts, added.xyz) if added.texts else set()
        gone.update(
            row
            for row, text in enumerate(table.texts if removed else ())
            if _digest(text) in removed
        )
        kept = table.take([row for row in range(len(table.texts)) if row not in gone])
        both = kept + added
        is_added = set(range(len(kept.texts), len(both.texts)))
        return Entries.arrange(both.texts, both.shown, both.xyz, is_added, self.removed)


def _own_folder(model: str | Path) -> ModelFolder:
    folder = ModelFolder.open(model)
    if folder.path.parent == BUILT_IN.resolve():
        raise FolderError(f"{model} is built in. Copy {folder.path} elsewhere, and change the copy")
    return folder


def book_lock(model: Path) -> FileLock:
    """Held by whoever rewrites a model's book. It lies beside the folder, which export replaces."""
    return FileLock(model.resolve().with_name(f".{model.resolve().name}.lock"))


def _edit(folder: ModelFolder, texts: list[str], added: Cleaned) -> int:
    """Take the places of `texts` out of the book and put `added` in. Returns how many went."""
    with book_lock(folder.path):
        has_book = folder.manifest.address_book or (folder.path / FILE).exists()
        entries = Entries.read(folder.path) if has_book else Edits().applied_to(_NO_PLACES)
        stored, own = _stored(entries), set(entries.added)
        gone = _named_rows(stored, texts, added.xyz if added.texts else None)
        kept = [row for row in range(len(stored.texts)) if row not in gone]
        removed = set(entries.removed) | {_digest(stored.texts[row]) for row in gone}
        edits = Edits(stored.take([row for row in kept if row in own]) + added, sorted(removed))
        edits.applied_to(stored.take([row for row in kept if row not in own])).write(folder.path)
    return len(gone)


def add_addresses(
    table: str | Path, model: str | Path, columns: Columns = Columns(), crs: str | None = None
) -> tuple[Report, int]:
    """Make a table's addresses findable. One that the book already has gets its new point.

    Returns what became of the table's rows, and how many stored addresses they replaced.
    Without `crs`, a table from mainland China is taken to be in the model's own system.
    """
    folder = _own_folder(model)
    rows = read_places(Path(table), columns, crs)
    places, report = clean(rows)
    if not places.texts:
        raise TableError(f"{table} has no address to add. {report}")
    if rows.crs and (crs or folder.manifest.crs):
        moved = convert(*to_latlon(places.xyz), rows.crs, stated(folder.manifest.crs))
        places = Cleaned(places.texts, places.shown, to_xyz(*moved), places.lines)
    return report, _edit(folder, places.texts, places)


def remove_addresses(table: str | Path, model: str | Path, columns: Columns = Columns()) -> int:
    """Take a table's addresses out of the book, and return how many of them it held."""
    texts, _ = places_only(read_texts(Path(table), columns))
    return _edit(_own_folder(model), texts, _NO_PLACES)
