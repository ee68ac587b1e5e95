"""The one type that holds addresses with their points."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hagm_sdk.book.coding import Integers
from hagm_sdk.book.structure import Addresses, learn_addresses
from hagm_sdk.geometry.sphere import Floats, curve_order
from hagm_sdk.progress import chunks
from hagm_sdk.text.characters import Folding
from hagm_sdk.text.normalize import normalize_batch

SAME_PLACE_M = 200.0
"""Fixes of one text that lie further apart than this are of different places, or wrong."""


def normalized(texts: Sequence[str], fold: Folding) -> list[str]:
    """`normalize_batch`, for a table of any size."""
    return [text for some in chunks(texts, "Normalizing") for text in normalize_batch(some, fold)]


@dataclass(frozen=True)
class Places:
    """Distinct places. A text that names two far places comes twice."""

    texts: list[str] = field(default_factory=list)
    """Normalized."""
    shown: list[str] = field(default_factory=list)
    """As the table wrote them, where that gives no personal detail away."""
    xyz: Floats = field(default_factory=lambda: np.empty((0, 3)))
    kept: dict[str, list[str]] = field(default_factory=dict)
    """The columns that the user asked to keep. A place that has no value has ""."""

    @classmethod
    def of(cls, addresses: Addresses, xyz: Floats) -> "Places":
        """Places whose parts are known already."""
        texts = list(map(str, addresses))
        return cls(texts, texts, xyz).knowing(addresses)

    def knowing(self, addresses: Addresses) -> "Places":
        """The same places, which need not learn their parts."""
        places = replace(self)
        vars(places)["addresses"] = addresses
        return places

    @cached_property
    def addresses(self) -> Addresses:
        """The texts cut into their parts, by what all of them together show."""
        return learn_addresses(self.texts, self.xyz)

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Places") -> "Places":
        kept = {
            name: self.kept.get(name, [""] * len(self)) + other.kept.get(name, [""] * len(other))
            for name in self.kept | other.kept
        }
        xyz = np.concatenate([self.xyz, other.xyz])
        return Places(self.texts + other.texts, self.shown + other.shown, xyz, kept)

    def take(self, rows: Integers | list[int]) -> "Places":
        """Some of the places. What has been learnt of their parts goes with them."""
        rows = np.asarray(rows, np.intp)
        listed = rows.tolist()

        def some(column: list[str]) -> list[str]:
            return list(map(column.__getitem__, listed))

        kept = {name: some(column) for name, column in self.kept.items()}
        taken = Places(some(self.texts), some(self.shown), self.xyz[rows], kept)
        return taken.knowing(self.addresses.take(rows)) if "addresses" in vars(self) else taken

    def around(self, rows: Integers, reach: int) -> Integers:
        """Some rows, and as many as `reach` to either side along a curve, in the curve's order."""
        along = curve_order(self.xyz)
        wanted = np.flatnonzero(np.isin(along, rows))
        edges = np.zeros(len(along) + 1, np.int32)
        np.add.at(edges, np.maximum(wanted - reach, 0), 1)
        np.add.at(edges, np.minimum(wanted + reach + 1, len(along)), -1)
        return along[edges[:-1].cumsum() > 0]
