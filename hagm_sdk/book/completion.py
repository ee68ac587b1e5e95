"""Finishing half-typed text.

Each typed word must begin one of an entry's words, and a typed house number one of its doors.
Entries then rank by their *cost*: how unlikely it is, in nats, that someone who wanted them would
have typed this. The costs are set by judgement.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.book.coding import Integers
from hagm_sdk.book.columns import Columns, Memo, Points, group, layers, stacked
from hagm_sdk.book.entries import LETTERS, NAME_BITS, Postings
from hagm_sdk.book.structure import Address, Role
from hagm_sdk.book.structure.plates import LONGEST_NUMBER, suffix_at
from hagm_sdk.book.ways import LEAST_STREET_M, Spot, Ways
from hagm_sdk.book.wording import written_runs
from hagm_sdk.geometry.sphere import Floats, Point, length
from hagm_sdk.results import Source
from hagm_sdk.text.characters import Folding, is_han
from hagm_sdk.text.language import NUMERALS, PLACE_ENDINGS, SHORT_FORMS
from hagm_sdk.text.normalize import normalize
from hagm_sdk.text.tokens import Tokens, is_character, is_number, respelt

if TYPE_CHECKING:
    from hagm_sdk.book.address_book import AddressBook

Bits = NDArray[np.uint64]

_NAME = np.uint64(NAME_BITS)
_MOST_NUMBERS = 4
"""Of a text's numbers, the first and this many of the last may be the door's."""
_SUFFIX_WORDS = 5
"""Enough for 17а к2 с1."""
_NEAR_M = 300.0
"""Places this close to `near` are about equally likely. Beyond, the odds fall with distance."""

_TO_A_HEAD = 1.0
"""The cost of going on at the start of a part, and not with the next word."""
_TO_A_MIDDLE = 2.5
_CUT_SHORT = 0.7
"""Of a word or a door that goes on past what was typed."""
_UNTYPED_LANE = 3.0
_ONLY_LOCALITIES = 3.0
_HOPELESS = 10.0
"""A text that costs more only has its words strewn about the entry."""


class Completion(NamedTuple):
    """A place that the text may be on its way to."""

    spot: Spot
    label: str
    """A street's wording. A stored row has its own."""
    probability: float


class _Word(NamedTuple):
    """For each entry, the bits of the words that a typed one is, and of those that it begins."""

    whole: Bits
    begun: Bits


class _Found(NamedTuple):
    """Entries and their costs. `doors` are the postings of their doors, or -1 for none."""

    costs: Floats
    entries: Integers
    doors: Integers


def _way_label(shown: str, address: Address, lanes: int) -> str:
    """A row as it was written, less all that is finer than one of its ways."""
    roles = [part.role for part in address.parts]
    depths = accumulate(role is Role.LANE for role in roles)
    kept = [
        role in (Role.AREA, Role.STREET) or (role is Role.LANE and depth <= lanes)
        for role, depth in zip(roles, depths, strict=True)
    ]
    return ("" if is_han(shown) else ", ").join(written_runs(shown, address, kept)) or shown


def _typed_tokens(text: str, fold: Folding) -> Tokens:
    """As the book reads them, but a last word stays long: North may go on as Northampton."""
    tokens = respelt(normalize(text, fold))
    if tokens.words and (typed := LETTERS.findall(fold(text))):
        last = max(at for at, word in enumerate(tokens.words) if not at or not is_number(word))
        if SHORT_FORMS.get(typed[-1]) == tokens.words[last]:
            tokens.words[last] = typed[-1]
    return tokens


