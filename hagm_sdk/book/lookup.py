"""What the book knows of one address: its door, its place on a street, or a crossing."""

import math
import re
from bisect import bisect_left
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hagm_sdk.book.crossings import crossing
from hagm_sdk.book.entries import Entries
from hagm_sdk.book.names import StreetNames
from hagm_sdk.book.nearest import Nearest
from hagm_sdk.book.similar import SimilarTexts
from hagm_sdk.geo import Floats, geometric_median, length
from hagm_sdk.results import Source
from hagm_sdk.streets import SAME_PLACE_M, Door, Point, Street, rank
from hagm_sdk.text.parse import Address, place_names

_JOINT = re.compile(r" (?:&|and|at|et|angle|y|und) ")
_HAN_JOINT = re.compile(r"路?口?(?: ?& ?|[与和及跟]|)")
_HAN_CROSSING = re.compile(r"口|路口|交[叉汇界会岔]|十字")
_LANE = re.compile(r"(?<!\d)(\d{1,4})[巷弄]")
_LANE_MOUTH_M = 15.0
_LANE_PACE_M = 3.0
_SHORT_STREET_M = 300.0
_LEAST_STREET_M = 50.0
_MISSPELT_SLACK_M = 40.0
_RETYPED_RADIUS_M = 150.0
"""Oak Rd may be a slip for Oak St, or a side street off it that the book lacks."""


class Match(NamedTuple):
    """A place that a text may name."""

    point: Point
    source: Source
    slack_m: float
    shown: str


class Lookup(NamedTuple):
    """The places that a text may name. The model chooses among several."""

    matches: list[Match]
    sure: bool = False
    """The text names them plainly. If not, they count only where the model agrees."""
    misspelt: bool = False
    least_radius_m: float = 0.0


NOTHING = Lookup([])


class _Street(NamedTuple):
    doors: Street
    by_plate: dict[tuple[int, str], list[Door]]
    place_names: frozenset[str]
    described: bool
    """Whether most of its rows are shops and the like."""
    added: bool
    """Whether all of it came from `hagm-sdk add`, so that the model cannot vouch for it."""


def _borne_out(matches: list[Match], streets: list[_Street], address: Address) -> list[Match]:
    """Many Chinese streets are one character apart, so a typo needs more than a door to show it.

    With the right district or a numbered section or lane, the door must exist; with both, be near.
    """
    names = place_names(address)
    if not any(street.place_names.issuperset(names) for street in streets):
        return []
    evidence = bool(names) + any(map(str.isdigit, address.street))
    most_slack = (-1, 0, _MISSPELT_SLACK_M)[evidence]
    return [match for match in matches if match.slack_m <= most_slack]


