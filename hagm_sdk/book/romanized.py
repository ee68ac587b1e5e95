"""Chinese addresses in Latin letters, spelt in Han again by the sounds of the table's names."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice, product

import numpy as np

from hagm_sdk.book.columns import (
    Columns,
    Index,
    Memo,
    Strings,
    group,
    look_up,
    nested,
    plain,
    stacked,
)
from hagm_sdk.book.structure import Addresses, Role
from hagm_sdk.progress import tracked
from hagm_sdk.text.characters import is_han
from hagm_sdk.text.language import (
    AREA_ENDINGS,
    PINYIN_MARKS,
    ROMANIZED_MARKS,
    ROMANIZED_WORDS,
    any_of,
)

_ROLES = Role.AREA, Role.STREET, Role.OTHER
_MOST_SPELLINGS = 6
_LONGEST_NAME = 24
_SHORTEST_NAME = 4
"""In letters. Shorter sounds are also words of other languages."""

_MARKS = ROMANIZED_MARKS | PINYIN_MARKS
_LANE = re.compile(rf"\b({any_of(ROMANIZED_MARKS)}) (\d+)\b|\b(\d+) ?({any_of(PINYIN_MARKS)})\b")
_FLOOR = re.compile(r"\b(?:b?\d+f(?:-\d+)?|b\d)\b")
_DOOR = re.compile(r"(?:\bno )?\b(\d+(?:-\d+)?)(?: ?hao)?\b")
_U_UMLAUT = re.compile(r"(?<=[ln])(?:v|yu)")


def _sounds(name: str) -> list[str]:
    from pypinyin import lazy_pinyin  # It is slow to import, and only building a book needs it.

    return [_U_UMLAUT.sub("u", syllable) for syllable in lazy_pinyin(name)]


class Romanized:
    """The Han names of a book, by their pinyin."""

    def __init__(self, columns: Columns) -> None:
        self._names, self._roles = stacked(Strings, columns, "names"), plain(columns, "roles")
        find = look_up(group(columns, "sounds"), lambda at: self._names[at].isspace())
        self._by_sound = Memo(find)

    @staticmethod
    def build(addresses: Addresses, known: Callable[[str, Role], bool], first: int) -> Columns:
        """The columns of some addresses' localities, streets and other names, but the `known`."""
        shapes = addresses.shapes
        parts = {p.text: p.role for shape in shapes for p in shape.parts if p.role in _ROLES}
        parts |= {shape.street: Role.STREET for shape in shapes if shape.street}
        names = [n for n in parts if is_han(n) and n.isalpha() and len(n) <= _LONGEST_NAME]
        names = [name for name in names if not known(name, parts[name])]

        def filed() -> Iterator[tuple[str, int]]:
            for at, name in enumerate(tracked(names, "Romanizing"), first):
                yield "".join(sounds := _sounds(name)), at
                if parts[name] is Role.AREA and name[-1] in AREA_ENDINGS:
                    yield "".join(sounds[:-1]), at

        roles = bytes(_ROLES.index(parts[name]) for name in names)
        columns = nested(names=Strings.build(names), sounds=Index.build(filed()))
        return columns | {"roles": np.frombuffer(roles, np.uint8)}

    def __len__(self) -> int:
        return len(self._names)

    def erase(self, addresses: Addresses) -> None:
        """Overwrite the names that some addresses have besides their streets and localities."""
        names = {name for shape in addresses.shapes for name in shape.texts(Role.OTHER)}
        found = [at for name in names if is_han(name) for at in self._names.find(name)]
        self._names.erase(at for at in found if _ROLES[self._roles[at]] is Role.OTHER)

    def spellings(self, text: str) -> list[str]:
        """The Han texts that a normalized Latin one may stand for, if it names a known place."""
        lanes = {
            _MARKS[found[1] or found[4]]: found[2] or found[3] for found in _LANE.finditer(text)
        }
        text = _FLOOR.sub(",", _LANE.sub(",", text))
        numbers = "".join(
            lanes[mark] + mark for mark in dict.fromkeys(_MARKS.values()) if mark in lanes
        )
        if door := _DOOR.search(text):
            numbers, text = f"{numbers}{door[1]}号", text[: door.start()] + "," + text[door.end() :]
        found, rest = self._names_in(text)
        if not found[Role.STREET] and not found[Role.OTHER]:
            return []
        areas = [names[0] for names in found[Role.AREA]]
        areas = (
            areas[::-1] if door and door.start() < len(text) / 3 else areas
        )  # The small come first.
        streets = [*found[Role.STREET][:1], [numbers], *found[Role.STREET][1:], *found[Role.OTHER]]
        spelt = islice(product(*streets), _MOST_SPELLINGS)
        return ["".join([*areas, *names]) + rest for names in spelt]

    def _names_at(self, sounds: list[str], start: int) -> Iterator[tuple[int, Sequence[int]]]:
        runs = enumerate(accumulate(sounds[start : start + _LONGEST_NAME]), start + 1)
        return ((stop, names) for stop, sound in runs if (names := self._by_sound[sound]))

    def _names_in(self, text: str) -> tuple[dict[Role, list[list[str]]], str]:
        """For each role, the names that each run of words may be. Then the words that are none."""
        words = _U_UMLAUT.sub("u", text).replace(",", " , ").split()
        sounds = [ROMANIZED_WORDS.get(word, word) for word in words]
        found: dict[Role, list[list[str]]] = {role: [] for role in _ROLES}
        rest, at = [], 0
        while at < len(words):
            # East Minquan Road is 民权东路.
            turned = [*sounds[:at], *sounds[at + 1 : at + 2], sounds[at], *sounds[at + 2 :]]
            orders = (sounds, turned) if words[at] in ROMANIZED_WORDS else (sounds,)
            stop, names = max(
                (hit for order in orders for hit in self._names_at(order, at)),
                key=lambda hit: hit[0],
                default=(0, ()),
            )
            if len("".join(sounds[at:stop])) < _SHORTEST_NAME:
                rest.append(words[at])
                at += 1
                continue
            role = min(self._roles[name] for name in names)
            alike = dict.fromkeys(self._names[n] for n in names if self._roles[n] == role)
            found[_ROLES[role]].append(list(alike))
            rest.append(",")
            at = stop
        return found, " , ".join(filter(None, (run.strip() for run in " ".join(rest).split(","))))
