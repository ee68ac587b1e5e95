"""Values as integer codes, and rows in groups, so that NumPy can do the work of each row."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

T = TypeVar("T", bound=Hashable)
Integers = NDArray[Any]


def coded(values: Iterable[T]) -> tuple[Integers, list[T]]:
    """The code of each value, and the value of each code. Codes count up as values first come."""
    codes: dict[T, int] = {}
    return np.fromiter((codes.setdefault(v, len(codes)) for v in values), np.int32), list(codes)


def stable_order(codes: Integers) -> Integers:
    """What sorts some 32-bit codes. Sorting packed integers is ten times as fast as `argsort`."""
    return np.sort(codes.astype(np.int64) << 32 | np.arange(len(codes))).astype(np.int32)


def run_starts(ordered: Integers) -> NDArray[np.bool_]:
    """Which values of a sorted array differ from the one before."""
    starts = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def combined(*columns: Integers) -> tuple[Integers, Integers]:
    """As `coded`, for the rows of some 32-bit columns. It gives the first row of each code."""
    order = stable_order(columns[0])
    for column in columns[1:]:
        order = order[stable_order(column[order])]
    starts = np.logical_or.reduce([run_starts(column[order]) for column in columns])
    firsts, codes = order[starts], np.empty(len(order), np.int32)
    by_first = stable_order(firsts)
    codes[order] = stable_order(by_first)[starts.cumsum() - 1]
    return codes, firsts[by_first]


def boxes(xyz: NDArray[np.float64], size_m: float) -> list[Integers]:
    """The three columns that say which box of this size each point lies in."""
    return [np.floor(xyz[:, axis] / size_m).astype(np.int32) for axis in range(3)]


def ranges(starts: Integers, sizes: Integers) -> Integers:
    """The integers of some ranges, end to end."""
    stops = sizes.cumsum()
    return (starts - stops + sizes).repeat(sizes) + np.arange(stops[-1] if len(stops) else 0)


class Groups:
    """Lists of integers, end to end."""

    def __init__(self, members: Integers, sizes: ArrayLike) -> None:
        self.members, self.sizes = members, np.asarray(sizes, np.int64)
        self.starts = self.sizes.cumsum() - self.sizes

    @classmethod
    def by(cls, codes: Integers, count: int = 0, members: Integers | None = None) -> "Groups":
        """The rows of each of `count` codes or more, or their `members`. A code of -1 has none."""
        sizes = np.bincount(codes + 1, minlength=count + 1)
        rows = stable_order(codes)[sizes[0] :]
        return cls(rows if members is None else members[rows], sizes[1:])

    @classmethod
    def of(cls, lists: Sequence[Integers | list[int]]) -> "Groups":
        """Some arrays or lists."""
        filled = filter(len, lists)
        return cls(np.concatenate([np.empty(0, np.int32), *filled]), list(map(len, lists)))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, at: int) -> Integers:
        return self.members[self.starts[at] : self.starts[at] + self.sizes[at]]

    def __iter__(self) -> Iterator[Integers]:
        bounds = pairwise([*self.starts.tolist(), len(self.members)])
        return (self.members[start:stop] for start, stop in bounds)

    @property
    def owners(self) -> Integers:
        """The group of each member."""
        return np.arange(len(self), dtype=np.int32).repeat(self.sizes)

    @property
    def firsts(self) -> Integers:
        """The first member of each group. None may be empty."""
        return self.members[self.starts]

    @property
    def lasts(self) -> Integers:
        """The last member of each group. None may be empty."""
        return self.members[self.starts + self.sizes - 1]

    def take(self, groups: Integers) -> "Groups":
        """Some of the groups."""
        sizes = self.sizes[groups]
        return Groups(self.members[ranges(self.starts[groups], sizes)], sizes)

    def sample(self, most: int) -> "Groups":
        """Evenly spaced members of each group, about `most` at most."""
        steps = self.sizes // most + 1
        sizes = -(-self.sizes // steps)
        within = ranges(np.zeros_like(sizes), sizes) * steps.repeat(sizes)
        return Groups(self.members[self.starts.repeat(sizes) + within], sizes)

    def sorted_by(self, values: Integers) -> "Groups":
        """Each group in the order of a 32-bit value that is given for each member."""
        order = stable_order(values)
        return Groups(self.members[order[stable_order(self.owners[order])]], self.sizes)

    def spans(self, xyz: NDArray[np.float64]) -> NDArray[np.float64]:
        """(groups, 3): the sides of the box around each group of rows. None may be empty."""
        points = xyz[self.members]
        return np.maximum.reduceat(points, self.starts) - np.minimum.reduceat(points, self.starts)
