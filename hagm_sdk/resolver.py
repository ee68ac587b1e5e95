"""Deciding each text's answer between the address book and the model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hagm_sdk.book.fusion import fuse
from hagm_sdk.book.lookup import NOTHING, AddressBook, Lookup, Match
from hagm_sdk.calibration import CLUES
from hagm_sdk.geo import Floats, length
from hagm_sdk.localities import Localities
from hagm_sdk.network import Guesses, Network
from hagm_sdk.results import Source
from hagm_sdk.text.parse import Address, parse

_OFF_THE_STREET_M = 500.0
"""A house number that would lie this far past the last known door is outside the table's area."""
_AGREEMENT_M = 300.0
_LEAST_LIKENESS = 0.0005
_CONVINCING_LIKENESS = 0.2


class Answer(NamedTuple):
    """Where a text is, and the clues to how far off that may be."""

    point: Sequence[float]
    source: Source
    clues: Sequence[float]
    shown: str | None = None
    rivals: Sequence[Match] = ()
    """Other places of the book that fit the text as well."""


def _from_book(match: Match, rivals: Sequence[Match] = ()) -> Answer:
    clues = (math.log1p(match.slack_m), *[0.0] * (CLUES - 1))
    return Answer(match.point, match.source, clues, match.shown, rivals)


def _model_clues(guesses: Guesses, addresses: Sequence[Address]) -> Floats:
    scatter = (guesses.weights * length(guesses.cells - guesses.points[:, None])).sum(1)
    unnumbered = [address.number is None for address in addresses]
    clues = (
        guesses.beams.signals[:, 1],
        -guesses.beams.log_probs[:, 0],
        np.log1p(scatter),
        unnumbered,
    )
    return np.array(clues, dtype=np.float64).T


@dataclass(frozen=True)
class Resolver:
    """The book answers what it plainly knows, without the model. The model is asked the rest."""

    network: Network
    book: AddressBook | None
    localities: Localities
    doubt_limit: float

    def resolve(self, texts: Sequence[str]) -> list[Answer | None]:
        """The answer to each normalized text; None where it names no place that we cover."""
        answers: list[Answer | None] = [None] * len(texts)
        open_rows, addresses, lookups = [], [], []
        for row, text in enumerate(texts):
            if not text:
                continue
            lookup = self.book.exact(text) if self.book else NOTHING
            if len(lookup.matches) != 1:
                address = parse(text)
                if not lookup.matches:
                    if self.localities.is_foreign(address):
                        continue
                    lookup = self._look_up(address)
                if not lookup.sure or len(lookup.matches) != 1:
                    open_rows.append(row)
                    addresses.append(address)
                    lookups.append(lookup)
                    continue
            if lookup.matches[0].slack_m < _OFF_THE_STREET_M:
                answers[row] = _from_book(lookup.matches[0])
        if open_rows:
            asked = self._ask_model([texts[row] for row in open_rows], addresses, lookups)
            for row, answer in zip(open_rows, asked, strict=True):
                answers[row] = answer
        return answers

    def _look_up(self, address: Address) -> Lookup:
        if not self.book:
            return NOTHING
        found = self.book.crossing(address) if address.number is None else self.book.house(address)
        return found if found.matches else self.book.lane(address)

    def _ask_model(
        self, texts: list[str], addresses: list[Address], lookups: list[Lookup]
    ) -> list[Answer | None]:
        guesses = self.network.guess(texts)
        clues = _model_clues(guesses, addresses)
        guessed = zip(guesses.points.tolist(), clues.tolist(), strict=True)
        answers: list[Answer | None] = [
            Answer(point, Source.MODEL, clue) for point, clue in guessed
        ]
        doubted = (guesses.doubt > self.doubt_limit).tolist()
        if not self.book:
            return [
                None if doubt else answer for answer, doubt in zip(answers, doubted, strict=True)
            ]

        unmatched = []
        for row, lookup in enumerate(lookups):
            if lookup.matches and (answer := _choose(lookup, guesses.points[row], doubted[row])):
                answers[row] = answer
                continue
            unmatched.append(row)
            if doubted[row] and not self.book.knows_street(addresses[row]):
                answers[row] = None
        if unmatched and self.book.entries.described:
            self._draw_to_similar(self.book, unmatched, texts, guesses, clues, answers)
        return answers

    @staticmethod
    def _draw_to_similar(
        book: AddressBook,
        rows: list[int],
        texts: list[str],
        guesses: Guesses,
        clues: Floats,
        answers: list[Answer | None],
    ) -> None:
        fused = fuse(*book.similar, [texts[row] for row in rows], guesses.points[rows])
        for row, point, spread, stored, likeness in zip(
            rows, *(c.tolist() for c in fused), strict=True
        ):
            if likeness >= (_LEAST_LIKENESS if answers[row] else _CONVINCING_LIKENESS):
                clue = (clues[row, 0], clues[row, 1], math.log1p(spread), -math.log(likeness))
                shown = book.entries.shown[book.entries.described[stored]]
                answers[row] = Answer(point, Source.SIMILAR, clue, shown)


def _choose(lookup: Lookup, guessed: Floats, doubted: bool) -> Answer | None:
    """The match nearest to the model's answer, if there is reason enough to believe it."""
    best, *rivals = sorted(lookup.matches, key=lambda match: math.dist(match.point, guessed))
    if best.slack_m >= _OFF_THE_STREET_M:
        return None
    agreed = math.dist(best.point, guessed) < _AGREEMENT_M + best.slack_m
    lone_door = best.source is Source.EXACT and not rivals
    if lookup.sure or (agreed and not doubted) or (lone_door and (agreed or lookup.misspelt)):
        return _from_book(best, rivals)
    return None
