"""The kinds of column that the book is made of. Each is read in place, from plain arrays.

An edited book has two *layers*: the exported one, and a small patch whose numbering goes on from
it. The patch's columns have the same names, with `PATCH` at the end.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_64_intdigest

from hagm_sdk.book.coding import Groups, run_starts
from hagm_sdk.geometry.sphere import Floats, Point

Columns = dict[str, NDArray[Any]]
Key = TypeVar("Key")
Value = TypeVar("Value")

PATCH = "+"

_UNITS_PER_METRE = 256
"""The finest power of two that leaves the Earth's radius within 32 bits."""
_BUCKET_BITS = 3
"""An index has a bucket for every 8 to 16 entries."""


def nested(**groups: Columns) -> Columns:
    """Several groups of columns as one."""
    return {
        f"{group}.{name}": c for group, columns in groups.items() for name, c in columns.items()
    }


def group(columns: Columns, name: str) -> Columns:
    """One of the groups that `nested` joined."""
    prefix = name + "."
    return {key.removeprefix(prefix): c for key, c in columns.items() if key.startswith(prefix)}


def layers(columns: Columns) -> list[Columns]:
    """The exported columns, and then the patch's if there is one."""
    patch = {key.removesuffix(PATCH): c for key, c in columns.items() if key.endswith(PATCH)}
    return [columns, patch] if patch else [columns]


def narrow(integers: ArrayLike) -> NDArray[Any]:
    """Integers, in the smallest type that holds them."""
    array = np.asarray(integers, np.int64)
    low, high = array.min(initial=0), array.max(initial=0)
    return array.astype(np.min_scalar_type(min(low, ~high) if low < 0 else high))


class Stack:
    """The two layers of a column, read as one."""

    def __init__(self, lower: Any, upper: Any) -> None:
        self._lower, self._upper, self._cut = lower, upper, len(lower)

    def __len__(self) -> int:
        return self._cut + len(self._upper)

    def __getitem__(self, at: int) -> Any:
        return self._lower[at] if at < self._cut else self._upper[at - self._cut]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def locate(self, at: int) -> tuple[Any, int]:
        """The layer that holds an item, and where."""
        return (self._lower, at) if at < self._cut else (self._upper, at - self._cut)

    def take(self, rows: Any, *axis: int) -> NDArray[Any]:
        """Some items, as an array."""
        upper = (rows := np.asarray(rows, np.intp)) >= self._cut
        low = self._lower.take(rows[~upper], *axis)
        high = self._upper.take(rows[upper] - self._cut, *axis)
        taken = np.empty((len(rows), *low.shape[1:]), np.result_type(low, high))
        taken[~upper], taken[upper] = low, high
        return taken


def stacked(read: Callable[[Columns], Value], columns: Columns, name: str) -> Value:
    """A group of columns, read as a sequence through all its layers."""
    parts = list(map(read, layers(group(columns, name))))
    return parts[0] if len(parts) == 1 else cast(Value, Stack(*parts))


def plain(columns: Columns, name: str, read: Callable[[Any], Any] = memoryview) -> Any:
    """One array, through all its layers. A memory view gives plain numbers, and far faster."""
    parts = [read(layer[name]) for layer in layers(columns)]
    return parts[0] if len(parts) == 1 else Stack(*parts)


class Memo(dict[Key, Value], Generic[Key, Value]):
    """A function's `most` recent results. A hit costs half of what `lru_cache` does."""

    def __init__(self, function: Callable[[Key], Value], most: int = 1 << 15) -> None:
        self._function, self._most = function, most

    def __missing__(self, key: Key) -> Value:
        if len(self) >= self._most:
            self.clear()
        self[key] = value = self._function(key)
        return value


class Strings:
    """Texts, end to end in UTF-8."""

    def __init__(self, columns: Columns) -> None:
        self._bytes, self._starts = columns["bytes"].data, columns["starts"].data

    @staticmethod
    def build(texts: Iterable[str]) -> Columns:
        """The columns of some texts."""
        encoded = [text.encode(errors="replace") for text in texts]
        starts = narrow(np.cumsum([0, *map(len, encoded)]))
        return {"bytes": np.frombuffer(b"".join(encoded), np.uint8), "starts": starts}

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, at: int) -> str:
        return str(self._bytes[self._starts[at] : self._starts[at + 1]], "utf-8")

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    def some(self, wanted: NDArray[np.bool_]) -> Columns:
        """The columns of the texts that are wanted."""
        sizes: NDArray[Any] = np.diff(np.asarray(self._starts, np.int64))
        starts = narrow(np.append(0, sizes[wanted].cumsum()))
        return {"bytes": np.asarray(self._bytes)[wanted.repeat(sizes)], "starts": starts}

    def find(self, text: str) -> Iterator[int]:
        """Where a text is, by reading all."""
        for found in re.finditer(re.escape(text.encode()), self._bytes):
            if self[at := bisect_right(self._starts, found.start()) - 1] == text:
                yield at

    def erase(self, items: Iterable[int]) -> None:
        """Overwrite some texts with spaces."""
        for at in items:
            np.asarray(self._bytes[self._starts[at] : self._starts[at + 1]]).fill(ord(" "))


