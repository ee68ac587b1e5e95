"""What completion searches. An *entry* is a street, a lane or a named place."""

import re
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.book.coding import Groups, Integers, combined
from hagm_sdk.book.columns import Columns, Memo, Strings, group, narrow, nested
from hagm_sdk.book.layout import Layout
from hagm_sdk.book.places import Places
from hagm_sdk.book.structure import Role
from hagm_sdk.book.wording import plain
from hagm_sdk.progress import tracked
from hagm_sdk.text.language import SPELLINGS, STREET_TYPES, SYNONYMS
from hagm_sdk.text.tokens import is_character, is_number, respelt

NAME_WORDS = 44
"""Each word of an entry has one bit of 64. Those past this many are for its localities."""
NAME_BITS = (1 << NAME_WORDS) - 1
LETTERS = re.compile(r"[^\W\d]+")

_COMMON_SHARE = 0.01
"""A word of this share of the names is a street type or a linking word, which people skip."""
_PER_WORD = 0.05
_PER_LOG_SIZE = -0.2
_OTHER_SPELLINGS = {
    word: {*SPELLINGS.get(word, ()), *(other for other, to in SYNONYMS.items() if to == word)}
    for word in (*SPELLINGS, *SYNONYMS.values())
}


class Postings:
    """From terms in order, so that those with one beginning lie together, to integers."""

    def __init__(self, columns: Columns) -> None:
        self._terms, self._starts = Strings(group(columns, "terms")), columns["starts"].data
        self.values = columns["values"]
        self.find = Memo(self._find)

    @staticmethod
    def build(postings: Iterable[tuple[str, Integers]]) -> Columns:
        """The columns of some terms, each with its values."""
        ordered = sorted(postings, key=lambda pair: pair[0])
        lists = Groups.of([values for _, values in ordered])
        return nested(terms=Strings.build(term for term, _ in ordered)) | {
            "starts": narrow(np.append(lists.starts, len(lists.members))),
            "values": narrow(lists.members),
        }

    def less(self, unwanted: NDArray[np.bool_]) -> Columns:
        """The columns without some postings, and without the terms that are left with none."""
        starts = np.asarray(self._starts, np.int64)
        starts -= np.flatnonzero(unwanted).searchsorted(starts)
        used = np.diff(starts) > 0
        return nested(terms=self._terms.some(used)) | {
            "starts": narrow(starts[np.append(used, True)]),
            "values": self.values[~unwanted],
        }

    def _find(self, beginning: str) -> tuple[int, int, int]:
        """Where the postings start, where those of longer terms do, and where all stop."""
        start, longer, stop = (
            self._starts[bisect_left(self._terms, beginning + end)]
            for end in ("", "\0", "\U0010ffff")
        )
        return start, longer, stop

    def term(self, posting: int) -> str:
        """The term that a posting is of."""
        return self._terms[bisect_left(self._starts, posting + 1) - 1]


class _Entry(NamedTuple):
    parts: list[list[str]]
    """The words of a street and each lane, or of each part of a named place."""
    row: int
    areas: Iterable[str]
    lanes: int = 0


def _heads(entry: _Entry, common: set[str]) -> int:
    """The words at which typing may well begin: each part's, up to its first telling one."""
    heads = at = 0
    for part in entry.parts:
        skipped = next((n for n, word in enumerate(part) if word not in common), 0)
        heads |= (2 << skipped) - 1 << at
        at += len(part)
    return heads & NAME_BITS


def _spellings(word: str, shown: str) -> set[str]:
    """What else a word may be typed as. Where the table spells out Saint, it is no Strasse."""
    others = _OTHER_SPELLINGS[word]
    long = {other for other in others if len(other) > len(word) + 1}
    written = long.intersection(LETTERS.findall(plain(shown)))
    return others - long | written if written else others


def _terms(name: list[str], areas: list[list[str]], shown: str) -> tuple[set[tuple[str, int]], int]:
    """Each term of an entry with its bit, and the bits at which its localities start."""
    placed, heads = [(word, bit) for bit, word in enumerate(name)], 0
    for area in areas:
        for at, word in enumerate(area):
            placed.append((word, NAME_WORDS + (len(placed) - len(name)) % (64 - NAME_WORDS)))
            heads |= (not at) << placed[-1][1]
    terms = set(placed)
    for (word, bit), (following, _) in pairwise([*placed, ("", 0)]):
        # 7th is two tokens.
        if (whole := word + following if is_number(word) else word) in _OTHER_SPELLINGS:
            terms.update((spelling, bit) for spelling in _spellings(whole, shown))
    return terms, heads


