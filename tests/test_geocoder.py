"""`Geocoder` on the synthetic town."""

import json
import math
import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hagm_sdk import Geocoder, Result
from hagm_sdk.errors import ConfigError, FolderError
from hagm_sdk.evaluation import evaluate
from hagm_sdk.geometry.cells import cell_at
from hagm_sdk.geometry.sphere import distance_m
from hagm_sdk.synthetic import synthetic_town, write_rows


def street_of(row):
    return re.search(r"区(\D+)", row.address)[1]


@pytest.fixture(scope="module")
def model_alone(model_dir):
    with Geocoder(model_dir, backend="cpu", address_book=False) as geocoder:
        yield geocoder


@pytest.fixture(params=["geocoder", "model_alone"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def unlisted(town):
    listed = set(town)
    return [row for row in synthetic_town(8, listed=1) if row not in listed]


def error_m(result, row):
    return float(distance_m(result.lat, result.lon, row.lat, row.lon))


def test_a_known_address_gives_its_stored_point_however_it_is_typed(geocoder, town):
    row = town[20]
    house = row.address.partition("区")[2].removesuffix("号")
    for text in (row.address, f"{house}號3樓", f"云梦市丹桂里{house}号 13800000000 李先生", house):
        result = geocoder.geocode(text)
        assert (result.status, result.source, result.matched) == ("ok", "exact", row.address), text
        assert error_m(result, row) < 0.05
        assert result.radius_m > 0


def test_a_mistyped_street_is_still_found(geocoder, town):
    row = town[20]
    street = street_of(row)
    result = geocoder.geocode(row.address.replace(street, "囍" + street[1:]))
    assert (result.source, result.matched) == ("exact", row.address)


def test_an_unlisted_number_is_interpolated_on_its_own_side(geocoder, unlisted):
    results = geocoder.geocode_batch(row.address for row in unlisted)
    errors = [error_m(*pair) for pair in zip(results, unlisted, strict=True)]
    assert set(results.source) == {"interpolated"}
    assert np.median(errors) < 0.1
    assert max(errors) < 15


def test_a_crossing(geocoder, town):
    eastward = [row for row in town if street_of(row) == street_of(town[0])]
    northward = [row for row in town if street_of(row) == street_of(town[-1])]
    lat, lon = np.mean([row.lat for row in eastward]), np.mean([row.lon for row in northward])
    one, other = street_of(town[0]), street_of(town[-1])
    for text in (f"{one}{other}口", f"云梦市{other}与{one}交叉口", f"{one} & {other}"):
        result = geocoder.geocode(text)
        assert result.source == "crossing", text
        assert distance_m(result.lat, result.lon, lat, lon) < 5


def test_the_model_alone_is_close_and_its_radius_holds(model_alone, unlisted, tmp_path):
    scores = evaluate(write_rows(unlisted, tmp_path / "t.csv"), model_alone).scores
    assert list(scores) == ["all", "model"]
    assert scores["all"].metrics.answered > 0.97
    assert scores["all"].metrics.median_m < 12
    assert scores["all"].within_radius > 0.75


@pytest.mark.parametrize("text", [None, math.nan, "", "  ", "nan", "无", b""])
def test_nothing_is_empty(either, text):
    assert either.geocode(text) == Result("empty")


def test_the_length_limit_and_a_long_preamble(either, town):
    assert either.geocode("请" * 1000).status == "too_long"
    result = either.geocode("请 7 在 8 门 9 口 " * 50 + town[20].address)
    assert error_m(result, town[20]) < 60


@pytest.mark.parametrize(
    "text", ["hello", "你好吗", "12 Fernwick Street", "云梦市北岸区鲸鱼路12号"]
)
def test_nonsense_and_unknown_streets_are_not_found(either, text):
    reason = "unknown_place" if "12" in text else "not_an_address"
    assert either.geocode(text) == Result("not_found", reason=reason)


def test_another_city_is_not_found_but_another_district_is_noise(either, town):
    row = town[20]
    assert either.geocode(row.address.replace("云梦市", "成都市")).status == "not_found"
    renamed = "云梦市崇文区" + row.address.partition("区")[2]
    assert error_m(either.geocode(renamed), row) < 40


def test_a_vague_text_gets_a_wide_radius_and_a_coarse_cell(either, town):
    precise = either.geocode(town[20].address)
    for text in (street_of(town[20]), "北岸区"):
        vague = either.geocode(text)
        assert vague.radius_m > max(100, 3 * precise.radius_m), text
        assert len(vague.token) < len(precise.token)
        assert vague.token in {cell_at(vague.lat, vague.lon, n).to_token() for n in range(20)}


def test_a_house_number_far_past_the_end_of_its_street_is_not_found(geocoder, town):
    assert geocoder.geocode(f"{street_of(town[0])}9999号").status == "not_found"


@given(st.data())
def test_an_answer_depends_on_no_other_row(geocoder, model_alone, town, data):
    known = st.sampled_from([row.address for row in town[::20]])
    texts = data.draw(
        st.lists(st.one_of(known, known.map(lambda t: t[3:-2]), st.text(max_size=8), st.none()))
    )
    for either in (geocoder, model_alone):
        results = either.geocode_batch(iter(texts))
        assert len(results) == len(texts)
        for text, result in zip(texts, results, strict=True):
            alone = either.geocode(text)
            assert (result.status, result.source) == (alone.status, alone.source)
            assert result.status != "ok" or error_m(result, alone) < 0.01
        assert (np.isnan(results.lat) == (results.status != "ok")).all()


def test_candidates_start_with_the_answer_whatever_k(either, town):
    for text in (town[20].address, street_of(town[20])):
        answer, many = either.geocode(text), either.candidates(text, 10)
        assert either.candidates(text, 1) == many[:1]
        assert (many[0].lat, many[0].lon, many[0].token) == (answer.lat, answer.lon, answer.token)
        assert sum(place.probability for place in many) == pytest.approx(1)
    assert either.book or len(many) > 1  # The book has a street as one place.
    assert either.candidates("hello") == either.candidates(text, bbox=(0, 0, 1, 1)) == []


@given(st.floats(-0.01, 0.02), st.floats(-0.01, 0.02))
def test_reverse_finds_the_nearest_address(geocoder, town, north, east):
    lat, lon = 23.5 + north, 121 + east
    metres = distance_m(lat, lon, [row.lat for row in town], [row.lon for row in town])
    result = geocoder.reverse(lat, lon)
    if metres.min() > 1000:
        assert result.status == "not_found"
    else:
        assert distance_m(lat, lon, result.lat, result.lon) == pytest.approx(metres.min(), abs=0.05)


def test_bad_configuration_raises(model_dir, geocoder, model_alone):
    with pytest.raises(FolderError, match="neither a model folder"):
        Geocoder("atlantis")
    with pytest.raises(ConfigError, match="to_crs"):
        Geocoder(model_dir, crs="gcj02")
    with pytest.raises(ConfigError, match="list or a column"):
        geocoder.geocode_batch("青禾路12号")
    with pytest.raises(ConfigError, match="Latitude comes first"):
        geocoder.reverse(121, 23.5)
    with pytest.raises(ConfigError, match="address book"):
        model_alone.reverse(23.5, 121)


@pytest.mark.parametrize("name", ["manifest.json", "tokenizer.json", "address_book.bin"])
def test_a_damaged_folder_gives_one_line(model_dir, tmp_path, name):
    folder = shutil.copytree(model_dir, tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:-40])
    with pytest.raises(FolderError, match=rf"^[^\n]*{name} is [^\n]*damaged[^\n]*$"):
        Geocoder(folder)


def test_a_newer_folder_asks_for_an_upgrade(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(FolderError, match="Upgrade"):
        Geocoder(tmp_path)


def test_long_texts_keep_their_rows_deep_in_a_batch(model_dir, town):
    texts = [town[row % len(town)].address for row in range(1100)]
    for row in (3, 511, 512, 700):
        texts[row] = "zq " * 60 + texts[row]
    with Geocoder(model_dir, backend="cpu", address_book=False) as alone:
        results = alone.geocode_batch(texts)
        for row in (3, 4, 511, 512, 513, 700, 701, 1099):
            assert results[row].lat == pytest.approx(alone.geocode(texts[row]).lat, abs=1e-6)
