"""Making the columns of a book, or those of a patch to one."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.coding import Groups, Integers, coded, combined
from hagm_sdk.book.columns import Columns, Index, Lists, Points, Strings, nested
from hagm_sdk.book.entries import build_entries
from hagm_sdk.book.forms import Forms
from hagm_sdk.book.grouping import group_by_street, name_key
from hagm_sdk.book.layout import Layout, Plating
from hagm_sdk.book.names import StreetNames
from hagm_sdk.book.nearest import Nearest
from hagm_sdk.book.phrases import Phrases
from hagm_sdk.book.places import Places
from hagm_sdk.book.romanized import Romanized
from hagm_sdk.book.similar import SimilarTexts
from hagm_sdk.book.stored import StoredRows
from hagm_sdk.book.structure import Role
from hagm_sdk.book.structure.areas import postcode_family
from hagm_sdk.book.ways import Extents, Ways
from hagm_sdk.book.wording import written_runs
from hagm_sdk.geometry.sphere import length, outermost
from hagm_sdk.progress import tracked
from hagm_sdk.text.language import AREA_ENDINGS
from hagm_sdk.text.tokens import respelt


def book_of(
    places: Places, added: int = 0, edits_seal: str = "", bare: bool = False
) -> AddressBook:
    """The book of some places, of which the last few are `added`.

    A `bare` one neither completes nor reads romanized text, and is built in half the time.
    """
    columns = build_layer(places, np.arange(len(places)), None, edits_seal, bare)
    columns["first_added"] = np.array([len(places) - added], np.int64)
    columns["corners"] = np.array(outermost(places.xyz) if places else [], np.int64)
    return AddressBook(columns)


def build_layer(
    places: Places, ids: Integers, base: AddressBook | None, edits_seal: str, bare: bool = False
) -> Columns:
    """The columns of some places, which the book is to know by their `ids`.

    Over a `base`, they are the rows of the streets that are made anew, and then the new rows.
    """
    addresses, xyz = places.addresses, places.xyz
    old = int(np.searchsorted(ids, len(base.points))) if base else 0
    new = places.take(np.arange(old, len(places))) if base else places
    layout = Layout.of(addresses, group_by_street(addresses, xyz))
    members, first_way = layout.members(), len(base.ways.extents) if base else 0
    plating = base.ways.plating if base else Plating.of(addresses, xyz)
    ways, suffixes = Ways.build(layout, members, xyz, ids, plating, base.ways if base else None)
    described = np.flatnonzero(new.addresses.described)
    columns = nested(
        points=Points.build(new.xyz),
        stored=StoredRows.build(new),
        ways=ways,
        forms=Forms.build(places, layout, ids, first_way, suffixes),
        nearest=Nearest.build(new.xyz, ids[old:]),
        similar=SimilarTexts.build(
            new.take(described), ids[old + described], base.similar if base else None
        ),
    )
    columns |= _streets(places, layout, first_way, base) | _areas(places, layout, base)
    if not bare:
        columns |= nested(
            completions=build_entries(places, layout, members, ids, first_way, old),
            romanized=Romanized.build(
                new.addresses, partial(_has, base), len(base.romanized) if base else 0
            ),
        )
    centre, extent_m = base.bounds if base else (xyz.sum(0) / max(len(xyz), 1), 0)
    free_text = base.free_text if base else 2 * len(described) > len(places)
    return columns | {
        "bounds": np.append(centre, length(xyz - centre).max(initial=extent_m)),
        "free_text": np.array([free_text], np.uint8),
        "edits_seal": np.frombuffer(edits_seal.encode(), np.uint8),
        "gone_rows": np.empty(0, np.int32),
        "gone_ways": np.empty(0, np.int32),
    }


def _has(base: AddressBook | None, name: str, role: Role) -> bool:
    if not base or role is Role.OTHER:
        return False
    return (base.names.find if role is Role.STREET else base.area_named)(name) is not None


def _numbered(
    names: Sequence[str], known: Callable[[str], int | None] | None, first: int
) -> tuple[Integers, list[int]]:
    """The id of each of some distinct names, and which are new and so count from `first`."""
    found = list(map(known, names)) if known else [None] * len(names)
    new = [at for at, number in enumerate(found) if number is None]
    ids = np.array([number or 0 for number in found], np.int32)
    ids[new] = first + np.arange(len(new))
    return ids, new


def _label(places: Places, row: int, text: str) -> str:
    """A part of a row as its table wrote it, or in capitals if it is the start of a postcode."""
    address = places.addresses[row]
    runs = written_runs(places.shown[row], address, [part.text == text for part in address.parts])
    return runs[0] if runs else text.upper()


def _streets(places: Places, layout: Layout, first_way: int, base: AddressBook | None) -> Columns:
    """The streets' names, and their labels. A label spells its street as most of its rows do."""
    (codes, names), streets = places.addresses.coded(lambda shape: shape.street), layout.streets
    pairs, firsts = combined(streets.owners, codes[streets.members])
    rows, owners = streets.members[firsts], streets.owners[firsts]
    spellings = [names[code] for code in codes[rows].tolist()]
    key_of, _ = coded(map(name_key, spellings))
    distinct = [spellings[at] for at in combined(key_of)[1].tolist()]
    known = base.names if base else None
    ids, new = _numbered(distinct, known.find if known else None, len(known.texts) if known else 0)
    usual = Groups.by(owners, members=rows).sorted_by(-np.bincount(pairs)).firsts.tolist()
    labels = [_label(places, row, names[codes[row]]) for row in tracked(usual, "Naming streets")]
    named = zip(map(str, ids[key_of].tolist()), (first_way + owners).tolist(), strict=True)
    return nested(
        names=StreetNames.build([distinct[at] for at in new], known),
        streets_named=Index.build(named),
        street_labels=Strings.build(labels + [""] * len(layout.lanes)),
    )


