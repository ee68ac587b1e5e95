"""Streets as rows of numbered doors, and where a door that is not listed must be."""

import math
from bisect import bisect_left
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from hagm_sdk.book.columns import Columns, Points, Stack, narrow
from hagm_sdk.geometry.sphere import Point

_DOOR_WIDTH_M = 6.0
_STREET_WIDTH_M = 25.0
_NEAR_NUMBERS = 8
"""Up to this far past a side's last door, its own pace says more than the other side does."""
_PACE_DOORS = 6
_LONGEST_PACE_M = 30.0
_LONGEST_REACH_M = 60.0
_WIDE_GAP_M = 30.0
_SUB_NUMBER_M = 15.0
_SUB_REACH_M = 40.0
_CAUTION = 0.85
"""Streets bend and end, so a door past the last is placed short. Tuned on validation rows, as
are the limits above."""

RANKS = 41
"""Of the doors of one number, this many are told apart by where they come."""


class Estimate(NamedTuple):
    """Where a house number should be."""

    point: Point
    slack_m: float
    """How far off it may well be."""
    nearest: int
    """The row of the nearest door."""
    inward: Point | None = None
    """For a number past the last door, a point further back along the street."""


def along(start: Point, end: Point, share: float) -> list[float]:
    """The point that is some share of the way from `start` to `end`."""
    (x, y, z), (to_x, to_y, to_z) = start, end
    return [x + share * (to_x - x), y + share * (to_y - y), z + share * (to_z - z)]


def _toward(start: Point, end: Point, metres: float) -> Point:
    return along(start, end, metres / max(math.dist(start, end), 1e-6))


def _doors_apart(one: int, other: int) -> float:
    """How many doors on from one key another comes, on one side of a street."""
    low, high = (one, other) if one < other else (other, one)
    if numbers := high // RANKS - low // RANKS:
        return numbers / 2 + high % RANKS
    return high - low


