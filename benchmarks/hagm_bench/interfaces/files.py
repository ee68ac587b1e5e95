"""Jobs from file to file."""

import filecmp
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from hagm_bench.interfaces.processes import PROGRAM, run
from hagm_bench.interfaces.task import Figures, Task
from hagm_sdk.jobs import geocode_table
from hagm_sdk.tables.table import Table, chunked
from hagm_sdk.tables.writers import write_table

_SIZES = 1000, 100_000
_NAMES = ["order", "address", "amount"]


def _write_orders(path: Path, texts: list[str]) -> None:
    rows = ((row, [row, text, row % 997 / 4], None) for row, text in enumerate(texts, 1))
    table = Table(_NAMES, chunked(rows, len(_NAMES)), len(texts))
    with path.open("wb") as stream:
        write_table(stream, table, path.suffix[1:], point=("", ""), bom=False)


def jobs(task: Task) -> Iterator[Figures]:
    """Each format to itself, beside `geocode_batch` on the same rows."""
    with task.open() as geocoder:
        geocoder.geocode_batch(task.texts)
        for format in ("csv", "xlsx", "parquet"):
            source, target = (task.scratch / f"{name}.{format}" for name in ("orders", "located"))
            job = partial(geocode_table, geocoder, source, target, overwrite=True)
            _write_orders(source, task.texts[:10])
            job()  # It imports the format's libraries.
            for rows in task.sizes(_SIZES):
                _write_orders(source, texts := task.variants(rows))
                batch_s, job_s = task.time(partial(geocoder.geocode_batch, texts), job)
                yield {
                    "format": format,
                    "rows": rows,
                    "rows/s": rows / job_s,
                    "share of batch": batch_s / job_s,
                }


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Confine the processes that start in the block, where the system can."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def cores(task: Task) -> Iterator[Figures]:
    """`hagm-sdk geocode` from CSV to CSV, on one core and as it comes, from start to exit."""
    source, one, every = (task.scratch / f"{name}.csv" for name in ("orders", "one", "every"))
    job = partial(run, PROGRAM, "geocode", "--model", task.model, "--input", source, "--overwrite")
    for rows in task.sizes([_SIZES[0], task.rows]):
        _write_orders(source, task.variants(rows))
        one_s, every_s = task.time(
            _on_one_core()(partial(job, "--output", one, "--threads", "1")),
            partial(job, "--output", every),
        )
        yield {
            "rows": rows,
            "one core s": one_s,
            "all cores s": every_s,
            "speed-up": one_s / every_s,
            "rows/s": rows / every_s,
            "output": "same" if filecmp.cmp(one, every, shallow=False) else "differs",
        }
