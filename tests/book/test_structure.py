"""Learning the parts of a table's rows. All the tables are synthetic."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hagm_sdk.book.building import book_of
from hagm_sdk.book.places import Places
from hagm_sdk.book.reader import Reader
from hagm_sdk.book.structure import Role
from hagm_sdk.geometry.sphere import EARTH_RADIUS_M
from hagm_sdk.text.normalize import normalize_batch

NAMES = ["Fernwick", "Gorseholm", "Dunstead", "Hazelmere", "Alderbrook", "Clovergate"]
HAN_NAMES = ["青禾", "白鹭", "金桂", "银杏", "翠柳", "紫溪"]


def places_of(rows):
    """Rows are texts, with metres east and north of one corner."""
    texts, east, north = map(list, zip(*rows, strict=True))
    xyz = np.column_stack([np.full(len(texts), EARTH_RADIUS_M), east, north])
    return Places(normalize_batch(texts), texts, xyz)


def grid(form, names=NAMES):
    """Parallel streets of 30 doors. `k` counts the streets, and `code` is a door's own."""
    return places_of(
        (
            form.format(n=n, name=name, k=k + 1, code=730_000 + 100 * k + n),
            9 * n,
            200 * k + 20 * (n % 2),
        )
        for k, name in enumerate(names)
        for n in range(1, 31)
    )


@pytest.mark.parametrize(
    ("form", "street", "areas"),
    [
        ("{n} {name} Street, Sampleton, ZQ 0213{k}", "fernwick st", ["sampleton", "zq", "02131"]),
        ("{n} {name} Road Sampleton ZZ1{k} 3LA", "fernwick rd", ["sampleton", "zz11 3la"]),
        ("{n} {k}th Street NW, Sampleton", "1th st nw", ["sampleton"]),
        ("{name}gasse {n}, 101{k} Beispiel", "fernwickgasse", ["1011", "beispiel"]),
        ("101{k} Beispiel, {name} utca {n}", "fernwick utca", ["1011", "beispiel"]),
        ("{name}laan {n} 101{k} AB Voorbeeld", "fernwicklaan", ["1011 ab", "voorbeeld"]),
        (
            "Carrer Longitudinal {k}, {n}, 08040 Exemple",
            "carrer longitudinal 1",
            ["08040", "exemple"],
        ),
        ("Block {n} {name} Drive, Sampleton {code}", "fernwick dr", None),
        ("예시시 가나구 {name}로{k}길 {n}", "fernwick로1길", ["예시시 가나구"]),
    ],
)
def test_the_rows_say_which_number_is_the_door(form, street, areas):
    address = grid(form).addresses[11]
    assert (address.street, address.number, address.suffix) == (street, 12, "")
    assert areas is None or address.texts(Role.AREA) == areas


def test_numbers_make_a_path_and_localities_need_no_commas():
    address = grid("云梦市北岸区丹桂里{k}邻{name}路3段{k}7巷{n}号", HAN_NAMES).addresses[11]
    assert address[1:] == ("青禾路", ((3, "段"), (17, "巷")), 12, "")
    assert address.texts(Role.AREA) == ["云梦市", "北岸区", "丹桂里", "1邻"]


def test_of_two_numbers_the_one_that_follows_the_ground_is_the_door():
    rng = random.Random(0)
    rows = [
        (f"{name}ova {rng.randrange(100, 3000)}/{n}, Priklad", 9 * n, 200 * k)
        for k, name in enumerate(NAMES)
        for n in range(1, 31)
    ]
    assert places_of(rows).addresses.numbers[:30].tolist() == [*range(1, 31)]


def test_a_letter_is_a_suffix_only_beside_its_plain_door():
    rows = [
        (f"{n} {name} St", 9 * n, 200 * k) for k, name in enumerate(NAMES) for n in range(1, 31)
    ]
    rows += [("12 B Fernwick St", 110, 5), *((f"{n} N Fernwick St", 9 * n, -900) for n in (4, 6))]
    *_, suffixed, _, northern = places_of(rows).addresses
    assert (suffixed.street, suffixed.suffix) == ("fernwick st", "b")
    assert (northern.street, northern.suffix) == ("n fernwick st", "")


def test_a_postcode_for_every_door_does_not_make_a_table_free_text():
    assert not book_of(grid("{n} {name} St, Sampleton {code}")).free_text
    assert book_of(grid("{name}路{n}号珊瑚{code}书店", HAN_NAMES)).free_text


texts = st.lists(
    st.one_of(
        st.text("青禾路巷号楼之市区 ,-/&#0123456789abst", min_size=1, max_size=16),
        st.text(st.characters(), min_size=1, max_size=8),
    ),
    min_size=1,
    max_size=8,
)


@given(texts, texts)
def test_any_table_makes_a_book_that_loses_no_text_and_reads_any_other(stored, asked):
    stored = [text for text, normal in zip(stored, normalize_batch(stored), strict=True) if normal]
    places = places_of([(text, 30 * row, 0) for row, text in enumerate([*stored, "1 Oak St"])])
    assert [str(address) for address in places.addresses] == places.texts
    reader = Reader(book_of(places))
    for row, text in enumerate(places.texts):
        assert reader.book.shown(row) == places.shown[row].replace("\0", "")
        if places.texts.count(text) == 1:
            assert reader.fast_lane.find(text)[0].row == row
    for text in filter(None, normalize_batch(asked)):
        reader.fast_lane.find(text)
        read = reader.read(text)
        read.widen()
        assert all(np.isfinite(reading.spot.point).all() for reading in read.readings)
