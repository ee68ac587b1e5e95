"""Gathering all the readings of some texts, the book's and the network's, for the ranker."""

import math
from collections.abc import Sequence
from operator import sub
from typing import NamedTuple

import numpy as np

from hagm_sdk.answering.calibration import Opinions
from hagm_sdk.answering.evidence import COLUMN, FACTS, PRIORS
from hagm_sdk.answering.ranker import ABSENT, Field, Singles, shares
from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.reader import Text
from hagm_sdk.book.similar import Likes
from hagm_sdk.book.weighing import Reading
from hagm_sdk.geometry.sphere import Point, length

NONE, MODEL, FIRST = range(3)
"""The places in a field of "no place", of the network's answer, and of the book's first reading."""

_BESIDE_NAMESAKES = 8
"""So many more readings are weighed than a text may have streets of one name."""
_LIKES = {True: (20, 0.02), False: (4, 0.4)}
"""How many rows of like text are weighed, and their least cosine: in free text, and not."""
_SUPPORT_M = np.array([60, 200, 600, 2500], np.float32)
_SUPPORTS = [COLUMN[f"support_{metres:.0f}"] for metres in _SUPPORT_M]
_LIKE_SCALE_M = 80.0
_DOOR_SCALE_M = 5.0
_OUTSKIRTS_M = 20_000.0
"""A town's name is also given to the country around it."""
_NONE_MISSING = 9
"""More than any word weighs."""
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


def _likeliest(readings: list[Reading], most: int) -> list[Reading]:
    """Those that stand a chance by the priors, likeliest first."""
    if len(readings) < 2:
        return readings[:]
    odds = list(map(prior_log_odds, readings))
    least = max(odds) - 9
    order = sorted(range(len(odds)), key=odds.__getitem__, reverse=True)[:most]
    return [readings[at] for at in order if odds[at] > least]


class _Sheet:
    """A field while it is filled in. Each fact has a row, in which the texts' places follow on."""

    def __init__(self, texts: int, width: int) -> None:
        self.shape = texts, width
        self.facts = np.zeros((len(FACTS), texts * width), np.float32)
        self.points = np.zeros((texts * width, 3), np.float32)
        self.log_scales = np.full(texts * width, math.log(_DOOR_SCALE_M), np.float32)

    def put(self, where: np.ndarray | slice, **facts: np.ndarray | float) -> None:
        for name, values in facts.items():
            self.facts[COLUMN[name]][where] = values

    def spread(self, **facts: np.ndarray | list[bool]) -> None:
        """Facts that are the same for all of a text's places."""
        columns = [COLUMN[name] for name in facts]
        self.facts.reshape(-1, *self.shape)[columns] = np.array([*facts.values()])[:, :, None]

    def every(self, place: int) -> slice:
        """One place of each text."""
        return slice(place, None, self.shape[1])


def gather(book: AddressBook, texts: Sequence[Text], opinions: Opinions) -> Gathered:
    """The field of some texts, given what the network makes of them."""
    readings = [_likeliest(text.readings, text.namesakes + _BESIDE_NAMESAKES) for text in texts]
    likes = book.similar.search(
        [text.normalized for text in texts], opinions.points, *_LIKES[book.free_text]
    )
    before = np.array([FIRST + len(own) for own in readings])
    counts = before + np.bincount(likes.queries, minlength=len(texts))
    sheet = _Sheet(len(texts), max(counts.tolist()))
    shape = _, width = sheet.shape
    rows = np.full(len(sheet.points), -1)

    _put_readings(sheet, readings, opinions.points.tolist())
    like = likes.queries * width + before[likes.queries] + likes.ranks
    rows[like] = likes.rows
    sheet.points[like] = book.points.take(likes.rows) - opinions.points[likes.queries]
    points = sheet.points.reshape(*shape, 3)
    beams = opinions.cells - opinions.points[:, None]
    distances = _distances(np.concatenate([points, beams], 1, dtype=np.float32), width)
    apart, from_beams = distances[:, :width], distances[:, width:]
    away = apart[:, MODEL]
    _put_likes(sheet, like, likes, away.ravel()[like], book.free_text)
    _put_opinions(sheet, opinions, away, from_beams, book.free_text)
    _put_home(sheet, texts, opinions.points.tolist())
    sheet.spread(at_home=[any(place.circles for place in text.localities) for text in texts])

    present = np.arange(width) < counts[:, None]
    facts = sheet.facts.T.reshape(*shape, -1)
    odds = np.where(present, facts @ PRIORS, np.float32(ABSENT))
    odds[:, NONE] = ABSENT
    own = 2 * shares(odds)
    around = (apart < _SUPPORT_M[:, None, None, None]).astype(np.float32)
    sheet.facts[_SUPPORTS] = ((own[:, None] @ around)[:, :, 0] - own).reshape(len(around), -1)
    sheet.facts[COLUMN["prior"]] = own.ravel()
    field = Field(facts, points, sheet.log_scales.reshape(shape), present)
    return Gathered(field, readings, rows.reshape(shape), apart)


