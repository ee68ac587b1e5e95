"""Removing floors, flats and door codes: what lies behind the street door.

Each rule takes and returns folded text, one address to a line.
"""

import re

from hagm_sdk.text.characters import HAN
from hagm_sdk.text.rules import RareRule

_FLOOR = r"[第之]?(?:地下|负|b)?\d{1,3}(?:[-至]\d{1,3})?(?:[楼层]|f(?![a-z]))"
_OF_THE_FLOOR = r"(?:[之 -]\d{1,2}(?![\d号]))?"
_ROOM = r"[a-z]?\d{1,5}(?:-\d+)*[a-z]?号?(?:室|房(?![产地屋]))"
_DOOR = r"(?:\d{1,2}门|-?(?:\d{1,2}-)*)\d{3,4}(?![\d号米巷弄])"
# A bare 16楼 is a building in much of China, so a floor counts only after a number or a building.
_HAN_FLAT = re.compile(
    rf"""([号栋幢座厦]楼? | 之\d{{1,2}}(?=\ ))
    (?: -?\d{{1,2}}单元 | \ ?{_FLOOR}{_OF_THE_FLOOR} | {_ROOM} | {_DOOR} | 地下[室楼]?(?![{HAN}]) )+
    """,
    re.VERBOSE,
)
_HAN_ROOM = RareRule(
    rf"\d{{1,2}}单元(?:{_FLOOR})?(?:{_ROOM}|{_DOOR})?|{_ROOM}|\d{{1,3}}层", "单元|室|房|层"
)
_BUILDING_AND_ROOM = re.compile(r"([区苑园厦寓村院城]\d{1,3})(?:-\d{1,2})?-\d{3,4}(?![\d号])")

_FLAT_WORDS = (
    "apt|apartment|appt|appartement|unit|suite|ste|flat|room|rm|floor|fl|etage|whg|piso|кв"
)
_SPACED_FLAT = RareRule(
    rf"""\b(?:{_FLAT_WORDS})\b [ .#]*
        (?:[a-z]?-?\d{{1,4}}(?:-[a-z\d]{{1,3}}|[a-z])?|[a-z])\b
    | \b\d{{1,3}}(?:st|nd|rd|th|e|er|eme)\ (?:floor|fl|etage|gauche|droite)\b
    | \b(?:(?:gate|door|entry)\ code|digicode|(?<!zip\ )(?<!post\ )code|buzzer) [ #]* [a-z]?\d\w*
    | \d{{1,4}}호(?:\ [가-힣]{{2,4}}(?=[ ,]*$))?""",
    f"{_FLAT_WORDS}|gauche|droite|code|buzzer|호",
    re.VERBOSE,
)
# After a street with no number yet, #10 is the house, as in Mexico.
_HASH_FLAT = RareRule(r"^(\D*\d[^#]*)# ?[a-z]?\d+[a-z]?\b(?!-\d)", "#")
_LEADING_FLAT = RareRule(r"^(?:# ?\d+[a-z]?[ ,-]+|\d+[a-z]?/(?=\d+ [a-z]))(?=\d)", "#|/")


def remove_spaced(text: str) -> str:
    """Remove "apt 4", "2nd floor", the 4 of "4/12 Oak St" and the like."""
    return _HASH_FLAT.sub(r"\1,", _LEADING_FLAT.sub("", _SPACED_FLAT.sub(",", text)))


def remove_han(text: str) -> str:
    """Remove 3单元, 2楼之1, 1502室 and the like, from text with Arabic numerals and no gaps."""
    return _BUILDING_AND_ROOM.sub(r"\1栋", _HAN_ROOM.sub("", _HAN_FLAT.sub(r"\1", text)))
