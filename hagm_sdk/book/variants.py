"""Joining the streets that are one street in two spellings: Av Diagonal, Avinguda Diagonal."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

import numpy as np

from hagm_sdk.book.coding import Groups, Integers
from hagm_sdk.book.columns import Points
from hagm_sdk.book.streets import Streets
from hagm_sdk.book.structure import Addresses
from hagm_sdk.geometry.sphere import Floats
from hagm_sdk.progress import tracked
from hagm_sdk.text.language import STREET_TYPES
from hagm_sdk.text.tokens import is_character, is_number, respelt

_IN_LINE_M = 30.0
"""Doors this close to where another street would have them are on it. A side street's are not."""
_MOST_ALIKE = 12
_SAMPLE = 9


def _may_be_one(name: Sequence[str], other: Sequence[str]) -> bool:
    """Whether what differs is abbreviated, translated or left out, and not another type."""
    fewer, more = sorted((set(name) - set(other), set(other) - set(name)), key=len)
    if any(map(is_number, fewer | more)) or (fewer & STREET_TYPES and more & STREET_TYPES):
        return False
    initials = {word[0] for word in more}
    return all(word[0] in initials or len(word) < 3 for word in fewer)


def join_variants(streets: Groups, addresses: Addresses, xyz: Floats) -> Groups:
    """Give the rows of each small street to a larger one of like name that has room for them."""
    names = [respelt(addresses.shape(row).street).words or [""] for row in streets.firsts.tolist()]
    counts = Counter(word for name in names for word in set(name))
    alike: dict[str, list[int]] = defaultdict(list)
    order = np.argsort(-streets.sizes, kind="stable").tolist()
    for street in order:
        for word in set(names[street]):
            if not is_character(word) and len(alike[word]) < _MOST_ALIKE:
                alike[word].append(street)
    if not alike:
        return streets
    rows, numbers = streets.members, addresses.numbers
    columns = Streets.build(len(streets), streets.owners, numbers[rows], 0, rows)
    doors = Streets(columns, Points(Points.build(xyz)))

    def lies_on(street: int, other: int) -> bool:
        sample = streets[street][:: len(streets[street]) // _SAMPLE + 1]
        placed = ((doors.locate(other, numbers.item(row)), xyz[row]) for row in sample)
        misses = [math.dist(at.point, point) - min(at.slack_m, 60) / 2 for at, point in placed]
        return median(misses) < _IN_LINE_M

    joined: dict[int, list[Integers]] = {}
    for street in tracked(order, "Joining spellings"):
        rarest = sorted(names[street], key=counts.__getitem__)[:2]
        hosts = (other for word in rarest for other in alike.get(word, ()) if other in joined)
        fitting = (h for h in hosts if _may_be_one(names[street], names[h]) and lies_on(street, h))
        joined.setdefault(next(fitting, street), []).append(streets[street])
    return Groups.of(list(map(np.concatenate, joined.values())))
