"""The book's rows as their table wrote them. The doors of a street share one template."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hagm_sdk.book.coding import Integers, coded, combined
from hagm_sdk.book.columns import Columns, Memo, Strings, group, narrow, nested
from hagm_sdk.book.places import Places
from hagm_sdk.book.structure import Addresses
from hagm_sdk.book.structure.address import BLANK
from hagm_sdk.book.structure.addresses import shape_of
from hagm_sdk.book.structure.cuts import DIGITS, cut_of, with_cut
from hagm_sdk.progress import tracked
from hagm_sdk.text.characters import Folding
from hagm_sdk.text.normalize import normalize_batch


def _templates(places: Places) -> Iterator[tuple[str, str]]:
    """What each row has up to its house number, which is `BLANK`, and after it."""
    addresses = places.addresses
    first = addresses.each(lambda shape: shape.street_first).tolist()
    rows = zip(places.shown, addresses.numbers.tolist(), first, strict=True)
    for shown, number, street_first in tracked(rows, "Storing addresses", len(places)):
        shown, digits = shown.replace(BLANK, ""), str(number)
        if found := [run for run in DIGITS.finditer(shown) if run[0] == digits]:
            start, stop = found[-street_first].span()
            yield shown[:start] + BLANK, shown[stop:]
        else:
            yield shown, ""


class _Coded:
    """A text for each template, of which each distinct one is stored once."""

    def __init__(self, columns: Columns) -> None:
        self.codes, self.texts = columns["codes"].data, Strings(columns)

    @staticmethod
    def build(texts: Any) -> Columns:
        codes, distinct = coded(texts)
        return Strings.build(distinct) | {"codes": narrow(codes)}

    def __getitem__(self, template: int) -> str:
        return self.texts[self.codes[template]]


class StoredRows:
    """The rows of one layer."""

    def __init__(self, columns: Columns) -> None:
        self._template_of, self._numbers = columns["template_of"].data, columns["numbers"].data
        self._street_first = columns["street_first"].data
        self._heads, self._tails, self._cuts, suffixes = (
            _Coded(group(columns, name)) for name in ("heads", "tails", "cuts", "suffixes")
        )
        self._templates = Memo[int, str](
            lambda template: self._heads[template] + self._tails[template]
        )
        self._suffix_of, self._suffixes = suffixes.codes, Memo(suffixes.texts.__getitem__)
        names = enumerate(Strings(group(columns, "kept_names")))
        self.kept_columns = {name: Strings(group(columns, f"kept{at}")) for at, name in names}

    @staticmethod
    def build(places: Places) -> Columns:
        """The columns of some places' texts."""
        addresses, (codes, templates) = places.addresses, coded(_templates(places))
        template_of, firsts = combined(codes, addresses.codes)
        halves = [templates[code] for code in codes[firsts].tolist()]
        shapes = list(map(addresses.shape, firsts.tolist()))
        return nested(
            heads=_Coded.build(head for head, _ in halves),
            tails=_Coded.build(tail for _, tail in halves),
            cuts=_Coded.build(map(cut_of, tracked(shapes, "Storing their parts"))),
            suffixes=_Coded.build(shape.suffix for shape in shapes),
            kept_names=Strings.build(places.kept),
            **{f"kept{at}": Strings.build(kept) for at, kept in enumerate(places.kept.values())},
        ) | {
            "template_of": narrow(template_of),
            "numbers": narrow(addresses.numbers),
            "street_first": np.array([shape.street_first for shape in shapes], np.uint8),
        }

    def __len__(self) -> int:
        return len(self._numbers)

    def shown(self, row: int) -> str:
        """An address, as its table wrote it."""
        return self._templates[self._template_of[row]].replace(BLANK, str(self._numbers[row]))

    def number(self, row: int) -> int:
        """Its house number, or 0."""
        return self._numbers[row]

    def suffix(self, row: int) -> str:
        """What follows that."""
        return self._suffixes[self._suffix_of[self._template_of[row]]]

    def street_first(self, row: int) -> int:
        """Whether its street stands ahead of its number."""
        return self._street_first[self._template_of[row]]

    def kept(self, row: int) -> dict[str, str]:
        """The kept columns in which it has a value."""
        return {name: value for name, column in self.kept_columns.items() if (value := column[row])}

    def addresses(self, rows: Integers, fold: Folding) -> Addresses:
        """The parts of some rows, as they were learnt."""
        codes, firsts = combined(np.asarray(self._template_of)[rows])
        examples = rows[firsts].tolist()
        shapes = (
            shape_of(with_cut(text, self._cuts[self._template_of[row]], self.suffix(row)))
            for row, text in zip(
                examples, normalize_batch(list(map(self.shown, examples)), fold), strict=True
            )
        )
        return Addresses.shaped(shapes, codes, np.asarray(self._numbers)[rows].astype(np.int32))

    def erase(self, rows: Integers) -> None:
        """Overwrite all of some rows that no other row shares."""
        template_of = np.asarray(self._template_of)
        shared = np.zeros(len(self._street_first), bool)
        shared[np.delete(template_of, rows)] = True
        for half in (self._heads, self._tails):
            codes = np.asarray(half.codes)
            used = np.bincount(codes, shared) > 0
            half.texts.erase(code for code in codes[template_of[rows]].tolist() if not used[code])
        for column in self.kept_columns.values():
            column.erase(rows.tolist())
        template_of[rows] = np.asarray(self._numbers)[rows] = 0
