"""Where an address's parts lie in its text, in a form to store beside that text."""

import re

from hagm_sdk.book.structure.address import Address, Part, Role

DIGITS = re.compile("[0-9]+")

_LANE = re.compile("([0-9]+)(.?)")
_ROLES = list(Role)


def cut_of(shape: Address) -> str:
    """Three characters for each part: its role, and the lengths of its joint and its text."""
    sizes = ((_ROLES.index(role), len(joint), len(text)) for role, joint, text in shape.parts)
    return "".join([chr(size) for part in sizes for size in part])


def with_cut(text: str, cut: str, suffix: str) -> Address:
    """Undo `cut_of`. A text that no longer fits its cut is left whole."""
    parts, at, sizes = [], 0, map(ord, cut)
    for role, joint, size in zip(sizes, sizes, sizes, strict=True):
        start = at + joint
        door = _ROLES[role] is Role.DOOR and DIGITS.match(text, start)
        stop = door.end() if door else start + size
        parts.append(Part(_ROLES[role], text[at:start], text[start:stop]))
        at = stop
    address = Address(tuple(parts))
    doors, lanes = address.texts(Role.DOOR), list(map(_LANE.match, address.texts(Role.LANE)))
    if at != len(text) or not all(lanes) or not all(map(str.isdecimal, doors)):
        return Address((Part(Role.OTHER, "", text),))
    if not doors:
        return address
    path = tuple((int(lane[1]), lane[2]) for lane in lanes if lane)
    return Address(address.parts, address.texts(Role.STREET)[0], path, int(doors[0]), suffix)
