"""Finding the book's streets in what someone typed."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import chain, filterfalse, product
from typing import NamedTuple

from rapidfuzz.distance import OSA

from hagm_sdk.text.parse import is_han
from hagm_sdk.text.words import LINKING_WORDS, STREET_TYPES

_LONGEST_NAME = 24
"""In Han characters and digits."""
_SHORTEST_NAME = 3
_MOST_WORDS = 8
_MOST_NAMESAKES = 8
_LONG_NAME = 8
"""In letters."""
_NAME_GOES_ON = STREET_TYPES | {"ext", "n", "s", "e", "w", "ne", "nw", "se", "sw"}
_SECTION = re.compile(r"(?:\d+|[东西南北中])段")
_TELLING = frozenset("东西南北中一二三四五六七八九十")
"""One of these in place of another makes a different street, not a typo."""
_JOINT = re.compile(r" (?:&|and|at|et|angle|y|und) ")
_HAN_JOINT = re.compile(r"路?口?(?: ?& ?|[与和及跟]|)")
_HAN_CROSSING = re.compile(r"[&口]|交[叉汇界会岔]|十字")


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


def _near_spellings(name: str) -> list[str]:
    """Keys that a name shares with its typos: itself, and itself less one character."""
    if is_han(name):
        spared = [at for at, character in enumerate(name) if not character.isdigit()]
    elif len(name) >= 4:
        spared = list(range(1, len(name)))
    else:
        return []
    return [name, *[name[:at] + name[at + 1 :] for at in spared]]


class StreetNames:
    """Dictionary look-ups only, so that the cost of a query does not depend on the table."""

    def __init__(self, names: list[str]) -> None:
        self._names = names
        self._by_name: dict[str, list[int]] = {}
        for street, name in enumerate(names):
            self._by_name.setdefault(name, []).append(street)
        self.find = lru_cache(maxsize=1 << 14)(self._find)

    @cached_property
    def _by_core(self) -> dict[str, list[int]]:
        """Streets by their name without its type, or in Chinese without its section."""
        index: dict[str, list[int]] = defaultdict(list)
        for name, streets in self._by_name.items():
            index[_SECTION.sub("", name) if is_han(name) else _core(name.split())] += streets
        return dict(index)

    @cached_property
    def _by_short_form(self) -> dict[tuple[str, str], list[int]]:
        """Streets by their type and a last word, or four letters: Bd Blanqui, Mass Ave."""
        index: dict[tuple[str, str], list[int]] = defaultdict(list)
        for name, streets in self._by_name.items():
            words = name.split()
            own = _own_words(words)
            if len(own) > 1 or len(own[0]) > _LONG_NAME:
                for kind in STREET_TYPES.intersection(words):
                    index[kind, own[-1] if len(own) > 1 else own[0][:4]] += streets
        return dict(index)

    @cached_property
    def _by_near_spelling(self) -> dict[str, tuple[str, ...]]:
        """Tuples of strings, unlike lists, cost the garbage collector nothing."""
        index: dict[str, tuple[str, ...]] = {}
        for name in (*filter(is_han, self._by_name), *filterfalse(is_han, self._by_core)):
            alone = (name,)
            for key in _near_spellings(name):
                index[key] = index.get(key, ()) + alone
        return index

    @cached_property
    def _openings(self) -> frozenset[str]:
        return frozenset(name[:_SHORTEST_NAME] for name in (*self._by_name, *self._by_core))

    def _spelt_like(self, name: str) -> list[str]:
        found = filter(None, map(self._by_near_spelling.get, _near_spellings(name)))
        return list(dict.fromkeys(chain.from_iterable(found)))

    def _find(self, text: str, han: bool) -> Named:
        """The streets named by the text that stands beside a house number."""
        if streets := self._by_name.get(text):
            return Named(streets, sure=True)
        return self._find_han(text) if han else self._find_spaced(text.split())

    def _find_han(self, text: str) -> Named:
        # One more character in front makes another name; two or more are a village or the like.
        starts = range(max(2, len(text) - _LONGEST_NAME), len(text) - _SHORTEST_NAME + 1)
        for start in (0, *starts):
            if streets := self._by_name.get(text[start:]) or self._by_core.get(text[start:]):
                return Named(streets)
        alike = [
            name
            for name in (self._spelt_like(text) if len(text) <= _LONGEST_NAME else ())
            if OSA.distance(name, text) == 1 and len(_TELLING & (set(name) ^ set(text))) < 2
        ]
        return Named([street for name in alike for street in self._by_name[name]], misspelt=True)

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
            if streets := self._by_name.get(" ".join(span)):
                return Named(streets, sure=whole, retyped=goes_on)
            if streets := self._by_core.get(core):
                if of_kind := self._of_kind(streets, kinds):
                    return Named(of_kind, sure=whole and bool(kinds))
                return Named(self._shortened(kinds, core) + streets, retyped=bool(kinds))
            if whole and (streets := self._shortened(kinds, core) or self._misspelt(kinds, core)):
                return Named(streets, misspelt=True)
        return Named([])

    def _of_kind(self, streets: list[int], kinds: frozenset[str]) -> list[int]:
        return [s for s in streets if STREET_TYPES.intersection(self._names[s].split()) == kinds]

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

    def pairs(self, text: str, han: bool) -> list[tuple[int, int]]:
        """The pairs of streets whose crossing a text may name."""
        if not han:
            named = [self.find(part, han).streets for part in _JOINT.split(text.split(" ,")[0])[:2]]
        elif _HAN_CROSSING.search(text):
            one, _, end = self._scan(text, 0)
            other, start, _ = self._scan(text, end)
            named = [one, other] if _HAN_JOINT.fullmatch(text, end, start) else []
        else:
            named = []
        if len(named) < 2:
            return []
        return list(product(named[0][:_MOST_NAMESAKES], named[1][:_MOST_NAMESAKES]))

    def _scan(self, text: str, first: int) -> tuple[list[int], int, int]:
        """The next street that Chinese text names, if any, with where its name starts and ends."""
        for start in range(first, len(text)):
            if text[start : start + _SHORTEST_NAME] in self._openings:
                ends = range(start + _SHORTEST_NAME, min(len(text), start + _LONGEST_NAME) + 1)
                for end in reversed(ends):
                    name = text[start:end]
                    if streets := self._by_core.get(name) or self._by_name.get(name):
                        return streets, start, end
        return [], len(text), len(text)
