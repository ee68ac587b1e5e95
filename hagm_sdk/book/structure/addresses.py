"""The addresses of a whole table, in columns."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.book.coding import Integers, coded, combined
from hagm_sdk.book.structure.address import BLANK, Address, Part, Role
from hagm_sdk.progress import tracked

T = TypeVar("T", bound=Hashable)


def shape_of(address: Address) -> Address:
    """An address with `BLANK` for its house number, which is then 0. Leading zeros stay."""
    if address.number is None:
        return address
    digits = str(address.number)
    parts = [
        Part(p.role, p.joint, p.text.removesuffix(digits) + BLANK) if p.role is Role.DOOR else p
        for p in address.parts
    ]
    return Address(tuple(parts), address.street, address.lanes, 0, address.suffix)


def _numbered(shape: Address, number: int) -> Address:
    if shape.number is None:
        return shape
    parts = [
        Part(p.role, p.joint, f"{p.text[:-1]}{number}") if p.role is Role.DOOR else p
        for p in shape.parts
    ]
    return Address(tuple(parts), shape.street, shape.lanes, number, shape.suffix)


@dataclass(frozen=True, eq=False)
class Addresses:
    """The doors of a street differ in little but their numbers, so they share a *shape*.

    Python then works on each shape once, and NumPy on the rows. Indexing makes an `Address`.
    """

    shapes: list[Address]
    codes: Integers
    """The shape of each row."""
    numbers: Integers
    """The house number of each row, or 0."""

    @classmethod
    def of(cls, addresses: Iterable[Address]) -> "Addresses":
        """Some addresses, in columns."""
        numbers = []

        def shapes() -> Iterator[Address]:
            for address in addresses:
                numbers.append(address.number or 0)
                yield shape_of(address)

        codes, distinct = _sharing_parts(shapes())
        return cls(distinct, codes, np.array(numbers, np.int32))

    @classmethod
    def shaped(cls, shapes: Iterable[Address], codes: Integers, numbers: Integers) -> "Addresses":
        """From shapes of which some may be alike."""
        merged, distinct = _sharing_parts(shapes)
        return cls(distinct, merged[codes], numbers)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> Address:
        return _numbered(self.shape(row), self.numbers.item(row))

    def shape(self, row: int) -> Address:
        """That of a row."""
        return self.shapes[self.codes.item(row)]

    def __iter__(self) -> Iterator[Address]:
        return map(self.__getitem__, range(len(self)))

    def __add__(self, other: "Addresses") -> "Addresses":
        codes = np.concatenate([self.codes, other.codes + len(self.shapes)])
        return Addresses(self.shapes + other.shapes, codes, np.append(self.numbers, other.numbers))

    def take(self, rows: Any) -> "Addresses":
        """Some of the rows."""
        own = self.codes[rows]
        codes, firsts = combined(own)
        shapes = [self.shapes[code] for code in own[firsts].tolist()]
        return Addresses(shapes, codes, self.numbers[rows])

    def replaced(self, changes: Iterable[tuple[int, Address]]) -> "Addresses":
        """With other addresses in some rows."""
        rows = []

        def addresses() -> Iterator[Address]:
            for row, address in changes:
                rows.append(row)
                yield address

        if not (new := Addresses.of(addresses())):
            return self
        order = np.arange(len(self))
        order[rows] = len(self) + np.arange(len(new))
        return (self + new).take(order)

    def mapped(self, change: Callable[[Address], Address], step: str) -> "Addresses":
        """With each shape changed."""
        return Addresses.shaped(map(change, tracked(self.shapes, step)), self.codes, self.numbers)

    def each(self, fact: Callable[[Address], Any], kind: type = bool) -> NDArray[Any]:
        """For each row, a fact of its shape."""
        return np.fromiter(map(fact, self.shapes), kind, len(self.shapes))[self.codes]

    def coded(self, fact: Callable[[Address], T]) -> tuple[Integers, list[T]]:
        """For each row, the code of a fact of its shape; and the fact of each code."""
        codes, facts = coded(map(fact, self.shapes))
        return codes[self.codes], facts

    def area_counts(self) -> Counter[str]:
        """How many rows name each locality."""
        counts: Counter[str] = Counter()
        for shape, rows in zip(self.shapes, np.bincount(self.codes).tolist(), strict=True):
            for name in shape.texts(Role.AREA):
                counts[name] += rows
        return counts

    @cached_property
    def numbered(self) -> NDArray[np.bool_]:
        """Which rows have a house number."""
        return self.each(lambda shape: shape.number is not None)

    @cached_property
    def described(self) -> NDArray[np.bool_]:
        """Which rows are more than a door plate."""
        return self.each(lambda shape: shape.described)

    def doors(self) -> Integers:
        """A code for each row's street, lanes, number and suffix."""
        return combined(self.coded(lambda shape: shape[1:])[0], self.numbers)[0]


def _sharing_parts(shapes: Iterable[Address]) -> tuple[Integers, list[Address]]:
    """`coded`, with one object for all equal parts, which takes a fifth of the memory."""
    known: dict[Any, Any] = {}
    one = known.setdefault
    return coded(
        Address(
            tuple(map(one, parts, parts)), one(street, street), one(lanes, lanes), number, suffix
        )
        for parts, street, lanes, number, suffix in shapes
    )
