"""Scoring a run without exporting it."""

from pathlib import Path

import numpy as np

from hagm_sdk.evaluation import Evaluation, Rows, Scores, Truth
from hagm_sdk.geo import distance_m, to_latlon
from hagm_sdk.metrics import summarize
from hagm_sdk.tables import Columns
from hagm_sdk.text.normalize import MAX_CHARACTERS, normalize_batch
from hagm_train.run import Run


def evaluate_run(
    table: str | Path, run: Run, columns: Columns = Columns(), crs: str | None = None
) -> Evaluation:
    """Score the bare network, which has no address book, refuses no address and gives no radius."""
    truth = Truth.read(table, columns, crs, run.description.crs)
    texts = normalize_batch([text if len(text) < MAX_CHARACTERS else "" for text in truth.texts])
    errors = distance_m(*to_latlon(run.network().guess(texts).points), truth.lat, truth.lon)
    errors[[not text for text in texts]] = np.nan
    return Evaluation({"all": Scores(summarize(errors))}, truth.skipped, Rows(truth, errors))
