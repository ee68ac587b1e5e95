"""Sieving a register, which has few personal details if any, and must lose no place."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from hagm_sdk.book.coding import Groups
from hagm_sdk.book.places import Places
from hagm_sdk.book.privacy.vouching import FEWEST_DOORS
from hagm_sdk.book.structure import Address, Addresses, Part, Role
from hagm_sdk.book.structure.address import written
from hagm_sdk.text.characters import HAN, is_han
from hagm_sdk.text.language import STREET_TYPES

_TELLING = re.compile(rf"[^\W\d]{{3}}|[{HAN}]|\d{{3}}")
"""Less than this, as in "NW" or "12 , 14", gives nothing away."""
_APART_M = 20.0
"""Two fixes of one door mostly lie closer."""
_MOST_TWINS = 50
_COMMONER = 20
"""A town has this many times the rows of anyone who lives in it."""


class RegisterSieve:
    """Drops only the words that stand beside one or two doors and help to find none."""

    def __init__(self, rows: Places) -> None:
        self._rows, addresses = rows, rows.addresses
        self._run_into = _run_into_towns(addresses)
        self.remarked = addresses.each(self._is_remarked)
        """Which doors have words beside them that are neither their street nor a locality."""
        self._door_of = addresses.doors()
        self._rows_of = Groups.by(self._door_of)
        self._doors_of: dict[tuple[str, str], set[int]] = defaultdict(set)
        for row in np.flatnonzero(addresses.described).tolist():
            shape = addresses.shape(row)
            for text in shape.texts(Role.OTHER):
                self._doors_of[shape.street, text].add(self._door_of.item(row))

    def _is_remarked(self, shape: Address) -> bool:
        return shape.number is not None and (
            any(map(_TELLING.search, shape.texts(Role.OTHER)))
            or any(name in self._run_into for name in shape.texts(Role.AREA))
        )

    def place(self, row: int) -> str:
        """What may be stored of a remarked row."""
        if self._tells_apart(row):
            return self._rows.texts[row]
        parts, street = self._rows.addresses[row][:2]
        return written(
            part._replace(text=self._run_into.get(part.text, part.text))
            for at, part in enumerate(parts)
            if part.role is not Role.OTHER
            or not _TELLING.search(part.text)
            or len(self._doors_of[street, part.text]) >= FEWEST_DOORS
            or _is_of_the_street(parts, at)
        )

    def _tells_apart(self, row: int) -> bool:
        """Whether the other rows of this door all lie elsewhere, as other buildings would."""
        xyz, twins = self._rows.xyz, self._rows_of[self._door_of[row]]
        apart = [math.dist(xyz[row], xyz[twin]) for twin in twins[:_MOST_TWINS] if twin != row]
        return 2 * sum(metres > _APART_M for metres in apart) > len(apart)


def _run_into_towns(addresses: Addresses) -> dict[str, str]:
    """The town of each rare locality that is one with a name ahead of it, as 张伟云梦市 is."""
    counts = addresses.area_counts()
    return {
        name: name[start:]
        for name, count in counts.items()
        for start in range(len(name) - 2, 1, -1)
        if is_han(name) and _COMMONER * count < counts[name[start:]]
    }


def _is_of_the_street(parts: Sequence[Part], at: int) -> bool:
    """Whether a part is a piece of a street's name, or a second street after the door's own."""
    if is_han(parts[at].text) or not at:
        return False
    rest = list(takewhile(lambda part: "," not in part.joint, parts[at + 1 :]))
    if rest and rest[0].role is Role.STREET:
        return "," not in parts[at].joint
    return written([parts[at], *rest]).rpartition(" ")[2] in STREET_TYPES
