"""Finding the street and the house number in normalized text, by rules of language alone."""

import re
from typing import NamedTuple

from hagm_sdk.text.characters import HAN
from hagm_sdk.text.words import STREET_TYPES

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


def _parse_spaced(text: str) -> Address:
    for house in _LATIN_HOUSE.finditer(text):
        number, suffix = house.groups("")
        ahead, behind = text[: house.start()].rstrip(), text[house.end() :]
        letter = _LETTER_BEFORE_TYPE.match(behind)
        if letter and letter[1] in STREET_TYPES:
            suffix, behind = suffix + letter[0], behind[letter.end() :]
        end = _end_of_street(behind)
        following = behind[:end].strip()
        opens_element = ahead.endswith(",") and len(number) < 5 and not _has_type(ahead)
        if following and (not ahead or opens_element or _has_type(following)):
            after = behind[end:].strip()
            return Address(ahead, following, int(number), suffix, after, "{1}{2} {0}")
        if ahead and len(number) < 5:
            before, comma, street = ahead.removesuffix(" ,").rpartition(" , ")
            before += comma.rstrip()
            return Address(before, street, int(number), suffix, behind.strip(), "{0} {1}{2}")
    end = len(text) if "&" in text else _end_of_street(text)
    return Address("", text[:end], None, "", text[end:].strip(), "{1}{2} {0}")


def parse(text: str) -> Address:
    """Split normalized text into its elements."""
    return _parse_han(text) if is_han(text) else _parse_spaced(text)
