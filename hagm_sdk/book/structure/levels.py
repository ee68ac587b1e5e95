"""Letting distances on the ground say what the numbers and letters beside a door are."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from hagm_sdk.book.coding import Groups, Integers
from hagm_sdk.book.structure.address import Address, Part, Role
from hagm_sdk.book.structure.addresses import Addresses
from hagm_sdk.geometry.sphere import Floats, length
from hagm_sdk.progress import tracked

_LONGEST_SUFFIX = 6
"""In letters: quater."""
_BESIDE_M, _BEHIND_M = 80.0, 300.0
"""How far from its plain door a suffixed one lies: as a rule, and where there are few."""
_WIDEST_RANGE = 20
_NEARLY_ALL = 0.8


def is_range(number: Any, end: Any) -> Any:
    """Whether 14-18 may be the doors from 14 to 18. It takes arrays too."""
    return (number < end) & (end - number <= _WIDEST_RANGE) & (end % 2 == number % 2)


def _by_street(addresses: Addresses) -> dict[str, Integers]:
    codes, names = addresses.coded(lambda shape: shape.street)
    return {name: rows for name, rows in zip(names, Groups.by(codes), strict=True) if name}


def with_detached_suffixes(addresses: Addresses, xyz: Floats) -> Addresses:
    """Take the B of "12 B Oak St" for a suffix, as it lies beside 12 Oak St. K St stays a name."""
    streets, detached = _by_street(addresses), set()
    for name, rows in streets.items():
        first, _, rest = name.partition(" ")
        if len(first) > _LONGEST_SUFFIX or first.isdigit() or rest not in streets:
            continue
        if len(plain := streets[rest]) < len(rows) and len(first) > 1:
            continue
        beside = plain[_closest(addresses.numbers[plain], addresses.numbers[rows])]
        few = 8 * len(rows) < len(plain)
        if np.median(length(xyz[rows] - xyz[beside])) <= (_BEHIND_M if few else _BESIDE_M):
            detached.add(name)

    def suffixed(shape: Address) -> Address:
        parts, (first, _, rest) = shape.parts, shape.street.partition(" ")
        at = shape.street in detached and [part.role for part in parts].index(Role.STREET)
        if not at or parts[at - 1].role not in (Role.DOOR, Role.SUFFIX):
            return shape
        cut = Part(Role.SUFFIX, parts[at].joint, first), Part(Role.STREET, " ", rest)
        suffix = f"{shape.suffix} {first}".strip()
        return Address((*parts[:at], *cut, *parts[at + 1 :]), rest, shape.lanes, 0, suffix)

    return addresses.mapped(suffixed, "Finding suffixes") if detached else addresses


def _closest(numbers: Integers, wanted: Integers) -> Integers:
    """Where among some numbers the closest to each of the wanted ones first comes."""
    distinct, firsts = np.unique(numbers, return_index=True)
    return firsts[((distinct[1:] + distinct[:-1]) / 2).searchsorted(wanted)]


def with_blocks(addresses: Addresses, xyz: Floats) -> Addresses:
    """On a street whose plates all have two numbers, the door may be the second.

    The first is then a block, as in 42-09 and 2-19-9, or says nothing of where, as in 1204/7.
    """
    dashed = addresses.each(lambda shape: shape.suffix[:1] == "-")
    usual = bool(2 * dashed.sum() > len(addresses))

    def changes() -> Iterator[tuple[int, Address]]:
        for rows in tracked(_by_street(addresses).values(), "Finding blocks"):
            if dashed[rows].sum() >= _NEARLY_ALL * len(rows):
                yield from _in_blocks({row: addresses[row] for row in rows.tolist()}, xyz, usual)

    return addresses.replaced(changes())


def _in_blocks(street: dict[int, Address], xyz: Floats, usual: bool) -> list[tuple[int, Address]]:
    while True:
        pairs = {row: pair for row, address in street.items() if (pair := _pair(address))}
        ranges = sum(is_range(*pair) for pair in pairs.values())
        if len(pairs) < max(_NEARLY_ALL * len(street), 1 if usual else 8):
            break
        if 2 * ranges > len(pairs) and not usual:
            break
        walks = [_walk({row: pair[at:] for row, pair in pairs.items()}, xyz) for at in (0, 1)]
        firsts = {(street[row].lanes, first) for row, (first, _) in pairs.items()}
        block = len(firsts) <= _NEARLY_ALL * len(pairs) or walks[0] <= walks[1]
        if not block and not usual:
            break
        street |= {row: _shifted(street[row], block) for row in pairs}
    return list(street.items())


def _pair(address: Address) -> tuple[int, int] | None:
    if address.suffix[:1] != "-" or not address.texts(Role.SUFFIX)[0][0].isdigit():
        return None
    return address.number or 0, int(address.suffix.partition(" ")[0][1:])


def _walk(numbers: dict[int, tuple[int, ...]], xyz: Floats) -> float:
    """How far it is to visit some rows in the order of their numbers."""
    rows = sorted(numbers, key=numbers.__getitem__)
    return math.fsum(length(np.diff(xyz[rows], axis=0)))


def _shifted(address: Address, block: bool) -> Address:
    """The address whose door is the first number of this one's suffix."""
    parts = address.parts
    at = [part.role for part in parts].index(Role.DOOR)
    _, joint, text = parts[at + 1]
    rest = text.lstrip("0123456789")
    door, bare = text.removesuffix(rest), rest.lstrip(" /-")
    shifted = [
        parts[at]._replace(role=Role.LANE if block else Role.MARK),
        Part(Role.DOOR, joint, door),
    ]
    if rest:
        shifted.append(Part(Role.SUFFIX, rest.removesuffix(bare), bare))
    return address._replace(
        parts=(*parts[:at], *shifted, *parts[at + 2 :]),
        lanes=(*address.lanes, (address.number or 0, "")) if block else address.lanes,
        number=int(door),
        suffix=address.suffix.partition(" ")[2],
    )
