"""Finding the stored texts that share rare runs of characters with a query."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.geo import Floats
from hagm_sdk.text.parse import without_areas

Integers = NDArray[np.int64]

_SIZES = (3, 5)
_MOST_ROWS = 100
"""A run that more rows hold says little that the model does not know, and is not looked up.
This bounds the cost of a query."""


def _runs(texts: Sequence[str]) -> tuple[Integers, Integers]:
    """A hash of every run of characters in the texts, and the text that each is from."""
    joined = "\n".join(map(without_areas, texts)) + "\n" * max(_SIZES)
    characters = np.frombuffer(joined.encode("utf-32-le"), np.uint32).astype(np.int64)
    line = np.cumsum(characters == 10)
    count = len(characters) - max(_SIZES)
    hashes, found, owners = characters[:count], [], []
    for size in range(2, max(_SIZES) + 1):
        hashes = hashes * 1_000_003 + characters[size - 1 : count + size - 1]
        if size in _SIZES:
            whole = (line[size - 1 : count + size - 1] == line[:count]) & (characters[:count] != 10)
            found.append(hashes[whole])
            owners.append(line[:count][whole])
    return np.concatenate(found), np.concatenate(owners)


class SimilarTexts:
    """An inverted index, scored by the cosine of TF-IDF vectors."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.count = len(texts)
        hashes, rows = _runs(texts)
        hashes, rows = np.append(hashes, 0), np.append(rows, 0)  # The texts may all be too short.
        self.keys, runs = np.unique(hashes, return_inverse=True)
        runs, self.rows = np.divmod(np.unique(runs * self.count + rows), self.count)
        self.sizes = np.bincount(runs)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.weights = np.log1p(self.count / self.sizes) ** 2
        self.norms = np.sqrt(np.bincount(self.rows, self.weights[runs], self.count))

    def search(self, texts: Sequence[str]) -> tuple[Integers, Integers, Floats]:
        """Each pair of a query and a row that share a rare run, and their cosine, by query."""
        hashes, queries = _runs(texts)
        runs = np.minimum(np.searchsorted(self.keys, hashes), len(self.keys) - 1)
        known = self.keys[runs] == hashes
        unseen = np.log1p(self.count) ** 2 * np.bincount(queries[~known], minlength=len(texts))
        queries, runs = np.divmod(
            np.unique(queries[known] * len(self.keys) + runs[known]), len(self.keys)
        )
        norms = np.sqrt(unseen + np.bincount(queries, self.weights[runs], len(texts)))

        sizes = np.where(self.sizes[runs] <= _MOST_ROWS, self.sizes[runs], 0)
        postings = np.repeat(self.starts[runs] - np.cumsum(sizes) + sizes, sizes) + np.arange(
            sizes.sum()
        )
        pairs, pair = np.unique(
            np.repeat(queries, sizes) * self.count + self.rows[postings], return_inverse=True
        )
        shared = np.bincount(pair, np.repeat(self.weights[runs], sizes))
        queries, rows = np.divmod(pairs, self.count)
        return queries, rows, shared / (norms[queries] * self.norms[rows])
