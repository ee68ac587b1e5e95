"""Assembling a model folder."""

import logging
import shutil
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from hagm_export.calibration import calibrate
from hagm_export.graphs import write_graphs
from hagm_export.slimming import slimmed
from hagm_sdk.book.cleaning import clean_again
from hagm_sdk.book.editing import book_lock
from hagm_sdk.book.places import Places
from hagm_sdk.book.store import Edits, write_book
from hagm_sdk.errors import FolderError
from hagm_sdk.folder import files
from hagm_sdk.folder.atomic import check_vacant, writing_folder
from hagm_sdk.folder.manifest import Manifest, ModelFolder, write_description
from hagm_sdk.folder.sealed import checksum
from hagm_sdk.geometry.sphere import bounding_box
from hagm_sdk.network.backends.onnx_runtime import WEIGHTS
from hagm_sdk.network.backends.probes import PROBES
from hagm_sdk.progress import long_job
from hagm_train import Run

log = logging.getLogger(__name__)

_MODEL_FILES = (
    "*.onnx",
    WEIGHTS,
    PROBES,
    files.TOKENIZER,
    files.FOLDING,
    files.BOOK,
    files.PATCHES,
    files.EDITS,
    files.OLD_BOOK,
)


def _edits_to_keep(out: Path, run: Run, address_book: bool) -> Edits:
    """What `hagm-sdk add` has done to the model that is about to be replaced."""
    edits = Edits.read(out, run.folding)
    if edits.added and not address_book:
        raise FolderError(
            f"{len(edits.added):,} addresses were added to {out}, and would be lost without "
            "an address book. Export to another folder"
        )
    return edits


def _table_of(run: Run, edits: Edits) -> Places:
    """A removal may name a row of an old run as it was stored, before it was cleaned again."""
    if run.places is run.stored:
        return run.places
    if run.places.texts != run.stored.texts:
        log.warning(
            "%s was trained by a release that could let personal details through. The address book "
            "leaves them out, but the vocabulary may hold some: train again to be rid of them",
            run.path,
        )
    spared = Edits(removed=edits.removed).spared(run.stored)
    if len(spared) == len(run.stored):
        return run.places
    return clean_again(run.stored.take(spared), run.folding)[0]


def export(
    run: str | Path,
    out: str | Path,
    *,
    int8: bool = False,
    address_book: bool = True,
    credit: str = "",
    overwrite: bool = False,
    progress: bool = False,
) -> ModelFolder:
    """Write the model folder `out` from a run folder, unless its graphs disagree with PyTorch."""
    out = Path(out)
    check_vacant(out, files.MANIFEST, overwrite, _MODEL_FILES)
    trained = Run.open(run)
    _edits_to_keep(out, trained, address_book)
    trained = slimmed(trained)  # This refuses a baseline.
    description, model = trained.description, trained.model
    with long_job(progress), ExitStack() as until_published, writing_folder(out) as folder:
        cpu_precision = write_graphs(trained, folder, int8)
        shutil.copyfile(trained.path / files.TOKENIZER, folder / files.TOKENIZER)
        manifest = Manifest(
            grid=model.grid,
            window=description.window,
            pad_id=description.pad_id,
            beam_width=description.beam_width,
            crs=description.crs,
            cpu_precision=cpu_precision,
            built=datetime.now(UTC).isoformat(timespec="seconds"),
            rows=len(trained.places),
            bounds=bounding_box(trained.places.xyz),
            checksums={path.name: checksum(path) for path in sorted(folder.iterdir())},
        )
        calibration = calibrate(trained, ModelFolder(folder, manifest), address_book)
        manifest = replace(
            manifest, calibration=calibration.to_json(), address_book=address_book, credit=credit
        )
        write_description(folder, manifest, trained.folding)
        edits = Edits()
        if out.exists():  # Addresses may have been added meanwhile, and none must be from now on.
            until_published.enter_context(book_lock(out))
            edits = _edits_to_keep(out, trained, address_book)
        if edits:
            edits.write(folder)
            log.info("Keeping the addresses that were added to or removed from %s", out)
        if address_book:
            book = edits.applied_to(_table_of(trained, edits))
            write_book(folder, book)
            log.info(
                "%s holds %s addresses with their points, for anyone to read who has the model. "
                "--no-address-book leaves it out",
                out / files.BOOK,
                f"{book.size:,}",
            )
    return ModelFolder.open(out)
