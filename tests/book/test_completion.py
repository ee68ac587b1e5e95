"""Finishing half-typed text. All addresses here are synthetic."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hagm_bench.completion import measure
from hagm_sdk import Geocoder
from hagm_sdk.book.building import book_of
from hagm_sdk.book.places import Places
from hagm_sdk.book.wording import as_written
from hagm_sdk.errors import ConfigError
from hagm_sdk.geometry.sphere import to_xyz
from hagm_sdk.text.characters import installed_folding
from hagm_sdk.text.normalize import normalize, normalize_batch

WESTERN = [
    "{} Rue de la Fougère, 99001 Exempleville",
    "{} bis Rue de la Fougère, 99001 Exempleville",
    "{} Boulevard Saint-Aubin, 99001 Exempleville",
    "{} Rue Anatole Fougeray, 99002 Exempleville",
    "{} Northampton Road, 99002 Exempleville",
    "{} North Quay, 99002 Exempleville",
    "{} 7th Street, 99002 Exempleville",
]
CHINESE = [
    "雲夢市北岸區青禾東路二段{}號",
    "雲夢市北岸區青禾東路二段15巷{}號",
    "雲夢市北岸區青禾東路三段{}號",
    "雲夢市南岸區青禾西路{}號",
]
LANDMARK = "Musée des Lanternes, 99001 Exempleville"


def town_book(streets, *names):
    """Parallel streets 400 m apart, with 30 doors each. A bis lies by its plain number."""
    rows = [
        (street.format(number), 45 + 0.0036 * (at - ("bis" in street)), 5 + 1e-4 * number)
        for at, street in enumerate(streets)
        for number in range(1, 31, 5 if "bis" in street else 1)
    ]
    shown, lat, lon = zip(*rows, *((name, 45, 5) for name in names), strict=True)
    return book_of(Places(normalize_batch(shown), list(shown), to_xyz(lat, lon)))


@pytest.fixture(scope="module")
def books():
    return {"west": town_book(WESTERN, LANDMARK), "zh": town_book(CHINESE)}


def complete(book, text, k=5, near=None):
    found = book.completions.of(text, installed_folding(), k, near)
    return [label or book.shown(spot.row) for spot, label, _ in found]


@pytest.mark.parametrize(
    ("book", "typed", "first"),
    [
        ("west", "12 rue de la foug", WESTERN[0].format(12)),
        ("west", "12 FOUGERE", WESTERN[0].format(12)),
        ("west", "11 bis rue de la f", WESTERN[1].format(11)),
        ("west", "12 boule", WESTERN[2].format(12)),
        ("west", "12 bd", WESTERN[2].format(12)),
        ("west", "12 bd sai", WESTERN[2].format(12)),
        ("west", "anat foug 12", WESTERN[3].format(12)),
        ("west", "12 foug 99002", WESTERN[3].format(12)),
        ("west", "12 Rue de la Fougère, 990", WESTERN[0].format(12)),
        ("west", "12 north q", WESTERN[5].format(12)),
        ("west", "12 7t", WESTERN[6].format(12)),
        ("west", "12 seve", WESTERN[6].format(12)),
        ("west", "saint-au", "Boulevard Saint-Aubin, 99001 Exempleville"),
        ("west", "999 saint-au", "Boulevard Saint-Aubin, 99001 Exempleville"),
        ("west", "7th", "7th Street, 99002 Exempleville"),
        ("west", "lanter", LANDMARK),
        ("zh", "青禾东", "雲夢市北岸區青禾東路"),
        ("zh", "雲夢市南岸區青", "雲夢市南岸區青禾西路"),
        ("zh", "青禾東路三", "雲夢市北岸區青禾東路三段"),
        ("zh", "青禾東2段15巷", "雲夢市北岸區青禾東路二段15巷"),
        ("zh", "青禾東路2段15巷7", CHINESE[1].format(7)),
        ("zh", "青禾西12", CHINESE[3].format(12)),
        ("zh", "青禾西路12號3樓", CHINESE[3].format(12)),
    ],
)
def test_the_likeliest_way_to_go_on_comes_first(books, book, typed, first):
    assert complete(books[book], typed)[0] == first


def test_a_word_that_has_a_short_form_may_still_go_on(books):
    assert complete(books["west"], "12 north") == [WESTERN[at].format(12) for at in (5, 4)]


def test_a_number_may_go_on_only_at_the_end(books):
    doors = [CHINESE[3].format(number) for number in (3, 30)]
    assert complete(books["zh"], "青禾西路3") == doors
    assert complete(books["zh"], "青禾西路3號") == doors[:1]


@pytest.mark.parametrize(
    "typed", ["", " , ", "12 zzz", "12 stras", "fougère zzz", "你好", "rue " * 100]
)
def test_text_that_begins_nothing_gives_nothing(books, typed):
    assert complete(books["west"], typed) == []


@pytest.mark.parametrize("street", [0, 3])
def test_near_prefers_and_leaves_nothing_out(books, street):
    near = to_xyz(45 + 0.0036 * street, 5).tolist()
    found = complete(books["west"], "12 rue", near=near)
    assert found[0] == WESTERN[street].format(12)
    assert set(found) == set(complete(books["west"], "12 rue"))


@given(st.text("青禾東路段巷號三之127 -/,brueoné\ud800", max_size=14), st.integers(1, 7))
def test_any_text_gives_distinct_places_likeliest_first(books, typed, k):
    for book in books.values():
        found = book.completions.of(typed, installed_folding(), k)
        shares = [completion.probability for completion in found]
        assert len(set(complete(book, typed, k))) == len(found) <= k
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) <= 1 + 1e-9


def test_an_empty_book_completes_nothing():
    assert complete(book_of(Places()), "12 rue", near=np.zeros(3)) == []


@pytest.mark.parametrize(
    ("shown", "part", "written"),
    [
        ("212 7th Street Southeast, Sampleton", "seventh st se", "7th Street Southeast"),
        ("3 Boulevard Saint-Éloi", "blvd st eloi", "Boulevard Saint-Éloi"),
        ("Große Straße 5, Musterstadt", "5", "5"),
        ("雲夢市青禾東路十二段5號", "青禾东路12段", "青禾東路十二段"),
    ],
)
def test_a_part_is_found_as_it_was_written(shown, part, written):
    start = (normal := normalize(shown)).index(part)
    assert as_written(shown, normal, [(start, start + len(part))]) == [written]


def test_a_completed_door_is_the_door_that_geocode_gives(geocoder, town):
    door = town[40].address
    [found] = geocoder.complete(door[6:8] + door[9:])
    direct = geocoder.geocode(door)
    for name in ("lat", "lon", "token", "source", "matched", "radius_m", "kept"):
        assert getattr(found, name) == getattr(direct, name)
    assert geocoder.complete(door[6:8])[0].source == "street"


def test_the_benchmark_finds_the_towns_doors(geocoder):
    figures = measure(geocoder, geocoder.book.table(geocoder.folder.folding), 50)
    assert figures["literal"]["among_five"] == figures["literal"]["ceiling"] == 1


def test_bad_arguments_are_named(geocoder, model_dir):
    with pytest.raises(ConfigError, match="k must"):
        geocoder.complete("青", 0)
    with Geocoder(model_dir, address_book=False) as bare, pytest.raises(ConfigError, match="book"):
        bare.complete("青")
