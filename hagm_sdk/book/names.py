"""Finding the book's streets in what someone typed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, filterfalse
from typing import NamedTuple

from rapidfuzz.distance import OSA

from hagm_sdk.text.parse import is_han
from hagm_sdk.text.words import LINKING_WORDS, STREET_TYPES

_LONGEST_NAME = 24
"""In Han characters and digits."""
_MOST_WORDS = 8
_LONG_NAME = 8
"""In letters."""
_NAME_GOES_ON = STREET_TYPES | {"ext", "n", "s", "e", "w", "ne", "nw", "se", "sw"}
_SECTION = re.compile(r"(?:\d+|[东西南北中])段")
_TELLING = frozenset("东西南北中一二三四五六七八九十")
"""One of these in place of another makes a different street, not a typo."""


class Named(NamedTuple):
    """Streets that a text may mean."""

    streets: list[int]
    sure: bool = False
    """The name is spelt out in full, so the model need not be asked."""
    misspelt: bool = False
    retyped: bool = False
    """The text gives the name another street type, or goes on to one."""


def _own_words(words: list[str]) -> list[str]:
    """The words of a name that people do not leave out."""
    own = [word for word in words if word not in STREET_TYPES and word not in LINKING_WORDS]
    return own or words


def _core(words: list[str]) -> str:
    return "".join(_own_words(words))


def _near_spellings(name: str) -> Iterator[str]:
    """Keys that a name shares with its typos: itself, and itself less one character."""
    if is_han(name):
        yield name
        yield from (name[:at] + name[at + 1 :] for at in range(len(name)) if not name[at].isdigit())
    elif len(name) >= 4:
        yield name
        yield from (name[:at] + name[at + 1 :] for at in range(1, len(name)))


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
        index: dict[str, list[int]] = defaultdict(list)
        for name, streets in self.by_name.items():
            index[_SECTION.sub("", name) if is_han(name) else _core(name.split())] += streets
        return dict(index)

    @cached_property
    def _by_short_form(self) -> dict[tuple[str, str], list[int]]:
        """Streets by their type and a last word, or four letters: Bd Blanqui, Mass Ave."""
        index: dict[tuple[str, str], list[int]] = defaultdict(list)
        for name, streets in self.by_name.items():
            words = name.split()
            own = _own_words(words)
            if len(own) > 1 or len(own[0]) > _LONG_NAME:
                for kind in STREET_TYPES.intersection(words):
                    index[kind, own[-1] if len(own) > 1 else own[0][:4]] += streets
        return dict(index)

    @cached_property
    def _by_near_spelling(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for name in (*filter(is_han, self.by_name), *filterfalse(is_han, self._by_core)):
            for key in _near_spellings(name):
                index[key].append(name)
        return dict(index)

    def _spelt_like(self, name: str) -> list[str]:
        found = (self._by_near_spelling.get(key, ()) for key in _near_spellings(name))
        return list(dict.fromkeys(chain.from_iterable(found)))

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
        alike = [
            name
            for name in (self._spelt_like(text) if len(text) <= _LONGEST_NAME else ())
            if OSA.distance(name, text) == 1 and len(_TELLING & (set(name) ^ set(text))) < 2
        ]
        return Named([street for name in alike for street in self.by_name[name]], misspelt=True)

    def _find_spaced(self, words: list[str]) -> Named:
        # The name is the longest run that starts by the number; a town may follow it.
        spans = [words[:end] for end in range(min(len(words), _MOST_WORDS), 0, -1)]
        if types := [at for at, word in enumerate(words) if at and word in STREET_TYPES]:
            spans = [span for span in spans if len(span) > types[0] or span[0] in STREET_TYPES]
        for span in spans:
            rest, kinds, core = words[len(span) :], STREET_TYPES.intersection(span), _core(span)
            goes_on = not _NAME_GOES_ON.isdisjoint(rest[:1])
            ended = len(span) > 1 and span[-1] in STREET_TYPES and not goes_on
            whole = ended or not rest
            if streets := self.by_name.get(" ".join(span)):
                return Named(streets, sure=whole, retyped=goes_on)
            if streets := self._by_core.get(core):
                if of_kind := self._of_kind(streets, kinds):
                    return Named(of_kind, sure=whole and bool(kinds))
                return Named(self._shortened(kinds, core) + streets, retyped=bool(kinds))
            if whole and (streets := self._shortened(kinds, core) or self._misspelt(kinds, core)):
                return Named(streets, misspelt=True)
        return Named([])

    def _of_kind(self, streets: list[int], kinds: frozenset[str]) -> list[int]:
        return [s for s in streets if STREET_TYPES.intersection(self.names[s].split()) == kinds]

    def _misspelt(self, kinds: frozenset[str], core: str) -> list[int]:
        """The streets of this type that are a slip away, or two slips in a long name."""
        if any(map(str.isdigit, core)):
            return []  # 113th is no slip for 112th.
        slips = {near: OSA.distance(core, near) for near in self._spelt_like(core)}
        for count in (1, 2) if len(core) >= _LONG_NAME else (1,):
            streets = [s for near in slips if slips[near] == count for s in self._by_core[near]]
            if streets := self._of_kind(streets, kinds) if kinds else streets:
                return streets
        return []

    def _shortened(self, kinds: frozenset[str], core: str) -> list[int]:
        return [
            street for kind in sorted(kinds) for street in self._by_short_form.get((kind, core), ())
        ]

    def scan(self, text: str) -> list[tuple[list[int], int, int]]:
        """The first two streets that Chinese text names, with where each name starts and ends."""
        found: list[tuple[list[int], int, int]] = []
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
