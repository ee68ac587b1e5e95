"""Placing doors and crossings by the doors that are listed. All the streets are synthetic."""

import pytest
from test_structure import places_of

from hagm_sdk.book.building import book_of
from hagm_sdk.book.reader import Reader


def spots(rows, text):
    reader = Reader(book := book_of(places_of(rows)))
    return [(r.spot.point[1:], book.shown(r.spot.row)) for r in reader.read(text).readings]


def test_a_door_is_placed_by_its_own_side_of_its_own_street():
    rows = [
        (f"{number} {name} st", 10 * number, north + 20 * (number % 2))
        for name, north in (("oak", 0), ("elm", 100), ("ash", 200))
        for number in (9, 2, 1, 10)
    ]
    for text, point in {"4 elm st": [40, 100], "5 elm st": [50, 120]}.items():
        [(found, _)] = spots(rows, text)
        assert found == pytest.approx(point, abs=0.5)
    [((east, north), shown)] = spots(rows, "11 elm st")
    assert (shown, north, east > 90) == ("9 elm st", 120, True)


def test_a_wide_gap_follows_the_bend_that_the_other_side_shows():
    def bend(n):
        return 10 * n, 200 - 10 * abs(n - 21) + 15 * (n % 2)

    rows = [(f"{n} oak st", *bend(n)) for n in (2, 40, *range(1, 42, 2))]
    [(found, _)] = spots(rows, "20 oak st")
    assert found == pytest.approx(bend(20), abs=10)


def test_a_street_in_two_spellings_is_one_street_but_a_side_street_is_not():
    rows = [(f"avinguda gorse {n}", 10 * n, 0) for n in range(2, 60, 2) if n not in (30, 32)]
    rows += [("av gorse 30", 300, 0), ("pas gorse 2", 20, 90)]
    assert spots(rows, "ave gorse 50") == [((500, 0), "avinguda gorse 50")]
    assert [shown for _, shown in spots(rows, "pas gorse 4")] == ["pas gorse 2"]


def test_streets_cross_where_their_centre_lines_do_even_at_a_slant():
    steps = range(1, 20)
    oak = [(f"{n} oak st", 10 * n, 8 * (-1) ** n) for n in steps]
    elm = [(f"{n} elm st", 6 * n + 40 + 8 * (-1) ** n, 8 * n - 80) for n in steps]
    [(found, _)] = spots(oak + elm, "oak st & elm st")
    assert found == pytest.approx([100, 0], abs=0.05)


@pytest.mark.parametrize(
    "text", ["青禾路3号", "青禾路与白鹭街交叉口", "3 oak st", "oak st & elm st"]
)
def test_a_book_with_no_numbered_door_finds_none(text):
    assert spots([("鲸鱼大厦", 0, 0)], text) == []
