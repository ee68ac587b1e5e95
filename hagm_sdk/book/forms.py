"""The texts of a book, filed so that one look-up finds a row, a street or any door of a way."""

import re
from collections.abc import Iterator

import numpy as np

from hagm_sdk.book.coding import Integers, combined
from hagm_sdk.book.columns import Columns, Index, Memo, group, look_up, nested
from hagm_sdk.book.layout import Layout
from hagm_sdk.book.places import Places
from hagm_sdk.book.structure import Address, Part, Role
from hagm_sdk.book.structure.address import BLANK, written
from hagm_sdk.progress import tracked

SUFFIX_BITS = 20
"""A form leads to a way and the label of a suffix, in one integer."""
PLAIN_SUFFIX = r"-\d{1,4}(?![\d/-])|-?[a-z](?![^ ])"
"""The suffixes that go into the blank with their number."""


class Forms:
    """Each row with a blank for its plate, as it stands and with fewer of its localities."""

    def __init__(self, columns: Columns, gone_rows: set[int], gone_ways: set[int]) -> None:
        self.ways = look_up(group(columns, "forms"), lambda way: way >> SUFFIX_BITS in gone_ways)
        self.rows = look_up(group(columns, "texts"), gone_rows.__contains__)
        """The rows of a normalized text, for those that no form leads to."""
        self.streets = Memo(look_up(group(columns, "streets"), gone_ways.__contains__)).__getitem__
        """The streets of a name, as the table writes it."""
        self.have_lanes = bool(columns["have_lanes"][0])

    @staticmethod
    def build(
        places: Places, layout: Layout, ids: Integers, first_way: int, labels: dict[str, int]
    ) -> Columns:
        """The columns of a book's forms. `labels` are those of the suffixes."""
        addresses, rows, owners = places.addresses, layout.streets.members, layout.streets.owners
        form_of, blanked = addresses.coded(_blanked)
        pairs, firsts = combined(form_of[rows], layout.way_of[rows])
        own = [
            (blanked[form_of[row]][0], way << SUFFIX_BITS | labels[blanked[form_of[row]][1]])
            for row, way in zip(
                rows[firsts].tolist(),
                (first_way + layout.way_of[rows[firsts]]).tolist(),
                strict=True,
            )
        ]
        forms = Index.build(
            (form, value)
            for parts, value in tracked(own, "Indexing addresses")
            for form in _shortened([part for part in parts if part.role is not Role.OTHER])
        )
        find = Index(forms).get
        single = np.array([len(find(written(parts))) == 1 for parts, _ in own], bool)
        doors = combined(layout.way_of[rows], addresses.doors()[rows])[0]
        filed = np.zeros(len(places), bool)
        filed[rows] = single[pairs] & (np.bincount(doors)[doors] == 1)
        texts = [(places.texts[row], ids.item(row)) for row in np.flatnonzero(~filed).tolist()]
        texts += [
            (written(shape.without(Role.AREA)), ids.item(row))
            for row in np.flatnonzero(~addresses.numbered).tolist()
            if (shape := addresses.shape(row)).texts(Role.OTHER)
        ]
        name_of, names = addresses.coded(lambda shape: shape.street)
        named = combined(name_of[rows], owners)[1].tolist()
        streets = ((names[name_of[rows[at]]], first_way + owners.item(at)) for at in named)
        columns = nested(forms=forms, texts=Index.build(texts), streets=Index.build(streets))
        have_lanes = addresses.each(lambda shape: bool(shape.lanes)).sum() > len(places) / 10
        return columns | {"have_lanes": np.array([have_lanes], np.uint8)}


def _blanked(shape: Address) -> tuple[tuple[Part, ...], str]:
    """The parts of a form, and the suffix if that is among them."""
    kept: list[Part] = []
    suffix = ""
    for at, part in enumerate(shape.parts):
        if part.role is Role.DOOR and part.text != BLANK:
            part = Part(Role.DOOR, part.joint, BLANK)
        elif part.role is Role.SUFFIX:
            found = re.match(PLAIN_SUFFIX, "".join(p.joint + p.text for p in shape.parts[at:]))
            if kept[-1].role is Role.DOOR and found and found[0] == part.joint + part.text:
                continue
            suffix = shape.suffix
        kept.append(part)
    return tuple(kept), suffix


def _shortened(parts: list[Part]) -> Iterator[str]:
    """A form, and the same with one locality after another left out, from the last."""
    yield written(parts)
    for at in reversed(range(len(parts))):
        if parts[at].role is Role.AREA:
            del parts[at]
            yield written(parts)
