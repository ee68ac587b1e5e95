"""Streets as rows of numbered doors, and where a door that is not listed must be."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from hagm_sdk.geo import Floats
from hagm_sdk.text.parse import Address

Point = Sequence[float]
"""Earth-centred metres."""

SAME_STREET_M = 1000.0
"""Doors of one street name belong to one street while no gap between them is much above this."""

_SUB_NUMBER = re.compile(r"-(\d{1,2})|[- ]?([a-h])")


def rank(suffix: str) -> int:
    """Where a door comes among those of its number: 0 for the plain one, 2 for -2 or b."""
    if not suffix:
        return 0
    match = _SUB_NUMBER.fullmatch(suffix)
    if not match:
        return 1
    return int(match[1]) if match[1] else ord(match[2]) - ord("a") + 1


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


def group_by_street(addresses: Sequence[Address], xyz: Floats) -> list[list[int]]:
    """The rows of each street. Two far streets of one name stay two."""
    by_name = defaultdict(list)
    for row, address in enumerate(addresses):
        if address.number is not None:
            by_name[address.street].append(row)
    return [
        [rows[member] for member in group]
        for rows in by_name.values()
        for group in connected(xyz[rows], SAME_STREET_M)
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


class Street:
    """The doors of one street, odd and even sides apart."""

    def __init__(self, doors: Sequence[Door]) -> None:
        self.doors = sorted(doors)
        self.sides = tuple(
            [door for door in self.doors if door.number % 2 == odd] for odd in (0, 1)
        )

    def between(self, number: int, sub: int = 0) -> Estimate | None:
        """The point between a number's neighbours on its own side, if it has both."""
        side = self.sides[number % 2]
        index = bisect_left(side, (number, sub))
        if not 0 < index < len(side):
            return None
        low, high = side[index - 1], side[index]
        behind = (number - low.number) / 2 + sub - (low.rank if low.number == number else 0)
        ahead = (high.number - number) / 2 + high.rank - (sub if high.number == number else 0)
        share = behind / (behind + ahead)
        point = [a + share * (b - a) for a, b in zip(low.point, high.point, strict=True)]
        slack = math.dist(low.point, high.point) * math.sqrt(share * (1 - share))
        return Estimate(point, slack, low if share <= 0.5 else high)
