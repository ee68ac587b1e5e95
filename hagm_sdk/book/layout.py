"""Which way each row of a table is on, and how its doors are numbered."""

from typing import NamedTuple

import numpy as np

from hagm_sdk.book.coding import Groups, Integers, combined, ranges
from hagm_sdk.book.columns import Columns
from hagm_sdk.book.streets import RANKS, Streets
from hagm_sdk.book.structure import Address, Addresses
from hagm_sdk.book.structure.levels import is_range
from hagm_sdk.geometry.sphere import Floats, length
from hagm_sdk.progress import tracked


def rank(number: int, suffix: str) -> int:
    """Where a plate comes among those of its number: 0 for the plain one, 2 for -2 or b."""
    if (sub := _after_the_dash(suffix)) < 0:
        return "abcdefgh".find(suffix) + 1 or 1 if suffix else 0
    return 0 if sub >= RANKS or (number > 10 and sub > number) else sub  # A range.


def _after_the_dash(suffix: str) -> int:
    return int(suffix[1:]) if suffix[:1] == "-" and suffix[1:].isdecimal() else -1


def _range_ends(addresses: Addresses) -> tuple[Integers, Integers]:
    """For each row, the number after its dash or -1; and the rows where that may end a range."""
    ends = addresses.each(lambda shape: _after_the_dash(shape.suffix), np.int32)
    return ends, np.flatnonzero(is_range(addresses.numbers, ends))


class Plating(NamedTuple):
    """What a table as a whole shows of its plates."""

    stacked: bool
    """The doors 12, 12-1 and 12b usually share one point."""
    ranged: bool
    """Its dashes are mostly ranges, as in 14-18."""

    @classmethod
    def of(cls, addresses: Addresses, xyz: Floats) -> "Plating":
        """Learn it."""
        houses = combined(addresses.coded(lambda shape: shape[1:4])[0], addresses.numbers)[0]
        by_house = Groups.by(np.where(addresses.numbered, houses, -1))
        pairs = np.flatnonzero(np.diff(by_house.owners) == 0)
        apart = length(xyz[by_house.members[pairs]] - xyz[by_house.members[pairs + 1]])
        ends, spanning = _range_ends(addresses)
        stacked = len(apart) and np.median(apart) < 1
        return cls(bool(stacked), bool(2 * len(spanning) > np.count_nonzero(ends >= 0)))


class Layout(NamedTuple):
    """The first ways are the streets. The rest are their lanes."""

    addresses: Addresses
    streets: Groups
    way_of: Integers
    """For each row, its deepest way, or -1."""
    lanes: list[tuple[int, int, str]]
    """The parent, the number and the mark of each lane."""
    parents: Integers
    """For each way, or -1."""

    @classmethod
    def of(cls, addresses: Addresses, streets: Groups) -> "Layout":
        """From the rows of each street."""
        rows, owners, ways = streets.members, streets.owners, dict[tuple[int, int, str], int]()
        codes, paths = addresses.coded(lambda shape: shape.lanes)
        pairs, firsts = combined(owners, codes[rows])
        deepest = owners[firsts].tolist()
        for at, path in enumerate(tracked(codes[rows[firsts]].tolist(), "Finding lanes")):
            for lane in paths[path]:
                deepest[at] = ways.setdefault((deepest[at], *lane), len(streets) + len(ways))
        way_of = np.full(len(addresses), -1, np.int32)
        way_of[rows] = np.array(deepest, np.int32)[pairs]
        parents = np.array([-1] * len(streets) + [parent for parent, *_ in ways], np.int32)
        return cls(addresses, streets, way_of, list(ways), parents)

    def members(self) -> Groups:
        """The rows of each way and of all its lanes."""
        rows, ways = [self.streets.members], [self.way_of[self.streets.members]]
        while len(ways[-1]):
            above = self.parents[ways[-1]]
            rows.append(rows[-1][above >= 0])
            ways.append(above[above >= 0])
        return Groups.by(np.concatenate(ways), len(self.parents), np.concatenate(rows))

    def mouths(self, members: Groups) -> Integers:
        """The row of each way that is nearest to its start, by its numbers."""
        codes, paths = self.addresses.coded(_depth_first)
        places = np.argsort(sorted(range(len(paths)), key=paths.__getitem__))
        order = np.lexsort((self.addresses.numbers, places[codes]))
        return order[np.minimum.reduceat(order.argsort()[members.members], members.starts)]

    def doors(self, plating: Plating, ids: Integers) -> Columns:
        """The columns of `Streets`, which knows the rows by their `ids`."""
        rows, all_numbers = np.flatnonzero(self.way_of >= 0), self.addresses.numbers
        codes, suffixes = self.addresses.coded(lambda shape: shape.suffix)
        plates, firsts = combined(codes[rows], numbers := all_numbers[rows])
        distinct = zip(numbers[firsts].tolist(), codes[rows[firsts]].tolist(), strict=True)
        ranks = np.array([rank(number, suffixes[code]) for number, code in distinct], np.int8)
        ranks = ranks[plates] * (not plating.stacked)
        if plating.ranged:  # The further doors of 14-18.
            ends, spanning = _range_ends(self.addresses)
            spanning = spanning[self.way_of[spanning] >= 0]
            further = (ends[spanning] - all_numbers[spanning]) // 2
            more = spanning.repeat(further)
            numbers = np.append(numbers, all_numbers[more] + 2 * ranges(further**0, further))
            rows, ranks = np.append(rows, more), np.pad(ranks, (0, len(more)))
        return Streets.build(len(self.parents), self.way_of[rows], numbers, ranks, ids[rows])


def _depth_first(shape: Address) -> tuple[int, tuple[tuple[int, str], ...]]:
    return len(shape.lanes), shape.lanes
