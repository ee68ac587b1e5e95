"""The towns, districts and postcodes that a text names: the table's own, and those of elsewhere."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.columns import Memo
from hagm_sdk.book.phrases import span
from hagm_sdk.book.towns import Town, towns
from hagm_sdk.geometry.sphere import Point, length
from hagm_sdk.text.language import AREA_ENDINGS, TOWN_ENDINGS
from hagm_sdk.text.tokens import Tokens, is_character, is_number

_COVERED_M = 600.0
"""A town whose centre lies this close to a stored door is one of the table's."""
_MOTHER_CITY = 3
"""A town this many times as large as the table's own may hold them. A smaller one lies beside."""
_FAMOUS = 300_000
"""The name of a town this large is taken for it even with other words after it."""

Circles = Sequence[tuple[Point, float]]


class Locality(NamedTuple):
    """Some tokens, and the place that they name."""

    start: int
    stop: int
    circles: Circles
    """Its centre and reach, or those of each namesake. A place of elsewhere has none."""
    area: int = -1
    """Its number in the book, if it has one."""
    town: bool = False
    """Whether it is a plain name, and no postcode, state or country."""
    famous: bool = False

    @property
    def used(self) -> int:
        """A bit for each of its tokens."""
        return span(self.start, self.stop)

    def remoteness(self, point: Point) -> float:
        """How many times its reach a point lies from it."""
        return min([math.dist(centre, point) / (reach + 200) for centre, reach in self.circles])


def longest(found: list[Locality]) -> list[Locality]:
    """The localities that no longer one overlaps. Of two alike, the first stays."""
    taken, kept = 0, []
    for locality in sorted(found, key=lambda locality: locality.start - locality.stop):
        if not taken & (used := locality.used):
            taken |= used
            kept.append(locality)
    return kept


def towns_in(tokens: Tokens, ends: set[int]) -> Iterator[tuple[int, int, tuple[int, ...]]]:
    """Within a run of characters, a name counts only at a seam, or if a town's ending follows."""
    words, phrases = tokens.words, towns().phrases
    character = False
    for start, word in enumerate(words):
        after_one, character = character, is_character(word)
        if after_one and character and start not in ends:
            after_a_door = start > 1 and is_number(words[start - 2])
            if not after_a_door and TOWN_ENDINGS.isdisjoint(words[start + 2 : start + 4]):
                continue
        for stop, found in phrases.at(words, start):
            stop += stop < len(words) and words[stop] in AREA_ENDINGS
            ends.add(stop)
            yield start, stop, tuple(found)


def as_locality(start: int, stop: int, near: Sequence[Town], named: Sequence[Town]) -> Locality:
    """Tokens that are the name of some towns, of which some are `near`."""
    famous = any(town.people >= _FAMOUS for town in named)
    if famous:  # New York is the city, even to a table in a state beside New York.
        near = [town for town in near if town.people]
    circles = [(town.centre, town.reach_m) for town in near]
    return Locality(
        start, stop, circles, -1, famous or all(t.people for t in near or named), famous
    )


class Localities:
    """Finds localities by a book, and by the gazetteer."""

    def __init__(self, book: AddressBook) -> None:
        self._book = book
        self._areas, self._towns = Memo(self._area), Memo(self._town)

    def own(self, tokens: Tokens) -> list[Locality]:
        """The book's localities that a text names."""
        words, lane_marks = tokens.words, self._book.ways.lane_marks
        named = [
            Locality(start, stop, *self._areas[areas[0]])
            for start, stop, areas in self._book.area_phrases.find(words)
            # A few rows may have 5段 ahead of their street, but it is a section of most.
            if not (words[stop - 1] in lane_marks and is_number(words[start]))
        ]
        return longest(named) if len(named) > 1 else named

    def names_nothing(self, word: str) -> bool:
        """Whether a word is no number, and starts the name of no locality or town."""
        return not (
            is_number(word) or self._book.area_phrases.starts(word) or towns().phrases.starts(word)
        )

    def with_towns(self, tokens: Tokens, own: list[Locality]) -> list[Locality]:
        """Those, and the towns of the gazetteer."""
        found = towns_in(tokens, {locality.stop for locality in own})
        named = [Locality(start, stop, *self._towns[ids]) for start, stop, ids in found]
        if named and own:  # 上海浦东 is two of the table's names, whatever the gazetteer has.
            covered = sum(locality.used for locality in own)
            named = [place for place in named if place.circles or place.used & ~covered]
        return longest(own + named) if named else own

    def _area(self, area: int) -> tuple[Circles, int, bool]:
        name, (centre, reach_m, _) = self._book.area_names[area], self._book.area_extents[area]
        return [(centre, reach_m)], area, not any(map(str.isdigit, name)) and len(name.encode()) > 2

    def _town(self, numbers: tuple[int, ...]) -> tuple[Circles, int, bool, bool]:
        named = towns().take(list(numbers))
        return as_locality(0, 0, list(filter(self._holds_doors, named)), named)[2:]

    def _holds_doors(self, town: Town) -> bool:
        centre, extent_m = self._book.bounds
        if math.dist(centre, town.centre) > extent_m + town.reach_m:
            return False
        found = self._book.nearest.find(town.centre, town.reach_m)
        if not found or not town.people or found[1] < _COVERED_M:
            return bool(found)
        return town.people > _MOTHER_CITY * self._largest_town

    @cached_property
    def _largest_town(self) -> int:
        """The population of the largest town that the table covers the centre of."""
        centre, extent_m = self._book.bounds
        away = length(towns().centres(slice(None)) - centre)
        near = towns().take((away < extent_m + _COVERED_M).nonzero()[0].tolist())
        covered = (town for town in near if self._book.nearest.find(town.centre, _COVERED_M))
        return next(covered, Town((), 0)).people  # They come from the largest down.
