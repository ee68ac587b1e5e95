"""Ordinary ways of typing an address, read by a model of many synthetic towns."""

import pytest
from towns import ALL, TOWNS

from hagm_export import export
from hagm_sdk import Geocoder
from hagm_sdk.book.reader import Reader
from hagm_sdk.errors import ConfigError
from hagm_sdk.geometry.sphere import distance_m
from hagm_sdk.synthetic import write_rows
from hagm_sdk.text.normalize import normalize
from hagm_train import Settings, train


@pytest.fixture(scope="module")
def reader(workshop, tmp_path_factory):
    if not (workshop / "towns.run").exists():
        table = write_rows(ALL, tmp_path_factory.mktemp("towns") / "towns.csv")
        train(table, workshop / "towns.run", Settings(epochs=6))
    model = export(workshop / "towns.run", tmp_path_factory.mktemp("towns") / "model")
    with Geocoder(model.path, backend="cpu") as geocoder:
        yield geocoder


def stored(words):
    [row] = [row for row in ALL if f"^{row.address},".count(words)]
    return row


def off_m(result, row):
    return float(distance_m(result.lat, result.lon, row.lat, row.lon))


@pytest.mark.parametrize(
    ("typed", "door"),
    [
        ("3-77 Magazine St", "^77 Magazine"),
        ("103 77 Magazine St", "^77 Magazine"),
        ("1,105 Massachusetts Ave", "^1105 Mass"),
        ("三民路95巷51-3F", "95巷51号"),
        ("三民路95-20號", "95巷20号"),
        ("67 K Street NW", "^67 K Street NW"),
        ("67 K St NE", "^67 K Street NE"),
        ("14 S St NW", "^14 S St"),
        ("14 South St NW", "^14 South St"),
        ("49 21st Ave E", "^49 E 21st"),
        ("39 W 22nd Ave Fairview", "^39 W 22nd"),
        ("12 W 5 Ave", "^12 W 5th"),
        ("12 W5TH AV", "^12 W 5th"),
        ("49 East Twenty-First Ave", "^49 E 21st"),
        ("云南北路60号院13号楼", "院13号楼"),
        ("Кленовая улица, дом 14, корпус 2", "Кленовая улица, 14 к2"),
        ("Кленовая ул. 14к2", "Кленовая улица, 14 к2"),
        ("Lindenweg 14 B", "Lindenweg 14B"),
        ("C/ Río Claro, 30, 3º 2ª", "Claro, 30,"),
        ("C Verdi, 18", "Verdi, 18,"),
        ("ul. Wrzosowa 9", "Wrzosowa 9,"),
        ("Heron Court, Alder Road", "Heron"),
        ("4209 Kiln Ave", "42-09"),
        ("24 - 26 Gorse Walk", "24-26"),
        ("北湖区湯川1丁目5-45 C棟1階", "湯川一丁目5番45号"),
        ("湯川一丁目5番45号901号室", "湯川一丁目5番45号"),
        ("湯川1-5-45 第7青葉ハイツ", "湯川一丁目5番45号"),
        ("7 St Paul St, 617-555-0142", "^7 St Paul"),
        ("02139 1095 Massachusetts Ave", "^1095 Mass"),
        (f"6 main st {TOWNS[-1].lower()}", f"6 Main St, {TOWNS[-1]}"),
        ("64 Rue de la Snté Belleroche", "64 Rue de la Santé"),
        ("29 Rue de assano", "29 Rue de Bassano"),
        ("No. 2, Lane 95, Sanmin Rd., Beian Dist.", "95巷2号"),
        ("3F., No. 12, Sec. 5, Jingui Rd., Yunze City", "5段12号"),
        ("8 Yunnan N. Rd.", "云南北路8号"),
        ("8 North Yunnan Road", "云南北路8号"),
        ("Qinghe Lu 21 Hao", "青禾路21号"),
        ("77 Magazinestreeet", "^77 Magazine"),
        ("8 Hazlestead Blvd, Fairview", "^8 Hazelstead"),
    ],
)
def test_the_door_that_was_named(reader, typed, door):
    result, row = reader.geocode(typed), stored(door)
    assert (result.source, result.matched) == ("exact", row.address)
    assert off_m(result, row) < 0.05
    half_a_name = "ハイツ" in typed  # The one ward of this table is learnt as a part of the name.
    assert result.radius_m < (300 if half_a_name else 100)


@pytest.mark.parametrize(
    ("typed", "ends"),
    [
        ("Columbia St #12", ["^1 Columbia", "^70 Columbia"]),
        ("Rue de Rome Belleroche 8", ["^8 Rue de Rome", "^60 Rue de Rome"]),
        ("PO Box 77 Magazine St", ["^8 Magazine", "^70 Magazine"]),
        ("金桂路5段 2號出口", ["5段8号", "5段60号"]),
        ("Fernwick Square 617-555-0100", ["^8 Fernwick", "^70 Fernwick"]),
    ],
)
def test_a_number_that_is_no_door_leaves_the_street(reader, typed, ends):
    result = reader.geocode(typed)
    assert result.source == "street"
    assert all(off_m(result, stored(end)) < 1.1 * result.radius_m < 1500 for end in ends)


