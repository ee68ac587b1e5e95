"""Finding the stored texts that share rare runs of characters with a query."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.book.coding import Integers, ranges, run_starts
from hagm_sdk.book.columns import Columns, layers, narrow, plain
from hagm_sdk.book.places import Places
from hagm_sdk.geometry.sphere import Floats, curve_keys, curve_order
from hagm_sdk.progress import chunks
from hagm_sdk.text.characters import is_han

_COMMON_SHARE = 0.008
"""A run that over this share of the rows hold says little that the network does not know, and is
not looked up."""
_FEWEST_READ, _MOST_READ = 150, 500
"""However small the table, a run of so few rows is looked up. However large, only so many of a
run's rows are read, around the network's answer, which bounds the cost of a query."""
_PAIRS_ALONE_ROWS = 200_000
"""More Han texts than this are indexed by pairs of characters alone, in half the space."""
_MILESTONE_ROWS = 32
_ENDING = 8
"""A text usually ends with the name of its shop or compound. This many characters are compared."""
_MIXER = 0x61C8864680B583EB
_INDEX_BITS = 24
_READ_AT_ONCE = 12_000
"""Rows of one run of each query. With more, the arrays outgrow the processor's cache."""
_WORTH_PRUNING = 4000


class Likes(NamedTuple):
    """Pairs of a query and a stored row, by query and then from the most alike."""

    queries: Integers
    rows: Integers
    ranks: Integers
    cosines: Floats
    covered: Floats
    """The share of the row's weight that the query has."""
    endings: Integers
    """How many last characters the two share."""


def _code_points(text: str) -> Integers:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.int64)


def _run_sizes(texts: Sequence[str]) -> list[int]:
    """A Han character says as much as two letters."""
    if 2 * sum(map(is_han, texts)) <= len(texts):
        return [3, 5]
    return [2] if len(texts) > _PAIRS_ALONE_ROWS else [2, 3]


def _runs(texts: Sequence[str], sizes: Sequence[int]) -> tuple[Integers, Integers]:
    """The 31-bit hash of each distinct run of characters of each text, in order, and its text."""
    characters = _code_points("\n".join(texts) + "\n" * max(sizes))
    line = np.cumsum(characters == 10)
    count = len(characters) - max(sizes)
    hashes, found, owners = characters[:count], [], []
    for size in range(2, max(sizes) + 1):
        hashes = hashes * 1_000_003 + characters[size - 1 : count + size - 1]
        if size in sizes:
            whole = (line[size - 1 : count + size - 1] == line[:count]) & (characters[:count] != 10)
            found.append(hashes[whole])
            owners.append(line[:count][whole])
    mixed = np.concatenate(found) * _MIXER >> 33 & 0x7FFFFFFF
    return _distinct_pairs(mixed, np.concatenate(owners))


def _endings(texts: Sequence[str], padding: str) -> NDArray[np.uint16]:
    """(texts, `_ENDING`): the last characters, from the end."""
    joined = "".join([text[: -_ENDING - 1 : -1].ljust(_ENDING, padding) for text in texts])
    return _code_points(joined).astype(np.uint16).reshape(-1, _ENDING)


def _distinct_pairs(major: Integers, minor: Integers) -> tuple[Integers, Integers]:
    """Pairs, sorted and without repeats. `np.unique` hashes them, at ten times the cost."""
    pairs = np.sort(major << 32 | minor)
    pairs = pairs[run_starts(pairs)]
    return pairs >> 32, pairs & 0xFFFFFFFF


def _weights(texts: int, holders: Integers) -> Floats:
    """The squared IDF of runs that so many of the texts hold."""
    return np.log1p(texts / holders) ** 2


