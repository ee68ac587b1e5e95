"""Finding the street and the house number in normalized text, by rules of language alone."""

import re
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from hagm_sdk.text.characters import HAN
from hagm_sdk.text.words import LINKING_WORDS, STREET_TYPES

_NOT_A_STREET = rf"(?![街路巷道场])(?=[{HAN}]{{2}}|$)"
_AREA = re.compile(
    rf"""(中国|台湾省?)?
    ([{HAN}]{{2,3}}省|[{HAN}]{{2,5}}自治区)?
    (?:([{HAN}]{{2,4}}?市){_NOT_A_STREET})?
    (?:([{HAN}]{{1,4}}?(?:(?<![小社园校厂景宅])区|县|市)){_NOT_A_STREET})?
    (?:([{HAN}]{{2,4}}?(?:街道|里\d+邻)){_NOT_A_STREET}|(\d+邻))?""",
    re.VERBOSE,
)
_HAN_HOUSE = re.compile(r"(?<![\d-])(\d{1,5})(-\d+|-?[a-z])?(号(?!线)楼?|[栋幢]|番地?)")
_HAN_LAST_NUMBER = re.compile(r"(?<![\da-z])(\d{1,4})()()$")
_HAS_HAN = re.compile(f"[{HAN}]")

_LATIN_HOUSE = re.compile(r"(?<![^ ])(\d{1,5})(-[^ ]+|[a-z]|/\d+)?(?![^ ])")
_LETTER_BEFORE_TYPE = re.compile(r" (?:[a-z]{1,2}\d?|ter|quater)(?: \d\w+)?(?= (\w+) \w)")
_MOST_NUMBERS = 8
_END_OF_STREET = re.compile(r" [,&]| \d{5}\b|$")


class Address(NamedTuple):
    """The elements of an address. `str(address)` puts them together again."""

    before: str
    """What comes ahead of the street: in Chinese its province, city and district."""
    street: str
    """All that comes between `before` and `after` where there is no house number."""
    number: int | None
    suffix: str
    """What tells doors of one number apart: "-1", "b"."""
    after: str
    layout: str
    """How the street and the number are written, as a format string."""

    @property
    def han(self) -> bool:
        """Whether it is written without spaces."""
        return " " not in self.layout

    @property
    def plate(self) -> tuple[int, str]:
        """The number and the suffix, however the two are joined."""
        return self.number or 0, self.suffix.strip(" -")

    def __str__(self) -> str:
        house = self.street
        if self.number is not None:
            house = self.layout.format(self.street, self.number, self.suffix)
        return ("" if self.han else " ").join(filter(None, (self.before, house, self.after)))


def is_han(text: str) -> bool:
    """Whether the Chinese rules apply to a text."""
    return not text.isascii() and _HAS_HAN.search(text) is not None


def areas(text: str) -> list[str]:
    """The administrative areas that a Chinese address starts with, largest first."""
    match = _AREA.match(text)
    return list(filter(None, match.groups())) if match else []


def without_areas(text: str) -> str:
    """A text less the administrative areas that it starts with."""
    match = _AREA.match(text)
    return text[match.end() :] if match else text


def elements(text: str) -> list[str]:
    """The parts of a text between its commas."""
    return [element.strip() for element in text.split(",") if element.strip()]


def place_names(address: Address) -> list[str]:
    """What an address says of where its street is: city, district, postcode and the like."""
    if address.han:
        return areas(address.before)
    return [word for word in f"{address.before} {address.after}".split() if len(word) > 1]


def _parse_han(text: str) -> Address:
    start = len(text) - len(without_areas(text))
    before = text[:start]
    house = _HAN_HOUSE.search(text, start + 1) or _HAN_LAST_NUMBER.search(text, start + 1)
    if not house:
        return Address(before, text[start:], None, "", "", "{0}{1}{2}号")
    number, suffix, unit = house.groups("")
    street, after = text[start : house.start()], text[house.end() :]
    return Address(before, street, int(number), suffix, after, "{0}{1}{2}" + unit)


def _end_of_street(text: str) -> int:
    end = _END_OF_STREET.search(text)
    return end.start() if end else len(text)


def _has_type(words: str) -> bool:
    return not STREET_TYPES.isdisjoint(words.split())


def _reading(text: str, house: re.Match[str]) -> tuple[int, Address] | None:
    """The address if this number is its house's, and how unlikely that is: 0 at best."""
    number, suffix = house.groups("")
    ahead, behind = text[: house.start()].rstrip(), text[house.end() :]
    letter = _LETTER_BEFORE_TYPE.match(behind)
    if letter and letter[1] in STREET_TYPES:
        suffix, behind = suffix + letter[0], behind[letter.end() :]
    end = _end_of_street(behind)
    following, long = behind[:end].strip(), len(number) == 5
    typed = _has_type(following)
    opens_element = ahead.endswith(",") and not long and not _has_type(ahead)
    if following and (not ahead or opens_element or typed):
        address = Address(ahead, following, int(number), suffix, behind[end:].strip(), "{1}{2} {0}")
        return 0 if typed else 3 if long else 1, address  # Five digits are more often a postcode.
    if not ahead or long:
        return None
    before, comma, street = ahead.removesuffix(" ,").rpartition(" , ")
    address = Address(
        before + comma.rstrip(), street, int(number), suffix, behind.strip(), "{0} {1}{2}"
    )
    # In Calle 45 70-20 and Via 20 Settembre 5, the first number is part of the name.
    nameless = all(word in STREET_TYPES or word in LINKING_WORDS for word in street.split())
    return 2 if nameless else 0 if _has_type(street) else 1, address


def _parse_spaced(text: str) -> Address:
    readings = []
    for house in islice(_LATIN_HOUSE.finditer(text), _MOST_NUMBERS):
        if reading := _reading(text, house):
            if not reading[0]:
                return reading[1]
            readings.append(reading)
    if readings:
        return min(readings, key=itemgetter(0))[1]
    end = len(text) if "&" in text else _end_of_street(text)
    return Address("", text[:end], None, "", text[end:].strip(), "{1}{2} {0}")


def parse(text: str) -> Address:
    """Split normalized text into its elements."""
    return _parse_han(text) if is_han(text) else _parse_spaced(text)
