"""Measuring one contender, in a fresh process so that its load time and memory are its own."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hagm_bench.caches import forget_texts
from hagm_bench.machine import peak_mb
from hagm_bench.speed.untuned import UntunedBeams, UntunedLoop
from hagm_sdk import Geocoder
from hagm_sdk.errors import HagmError, require
from hagm_sdk.folder.files import TOKENIZER
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.geometry.sphere import Floats, to_latlon
from hagm_sdk.network.backends import open_backend
from hagm_sdk.network.backends.cores import usable_cores
from hagm_sdk.network.search import Network
from hagm_sdk.network.tokenizer import Tokenizer
from hagm_sdk.text.normalize import normalize_batch

EAGER_CPU, EAGER_GPU = "pytorch-cpu", "pytorch-cuda"
UNTUNED, UNTUNED_BEAMS = "untuned-onnx", "untuned-beams"
ALONE, DEFAULTS = "no-book", "defaults"
_BATCH_SIZES = (16, 256)
"""A batch of all the texts is measured too."""

Locate = Callable[[Sequence[str]], tuple[Floats, Floats, Any]]
"""From raw texts to their latitudes, longitudes and cell codes."""


@dataclass(frozen=True)
class Task:
    """What a worker is to measure."""

    backend: str
    precision: str | None
    model: str
    run: str | None
    device: int
    threads: int | None
    beam_width: int
    texts: list[str]
    seconds: float
    """The time to spend on each figure."""


def _network(task: Task) -> Network:
    model = ModelFolder.open(task.model)
    manifest = model.manifest
    if task.run and task.backend in (EAGER_CPU, EAGER_GPU):
        run = require("hagm_train", "train").Run.open(task.run)
        on_grid = require("hagm_export.slimming", "train").on_grid
        run = on_grid(run, replace(run.model.grid, coarse=manifest.grid.coarse), task.beam_width)
        torch = require("torch", "train")
        torch.set_num_threads(task.threads or usable_cores())
        if task.backend == EAGER_GPU:
            if not torch.cuda.is_available():
                raise HagmError("this PyTorch sees no GPU")
            run.model.to(f"cuda:{task.device}")
        backend = run.network().backend
    else:
        backend = open_backend(model, task.backend, task.precision, task.device, task.threads)
    tokenizer = Tokenizer(
        model.file(TOKENIZER), manifest.window, manifest.pad_id, pooled=not task.threads
    )
    return Network(tokenizer, backend, manifest.grid, task.beam_width)


def open_contender(task: Task) -> Locate:
    """Load what a task names."""
    if task.backend == UNTUNED:
        return UntunedLoop(ModelFolder.open(task.model), task.threads)
    if task.backend == UNTUNED_BEAMS:
        return UntunedBeams(ModelFolder.open(task.model), task.threads, task.beam_width)
    if task.backend in (ALONE, DEFAULTS):
        options: Any = {} if task.backend == DEFAULTS else {"backend": "cpu", "address_book": False}
        geocoder = Geocoder(task.model, device=task.device, threads=task.threads, **options)

        def geocode(texts: Sequence[str]) -> tuple[Any, Any, None]:
            found = geocoder.geocode(texts[0]) if len(texts) == 1 else geocoder.geocode_batch(texts)
            return found.lat, found.lon, None

        return geocode

    network, fold = _network(task), ModelFolder.open(task.model).folding

    def locate(texts: Sequence[str]) -> tuple[Floats, Floats, Any]:
        guesses = network.guess(normalize_batch(texts, fold))
        return *to_latlon(guesses.points), guesses.beams.codes[:, 0]

    return locate


def _timed(locate: Locate, task: Task, size: int) -> Iterator[tuple[float, Any]]:
    """The seconds and result of one call or more on `size` texts, until the time is up."""
    deadline = time.perf_counter() + task.seconds
    while True:
        forget_texts()
        for start in range(0, len(task.texts) - size + 1, size):
            batch = task.texts[start : start + size]
            before = time.perf_counter()
            result = locate(batch)
            after = time.perf_counter()
            yield after - before, result
            if after > deadline:
                return


def measure(task: Task, started: float) -> dict[str, Any]:
    """The contender's figures and answers. The process was asked for at the time `started`."""
    locate = open_contender(task)
    locate(task.texts[:1])
    load_s = time.time() - started
    throughput = {}
    for size in [*(size for size in _BATCH_SIZES if size < len(task.texts)), len(task.texts)]:
        spent = []
        for seconds, result in _timed(locate, task, size):
            spent.append(seconds)
            answers = result
        throughput[size] = size / np.median(spent)
    latencies = [seconds for seconds, _ in _timed(locate, task, 1)]
    p50, p95, p99 = 1000 * np.percentile(latencies, [50, 95, 99])
    lat, lon, codes = answers
    return {
        "figures": {"p50_ms": p50, "p95_ms": p95, "p99_ms": p99, "rows_per_s": throughput}
        | {"load_s": load_s, "peak_mb": peak_mb()},
        "points": np.array([lat, lon], dtype=float).reshape(2, -1).tolist(),
        "codes": None if codes is None else codes.tolist(),
    }


def write_task(task: Task, path: Path) -> None:
    """Save a task for `main`."""
    path.write_text(json.dumps(asdict(task)), encoding="ascii")


def main(path: Path, started: float) -> None:
    """Replace the task in a file with its outcome."""
    try:
        outcome = measure(Task(**json.loads(path.read_bytes())), started)
    except HagmError as error:
        outcome = {"error": str(error)}
    path.write_text(json.dumps(outcome), encoding="ascii")


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
