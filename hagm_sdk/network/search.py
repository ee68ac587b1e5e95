"""The model alone: from normalized text to cells and a point, on any back end."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.geometry.cells import Grid
from hagm_sdk.geometry.sphere import (
    Floats,
    geometric_median,
    length,
    median_of_few,
    summed_distance,
)
from hagm_sdk.network.backends.base import Backend, Beams, TokenIds, Width
from hagm_sdk.network.tokenizer import Tokenizer, Windows

BLENDED_M = 30.0
"""Beams this close together are averaged: the place is likelier between them than in one."""
_SORTED_TOGETHER = 512
"""Texts are tokenized and sorted by length this many at a time, or more for a GPU."""


class Guesses(NamedTuple):
    """What the model makes of each text."""

    beams: Beams
    cells: Floats
    """(rows, width, 3): the centres of the beams' cells."""
    weights: Floats
    """(rows, width): the beams' shares of the probability that they hold together."""
    points: Floats
    """(rows, 3): the answer, which is the geometric median of the beams."""
    scatter_m: Floats
    """(rows,): how far the beams lie from the answer, on average."""


@dataclass(frozen=True)
class Network:
    """A tokenizer and a back end that belong together."""

    tokenizer: Tokenizer
    backend: Backend
    grid: Grid
    width: int

    def guess(self, texts: Iterable[str], width: Width | None = None) -> Guesses:
        """Search for each of one or more texts, and turn the cells into points."""
        beams, *columns = zip(*self.guess_in_groups(texts, width), strict=True)
        return Guesses(Beams.joined(beams), *map(np.concatenate, columns))

    def guess_in_groups(
        self, texts: Iterable[str], width: Width | None = None
    ) -> Iterator[Guesses]:
        """`guess`, for some of the texts at a time.

        The back end stays busy while later texts are drawn, and while earlier guesses are used.
        """
        rest, width = iter(texts), width or Width(self.width)
        size = max(_SORTED_TOGETHER, self.backend.batch_tokens // 16)
        if not (some := list(islice(rest, size))):
            return
        if len((first := self.tokenizer.encode(some)).ids) == 1:
            yield self._guess_one(np.array(first.ids, np.int32), width)
            return
        later = map(self.tokenizer.encode, iter(lambda: list(islice(rest, size)), []))
        yield from map(self._blended, self._search(chain([first], later), width))

    def _blended(self, beams: Beams) -> Guesses:
        cells = self.grid.centres(beams.codes)
        weights = np.exp(beams.log_probs - beams.log_probs[:, :1].astype(float))
        weights /= weights.sum(1, keepdims=True)
        points = geometric_median(cells, weights, BLENDED_M)
        scatter_m = (weights * length(cells - points[:, None])).sum(1)
        return Guesses(beams, cells, weights, points, scatter_m)

    def _guess_one(self, ids: TokenIds, width: Width) -> Guesses:
        """`_blended` in plain numbers, as NumPy takes longer to start than to do so little."""
        beams = self.backend.search(ids, width)
        [codes], [log_probs] = beams.codes.tolist(), beams.log_probs.tolist()
        cells = self.grid.few_centres(codes)
        odds = [math.exp(log_prob - log_probs[0]) for log_prob in log_probs]
        total = sum(odds)
        weights = [share / total for share in odds]
        point = median_of_few(cells, weights, BLENDED_M)
        columns = cells, weights, point, summed_distance(point, cells, weights)
        return Guesses(beams, *[np.array([column]) for column in columns])

    def _search(self, groups: Iterable[Windows], width: Width) -> Iterator[Beams]:
        """The beams of each group's texts."""
        backend, plans = self.backend, deque[tuple[int, NDArray[np.intp]]]()

        def batches() -> Iterator[TokenIds]:
            for windows in groups:
                cuts = list(windows.by_length(backend.batch_tokens, backend.batches_at_once))
                plans.append((len(cuts), np.take(windows.texts, list(chain(*cuts)))))
                yield from map(windows.padded, cuts)

        for first in (found := backend.search_many(batches(), width)):
            count, owners = plans.popleft()
            beams = Beams.joined([first, *islice(found, count - 1)])
            rows = best_windows(beams, owners)
            yield Beams(beams.codes[rows], beams.log_probs[rows], beams.signals[rows])


def best_windows(beams: Beams, owners: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each text, the window that is surest of holding a place, and of where."""
    if len(owners) == (texts := owners.max() + 1):
        return np.argsort(owners)
    sureness = beams.log_probs[:, 0] - np.logaddexp(0, beams.signals[:, 0]) - beams.signals[:, 1]
    order = np.lexsort((-sureness, owners))
    return order[np.searchsorted(owners[order], np.arange(texts))]
