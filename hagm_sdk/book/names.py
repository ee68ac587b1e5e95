"""Finding the book's streets in what someone typed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from rapidfuzz.distance import OSA

from hagm_sdk.text.parse import is_han
from hagm_sdk.text.words import LINKING_WORDS, STREET_TYPES

_LONGEST_NAME = 24
"""In Han characters and digits."""
_MOST_WORDS = 8
_SECTION = re.compile(r"(?:\d+|[东西南北中])段$")
_TELLING = re.compile(r"[\d东西南北中一二三四五六七八九十路街道巷弄段]")
"""Characters of which a different one makes a different street, not a typo."""


class Named(NamedTuple):
    """Streets that a text may mean."""

    streets: list[int]
    sure: bool = False
    """The name is spelt out in full, so the model need not be asked."""
    misspelt: bool = False


def _core(words: list[str]) -> str:
    """The part of a name that people do not leave out, written without spaces."""
    core = [word for word in words if word not in STREET_TYPES and word not in LINKING_WORDS]
    return "".join(core or words)


def _near_spellings(name: str) -> Iterator[str]:
    """Keys that a name shares with its typos: one character blanked in Chinese, else dropped."""
    if is_han(name):
        blanked = (at for at, character in enumerate(name) if not _TELLING.match(character))
        yield from (f"{name[:at]}?{name[at + 1 :]}" for at in blanked)
    elif len(name) >= 4:
        yield name
        yield from (name[:at] + name[at + 1 :] for at in range(1, len(name)))
        if len(name) > 8:
            yield name[:4] + "."


class StreetNames:
    """Dictionary look-ups only, so that the cost of a query does not depend on the table."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.by_name: dict[str, list[int]] = {}
        for street, name in enumerate(names):
            self.by_name.setdefault(name, []).append(street)

    @cached_property
    def _by_core(self) -> dict[str, list[int]]:
        """Streets by their name without its type, or in Chinese without its section."""
        index = defaultdict(list)
        for name, streets in self.by_name.items():
            index[_SECTION.sub("", name) if is_han(name) else _core(name.split())] += streets
        return dict(index)

    @cached_property
    def _by_near_spelling(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for name in (*filter(is_han, self.by_name), *(c for c in self._by_core if not is_han(c))):
            for key in _near_spellings(name):
                index[key].append(name)
        return dict(index)

    def _spelt_like(self, name: str) -> list[str]:
        keys = [*_near_spellings(name), name + "."]
        return list(
            dict.fromkeys(found for key in keys for found in self._by_near_spelling.get(key, ()))
        )

    def find(self, text: str, han: bool) -> Named:
        """The streets named by the text that stands beside a house number."""
        if streets := self.by_name.get(text):
            return Named(streets, sure=True)
        return self._find_han(text) if han else self._find_spaced(text.split())

    def _find_han(self, text: str) -> Named:
        # One more character in front makes another name; two or more are a village or the like.
        starts = range(max(2, len(text) - _LONGEST_NAME), len(text) - 2)
        for start in (0, *starts):
            if streets := self.by_name.get(text[start:]) or self._by_core.get(text[start:]):
                return Named(streets)
        alike = self._spelt_like(text) if len(text) <= _LONGEST_NAME else []
        return Named([street for name in alike for street in self.by_name[name]], misspelt=True)

    def _find_spaced(self, words: list[str]) -> Named:
        # The name is the longest run that starts by the number; a town may follow it.
        spans = [words[:end] for end in range(min(len(words), _MOST_WORDS), 0, -1)]
        if types := [at for at, word in enumerate(words) if at and word in STREET_TYPES]:
            spans = [span for span in spans if len(span) > types[0] or span[0] in STREET_TYPES]
        for span in spans:
            if streets := self.by_name.get(" ".join(span)):
                return Named(streets, sure=len(span) > 1 and span[-1] in STREET_TYPES)
            if streets := self._by_core.get(_core(span)):
                return Named(self._closest(streets, span))
            if len(span) == len(words) or span[-1] in STREET_TYPES:
                streets = [s for core in self._spelt_like(_core(span)) for s in self._by_core[core]]
                if streets:
                    return Named(self._closest(streets, span), misspelt=True)
        return Named([])

    def _closest(self, streets: list[int], words: list[str]) -> list[int]:
        """Those of the type that was typed, and of those the ones spelt most nearly so."""
        types = STREET_TYPES.intersection(words)
        streets = [s for s in streets if types.intersection(self.names[s].split())] or streets
        slips = [OSA.distance(_core(words), _core(self.names[s].split())) for s in streets]
        return [street for street, count in zip(streets, slips, strict=True) if count == min(slips)]

    def scan(self, text: str) -> list[tuple[list[int], int, int]]:
        """The streets that Chinese text names, in turn, each with where its name starts and ends."""
        found = []
        start = 0
        while start < len(text) and len(found) < 2:
            for end in range(min(len(text), start + _LONGEST_NAME), start + 2, -1):
                if streets := self._by_core.get(text[start:end]) or self.by_name.get(
                    text[start:end]
                ):
                    found.append((streets, start, end))
                    start = end - 1
                    break
            start += 1
        return found
