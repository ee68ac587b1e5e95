"""From a table to the places of a run, and the part of them that the network needs."""

import hashlib
import logging
import random
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hagm_sdk.book.cleaning import clean
from hagm_sdk.book.coding import coded
from hagm_sdk.book.places import Places
from hagm_sdk.book.spelling import folding_for
from hagm_sdk.errors import TableError
from hagm_sdk.geometry.sphere import to_xyz
from hagm_sdk.progress import chunks
from hagm_sdk.tables import Columns, read_places
from hagm_sdk.text.characters import Folding
from hagm_train.data.sample import studied
from hagm_train.data.strays import without_strays
from hagm_train.loop.workspace import check_resumable
from hagm_train.run import PLACES, write_places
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


def held_out_rows(texts: list[str], seed: int) -> np.ndarray:
    """Which places validate. All places of one text fall on the same side."""
    codes, distinct = coded(texts)
    count = min(len(distinct) // 10, max(600, len(distinct) // 40), 2000)
    return np.isin(codes, random.Random(seed).sample(range(len(distinct)), max(1, count)))


def _digest(places: Places) -> str:
    digest = hashlib.sha256()
    for at, texts in enumerate(chunks(places.texts, "Hashing")):
        digest.update(b"\n" * bool(at) + "\n".join(texts).encode())
    digest.update(places.xyz.tobytes())
    return digest.hexdigest()


def prepare(
    table: Path, columns: Columns, crs: str | None, settings: Settings, folder: Path
) -> Prepared:
    """Read and clean a table, and write its places into a run's folder."""
    rows = read_places(table, columns, crs)
    fold, crs = folding_for(rows.texts, to_xyz(rows.lat, rows.lon)), rows.crs
    places, report = clean(rows, fold, settings.names)
    del rows
    if len(set(places.texts)) < FEWEST_PLACES:
        raise TableError(f"training needs {FEWEST_PLACES} distinct addresses or more. {report}")
    places = without_strays(places, report)
    log.info("%s", report)
    check_resumable(folder, settings, digest := _digest(places))
    held_out = held_out_rows(places.texts, settings.seed)
    write_places(folder / PLACES, places, held_out)
    learnt = studied(places, np.flatnonzero(~held_out), settings.seed)
    return Prepared(
        learnt, places.take(np.flatnonzero(held_out)), fold, crs, report.to_json(), digest
    )
