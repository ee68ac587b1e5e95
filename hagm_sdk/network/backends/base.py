"""What every back end offers: token ids in, cells out."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.errors import ConfigError

T = TypeVar("T")
TokenIds = NDArray[np.int32]

MAX_WIDTH = 16
"""The widest beam. Every grid has at least this many cells."""


class Width(NamedTuple):
    """How many beams a search keeps.

    A model is sure of a cell's first digits and doubts its last. So the search keeps `last` beams
    after the last digit and half as many after each earlier one, down to `least`.
    """

    last: int
    least: int = 2

    def by_step(self, steps: int) -> list[int]:
        """The beams kept after each digit."""
        if not 1 <= self.last <= MAX_WIDTH:
            raise ConfigError(f"the beam width must be from 1 to {MAX_WIDTH}, not {self.last}")
        least = min(self.least, self.last)
        return [max(least, self.last >> left) for left in reversed(range(steps))]


WIDEST = Width(MAX_WIDTH, MAX_WIDTH)


class Beams(NamedTuple):
    """The search's result for a batch. Each row's beams come best first."""

    codes: NDArray[np.int64]
    """(rows, width): complete cell codes, as `Grid` defines them."""
    log_probs: NDArray[np.float32]
    """(rows, width)"""
    signals: NDArray[np.float32]
    """(rows, 2), from the encoder: the logit of "none of these", and the log of its own spread."""

    @classmethod
    def joined(cls, parts: Iterable["Beams"]) -> "Beams":
        """Several batches as one."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Backend(ABC):
    """Runs a model. Every method is safe to call from any thread."""

    name: str
    precision: str
    batch_tokens: int
    """How many tokens, padding included, a batch should hold for the best throughput."""
    batches_at_once = 1
    """How many batches `search_many` works on side by side."""

    @abstractmethod
    def search(self, ids: TokenIds, width: Width) -> Beams:
        """The `width.last` likeliest cells for each row of `ids`, which is padded on the right."""

    def search_many(self, batches: Iterable[TokenIds], width: Width) -> Iterator[Beams]:
        """`search` for each batch in turn.

        Drawing from `batches` is what prepares their text, so a back end that draws ahead
        overlaps that work with its own.
        """
        return (self.search(ids, width) for ids in batches)

    @abstractmethod
    def close(self) -> None:
        """Free what the back end holds. Closing twice is harmless."""


def immortal(thing: T) -> T:
    """Keep the destructor of `thing` from ever running, even when the interpreter exits."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))
    return thing
