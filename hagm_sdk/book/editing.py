"""Adding addresses to a model's book and removing them, without training."""

import math
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from filelock import FileLock

from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.building import book_of
from hagm_sdk.book.cleaning import Report, clean
from hagm_sdk.book.columns import Columns as BookColumns
from hagm_sdk.book.grouping import SAME_STREET_M, places_agree
from hagm_sdk.book.patching import erased, patch_of, rows_about
from hagm_sdk.book.places import SAME_PLACE_M, Places, normalized
from hagm_sdk.book.privacy import Names
from hagm_sdk.book.reader import Reader
from hagm_sdk.book.store import Edits, open_book, write_edits
from hagm_sdk.book.structure import Address, Role
from hagm_sdk.crs import convert, stated
from hagm_sdk.errors import FolderError, TableError
from hagm_sdk.folder import sealed
from hagm_sdk.folder.atomic import writing_folder
from hagm_sdk.folder.files import BOOK, MANIFEST, OLD_BOOK
from hagm_sdk.folder.manifest import (
    BUILT_IN,
    COPY_AGAIN,
    FORMAT_VERSION,
    ModelFolder,
    write_description,
)
from hagm_sdk.geometry.sphere import Floats, length, to_xyz
from hagm_sdk.tables import Columns, Rows, read_places, read_texts
from hagm_sdk.text.normalize import normalize_batch

_PATCHED_ROWS = 5_000
"""A smaller book is learnt and built anew at each edit."""
_ERASED_IN_PLACE_ROWS = 200_000
"""A smaller one is built anew at each removal, which leaves no trace even in its indexes."""


def book_lock(model: Path) -> FileLock:
    """Held by whoever rewrites a model's book. It lies beside the folder, which export replaces."""
    return FileLock(model.resolve().with_name(f".{model.resolve().name}.lock"))


class _Editor:
    """A model's book as it stands, and the way to change it."""

    def __init__(self, folder: ModelFolder) -> None:
        self.folder, self._fold = folder, folder.folding
        self._edits = Edits.read(folder.path, self._fold)
        self.book = open_book(folder) or book_of(Places())
        self._large = self.book.on_disk and self.book.size >= _PATCHED_ROWS
        self._rows = np.empty(0, np.int64)
        self.places = Places()
        """The rows that the change bears on. A small book gives them all."""

    def look_at(self, texts: list[str], xyz: Floats) -> None:
        """Set `places`, for a change to some normalized texts or at some points."""
        self._rows = rows_about(self.book, texts, xyz) if self._large else self.book.rows()
        self.places = self.book.places(self._rows, self._fold)

    def among_places(self, rows: list[int]) -> list[int]:
        """Where some rows of the book are in `places`."""
        return self._rows.searchsorted(rows).tolist()

    def save(self, gone: set[int], added: Places) -> None:
        """Take some of `places` out of the book, and put others in."""
        book, path, rows = self.book, self.folder.path, self._rows[sorted(gone)]
        own = np.setdiff1d(np.arange(book.first_added, len(book.points)), book.gone_rows)
        spared = self._edits.added.take(np.flatnonzero(~np.isin(own, rows)))
        edits = Edits(spared + added, self._edits.removing(self.places, gone))
        patch = None
        if self._large and (added or book.size >= _ERASED_IN_PLACE_ROWS):
            patch = patch_of(book, rows, added, self._fold, edits.seal)
        change = patch or edits.applied_to(book.table(self._fold))
        if self.folder.version < FORMAT_VERSION:
            self._upgrade(edits, change)
            return
        write_edits(path, edits, change)
        if patch and not added:
            columns = sealed.map_arrays(path / BOOK, COPY_AGAIN, writable=True)
            sealed.write_arrays(path / BOOK, erased(columns, patch, self._fold))

    def _upgrade(self, edits: Edits, change: AddressBook | BookColumns) -> None:
        with writing_folder(self.folder.path) as new:
            dropped = shutil.ignore_patterns(MANIFEST, OLD_BOOK, ".*.partial")
            shutil.copytree(self.folder.path, new, ignore=dropped, dirs_exist_ok=True)
            write_description(new, self.folder.manifest, self.folder.folding)
            write_edits(new, edits, change)

    def in_own_system(self, rows: Rows, crs: str | None) -> Rows:
        """Without `crs`, a table from mainland China is taken to be in the model's own system."""
        own = self.folder.manifest.crs
        if not (rows.crs and (crs or own)):
            return rows
        usable = (
            (np.abs(rows.lat) <= 90)
            & (np.abs(rows.lon) <= 180)
            & ((rows.lat != 0) | (rows.lon != 0))
        )
        lat, lon = rows.lat.copy(), rows.lon.copy()
        lat[usable], lon[usable] = convert(lat[usable], lon[usable], rows.crs, stated(own))
        return replace(rows, lat=lat, lon=lon)


@contextmanager
def _editing(model: str | Path) -> Iterator[_Editor]:
    path = ModelFolder.open(model).path
    if path.parent == BUILT_IN.resolve():
        raise FolderError(f"{model} is built in. Copy {path} elsewhere, and change the copy")
    with book_lock(path):
        yield _Editor(ModelFolder.open(path))


