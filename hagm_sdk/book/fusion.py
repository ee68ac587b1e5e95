"""Drawing the model's answers toward the stored places of like text that it finds plausible."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hagm_sdk.book.similar import Integers, SimilarTexts
from hagm_sdk.geo import Floats, geometric_median, length

_NEIGHBOURS = 6
_SHARPNESS = 2.0
_PLAUSIBLE_M = 150.0
_FALL_OFF = 1.5
_MODEL_WEIGHT = 0.02


class Fused(NamedTuple):
    """For each query."""

    points: Floats
    spread_m: Floats
    rows: Integers
    """The stored place that pulled hardest."""
    likeness: Floats
    """That place's weight; 0 where no stored text is like the query."""


def fuse(index: SimilarTexts, stored: Floats, texts: Sequence[str], guessed: Floats) -> Fused:
    """Weigh `stored` points by their text's likeness and their nearness to the `guessed` ones."""
    queries, rows, cosines = index.search(texts)
    away = length(stored[rows] - guessed[queries])
    pull = cosines**_SHARPNESS / (1 + away / _PLAUSIBLE_M) ** _FALL_OFF
    order = np.lexsort((-pull, queries))
    place = np.arange(len(order)) - np.searchsorted(queries, queries)
    best, column = order[place < _NEIGHBOURS], place[place < _NEIGHBOURS] + 1

    points = np.repeat(guessed[:, None], _NEIGHBOURS + 1, axis=1)
    weights = np.zeros(points.shape[:2])
    chosen = np.zeros(points.shape[:2], dtype=np.int64)
    weights[:, 0] = _MODEL_WEIGHT
    cell = queries[best], column
    points[cell], weights[cell], chosen[cell] = stored[rows[best]], pull[best], rows[best]
    centres = geometric_median(points, weights)
    spread = (weights * length(points - centres[:, None])).sum(1) / weights.sum(1)
    return Fused(centres, spread, chosen[:, 1], weights[:, 1])
