"""Gathering all the readings of some texts, the book's and the network's, for the ranker."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hagm_sdk.answering.calibration import Opinions
from hagm_sdk.answering.evidence import COLUMN, FACTS, PRIORS
from hagm_sdk.answering.ranker import ABSENT, Field, Singles, shares
from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.reader import Text
from hagm_sdk.book.weighing import Reading
from hagm_sdk.geometry.sphere import length

NONE, MODEL, FIRST = range(3)
"""The places in a field of "no place", of the network's answer, and of the book's first reading."""

_MOST_READINGS = 72
_LIKES = {True: (20, 0.02), False: (4, 0.4)}
"""How many rows of like text are weighed, and their least cosine: in free text, and not."""
_SUPPORT_M = (60, 200, 600, 2500)
_LIKE_SCALE_M = 80.0
_DOOR_SCALE_M = 5.0
_PRIOR = dict(zip(FACTS, PRIORS.tolist(), strict=True))


class Gathered(NamedTuple):
    """A field, and what stands at each of its places."""

    field: Field
    readings: list[list[Reading]]
    """For each text, from `FIRST` on."""
    rows: np.ndarray
    """(texts, readings): the stored row of like text, or -1."""
    apart: Singles
    """(texts, readings, readings), in metres."""


def prior_log_odds(reading: Reading) -> float:
    """What the priors make of a reading's text alone."""
    return sum([_PRIOR[name] * value for name, value in reading.evidence.items()])


def _likeliest(readings: list[Reading]) -> list[Reading]:
    """Those that stand a chance by the priors, likeliest first."""
    odds = list(map(prior_log_odds, readings))
    least = max(odds, default=0) - 9
    order = sorted(range(len(odds)), key=odds.__getitem__, reverse=True)[:_MOST_READINGS]
    return [readings[at] for at in order if odds[at] > least]


def gather(book: AddressBook, texts: Sequence[Text], opinions: Opinions) -> Gathered:
    """The field of some texts, given what the network makes of them."""
    readings = [_likeliest(text.readings) for text in texts]
    counts = FIRST + np.array(list(map(len, readings)))
    likes = book.similar.search(
        [text.normalized for text in texts], opinions.points, *_LIKES[book.free_text]
    )
    like = likes.queries, counts[likes.queries] + likes.ranks
    counts += np.bincount(likes.queries, minlength=len(texts))
    shape = len(texts), int(counts.max())
    facts = np.zeros((*shape, len(FACTS)), np.float32)
    points, slacks = np.zeros((*shape, 3), np.float32), np.zeros(shape, np.float32)
    present, rows = np.arange(shape[1]) < counts[:, None], np.full(shape, -1)

    def put(where: Any, **columns: Any) -> None:
        for name, column in columns.items():
            facts[..., COLUMN[name]][where] = column

    places = [
        text * shape[1] + at
        for text, own in enumerate(readings)
        for at in range(FIRST, FIRST + len(own))
    ]
    if flat := [reading for own in readings for reading in own]:
        cells = [
            place * len(FACTS) + COLUMN[name]
            for place, r in zip(places, flat, strict=True)
            for name in r.evidence
        ]
        facts.ravel()[cells] = [value for reading in flat for value in reading.evidence.values()]
        read = np.divmod(places, shape[1])
        points[read] = np.array([reading.spot.point for reading in flat]) - opinions.points[read[0]]
        slacks[read] = [reading.spot.slack_m for reading in flat]
    rarest = facts[..., COLUMN["rarest_missing"]]
    doors = facts[..., COLUMN["exact"]] + facts[..., COLUMN["interpolated"]] > 0
    facts[..., COLUMN["more_missing"]] = np.maximum(
        rarest - np.where(doors, rarest, 9).min(1)[:, None], 0
    )
    facts[..., COLUMN["slack"]] = np.log1p(slacks / 10)
    log_scales = np.log(slacks / 2 + _DOOR_SCALE_M)

    best = np.zeros(len(texts))
    best[likes.queries[likes.ranks == 0]] = likes.cosines[likes.ranks == 0]
    rows[like], log_scales[like] = likes.rows, math.log(_LIKE_SCALE_M)
    points[like] = book.points.take(likes.rows) - opinions.points[likes.queries]
    away = length(points)
    put(
        like,
        similar=1,
        cosine=likes.cosines,
        log_cosine=np.log(likes.cosines),
        behind_best=np.log(likes.cosines / best[likes.queries]),
        rank=np.log1p(likes.ranks),
        covered=likes.covered,
        ending=likes.endings / 2,
        same_name=likes.endings >= 4,
        like_among_doors=not book.free_text,
        like_from_model=np.log1p(away[like] / 400),
    )

    doubt, radius = np.clip(opinions.doubt, -4, 4), opinions.radius_m
    log_scales[:, MODEL] = np.log(radius / 3)
    put(np.s_[:, NONE], none=1, doubt_of_none=doubt)
    put(np.s_[:, MODEL], model=1, unknown_street=opinions.numbered * (not book.free_text))
    from_beams = _distances(points, (opinions.cells - opinions.points[:, None]).astype(np.float32))
    near = 1 / (1 + (from_beams / (radius[:, None, None] / 4).astype(np.float32)) ** 2)
    put(
        np.s_[:],
        from_model=np.log1p(away / radius[:, None]),
        beams_near=(near @ opinions.weights[:, :, None].astype(np.float32))[..., 0],
        doubt=doubt[:, None] / 2,
        radius=np.log(radius / 200)[:, None],
        surprise=np.minimum(opinions.surprise, 12)[:, None] / 4,
        numbered=opinions.numbered[:, None],
        at_home=np.array([any(p.circles for p in text.localities) for text in texts])[:, None],
        best_cosine=best[:, None],
    )

    apart = _distances(points, points)
    odds = np.where(present, facts @ PRIORS, np.float32(ABSENT))
    odds[:, NONE] = ABSENT
    own = shares(odds)
    for metres in _SUPPORT_M:
        support = ((apart < metres).astype(np.float32) @ own[:, :, None])[..., 0] - own
        facts[..., COLUMN[f"support_{metres}"]] = 2 * support
    put(np.s_[:], prior=2 * own)
    return Gathered(Field(facts, points, log_scales, present), readings, rows, apart)


def _distances(points: Singles, others: Singles) -> Singles:
    """(texts, points, others). Differences keep their precision, where products would not."""
    squares = sum((points[:, :, None, axis] - others[:, None, :, axis]) ** 2 for axis in range(3))
    return np.sqrt(squares)
