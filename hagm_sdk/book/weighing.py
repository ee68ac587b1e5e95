"""A reading of a text, and what the text's names, localities and other words say of it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.localities import Locality
from hagm_sdk.book.names import Mention
from hagm_sdk.book.phrases import span
from hagm_sdk.book.ways import Spot
from hagm_sdk.results import Source
from hagm_sdk.text.tokens import Tokens, is_character, is_number

Evidence = dict[str, float]
"""By the names that `answering.evidence` defines. What is absent is 0."""

_AGAINST_A_NAME = frozenset(["missing", "slips", "disorder", "intruders", "touching", "left_ahead"])
_DOUBTS = _AGAINST_A_NAME | {
    *("gap", "wrong_side", "comma", "after_number", "run_in", "new_dash", "ordinal", "odd_mark"),
    *("remarked", "skipped", "unjoined", "other_locality", "left_numbers", "left_names"),
}
_OF_THE_BOOK = {"exact", "interpolated", "street", "past_the_end", "lost", "new_suffix", "size"}
_OTHER_TOWN = 2.0
"""In reaches of a town. Postal towns overlap, so a street just outside one may still bear it."""
_SHORT_NAME = 5
RARE = 0.6
"""A weight above those of street types and linking words."""
_MOST_LEFT = 3
"""Further words left over say no more."""


class Reading(NamedTuple):
    """One way to understand a text."""

    spot: Spot
    used: int
    """A bit for each token of its streets and numbers."""
    left: int
    """A bit for each token that it does not explain."""
    evidence: Evidence
    label: str = ""
    """What it names, if that is not the stored place of its spot."""
    street: int = -1
    outside: bool = False
    """It lies on a known street, but past the edge of the table's area."""

    @property
    def spells_its_street(self) -> bool:
        """Whether the text gives a known street's name in full, and nothing against it."""
        evidence = self.evidence
        elsewhere = "remoteness" in evidence or "skipped" in evidence
        return "matched" in evidence and _AGAINST_A_NAME.isdisjoint(evidence) and not elsewhere

    def is_twin_of(self, other: "Reading") -> bool:
        """Whether the text says the same for both, as it does for two towns' Main Streets."""
        if other.used != self.used or other.spot.row == self.spot.row or not self.used:
            return False
        names = (self.evidence.keys() | other.evidence.keys()) - _OF_THE_BOOK
        return all(self.evidence.get(name) == other.evidence.get(name) for name in names)

    @property
    def undoubted(self) -> bool:
        """Whether the text says it as the table would, with nothing left over but remarks."""
        return _DOUBTS.isdisjoint(self.evidence)


def _add(evidence: Evidence, name: str, amount: float) -> None:
    if amount:
        evidence[name] = evidence.get(name, 0) + amount


