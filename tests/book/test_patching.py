"""A patched book answers as one that is built anew from the same rows."""

import math
import shutil

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from towns import ALL, CHINESE, at, patch_every_book

from hagm_bench.own_rows import locate
from hagm_sdk import Geocoder
from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.building import book_of
from hagm_sdk.book.columns import PATCH
from hagm_sdk.book.editing import add_addresses, remove_addresses
from hagm_sdk.book.patching import erased, patch_of
from hagm_sdk.book.places import Places
from hagm_sdk.book.reader import Reader
from hagm_sdk.book.store import Edits
from hagm_sdk.errors import FolderError
from hagm_sdk.folder.files import BOOK, EDITS, PATCHES
from hagm_sdk.geometry.sphere import to_xyz
from hagm_sdk.synthetic import Row, write_rows
from hagm_sdk.tables import Columns
from hagm_sdk.text.characters import installed_folding
from hagm_sdk.text.normalize import normalize_batch

FOLD = installed_folding()
SHOP = at("云泽市北岸区三民路7号珊瑚鲸鱼书店", 4060, 25)


@pytest.fixture(scope="module")
def places():
    texts, lat, lon = zip(*ALL, SHOP, strict=True)
    places = Places(normalize_batch(texts), list(texts), to_xyz(lat, lon))
    return places.knowing(places.addresses)


def patched(book, gone, added):
    patch = patch_of(book, np.array(sorted(gone), int), added, FOLD, "seal")
    base = {name: column for name, column in book.columns.items() if not name.endswith(PATCH)}
    return AddressBook(base | {name + PATCH: column for name, column in patch.items()})


def finished(book, text):
    return {c.label or book.shown(c.spot.row) for c in book.completions.of(text, FOLD, 99)}


def test_the_book_gives_back_the_parts_that_were_learnt(places):
    stored = book_of(places).stored[0]
    assert list(stored.addresses(np.arange(len(places)), FOLD)) == list(places.addresses)


@settings(max_examples=5, phases=[Phase.generate])
@given(st.lists(st.integers(0, len(ALL)), min_size=6, max_size=6, unique=True), st.booleans())
def test_two_patches_answer_as_a_new_book(places, rows, whole_street):
    late, gone = rows[:4], rows[4:]
    if whole_street:
        street = places.addresses[late[0]].street
        late = [r for r, a in enumerate(places.addresses) if a.street == street or r in late]
        late = [row for row in late if row not in gone]
    early = np.setdiff1d(np.arange(len(places)), late)
    with pytest.MonkeyPatch.context() as monkeypatch:
        patch_every_book(monkeypatch)
        book = book_of(places.take(early))
        for some, row in zip((late[::2], late[1::2]), gone, strict=True):
            book = patched(book, [early.searchsorted(row)], places.take(some))
    anew = book_of(places.take(np.setdiff1d(np.arange(len(places)), gone)))

    assert book.size == anew.size
    readers = Reader(book), Reader(anew)
    for row in (*rows, *range(0, len(places), 37)):
        text, point = places.texts[row], places.xyz[row].tolist()
        ours, theirs = (locate(reader, text) for reader in readers)
        assert ours == theirs or math.dist(ours, theirs) < 0.01, text
        nearest = [b.shown(b.nearest.find(point, math.inf)[0]) for b in (book, anew)]
        assert row in gone or nearest[0] == nearest[1]
        assert (places.shown[row] in nearest) == (row not in gone)
        ours, theirs = (finished(b, places.shown[row]) for b in (book, anew))
        assert ours == theirs, text


def test_like_text_and_romanized_names_follow_a_patch(places, monkeypatch):
    patch_every_book(monkeypatch)
    shop, asked = len(places) - 1, normalize_batch(["珊瑚鲸鱼书店"])

    def likes(book):
        rows = book.similar.search(asked, places.xyz[[shop]], 3, 0.2).rows
        return list(map(book.shown, rows.tolist()))

    without = book_of(places.take(np.arange(shop)))
    book = patched(without, [], places.take([shop]))
    assert (likes(without), likes(book)) == ([], [SHOP.address])
    assert book.romanized.spellings("shanhu jingyu shudian") == ["珊瑚鲸鱼书店"]
    assert likes(patched(book_of(places), [shop], Places())) == []