class Streets:
    """The doors of all streets in one sorted array, so that no street needs an index of its own.

    A door's key is its number and its rank in one integer. A side is a range of that array.
    """

    def __init__(self, columns: Columns, points: Points) -> None:
        self._points = points
        # A memory view gives plain integers, several times as fast as an array gives its own.
        self._rows, self._keys, self._starts = (columns[n].data for n in ("rows", "keys", "starts"))

    @staticmethod
    def build(
        count: int, streets: ArrayLike, numbers: ArrayLike, ranks: ArrayLike, rows: ArrayLike
    ) -> Columns:
        """The columns of `count` streets, from each door's street, number, rank and row."""
        numbers = np.asarray(numbers, dtype=np.int64)
        keys = numbers * RANKS + np.asarray(ranks, dtype=np.int64)
        sides = 2 * np.asarray(streets, dtype=np.int64) + numbers % 2
        order = np.argsort(sides << 32 | keys, kind="stable")
        starts = np.searchsorted(sides[order], np.arange(2 * count + 1))
        columns = {"rows": np.asarray(rows)[order], "keys": keys[order], "starts": starts}
        return {name: narrow(column) for name, column in columns.items()}

    def __len__(self) -> int:
        return len(self._starts) // 2

    def erase(self, street: int) -> None:
        """Overwrite the numbers of a street that is no longer read."""
        np.asarray(self._keys[self._starts[2 * street] : self._starts[2 * street + 2]]).fill(0)

    def _side(self, street: int, number: int) -> range:
        side = 2 * street + number % 2
        return range(self._starts[side], self._starts[side + 1])

    def _point(self, door: int) -> Point:
        return self._points[self._rows[door]]

    def size(self, street: int) -> int:
        """How many doors a street has."""
        return self._starts[2 * street + 2] - self._starts[2 * street]

    def doors(self, street: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows of a street and their house numbers, in the order of the numbers."""
        both = slice(self._starts[2 * street], self._starts[2 * street + 2])
        keys = np.array(self._keys[both], np.int64)
        order = keys.argsort(kind="stable")
        return np.array(self._rows[both], np.int64)[order], keys[order] // RANKS

    def listed(self, street: int, number: int) -> list[int]:
        """The rows of a street that have this number."""
        side, key = 2 * street + number % 2, number * RANKS
        stop = self._starts[side + 1]
        first = bisect_left(self._keys, key, self._starts[side], stop)
        if first == stop or self._keys[first] >= key + RANKS:
            return []
        return self._rows[first : bisect_left(self._keys, key + RANKS, first, stop)].tolist()

    def locate(self, street: int, number: int, sub: int = 0) -> Estimate:
        """The likeliest point of a door that is not listed."""
        side, key = self._side(street, number), number * RANKS + sub
        estimate = self._interpolate(side, key)
        if estimate and estimate.slack_m < _SUB_NUMBER_M:
            return estimate
        if sibling := self._by_its_siblings(side, key, estimate):
            return sibling
        if estimate and estimate.slack_m < _WIDE_GAP_M:
            return estimate
        opposite = self._side(street, number + 1)
        if estimate:
            return self._across_a_gap(side, opposite, key, estimate)
        if not side:
            estimate = self._interpolate(opposite, key) or self._extrapolate(opposite, key)
            return estimate._replace(slack_m=estimate.slack_m + _STREET_WIDTH_M)
        estimate = self._extrapolate(side, key)
        # Where the other side goes on further, it shows better than a straight line where to.
        end = self._inward(side, key)[0]
        last = self._keys[end]
        far = abs(number - last // RANKS) > _NEAR_NUMBERS
        if far and (across := self._interpolate(opposite, key)):
            facing = self._interpolate(opposite, last) or self._extrapolate(opposite, last)
            points = zip(across.point, self._point(end), facing.point, strict=True)
            point = [there + own - other for there, own, other in points]
            slack = min(estimate.slack_m, across.slack_m + _STREET_WIDTH_M)
            return Estimate(point, slack, estimate.nearest)
        return estimate

    def _by_its_siblings(self, side: range, key: int, between: Estimate | None) -> Estimate | None:
        """14c lies on from 14a and 14b, rather than halfway to 16."""
        plain = key - key % RANKS
        first = bisect_left(self._keys, plain, side.start, side.stop)
        siblings = range(first, bisect_left(self._keys, plain + RANKS, first, side.stop))
        if not siblings or self._keys[first] <= key <= self._keys[siblings[-1]]:
            return None
        end, *others = self._inward(siblings, key)[:2]
        point, steps, row = self._point(end), abs(key - self._keys[end]), self._rows[end]
        if others and (ranks := abs(self._keys[others[0]] - self._keys[end])):
            guide = self._point(others[0])
            reach = min(_CAUTION * math.dist(point, guide) * steps / ranks, _SUB_REACH_M)
            point = _toward(point, guide, -reach)
            if between:
                point = _toward(
                    point, between.point, min(math.dist(point, between.point) / 2, _SUB_NUMBER_M)
                )
            return Estimate(point, reach + 2 * _DOOR_WIDTH_M, row)
        if not between:
            return None
        reach = min(math.dist(point, between.point), _SUB_NUMBER_M * steps)
        return Estimate(_toward(point, between.point, reach), between.slack_m, row)

    def _across_a_gap(self, side: range, opposite: range, key: int, own: Estimate) -> Estimate:
        """The other side shows how a street bends and numbers its doors, if the two keep step."""
        high = bisect_left(self._keys, key, side.start, side.stop)
        ends = [(self._point(door), self._keys[door]) for door in (high - 1, high)]
        if not (across := self._interpolate(opposite, key)):
            return own
        facing = [self._interpolate(opposite, k) or self._extrapolate(opposite, k) for _, k in ends]
        offsets = [
            [ours - theirs for ours, theirs in zip(point, other.point, strict=True)]
            for (point, _), other in zip(ends, facing, strict=True)
        ]
        share = (key - ends[0][1]) / (ends[1][1] - ends[0][1])
        offset = along(offsets[0], offsets[1], share)
        drift = math.dist(*offsets) * math.sqrt(share * (1 - share))
        slack = across.slack_m + drift + math.hypot(*offset) / 3
        trust = own.slack_m**2 / (own.slack_m**2 + slack**2)
        point = [axis + shift for axis, shift in zip(across.point, offset, strict=True)]
        return own._replace(point=along(own.point, point, trust), slack_m=min(slack, own.slack_m))

    def _interpolate(self, side: range, key: int) -> Estimate | None:
        high = bisect_left(self._keys, key, side.start, side.stop)
        if high < side.stop and self._keys[high] == key:
            return Estimate(self._point(high), 0.0, self._rows[high])
        if not side.start < high < side.stop:
            return None
        low = high - 1
        behind, ahead = _doors_apart(self._keys[low], key), _doors_apart(key, self._keys[high])
        share = behind / (behind + ahead)
        start, end = self._point(low), self._point(high)
        slack = math.dist(start, end) * math.sqrt(share * (1 - share))
        return Estimate(along(start, end, share), slack, self._rows[low if share <= 0.5 else high])

    def _inward(self, side: range, key: int) -> range:
        """A side's doors, from the end that `key` lies past."""
        return side if key <= self._keys[side.start] else side[::-1]

    def _extrapolate(self, side: range, key: int) -> Estimate:
        """Carry on past the first or last door at the pace of the few before it."""
        keys = self._keys
        end, *others = self._inward(side, key)[:_PACE_DOORS]
        last, point = keys[end], self._point(end)
        beyond = _doors_apart(last, key)
        paces = [
            (math.dist(point, self._point(door)) / _doors_apart(last, keys[door]), door)
            for door in others
            if keys[door] // RANKS != last // RANKS
        ]
        if not paces:
            return Estimate(point, _DOOR_WIDTH_M * (1 + beyond), self._rows[end])
        pace, door = sorted(paces)[(len(paces) - 1) // 2]
        guide = self._point(door)
        reach = min(pace, _LONGEST_PACE_M) * beyond
        beyond_it = _toward(point, guide, -min(reach, _LONGEST_REACH_M) * _CAUTION)
        slack = max(reach, _DOOR_WIDTH_M * beyond / 2) + _DOOR_WIDTH_M
        return Estimate(beyond_it, slack, self._rows[end], guide)


def stacked_streets(parts: list[Streets]) -> Streets:
    """The streets of all layers. Each lies whole in one."""
    if len(parts) == 1:
        return parts[0]
    locate = Stack(*parts).locate

    def on_its_layer(method: Callable[..., Any]) -> Callable[..., Any]:
        return lambda street, *rest: method(*locate(street), *rest)

    methods = Streets.size, Streets.doors, Streets.listed, Streets.locate
    return cast(Streets, SimpleNamespace(**{m.__name__: on_its_layer(m) for m in methods}))
