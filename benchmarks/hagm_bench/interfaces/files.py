"""Jobs from file to file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from hagm_bench.interfaces.task import Figures, Task
from hagm_sdk.jobs import geocode_table
from hagm_sdk.tables.table import Table, chunked
from hagm_sdk.tables.writers import write_table

_SMALL, _LARGE = 1000, 100_000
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
            for rows in sorted({min(task.rows, size) for size in (_SMALL, _LARGE)}):
                _write_orders(source, texts := task.variants(rows))
                batch_s, job_s = task.time(partial(geocoder.geocode_batch, texts), job)
                yield {
                    "format": format,
                    "rows": rows,
                    "rows/s": rows / job_s,
                    "share of batch": batch_s / job_s,
                }
