"""The distinct names of a book's streets, and their words."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import OSA

from hagm_sdk.book.columns import Columns, Index, Memo, Strings, group, look_up, nested, stacked
from hagm_sdk.book.phrases import Phrases, span
from hagm_sdk.progress import tracked
from hagm_sdk.text.language import STREET_TYPES
from hagm_sdk.text.tokens import Tokens, is_character, is_number, respelt

_LONGEST_WORD = 24
_STEM = 4
"""Long words are also filed under this many of their first letters: Mass Ave."""
_CLIPPED = 11
"""Only words this long are: Wood Rd is not Woodland Rd."""
_ENDING_WEIGHT = 0.3
"""Of the letters run into a number, such as the th of 5th, which people leave out."""
_TYPE_SHARE = 0.01
_COMMON_SHARE = 0.004
"""A word of this share of the names is a street type or the like, and may be cut very short."""


class Mention(NamedTuple):
    """Tokens that may be a name. `used` has a bit for each, between `start` and `stop`."""

    name: int
    start: int
    stop: int
    used: int
    matched: float
    """The weight of the name's words that the text has."""
    missing: float = 0.0
    rarest_missing: float = 0.0
    slips: float = 0.0
    """Typos, and fractions for abbreviations."""
    disorder: int = 0
    open_ends: tuple[bool, bool] = False, False
    """Whether the text lacks the name's first word, and its last, unless that only links."""

    @property
    def whole(self) -> bool:
        """Whether the text spells the name out."""
        return not (self.missing or self.slips or self.disorder) and self.used == span(
            self.start, self.stop
        )


def terms_of(words: Sequence[str]) -> Iterator[str]:
    """Words and their pairs. A pair of characters may skip one, in case that is mistyped."""
    yield from words
    yield from map(" ".join, pairwise(words))
    yield from (f"{a}_{b}" for a, b in zip(words, words[2:], strict=False) if is_character(a))


def _near_spellings(word: str) -> list[str]:
    """Keys that a word shares with its typos: itself, and itself less one letter."""
    if not 3 <= len(word) <= _LONGEST_WORD or is_number(word):
        return []
    return [word, *(word[:at] + word[at + 1 :] for at in range(len(word)))]


class StreetNames:
    """Indexed by phrase, by term and by near spelling."""

    def __init__(self, columns: Columns) -> None:
        self.texts = stacked(Strings, columns, "texts")
        self._phrases = Phrases(group(columns, "phrases"))
        self.postings = Memo(look_up(group(columns, "terms")))
        self._words = stacked(Strings, columns, "words")
        self._spellings = look_up(group(columns, "spellings"))
        self.endings = set(stacked(Strings, columns, "endings"))
        """The characters that names end in."""
        self.types = set(Strings(group(columns, "types")))
        """The words that many names start or end with."""
        self.weight = Memo(self._weight)
        self.spelt_like = Memo(self._find_spelt_like)
        self.tokens = Memo(self._weighed_tokens)
        self._common = max(3, _COMMON_SHARE * len(self.texts))

    @staticmethod
    def build(names: Sequence[str], base: "StreetNames | None" = None) -> Columns:
        """The columns of some names, which follow those of `base`."""
        first, first_word = (len(base.texts), len(base._words)) if base else (0, 0)
        tokens = [respelt(name).words for name in tracked(names, "Indexing names")]
        words = sorted({word for name in tokens for word in name if _near_spellings(word)})
        ends = Counter(word for name in tokens if len(name) > 1 for word in (name[0], name[-1]))
        least = max(3, _TYPE_SHARE * len(names))
        return nested(
            types=Strings.build(sorted(word for word, count in ends.items() if count >= least)),
            texts=Strings.build(names),
            phrases=Phrases.build([(name, at) for at, name in enumerate(tokens, first)]),
            terms=Index.build(
                (t, at) for at, name in enumerate(tokens, first) for t in terms_of(name)
            ),
            endings=Strings.build(sorted({n[-1] for n in tokens if n and is_character(n[-1])})),
            words=Strings.build(words),
            spellings=Index.build(
                (key, at)
                for at, word in enumerate(words, first_word)
                for key in (*_near_spellings(word), word[:_STEM])
            ),
        )

    def find(self, name: str) -> int | None:
        """The number of a name, however it is spaced."""
        return next(iter(self._phrases.values(respelt(name).words)), None)

    def is_type(self, word: str) -> bool:
        """Whether a word is a street type, or the first letters of one."""
        short = len(word) < 3 and any(known.startswith(word) for known in self.types)
        return short or word in self.types or word in STREET_TYPES

    def is_common(self, word: str) -> bool:
        """Whether so many names have a word that it may be cut very short."""
        return len(self.postings[word]) >= self._common

    def _weight(self, word: str) -> float:
        """How rare a word is among the names, up to 1. It is 0 for one that none of them has."""
        names = len(self.postings[word])
        return names and math.log((len(self.texts) + 20) / names) / math.log(len(self.texts) + 20)

    def _weighed_tokens(self, name: int) -> tuple[list[str], list[float]]:
        words, joints = respelt(self.texts[name])
        weights = [self.weight[word] for word in words]
        for at in range(1, len(words)):
            if is_number(words[at - 1]) and len(words[at]) < 4 and not is_character(words[at]):
                weights[at] *= _ENDING_WEIGHT if not joints[at] else 1
        return words, weights

    def _find_spelt_like(self, word: str) -> dict[str, float]:
        """The names' words that a word may be a slip for, and how many slips that takes."""
        found = {}
        for at in {at for key in _near_spellings(word) for at in self._spellings(key)}:
            near = self._words[at]
            slips = OSA.distance(word, near)
            if slips == 1 or (slips == 2 and len(near) >= 8):
                found[near] = float(slips)
            elif near.startswith(word) and slips and len(near) >= _CLIPPED:
                found[near] = 0.7
        return found

    def spelt_out(self, tokens: Tokens) -> list[Mention]:
        """The names that a text has whole, longest first."""
        found = [
            Mention(name, start, stop, span(start, stop), sum(self.tokens[name][1]))
            for start, stop, names in self._phrases.find(tokens.words)
            for name in names
        ]
        return sorted(found, key=lambda mention: mention.start - mention.stop)