def _floors(queries: Integers, scores: Floats, most: int) -> Floats:
    """For each pair, a score that its query's best reach: the least of `most` stretches' best."""
    starts = np.flatnonzero(run_starts(queries))
    counts = np.diff(starts, append=len(queries))
    cuts = starts[:, None] + counts[:, None] * np.arange(most) // most
    floors = np.maximum.reduceat(scores, cuts.ravel()).reshape(-1, most).min(1)
    return (floors * (counts >= most)).repeat(counts)


def _best(queries: Integers, scores: Floats, most: int) -> tuple[Integers, Integers]:
    """The indices of each query's best pairs, and their ranks. `queries` is sorted."""
    index = np.arange(len(queries))
    # One sort of packed integers (query, weakness, index) takes a tenth of the time of lexsort.
    weakness = ((1 - np.minimum(scores, 1)) * 0xFFFFFF).astype(np.int64)
    order = np.sort(queries << 54 | weakness << 30 | index) & (1 << 30) - 1
    counts = np.bincount(queries)
    rank = index - (np.cumsum(counts) - counts)[queries]
    return order[rank < most], rank[rank < most]


class _Layer:
    """The runs of one layer's texts, which are in the order of a curve over the ground."""

    def __init__(self, columns: Columns) -> None:
        self._keys, self._starts, self._holders = (
            columns[n] for n in ("keys", "starts", "holders")
        )
        self._milestones, self.size = columns["milestones"], len(columns["rows"])

    def find(self, hashes: Integers) -> tuple[Integers, Integers]:
        """Where the holders of each run start, and how many there are."""
        runs = self._keys[:-1].searchsorted(hashes := hashes.astype(np.int32))
        starts = self._starts[runs].astype(np.int64)
        return starts, (self._starts[runs + 1] - starts) * (self._keys[runs] == hashes)

    def without(self, gone: NDArray[np.bool_]) -> Columns:
        """The columns that change when some texts hold no runs."""
        unwanted = gone[self._holders]
        starts = self._starts - np.flatnonzero(unwanted).searchsorted(self._starts)
        return {"starts": narrow(starts), "holders": self._holders[~unwanted]}

    def holders(
        self, starts: Integers, sizes: Integers, points: Floats
    ) -> tuple[Integers, Integers]:
        """The texts that hold some runs, each run's around its point; and the run of each."""
        if len(wide := np.flatnonzero(sizes > _MOST_READ)):
            wanted = _MILESTONE_ROWS * self._milestones.searchsorted(curve_keys(points[wide]))
            at, last = starts[wide], starts[wide] + sizes[wide] - _MOST_READ
            for power in reversed(range(2, int(sizes.max()).bit_length())):
                on = np.minimum(at + (1 << power), last)
                at = np.where(self._holders[on + _MOST_READ // 2] < wanted, on, at)
            starts[wide], sizes[wide] = at, _MOST_READ
        return self._holders[ranges(starts, sizes)], np.arange(len(sizes)).repeat(sizes)


class SimilarTexts:
    """An inverted index, scored by the cosine of TF-IDF vectors."""

    def __init__(self, columns: Columns, gone: Integers) -> None:
        self._layers, self._gone = list(map(_Layer, layers(columns))), gone
        self._norms, self._rows = (plain(columns, name, np.asarray) for name in ("norms", "rows"))
        self._endings = plain(columns, "endings", lambda flat: flat.reshape(-1, _ENDING))
        self._sizes = columns["sizes"].tolist()
        self._common = max(_FEWEST_READ, int(_COMMON_SHARE * len(self)))

    @staticmethod
    def build(places: Places, rows: Integers, base: "SimilarTexts | None") -> Columns:
        """The columns of some rows."""
        order = curve_order(places.xyz)
        texts = [places.texts[at] for at in order.tolist()]
        sizes = base._sizes if base is not None else _run_sizes(texts)
        packed, done = [np.empty(0, np.int64)], 0
        for some in chunks(texts, "Indexing texts"):
            hashes, owners = _runs(some, sizes)
            packed.append(hashes << 32 | owners + done)
            done += len(some)
        pairs = np.sort(np.concatenate(packed))
        del packed
        holders, starts = pairs.astype(np.int32), np.flatnonzero(run_starts(pairs >> 32))
        keys, counts = pairs[starts] >> 32, np.diff(starts, append=len(pairs))
        others = base._layers[0].find(keys)[1] if base is not None else 0
        weights = _weights(len(texts) + len(base or ()), counts + others).repeat(counts)
        return {
            "keys": np.append(keys, -1).astype(np.int32),  # A search may end past the last.
            "starts": narrow(np.append(starts, [len(pairs)] * 2)),
            "holders": narrow(holders),
            "milestones": curve_keys(places.xyz[order[::_MILESTONE_ROWS]]),
            "norms": np.sqrt(np.bincount(holders, weights, len(texts))).astype(np.float32),
            "rows": rows[order].astype(np.int32),
            "endings": _endings(texts, "\0").ravel(),
            "sizes": np.array(sizes, np.uint8),
        }

    def __len__(self) -> int:
        return len(self._rows)

    def search(self, texts: Sequence[str], points: Floats, most: int, least: float) -> Likes:
        """The `most` rows that are most like each text, as far as their cosine is `least`.

        `points` are where the network puts the texts.
        """
        parts, step = [], _READ_AT_ONCE // min(self._common, _MOST_READ)
        for start in range(0, len(texts), step):
            some = slice(start, start + step)
            queries, *rest = self._search(texts[some], points[some], most, least)
            parts.append((queries + start, *rest))
        return Likes(*map(np.concatenate, zip(*parts, strict=True)))

    def _search(self, texts: Sequence[str], points: Floats, most: int, least: float) -> Likes:
        count, (hashes, queries) = len(self), _runs(texts, self._sizes)
        found = [layer.find(hashes) for layer in self._layers]
        counts = sum((sizes for _, sizes in found[1:]), found[0][1])
        weights = _weights(count, np.maximum(counts, 1))
        norms = np.sqrt(np.bincount(queries, weights, len(texts)))

        telling, packed, first = counts <= self._common, [], 0
        for layer, (starts, sizes) in zip(self._layers, found, strict=True):
            holders, index = layer.holders(starts, sizes * telling, points[queries])
            packed.append(((queries << 28) + first)[index] + holders << _INDEX_BITS | index)
            first += layer.size
        # A plain sort of packed integers (query, text, index) is far faster than an argsort.
        postings = np.sort(np.concatenate(packed))
        firsts = np.flatnonzero(run_starts(postings >> _INDEX_BITS))
        shared = np.add.reduceat(weights[postings & (1 << _INDEX_BITS) - 1], firsts)
        pairs = postings[firsts] >> _INDEX_BITS
        queries, holders = pairs >> 28, pairs & (1 << 28) - 1
        cosines = shared / (norms[queries] * self._norms.take(holders))

        if len(self._gone):
            cosines[np.isin(self._rows.take(holders), self._gone)] = 0
        floors = _floors(queries, cosines, most) if len(queries) > _WORTH_PRUNING else least
        alike = np.flatnonzero((cosines >= least) & (cosines >= floors))
        best, ranks = _best(queries[alike], cosines[alike], most)
        queries, holders, shared, cosines = (
            c[alike[best]] for c in (queries, holders, shared, cosines)
        )
        same = _endings(texts, "\1")[queries] == self._endings.take(holders, 0)
        covered = shared / self._norms.take(holders) ** 2
        rows = self._rows.take(holders).astype(np.int64)
        return Likes(queries, rows, ranks, cosines, covered, same.cumprod(1).sum(1))

    def erase(self, rows: Integers) -> Columns:
        """Overwrite some rows' endings, and return the columns that no longer lead to them."""
        gone, [layer] = np.isin(self._rows, rows), self._layers
        self._endings[gone] = 0
        return layer.without(gone) if gone.any() else {}
