"""The methods of a loaded `Geocoder`."""

import asyncio
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from hagm_bench.interfaces.task import Figures, Task, seconds_of
from hagm_bench.machine import peak_mb
from hagm_sdk import Geocoder, Results, Source
from hagm_sdk.geometry.sphere import EARTH_RADIUS_M

_CALLERS = 64
_COMPLETED = 1000
_COMMON_ROWS = 10_000
"""Every batch size up to this is timed on the same rows."""
_SCATTER_DEGREES = math.degrees(50 / EARTH_RADIUS_M)


def _book_share(results: Results) -> float:
    settled = Source.EXACT, Source.INTERPOLATED, Source.CROSSING
    return sum(source in settled for source in results.source) / len(results)


def _latency(task: Task, call: Callable[[Any], object], inputs: Sequence[Any]) -> Figures:
    spent: list[float] = []
    call(inputs[0])
    task.time(lambda: spent.extend(seconds_of(call, given) for given in inputs))
    p50, p99 = 1000 * np.percentile(spent, [50, 99])
    return {"calls": len(spent), "p50 ms": p50, "p99 ms": p99}


def geocode(task: Task) -> Iterator[Figures]:
    """One address a call."""
    with task.open() as geocoder:
        share = _book_share(geocoder.geocode_batch(task.texts))
        yield _latency(task, geocoder.geocode, task.texts) | {"from the book": share}


def candidates(task: Task) -> Iterator[Figures]:
    """One address a call, for the default number of places."""
    with task.open() as geocoder:
        geocoder.geocode_batch(task.texts)
        yield _latency(task, geocoder.candidates, task.texts)


def complete(task: Task) -> Iterator[Figures]:
    """One text a call, cut short after a few characters, and then shortly before its end."""
    with task.open() as geocoder:
        for share in (0.25, 0.75):
            typed = [text[: math.ceil(share * len(text))] for text in task.texts[:_COMPLETED]]
            yield {"typed": share} | _latency(task, geocoder.complete, typed)


def reverse(task: Task) -> Iterator[Figures]:
    """One point a call, some 50 m from an address."""
    with task.open() as geocoder:
        found = geocoder.geocode_batch(task.texts)
        points = np.c_[found.lat, found.lon][np.isfinite(found.lat)]
        points += np.random.default_rng(0).normal(0, _SCATTER_DEGREES, points.shape)
        yield _latency(task, lambda point: geocoder.reverse(*point), points.tolist())


def _in_batches(geocoder: Geocoder, texts: list[str], size: int, kept: deque[Results]) -> None:
    kept.clear()
    kept.extend(geocoder.geocode_batch(texts[at : at + size]) for at in range(0, len(texts), size))


def batch(task: Task) -> Iterator[Figures]:
    """`geocode_batch` at each power of ten. The peak memory includes the texts themselves."""
    sizes = [10**power for power in range(1, len(str(task.rows)))]
    with task.open() as geocoder:
        geocoder.geocode_batch(task.texts)
        last_s, kept = None, deque[Results]()
        for size in sizes:
            texts = task.variants(max(size, min(sizes[-1], _COMMON_ROWS)))
            [total_s] = task.time(partial(_in_batches, geocoder, texts, size, kept))
            call_s = total_s * size / len(texts)
            yield {
                "rows": size,
                "ms a call": 1000 * call_s,
                "rows/s": size / call_s,
                "x a tenth": last_s and call_s / last_s,
                "peak MB": peak_mb(),
                "from the book": np.mean(list(map(_book_share, kept))),
            }
            last_s = call_s


def iterate(task: Task) -> Iterator[Figures]:
    """A `Result` for each row of a batch."""
    with task.open() as geocoder:
        results = geocoder.geocode_batch(task.texts)
        batch_s, loop_s = task.time(
            partial(geocoder.geocode_batch, task.texts),
            lambda: list(results[:]),  # A slice shares nothing that an earlier round worked out.
        )
        yield {"rows/s": len(results) / loop_s, "time / batch's": loop_s / batch_s}


async def call_together(geocoder: Geocoder, texts: list[str], callers: int = _CALLERS) -> None:
    """Share the texts among callers who each wait for an answer, then ask again."""
    rest = iter(texts)

    async def call() -> None:
        for text in rest:
            await geocoder.geocode_async(text)

    await asyncio.gather(*(call() for _ in range(callers)))


def concurrent(task: Task) -> Iterator[Figures]:
    """`geocode_async`, with many callers beside a batch, and with one beside `geocode`."""
    texts, few = task.texts, task.texts[:500]
    with task.open() as geocoder, asyncio.Runner() as runner:
        runner.run(call_together(geocoder, texts))
        batch_s, many_s, direct_s, lone_s = task.time(
            partial(geocoder.geocode_batch, texts),
            lambda: runner.run(call_together(geocoder, texts)),
            lambda: list(map(geocoder.geocode, few)),
            lambda: runner.run(call_together(geocoder, few, callers=1)),
        )
        yield {
            "callers": _CALLERS,
            "rows/s": len(texts) / many_s,
            "share of batch": batch_s / many_s,
            "lone caller's extra ms": 1000 * (lone_s - direct_s) / len(few),
        }
