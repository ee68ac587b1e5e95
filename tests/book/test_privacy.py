"""Planted personal details are stored nowhere, and the places beside them are."""

import math
from itertools import product

import pyarrow.parquet as pq
import pytest
from logs import Shape, delivery_log

from hagm_bench.own_rows import locate
from hagm_export import export
from hagm_sdk import Geocoder
from hagm_sdk.book.building import book_of
from hagm_sdk.book.cleaning import clean
from hagm_sdk.book.reader import Reader
from hagm_sdk.evaluation import evaluate
from hagm_sdk.geometry.sphere import to_xyz
from hagm_sdk.report import write_report
from hagm_sdk.synthetic import write_rows
from hagm_sdk.tables import read_places
from hagm_sdk.text.characters import installed_folding
from hagm_sdk.text.normalize import normalize
from hagm_train import Settings, train

SPARSE = {"doors": (1,) * 40 + (2,) * 20 + (3, 4, 5, 8) * 6, "spacing_m": 200}
COMPOUNDS = {"places": "compounds", "doors": (1, 2, 3, 6, 10, 20) * 5}
SHAPES = {
    "dense": {},
    "no town": {"towns": False},
    "no phone": {"phones": False},
    "few details, none labelled": {"phones": False, "labels": False, "share": 0.15},
    "sparse": SPARSE,
    "sparse, no town": SPARSE | {"towns": False},
    "compounds": COMPOUNDS,
    "compounds, no town or phone": COMPOUNDS | {"towns": False, "phones": False},
}


@pytest.mark.parametrize(
    ("shape", "language", "commas"), list(product(SHAPES, ["zh", "en", "fr"], [True, False]))
)
def test_a_log_keeps_its_doors_and_no_detail(shape, language, commas, tmp_path):
    log = delivery_log(Shape(language, commas=commas, **SHAPES[shape]))
    places, _ = clean(read_places(write_rows(log.rows, tmp_path / "log.csv")), installed_folding())
    assert log.leaked_in("\n".join(places.texts + places.shown)) == set()
    reader = Reader(book_of(places))
    points = [locate(reader, normalize(door.address)) or (0, 0, 0) for door in log.doors]
    errors = map(math.dist, points, (to_xyz(door.lat, door.lon) for door in log.doors))
    assert sum(error < 25 for error in errors) >= 0.99 * len(log.doors)


def test_no_detail_is_in_a_folder_an_answer_or_a_report(tmp_path):
    log = delivery_log(Shape("en", doors=(24,) * 4, commas=False))
    table, run, model = write_rows(log.rows, tmp_path / "log.csv"), tmp_path / "r", tmp_path / "m"
    train(table, run, Settings(epochs=1))
    export(run, model)
    geocoder = Geocoder(model)
    write_report(evaluate(table, geocoder), tmp_path / "report.html")
    answers = geocoder.geocode_batch([row.address for row in log.rows])
    stored = pq.read_table(run / "places.parquet", columns=["text", "shown"]).to_pydict()
    assert log.leaked_in(f"{stored} {[answer.matched for answer in answers]}") == set()
    # Any short number is in the bytes of some weight or score, so files are searched for words.
    files = [*run.iterdir(), *model.iterdir(), tmp_path / "report.html"]
    raw = " ".join(file.read_bytes().decode(errors="replace") for file in files)
    assert "sampleton" in raw
    assert {word for word in log.leaked_in(raw) if len(word) > 4} == set()
