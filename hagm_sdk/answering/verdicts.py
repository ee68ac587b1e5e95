"""From the ranker's probabilities to each text's answer, its radius and its rivals."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hagm_sdk.answering.calibration import SMALLEST_RADIUS_M, Calibration, Opinions
from hagm_sdk.answering.field import FIRST, MODEL, NONE, Gathered, gather, prior_log_odds
from hagm_sdk.answering.ranker import ABSENT, Singles, shares
from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.reader import Text
from hagm_sdk.book.ways import Spot
from hagm_sdk.book.weighing import Reading
from hagm_sdk.geometry.sphere import Floats, Point, length
from hagm_sdk.results import Source

_COVERED = 0.92
"""The radius reaches the readings that hold this share of the probability."""
_SCALES_IN_RADIUS = 2.5
_NEAR_M = 1000.0
"""A reading this far from the point that the user prefers is half as likely as one on it."""
_USUAL_RADIUS_M = 50.0
_AGREEING_M = 30.0
_AXES = np.ones(3, np.float32)
"""A product with this sums over the axes, far sooner than `sum` does."""
_CONTENDER = 0.05
"""An answer rests on a reading that is at least this share as likely as the likeliest."""


class Ranking(NamedTuple):
    """The ranker's view of some texts."""

    gathered: Gathered
    origins: Floats
    """What the field's points are measured from."""
    none: Singles
    """(texts,): the probability of no place."""
    probabilities: Singles
    """(texts, readings): those of the others, given that there is a place."""
    scales_m: Singles

    def reading(self, text: int, place: int, point: Point | None = None) -> Reading:
        """What stands at a place of the field. Unless it is plainly a door, it moves to `point`."""
        own = self.gathered.readings[text]
        if not FIRST <= place < FIRST + len(own):
            point = point or (self.origins[text] + self.gathered.field.points[text, place]).tolist()
            source = Source.MODEL if place == MODEL else Source.SIMILAR
            return Reading(Spot(point, source, 0.0, self.gathered.rows.item(text, place)), 0, 0, {})
        reading = own[place - FIRST]
        if not point or (reading.spot.source is Source.EXACT and not reading.left):
            return reading
        source = Source.SIMILAR if reading.spot.source is Source.EXACT else reading.spot.source
        return reading._replace(spot=reading.spot._replace(point=point, source=source))


class Verdict(NamedTuple):
    """The reading that a text's answer rests on."""

    reading: Reading
    radius_m: float
    agreement: float
    """The probability of the readings that lie where it does."""


def _vouching_for_added(first_added: int, texts: Sequence[Text], opinions: Opinions) -> Opinions:
    """The network has never seen an added row, so it is made to agree with a good reading."""
    opinions = opinions.take(np.arange(len(texts)))
    for at, text in enumerate(texts):
        best = max(text.readings, key=prior_log_odds, default=None)
        if best and best.spot.row >= first_added and prior_log_odds(best) > 0:
            opinions.points[at] = opinions.cells[at] = best.spot.point
            opinions.radius_m[at], opinions.doubt[at] = best.spot.slack_m + _USUAL_RADIUS_M, -np.inf
    return opinions


def rank(
    book: AddressBook, texts: Sequence[Text], opinions: Opinions, calibration: Calibration
) -> Ranking:
    """Weigh every reading of some texts."""
    if book.first_added < len(book.points):
        opinions = _vouching_for_added(book.first_added, texts, opinions)
    gathered = gather(book, texts, opinions)
    log_odds, scales_m = calibration.ranker(gathered.field)
    none = shares(log_odds)[:, NONE]
    log_odds[:, NONE] = ABSENT
    for at, text in enumerate(texts):
        if text.near:
            away = length(gathered.field.points[at] + (opinions.points[at] - text.near))
            log_odds[at] -= np.log1p(away / _NEAR_M)
    return Ranking(gathered, opinions.points, none, shares(log_odds), scales_m)


def verdicts(ranking: Ranking, blend: bool) -> Iterator[Verdict]:
    """For each text, the reading of least expected log error.

    With `blend`, an answer that is no listed door moves toward the readings around it.
    """
    gathered, origins, _, probabilities, scales_m = ranking
    each, points = np.arange(len(origins)), gathered.field.points
    squares, spreads = np.square(gathered.apart), np.square(scales_m)
    errors = np.log(squares + (spreads + 100)[:, None])
    expected = (errors @ probabilities[:, :, None])[..., 0] - 1e-3 * probabilities
    chances = probabilities
    if not blend:  # Among door plates the network only bears out a place that the text names.
        named = [any(r.spells_its_street or not r.left for r in own) for own in gathered.readings]
        chances = chances.copy()
        chances[named, MODEL] = 0
    expected[chances <= _CONTENDER * np.maximum.reduce(chances, 1, keepdims=True)] = np.inf
    chosen = expected.argmin(1)
    squares = squares[each, chosen]
    agreement = np.add.reduce(probabilities * (squares < _AGREEING_M**2), 1)
    for _ in range(2 * blend):
        pulls = (probabilities * (squares + spreads) ** -0.6)[:, None]
        moved = pulls @ points / np.add.reduce(pulls, 2, keepdims=True)
        squares = np.square(points - moved) @ _AXES
    centres = (origins + moved[:, 0]).tolist() if blend else [None] * len(origins)

    reaches = squares + _SCALES_IN_RADIUS**2 * spreads
    order = reaches.argsort(1)
    covered = probabilities[each[:, None], order].cumsum(1) >= _COVERED
    radii = np.sqrt(reaches[each, order[each, covered.argmax(1)]])
    columns = chosen.tolist(), centres, radii.tolist(), agreement.tolist()
    for text, (place, centre, radius_m, agreed) in enumerate(zip(*columns, strict=True)):
        yield Verdict(
            ranking.reading(text, place, centre), max(radius_m, SMALLEST_RADIUS_M), agreed
        )
