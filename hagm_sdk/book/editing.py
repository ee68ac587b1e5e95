"""Adding addresses to a model's book and removing them, without training."""

import logging
import math
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from filelock import FileLock

from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.building import book_of
from hagm_sdk.book.cleaning import Report, clean
from hagm_sdk.book.columns import Columns as BookColumns
from hagm_sdk.book.grouping import SAME_STREET_M
from hagm_sdk.book.identity import cleaned_into, nearest_place, replaced_rows
from hagm_sdk.book.patching import erased, patch_of, rows_about
from hagm_sdk.book.places import SAME_PLACE_M, Places, normalized
from hagm_sdk.book.privacy import Names
from hagm_sdk.book.reader import Reader
from hagm_sdk.book.store import Edits, open_book, write_edits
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
from hagm_sdk.geometry.sphere import Floats, is_located, length, to_xyz
from hagm_sdk.tables import Columns, Rows, read_places, read_texts

log = logging.getLogger(__name__)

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
        if patch and not added and len(patch["gone_rows"]) > len(book.columns["gone_rows"]):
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
        usable, lat, lon = is_located(rows.lat, rows.lon), rows.lat.copy(), rows.lon.copy()
        lat[usable], lon[usable] = convert(lat[usable], lon[usable], rows.crs, stated(own))
        return replace(rows, lat=lat, lon=lon)


@contextmanager
def _editing(model: str | Path) -> Iterator[_Editor]:
    path = ModelFolder.open(model).path
    if path.parent == BUILT_IN.resolve():
        raise FolderError(f"{model} is built in. Copy {path} elsewhere, and change the copy")
    with book_lock(path):
        yield _Editor(ModelFolder.open(path))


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
        replaced, parts = replaced_rows(both, stored), both.addresses.take(slice(stored, None))
        gone = set(chain.from_iterable(replaced))
        editor.save(gone, _with_kept_values(added, editor.places, replaced).knowing(parts))
    return report, len(gone)


def _with_kept_values(added: Places, stored: Places, replaced: list[list[int]]) -> Places:
    """A corrected address holds on to the kept values that the correction does not give."""
    kept = dict(added.kept)
    for name, column in stored.kept.items():
        given = kept.get(name, [""] * len(added))
        kept[name] = [
            value or max((column[row] for row in rows), default="")
            for value, rows in zip(given, replaced, strict=True)
        ]
    return replace(added, kept=kept)


def remove_addresses(
    table: str | Path, model: str | Path, columns: Columns = Columns(), crs: str | None = None
) -> int:
    """Take a table's addresses out of the book, and return how many of them it held.

    An address that the book has at several places needs coordinates, to say which goes.
    """
    with _editing(model) as editor:
        try:
            located = editor.in_own_system(read_places(Path(table), columns, crs), crs)
            written, xyz = located.texts, to_xyz(located.lat, located.lon)
            xyz[~is_located(located.lat, located.lon)] = np.nan
        except TableError:
            written = read_texts(Path(table), columns)
            xyz = np.full((len(written), 3), np.nan)
        texts = normalized(written, editor.folder.folding)
        editor.look_at(texts, xyz)
        found = list(map(_Finder(editor).rows, texts, xyz))
        if gone := set(chain.from_iterable(found)):
            editor.save(gone, Places())
    if missed := [text for text, rows in zip(written, found, strict=True) if text and not rows]:
        log.warning("Not in the book: %s of the rows, such as %r", f"{len(missed):,}", missed[0])
    return len(gone)


class _Finder:
    """Finds what a removal names among an editor's `places`. A point that is not given is NaN."""

    def __init__(self, editor: _Editor) -> None:
        self._editor, self._places, self._reader = editor, editor.places, Reader(editor.book)
        self._by_text = defaultdict(list)
        for row, text in enumerate(editor.places.texts):
            self._by_text[text].append(row)

    def rows(self, text: str, point: Floats) -> list[int]:
        """The rows of a normalized text, at one place."""
        rows = self._by_text.get(text) or (self._in_other_words(text, point) if text else [])
        if not rows or np.ptp(self._places.xyz[rows], axis=0).max() <= SAME_PLACE_M:
            return rows
        if not length(self._places.xyz[rows] - point).min() < SAME_STREET_M:
            raise TableError(
                f"The book has {text!r} at {len(rows)} places, so nothing was removed. "
                "Give that row the coordinates of the one to remove, or a row for each"
            )
        return nearest_place(self._places, rows, point)

    def _in_other_words(self, text: str, point: Floats) -> list[int]:
        editor, places, read = self._editor, self._places, self._reader.read(text)
        rows = editor.among_places(read.named_rows())
        if np.isnan(point).any():
            named = [p for p in read.localities if p.area >= 0 and not p.used & read.street_words]
            areas = [editor.book.area_names[place.area] for place in named]
            return [row for row in rows if all(name in places.texts[row] for name in areas)]
        rows = [row for row in rows if math.dist(places.xyz[row], point) < SAME_PLACE_M]
        return rows or cleaned_into(places, text, point)
