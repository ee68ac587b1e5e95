"""Texts that one street and its localities explain, which need neither ranker nor network."""

import re

from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.columns import Memo
from hagm_sdk.book.forms import PLAIN_SUFFIX, SUFFIX_BITS
from hagm_sdk.book.localities import Localities, Locality
from hagm_sdk.book.structure.address import BLANK
from hagm_sdk.book.structure.plates import LONGEST_NUMBER
from hagm_sdk.book.ways import Spot
from hagm_sdk.results import Source
from hagm_sdk.text.characters import HAN
from hagm_sdk.text.language import AREA_ENDINGS, STREET_TYPES
from hagm_sdk.text.tokens import in_book_spelling, is_character, is_number, respelt

SURE_SLACK_M = 100.0
"""With more, a small street may be a stray spelling of another, which the ranker must weigh."""
LOST_SLACK_M = 500.0
"""With this much, the book knows a door's street and no more."""
_LARGE_STREET = 6
FEW_SUB_NUMBERS = 4
"""Most doors that have sub-numbers have no more than these."""
_LONGEST_TEXT = 120
_LONGEST_TAIL = 3
"""In words. Longer ones are left to the reader."""

_PLATE = re.compile(rf"([0-9]+)({PLAIN_SUFFIX})?")
_AFTER_THE_DOOR = re.compile(
    rf"[^{HAN}]*[{HAN}]+?[0-9]+(?:(?!号)[{HAN}]?-?[0-9]+)*(?:号(?![楼院])|(?![号0-9a-z-]))"
)
"""Of unspaced text: all up to the end of its first run of numbers."""

Settled = tuple[Spot, str]
"""A spot, and what it names if that is not its stored row."""


def may_be_the_door(book: AddressBook, spot: Spot, number: int, suffix: str) -> bool:
    """Whether the 77 of "3-77 Oak St" may be the door: not if 3-76 is listed, nor in 3-1/2."""
    if book.street_first(spot.row) or suffix[:1] != "-" or not suffix[1:].isdecimal():
        return False
    sibling = book.ways.suffix(spot.row)[1:] if book.number(spot.row) == number else ""
    return not (sibling.isdecimal() and abs(int(sibling) - int(suffix[1:])) <= FEW_SUB_NUMBERS)


def well_placed(book: AddressBook, spot: Spot, way: int) -> bool:
    """Whether the book alone may answer for a door that it has placed on a way."""
    if spot.slack_m <= SURE_SLACK_M:
        return True
    large = book.ways.doors.size(way) >= _LARGE_STREET or book.ways.lane_mark(way)
    return spot.slack_m <= LOST_SLACK_M and bool(large) and not book.free_text


class FastLane:
    """Looks a text up as it stands, or less a town or a remark at its end."""

    def __init__(self, book: AddressBook, localities: Localities) -> None:
        self._book, self._localities = book, localities
        self._tails = Memo(self._towns_in)
        telling = book.names.endings | AREA_ENDINGS | set(filter(is_character, STREET_TYPES))
        marks = "".join(sorted(book.ways.door_marks - {"号"}))
        self._telling = re.compile(
            rf"^[0-9&,/ -]*[0-9](?![{HAN}])|[0-9](?:号楼|[-{marks}])|[&{''.join(sorted(telling))}]"
        )

    def find(self, text: str) -> Settled | None:
        """The place of a normalized text, if it leaves no doubt."""
        book = self._book
        spot = self._door(text) if len(text) <= _LONGEST_TEXT else None
        if spot is None or spot.source is Source.EXACT:
            rows = book.forms.rows(text)
            if len(rows) == 1:
                return Spot(book.points[rows[0]], Source.EXACT, 0.0, rows[0]), ""
            if rows:
                return None
        if spot:
            return spot, ""
        if book.free_text or len(text) > _LONGEST_TEXT:
            return None
        if is_character(text[0]):
            head = _AFTER_THE_DOOR.match(text)
            if not head or head.end() == len(text) or self._telling.search(text[head.end() :]):
                return None
            if (
                not self._localities.names_nothing(text[head.end() :])
                or in_book_spelling(text) != text
            ):
                return None
            spot = self._door(head[0])
            return spot and (spot, "")
        return self._crossing(text) or self._without_tail(text)

    def _door(self, text: str) -> Spot | None:
        book = self._book
        forms, ways = book.forms, book.ways
        plates = [*_PLATE.finditer(text)][::-1] if forms.have_lanes else _PLATE.finditer(text)
        for plate in plates:
            start, end = plate.span()
            if found := forms.ways(text[:start] + BLANK + text[end:]):
                number, suffix = plate.groups("")
                break
            # The 9 of 2-19-9 is a door, and no suffix.
            if plate[2] and (found := forms.ways(text[: plate.start(2) + 1] + BLANK + text[end:])):
                number, suffix = plate[2][1:], ""
                break
        else:
            return None
        way, label = divmod(found[0], 1 << SUFFIX_BITS)
        is_a_door = number.isdecimal() and len(number) <= LONGEST_NUMBER
        if len(found) > 1 or not is_a_door or (label and suffix):
            return None
        if suffix:
            suffix = suffix[-1] if suffix[-1] > ":" else f"-{int(suffix[1:])}"
        elif label:
            suffix = ways.label(label)
        spots = ways.door(way, door := int(number), suffix)
        spot = spots[0]
        if spot.source is Source.EXACT:
            return spot if len(spots) == 1 else None
        if suffix[:1] == "-" and (
            ways.lanes.listed(way, door) or may_be_the_door(book, spot, door, suffix)
        ):
            return None
        return spot if spot.slack_m <= SURE_SLACK_M or well_placed(book, spot, way) else None

    def _crossing(self, text: str) -> Settled | None:
        one, joint, other = text.partition(" & ")
        if not joint or len(first := self._book.forms.streets(one)) != 1:
            return None
        if len(second := self._book.forms.streets(other)) != 1 or first == second:
            return None
        spot = self._book.ways.crossing[min(*first, *second), max(*first, *second)]
        labels = self._book.street_labels
        return spot and (spot, f"{labels[first[0]]} & {labels[second[0]]}")

    def _without_tail(self, text: str) -> Settled | None:
        space = len(text)
        for _ in range(_LONGEST_TAIL):
            if (space := text.rfind(" ", 0, space)) < 0:
                break
            space -= 2 * (text[space - 1] == ",")
            if (places := self._tails[text[space:]]) is None:
                continue
            head = text[:space]
            if found := self._crossing(head) or ((spot := self._door(head)) and (spot, "")):
                point = found[0].point
                return found if all(place.remoteness(point) <= 1 for place in places) else None
        return None

    def _towns_in(self, tail: str) -> list[Locality] | None:
        """The towns of a text's last words, if they are the table's and the rest are remarks."""
        words, joints = tokens = respelt(tail)
        if len(words) == 1 and self._localities.names_nothing(words[0]):
            return [] if "," in joints[0] and not self._book.names.weight[words[0]] else None
        places = self._localities.with_towns(tokens, self._localities.own(tokens))
        if not all(place.circles and place.area < 0 for place in places):
            return None
        named, weight = sum(place.used for place in places), self._book.names.weight
        rest = [at for at in range(len(words)) if not named >> at & 1]
        if any(is_number(words[at]) or weight[words[at]] for at in rest) or "&" in tail:
            return None
        return places if not rest or "," in "".join(joints[: rest[0] + 1]) else None
