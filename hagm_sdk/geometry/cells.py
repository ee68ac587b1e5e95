"""S2 cells as the decoder spells them: one hex digit at a time."""

import functools
import math
import os
import struct
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import s2sphere
from numpy.typing import NDArray

from hagm_sdk.errors import ConfigError
from hagm_sdk.geometry.sphere import EARTH_RADIUS_M, Floats, Point

Codes = NDArray[np.int64]

LEVELS = range(8, 25)
COARSE_LEVELS = range(18, 25)
START = 1
"""The code of a cell of which nothing is spelt yet."""

_FLAT_LEVEL = 15
"""A cell of this level, about 280 m wide, is taken for a parallelogram."""
_DEEPEST_BLOCK = 5
_ANCHORS = struct.Struct("9d")


def cell_at(lat: float, lon: float, level: int) -> s2sphere.CellId:
    """The cell of `level` that holds a point."""
    # s2sphere's own angles, and the checks of `parent`, would take as long as the rest.
    phi, lam = math.radians(lat), math.radians(lon)
    ring = math.cos(phi)
    point = s2sphere.Point(math.cos(lam) * ring, math.sin(lam) * ring, math.sin(phi))
    marker = 1 << 2 * (30 - level)
    return s2sphere.CellId(s2sphere.CellId.from_point(point).id() & -marker | marker)


def tokens_at(lat: Floats, lon: Floats, level: int) -> list[str]:
    """The token of the cell of `level` that holds each point."""
    points = zip(lat.tolist(), lon.tolist(), strict=True)
    return [cell_at(*point, level).to_token() for point in points]


def edge_m(level: int) -> float:
    """The side of an average cell."""
    return EARTH_RADIUS_M * math.sqrt(4 * math.pi / (6 * 4**level))


_TWO_FACES_M = 2 * edge_m(0)


def token_within(lat: float, lon: float, radius_m: float, finest: int) -> str:
    """The token of the smallest cell around a point that is half as wide as a radius, or more."""
    level = min(max(math.floor(math.log2(_TWO_FACES_M / radius_m)), 0), finest)
    return cell_at(lat, lon, level).to_token()


@functools.lru_cache(maxsize=1 << 16)
def anchors(block: int, level: int) -> bytes:
    """The centres of three corner cells of a block, as nine doubles, which are quick to join."""
    depth, shift = _block_depth(level), 2 * (30 - level)
    cells = ((block << 2 * depth) + position for position in _corners(depth))
    points = (s2sphere.CellId((2 * cell + 1) << shift).to_point() for cell in cells)
    return _ANCHORS.pack(*(EARTH_RADIUS_M * point[axis] for point in points for axis in range(3)))


def _block_depth(level: int) -> int:
    """How many levels a block lies above its cells."""
    return min(max(level - _FLAT_LEVEL, 0), _DEEPEST_BLOCK)


def _corners(depth: int) -> list[int]:
    """The Hilbert curve starts and ends in a corner, and passes one a third of the way along."""
    return [0, 4**depth // 3, 4**depth - 1]


@functools.cache
def _mixes(depth: int, merged: int) -> Floats:
    """(runs, 3): each run of `merged` cells as a mix of the anchors, however its block lies."""
    leaves = (s2sphere.CellId(2 * position + 1) for position in range(4**depth))
    plane = np.array([(*leaf.to_face_ij_orientation()[1:3], 1) for leaf in leaves], dtype=float)
    return (plane @ np.linalg.pinv(plane[_corners(depth)])).reshape(-1, merged, 3).mean(1)


@functools.cache
def _layout(grid: "Grid") -> tuple[int, int, Floats, list[list[float]]]:
    """What to add to a code and how far to shift it, for its place on the curve; and the mixes."""
    offset = (int(grid.shared or "0", 16) - 1) << 4 * grid.steps
    marker_bits = 3 if grid.level % 2 else 1
    shift, merged = (0, 16 >> marker_bits) if grid.coarse else (marker_bits, 1)
    mixes = _mixes(_block_depth(grid.level), merged)
    return offset, shift, mixes, mixes.tolist()


@dataclass(frozen=True)
class Grid:
    """The cells that a model can answer with: those of `level` whose tokens start with `shared`.

    The decoder spells only the digits after `shared`. A *code* is those digits, or the first few
    of them, as an integer behind a leading 1: "0a3" is 0x10a3, and no digit yet is `START`.
    """

    level: int
    shared: str = ""
    coarse: bool = False
    """Whether the last digit is left out, so that a code stands for up to eight cells."""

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
        return self.digits - len(self.shared) - self.coarse

    def valid_digits(self) -> NDArray[np.bool_]:
        """Which of the 16 digits each step may choose, shaped (steps, 16)."""
        digit = np.arange(16)
        valid = np.ones((self.digits, 16), dtype=bool)
        valid[0] = digit < 12
        valid[-1] = digit % 8 == 4 if self.level % 2 else digit % 2 == 1
        return valid[len(self.shared) :][: self.steps]

    def code(self, token: str) -> int:
        """The code of a token of this grid."""
        return int("1" + token[len(self.shared) :], 16)

    def token(self, code: int) -> str:
        """The token of a complete code, less its last digit if the grid is coarse."""
        return self.shared + f"{code:x}"[1:]

    def centres(self, codes: Codes) -> Floats:
        """The centres of complete codes in Earth-centred metres, shaped (*codes.shape, 3).

        s2sphere takes microseconds for each cell, so it places only the corners of the blocks
        that hold them. A block is flat enough to put its cells within 2 cm.
        """
        offset, shift, mixes, _ = _layout(self)
        blocks, positions = np.divmod((codes.ravel() + offset) >> shift, len(mixes))
        # Beams mostly share their block with the one before.
        firsts = np.flatnonzero(np.diff(blocks, prepend=-1))
        corners = np.frombuffer(b"".join(map(anchors, blocks[firsts].tolist(), repeat(self.level))))
        corners = corners.reshape(-1, 3, 3).repeat(np.diff(firsts, append=len(blocks)), 0)
        return (mixes.take(positions, 0)[:, None] @ corners).reshape(*codes.shape, 3)

    def few_centres(self, codes: list[int]) -> list[Point]:
        """`centres` without NumPy, whose calls cost more than the work of one text."""
        offset, shift, _, mixes = _layout(self)
        points: list[Point] = []
        for code in codes:
            block, position = divmod((code + offset) >> shift, len(mixes))
            ax, ay, az, bx, by, bz, cx, cy, cz = _ANCHORS.unpack(anchors(block, self.level))
            a, b, c = mixes[position]
            points.append(
                (a * ax + b * bx + c * cx, a * ay + b * by + c * cy, a * az + b * bz + c * cz)
            )
        return points