class Scales:
    """Weighs the readings of one text."""

    def __init__(self, book: AddressBook, tokens: Tokens, localities: list[Locality]) -> None:
        self.book, self.tokens = book, tokens
        self._localities = [(place, place.used) for place in localities if place.circles]
        self._all = span(0, len(tokens.words))
        self._spelt = [at for at, word in enumerate(tokens.words) if not is_character(word)]
        self._characters = self._all - sum([1 << at for at in self._spelt])

    def reading(
        self,
        spot: Spot,
        mentions: Sequence[Mention],
        street: int,
        used: int,
        evidence: Evidence,
        label: str = "",
    ) -> Reading:
        """A reading of the tokens `used`, with all its evidence. An area has the street -1."""
        evidence[spot.source] = 1
        left = self._all & ~used
        towns = []
        for place, its_tokens in self._localities:
            if not its_tokens & used:
                left &= ~its_tokens
                remoteness = self._weigh_locality(place, spot, street, evidence)
                towns += [remoteness] * place.town
        if street >= 0 and towns and min(towns) > _OTHER_TOWN:
            evidence["other_town"] = 1
        if street >= 0:
            evidence["size"] = math.log1p(self.book.ways.doors.size(street)) / 4
        for mention in mentions:
            _add(evidence, "matched", mention.matched / len(mentions))
            if not mention.whole:
                for name in ("missing", "rarest_missing", "slips", "disorder"):
                    _add(evidence, name, getattr(mention, name))
                _add(evidence, "intruders", (span(mention.start, mention.stop) & ~used).bit_count())
        swaps = []
        if left:
            self._weigh_left_over(left, used, evidence)
            swaps = [self._weigh_touching(mention, left, evidence) for mention in mentions]
        if spot.source is Source.EXACT and (
            any(swaps) or not all(map(self._is_the_name, mentions))
        ):
            spot = spot._replace(source=Source.SIMILAR)
        return Reading(spot, used, left, evidence, label, street)

    def _is_the_name(self, mention: Mention) -> bool:
        """A slip is a typo in a name that has letters enough, and all of its rare words."""
        if mention.slips < 1:
            return True
        letters = sum(map(len, self.tokens.words[mention.start : mention.stop]))
        return letters > _SHORT_NAME and mention.rarest_missing < RARE

    def _weigh_locality(
        self, place: Locality, spot: Spot, street: int, evidence: Evidence
    ) -> float:
        """Returns how many of its reaches the spot lies from it, or 0 if the street is its own."""
        if street >= 0 and place.area in self.book.areas_of[street]:
            _add(evidence, "own_locality", 1)
            return 0.0
        if (remoteness := place.remoteness(spot.point)) > 1 or min(place.area, street) >= 0:
            _add(evidence, "other_locality", 1)
            _add(evidence, "remoteness", math.log(max(remoteness, 1)))
        else:
            _add(evidence, "own_locality", 0.5)
        return remoteness

    def _weigh_left_over(self, left: int, used: int, evidence: Evidence) -> None:
        weight, words = self.book.names.weight, self.tokens.words
        # Chinese puts remarks after the address, and they share its characters.
        characters = left & self._characters
        behind = (characters >> used.bit_length()).bit_count()
        ahead, remarks = (characters.bit_count() - behind) / 2, behind / 4
        names = numbers = 0.0
        for at in self._spelt:
            if not left >> at & 1:
                continue
            if is_number(word := words[at]):
                numbers += not self._is_in_a_remark(at, used)
            else:
                names, remarks = names + weight[word], remarks + (not weight[word])
        _add(evidence, "left_names", min(names, _MOST_LEFT))
        _add(evidence, "left_ahead", min(ahead, _MOST_LEFT))
        _add(evidence, "left_remarks", min(remarks, _MOST_LEFT))
        _add(evidence, "left_numbers", min(numbers, _MOST_LEFT))

    def _is_in_a_remark(self, at: int, used: int) -> bool:
        """Whether a number comes after a Chinese or Japanese address, and is marked as no door."""
        words = self.tokens.words
        if not is_character(words[0]) or not used or used >> at:
            return False
        mark = words[at + 1] if at + 1 < len(words) else ""
        return mark not in self.book.ways.door_marks and (not used >> at - 1 or is_character(mark))

    def _weigh_touching(self, mention: Mention, left: int, evidence: Evidence) -> bool:
        """Returns whether some other word stands in the place of one of the street's."""
        words, joints = self.tokens
        first = mention.start - (mention.start > 0 and joints[mention.start] in ("", " "))
        stop = mention.stop + (mention.stop < len(words) and joints[mention.stop] in ("", " "))
        run_on = mention.stop < len(words) and not joints[mention.stop] and left >> mention.stop & 1
        if (
            run_on
            and not is_character(words[mention.stop - 1])
            and not is_character(words[mention.stop])
        ):
            _add(evidence, "touching", 1)  # 학동로40길 is not 학동로.
            _add(evidence, "swapped", 1)
            return True
        touching = [words[at] for at in range(first, stop) if left >> at & 1 and words[at] > ":"]
        if not touching:
            return False
        names = self.book.names
        rarest = max(map(names.weight.__getitem__, touching))
        _add(evidence, "touching", 1)
        _add(evidence, "touching_name", bool(rarest))
        if not is_character(touching[0]) and any(map(names.is_type, touching)):
            typed = not names.types.isdisjoint(names.tokens[mention.name][0])
            _add(evidence, "second_type" if typed else "added_type", 1)
        beside = left & span(first, mention.start), left & span(mention.stop, stop)
        inside = mention.missing and left & span(mention.start, mention.stop)
        swapped = bool(inside) or any(map(all, zip(mention.open_ends, beside, strict=True)))
        _add(evidence, "swapped", swapped)
        # A character that no name has is a typo. A word would have been found as one.
        return swapped and (bool(rarest) or not is_character(touching[0]))
