"""The street names that a text comes near: misspelt, shortened, run together or out of order."""

import math
from collections import defaultdict
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq

from hagm_sdk.book.columns import Memo
from hagm_sdk.book.names import Mention, StreetNames, terms_of
from hagm_sdk.book.phrases import span
from hagm_sdk.book.weighing import RARE
from hagm_sdk.text.language import SHORT_FORMS, SPELLINGS, SYNONYMS
from hagm_sdk.text.tokens import is_character, is_number, respelt

_MOST_POSTINGS = 120
"""A term that more names hold is not looked up, which bounds the cost of a text."""
_RETRIEVED, _ALIGNED = 8, 24
_HEADLESS = 1.25
"""A name that lacks a word this much rarer than any that it has is another name."""
_CLOSE = 0.5
"""A name that costs less than this claims its tokens."""
_REMEMBERED_TEXTS = 4096
_BLANK = "\0"
"""Stands for any number that no name has."""
_REACH = 3
"""How many tokens from the rest a word of a name may stand."""
_LONG_FORMS = [word for word in SHORT_FORMS | SYNONYMS if len(word) > 4]


class _Site(NamedTuple):
    """Tokens that may be a word of a name."""

    start: int
    stop: int
    slips: float
    shared: bool = False
    """They hold another word too."""


def _as_keyed(word: str) -> str:
    """Folding makes two letters of ß, which is one key."""
    return word.replace("ss", "s")


def _short_forms_like(word: str) -> list[list[str]]:
    """The tokens of each long word of the language files that a word is one slip from."""
    near = process.extract(_as_keyed(word), _KEYED_FORMS, scorer=OSA.distance, score_cutoff=1)
    longs = (_LONG_FORMS[at] for _, _, at in near)
    return [respelt(SHORT_FORMS.get(long, long)).words for long in longs]


_KEYED_FORMS = list(map(_as_keyed, _LONG_FORMS))
_MISSPELT_FORMS = Memo(_short_forms_like)


def _outward(shape: tuple[int, ...]) -> list[int]:
    """The order in which a name's words are placed: the shared ones first, from the anchor on."""
    count, anchor, *shared = shape
    return sorted(range(count), key=lambda at: (at not in shared, abs(at - anchor)))


_OUTWARD = Memo(_outward)


def _shortens(short: str, long: str) -> bool:
    """Whether one word is another with some letters left out."""
    return len(short) < len(long) - 1 and LCSseq.similarity(short, long) == len(short)


def _cost(mention: Mention) -> float:
    return mention.missing + mention.slips / 3 + mention.disorder / 9


class HintedNames(Memo[tuple[str, int], list[Mention]]):
    """The `Hints` of recent texts. All the doors of a street, typed alike, have the same."""

    def __init__(self, names: StreetNames) -> None:
        def mentions(key: tuple[str, int]) -> list[Mention]:
            return Hints(names, list(filter(None, key[0].split(" "))), key[1]).mentions()

        super().__init__(mentions)
        self._weight = names.weight

    def __missing__(self, key: tuple[str, int]) -> list[Mention]:
        if len(self) >= _REMEMBERED_TEXTS:
            self.clear()
        return super().__missing__(key)

    def of(self, words: list[str], aside: int) -> list[Mention]:
        """The names that a text comes near."""
        blanked = [_BLANK if is_number(w) and not self._weight[w] else w for w in words]
        return self[" ".join(blanked), aside]


