"""ONNX Runtime on the CPU."""

import os
import threading
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hagm_sdk.errors import ClosedError, ConfigError
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.network.backends.base import Backend, Beams, TokenIds, Width, immortal
from hagm_sdk.network.backends.cores import usable_cores
from hagm_sdk.network.backends.onnx_runtime import (
    SEARCH_GRAPHS,
    import_runtime,
    open_session,
    search_files,
    search_inputs,
)

LARGE_BYTES = 256 << 20
"""A model this large has products that are worth splitting between threads."""
_WIDE_BYTES = 64 << 20
"""A model this large has layers so wide that only a smaller batch stays in the cache."""
_BATCHES_AHEAD = 64
"""Enough that the caller seldom waits while it has texts left to prepare."""


class CpuBackend(Backend):
    """Runs the whole search as one graph.

    A small model gives each thread a batch of its own. A large one splits each operator between
    the threads instead, which speeds up a single address too.
    """

    name = "cpu"

    def __init__(
        self, model: ModelFolder, precision: str | None = None, threads: int | None = None
    ) -> None:
        self.precision = precision or model.manifest.cpu_precision
        if self.precision not in SEARCH_GRAPHS:
            raise ConfigError(f"the cpu back end runs fp32 or int8, not {precision!r}")
        if threads is not None and threads < 1:
            raise ConfigError(f"threads must be 1 or more, not {threads}")
        self._model, self._steps = model, model.manifest.grid.steps
        self._runtime = import_runtime("cpu")
        files = search_files(model, self.precision)
        threads = threads or usable_cores()
        size = sum(path.stat().st_size for path in files)
        large = size >= LARGE_BYTES
        self.batch_tokens = 256 if size >= _WIDE_BYTES else 512
        self.batches_at_once, self._operator_threads = (1, threads) if large else (threads, 1)
        self._closed = False
        self._lock = threading.Lock()
        self._session: Any = self._open(files)
        if self._operator_threads > 1:
            _THREADED.add(self)

    def _open(self, files: list[Path]) -> Any:
        return open_session(self._runtime, files, self._operator_threads)

    def _reopened(self) -> Any:
        with self._lock:
            if self._closed:
                raise ClosedError
            if self._session is None:
                self._session = self._open(search_files(self._model, self.precision))
            return self._session

    def _after_fork(self) -> None:
        """Leak the session, which would wait for ever for threads that the child does not have."""
        immortal(self._session)
        self._session, self._lock = None, threading.Lock()

    def search(self, ids: TokenIds, width: Width) -> Beams:
        session = self._session or self._reopened()
        inputs = search_inputs(ids, width, self._steps)
        return Beams(*session.run(Beams._fields, inputs))

    def search_many(self, batches: Iterable[TokenIds], width: Width) -> Iterator[Beams]:
        rest = iter(batches)
        first = list(islice(rest, 2))
        if len(first) < 2 or self.batches_at_once == 1:
            return super().search_many(chain(first, rest), width)
        return self._search_in_parallel(chain(first, rest), width)

    def _search_in_parallel(self, batches: Iterable[TokenIds], width: Width) -> Iterator[Beams]:
        # The threads end with the call, so none is left to idle or to go missing in a fork.
        with ThreadPoolExecutor(self.batches_at_once, "hagm-cpu") as pool:
            pending: deque[Future[Beams]] = deque()
            for ids in batches:
                pending.append(pool.submit(self.search, ids, width))
                if len(pending) > max(_BATCHES_AHEAD, 2 * self.batches_at_once):
                    yield pending.popleft().result()
            for future in pending:
                yield future.result()

    def close(self) -> None:
        with self._lock:
            self._closed, self._session = True, None


_THREADED: weakref.WeakSet[CpuBackend] = weakref.WeakSet()
"""The back ends whose sessions own threads."""


def _after_fork() -> None:
    for backend in _THREADED:
        backend._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