@pytest.mark.parametrize(
    "typed",
    [
        "35 Magazine St, New York, NY 10013",
        "35 Magazine St Chicago",
        "35 Magazine St, Springfield, IL, USA",
        "35 Magazine St, Exemplar, TX",
        "35 Magazine St, 60601",
        "高雄三民路61號",
        "广州南沙青禾路1号",
        "陕西省西安市白鹭湾小区",
        "成都市北岸区青禾路1号",
        "青禾路1号 成都市",
        "8 Rue de Rome, Lyon",
        "8 Rue de Rome, 1000 Bruxelles",
        "Lindenweg 5, München",
        "Казань, Кленовая улица, 14",
        "金桂路2段8号",
        "三民路61號 高雄",
        "北海道札幌市湯川一丁目5番45号",
        "No. 61, Sanmin Rd., Kaohsiung",
        "г. Тверь, Кленовая улица, 14",
        "35 Magazine St Toronto ON",
    ],
)
def test_another_town_is_refused(reader, typed):
    result = reader.geocode(typed)
    assert (result.status, result.reason) == ("not_found", "other_place")


@pytest.mark.parametrize(
    "typed",
    [
        "35 Magazine St, Old Quarter",
        "35 Magazine St, Fairview 20130",
        "35 Magazine St, rear entrance",
        "Victoria, 35 Magazine St, Fairview",
    ],
)
def test_a_district_a_wrong_postcode_or_a_remark_is_not(reader, typed):
    assert reader.geocode(typed).matched == stored("^35 Magazine").address


def test_an_unlisted_door_between_far_ones(reader):
    result = reader.geocode("新中街18号")
    assert result.source in ("interpolated", "street")
    assert off_m(result, stored("新中街2号")) == pytest.approx(128, abs=40)


def test_two_names_that_sound_alike_are_both_within_the_radius(reader):
    doors = stored("白鹭街9号"), stored("百露街9号")
    result = reader.geocode("9 Bailu St.")
    assert all(off_m(result, door) < result.radius_m for door in doors)
    assert {p.matched for p in reader.candidates("9 Bailu St.", 2)} == {d.address for d in doors}


def test_a_postcode_alone_is_an_area(reader):
    result = reader.geocode("75008")
    assert (result.source, result.matched) == ("area", "75008")
    assert off_m(result, stored("^35 Rue de Rome")) < result.radius_m < 1500


def test_another_type_of_street_is_never_exact(reader):
    result = reader.geocode("1 Aberdeen Rd")
    assert result.source != "exact"
    assert result.status == "not_found" or result.radius_m >= 150


def test_a_type_that_the_table_never_uses_may_be_a_translation(reader):
    result = reader.geocode("Carrera de Verdi, 18")
    assert (result.source, result.matched) == ("similar", stored("Verdi, 18,").address)


def test_the_streets_of_other_towns_are_unknown(reader):
    names = ["Quarry", "Harbour", "Willow", "Orchard", "Station", "Mill", "Church", "Victoria"]
    texts = [f"{n} {name} {kind}" for name in names for n, kind in ((7, "St"), (31, "Ave"))]
    assert set(reader.geocode_batch(texts).reason) == {"unknown_place"}
    assert reader.geocode("thank you").reason == "not_an_address"


def test_a_street_is_not_answered_for_a_town_of_the_table_that_lacks_it(reader):
    assert reader.geocode(f"35 Magazine St, {TOWNS[3]}").reason == "unknown_place"


def test_a_street_of_many_towns_says_so_and_lists_them_all(reader, monkeypatch):
    doors = [stored(f"^6 Main St, {town},") for town in TOWNS]
    result = reader.geocode("6 Main St")
    assert max(off_m(result, door) for door in doors) <= result.radius_m
    monkeypatch.setattr("hagm_sdk.book.reader._MOST_NAMESAKES", 5)
    found = reader.candidates("6 Main St", 100)
    assert {door.address for door in doors} <= {place.matched for place in found}


@pytest.mark.parametrize("town", TOWNS[::13])
def test_near_and_bbox_choose_among_namesakes(reader, town):
    door = stored(f"^6 Main St, {town},")
    near = door.lat + 0.002, door.lon
    result = reader.geocode("6 Main St", near=near)
    assert (result.matched, result.radius_m < 200) == (door.address, True)
    assert reader.geocode_batch(["6 Main St"], near=near)[0] == result
    box = door.lat - 0.002, door.lon - 0.002, door.lat + 0.002, door.lon + 0.002
    assert reader.candidates("6 Main St", bbox=box)[0].matched == door.address
    assert reader.geocode(f"6 Main St, {TOWNS[5]}", near=near).matched.endswith(TOWNS[5])


def test_a_box_gives_the_part_of_a_long_street_that_lies_in_it(reader):
    end = stored("^78 Magazine")
    box = end.lat - 3e-4, end.lon - 5e-4, end.lat + 3e-4, end.lon + 5e-4
    [place] = reader.candidates("Magazine St", bbox=box)
    assert (place.source, off_m(place, end) < 50) == ("street", True)


@pytest.mark.parametrize("near", ["12", (1,), (121, 23.5), (None, None)])
def test_near_must_be_a_point(reader, near):
    with pytest.raises(ConfigError):
        reader.geocode("6 Main St", near=near)


def test_the_lower_numbers_of_a_listed_door_start_no_reading_of_their_own(reader):
    readings = Reader(reader.book).read(normalize("北湖区湯川1-5-3 青葉ハイツ")).readings
    doors = [reader.book.shown(r.spot.row) for r in readings if "exact" in r.evidence]
    assert doors == ["北湖区湯川一丁目5番3号"]
    assert not any("after_number" in reading.evidence for reading in readings)