class Hints:
    """What one text's words may be. The tokens in `aside` are localities, and lead to no name."""

    def __init__(self, names: StreetNames, words: list[str], aside: int) -> None:
        self._names, self._words = names, words
        self._sites: dict[str, list[_Site]] = defaultdict(list)
        self._initials = {spelling[0] for w in words for spelling in (w, *SPELLINGS.get(w, ()))}
        own = [word for at, word in enumerate(words) if not aside >> at & 1]
        self._terms = {
            term: 1.0 for term in terms_of(own) if len(term) > 1 or not is_character(term)
        }
        for at, word in enumerate(words):
            self._sites[word].append(_Site(at, at + 1, 0.0))
            if not is_character(word) and not is_number(word):
                self._respell(at, word)

    def _respell(self, at: int, word: str) -> None:
        names, sites, terms = self._names, self._sites, self._terms
        previous, following = self._words[max(at - 1, 0) : at], self._words[at + 1 : at + 2]
        for near, slips in names.spelt_like[word].items():
            sites[near].append(_Site(at, at + 1, slips))
            terms.setdefault(near, 0.5 if names.weight[word] else 0.8)
            for pair in pairwise([*previous, near, *following]):
                terms.setdefault(" ".join(pair), 0.5)
        for spelling in SPELLINGS.get(word, (word,)) if previous else ():
            if names.weight[both := previous[0] + spelling]:
                sites[both].append(_Site(at - 1, at + 1, 0.3))
                terms.setdefault(both, 1.0)
        if names.weight[word]:
            return
        halves = [[word[:cut], word[cut:]] for cut in range(2, len(word) - 1)]
        parted = [(pair, 0.4) for pair in halves]
        for head, tail in halves:  # The slip may be in a type that is run into the name.
            if names.weight[head]:
                parted += [([head, *short], 1.0) for short in _MISSPELT_FORMS[tail]]
        parted = [(pieces, slips) for pieces, slips in parted if names.postings[" ".join(pieces)]]
        for pieces, slips in [*parted, *((short, 1.0) for short in _MISSPELT_FORMS[word])]:
            for piece in pieces:
                sites[piece].append(_Site(at, at + 1, slips / len(pieces), len(pieces) > 1))
            terms.update(dict.fromkeys(terms_of([*pieces, *following]), 0.8))

    def mentions(self) -> list[Mention]:
        """The names that share the most with the text."""
        scores: dict[int, float] = defaultdict(float)
        for term, trust in self._terms.items():
            if 0 < len(holders := self._names.postings[term]) <= _MOST_POSTINGS:
                gain = trust * math.log((len(self._names.texts) + 20) / len(holders))
                for name in holders:
                    scores[name] += gain
        likely = sorted(scores, key=scores.__getitem__, reverse=True)[:_ALIGNED]
        found, claimed = [], 0
        for name in likely:
            if scores[name] < scores[likely[0]] / 4:
                break
            mention = self._align(name, claimed)
            if mention and mention.matched > mention.missing / 2:
                found.append(mention)
                if _cost(mention) < _CLOSE:
                    claimed |= mention.used
        return nlargest(_RETRIEVED, found, key=lambda mention: mention.matched - _cost(mention))

    def _align(self, name: int, claimed: int) -> Mention | None:
        """Lay a name over the text, outward from the rarest word that the two share."""
        own, weights = self._names.tokens[name]
        shared, anchor, lacked = list[int](), 0, 0.0
        for at, word in enumerate(own):
            if word in self._sites:
                anchor = at if not shared or weights[at] > weights[anchor] else anchor
                shared.append(at)
            elif weights[at] > lacked:
                lacked = weights[at]
        if not shared or (lacked > _HEADLESS * weights[anchor] and not is_character(own[0])):
            return None
        if claimed and lacked > RARE and self._is_outdone(name, claimed):
            return None
        order = _OUTWARD[len(own), anchor, *shared]
        tries = [self._from(name, order, site) for site in self._sites[own[anchor]][:3]]
        return min(tries, key=_cost)

    def _is_outdone(self, name: int, claimed: int) -> bool:
        """Whether it has only tokens of a closer name, and a rare word that none may shorten."""
        headless = False
        for word, weight in zip(*self._names.tokens[name], strict=True):
            if sites := self._sites.get(word):
                if not all(claimed >> site.start & 1 for site in sites):
                    return False
            elif weight > RARE and len(word) > 2 and word[0] not in self._initials:
                headless = True
        return headless

    def _from(self, name: int, order: list[int], first: _Site) -> Mention:
        own, weights = self._names.tokens[name]
        (start, stop, slips, _), anchor = first, order[0]
        placed, used = {anchor: start}, span(start, stop)
        for at in order[1:]:
            expected = start - 1 if at < anchor else stop
            site, least = None, math.inf
            for other in self._free(own[at], start, stop, used):
                if (cost := abs(other.start - expected) + 2 * other.slips) < least:
                    site, least = other, cost
            if site:
                placed[at], slips = site.start, slips + site.slips
                start, stop = min(start, site.start), max(stop, site.stop)
                used |= span(site.start, site.stop)
        missing = [weight for at, weight in enumerate(weights) if at not in placed]
        disorder = sum([placed[a] > placed[b] for a, b in pairwise(sorted(placed))])
        lost = sum(missing), max(missing, default=0.0)
        ends = (
            0 not in placed and self._is_telling(own[0]),
            len(own) - 1 not in placed and self._is_telling(own[-1]),
        )
        matched = sum(weights) - lost[0]
        return Mention(name, start, stop, used, matched, *lost, slips, disorder, ends)

    def _is_telling(self, word: str) -> bool:
        """Whether a word of a name does more than link."""
        names = self._names
        return (
            len(word) > 2 or is_character(word) or names.is_type(word) or not names.is_common(word)
        )

    def _free(self, word: str, start: int, stop: int, used: int) -> list[_Site]:
        """The sites of a word that are left in or near a span."""
        sites = [
            site
            for site in self._sites.get(word, ())
            if start - _REACH <= site.start < stop + _REACH
            and (site.shared or not used >> site.start & 1)
        ]
        return sites or self._shortened(word, start, stop, used)

    def _shortened(self, word: str, start: int, stop: int, used: int) -> list[_Site]:
        """The free tokens in or beside a span that abbreviate a word, or spell a common one out."""
        if word[0] not in self._initials or is_number(word) or is_character(word):
            return []
        sites, common = [], self._names.is_common(word)
        for at in range(max(start - 1, 0), min(stop + 1, len(self._words))):
            typed = self._words[at]
            if used >> at & 1 or typed[0] != word[0]:
                continue
            spellings = SPELLINGS.get(typed, (typed,))
            if any(word.startswith(s) or (common and _shortens(s, word)) for s in spellings):
                sites.append(_Site(at, at + 1, 0.1 + self._names.weight[word]))
            elif common and len(word) > 1 and not start <= at < stop and _shortens(word, typed):
                sites.append(_Site(at, at + 1, 0.7))
        return sites
