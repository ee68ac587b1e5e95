"""The groups of figures, and measuring each in a process of its own."""

import pkgutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from typing import NamedTuple

from hagm_bench.interfaces.task import Figures, Task


class Group(NamedTuple):
    """Figures that are taken together."""

    function: str
    """By name, so that a process imports, and holds in memory, only what it measures."""
    books: tuple[bool | None, ...] = (True, False)
    """Whether the address book is used, for each process; None where that makes no difference."""
    needs_variants: bool = False
    needs_run: bool = False
    slow: bool = False


GROUPS = {
    "geocode": Group("calls:geocode"),
    "batch": Group("calls:batch", needs_variants=True),
    "iterate": Group("calls:iterate"),
    "async": Group("calls:concurrent"),
    "candidates": Group("calls:candidates"),
    "complete": Group("calls:complete", (True,)),
    "reverse": Group("calls:reverse", (True,)),
    "files": Group("files:jobs", needs_variants=True),
    "cores": Group("files:cores", (None,), needs_variants=True),
    "maps": Group("maps:reading", (None,)),
    "edit": Group("edits:add_and_remove", (True,)),
    "start": Group("processes:start"),
    "memory": Group("processes:memory"),
    "host": Group("bounds:host", (False,)),
    "peak": Group("bounds:peak", (None,), needs_run=True),
    "training": Group("processes:training", (None,), slow=True),
    "export": Group("processes:export", (None,), needs_run=True, slow=True),
}


def _figures(group: Group, task: Task) -> list[Figures]:
    return list(pkgutil.resolve_name(f"{__package__}.{group.function}")(task))


def measure(group: Group, task: Task, has_book: bool) -> list[Figures]:
    """The group's lines of the report."""
    lines = []
    for book in (book for book in group.books if has_book or not book):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            found = pool.submit(_figures, group, replace(task, address_book=bool(book))).result()
        label = {} if book is None else {"book": "on" if book else "off"}
        lines += [label | figures for figures in found]
    return lines