def test_a_change_to_much_of_the_book_is_no_patch(places):
    book = book_of(places.take(np.arange(len(ALL) - len(CHINESE))))
    assert patch_of(book, np.arange(0, book.size, 20), Places(), FOLD, "seal") is None


@pytest.fixture
def model(model_dir, tmp_path, monkeypatch):
    patch_every_book(monkeypatch)
    return shutil.copytree(model_dir, tmp_path / "model")


def test_adding_leaves_the_book_alone_and_a_kill_leaves_the_old_state(model, tmp_path, monkeypatch):
    rows = [Row(f"青川市鲸鱼路{n}号", 24.9, 121.4 + n / 1e4) for n in (2, 6)]
    book = (model / BOOK).stat().st_ino
    add_addresses(write_rows(rows[:1], tmp_path / "first.csv"), model)
    with monkeypatch.context() as killed:
        killed.setattr(Edits, "write", lambda *_: pytest.fail("killed"))
        with pytest.raises(pytest.fail.Exception):
            add_addresses(write_rows(rows[1:], tmp_path / "second.csv"), model)
    assert Geocoder(model).geocode(rows[1].address).source != "exact"
    add_addresses(tmp_path / "second.csv", model)
    assert set(Geocoder(model).geocode_batch([row.address for row in rows]).source) == {"exact"}
    assert (model / BOOK).stat().st_ino == book
    [patch] = model.glob(PATCHES)
    patch.write_bytes(patch.read_bytes()[:-1])
    with pytest.raises(FolderError, match="damaged"):
        Geocoder(model)


def test_a_removed_row_leaves_every_file_and_the_edits_can_stand_in_for_a_lost_patch(
    model, town, tmp_path, monkeypatch
):
    lines = [
        "address,lat,lon,owner",
        "青川市鲸鱼路2号珊瑚书店,24.9,121.4,Zebulon",
        '"Narwhal Books, 3 Whale Rd",24.9,121.401,',
    ]
    (table := tmp_path / "a.csv").write_text("\n".join(lines), "utf-8")
    with monkeypatch.context() as whole:
        whole.setattr("hagm_sdk.book.editing._PATCHED_ROWS", math.inf)
        add_addresses(table, model, Columns(keep=("owner",)), names="keep")
    secrets = b"Zebulon", b"Narwhal", b"narwhal", "珊瑚书店".encode()
    assert all(secret in (model / BOOK).read_bytes() for secret in secrets)
    assert remove_addresses(table, model) == 2
    assert remove_addresses(write_rows([town[40]], tmp_path / "b.csv"), model) == 1
    [patch] = model.glob(PATCHES)
    for file in (model / BOOK, model / EDITS, patch):
        assert [secret for secret in secrets if secret in file.read_bytes()] == [], file
    for _ in range(2):
        geocoder = Geocoder(model)
        sources = geocoder.geocode_batch([row.address for row in town]).source
        assert np.flatnonzero(sources != "exact").tolist() == [40]
        assert geocoder.book.size == len(town) - 1
        assert geocoder.reverse(24.9, 121.4, within_m=math.inf).matched in {r.address for r in town}
        patch.unlink(missing_ok=True)


def _removing(book):
    return patch_of(book, np.array([book.size - 1]), Places(), FOLD, "seal")


def test_nothing_in_an_erased_book_lies_at_a_removed_door_or_bears_its_number(places):
    lone = at("7731 Whale Rd, Narwhalton", 9000, 9000)
    both = places + Places(normalize_batch([lone.address]), [lone.address], to_xyz(*lone[1:])[None])
    book = book_of(both)
    point, patch = book.columns["points.xyz"][-3:].tobytes(), _removing(book)
    secrets = point, b"7731"
    assert all(any(s in column.tobytes() for column in book.columns.values()) for s in secrets)
    columns = erased({name: c.copy() for name, c in book.columns.items()}, patch, FOLD)
    assert [name for name, c in columns.items() if any(s in c.tobytes() for s in secrets)] == []
