"""The address book: a table's places and their indexes, as one set of columns."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from hagm_sdk.book.coding import Integers
from hagm_sdk.book.columns import (
    Columns,
    Lists,
    Memo,
    Points,
    Stack,
    Strings,
    group,
    layers,
    look_up,
    stacked,
)
from hagm_sdk.book.completion import Completions
from hagm_sdk.book.forms import Forms
from hagm_sdk.book.names import StreetNames
from hagm_sdk.book.nearest import Nearest
from hagm_sdk.book.phrases import Phrases
from hagm_sdk.book.places import Places, normalized
from hagm_sdk.book.romanized import Romanized
from hagm_sdk.book.similar import SimilarTexts
from hagm_sdk.book.stored import StoredRows
from hagm_sdk.book.structure import Address
from hagm_sdk.book.ways import Extents, Ways
from hagm_sdk.geometry.sphere import Point
from hagm_sdk.text.characters import Folding
from hagm_sdk.text.tokens import respelt


class AddressBook:
    """Opens at once, whatever its size: no column is read before it is needed."""

    def __init__(self, columns: Columns, on_disk: bool = False) -> None:
        self.on_disk = on_disk
        """Whether it is as its folder's files have it, and so can take a patch."""
        self.columns, top = columns, layers(columns)[-1]
        self.gone_rows, self.gone_ways = top["gone_rows"], top["gone_ways"]
        """What the patch has removed, and the streets and lanes that it has made anew."""
        gone_rows, gone_ways = set(self.gone_rows.tolist()), set(self.gone_ways.tolist())
        self.stored = list(map(StoredRows, layers(group(columns, "stored"))))
        self.shown: Callable[[int], str] = self._of_a_row("shown")
        self.number: Callable[[int], int] = self._of_a_row("number")
        self.street_first: Callable[[int], int] = self._of_a_row("street_first")
        self.kept: Callable[[int], dict[str, str]] = self._of_a_row("kept")
        self.kept_names = list({name: 0 for rows in self.stored for name in rows.kept_columns})

        self.points = stacked(Points, columns, "points")
        self.forms = Forms(group(columns, "forms"), gone_rows, gone_ways)
        self.names = StreetNames(group(columns, "names"))
        self.ways = Ways(group(columns, "ways"), self.points, self._of_a_row("suffix"))
        self.nearest = Nearest(group(columns, "nearest"), self.points, self.gone_rows)
        self.similar = SimilarTexts(group(columns, "similar"), self.gone_rows)
        named = look_up(group(columns, "streets_named"), gone_ways.__contains__)
        self.streets_named = Memo[int, list[int]](lambda name: list(named(str(name))))
        self.areas_of = Memo(stacked(Lists, columns, "areas_of").__getitem__)
        """The localities that a street's rows name."""
        self.street_labels = stacked(Strings, columns, "street_labels")
        self.area_labels = stacked(Strings, columns, "area_labels")
        self.area_names = stacked(Strings, columns, "area_names")
        self.area_phrases = Phrases(group(columns, "area_phrases"))
        self.area_extents = stacked(Extents, columns, "area_extents")
        *centre, extent_m = top["bounds"].tolist()
        self.bounds: tuple[Point, float] = centre, extent_m
        """A ball that holds every place."""
        self.free_text = bool(top["free_text"][0])
        """Whether most rows are more than a door plate."""
        self.first_added: int = columns["first_added"].item()
        """The rows from this one on came from `hagm-sdk add`."""
        self.edits_seal = top["edits_seal"].tobytes().decode()

    def _of_a_row(self, method: str) -> Callable[[int], Any]:
        """A method of `StoredRows`, on whichever layer holds the row."""
        if len(self.stored) == 1:
            return getattr(self.stored[0], method)
        function, locate = getattr(StoredRows, method), Stack(*self.stored).locate
        return lambda row: function(*locate(row))

    @cached_property
    def romanized(self) -> Romanized:
        """What spells Latin letters in Han again."""
        return Romanized(group(self.columns, "romanized"))

    @cached_property
    def completions(self) -> Completions:
        """What finishes half-typed text."""
        return Completions(group(self.columns, "completions"), self)

    @property
    def size(self) -> int:
        """How many addresses it holds."""
        return len(self.points) - len(self.gone_rows)

    def area_named(self, name: str) -> int | None:
        """The number of a locality."""
        found = self.area_phrases.values(respelt(name).words)
        return next((area for area in found if self.area_names[area] == name), None)

    def rows(self) -> Integers:
        """Those that it holds."""
        return np.delete(np.arange(len(self.points)), self.gone_rows)

    def outermost(self) -> Integers:
        """Rows whose bounding box holds all."""
        rows = np.concatenate(
            [self.columns["corners"], np.arange(len(self.stored[0]), len(self.points))]
        )
        return self.rows() if np.isin(rows, self.gone_rows).any() else rows

    def places(self, rows: Integers, fold: Folding) -> Places:
        """Some of the rows."""
        shown = list(map(self.shown, rows.tolist()))
        values = list(map(self.kept, rows.tolist())) if self.kept_names else []
        kept = {name: [of_row.get(name, "") for of_row in values] for name in self.kept_names}
        return Places(normalized(shown, fold), shown, self.points.take(rows), kept)

    def table(self, fold: Folding) -> Places:
        """The places that came from the training table."""
        return self.places((rows := self.rows())[rows < self.first_added], fold)

    def address(self, row: int, fold: Folding) -> Address:
        """The parts of a row."""
        patched = row >= len(self.stored[0])
        return self.stored[patched].addresses(
            np.array([row - patched * len(self.stored[0])]), fold
        )[0]
