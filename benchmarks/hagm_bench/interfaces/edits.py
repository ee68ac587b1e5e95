"""Changing a model's address book."""

import shutil
from collections.abc import Iterator

import numpy as np

from hagm_bench.interfaces.processes import PROGRAM, run
from hagm_bench.interfaces.task import Figures, Task, seconds_of
from hagm_sdk.synthetic import synthetic_town, write_rows
from hagm_sdk.text.characters import is_han

_SIZES = 10, 10_000


def add_and_remove(task: Task) -> Iterator[Figures]:
    """`hagm-sdk add` of synthetic doors to a copy of the model, and then their `--remove`."""
    with task.open() as geocoder:
        found = geocoder.geocode_batch(task.texts[:100])
        model = shutil.copytree(geocoder.folder.path, task.scratch / "edited")
        stored = len(geocoder.book.points) if geocoder.book else 0
    language = "zh" if is_han(task.texts[0]) else "en"
    town = synthetic_town(64, language, np.nanmedian(found.lat), np.nanmedian(found.lon))
    for size in task.sizes(_SIZES):
        table = write_rows(town[:size], task.scratch / f"added-{size}.csv")
        add = PROGRAM, "add", table, "--model", model
        yield {
            "stored": stored,
            "rows": size,
            "add s": seconds_of(run, *add),
            "remove s": seconds_of(run, *add, "--remove"),
        }