class Lists:
    """Lists of integers, end to end."""

    def __init__(self, columns: Columns) -> None:
        self._values, self._starts = columns["values"].data, columns["starts"].data

    @staticmethod
    def build(lists: Groups) -> Columns:
        """The columns of some lists."""
        starts = np.append(lists.starts, len(lists.members))
        return {"values": narrow(lists.members), "starts": narrow(starts)}

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, at: int) -> list[int]:
        return self._values[self._starts[at] : self._starts[at + 1]].tolist()


class Index:
    """From texts to integers, by their hashes. The texts themselves are not stored.

    The high bits of a hash choose a bucket, and the low 32 are filed in it. A text that is not
    there passes for one that is about three times in a billion, whatever the size.
    """

    def __init__(self, columns: Columns) -> None:
        self._starts, self._marks, self._values = (
            columns[name].data for name in ("buckets", "marks", "values")
        )
        self._shift = 65 - (len(self._starts) - 1).bit_length()

    @staticmethod
    def build(pairs: Iterable[tuple[str, int]]) -> Columns:
        """The columns of some keys and their values. A key may have many."""
        table = np.fromiter(
            ((xxh3_64_intdigest(key.encode()), value) for key, value in pairs),
            [("hashes", np.uint64), ("values", np.int64)],
        )
        bits = max(len(table).bit_length() - 1 - _BUCKET_BITS, 1)
        hashes, values = table["hashes"], table["values"]
        keys = (hashes >> 64 - bits << 32 | hashes & 0xFFFFFFFF).astype(np.int64)
        order = np.lexsort((values, keys))
        order = order[run_starts(keys[order]) | run_starts(values[order])]
        return {
            "buckets": narrow(keys[order].searchsorted(np.arange(2**bits + 1) << 32)),
            "marks": keys[order].astype(np.uint32),
            "values": narrow(values[order]),
        }

    def get(self, key: str) -> Sequence[int]:
        """The distinct values of a key, in order."""
        marks, hashed = self._marks, xxh3_64_intdigest(key.encode())
        wanted, stop = hashed & 0xFFFFFFFF, self._starts[(bucket := hashed >> self._shift) + 1]
        first = bisect_left(marks, wanted, self._starts[bucket], stop)
        if first == stop or marks[first] != wanted:
            return ()
        if first + 1 == stop or marks[first + 1] != wanted:
            return (self._values[first],)
        return self._values[first : bisect_right(marks, wanted, first, stop)]


def look_up(
    columns: Columns, is_gone: Callable[[int], bool] | None = None
) -> Callable[[str], Sequence[int]]:
    """`Index.get` through all layers, less the values that the patch has done away with."""
    lower, *upper = (Index(layer).get for layer in layers(columns))
    if not upper:
        return lower

    def through_both(key: str) -> Sequence[int]:
        old, new = lower(key), upper[0](key)
        if old and is_gone:
            old = [value for value in old if not is_gone(value)]
        return sorted({*old, *new}) if new else old

    return through_both


class Points:
    """Earth-centred points, to 4 mm."""

    def __init__(self, columns: Columns) -> None:
        self._flat, self._array = columns["xyz"].data, columns["xyz"].reshape(-1, 3)

    @staticmethod
    def build(xyz: Floats) -> Columns:
        """The columns of some points."""
        return {"xyz": np.rint(np.ravel(xyz) * _UNITS_PER_METRE).astype(np.int32)}

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, at: int) -> Point:
        flat, at, unit = self._flat, 3 * at, 1 / _UNITS_PER_METRE
        return flat[at] * unit, flat[at + 1] * unit, flat[at + 2] * unit

    def take(self, rows: Any) -> Floats:
        """Some of the points, as an array."""
        return self._array.take(rows, 0) / _UNITS_PER_METRE

    def put(self, rows: Any, xyz: Floats) -> None:
        """Overwrite some points."""
        self._array[rows] = np.rint(xyz * _UNITS_PER_METRE)

    def erase(self, rows: Any) -> None:
        """Overwrite some points with zeros."""
        self._array[rows] = 0