@lru_cache(maxsize=1 << 12)
def _wider_postcodes(name: str) -> list[str]:
    """SO15 and SO15 2 hold SO15 2DB."""
    first, _, second = name.partition(" ")
    if not second or not postcode_family(name):
        return []
    return [first, *[f"{first} {second[0]}"] * (second[0].isdigit() and not second.isdigit())]


def _area_phrases(name: str, area: int) -> list[tuple[Sequence[str], int]]:
    """A locality's name, and that of a Chinese one less its last character: 台北 for 台北市."""
    words = respelt(name).words
    return [(words, area), *[(words[:-1], area)] * (len(words) > 2 and words[-1] in AREA_ENDINGS)]


def _areas(places: Places, layout: Layout, base: AddressBook | None) -> Columns:
    """The localities, and those of each street."""
    codes, lists = places.addresses.coded(lambda shape: tuple(shape.texts(Role.AREA)))
    wide = [[area for name in own for area in (name, *_wider_postcodes(name))] for own in lists]
    area_of, names = coded(name for own in wide for name in own)
    of_rows = Groups(area_of, list(map(len, wide))).take(codes)
    members = Groups.by(of_rows.members, members=of_rows.owners)

    known, first = (base.area_named, len(base.area_names)) if base else (None, 0)
    ids, new = _numbered(names, known, first)
    id_of, streets = dict(zip(names, ids.tolist(), strict=True)), layout.streets
    firsts = combined(streets.owners, codes[streets.members])[1]
    by_street = Groups.by(
        streets.owners[firsts], len(layout.parents), codes[streets.members[firsts]]
    )
    areas_of = [
        sorted({id_of[name] for at in own.tolist() for name in lists[at]}) for own in by_street
    ]
    labels = (_label(places, members[at].item(0), names[at]) for at in tracked(new, "Naming areas"))
    return nested(
        areas_of=Lists.build(Groups.of(areas_of)),
        area_labels=Strings.build(labels),
        area_names=Strings.build(names[at] for at in new),
        area_phrases=Phrases.build([p for at in new for p in _area_phrases(names[at], ids[at])]),
        area_extents=Extents.build(members.take(np.array(new, int)), places.xyz),
    )