class Completions:
    """The entries of a book."""

    def __init__(self, columns: Columns, book: "AddressBook") -> None:
        self._book, self._layers = book, [_Entries(layer, book) for layer in layers(columns)]
        self._centres = stacked(Points, book.columns, "ways.extents")

    def of(self, text: str, fold: Folding, k: int, near: Point | None = None) -> list[Completion]:
        """The `k` likeliest ways to finish a text."""
        found = self._search(_typed_tokens(text, fold), open_number=text[-1:].isdigit())
        if not found and text[-1:] in NUMERALS:  # A numeral is read as one only before a mark.
            tokens = _typed_tokens(text + "号", fold)
            found = self._search(Tokens(tokens.words[:-1], tokens.joints[:-1]), open_number=True)
        if not found:
            return []
        parts = [
            (*some, *layer.places(some.entries), np.full(len(some.costs), at))
            for at, (layer, some) in enumerate(found)
        ]
        costs, entries, doors, rows, ways, owners = map(np.concatenate, zip(*parts, strict=True))
        if near is not None:
            xyz = self._book.points.take(rows)
            xyz[ways >= 0] = self._centres.take(ways[ways >= 0])
            costs += np.log1p(length(xyz - near) / _NEAR_M)
        odds = np.exp(costs.min() - costs)
        odds /= odds.sum()
        best: dict[tuple[int, str], Completion] = {}
        for at in costs.argsort(kind="stable"):
            layer, way, row = found[owners[at]][0], ways.item(at), rows.item(at)
            if way >= 0 and doors[at] < 0:
                places = [self._whole_way(way, row, layer.depth(entries[at]), fold)]
            else:
                listed = layer.doors(way, doors.item(at)) if way >= 0 else [row]
                places = [(Spot(self._book.points[r], Source.EXACT, 0.0, r), "") for r in listed]
            for spot, label in places:
                share = odds.item(at) / len(places)
                best.setdefault((spot.row, label), Completion(spot, label, share))
            if len(best) >= k:
                break
        return list(best.values())[:k]

    def _whole_way(self, way: int, row: int, depth: int, fold: Folding) -> tuple[Spot, str]:
        book = self._book
        centre, reach_m, middle = book.ways.extents[way]
        spot = Spot(centre, Source.STREET, max(reach_m, LEAST_STREET_M), middle)
        return spot, _way_label(book.shown(row), book.address(row, fold), depth)

    def _search(self, tokens: Tokens, open_number: bool) -> list[tuple["_Entries", _Found]]:
        """What each reading of a text leads to. Failing all, the streets that lack its door."""
        for doorless in (False, True) if 0 < len(tokens.words) <= 64 else ():
            if found := [
                (layer, some)
                for layer in self._layers
                for some in layer.search(tokens, open_number, doorless)
                if len(some.costs)
            ]:
                return found
        return []