class AddressBook:
    """Loads at once, and builds each index when it is first needed."""

    def __init__(self, entries: Entries) -> None:
        self.entries = entries
        self.names = StreetNames([name for name, *_ in entries.streets])
        self._rows = dict(zip(entries.texts, range(len(entries.texts)), strict=True))
        self._earlier_rows: dict[str, list[int]] = {}
        if len(self._rows) < len(entries.texts):
            for row, text in enumerate(entries.texts):
                if self._rows[text] != row:
                    self._earlier_rows.setdefault(text, []).append(row)
        self._described, self._added = frozenset(entries.described), frozenset(entries.added)
        self._street = lru_cache(maxsize=None)(self._read_street)
        self._crossing = lru_cache(maxsize=1 << 14)(self._find_crossing)

    @cached_property
    def nearest(self) -> Nearest:
        """The spatial index of all entries."""
        return Nearest(self.entries.xyz)

    @cached_property
    def similar(self) -> tuple[SimilarTexts, Floats]:
        """The text index of `entries.described`, and their points."""
        rows = self.entries.described
        return SimilarTexts([self.entries.texts[row] for row in rows]), self.entries.xyz[rows]

    def _read_street(self, street: int) -> _Street:
        entries = self.entries
        _, start, end, names = entries.streets[street]
        rows = range(start, end)
        plates = zip(entries.numbers[start:end], entries.suffixes[start:end], strict=True)
        by_plate: dict[tuple[int, str], list[Door]] = {}
        for row, plate, point in zip(rows, plates, entries.xyz[start:end].tolist(), strict=True):
            door = Door(plate[0], self._rank(*plate) if plate[1] else 0, point, row)
            by_plate.setdefault(plate, []).append(door)
        doors = Street([door for doors in by_plate.values() for door in doors])
        described = 2 * len(self._described.intersection(rows)) > len(rows)
        return _Street(doors, by_plate, frozenset(names), described, self._added.issuperset(rows))

    def _rank(self, number: int, suffix: str) -> int:
        return 0 if self.entries.stacked else rank(number, suffix)

    def exact(self, text: str) -> Lookup:
        """The places stored under this very normalized text."""
        if (row := self._rows.get(text)) is None:
            return NOTHING
        xyz, shown = self.entries.xyz, self.entries.shown
        rows = [*self._earlier_rows.get(text, ()), row]
        return Lookup([Match(xyz[row], Source.EXACT, 0.0, shown[row]) for row in rows], sure=True)

    def _at_doors(self, doors: list[Door], source: Source) -> list[Match]:
        """One match for doors that lie together, and one more for those that lie elsewhere."""
        first, shown = doors[0].point, self.entries.shown[doors[0].row]
        if len(doors) == 1:
            return [Match(first, source, 0.0, shown)]
        doors = doors[:: len(doors) // 32 + 1]
        points = np.array(
            [door.point for door in doors if math.dist(door.point, first) < SAME_PLACE_M]
        )
        centre = geometric_median(points, np.ones(len(points)))
        match = Match(centre.tolist(), source, float(np.linalg.norm(points.std(0))), shown)
        far = [door for door in doors if math.dist(door.point, first) >= SAME_PLACE_M]
        return [match, *(self._at_doors(far, source) if far else ())]

    def _on_street(self, street: _Street, address: Address) -> list[Match]:
        number, _ = plate = address.plate
        if doors := street.by_plate.get(plate):
            return self._at_doors(doors, Source.EXACT)
        side, wanted = street.doors.sides[number % 2], (number, self._rank(*plate))
        index = bisect_left(side, wanted)
        if index < len(side) and side[index][:2] == wanted:
            return self._at_doors(side[index : index + 1], Source.INTERPOLATED)
        point, slack, nearest = street.doors.locate(*wanted)
        return [Match(point, Source.INTERPOLATED, slack, self.entries.shown[nearest.row])]

    def house(self, address: Address) -> Lookup:
        """The places of an address that has a house number."""
        named = self.names.find(address.street, address.han)
        streets = list(map(self._street, named.streets[:32]))
        if len(streets) > 1:
            names = place_names(address)
            shared = [len(street.place_names.intersection(names)) for street in streets]
            streets = [
                street
                for street, count in zip(streets, shared, strict=True)
                if count == max(shared)
            ]
        # One Chinese number often covers a whole compound, where a shop's name says more.
        if address.han and address.after and any(street.described for street in streets):
            return NOTHING
        matches = [match for street in streets for match in self._on_street(street, address)]
        if named.misspelt and address.han:
            matches = _borne_out(matches, streets, address)
        if len(matches) > 1:
            least = min(match.slack_m for match in matches)
            matches = [match for match in matches if match.slack_m <= 2 * least + 30]
        sure = named.sure or (not named.misspelt and all(street.added for street in streets))
        return Lookup(matches, sure, named.misspelt, _RETYPED_RADIUS_M * named.retyped)

    def lane(self, address: Address) -> Lookup:
        """The mouth of a lane, which in Chinese is numbered like a door of the road it leaves."""
        lanes = list(_LANE.finditer(address.street))
        if not lanes or not address.han:
            return NOTHING
        road = address.street[: lanes[-1].start()]
        mouth = address._replace(street=road, number=int(lanes[-1][1]), suffix="", after="")
        found = self.house(mouth)
        depth = _LANE_MOUTH_M + _LANE_PACE_M * min(address.number or 0, 60)
        matches = [
            match._replace(source=Source.INTERPOLATED, slack_m=match.slack_m + depth)
            for match in found.matches
        ]
        return found._replace(matches=matches)

    def _find_crossing(self, one: int, other: int) -> Match | None:
        streets = self._street(one).doors, self._street(other).doors
        names = self.names.names[one], self.names.names[other]
        if names[0] == names[1] or not (found := crossing(*streets)):
            return None
        return Match(found[0].tolist(), Source.CROSSING, found[1], " & ".join(names))

    def _two_streets(self, address: Address) -> list[list[int]]:
        text = address.street
        if not address.han:
            parts = _JOINT.split(text.partition(" ,")[0])
            return [self.names.find(part, han=False).streets for part in parts[:2]]
        if "&" not in text and not _HAN_CROSSING.search(text):
            return []
        found = self.names.scan(text)
        if len(found) < 2 or not _HAN_JOINT.fullmatch(text, found[0][2], found[1][1]):
            return []
        return [streets for streets, _, _ in found]

    def crossing(self, address: Address) -> Lookup:
        """The crossings of the two streets that a text names."""
        named = self._two_streets(address)
        if len(named) < 2:
            return NOTHING
        pairs = [(one, other) for one in named[0][:8] for other in named[1][:8]]
        if address.han and any(self._street(street).described for pair in pairs for street in pair):
            return NOTHING
        matches = [match for pair in pairs if (match := self._crossing(*sorted(pair)))]
        least = min((match.slack_m for match in matches), default=0)
        return Lookup([match for match in matches if match.slack_m <= least + 10], sure=True)

    def whole_street(self, address: Address) -> Lookup:
        """The middle of a square or a short street that is named with no number."""
        named = self.names.find(address.street, address.han)
        if not named.sure or len(named.streets) > 1 or "&" in address.street:
            return NOTHING
        doors = self._street(named.streets[0]).doors.doors
        points = np.array([door.point for door in doors[:: len(doors) // 64 + 1]])
        away = length(points - points.mean(0))
        if away.max() > _SHORT_STREET_M:
            return NOTHING
        shown = self.entries.shown[doors[len(doors) // 2].row]
        match = Match(points.mean(0).tolist(), Source.INTERPOLATED, float(away.mean()), shown)
        return Lookup([match], sure=True, least_radius_m=max(float(away.max()), _LEAST_STREET_M))

    def find(self, address: Address) -> Lookup:
        """The places of an address that is not stored as it stands."""
        ways = (self.crossing, self.whole_street) if address.number is None else (self.house,)
        for way in (*ways, self.lane):
            if (found := way(address)).matches:
                return found
        return NOTHING

    def knows_street(self, address: Address) -> bool:
        """Whether an address is, by its full name, on one of the book's streets."""
        return self.names.find(address.street, address.han).sure
