"""Processes that each load a job's model, and answer the texts that they are sent.

Each has a pipe of its own. The workers of `ProcessPoolExecutor` share one, and it waits for ever
if one of them is killed in the middle of an answer.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

import pyarrow as pa

from hagm_sdk.errors import FolderError, HagmError, WorkerError
from hagm_sdk.geocoder import Geocoder
from hagm_sdk.jobs.answers import answer_columns

Submit = Callable[[list[str]], Future[list[pa.Array]]]


@contextmanager
def working(geocoder: Geocoder, count: int, threads: int, crs: str | None) -> Iterator[Submit]:
    """Yield the way to ask the next free worker for `answer_columns`. All end with the block."""
    options = geocoder.options
    options.update(backend=geocoder.backend, precision=geocoder.precision, threads=threads)
    load = partial(type(geocoder), geocoder.folder.path, **options)
    context = multiprocessing.get_context("fork" if _may_fork(geocoder) else "spawn")
    free = SimpleQueue[_Worker]()

    def ask(texts: list[str]) -> list[pa.Array]:
        worker = free.get()
        try:
            return worker.ask(texts)
        finally:
            free.put(worker)

    with ExitStack() as stack:
        pool = ThreadPoolExecutor(count, "hagm-job")
        stack.callback(pool.shutdown, cancel_futures=True)  # After the kills, which end its waits.
        for _ in range(count):
            worker = _Worker(context, load, _state(geocoder), crs)
            stack.callback(worker.kill)
            free.put(worker)
        yield lambda texts: pool.submit(ask, texts)


def _may_fork(geocoder: Geocoder) -> bool:
    """A fork spares the imports, but neither a GPU nor another thread's locks survive one."""
    return sys.platform == "linux" and geocoder.backend == "cpu" and threading.active_count() == 1


def _state(geocoder: Geocoder) -> object:
    """What an export or an edit changes."""
    return geocoder.folder.manifest, geocoder.book and geocoder.book.edits_seal


class _Worker:
    def __init__(self, context: Any, *arguments: object) -> None:
        try:
            self._pipe, theirs = context.Pipe()
            with theirs:
                self._process = context.Process(
                    target=_serve, args=(theirs, *arguments), daemon=True
                )
                self._process.start()
        except OSError as error:
            raise WorkerError(f"Cannot start a worker process: {error}") from error

    def ask(self, texts: list[str]) -> list[pa.Array]:
        try:
            self._pipe.send(texts)
            reply = self._pipe.recv()
        except (EOFError, OSError):
            self._process.join()
            code = self._process.exitcode
            how = f"was killed by signal {-code}" if code and code < 0 else "has crashed"
            raise WorkerError(f"A worker process {how}. If memory is short, use fewer") from None
        if isinstance(reply, HagmError):
            raise reply
        return reply

    def kill(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(pipe: Connection, load: Callable[[], Geocoder], state: object, crs: str | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends them all.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()  # Collecting the parent's objects would copy the memory that they lie in.
    geocoder = None
    with suppress(EOFError, ConnectionError):
        while True:
            texts = pipe.recv()
            try:
                geocoder = geocoder or _unchanged(load(), state)
                pipe.send(answer_columns(geocoder, texts, crs))
            except HagmError as error:
                pipe.send(error)


def _unchanged(geocoder: Geocoder, state: object) -> Geocoder:
    if _state(geocoder) != state:
        raise FolderError(
            f"{geocoder.folder.path} has changed since it was loaded, so workers would give "
            "other answers. Load it again"
        )
    return geocoder


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
