"""The places that a table implies: the doors that it skips, and its crossings."""

import random
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from hagm_sdk.book.coding import Groups
from hagm_sdk.book.columns import Points
from hagm_sdk.book.grouping import group_by_street
from hagm_sdk.book.layout import Layout, Plating
from hagm_sdk.book.places import Places
from hagm_sdk.book.streets import Streets
from hagm_sdk.book.structure import Address, Addresses, Part, Role
from hagm_sdk.book.structure.address import written

_MOST_SLACK_M = 60.0
_LONGEST_GAP = 80
_PAST_THE_END = 6
_CROSSING_M = 45.0


def _skipped(on_street: list[int]) -> list[int]:
    """The numbers in the gaps between a street's sorted ones, and the next few past each end."""
    numbers: set[int] = set()
    sides = ([number for number in on_street if number % 2 == odd] for odd in (0, 1))
    for listed in filter(None, sides):
        for low, high in pairwise([listed[0] - _PAST_THE_END, *listed, listed[-1] + _PAST_THE_END]):
            numbers.update(range(low + 2, high, 2) if high - low <= _LONGEST_GAP else ())
    return sorted(number for number in numbers if number > 0)


def _renumbered(address: Address, number: int) -> Address:
    parts = address.without(Role.SUFFIX, Role.OTHER)
    parts = [p._replace(text=str(number)) if p.role is Role.DOOR else p for p in parts]
    return address._replace(parts=tuple(parts), number=number, suffix="")


def missing_doors(table: Places, most: int, rng: random.Random) -> Places:
    """The house numbers that the table skips, placed by close neighbours."""
    addresses = table.addresses
    layout = Layout.of(addresses, group_by_street(addresses, table.xyz) if most else Groups.of([]))
    columns = layout.doors(Plating.of(addresses, table.xyz), np.arange(len(table)))
    doors = Streets(columns, Points(Points.build(table.xyz)))
    ways = range(len(layout.parents))
    gaps = [(way, number) for way in ways for number in _skipped(doors.doors(way)[1].tolist())]
    rng.shuffle(gaps)
    found: list[Address] = []
    points = []
    for way, number in gaps:
        if len(found) < most and (estimate := doors.locate(way, number)).slack_m < _MOST_SLACK_M:
            found.append(_renumbered(addresses[estimate.nearest], number))
            points.append(estimate.point)
    return Places.of(Addresses.of(found), np.reshape(points, (-1, 3)))


def _way_name(shape: Address) -> str:
    way = (part for part in shape.parts if part.role in (Role.STREET, Role.LANE))
    return written(way) if shape.street_first else shape.street


def crossings(table: Places) -> Places:
    """Pairs of streets, at the point where their doors come closest."""
    doors = np.flatnonzero(table.addresses.numbered)
    if len(doors) < 2:
        return Places.of(Addresses.of([]), np.empty((0, 3)))
    xyz, addresses = table.xyz[doors], table.addresses.take(doors)
    street_of, names = addresses.coded(_way_name)
    metres, near = KDTree(xyz).query(xyz, k=12, distance_upper_bound=_CROSSING_M)
    first, column = np.nonzero(np.isfinite(metres))
    second = near[first, column]
    order = np.argsort(metres[first, column], kind="stable")
    order = order[street_of[first[order]] != street_of[second[order]]]
    closest = np.unique(
        street_of[first[order]].astype(np.int64) * len(doors) + street_of[second[order]],
        return_index=True,
    )[1]
    ones, others = first[order[closest]], second[order[closest]]
    found = []
    for one, other in zip(ones, others, strict=True):
        street = f"{names[street_of[one]]} & {names[street_of[other]]}"
        kept = (p for p in addresses[one].parts if p.role in (Role.AREA, Role.STREET))
        parts = (Part(p.role, p.joint, street) if p.role is Role.STREET else p for p in kept)
        found.append(Address(tuple(parts), street))
    return Places.of(Addresses.of(found), (xyz[ones] + xyz[others]) / 2)
