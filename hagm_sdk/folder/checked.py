"""Remembering which large files were found sound, so that not every start has to read them."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_LARGE_BYTES = 32 << 20
"""A smaller file is read in milliseconds."""
_TRUSTED_S = 24 * 3600
"""A failing disk changes no date, so a file is read again after this long."""
_SETTLED_S = 2.0
"""A file that changed more lately than this could change again under the same date."""


def cache_root() -> Path:
    """The folder for what may be deleted at any time."""
    from platformdirs import user_cache_path  # It would slow every cold start.

    return Path(os.environ.get("HAGM_CACHE_DIR") or user_cache_path("hagm-sdk", appauthor=False))


def is_sound(status: os.stat_result, checksum: str, check: Callable[[], bool]) -> bool:
    """The outcome of `check`, unless it has lately passed for this very file, unchanged.

    Any write moves a file's change time, which no program can set back. Windows has no such time.
    """
    if status.st_size < _LARGE_BYTES or os.name == "nt":
        return check()
    facts = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    folder, now = cache_root() / "checked", time.time()
    note = folder / hashlib.sha256(repr((facts, checksum)).encode()).hexdigest()[:32]
    with suppress(OSError):
        if 0 <= now - note.stat().st_mtime < _TRUSTED_S:
            return True
    if not check():
        return False
    with suppress(OSError):  # With no cache to write to, every start checks.
        if now - status.st_ctime > _SETTLED_S:
            folder.mkdir(parents=True, exist_ok=True)
            note.touch()
        for old in folder.iterdir():
            if now - old.stat().st_mtime > _TRUSTED_S:
                old.unlink()
    return True
