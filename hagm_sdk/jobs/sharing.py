"""Sharing a job's rows among workers, where that pays, and keeping them in order."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from itertools import chain

import pyarrow as pa

from hagm_sdk.geocoder import Geocoder
from hagm_sdk.jobs.answers import answer_columns
from hagm_sdk.jobs.workers import Submit, working
from hagm_sdk.network.backends.cores import usable_cores
from hagm_sdk.network.backends.cpu import LARGE_BYTES
from hagm_sdk.network.backends.onnx_runtime import WEIGHTS
from hagm_sdk.tables.addresses import Addresses
from hagm_sdk.tables.table import Chunk, Table

Answered = tuple[Chunk, list[pa.Array]]

_PIECE_ROWS = 2048
"""A worker is sent this many at a time, so that none is left with much to do at the end."""
_ROWS_A_WORKER = 10_000
"""Fewer door plates do not repay its start."""
_MOST_UNASKED = 16
"""Each holds its own weights and caches."""


def answered(
    geocoder: Geocoder, table: Table, addresses: Addresses, crs: str | None, workers: int | None
) -> Generator[Answered]:
    """Each chunk with its `answer_columns`. Closing this ends the workers."""
    threads = 1 if workers == 1 else geocoder.options["threads"] or usable_cores()
    most = workers or (min(threads, _MOST_UNASKED) if _is_light(geocoder) else 1)
    rows = 0
    for chunk in table.chunks:
        rows += len(chunk.lines)
        count = workers or _worth_starting(most, table.size, rows)
        if count > 1:
            with working(geocoder, count, max(1, threads // count), crs) as submit:
                yield from _in_order(chain([chunk], table.chunks), addresses, submit, 2 * count)
            return
        yield chunk, answer_columns(geocoder, addresses.read(chunk), crs)


def _is_light(geocoder: Geocoder) -> bool:
    """A GPU is not multiplied unasked, nor a model so large that its threads use every core."""
    weights = geocoder.folder.path / WEIGHTS
    return geocoder.backend == "cpu" and weights.is_file() and weights.stat().st_size < LARGE_BYTES


def _worth_starting(most: int, size: int, rows: int) -> int:
    """A table that does not tell its size is taken for large once enough rows have come."""
    if size >= rows:
        return min(most, size // _ROWS_A_WORKER)
    return most if rows >= 2 * _ROWS_A_WORKER else 1


def _in_order(
    chunks: Iterator[Chunk], addresses: Addresses, submit: Submit, ahead: int
) -> Iterator[Answered]:
    """It reads on only until `ahead` pieces wait behind the chunk that is next."""
    pending: deque[tuple[Chunk, list[Future[list[pa.Array]]]]] = deque()
    for chunk in chunks:
        texts = addresses.read(chunk)
        starts = range(0, len(texts) or 1, _PIECE_ROWS)
        pending.append((chunk, [submit(texts[at : at + _PIECE_ROWS]) for at in starts]))
        while sum(len(pieces) for _, pieces in list(pending)[1:]) >= ahead:
            yield _joined(*pending.popleft())
    while pending:
        yield _joined(*pending.popleft())


def _joined(chunk: Chunk, pieces: list[Future[list[pa.Array]]]) -> Answered:
    columns = zip(*(piece.result() for piece in pieces), strict=True)
    return chunk, list(map(pa.concat_arrays, columns))
