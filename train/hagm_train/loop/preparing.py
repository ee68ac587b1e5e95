"""From a table to the places of a run, and the part of them that the network needs."""

import hashlib
import logging
import random
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hagm_sdk.book.cleaning import clean
from hagm_sdk.book.coding import coded
from hagm_sdk.book.places import Places
from hagm_sdk.book.spelling import folding_for
from hagm_sdk.book.structure import Addresses
from hagm_sdk.book.structure.cuts import cut_of, with_cut
from hagm_sdk.errors import TableError
from hagm_sdk.folder.files import FOLDING
from hagm_sdk.folder.manifest import read_folding, write_folding
from hagm_sdk.geometry.sphere import to_xyz
from hagm_sdk.progress import chunks, tracked
from hagm_sdk.tables import Columns, Rows, read_places
from hagm_sdk.text.characters import Folding
from hagm_train.data.sample import studied
from hagm_train.data.strays import without_strays
from hagm_train.loop.workspace import STUDIED, is_resumed
from hagm_train.run import PLACES, Description, write_places
from hagm_train.settings import Settings

log = logging.getLogger(__name__)

FEWEST_PLACES = 20


class Prepared(NamedTuple):
    """What training keeps in memory of a table."""

    learnt: Places
    held_out: Places
    fold: Folding
    crs: str | None
    cleaning: dict[str, Any]
    digest: str

    def write(self, folder: Path) -> None:
        """Save the places with their parts, which take minutes to learn from a large table."""
        places, addresses = self.learnt + self.held_out, self.learnt.addresses
        addresses += self.held_out.addresses
        columns = {
            "text": places.texts,
            "cut": np.array(list(map(cut_of, addresses.shapes)), object)[addresses.codes],
            "suffix": addresses.each(lambda shape: shape.suffix, object),
            "held_out": np.arange(len(places)) >= len(self.learnt),
        }
        axes = dict(zip("xyz", places.xyz.T, strict=True))
        pq.write_table(pa.table(columns | axes), folder / STUDIED)

    @classmethod
    def read(cls, folder: Path) -> "Prepared":
        """Those of an unfinished training."""
        table, begun = pq.read_table(folder / STUDIED), Description.read(folder)
        texts, cuts, suffixes = (table[name].to_pylist() for name in ("text", "cut", "suffix"))
        addresses = Addresses.of(map(with_cut, tracked(texts, "Resuming"), cuts, suffixes))
        xyz = np.column_stack([table[axis].to_numpy() for axis in "xyz"])
        places = Places(texts, texts, xyz).knowing(addresses)
        held_out = table["held_out"].to_numpy()
        learnt, held_out = (places.take(np.flatnonzero(rows)) for rows in (~held_out, held_out))
        fold = read_folding(folder / FOLDING)
        return cls(learnt, held_out, fold, begun.crs, begun.cleaning, begun.table_digest)


def held_out_rows(texts: list[str], seed: int) -> np.ndarray:
    """Which places validate. All places of one text fall on the same side."""
    codes, distinct = coded(texts)
    count = min(len(distinct) // 10, max(600, len(distinct) // 40), 2000)
    return np.isin(codes, random.Random(seed).sample(range(len(distinct)), max(1, count)))


def _digest(rows: Rows) -> str:
    digest = hashlib.sha256(repr((rows.crs, list(rows.kept))).encode())
    for column in (rows.texts, *rows.kept.values()):
        for texts in chunks(column, "Hashing"):
            digest.update("\0".join([*texts, ""]).encode(errors="replace"))
    digest.update(rows.lat.tobytes() + rows.lon.tobytes())
    return digest.hexdigest()


def prepare(
    table: Path, columns: Columns, crs: str | None, settings: Settings, folder: Path
) -> Prepared:
    """Read and clean a table, and write its places into a run's folder, unless they are there."""
    rows = read_places(table, columns, crs)
    if is_resumed(folder, settings, digest := _digest(rows)):
        return Prepared.read(folder)
    fold, crs = folding_for(rows.texts, to_xyz(rows.lat, rows.lon)), rows.crs
    places, report = clean(rows, fold, settings.names)
    del rows
    if len(set(places.texts)) < FEWEST_PLACES:
        raise TableError(f"training needs {FEWEST_PLACES} distinct addresses or more. {report}")
    places = without_strays(places, report)
    log.info("%s", report)
    held_out = held_out_rows(places.texts, settings.seed)
    write_places(folder / PLACES, places, held_out)
    write_folding(folder / FOLDING, fold)
    learnt = studied(places, np.flatnonzero(~held_out), settings.seed)
    prepared = Prepared(
        learnt, places.take(np.flatnonzero(held_out)), fold, crs, report.to_json(), digest
    )
    prepared.write(folder)
    return prepared