def _same_door(named: Address, stored: Address, apart_m: float) -> bool:
    """Whether two wordings of one street and number are one door."""
    both_name_a_town = bool(named.texts(Role.AREA) and stored.texts(Role.AREA))
    return apart_m < SAME_PLACE_M or (
        places_agree(named, stored) and (apart_m < SAME_STREET_M or both_name_a_town)
    )


def _nearest_place(places: Places, rows: list[int], point: np.ndarray) -> list[int]:
    """Of some rows, the one nearest to a point, and those that lie with it."""
    xyz = places.xyz[rows]
    together = length(xyz - xyz[length(xyz - point).argmin()]) < SAME_PLACE_M
    return np.array(rows)[together].tolist()


def _replaced_rows(both: Places, stored: int) -> set[int]:
    """Of the first rows, which are `stored`, those that the others give anew, in any words."""
    by_key = defaultdict(list)
    addresses, texts, xyz = both.addresses, both.texts, both.xyz
    for row, address in enumerate(islice(addresses, stored)):
        by_key[texts[row] if address.described else address[1:]].append(row)
    gone: set[int] = set()
    for new in range(stored, len(both)):
        named = addresses[new]
        same = [
            row
            for row in by_key[texts[new] if named.described else named[1:]]
            if texts[row] == texts[new]
            or _same_door(named, addresses[row], math.dist(xyz[row], xyz[new]))
        ]
        gone.update(_nearest_place(both, same, xyz[new]) if same else ())
    return gone


def add_addresses(
    table: str | Path,
    model: str | Path,
    columns: Columns = Columns(),
    crs: str | None = None,
    *,
    names: Names = "auto",
) -> tuple[Report, int]:
    """Make a table's addresses findable. One that the book already has gets its new point.

    Returns what became of the table's rows, and how many stored addresses they replaced.
    """
    with _editing(model) as editor:
        rows = editor.in_own_system(read_places(Path(table), columns, crs), crs)
        editor.look_at(normalized(rows.texts, editor.folder.folding), to_xyz(rows.lat, rows.lon))
        added, report = clean(rows, editor.folder.folding, names, editor.places)
        if not added:
            raise TableError(f"{table} has no address to add. {report}")
        editor.look_at(added.texts, added.xyz)
        both, stored = editor.places + added, len(editor.places)
        gone, parts = _replaced_rows(both, stored), both.addresses.take(slice(stored, None))
        editor.save(gone, _with_kept_values(added, editor.places, gone).knowing(parts))
    return report, len(gone)


def _with_kept_values(added: Places, stored: Places, replaced: set[int]) -> Places:
    """A corrected address holds on to the kept columns that the correction does not give."""
    rows = {stored.texts[row]: row for row in replaced}
    inherited = {
        name: [column[rows[text]] if text in rows else "" for text in added.texts]
        for name, column in stored.kept.items()
    }
    return replace(added, kept=inherited | added.kept)


def remove_addresses(
    table: str | Path, model: str | Path, columns: Columns = Columns(), crs: str | None = None
) -> int:
    """Take a table's addresses out of the book, and return how many of them it held.

    An address that the book has at several places needs coordinates, to say which goes.
    """
    with _editing(model) as editor:
        texts = normalized(read_texts(Path(table), columns), editor.folder.folding)
        editor.look_at(texts, np.empty((0, 3)))
        places, reader, by_text = editor.places, Reader(editor.book), defaultdict(list)
        for row, text in enumerate(places.texts):
            by_text[text].append(row)
        gone, unclear = set(), {}
        for text in texts:
            rows = by_text.get(text) or editor.among_places(
                reader.read(text).named_rows() if text else []
            )
            if rows and np.ptp(places.xyz[rows], axis=0).max() > SAME_PLACE_M:
                unclear[text] = rows
            else:
                gone.update(rows)
        if unclear:
            gone.update(_by_coordinates(editor, unclear, Path(table), columns, crs))
        if gone:
            editor.save(gone, Places())
    return len(gone)


def _by_coordinates(
    editor: _Editor, unclear: dict[str, list[int]], table: Path, columns: Columns, crs: str | None
) -> Iterator[int]:
    def refusal(text: str) -> TableError:
        return TableError(
            f"The book has {text!r} at {len(unclear[text])} places, so nothing was removed. "
            "Give that row the coordinates of the one to remove, or a row for each"
        )

    try:
        rows = editor.in_own_system(read_places(table, columns, crs), crs)
    except TableError as error:
        raise refusal(next(iter(unclear))) from error
    texts = normalize_batch(rows.texts, editor.folder.folding)
    for text, point in zip(texts, to_xyz(rows.lat, rows.lon), strict=True):
        if text in unclear:
            if not length(editor.places.xyz[unclear[text]] - point).min() < SAME_STREET_M:
                raise refusal(text)
            yield from _nearest_place(editor.places, unclear[text], point)
