"""A model folder's book and its edits, on disk.

The edits are the record, and the book is made from the table and them. A patch is named after its
edits and written ahead of them. A whole book is written after them, and one that a kill has left
behind is brought up to date when it is opened.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.columns import PATCH, Columns
from hagm_sdk.book.places import SAME_PLACE_M, Places
from hagm_sdk.errors import FolderError
from hagm_sdk.folder import sealed
from hagm_sdk.folder.files import BOOK, EDITS, OLD_BOOK, PATCHES
from hagm_sdk.folder.manifest import COPY_AGAIN, FORMAT_VERSION, ModelFolder
from hagm_sdk.folder.migrations import LOST_EDITS, book_of_2
from hagm_sdk.geometry.sphere import to_xyz
from hagm_sdk.text.characters import Folding
from hagm_sdk.text.normalize import normalize_batch

_ROUNDED_M = 100


def _digest(text: str) -> str:
    """A removed address is remembered by this, so that the folder no longer spells it out."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Edits:
    """How a book differs from the table that its model was trained on."""

    added: Places = field(default_factory=Places)
    removed: dict[str, list[list[int]]] = field(default_factory=dict)
    """By digest. Where only some of a text's places went, their rough points; else none."""

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)

    def removing(self, table: Places, rows: Collection[int]) -> dict[str, list[list[int]]]:
        """`removed`, with some more rows of a table."""
        left = Counter(table.texts) - Counter(table.texts[row] for row in rows)
        removed = dict(self.removed)
        for row in rows:
            digest, point = _digest(table.texts[row]), (table.xyz[row] / _ROUNDED_M).round()
            some = [*removed.get(digest, ()), [int(axis) * _ROUNDED_M for axis in point]]
            others_stay = left[table.texts[row]] and removed.get(digest) != []
            removed[digest] = some if others_stay else []
        return removed

    def spared(self, table: Places) -> list[int]:
        """The rows of a table that are neither removed nor given anew."""
        anew: dict[str, list[Any]] = {}
        for text, point in zip(self.added.texts, self.added.xyz.tolist(), strict=True):
            anew.setdefault(text, []).append(point)

        def goes(row: int, text: str) -> bool:
            points = self.removed.get(_digest(text)) if self.removed else None
            near = (*(points or ()), *anew.get(text, ()))
            return points == [] or any(math.dist(p, table.xyz[row]) < SAME_PLACE_M for p in near)

        return [row for row, text in enumerate(table.texts) if not goes(row, text)]

    def applied_to(self, table: Places) -> AddressBook:
        """The book of a table, with these edits."""
        from hagm_sdk.book.building import book_of  # It would slow every cold start.

        places = table.take(self.spared(table)) + self.added if self else table
        return book_of(places, len(self.added), self.seal)

    @cached_property
    def _fields(self) -> dict[str, Any]:
        added = {"shown": self.added.shown, "xyz": self.added.xyz.round(3).tolist()}
        return added | {"kept": self.added.kept, "removed": self.removed}

    @property
    def seal(self) -> str:
        """What a book records of the edits that it has had."""
        return sealed.seal_of(self._fields) if self else ""

    def write(self, folder: Path) -> None:
        """Record them in a model folder."""
        if self:
            sealed.write_json(folder / EDITS, FORMAT_VERSION, self._fields)
        else:
            (folder / EDITS).unlink(missing_ok=True)

    @classmethod
    def read(cls, folder: Path, fold: Folding) -> "Edits":
        """The edits of a model folder of any format, even if the rest of it is damaged."""
        if not (folder / EDITS).exists():
            return _from_format_2(folder, fold)[1] if (folder / OLD_BOOK).exists() else cls()
        _, fields = sealed.read_json(folder / EDITS, FORMAT_VERSION, 0, LOST_EDITS)
        shown, xyz = fields["shown"], np.reshape(fields["xyz"], (-1, 3))
        return cls(
            Places(normalize_batch(shown, fold), shown, xyz, fields["kept"]), fields["removed"]
        )


def _from_format_2(folder: Path, fold: Folding) -> tuple[Places, Edits]:
    """The table and the edits of an old book, less the personal details that it let through."""
    from hagm_sdk.book.cleaning import clean_again  # It would slow every cold start.

    old = book_of_2(folder)
    xyz = to_xyz(np.divide(old["lat_e7"], 1e7), np.divide(old["lon_e7"], 1e7)).reshape(-1, 3)
    stored = Places(old["texts"], old["shown"], xyz)
    table, _ = clean_again(stored.take(sorted(set(range(len(xyz))) - set(old["added"]))), fold)
    added, _ = clean_again(stored.take(old["added"]), fold, table)
    return table, Edits(added, {digest: [] for digest in old["removed"]})


def has_book(folder: ModelFolder) -> bool:
    """Whether a model was exported with an address book, or has had one added since."""
    return folder.manifest.address_book or any((folder.path / n).exists() for n in (BOOK, OLD_BOOK))


def open_book(folder: ModelFolder) -> AddressBook | None:
    """The book of a model folder, if it has one. That of an old format is built in memory."""
    if folder.version < FORMAT_VERSION:
        if not has_book(folder):
            return None
        table, edits = _from_format_2(folder.path, folder.folding)
        return edits.applied_to(table)
    edits = Edits.read(folder.path, folder.folding)
    if not has_book(folder):
        return edits.applied_to(Places()) if edits.added else None
    columns = sealed.map_arrays(folder.path / BOOK, COPY_AGAIN)
    patch = _patch_path(folder.path, edits)
    try:
        patched = sealed.map_arrays(patch, COPY_AGAIN)
    except FolderError:
        if patch.exists():
            raise
        patched = {}
    if Edits.read(folder.path, folder.folding).seal != edits.seal:  # They changed meanwhile.
        return open_book(folder)
    book = AddressBook(columns | {name + PATCH: column for name, column in patched.items()}, True)
    unexplained = not patched and (
        len(book.gone_rows) or (not edits and any(folder.path.glob(PATCHES)))
    )
    if book.edits_seal == edits.seal and not unexplained:
        return book
    if not edits:
        raise FolderError(f"{folder.path / EDITS} is missing. {COPY_AGAIN}")
    return edits.applied_to(book.table(folder.folding))


def write_book(folder: Path, book: AddressBook) -> None:
    """Write or replace the book of a model folder."""
    sealed.write_arrays(folder / BOOK, book.columns)


def _patch_path(folder: Path, edits: Edits) -> Path:
    return folder / PATCHES.replace("*", edits.seal[:16])


def write_edits(folder: Path, edits: Edits, change: AddressBook | Columns) -> None:
    """Record new edits with the whole book that they make, or with its patch."""
    patch = None
    if isinstance(change, AddressBook):
        _patch_path(folder, edits).unlink(missing_ok=True)  # A kill may have left it.
        edits.write(folder)
        write_book(folder, change)
    else:
        sealed.write_arrays(patch := _patch_path(folder, edits), change)
        edits.write(folder)
    for path in set(folder.glob(PATCHES)) - {patch}:
        path.unlink()
