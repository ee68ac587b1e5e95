"""S2 cells as the decoder spells them: one hex digit at a time."""

import functools
import math
import os
from dataclasses import dataclass

import numpy as np
import s2sphere
from numpy.typing import NDArray

from hagm_sdk.errors import ConfigError
from hagm_sdk.geo import EARTH_RADIUS_M, Floats

Codes = NDArray[np.int64]

LEVELS = range(8, 25)
START = 1
"""The code of a cell of which nothing is spelt yet."""


def cell_at(lat: float, lon: float, level: int) -> s2sphere.CellId:
    """The cell of `level` that holds a point."""
    return s2sphere.CellId.from_lat_lng(s2sphere.LatLng.from_degrees(lat, lon)).parent(level)


def tokens_at(lat: Floats, lon: Floats, level: int) -> list[str]:
    """The token of the cell of `level` that holds each point."""
    points = zip(lat.tolist(), lon.tolist(), strict=True)
    return [cell_at(*point, level).to_token() for point in points]


def edge_m(level: int) -> float:
    """The side of an average cell."""
    return EARTH_RADIUS_M * math.sqrt(4 * math.pi / (6 * 4**level))


@functools.lru_cache(maxsize=1 << 17)
def centre(cell_id: int) -> tuple[float, float, float]:
    """The unit vector of a cell's centre."""
    point = s2sphere.CellId(cell_id).to_point()
    return point[0], point[1], point[2]


@dataclass(frozen=True)
class Grid:
    """The cells that a model can answer with: those of `level` whose tokens start with `shared`.

    The decoder spells only the digits after `shared`. A *code* is those digits, or the first few
    of them, as an integer behind a leading 1: "0a3" is 0x10a3, and no digit yet is `START`.
    """

    level: int
    shared: str = ""

    def __post_init__(self) -> None:
        if self.level not in LEVELS:
            raise ConfigError(f"level must be from {LEVELS[0]} to {LEVELS[-1]}, not {self.level}")

    @classmethod
    def around(cls, tokens: list[str], level: int) -> "Grid":
        """The narrowest grid that holds `tokens` and leaves the decoder two digits or more."""
        shared = os.path.commonprefix(tokens)  # noqa: RUF071 - These are no paths.
        return cls(level, shared[: cls(level).digits - 2])

    @property
    def digits(self) -> int:
        """The length of a token: 3 bits for the face, 2 for each level and a marker bit."""
        return (2 * self.level + 7) // 4

    @property
    def steps(self) -> int:
        """How many digits the decoder spells."""
        return self.digits - len(self.shared)

    def valid_digits(self) -> NDArray[np.bool_]:
        """Which of the 16 digits each step may choose, shaped (steps, 16)."""
        digit = np.arange(16)
        valid = np.ones((self.digits, 16), dtype=bool)
        valid[0] = digit < 12
        valid[-1] = digit % 8 == 4 if self.level % 2 else digit % 2 == 1
        return valid[len(self.shared) :]

    def code(self, token: str) -> int:
        """The code of a token of this grid."""
        return int("1" + token[len(self.shared) :], 16)

    def token(self, code: int) -> str:
        """The token of a complete code."""
        return self.shared + f"{code:x}"[1:]

    def centres(self, codes: Codes) -> Floats:
        """The centres of complete codes in Earth-centred metres, shaped (*codes.shape, 3)."""
        offset = (int(self.shared or "0", 16) - 1) << 4 * self.steps
        shift = 64 - 4 * self.digits
        points = [centre((code + offset) << shift) for code in codes.ravel().tolist()]
        return EARTH_RADIUS_M * np.array(points).reshape(*codes.shape, 3)
