"""Where a street's name ends, when no comma says so.

A name is a tuple of units, which are words or Han characters, from the house number outward.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from hagm_sdk.book.coding import Integers, coded, combined, ranges, stable_order
from hagm_sdk.geometry.sphere import Floats, box_keys, curve_order, length
from hagm_sdk.progress import tracked
from hagm_sdk.text.language import AREA_ENDINGS, STREET_TYPES
from hagm_sdk.text.tokens import is_character

Units = tuple[str, ...]

_LONGEST_NAME = 16
_NEXT_DOOR_M = 60.0
"""Parallel streets lie further apart than this, and the doors of one street mostly closer."""
TOWN_M = 2000.0
"""Within a box of this size, one plate is taken for one door."""
_FEWEST_STREETS = 4
"""It takes this many to show a locality."""


def _spelt(names: Sequence[Units]) -> tuple[Integers, list[str]]:
    """(places, names): the code of the unit at each place, or of "" past a name's end."""
    sizes = np.array([min(len(name), _LONGEST_NAME) for name in names], np.int64)
    codes, units = coded(unit for name in (("",), *names) for unit in name[:_LONGEST_NAME])
    matrix = np.zeros((sizes.max(initial=1), len(names)), np.int32)
    matrix[ranges(0 * sizes, sizes), np.arange(len(names)).repeat(sizes)] = codes[1:]
    return matrix, units


def own_lengths(
    names: Sequence[Units], name_of: Integers, plates: Sequence[Integers], xyz: Floats
) -> list[int]:
    """How many units of each name are the street's, given each door's name, plate and point.

    Further units are a remark if their doors lie in among the others of the shorter name.
    `plates` are columns that put the doors of a street in order, the last column first.
    """
    lengths = list(map(len, names))
    full, spelt = np.array(lengths), _spelt(names)[0]
    along = np.lexsort((*plates, box_keys(xyz, TOWN_M)))
    name_of, keys = name_of[along], combined(*plates)[0][along]
    xyz = (xyz[along] - xyz[:1]).astype(np.float32)

    longer = combined(spelt[0])[0]
    for size in tracked(range(1, len(spelt)), "Finding where names end"):
        shorter, (longer, firsts) = longer, combined(longer, spelt[size])
        order = stable_order(shorter[name_of])
        street, variant = shorter[name_of[order]], longer[name_of[order]]
        steps = length(np.diff(xyz.take(order, 0), axis=0))
        near = (street[1:] == street[:-1]) & (steps < _NEXT_DOOR_M)
        mixed, alike = near & (variant[1:] != variant[:-1]), near & (variant[1:] == variant[:-1])
        alike &= np.diff(keys[order]) != 0
        others, own = (
            np.bincount(variant, np.append(pairs, 0) + np.append(0, pairs))
            for pairs in (mixed, alike)
        )
        one_street = np.bincount(street, np.append(near, 0)) >= np.bincount(street) / 2
        remark = (others > own) & (others >= np.bincount(variant) / 2)
        whole = np.bincount(shorter, full == size) > 0
        branches = np.bincount(shorter[firsts]) > 2
        for name in np.flatnonzero(
            remark[longer] & (one_street & (whole | branches))[shorter]
        ).tolist():
            if size < lengths[name] and not _goes_on(names[name], size):
                lengths[name] = size
    # A last word that many other names end in, such as NW, tells two sides of a street apart.
    endings = Counter(
        name[-1] for name, own in zip(names, lengths, strict=True) if own == len(name)
    )
    usual = {word for word, count in endings.items() if count > max(2, endings.total() / 50)}
    return [
        own + (own < len(name) and name[own] in usual and not is_character(name[own]))
        for name, own in zip(names, lengths, strict=True)
    ]


def _goes_on(name: Units, size: int) -> bool:
    """Whether a name cannot stop after `size` units: 路 alone, or the Oak of Oak Ct."""
    if is_character(name[0]):
        return size < 2 + (name[0] in STREET_TYPES)
    return name[size] in STREET_TYPES and STREET_TYPES.isdisjoint(name[1:size])


def locality_cuts(stems: Sequence[Units], xyz: Floats) -> dict[Units, list[int]]:
    """Where the localities of the stems that have any end. Here the units run from the outer end.

    A locality is what several streets start with, and their neighbours on the ground too.
    """
    stems = [stems[at] for at in curve_order(xyz).tolist()]
    (spelt, units), full = _spelt(stems), np.array(list(map(len, stems)))

    def of_units(fact: Callable[[str], bool]) -> Integers:
        return np.array(list(map(fact, units)))[spelt]

    han, ending = of_units(is_character), of_units(AREA_ENDINGS.__contains__)
    typed, short = of_units(STREET_TYPES.__contains__), of_units(lambda unit: len(unit) < 3)
    cuts: dict[Units, list[int]] = defaultdict(list)
    begin, longer = np.zeros(len(stems), int), combined(spelt[0])[0]
    for size in range(1, len(spelt)):
        start, (longer, firsts) = longer, combined(longer, spelt[size])
        rest, last = np.maximum(full - size, 0), size - 1
        goes_on, next_alike = rest > 0, np.append(start[1:] == start[:-1], True)
        count, kept_on, left = (
            np.bincount(start, amounts)[start] for amounts in (goes_on, goes_on & next_alike, rest)
        )
        share, several = count / len(stems), count >= _FEWEST_STREETS
        branches = np.bincount(start[firsts], goes_on[firsts])[start] > 1
        shown = several & (kept_on / np.maximum(count, 1) >= np.maximum(0.75, 0.6 + 0.35 * share))

        in_words = shown & (branches | typed[size]) & ~typed[last] & ~(short[last] & (share < 0.9))
        shortest = np.minimum(size - begin, rest)
        # 文化一路 and 文化二路 are two names.
        unmarked = shown & branches & ~ending[size] & ((share >= 0.1) | (left >= 3.5 * count))
        # The 镇 of 前镇区 ends nothing.
        marked = ending[last] & ~typed[size] & (branches | ~ending[size])
        in_han = np.where(marked, several | (shortest > 2), unmarked)
        ends = np.flatnonzero(goes_on & np.where(han[last], in_han & (shortest >= 2), in_words))
        begin[ends] = size
        for at in ends.tolist():
            cuts[stems[at]].append(size)
    return dict(cuts)
