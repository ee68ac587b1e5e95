import random

import numpy as np

from hagm_sdk.book.cleaning import clean
from hagm_sdk.geometry.sphere import length, to_xyz
from hagm_sdk.synthetic import Row, write_rows
from hagm_sdk.tables import read_places
from hagm_sdk.text.characters import installed_folding
from hagm_train.data.strays import without_strays
from hagm_train.loop.preparing import held_out_rows


def cleaned(rows, folder):
    places, report = clean(read_places(write_rows(rows, folder / "table.csv")), installed_folding())
    return without_strays(places, report), report


def test_each_dropped_row_is_reported_with_its_line_and_reason(town, tmp_path):
    first = town[0]
    bad = [
        Row("", first.lat, first.lon),
        Row("青禾路1号", "", ""),
        Row("青禾路2号", 0, 0),
        Row("青" * 1000, first.lat, first.lon),
        Row(first.address.replace("号", "之9号"), first.lat + 0.1, first.lon),
        Row("紫藤巷1号", 48.0, 2.0),
    ]
    places, report = cleaned(bad + town, tmp_path)
    assert report.dropped == {
        "no address": [2],
        "no coordinates": [3],
        "(0, 0) placeholder": [4],
        "text of 1,000 characters or more": [5],
        "far from the rest of its street": [6],
        "far from all other addresses": [7],
    }
    assert report.places == len(places.texts) == len(town)
    assert "1 dropped: no coordinates (line 3)" in str(report)


def test_a_delivery_log_gives_one_true_point_for_each_address(town, tmp_path):
    rng = random.Random(0)
    log = []
    for address, lat, lon in town:
        for _ in range(7):
            wrong = 0.05 * (rng.random() < 0.02)
            fix = lat + rng.gauss(0, 1e-4) + wrong, lon + rng.gauss(0, 1e-4)
            log.append(Row(f"{address}{rng.randint(1, 9)}楼", *fix))
    places, report = cleaned(log, tmp_path)
    truth = to_xyz([row.lat for row in town], [row.lon for row in town])
    assert len(places.texts) == len(town)
    assert length(places.xyz - truth).max() < 25
    assert len(report.dropped["far from the other rows of the same address"]) > 30


def test_one_text_at_two_far_places_stays_two_and_validates_as_one(town, tmp_path):
    twin = [Row(address, lat + 0.2, lon) for address, lat, lon in town]
    places, _ = cleaned(town + twin, tmp_path)
    assert len(places.texts) == 2 * len(town)
    texts, held_out = np.array(places.texts), held_out_rows(places.texts, seed=0)
    assert held_out.any()
    assert set(texts[held_out]).isdisjoint(texts[~held_out])
