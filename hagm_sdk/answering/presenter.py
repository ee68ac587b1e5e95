"""From the resolver's answers to what users get: coordinates in their system, and tokens."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hagm_sdk.answering.answers import Answer, Outcome
from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.crs import NAMED, convert, stated
from hagm_sdk.errors import ConfigError
from hagm_sdk.geometry.cells import token_within
from hagm_sdk.geometry.sphere import Inside, Point, latlon_of, latlons_of, to_latlon, to_xyz, within
from hagm_sdk.results import Candidate, Objects, Reason, Result, Results, Status


@dataclass(frozen=True)
class Presenter:
    """One answer takes a short way of its own, as columns would cost it more than a look-up."""

    book: AddressBook | None
    level: int
    own_crs: str | None
    crs: str | None

    def result(self, outcome: Outcome | Status) -> Result:
        """One answer."""
        if not isinstance(outcome, Answer):
            return Result(_status(outcome), reason=outcome if type(outcome) is Reason else None)
        point, source, radius_m, matched, row = outcome
        lat, lon = latlon_of(point)
        token = token_within(lat, lon, radius_m, self.level)
        lat, lon = self.converted(lat, lon)
        kept = self.book.kept(row) if self.book and row >= 0 else {}
        return Result(
            Status.OK, float(lat), float(lon), radius_m, token, source, matched, None, kept
        )

    def candidate(self, answer: Answer, probability: float) -> Candidate:
        """One of the places that a text may name."""
        found = self.result(answer)
        names = "lat", "lon", "token", "source", "matched", "radius_m", "kept"
        return Candidate(probability=probability, **{name: getattr(found, name) for name in names})

    def results(self, outcomes: Sequence[Outcome | Status]) -> Results:
        """Many answers, as columns."""
        status = _objects([Status.OK] * len(outcomes))
        numbers, labels = np.full((6, len(status)), np.nan), np.full((3, len(status)), None)
        names = self.book.kept_names if self.book else []
        kept = {name: np.full(len(status), None) for name in names}
        found = [outcome for outcome in outcomes if type(outcome) is Answer]
        answered: slice | np.ndarray = slice(None)
        if len(found) < len(outcomes):
            status = _objects(list(map(_status, outcomes)))
            labels[2] = _objects([o if type(o) is Reason else None for o in outcomes])
            answered = status == Status.OK
        if found:
            points, sources, radii, matched, rows = zip(*found, strict=True)
            own = latlons_of(points)
            numbers[:5, answered] = *self.converted(*own), radii, *own
            numbers[5] = self.level
            labels[:2, answered] = _objects(sources), _objects(matched)
            values = (
                [self.book.kept(r) if r >= 0 else {} for r in rows] if self.book and kept else []
            )
            for name, column in kept.items():
                column[answered] = _objects([of_row.get(name) for of_row in values])
        (lat, lon, radius_m), (source, shown, reason) = numbers[:3], labels
        return Results(lat, lon, status, radius_m, source, shown, reason, numbers[3:].T, kept)

    def point(self, lat: float, lon: float) -> Point | None:
        """A point of the user's system, in the model's; None for one that is not a number."""
        if self.crs != self.own_crs:
            lat, lon = map(float, convert(lat, lon, self.crs, stated(self.own_crs)))
        if math.isnan(lat) or math.isnan(lon):
            return None
        if abs(lat) > 90 or abs(lon) > 180:
            raise ConfigError(f"({lat}, {lon}) is not on Earth. Latitude comes first")
        return to_xyz(lat, lon).tolist()

    def box(self, bbox: Sequence[float]) -> Inside:
        """A box of the user's system, which may straddle the 180th meridian."""
        if len(bbox) != 4 or (self.crs in (None, *NAMED) and max(map(abs, bbox[::2])) > 90):
            raise ConfigError(f"bbox must be (south, west, north, east), not {bbox}")
        return lambda xyz: within(bbox, *self.converted(*to_latlon(xyz)))

    def converted(self, lat: Any, lon: Any) -> tuple[Any, Any]:
        """Coordinates of the model's system in the user's."""
        if self.crs == self.own_crs:
            return lat, lon
        return convert(lat, lon, self.own_crs, stated(self.crs))


def _status(outcome: Outcome | Status) -> Status:
    if isinstance(outcome, Status):
        return outcome
    return (
        Status.EMPTY if not outcome else Status.NOT_FOUND if type(outcome) is Reason else Status.OK
    )


def _objects(values: Sequence[object]) -> Objects:
    return np.fromiter(values, object, len(values))
