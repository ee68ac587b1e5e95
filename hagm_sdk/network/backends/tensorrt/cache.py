"""Engines and timings, kept in the user's cache folder from one process to the next."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from hagm_sdk.folder.atomic import writing_file
from hagm_sdk.folder.checked import cache_root
from hagm_sdk.network.backends.tensorrt.libraries import log

_SEAL_BYTES = 32
_UNUSED_S = 90 * 24 * 3600
"""An engine holds its model's weights, so it should not outlast the model for ever."""


def cache_folder() -> Path:
    """Where engines are kept."""
    return cache_root() / "tensorrt"


@contextmanager
def building() -> Iterator[None]:
    """One build at a time: TensorRT chooses kernels by timing them, and a rival would skew that."""
    with ExitStack() as stack:
        try:
            # An engine is executable code, so nobody else may plant one.
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(cache_folder() / "build.lock"))
        except (OSError, NotImplementedError) as error:  # Some file systems have no locks.
            log.debug("Building without a lock: %s", error)
        yield


def evict() -> None:
    """Delete what no process has loaded for a long time."""
    with suppress(OSError):
        for path in [*cache_folder().glob("*.engine"), *cache_folder().glob("*.timings")]:
            if time.time() - path.stat().st_mtime > _UNUSED_S:
                path.unlink()


class Entry:
    """A file that is named after everything on which its contents depend."""

    def __init__(self, kind: str, *depends_on: object) -> None:
        key = hashlib.sha256(json.dumps(depends_on).encode()).hexdigest()[:32]
        self.path = cache_folder() / f"{key}.{kind}"

    def read(self) -> memoryview | None:
        """The contents, unless the file is missing or damaged."""
        try:
            stored = memoryview(self.path.read_bytes())
        except OSError:
            return None
        if stored[:_SEAL_BYTES] != self._seal(stored[_SEAL_BYTES:]):
            log.warning("%s is damaged, and will be rebuilt", self.path)
            return None
        with suppress(OSError):
            os.utime(self.path)  # It is in use.
        return stored[_SEAL_BYTES:]

    def write(self, contents: memoryview) -> None:
        """Store the contents, whole or not at all. A cache that is read-only only costs time."""
        try:
            with writing_file(self.path) as scratch, scratch.open("wb") as file:
                file.writelines([self._seal(contents), contents])
        except OSError as error:
            log.warning("Cannot keep %s (%s). Set HAGM_CACHE_DIR", self.path, error.strerror)

    def _seal(self, contents: memoryview) -> bytes:
        digest = hashlib.sha256(self.path.name.encode())
        digest.update(contents)
        return digest.digest()
