"""Measuring every contender that runs here, and comparing them."""

import json
import logging
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hagm_bench import machine
from hagm_bench.speed import worker, workload
from hagm_bench.speed.report import Report, Row
from hagm_bench.speed.worker import (
    ALONE,
    DEFAULTS,
    EAGER_CPU,
    EAGER_GPU,
    UNTUNED,
    UNTUNED_BEAMS,
    Task,
)
from hagm_sdk.errors import BackendError, ConfigError
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.geometry.metrics import summarize
from hagm_sdk.geometry.sphere import Floats, distance_m
from hagm_sdk.network.backends.cores import usable_cores
from hagm_sdk.tables import Columns

log = logging.getLogger(__name__)

Outcome = dict[str, Any]
"""What `worker.measure` returns."""

_CPU, _EAGER, _EAGER_ON_GPU = "cpu fp32", f"{EAGER_CPU} fp32", f"{EAGER_GPU} fp32"
_ON_GPU = ("cuda fp32", "tensorrt fp32", "tensorrt fp16")
_UNSAID = Columns()


def bench(
    model: str | Path,
    table: str | Path | None = None,
    *,
    run: str | Path | None = None,
    columns: Columns = _UNSAID,
    crs: str | None = None,
    rows: int = 4096,
    seconds: float = 1.5,
    threads: int | None = None,
    device: int = 0,
    beam_width: int | None = None,
) -> Report:
    """Measure `model` on up to `rows` texts, beside eager PyTorch if its `run` is given."""
    if rows < 1 or seconds < 0:
        raise ConfigError(f"rows must be 1 or more and seconds 0 or more, not {rows} and {seconds}")
    if threads is not None and threads < 1:
        raise ConfigError(f"threads must be 1 or more, not {threads}")
    folder = ModelFolder.open(model)
    work = (
        workload.from_table(Path(table), columns, crs, rows)
        if table
        else workload.from_vocabulary(folder, rows)
    )
    run = str(run) if run else None
    width = folder.manifest.beam_width if beam_width is None else beam_width
    task = Task("", None, str(folder.path), run, device, threads, width, work.texts, seconds)
    outcomes, skipped = _measure_all(task)
    if width == folder.manifest.beam_width:  # `Geocoder` has no other.
        outcomes |= {name: _measure(name, task) for name in (ALONE, DEFAULTS)}
    reference = _EAGER if run else _CPU
    plain = {name: _row(found, outcomes[reference], work.truth) for name, found in outcomes.items()}
    return Report(
        source=work.source,
        texts=len(work.texts),
        texts_digest=work.digest,
        beam_width=width,
        threads=threads or usable_cores(),
        machine=f"{machine.processor()}, {platform.system()}, Python {platform.python_version()}",
        versions=machine.versions(),
        reference=reference,
        rows={name: _compared(name, plain, reference) for name in plain},
        skipped=skipped,
    )


def _measure_all(task: Task) -> tuple[dict[str, Outcome], dict[str, str]]:
    """The outcome of each contender that runs, and the reason of each that does not."""
    outcomes, skipped = {}, {}
    if task.run:
        outcomes[_EAGER] = _measure(_EAGER, task)
    outcomes |= {name: _measure(name, task) for name in (UNTUNED, UNTUNED_BEAMS, _CPU)}
    if task.run and _same_share(outcomes[_CPU], outcomes[_EAGER]) < 0.5:
        raise ConfigError(f"{task.model} was not exported from {task.run}: their answers differ")
    for name in ("cpu int8", *_ON_GPU, _EAGER_ON_GPU):
        if name == _EAGER_ON_GPU and not (task.run and outcomes.keys() & _ON_GPU):
            continue
        try:
            outcomes[name] = _measure(name, task)
        except BackendError as error:
            skipped[name] = str(error)
    return outcomes, skipped


def _measure(name: str, task: Task) -> Outcome:
    log.info("Trying %s", name)
    backend, _, precision = name.partition(" ")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "task.json")
        worker.write_task(replace(task, backend=backend, precision=precision or None), path)
        command = [sys.executable, "-P", "-m", worker.__name__, str(path), repr(time.time())]
        process = subprocess.run(command, capture_output=True, text=True, errors="replace")
        outcome = json.loads(path.read_bytes())
    if process.returncode:
        last_line = process.stderr.strip().rpartition("\n")[2]
        raise BackendError(f"{name} crashed with status {process.returncode}: {last_line}")
    if "error" in outcome:
        raise BackendError(outcome["error"])
    return outcome


def _same_share(outcome: Outcome, reference: Outcome) -> float:
    return float(np.mean(np.equal(outcome["codes"], reference["codes"])))


def _row(outcome: Outcome, reference: Outcome, truth: Floats) -> Row:
    row = Row(**outcome["figures"])
    if outcome["codes"] is not None:
        row = replace(row, same_token=_same_share(outcome, reference))
    lat, lon = outcome["points"]
    errors = summarize(distance_m(lat, lon, truth[:, 0], truth[:, 1]))
    return replace(row, median_m=errors.median_m, mean_m=errors.mean_m) if errors.answered else row


def _compared(name: str, rows: dict[str, Row], reference: str) -> Row:
    """A row with its change in error and its speed-ups."""
    row, exact = rows[name], rows[reference]
    if name == DEFAULTS:
        return row
    on_gpu = name in (*_ON_GPU, _EAGER_ON_GPU)
    if not on_gpu:
        one, batch = _speedups(row, rows[UNTUNED])
        row = replace(row, over_untuned_one=one, over_untuned_batch=batch)
        one, batch = _speedups(row, rows[UNTUNED_BEAMS])
        row = replace(row, over_beams_one=one, over_beams_batch=batch)
    if name != ALONE and row.median_m and row.mean_m and exact.median_m and exact.mean_m:
        row = replace(
            row,
            median_change=row.median_m / exact.median_m - 1,
            mean_change=row.mean_m / exact.mean_m - 1,
        )
    if eager := rows.get(_EAGER_ON_GPU if on_gpu else _EAGER):
        one, batch = _speedups(row, eager)
        row = replace(row, speedup_one=one, speedup_batch=batch)
    return row


def _speedups(row: Row, other: Row) -> tuple[float, float]:
    return other.p50_ms / row.p50_ms, row.bulk_rows_per_s / other.bulk_rows_per_s
