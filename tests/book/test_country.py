"""What only a table of many towns shows. All the tables are synthetic."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from test_structure import HAN_NAMES, places_of

from hagm_sdk.answering.alone import Unaided
from hagm_sdk.answering.calibration import Calibration, Opinions
from hagm_sdk.answering.field import FIRST
from hagm_sdk.answering.verdicts import rank
from hagm_sdk.book.building import book_of
from hagm_sdk.book.home import Home
from hagm_sdk.book.reader import Reader
from hagm_sdk.geometry.sphere import to_xyz
from hagm_sdk.text.normalize import normalize

PIECES = ["三民路", "12号", "3", "东湖区", "广东省", "广州", "市", "青川市", "书店", " Paris "]


def doors(form, numbers, east, north=0):
    return [(form.format(n), east + 8 * n, north + 20 * (n % 2)) for n in numbers]


def side_streets(town, east):
    forms = [f"{town}{name}街{{}}号" for name in HAN_NAMES]
    return [row for k, f in enumerate(forms) for row in doors(f, range(1, 20), east, 200 + 99 * k)]


def test_two_districts_that_number_one_long_road_anew_keep_their_own_doors():
    rows = side_streets("云泽市东湖区", 0) + side_streets("云泽市西湖区", 1600)
    rows += doors("云泽市东湖区三民路{}号", range(1, 201), 0)
    rows += doors("云泽市西湖区三民路{}号", (1, 2, 3, 7), 1610)
    reader = Reader(book_of(places_of(rows)))
    spot, _ = reader.fast_lane.find("云泽市西湖区三民路5号")
    assert (spot.source, reader.book.shown(spot.row)[:6]) == ("interpolated", "云泽市西湖区")


def test_of_two_doors_with_one_plate_the_named_districts_is_read():
    rows = side_streets("云泽市东湖区", 0) + side_streets("云泽市西湖区", 1600)
    rows += doors("云泽市东湖区三民路{}号", range(1, 201), 0)
    rows += doors("云泽市西湖区三民路{}号", (1,), 1610)
    reader = Reader(book_of(places_of(rows)))
    for text in ("云泽市西湖区三民路1号", "云泽市东湖区三民路1号"):
        assert reader.book.shown(reader.read(text[3:]).plain().spot.row) == text


def test_a_section_stays_one_though_some_rows_have_it_for_a_locality():
    rows = side_streets("云泽市东湖区", 0)
    for section in range(1, 6):
        rows += doors(f"云泽市东湖区三民路{section}段{{}}号", range(1, 60), 500 * section)
    rows += side_streets("云泽市西湖区5段", 5000) + side_streets("云泽市西湖区", 7000)
    reader = Reader(book_of(places_of(rows)))
    assert reader.book.area_named("5段") is not None
    readings = reader.read("云泽市东湖区三民路5段9号及11号").readings
    assert "云泽市东湖区三民路5段9号" in [reader.book.shown(r.spot.row) for r in readings]


def test_a_likelier_name_in_another_city_loses_to_the_city_that_was_named():
    shops = "珊瑚书店", "海星面馆", "鲸鱼花园", "贝壳小区"
    rows = [
        (f"{town}{name}路{shop}", east + 50 * k, 300 * at)
        for town, east in (("云泽市", 0), ("青川市", 500_000))
        for at, name in enumerate(HAN_NAMES)
        for k, shop in enumerate(shops)
    ]
    places = places_of(
        [*rows, ("云泽市灯塔大酒店", 0, 50), ("青川市体育场西临灯塔国际大酒店", 500_000, 50)]
    )
    reader, midway = Reader(book_of(places)), places.xyz[[0, -1]].mean(0, keepdims=True)
    one = np.ones(1)
    vague = Opinions(midway, midway[:, None], one[:, None], 3e5 * one, -4 * one, one, 0 * one)

    def likeliest_m(text):
        ranking = rank(reader.book, [reader.read(text)], vague, Calibration())
        return ranking.reading(
            0, FIRST + int(ranking.probabilities[0, FIRST:].argmax())
        ).spot.point[1]

    assert likeliest_m("体育场西临灯塔国际大酒店") > 400_000
    assert likeliest_m("云泽市体育场西临灯塔国际大酒店") < 1000


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join))
def test_the_quick_test_for_other_towns_misses_none_that_the_full_one_finds(text):
    unaided, point = Unaided(Home.of(["云泽市"]), lambda _: True), to_xyz(-40, -130).tolist()
    if text := normalize(text):
        assert not (unaided.is_plainly_here(text, point) and unaided.is_elsewhere(text, point))
