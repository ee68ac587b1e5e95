"""`OUT.partial`, where a training lives until it is whole."""

import errno
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path

from hagm_sdk.errors import FolderError
from hagm_sdk.folder.atomic import check_vacant, discard, writing_folder
from hagm_sdk.folder.scratch import LOCK, claimed
from hagm_train.loop.fit import CHECKPOINT
from hagm_train.run import DESCRIPTION, FILES, Description
from hagm_train.settings import Settings

STUDIED = "studied.parquet"
"""The rows that the network learns from, for a resumed training."""

_MARKER = "unfinished"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def workspace(out: Path, resume: bool, overwrite: bool) -> Iterator[Path]:
    """Yield the folder to train in, and make `out` of it if the block ends well.

    If it does not, the folder stays for as long as it holds a checkpoint to resume from.
    """
    out = out.resolve()
    folder = out.with_name(out.name + ".partial")
    check_vacant(out, DESCRIPTION, overwrite, (*FILES, CHECKPOINT, _MARKER))
    check_vacant(folder, _MARKER, overwrite=True)
    with _naming_a_full_disk(folder), _occupied(folder):
        if not resume:
            _start_afresh(folder, overwrite)
        yield folder
        # A copy, so that the checkpoint stays where `resume` finds it until the run is in place.
        unwanted = shutil.ignore_patterns(".*", CHECKPOINT, STUDIED, _MARKER, LOCK)
        with writing_folder(out) as run:
            shutil.copytree(folder, run, ignore=unwanted, dirs_exist_ok=True)
        (folder / CHECKPOINT).unlink(missing_ok=True)


@contextmanager
def _occupied(folder: Path) -> Iterator[None]:
    """Keep other trainings out of the folder, and in the end delete it unless it can resume."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    with ExitStack() as held:
        try:
            held.enter_context(claimed(folder))
        except TimeoutError:
            raise FolderError(f"Another training is at work in {folder}") from None
        try:
            yield
        finally:
            held.close()  # Windows moves no folder that holds an open file.
            if not (folder / CHECKPOINT).exists():
                discard(folder)


def _start_afresh(folder: Path, overwrite: bool) -> None:
    if (folder / CHECKPOINT).exists() and not overwrite:
        raise FolderError(
            f"{folder} holds an unfinished training. Pass --resume to go on with it, "
            "or --overwrite to start again"
        )
    (folder / CHECKPOINT).unlink(missing_ok=True)  # First, as it is of no use without the rest.
    for file in folder.iterdir():
        if file.is_file() and file.name not in (_MARKER, LOCK):
            file.unlink()


@contextmanager
def _naming_a_full_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Arrow and `copytree` quote the number, and so do the libraries that are written in Rust.
        quoted = re.search(r"(?i)(?:errno|os error) (\d+)", str(error))
        if not quoted or (number := int(quoted[1])) not in _NO_ROOM:
            raise
        raise FolderError(
            f"Cannot write to {folder}: {os.strerror(number)}. "
            "Make room, and run the same command with --resume"
        ) from error


def is_resumed(folder: Path, settings: Settings, table_digest: str) -> bool:
    """Whether there is a checkpoint to go on from. One of some other training is refused."""
    if not (folder / CHECKPOINT).exists():
        return False
    if not (folder / STUDIED).exists():
        raise FolderError(f"{folder} was begun by an earlier release. Start again with --overwrite")
    begun = Description.read(folder)
    if begun.table_digest != table_digest:
        raise FolderError(f"{folder} was begun on another table, or other columns of it")
    if asdict(Settings()) | begun.settings != asdict(settings):
        raise FolderError(f"{folder} was begun with other settings: {json.dumps(begun.settings)}")
    return True
