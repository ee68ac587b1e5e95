"""What each group of figures is given, and how it takes its times."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from hagm_bench.caches import forget_texts
from hagm_sdk import Geocoder

Figures = dict[str, Any]
"""One line of the report, by column."""


@dataclass(frozen=True)
class Task:
    """What to measure on."""

    model: str
    run: Path | None
    table: Path
    texts: list[str]
    """The table's own addresses."""
    rows: int
    """The size of the largest job, and the limit of every other size."""
    seconds: float
    scratch: Path
    address_book: bool = True

    def open(self) -> Geocoder:
        """The model, with the default options."""
        return Geocoder(self.model, address_book=self.address_book)

    def sizes(self, wanted: Iterable[int]) -> list[int]:
        """Some numbers of rows, within the limit."""
        return sorted({min(self.rows, size) for size in wanted})

    @property
    def variants_file(self) -> Path:
        """JSON Lines, so that a process holds only as many as it is measuring on."""
        return self.scratch / "variants.jsonl"

    def variants(self, rows: int) -> list[str]:
        """The first `rows` synthetic texts."""
        with self.variants_file.open(encoding="ascii") as lines:
            return list(map(json.loads, islice(lines, rows)))

    def time(self, *works: Callable[[], object]) -> list[float]:
        """The median seconds of each. They take turns, so that a slow spell touches them alike."""
        deadline = time.perf_counter() + self.seconds
        rounds: list[list[float]] = []
        while not rounds or time.perf_counter() < deadline:
            rounds.append([_seconds_from_cold(work) for work in works])
        return np.median(rounds, axis=0).tolist()


def _seconds_from_cold(work: Callable[[], object]) -> float:
    forget_texts()
    return seconds_of(work)


def seconds_of(call: Callable[..., object], *arguments: object) -> float:
    """How long one call takes."""
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start
