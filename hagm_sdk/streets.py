"""Streets as rows of numbered doors, and where a door that is not listed must be."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from hagm_sdk.geo import Floats
from hagm_sdk.text.parse import Address, place_names

Point = Sequence[float]
"""Earth-centred metres."""

SAME_STREET_M = 1000.0
"""Doors of one street name belong to one street while no gap between them is much above this."""

_DOOR_WIDTH_M = 6.0
_STREET_WIDTH_M = 25.0
_NEAR_NUMBERS = 8
_PACE_DOORS = 6
_LONGEST_PACE_M = 20.0
_LONGEST_REACH_M = 60.0
_CAUTION = 0.85

SAME_PLACE_M = 200.0
"""Fixes of one text that lie further apart than this are of different places, or wrong."""

_MOST_SUB_NUMBERS = 40
_LETTERS = frozenset("abcdefgh")


def rank(number: int, suffix: str) -> int:
    """Where a plate comes among those of its number: 0 for the plain one, 2 for 2 or b."""
    if not suffix.isdecimal():
        return ord(suffix) - ord("a") + 1 if suffix in _LETTERS else min(len(suffix), 1)
    sub = int(suffix)
    return 0 if sub > _MOST_SUB_NUMBERS or (number > 10 and sub > number) else sub  # A range.


def connected(xyz: Floats, gap_m: float) -> list[list[int]]:
    """Groups of points that are linked by steps of about `gap_m` or less."""
    if np.ptp(xyz, axis=0).max() < gap_m:
        return [list(range(len(xyz)))]
    boxes = defaultdict(list)
    for index, box in enumerate((xyz // gap_m).astype(int).tolist()):
        boxes[tuple(box)].append(index)
    groups = []
    while boxes:
        box, group = boxes.popitem()
        frontier = [box]
        while frontier:
            x, y, z = frontier.pop()
            for near in product((x - 1, x, x + 1), (y - 1, y, y + 1), (z - 1, z, z + 1)):
                if near in boxes:
                    group += boxes.pop(near)
                    frontier.append(near)
        groups.append(sorted(group))
    return groups


def _by_town(rows: list[int], addresses: Sequence[Address], xyz: Floats) -> list[list[int]]:
    """Split what is really the streets of two towns: the same numbers, at different places."""
    first: dict[tuple[int, str], int] = {}
    clashes = 0
    for row in rows:
        twin = first.setdefault(addresses[row].plate, row)
        if twin != row and math.dist(xyz[row], xyz[twin]) > SAME_PLACE_M:
            one, other = (set(place_names(addresses[at])) for at in (row, twin))
            clashes += not (one <= other or other <= one)
    if clashes <= len(rows) / 20:
        return [rows]
    by_town = defaultdict(list)
    for row in rows:
        by_town[frozenset(place_names(addresses[row]))].append(row)
    return list(by_town.values())


def group_by_street(addresses: Sequence[Address], xyz: Floats) -> list[list[int]]:
    """The rows of each street. Two streets of one name stay two."""
    by_name = defaultdict(list)
    for row, address in enumerate(addresses):
        if address.number is not None:
            by_name[address.street].append(row)
    return [
        street
        for rows in by_name.values()
        for group in connected(xyz[rows], SAME_STREET_M)
        for street in _by_town([rows[member] for member in group], addresses, xyz)
    ]


class Door(NamedTuple):
    """A house number on a street."""

    number: int
    rank: int
    point: Point
    row: int


class Estimate(NamedTuple):
    """Where a house number should be."""

    point: Point
    slack_m: float
    """How far off it may well be."""
    nearest: Door


def _along(start: Point, end: Point, share: float) -> list[float]:
    return [a + share * (b - a) for a, b in zip(start, end, strict=True)]


def _doors_apart(low: tuple[int, int], high: tuple[int, int]) -> float:
    """How many doors on from one (number, rank) another comes, on one side of a street."""
    return (high[0] - low[0]) / 2 + high[1] - (low[1] if low[0] == high[0] else 0)


class Street:
    """The doors of one street, odd and even sides apart."""

    def __init__(self, doors: Sequence[Door]) -> None:
        self.doors = sorted(doors)
        self.sides = [[door for door in self.doors if door.number % 2 == odd] for odd in (0, 1)]

    def locate(self, number: int, sub: int = 0) -> Estimate:
        """The likeliest point of a door that is not listed."""
        wanted = (number, sub)
        side, opposite = self.sides[number % 2], self.sides[1 - number % 2]
        if estimate := _interpolate(side, wanted):
            return estimate
        if not side:
            estimate = _interpolate(opposite, wanted) or _extrapolate(opposite, wanted)
            return estimate._replace(slack_m=estimate.slack_m + _STREET_WIDTH_M)
        estimate = _extrapolate(side, wanted)
        # Where the other side goes on further, it shows better than a straight line where to.
        end = estimate.nearest
        if abs(number - end.number) > _NEAR_NUMBERS and (across := _interpolate(opposite, wanted)):
            facing = _interpolate(opposite, end[:2]) or _extrapolate(opposite, end[:2])
            points = zip(across.point, end.point, facing.point, strict=True)
            point = [there + own - other for there, own, other in points]
            return Estimate(point, min(estimate.slack_m, across.slack_m + _STREET_WIDTH_M), end)
        return estimate


def _interpolate(side: list[Door], wanted: tuple[int, int]) -> Estimate | None:
    index = bisect_left(side, wanted)
    if not 0 < index < len(side):
        return None
    low, high = side[index - 1], side[index]
    behind, ahead = _doors_apart(low[:2], wanted), _doors_apart(wanted, high[:2])
    share = behind / (behind + ahead)
    slack = math.dist(low.point, high.point) * math.sqrt(share * (1 - share))
    return Estimate(_along(low.point, high.point, share), slack, low if share <= 0.5 else high)


def _extrapolate(side: list[Door], wanted: tuple[int, int]) -> Estimate:
    """Carry on past the first or last door at the pace of the few before it."""
    inward = side[:_PACE_DOORS] if wanted <= side[0][:2] else side[: -_PACE_DOORS - 1 : -1]
    end = inward[0]
    beyond = _doors_apart(*sorted([end[:2], wanted]))
    others = [door for door in inward if door.number != end.number]
    if not others:
        return Estimate(end.point, _DOOR_WIDTH_M * (1 + beyond), end)
    paces = [
        (math.dist(end.point, door.point) / _doors_apart(*sorted([end[:2], door[:2]])), door)
        for door in others
    ]
    pace, guide = sorted(paces)[(len(paces) - 1) // 2]
    reach = min(pace, _LONGEST_PACE_M) * beyond
    share = min(reach, _LONGEST_REACH_M) * _CAUTION / max(math.dist(end.point, guide.point), 1e-6)
    slack = max(reach, _DOOR_WIDTH_M * beyond / 2) + _DOOR_WIDTH_M
    return Estimate(_along(end.point, guide.point, -share), slack, end)
