"""Which rows are of one street. Two streets of one name stay two."""

from bisect import insort
from functools import lru_cache
from itertools import product

import numpy as np

from hagm_sdk.book.coding import Groups, Integers, coded, combined
from hagm_sdk.book.structure import Address, Addresses, Role
from hagm_sdk.book.structure.areas import postcode_family
from hagm_sdk.book.variants import join_variants
from hagm_sdk.geometry.sphere import Floats, length
from hagm_sdk.progress import tracked
from hagm_sdk.text.tokens import respelt

SAME_STREET_M = 1000.0
"""Doors of one street name belong to one street while no gap between them is much above this."""
_OTHER_DOOR_M = 60.0
"""One plate, in two localities and this far apart, is two doors. Parallel streets lie no closer."""
_OTHER_STREET_M, _FEWEST_TWINS = 500.0, 3
"""So many plates that two towns have this far apart show two streets, however long those are."""
LONGEST_GAP_M = 4000.0
"""Where the numbers go on across it, as they do in a sparse table."""


def _connected(xyz: Floats) -> Integers:
    """A label for each point, shared by those that steps of about `SAME_STREET_M` or less link."""
    box_of, firsts = combined(*(corners := (xyz // SAME_STREET_M).astype(np.int32)).T)
    boxes = {tuple(box): at for at, box in enumerate(corners[firsts].tolist())}
    labels, label = np.empty(len(boxes), np.int32), 0
    while boxes:
        box, at = boxes.popitem()
        labels[at], frontier = label, [box]
        while frontier:
            x, y, z = frontier.pop()
            for near in product((x - 1, x, x + 1), (y - 1, y, y + 1), (z - 1, z, z + 1)):
                if near in boxes:
                    labels[boxes.pop(near)] = label
                    frontier.append(near)
        label += 1
    return labels[box_of]


def _towns(address: Address) -> frozenset[str]:
    """Its two widest localities by name, or else its postcodes."""
    areas = address.texts(Role.AREA)
    return frozenset(
        [name for name in areas if not (postcode_family(name) or name.isdigit())][:2] or areas
    )


def places_agree(one: Address, other: Address) -> bool:
    """Whether two addresses may be in one town: one's localities are all among the other's."""
    names, others = set(one.texts(Role.AREA)), set(other.texts(Role.AREA))
    return names <= others or others <= names


class _Namesakes:
    """Tells the streets of one name apart."""

    def __init__(self, addresses: Addresses, xyz: Floats) -> None:
        self._addresses, self._xyz = addresses, xyz
        self._towns = addresses.coded(_towns)[0]
        self._plates = combined(addresses.coded(lambda shape: shape[2:])[0], addresses.numbers)[0]
        lanes = addresses.each(lambda shape: shape.lanes[0][0] if shape.lanes else -1, np.int32)
        self._numbers = np.where(lanes < 0, addresses.numbers, lanes)

    def streets(self, rows: Integers, wide: bool) -> list[Integers]:
        groups = list(Groups.by(_connected(self._xyz[rows]), members=rows)) if wide else [rows]
        groups = self._bridged(groups) if len(groups) > 1 else groups
        return [street for group in groups for street in self._by_town(group)]

    def _by_town(self, rows: Integers) -> list[Integers]:
        """Split what is really the streets of two towns: the same numbers, at different places."""
        towns, shapes, codes = self._towns, self._addresses.shapes, self._addresses.codes
        if len(rows) == 1 or (towns[rows] == towns[rows[0]]).all():
            return [rows]
        plates, firsts = combined(self._plates[rows])
        twins = rows[firsts[plates]]
        apart_m = length(self._xyz[rows] - self._xyz[twins])
        far = np.flatnonzero(apart_m > _OTHER_DOOR_M)
        pairs = zip(codes[rows[far]].tolist(), codes[twins[far]].tolist(), strict=True)
        far = far[np.array([not places_agree(shapes[a], shapes[b]) for a, b in pairs], bool)]
        plain = (apart_m[far] > _OTHER_STREET_M) & (towns[rows[far]] != towns[twins[far]])
        if len(far) <= len(rows) / 20 and plain.sum() < _FEWEST_TWINS:
            return [rows]
        return list(Groups.by(combined(towns[rows])[0], members=rows))

    def _bridged(self, groups: list[Integers]) -> list[Integers]:
        """Join the groups whose numbers follow on from one another."""
        numbers, towns = self._numbers, self._towns
        groups = [rows[numbers[rows].argsort(kind="stable")] for rows in groups]
        joined: list[Integers] = []
        in_town: dict[int, list[int]] = {}
        for group in sorted(groups, key=lambda rows: numbers[rows[0]]):
            for at in (candidates := in_town.setdefault(towns.item(group[0]), [])):
                earlier = joined[at]
                follows = numbers[earlier[len(earlier) * 3 // 4]] < numbers[group[len(group) // 4]]
                if follows and length(self._xyz[earlier[-1]] - self._xyz[group[0]]) < LONGEST_GAP_M:
                    joined[at] = np.append(earlier, group)
                    candidates.remove(at)
                    break
            else:
                at = len(joined)
                joined.append(group)
            insort(in_town.setdefault(towns.item(group[-1]), []), at)
        return joined


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> str:
    """What the ways of writing a name have in common."""
    return "".join(respelt(name).words)


def group_by_street(addresses: Addresses, xyz: Floats) -> Groups:
    """The rows of each street."""
    codes, names = addresses.coded(lambda shape: shape.street)
    keys = coded(map(name_key, names))[0]
    by_name = Groups.by(np.where(addresses.numbered, keys[codes], -1))
    by_name = by_name.take(np.flatnonzero(by_name.sizes))
    wide, namesakes = by_name.spans(xyz).max(1) >= SAME_STREET_M, _Namesakes(addresses, xyz)
    named = tracked(zip(by_name, wide.tolist(), strict=True), "Telling namesakes apart", len(wide))
    streets = Groups.of([street for pair in named for street in namesakes.streets(*pair)])
    return join_variants(streets, addresses, xyz)
