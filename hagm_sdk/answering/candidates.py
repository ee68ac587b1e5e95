"""The distinct places that a text may name."""

import math
from typing import NamedTuple

import numpy as np

from hagm_sdk.answering.answers import Answer, Outcome, answer_at
from hagm_sdk.answering.field import MODEL
from hagm_sdk.answering.resolver import Resolver
from hagm_sdk.answering.spellings import one_of, resolve_spelt, spellings
from hagm_sdk.answering.verdicts import Ranking, rank
from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.reader import Text
from hagm_sdk.book.weighing import Reading
from hagm_sdk.geometry.sphere import Inside, Point, length
from hagm_sdk.network.backends.base import WIDEST
from hagm_sdk.results import Source

_DISTINCT_M = 50.0
_LEAST_LIKELY = 0.002
"""Readings under this are noise, unless the text says the same for them as for the best."""
_SCALES_IN_RADIUS = 3.0


class Weighed(NamedTuple):
    """One reading of a text, as the ranker sees it."""

    answer: Answer
    probability: float
    left_over: list[str]


def _beams(resolver: Resolver, text: str) -> list[Weighed]:
    opinions = resolver.calibration.opinions(resolver.network.guess([text], WIDEST), [text])
    beams = zip(opinions.cells[0].tolist(), opinions.weights[0].tolist(), strict=True)
    radius_m = opinions.radius_m.item()
    return [Weighed(Answer(cell, Source.MODEL, radius_m), weight, []) for cell, weight in beams]


def _confined(book: AddressBook, reading: Reading, inside: Inside) -> Reading:
    """A whole street, as far as it lies in a box."""
    if reading.spot.source is not Source.STREET or not reading.label or "lost" in reading.evidence:
        return reading
    doors = book.ways.course[reading.street].xyz
    if not len(doors := doors[inside(doors)]):
        return reading
    middle = doors[length(doors - doors.mean(0)).argmin()]
    spot = reading.spot._replace(point=middle.tolist(), slack_m=length(doors - middle).max())
    return reading._replace(spot=spot)


def weigh(
    resolver: Resolver, text: str, near: Point | None = None, inside: Inside | None = None
) -> tuple[Outcome, list[Weighed]]:
    """A normalized text's outcome, and its readings, likeliest first: with no book, the beams."""
    if resolver.reader is None or not resolver.whole_table:
        return resolve_spelt(resolver, [text], [near])[0], _beams(resolver, text)
    heard = [_of_one_spelling(resolver, spelt, near, inside) for spelt in spellings(resolver, text)]
    found = [
        weighed._replace(probability=weighed.probability / len(heard))
        for _, readings in heard
        for weighed in readings
    ]
    found.sort(key=lambda weighed: -weighed.probability)
    return one_of([outcome for outcome, _ in heard]), found


def _of_one_spelling(
    resolver: Resolver, text: str, near: Point | None, inside: Inside | None
) -> tuple[Outcome, list[Weighed]]:
    """The network runs once. An open text is read again only for a box, or for more namesakes."""
    outcome, [(_, opinions)] = resolver.settled(text, near), resolver.ask([text])
    assert resolver.reader
    book = resolver.reader.book
    if isinstance(read := outcome, Text):
        ranking = rank(book, [read], opinions, resolver.calibration)
        [outcome] = resolver.judge.outcomes([read], ranking)
    if inside or not isinstance(read, Text) or read.cut_short:
        read = resolver.reader.read(text, near, inside, every=True)
        read.widen()
        ranking = rank(book, [read], opinions, resolver.calibration)
    assert not isinstance(outcome, Text)
    return outcome, _weighed(book, read, ranking, inside)


def _weighed(
    book: AddressBook, read: Text, ranking: Ranking, inside: Inside | None
) -> list[Weighed]:
    probabilities = ranking.probabilities[0].tolist()
    best = ranking.reading(0, int(ranking.probabilities[0].argmax()))
    found = []
    for place in range(MODEL, len(probabilities)):
        reading = ranking.reading(0, place)
        if probabilities[place] >= _LEAST_LIKELY or best.is_twin_of(reading):
            radius_m = _SCALES_IN_RADIUS * ranking.scales_m.item(0, place)
            if inside and (part := _confined(book, reading, inside)) != reading:
                reading, radius_m = part, _DISTINCT_M
            spot = reading.spot
            answer = answer_at(book, spot, max(radius_m, spot.slack_m), reading.label)
            found.append(Weighed(answer, probabilities[place], read.left_over(reading.left)))
    return found


def distinct_places(
    outcome: Outcome, readings: list[Weighed], inside: Inside | None = None
) -> list[tuple[Answer, float]]:
    """The answer first, then the other places, likeliest first, each with its probability.

    Each reading adds its share to the first place that it lies near.
    """
    if not isinstance(outcome, Answer):
        return []
    places: list[Answer] = []
    shares: list[float] = []
    for answer, probability, _ in (Weighed(outcome, 1e-9, []), *readings):
        if inside and not inside(np.array([answer.point])).item():
            continue
        near = (at for at, p in enumerate(places) if math.dist(p.point, answer.point) < _DISTINCT_M)
        if (at := next(near, len(places))) == len(places):
            places.append(answer)
            shares.append(0.0)
        shares[at] += probability
    total = math.fsum(shares)
    found = [(place, share / total) for place, share in zip(places, shares, strict=True)]
    return sorted(found, key=lambda pair: (pair[0] is not outcome, -pair[1]))
