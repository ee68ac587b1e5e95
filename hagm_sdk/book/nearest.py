"""The stored place nearest to a point."""

from collections.abc import Callable
from functools import cached_property
from itertools import product

import numpy as np

from hagm_sdk.book.coding import Integers, ranges, run_starts
from hagm_sdk.book.columns import Columns, Points, group, layers, narrow, nested
from hagm_sdk.geometry.sphere import Floats, Point, length

Found = tuple[int, float] | None

_SMALL_M, _LARGE_M = 100, 1000
_AXES = np.array([1 << 40, 1 << 20, 1])
"""What a step along each axis adds to a box's key."""
_MIDDLE = 1 << 19
"""The Earth's centre, in boxes along each axis."""
_RUNS = np.array([[(x, y, -1), (x, y, 2)] for x, y in product((-1, 0, 1), repeat=2)]) @ _AXES
"""The 27 boxes around a key, as nine ranges of keys."""


class _Boxes:
    """Items, sorted into the boxes of one size."""

    def __init__(self, columns: Columns, size_m: int) -> None:
        self.keys, self._starts, self._items = (columns[n] for n in ("keys", "starts", "items"))
        self.size_m = size_m

    @staticmethod
    def build(xyz: Floats, size_m: int, items: Integers) -> Columns:
        keys = (xyz // size_m + _MIDDLE).astype(np.int64) @ _AXES
        order = keys.argsort(kind="stable")
        starts = np.flatnonzero(run_starts(keys[order]))
        bounds = np.append(starts, len(keys)).astype(np.int32)
        return {"keys": keys[order[starts]], "starts": bounds, "items": narrow(items[order])}

    def centres(self, boxes: Integers | slice) -> Floats:
        return (self.keys[boxes, None] // _AXES % (2 * _MIDDLE) - _MIDDLE + 0.5) * self.size_m

    def around(self, point: Point) -> Integers:
        """The items of the 27 boxes around a point, which hold all within `size_m` of it."""
        x, y, z = (int(metres // self.size_m) + _MIDDLE for metres in point)
        runs = self._starts[self.keys.searchsorted(_RUNS + (x << 40 | y << 20 | z))].tolist()
        return np.concatenate([self._items[start:end] for start, end in runs])

    def items(self, boxes: Integers) -> Integers:
        starts = self._starts[boxes]
        return self._items[ranges(starts, self._starts[boxes + 1] - starts)]

    def closest(self, boxes: Integers, away: Floats, search: Callable[[Integers], Found]) -> Found:
        """`search` the items of as few of some boxes as may hold the nearest."""
        corner_m = 0.87 * self.size_m
        reach_m = away.min(initial=np.inf) + 2 * corner_m
        while True:
            found = search(self.items(boxes[away <= reach_m]))
            if (found and found[1] + corner_m <= reach_m) or reach_m >= away.max(initial=0):
                return found
            reach_m = found[1] + corner_m if found else 2 * reach_m


class _Layer:
    """Rows in small boxes, and those in large ones."""

    def __init__(self, columns: Columns, points: Points, gone: Integers) -> None:
        self._small = _Boxes(group(columns, "small"), _SMALL_M)
        self._large = _Boxes(group(columns, "large"), _LARGE_M)
        self._points, self._gone = points, gone

    @cached_property
    def _large_centres(self) -> Floats:
        return self._large.centres(slice(None))

    def _left(self, rows: Integers) -> Integers:
        return rows[~np.isin(rows, self._gone)] if len(self._gone) else rows

    def find(self, point: Point, within_m: float) -> Found:
        small, large = self._small, self._large

        def among_rows(rows: Integers) -> Found:
            away = length(self._points.take(rows := self._left(rows)) - point)
            return (rows.item(best := away.argmin()), away.item(best)) if len(rows) else None

        def among_boxes(boxes: Integers) -> Found:
            boxes = boxes.astype(np.intp)
            return small.closest(boxes, length(small.centres(boxes) - point), among_rows)

        for boxes, search in ((small, among_rows), (large, among_boxes)):
            found = search(boxes.around(point))
            if within_m <= boxes.size_m or (found and found[1] <= boxes.size_m):
                return found
        away = length(self._large_centres - point)
        return large.closest(np.arange(len(away)), away, among_boxes)

    def around(self, point: Point, most: int) -> Integers:
        boxes = self._large.around(point).astype(np.intp)
        boxes = boxes[length(self._small.centres(boxes) - point).argsort()]
        return self._left(self._small.items(boxes[:most]))[:most]


class Nearest:
    """Points sorted into boxes, so that a search reads only those close by."""

    def __init__(self, columns: Columns, points: Points, gone: Integers) -> None:
        self._layers = [_Layer(layer, points, gone) for layer in layers(columns)]

    @staticmethod
    def build(xyz: Floats, rows: Integers) -> Columns:
        """The columns of some rows' boxes."""
        small = _Boxes.build(xyz, _SMALL_M, rows)
        centres = _Boxes(small, _SMALL_M).centres(slice(None))
        return nested(small=small, large=_Boxes.build(centres, _LARGE_M, np.arange(len(centres))))

    def find(self, point: Point, within_m: float) -> Found:
        """The nearest row and its distance, if any lies `within_m`."""
        best = None
        for layer in self._layers:
            if (found := layer.find(point, within_m)) and found[1] <= within_m:
                best, within_m = found, found[1]
        return best

    def around(self, point: Point, most: int) -> Integers:
        """Roughly the nearest rows of each layer, within a kilometre or two."""
        return np.concatenate([layer.around(point, most) for layer in self._layers]).astype(
            np.int64
        )
