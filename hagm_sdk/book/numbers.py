"""Which of a text's numbers may be the door of a street that it mentions, and how likely."""

import math

from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.fast_lane import FEW_SUB_NUMBERS, may_be_the_door
from hagm_sdk.book.localities import Locality
from hagm_sdk.book.names import Mention
from hagm_sdk.book.paths import Path
from hagm_sdk.book.streets import along
from hagm_sdk.book.structure.levels import is_range
from hagm_sdk.book.structure.plates import LONGEST_NUMBER, linked
from hagm_sdk.book.ways import Spot
from hagm_sdk.book.weighing import Evidence
from hagm_sdk.results import Source
from hagm_sdk.text.tokens import Tokens, is_character, is_number

_MOST_NUMBERS = 4
_EDGE_M = 250.0
"""A street ends at the edge of the table's area if there is no door this far around its sequel."""


def door_numbers(
    tokens: Tokens, numbers: list[int], mention: Mention, localities: list[Locality]
) -> list[int]:
    """The `numbers` nearest to a name, less those within a postcode, a fraction or a path."""
    words, joints = tokens

    def is_free(at: int) -> bool:
        if mention.used >> at & 1 or len(words[at]) > LONGEST_NUMBER:
            return False
        if at and is_number(words[at - 1]):
            if joints[at + 1] == "/" or (joints[at] == "/" and len(words[at - 1] + words[at]) == 2):
                return False
        elif at - 2 >= mention.stop and linked(tokens, at - 2) == at:
            return False
        for place in localities:
            if place.start <= at < place.stop and place.stop - place.start > 1:
                return False
            if place.circles and mention.stop <= place.start < place.stop == at:
                return "," in joints[at]  # The 8 of "Paris 8" is a district.
        return True

    free = list(filter(is_free, numbers))
    if len(free) > 1:
        free.sort(key=lambda at: min(abs(at - mention.start), abs(at + 1 - mention.stop)))
    return free[:_MOST_NUMBERS]


def _runs_on(number: str, following: str) -> bool:
    """Whether two numbers look like a range, or like a door and its sub-number."""
    if not following.isdecimal():
        return False
    return is_range(int(number), int(following)) or int(following) <= FEW_SUB_NUMBERS


def number_evidence(
    book: AddressBook, tokens: Tokens, mention: Mention, at: int, path: Path
) -> Evidence:
    """What the place and the form of the number at `at` say of a path from it."""
    (words, joints), spot, suffix = tokens, path.spot, path.suffix
    behind, last = at >= mention.stop, words[path.stop - 1]
    previous = words[at - 1] if at and not mention.used >> at - 1 & 1 else ""
    found: dict[str, float] = {
        "gap": min(at - mention.stop if behind else max(mention.start - path.stop, 0), 4),
        "wrong_side": behind != book.street_first(spot.row),
        "comma": not behind and "," in joints[path.stop],
        "run_in": at > 0 and not joints[at] and not is_character(words[at - 1]),
        "odd_mark": is_character(last) and last not in book.ways.door_marks,
        "levels": path.levels,
        "remarked": path.remarked,
        "skipped": path.skipped,
        "new_lane": path.new_lane,
        "past_the_end": spot.inward is not None,
    }
    if previous.isdecimal():
        found |= {"after_number": 1, "runs_on": _runs_on(previous[-LONGEST_NUMBER:], words[at])}
    if suffix and spot.source is not Source.EXACT:
        found |= {
            "new_suffix": 1,
            "new_dash": may_be_the_door(book, spot, int(words[at]), suffix),
            "likely_dash": suffix[0] == "-" and _runs_on(words[at], suffix[1:]),
            "ordinal": len(suffix) > 1 and suffix.isalpha(),
        }
    return {name: value for name, value in found.items() if value}


def leaves_the_area(book: AddressBook, spot: Spot) -> bool:
    """Whether a door far past the end of its street would be past the edge of the table too."""
    if not spot.inward or not (apart := math.dist(spot.point, spot.inward)):
        return False
    return not book.nearest.find(along(spot.point, spot.inward, -1.2 * _EDGE_M / apart), _EDGE_M)
