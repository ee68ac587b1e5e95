"""Which stored rows a user's rows stand for, when those are added again or removed."""

import math
from collections import defaultdict
from itertools import islice

import numpy as np
from rapidfuzz.distance import LCSseq

from hagm_sdk.book.grouping import SAME_STREET_M, places_agree
from hagm_sdk.book.places import SAME_PLACE_M, Places
from hagm_sdk.book.structure import Address, Role
from hagm_sdk.geometry.sphere import Floats, length

_SAME_POINT_M = 1.0


def _wards(address: Address) -> list[str]:
    """What stands between the street and the door. Each may number its doors anew."""
    roles = [part.role for part in address.parts]
    if Role.DOOR not in roles:
        return []
    start, stop = sorted(map(roles.index, (Role.STREET, Role.DOOR)))
    return [part.text for part in address.parts[start:stop] if part.role is Role.AREA]


def _same_door(named: Address, stored: Address, apart_m: float) -> bool:
    """Whether two wordings of one street and number are one door."""
    if apart_m < SAME_PLACE_M:
        return True
    both_name_a_town = bool(named.texts(Role.AREA) and stored.texts(Role.AREA))
    agree = places_agree(named, stored) and _wards(named) == _wards(stored)
    return agree and (apart_m < SAME_STREET_M or both_name_a_town)


def nearest_place(places: Places, rows: list[int], point: Floats) -> list[int]:
    """Of some rows, the one nearest to a point, and those that lie with it."""
    xyz = places.xyz[rows]
    together = length(xyz - xyz[length(xyz - point).argmin()]) < SAME_PLACE_M
    return np.array(rows)[together].tolist()


def replaced_rows(both: Places, stored: int) -> list[list[int]]:
    """For each row after the first few, which are `stored`: those that it gives anew."""
    by_key = defaultdict(list)
    addresses, texts, xyz = both.addresses, both.texts, both.xyz
    for row, address in enumerate(islice(addresses, stored)):
        by_key[texts[row] if address.described else address[1:]].append(row)
    replaced = []
    for new in range(stored, len(both)):
        named = addresses[new]
        same = [
            row
            for row in by_key[texts[new] if named.described else named[1:]]
            if texts[row] == texts[new]
            or _same_door(named, addresses[row], math.dist(xyz[row], xyz[new]))
        ]
        replaced.append(nearest_place(both, same, xyz[new]) if same else [])
    return replaced


def cleaned_into(places: Places, text: str, point: Floats) -> list[int]:
    """The row that cleaning has made of a text: at its point, with fewer words."""

    def letters(row: int) -> str:
        return "".join(filter(str.isalnum, places.texts[row]))

    there = np.flatnonzero(abs(places.xyz[:, 0] - point[0]) < _SAME_POINT_M).tolist()
    there = [row for row in there if math.dist(places.xyz[row], point) < _SAME_POINT_M]
    fits = [row for row in there if LCSseq.similarity(own := letters(row), text) == len(own)]
    return sorted(fits, key=lambda row: len(letters(row)))[-1:]