class _Entries:
    """Those of one layer."""

    def __init__(self, columns: Columns, book: "AddressBook") -> None:
        self._ways: Ways = book.ways
        self._words, self._doors = (Postings(group(columns, name)) for name in ("words", "doors"))
        self._heads, self._lanes = columns["heads"], columns["lanes"]
        self._priors, self._rows, self._way_of = columns["priors"], columns["rows"], columns["ways"]
        self._gone = np.isin(self._way_of, book.gone_ways) | np.isin(self._rows, book.gone_rows)

    def places(self, entries: Integers) -> tuple[Integers, Integers]:
        """A row of each entry, and its way or -1."""
        return self._rows[entries], self._way_of[entries]

    def depth(self, entry: int) -> int:
        """How many lanes down an entry is."""
        return self._lanes.item(entry).bit_count()

    def doors(self, way: int, posting: int) -> list[int]:
        """The rows of a door that was found on a way."""
        number, _, suffix = self._doors.term(posting).partition(" ")
        ways = self._ways
        return [row for row in ways.doors.listed(way, int(number)) if ways.suffix(row) == suffix]

    def search(self, tokens: Tokens, open_number: bool, doorless: bool) -> list[_Found]:
        """What each reading of a text leads to, or if `doorless` what the rest of it does."""
        words, known = tokens.words, Memo(self._word)
        open_number &= is_number(words[-1]) or is_character(words[-1])  # 12 has become 12号.
        last = max((at for at, word in enumerate(words) if is_number(word)), default=-1)

        def typed(start: int = 0, stop: int = 0) -> list[_Word]:
            """All words but those from `start` to `stop`. A finished number begins no other."""
            return [
                known[word, not is_number(word) or (open_number and at == last)]
                for at, word in enumerate(words)
                if not start <= at < stop
            ]

        plates = list(self._plates(tokens))
        if doorless:
            rests = (typed(start, stop) for start, stop, _ in plates)
            return [self._entries(rest) for rest in rests if rest]
        found = [self._entries(typed())]
        if open_number and last < len(words) - 1:
            found.append(self._entries(typed(last + 1, len(words))))
        for start, stop, suffix in plates:
            unfinished = open_number and start == last
            found.append(self._with_door(typed(start, stop), words[start], suffix, unfinished))
        return found

    def _plates(self, tokens: Tokens) -> Iterator[tuple[int, int, str]]:
        """The start, the stop and the suffix of what may be the house number."""
        ways, marks = self._ways, self._ways.door_marks
        words = [SHORT_FORMS.get(word, word) for word in tokens.words]
        numbers = [at for at, w in enumerate(words) if is_number(w) and len(w) <= LONGEST_NUMBER]
        for at in dict.fromkeys(numbers[:1] + numbers[-_MOST_NUMBERS:]):
            if not ways.lane_marks.isdisjoint(words[at + 1 : at + 2]):
                continue
            # Which of the next words are a suffix, only the street's doors can tell.
            cuts = (Tokens(words[: at + 1 + n], tokens.joints) for n in range(_SUFFIX_WORDS + 1))
            for suffix, stop in dict.fromkeys(suffix_at(cut, at, ways.suffix_mark) for cut in cuts):
                if stop < len(words) and is_character(words[stop]) and words[stop] in marks:
                    stop += 1 + (stop + 1 < len(words) and words[stop + 1] in PLACE_ENDINGS)
                yield at, stop, suffix

    def _word(self, typed: tuple[str, bool]) -> _Word:
        word, may_go_on = typed
        start, longer, stop = self._words.find[word]
        postings = self._words.values[start : stop if may_go_on else longer].astype(np.uint64)
        entries, bits = (postings >> 6).astype(np.intp), np.uint64(1) << (postings & 63)
        whole, exact = np.zeros(len(self._heads), np.uint64), longer - start
        np.add.at(whole, entries[:exact], bits[:exact])  # One term has no bit twice.
        if exact == len(entries):
            return _Word(whole, whole)
        begun = whole.copy()
        np.bitwise_or.at(begun, entries[exact:], bits[exact:])
        return _Word(whole, begun)

    def _entries(self, words: list[_Word]) -> _Found:
        entries = np.flatnonzero(reduce(np.logical_and, [word.begun != 0 for word in words]))
        return self._weighed(
            words, _Found(np.zeros(len(entries)), entries, np.full(len(entries), -1))
        )

    def _with_door(self, words: list[_Word], number: str, suffix: str, unfinished: bool) -> _Found:
        doors = self._doors
        start, longer, stop = doors.find[f"{int(number)} {suffix}"]
        end = doors.find[str(int(number))][2] if unfinished else stop
        at = np.arange(start, end)
        for word in words:
            at = at[word.begun[doors.values[at]] != 0]
        costs = _CUT_SHORT * ((at >= longer) + 3.0 * (at >= stop))
        return self._weighed(words, _Found(costs, doors.values[at].astype(np.intp), at))

    def _weighed(self, words: list[_Word], found: _Found) -> _Found:
        """Follow the typed words through each entry, all entries at once."""
        costs, entries, doors = found
        if not len(entries):
            return found
        heads, one = self._heads[entries], np.uint64(1)
        expected, used = np.ones_like(heads), np.zeros_like(heads)
        for word in words:
            free = word.begun[entries] & ~used
            following, at_a_head = free & expected, free & heads
            options = np.where(following, following, np.where(at_a_head, at_a_head, free))
            costs += np.where(following, 0, np.where(at_a_head, _TO_A_HEAD, _TO_A_MIDDLE))
            costs += np.where(options & word.whole[entries], 0, np.where(free, _CUT_SHORT, np.inf))
            expected = options << one
            used |= options & ~options + one  # The lowest of them.
        costs += _ONLY_LOCALITIES * (used & _NAME == 0)
        fair = (costs < _HOPELESS) & ~self._gone[entries]
        costs += (
            _UNTYPED_LANE * (self._lanes[entries].astype(np.uint64) & ~used != 0)
            + self._priors[entries]
        )
        return _Found(costs[fair], entries[fair], doors[fair])
