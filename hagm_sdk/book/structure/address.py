"""A row of a table, cut into its parts."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

BLANK = "\0"
"""Stands for the house number, in what the doors of a street have in common."""


class Role(Enum):
    """What a part of an address is."""

    AREA = "area"
    """A town, district, postcode or other name that neighbouring doors share."""
    STREET = "street"
    LANE = "lane"
    """A numbered level between the street and the door: a section, lane or block."""
    DOOR = "door"
    """The house number."""
    SUFFIX = "suffix"
    """What tells the doors of one number apart."""
    MARK = "mark"
    """What goes with every house number, such as 号."""
    OTHER = "other"
    """Anything else: a shop, a recipient, a remark."""

    __hash__ = object.__hash__  # Enum's own is written in Python, and slow.


PLATE = Role.LANE, Role.DOOR, Role.SUFFIX, Role.MARK
"""The roles of what stands on a door's plate."""


class Part(NamedTuple):
    """Some text, and what stands between it and the part before."""

    role: Role
    joint: str
    text: str


def written(parts: Iterable[Part]) -> str:
    """Parts put together."""
    return "".join([part.joint + part.text for part in parts]).strip(" ,&")


class Address(NamedTuple):
    """`str(address)` is the normalized text again."""

    parts: tuple[Part, ...]
    street: str = ""
    lanes: tuple[tuple[int, str], ...] = ()
    """The number and the mark of each level down to the door's."""
    number: int | None = None
    suffix: str = ""
    """In the one form that `plates.suffix_at` gives."""

    def texts(self, role: Role) -> list[str]:
        """The parts that have a role."""
        return [part.text for part in self.parts if part.role is role]

    def without(self, *roles: Role) -> list[Part]:
        """The parts that have none of some roles."""
        return [part for part in self.parts if part.role not in roles]

    @property
    def described(self) -> bool:
        """Whether it is more than a door plate."""
        return self.number is None or any(part.role is Role.OTHER for part in self.parts)

    @property
    def street_first(self) -> bool:
        """Whether the street stands ahead of the house number, if there is one."""
        for part in self.parts:
            if part.role is Role.STREET or part.role is Role.DOOR:
                return part.role is Role.STREET
        return True

    def __str__(self) -> str:
        return written(self.parts)
