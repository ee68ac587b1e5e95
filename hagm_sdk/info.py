"""When a model was built and edited, from how many rows, and where it covers."""

from dataclasses import dataclass
from datetime import UTC, datetime

from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.folder.files import EDITS, OLD_BOOK
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.geometry.sphere import bounding_box


@dataclass(frozen=True)
class Info:
    """What a folder does not record is None. Times are in ISO 8601."""

    built: str | None
    edited: str | None
    """When its edits were last written, by the file's date; None if it has none."""
    rows: int | None
    """The distinct places that it was trained on."""
    addresses: int
    """Those in its address book now."""
    added: int
    """Of these, the ones that `add` put in."""
    bounds: list[float] | None
    """South, west, north and east, in the system `crs`."""
    crs: str | None
    credit: str


def describe(folder: ModelFolder, book: AddressBook | None) -> Info:
    """The facts of a model folder and its opened book."""
    manifest, edited = folder.manifest, None
    addresses, from_table = (
        (book.size, book.first_added - int((book.gone_rows < book.first_added).sum()))
        if book
        else (0, 0)
    )
    if book and book.edits_seal:
        record = next(path for name in (EDITS, OLD_BOOK) if (path := folder.path / name).exists())
        edited = datetime.fromtimestamp(record.stat().st_mtime, UTC).isoformat(timespec="seconds")
    rows, bounds = manifest.rows, manifest.bounds
    if book and addresses and manifest.address_book:
        rows, bounds = rows or from_table, bounding_box(book.points.take(book.outermost()))
    added = addresses - from_table
    return Info(
        manifest.built, edited, rows, addresses, added, bounds, manifest.crs, manifest.credit
    )
