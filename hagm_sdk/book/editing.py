"""Adding addresses to a model's book and removing them, without training."""

import hashlib
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from filelock import FileLock

from hagm_sdk.book.entries import FILE, Entries, describe_places
from hagm_sdk.cleaning import Cleaned, Report, clean
from hagm_sdk.crs import convert, stated
from hagm_sdk.errors import FolderError, TableError
from hagm_sdk.geo import Floats, to_latlon, to_xyz
from hagm_sdk.localities import place_names
from hagm_sdk.manifest import BUILT_IN, ModelFolder
from hagm_sdk.streets import SAME_STREET_M
from hagm_sdk.tables import Columns, read_places, read_texts
from hagm_sdk.text.parse import Address, parse
from hagm_sdk.text.privacy import places_only

_NO_PLACES = Cleaned([], [], np.empty((0, 3)), [])


def _digest(text: str) -> str:
    """A removed address is remembered by this, so that the folder no longer spells it out."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _stored(entries: Entries, rows: list[int]) -> Cleaned:
    return Cleaned(entries.texts, entries.shown, entries.xyz, [[]] * len(entries.texts)).take(rows)


def _same_doors(
    stored: list[str], xyz: Floats, texts: list[str], points: Floats | None
) -> set[int]:
    """The rows of `stored` that `texts` name, with or without their city and district."""
    addresses = list(map(parse, stored))
    doors = defaultdict(list)
    for row, (address, described) in enumerate(
        zip(addresses, describe_places(addresses), strict=True)
    ):
        if not (described and (address.number is None or (address.han and address.after))):
            doors[_door(address)].append(row)
    named = set(texts)
    rows = {row for row, text in enumerate(stored) if text in named}
    for index, address in enumerate(map(parse, texts)):
        if address.number is None or (address.han and address.after):
            continue
        names = set(place_names(address))
        fitting = [
            row
            for row in doors.get(_door(address), ())
            if names.issubset(own := set(place_names(addresses[row]))) or names.issuperset(own)
        ]
        # Where a short form fits doors in several towns, only the one nearby can be meant.
        if len(fitting) > 1 and np.ptp(xyz[fitting], axis=0).max() > SAME_STREET_M:
            near = () if points is None else [points[index]]
            fitting = [
                row for row in fitting for p in near if math.dist(xyz[row], p) < SAME_STREET_M
            ]
        rows.update(fitting)
    return rows


def _door(address: Address) -> tuple[str, int | None, str]:
    return address.street, address.number, address.suffix.strip(" -")


@dataclass(frozen=True)
class Edits:
    """How a book differs from the table that its model was trained on."""

    added: Cleaned = _NO_PLACES
    removed: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, entries: Entries) -> "Edits":
        """The edits that a book has had."""
        return cls(_stored(entries, entries.added), entries.removed)

    def applied_to(self, table: Cleaned) -> Entries:
        """The book of a table, with these edits. An added address replaces the table's."""
        added, removed = self.added, set(self.removed)
        replaced = (
            _same_doors(table.texts, table.xyz, added.texts, added.xyz) if added.texts else set()
        )
        kept = table.take(
            [
                row
                for row, text in enumerate(table.texts)
                if row not in replaced and not (removed and _digest(text) in removed)
            ]
        )
        both = kept + added
        is_added = set(range(len(kept.texts), len(both.texts)))
        return Entries.arrange(both.texts, both.shown, both.xyz, is_added, self.removed)


def _own_folder(model: str | Path) -> ModelFolder:
    folder = ModelFolder.open(model)
    if folder.path.parent == BUILT_IN.resolve():
        raise FolderError(f"{model} is built in. Copy {folder.path} elsewhere, and change the copy")
    return folder


def _edit(folder: ModelFolder, texts: list[str], added: Cleaned) -> int:
    """Take the places of `texts` out of the book and put `added` in. Returns how many went."""
    with FileLock(folder.path / ".address_book.lock"):
        has_book = folder.manifest.address_book or (folder.path / FILE).exists()
        entries = Entries.read(folder.path) if has_book else Edits().applied_to(_NO_PLACES)
        gone = _same_doors(entries.texts, entries.xyz, texts, added.xyz if added.texts else None)
        own = set(entries.added)
        kept = [row for row in range(len(entries.texts)) if row not in gone]
        removed = set(entries.removed) | {_digest(entries.texts[row]) for row in gone}
        edits = Edits(
            _stored(entries, [row for row in kept if row in own]) + added, sorted(removed)
        )
        edits.applied_to(_stored(entries, [row for row in kept if row not in own])).write(
            folder.path
        )
    return len(gone)


def add_addresses(
    table: str | Path, model: str | Path, columns: Columns = Columns(), crs: str | None = None
) -> Report:
    """Make a table's addresses findable. One that the book already has gets its new point.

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
    _edit(folder, places.texts, places)
    return report


def remove_addresses(table: str | Path, model: str | Path, columns: Columns = Columns()) -> int:
    """Take a table's addresses out of the book, and return how many of them it held."""
    texts, _ = places_only(read_texts(Path(table), columns))
    return _edit(_own_folder(model), texts, _NO_PLACES)
