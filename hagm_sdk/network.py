"""The model alone: from normalized text to cells and a point, on any back end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.backends.base import Backend, Beams
from hagm_sdk.cells import Grid
from hagm_sdk.geo import Floats, geometric_median
from hagm_sdk.text.tokenizer import Tokenizer


class Guesses(NamedTuple):
    """What the model makes of each text."""

    beams: Beams
    cells: Floats
    """(rows, width, 3): the centres of the beams' cells."""
    weights: Floats
    """(rows, width): the beams' shares of the probability that they hold together."""
    points: Floats
    """(rows, 3): the answer, which is the geometric median of the beams."""

    @property
    def doubt(self) -> NDArray[np.float32]:
        """The logit that the text names no place of the model's."""
        return self.beams.signals[:, 0]


@dataclass(frozen=True)
class Network:
    """A tokenizer and a back end that belong together."""

    tokenizer: Tokenizer
    backend: Backend
    grid: Grid
    width: int

    def search(self, texts: Sequence[str], width: int) -> Beams:
        """The beams of each text, of which there must be at least one."""
        return self._locate(texts, width)[0]

    def guess(self, texts: Sequence[str], width: int | None = None) -> Guesses:
        """Search, and turn the cells into points."""
        beams, cells = self._locate(texts, width or self.width)
        weights = np.exp(beams.log_probs - beams.log_probs[:, :1], dtype=np.float64)
        weights /= weights.sum(1, keepdims=True)
        points = cells[:, 0] if cells.shape[1] == 1 else geometric_median(cells, weights)
        return Guesses(beams, cells, weights, points)

    def _locate(self, texts: Sequence[str], width: int) -> tuple[Beams, Floats]:
        """The beams of each text, and the centres of their cells."""
        windows = self.tokenizer.encode(texts)
        if len(windows.ids) == 1:
            beams = self.backend.search(np.array(windows.ids, dtype=np.int32), width)
            return beams, self.grid.centres(beams.codes)
        batches = list(windows.by_length(self.backend.batch_tokens))
        found = self.backend.search_many(map(windows.padded, batches), width)
        # Each batch's centres are worked out while the back end is busy with the next ones.
        parts = [(*beams, self.grid.centres(beams.codes)) for beams in found]
        *columns, cells = map(np.concatenate, zip(*parts, strict=True))
        rows = np.argsort(np.concatenate(batches))
        if windows.texts:
            beams = Beams(*(column[rows] for column in columns))
            rows = rows[_best_windows(beams, windows.texts)]
        return Beams(*(column[rows] for column in columns)), cells[rows]


def _best_windows(beams: Beams, owners: list[int]) -> NDArray[np.intp]:
    """For each text, the window that is surest of holding a place, and of where."""
    sureness = beams.log_probs[:, 0] - np.logaddexp(0, beams.signals[:, 0]) - beams.signals[:, 1]
    best = np.arange(len(sureness) - len(owners))
    for window, text in enumerate(owners, start=len(best)):
        if sureness[window] > sureness[best[text]]:
            best[text] = window
    return best
