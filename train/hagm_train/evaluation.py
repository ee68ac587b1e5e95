"""Scoring a run without exporting it."""

from itertools import islice
from pathlib import Path

import numpy as np

from hagm_sdk.book.places import Places
from hagm_sdk.evaluation import Evaluation, Rows, Scores, Truth
from hagm_sdk.geometry.metrics import summarize
from hagm_sdk.geometry.sphere import Floats, distance_m, to_latlon, to_xyz
from hagm_sdk.network.backends.base import Width
from hagm_sdk.tables import Columns
from hagm_sdk.text.normalize import normalize_batch
from hagm_train.data.sample import studied
from hagm_train.paper.slices import by_density, incomplete
from hagm_train.run import Run


def evaluate_run(
    table: str | Path,
    run: Run,
    columns: Columns = Columns(),
    crs: str | None = None,
    beam_width: int | None = None,
) -> Evaluation:
    """Score the bare network, which has no address book, refuses no address and gives no radius.

    Beside "all" there are scores for the rows in "dense", "regular" and "sparse" areas, and for
    the rows that can spare an element, as they are ("complete") and without it ("incomplete").
    A kind that has no rows is left out.
    """
    width = None if beam_width is None else Width(beam_width)
    truth = Truth.read(table, columns, crs, run.description.crs)

    def errors_of(texts: list[str]) -> Floats:
        points = run.network().guess(texts, width).points
        errors = distance_m(*to_latlon(points), truth.lat, truth.lon)
        return np.where(list(map(bool, texts)), errors, np.nan)

    texts = normalize_batch(truth.texts, run.folding)
    errors = errors_of(texts)
    known = to_latlon(run.places.xyz)
    kinds = {"all": errors}
    kinds |= {
        name: errors[rows] for name, rows in by_density(known, (truth.lat, truth.lon)).items()
    }
    tested = Places(texts, texts, to_xyz(truth.lat, truth.lon))
    shortened = [
        incomplete(address) or ""
        for address in islice(
            (tested + studied(run.places, np.arange(len(run.places)), 0)).addresses, len(texts)
        )
    ]
    if any(spared := list(map(bool, shortened))):
        kinds |= {"complete": errors[spared], "incomplete": errors_of(shortened)[spared]}
    scores = {name: Scores(summarize(found)) for name, found in kinds.items() if len(found)}
    return Evaluation(scores, truth.skipped, Rows(truth, errors))
