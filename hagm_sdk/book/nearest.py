"""The stored place nearest to a point."""

import math
from itertools import product

import numpy as np

from hagm_sdk.geo import Floats, length

_BOX_M = 100.0
_AROUND = np.array(list(product((-1, 0, 1), (-1, 0, 1))))
_STRIDES = np.array([1 << 40, 1 << 20, 1])


class Nearest:
    """Points sorted into boxes of several sizes, so that a search reads only those close by."""

    def __init__(self, xyz: Floats) -> None:
        self.xyz = xyz
        self._grids: dict[float, tuple[np.ndarray, np.ndarray]] = {}

    def _around(self, point: Floats, box_m: float) -> np.ndarray:
        """The rows in the 27 boxes around a point, which hold all within `box_m` of it."""
        if box_m not in self._grids:
            boxes = (self.xyz // box_m).astype(np.int64) @ _STRIDES
            order = np.argsort(boxes, kind="stable")
            self._grids[box_m] = boxes[order], order
        boxes, order = self._grids[box_m]
        columns = (point // box_m).astype(np.int64) @ _STRIDES + _AROUND @ _STRIDES[:2]
        starts, ends = np.searchsorted(boxes, [columns - 1, columns + 2]).tolist()
        return np.concatenate([order[start:end] for start, end in zip(starts, ends, strict=True)])

    def find(self, point: Floats, within_m: float) -> tuple[int, float] | None:
        """The nearest row and its distance, if any lies `within_m`."""
        box_m = _BOX_M
        while True:
            rows = self._around(point, box_m)
            away = length(self.xyz[rows] - point)
            nearest = float(away.min(initial=math.inf))
            if nearest <= min(box_m, within_m):
                return int(rows[away.argmin()]), nearest
            if box_m >= within_m or not len(self.xyz):
                return None
            box_m *= 8
