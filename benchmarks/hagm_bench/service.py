"""The figures of a geocoder inside a service: python -m hagm_bench.service --help"""

import asyncio
import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from hagm_bench.command import new_app, run
from hagm_bench.load import put_under_load
from hagm_bench.speed.workload import Workload
from hagm_sdk import Geocoder, cells
from hagm_sdk.tables import Columns, read_texts

_LONE_CALLS = 500

app = new_app()

Model = Annotated[str, typer.Option(help="A model folder, or a built-in model's name.")]
Callers = Annotated[int, typer.Option(min=1, help="Each waits for its answer, then asks again.")]


def _texts(table: Path) -> list[str]:
    return Workload.of(table.name, read_texts(table, Columns()), None, 20_000).texts


def _start_clock() -> float:
    cells.centre.cache_clear()  # The texts come round again, and must seem new.
    return time.perf_counter()


async def _round(geocoder: Geocoder, texts: list[str], callers: int) -> dict[str, float]:
    """Each way of calling once, back to back, so that a slow spell touches them alike."""

    async def call(rest: Iterator[str]) -> None:
        for text in rest:
            await geocoder.geocode_async(text)

    start = _start_clock()
    geocoder.geocode_batch(texts)
    batch_s = time.perf_counter() - start

    start, rest = _start_clock(), iter(texts)
    await asyncio.gather(*(call(rest) for _ in range(callers)))
    async_s = time.perf_counter() - start

    direct, lone = [], []
    for text in texts[:_LONE_CALLS]:
        start = _start_clock()
        geocoder.geocode(text)
        direct.append(time.perf_counter() - start)
        start = _start_clock()
        await geocoder.geocode_async(text)
        lone.append(time.perf_counter() - start)
    return {
        "batch_rows_per_s": len(texts) / batch_s,
        "async_rows_per_s": len(texts) / async_s,
        "share_of_batch": batch_s / async_s,
        "direct_p50_ms": 1000 * median(direct),
        "lone_extra_ms": 1000 * (median(lone) - median(direct)),
    }


async def measure_async(
    geocoder: Geocoder, texts: list[str], callers: int, rounds: int
) -> dict[str, float]:
    """The median of each figure, after one round that builds the book's indexes."""
    _, *kept = [await _round(geocoder, texts, callers) for _ in range(1 + rounds)]
    return {name: round(median(figures[name] for figures in kept), 3) for name in kept[0]}


@app.command("async")
def async_command(
    table: Path,
    model: Model,
    callers: Callers = 64,
    rounds: Annotated[int, typer.Option(min=1)] = 5,
) -> None:
    """Compare geocode_async with geocode_batch and geocode, on a table's addresses."""
    texts, figures = _texts(table), {}
    for name, address_book in (("defaults", True), ("model alone", False)):
        with Geocoder(model, address_book=address_book) as geocoder:
            figures[name] = asyncio.run(measure_async(geocoder, texts, callers, rounds))
    typer.echo(json.dumps(figures, indent=1))


@app.command("load")
def load_command(
    table: Path,
    model: Model,
    callers: Callers = 64,
    seconds: Annotated[float, typer.Option(min=1)] = 60,
    script: Annotated[Path, typer.Option(exists=True)] = Path("examples/service.py"),
) -> None:
    """Start the example service on loopback, load it, and check every reply."""
    report = put_under_load(script, model, _texts(table), callers, seconds)
    typer.echo(json.dumps(vars(report)))
    if report.right != report.sent:
        raise typer.Exit(1)


if __name__ == "__main__":
    run(app)
