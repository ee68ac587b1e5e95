"""Progress bars for the long steps of training and export, wherever in the code those are."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_QUIET_S = 1.5
"""A step that ends sooner shows no bar."""
_CHUNK_ROWS = 20_000
_shown = ContextVar("progress", default=False)


@contextmanager
def long_job(progress: bool) -> Iterator[None]:
    """Show or hide the bars, and spare millions of lasting objects the collector's many visits."""
    token, (young, *older) = _shown.set(progress), gc.get_threshold()
    gc.set_threshold(1_000_000, *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)
        _shown.reset(token)


def tracked(items: Iterable[T], step: str, total: int | None = None) -> Iterable[T]:
    """The items, with a bar as they are drawn."""
    if not _shown.get():
        return items
    from tqdm import tqdm  # It would slow every cold start.

    return tqdm(items, step, total, leave=False, delay=_QUIET_S, mininterval=1, unit_scale=True)


def chunks(items: Sequence[T], step: str) -> Iterator[Sequence[T]]:
    """The items some thousands at a time, which bounds what a step holds of them."""
    starts = tracked(range(0, len(items), _CHUNK_ROWS), step)
    return (items[start : start + _CHUNK_ROWS] for start in starts)