def _put_readings(sheet: _Sheet, readings: list[list[Reading]], origins: list[list[float]]) -> None:
    size, places, cells = len(sheet.points), [], []
    values: list[float] = []
    spots: list[float] = []
    for text, own in enumerate(readings):
        if not own:
            continue
        x, y, z = origins[text]
        doors = (r.evidence for r in own if "exact" in r.evidence or "interpolated" in r.evidence)
        least = min([door.get("rarest_missing", 0) for door in doors], default=_NONE_MISSING)
        for place, reading in enumerate(own, text * sheet.shape[1] + FIRST):
            point, slack_m = reading.spot.point, reading.spot.slack_m
            evidence = reading.evidence | {
                "slack": math.log1p(slack_m / 10),
                "more_missing": max(reading.evidence.get("rarest_missing", 0) - least, 0),
            }
            places.append(place)
            cells += [COLUMN[name] * size + place for name in evidence]
            values += evidence.values()
            spots += point[0] - x, point[1] - y, point[2] - z, math.log(slack_m / 2 + _DOOR_SCALE_M)
    if places:
        sheet.facts.put(cells, values)
        where, columns = np.array(places), np.array(spots).reshape(-1, 4)
        sheet.points[where], sheet.log_scales[where] = columns[:, :3], columns[:, 3]


def _put_likes(sheet: _Sheet, at: np.ndarray, likes: Likes, away: Singles, free_text: bool) -> None:
    firsts, logs = likes.ranks == 0, np.log(likes.cosines)
    best = np.bincount(likes.queries, likes.cosines * firsts, sheet.shape[0])
    sheet.log_scales[at] = math.log(_LIKE_SCALE_M)
    sheet.spread(best_cosine=best)
    sheet.put(
        at,
        similar=1,
        cosine=likes.cosines,
        log_cosine=logs,
        behind_best=logs - np.log(best[likes.queries]),
        rank=np.log1p(likes.ranks),
        covered=likes.covered,
        ending=likes.endings / 2,
        same_name=likes.endings >= 4,
        like_among_doors=not free_text,
        like_from_model=np.log1p(away / 400),
    )


def _put_home(sheet: _Sheet, texts: Sequence[Text], origins: list[list[float]]) -> None:
    """How far each place is from the town that its text starts or ends with."""
    homes = [_home(text, origin) for text, origin in zip(texts, origins, strict=True)]
    circles = np.array(homes, np.float32)[:, None]
    away = length(sheet.points.reshape(*sheet.shape, 3) - circles[..., :3])
    outside = np.log(np.maximum(away / circles[..., 3], 1))
    outside[:, NONE] = 0
    agreed = outside * (outside[:, MODEL, None] == 0)
    sheet.put(slice(None), from_home=outside.ravel(), from_agreed_home=agreed.ravel())


def _home(text: Text, origin: Point) -> tuple[float, ...]:
    """That town's centre as seen from the network's point, and how far its addresses may lie."""
    last = len(text.tokens.words)
    named = [p for p in text.localities if p.circles and p.town and (not p.start or p.stop == last)]
    if not named:
        return 0, 0, 0, math.inf
    centre, reach_m = min(min(named).circles, key=lambda circle: math.dist(circle[0], origin))
    return *map(sub, centre, origin), reach_m + _OUTSKIRTS_M


def _put_opinions(
    sheet: _Sheet, opinions: Opinions, away: Singles, from_beams: Singles, free_text: bool
) -> None:
    doubt, log_radius = np.minimum(np.maximum(opinions.doubt, -4), 4), np.log(opinions.radius_m)
    radius = opinions.radius_m.astype(np.float32)[:, None]
    near = 1 / (1 + np.square(from_beams * (4 / radius)[:, None]))
    sheet.log_scales[sheet.every(MODEL)] = log_radius - math.log(3)
    sheet.put(sheet.every(NONE), none=1, doubt_of_none=doubt)
    sheet.put(sheet.every(MODEL), model=1, unknown_street=0 if free_text else opinions.numbered)
    sheet.put(
        slice(None),
        from_model=np.log1p(away / radius).ravel(),
        beams_near=(opinions.weights.astype(np.float32)[:, None] @ near).ravel(),
    )
    sheet.spread(
        doubt=doubt / 2,
        radius=log_radius - math.log(200),
        surprise=np.minimum(opinions.surprise, 12) / 4,
        numbered=opinions.numbered,
    )


def _distances(points: Singles, first: int) -> Singles:
    """(texts, points, first): to the first few. Differences keep a precision that products lose."""
    axes = points.transpose(2, 0, 1).copy()
    squares = axes[..., None] - axes[:, :, None, :first]
    squares *= squares
    return np.sqrt(np.add.reduce(squares))