def build_entries(
    places: Places, layout: Layout, members: Groups, ids: Integers, first_way: int, old: int
) -> Columns:
    """The columns of the entries. A way has one for each name that its rows give it.

    The first `old` rows are another layer's, which has their named places.
    """
    addresses, words = places.addresses, Memo[str, list[str]](lambda text: respelt(text).words)
    name_of, names = addresses.coded(lambda shape: shape.street)
    list_of, lists = addresses.coded(lambda shape: tuple(shape.texts(Role.AREA)))
    owners, rows = members.owners, members.members
    entry_of, firsts = combined(owners, name_of[rows])
    ways, sizes = owners[firsts], np.bincount(entry_of)
    pairs = combined(entry_of, list_of[rows])[1]
    named = old + np.flatnonzero(addresses.described[old:])

    def entries() -> Iterator[_Entry]:
        areas = Groups.by(entry_of[pairs], members=list_of[rows[pairs]])
        for way, row, own in zip(ways.tolist(), rows[firsts].tolist(), areas, strict=True):
            path: list[list[str]] = []
            while way >= len(layout.streets):
                way, number, mark = layout.lanes[way - len(layout.streets)]
                path.insert(0, [str(number), *words[mark]])
            distinct = dict.fromkeys(name for at in own.tolist() for name in lists[at])
            yield _Entry([words[names[name_of[row]]], *path], row, distinct, len(path))
        for row in named.tolist():
            parts = [words[part.text] for part in addresses[row].without(Role.AREA)]
            yield _Entry(parts, row, dict.fromkeys(lists[list_of[row]]))

    uses = Counter(word for at in name_of[rows[firsts]].tolist() for word in words[names[at]])
    common = {word for word, count in uses.items() if count > 2 + _COMMON_SHARE * len(ways)}
    common = {word for word in common | STREET_TYPES if not is_character(word)}
    postings: dict[str, array[int]] = defaultdict(lambda: array("q"))
    heads, lanes, lengths = array("Q"), array("q"), array("q")
    for at, entry in enumerate(tracked(entries(), "Indexing words", len(ways) + len(named))):
        name = [word for part in entry.parts for word in part][:NAME_WORDS]
        terms, starts = _terms(name, [words[area] for area in entry.areas], places.shown[entry.row])
        for term, bit in terms:
            postings[term].append(at << 6 | bit)
        heads.append(_heads(entry, common) | starts)
        ends = list(accumulate(map(len, entry.parts)))[: entry.lanes]
        lanes.append(sum(1 << end for end in ends) & NAME_BITS)
        lengths.append(len(name))

    usual = Groups.by(ways, members=rows[firsts]).sorted_by(-sizes).firsts
    own = layout.way_of[rows] == owners
    log_sizes = np.log(np.append(sizes, np.ones(len(named))))
    return nested(
        words=Postings.build((term, np.sort(values)) for term, values in postings.items()),
        doors=Postings.build(_doors(places, rows[own], entry_of[own])),
    ) | {
        "heads": np.array(heads, np.uint64),
        "lanes": narrow(lanes),
        "priors": (_PER_WORD * np.array(lengths) + _PER_LOG_SIZE * log_sizes).astype(np.float16),
        "rows": ids[np.append(usual[ways], named)].astype(np.int32),
        "ways": np.append(first_way + ways, np.full(len(named), -1)).astype(np.int32),
    }


def entries_without(columns: Columns, rows: Integers, ways: Integers) -> Columns:
    """The columns of the words and the doors, less those of some ways and rows' named places."""
    own = columns["ways"]
    gone = np.where(own < 0, np.isin(columns["rows"], rows), np.isin(own, ways))
    words, doors = (Postings(group(columns, name)) for name in ("words", "doors"))
    return nested(words=words.less(gone[words.values >> 6]), doors=doors.less(gone[doors.values]))


def _doors(places: Places, rows: Integers, entries: Integers) -> Iterator[tuple[str, Integers]]:
    """Each number and suffix, and the entries that have that door."""
    codes, suffixes = places.addresses.coded(lambda shape: shape.suffix)
    plates, firsts = combined(places.addresses.numbers[rows], codes[rows])
    distinct = combined(plates, entries)[1]
    holders = Groups.by(plates[distinct], members=entries[distinct])
    for row, own in zip(rows[firsts].tolist(), holders, strict=True):
        yield f"{places.addresses.numbers[row]} {suffixes[codes[row]]}", own
