"""What a whole process costs."""

import asyncio
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from hagm_bench.interfaces.calls import call_together
from hagm_bench.interfaces.task import Figures, Task, seconds_of
from hagm_bench.machine import peak_mb
from hagm_sdk.errors import HagmError, require

PROGRAM = Path(sysconfig.get_path("scripts"), "hagm-sdk")


def failure(printed: str) -> HagmError:
    """The error in the last line that a failed command printed."""
    return HagmError(printed.strip().rpartition("\n")[2].removeprefix("Error: "))


def run(*command: str | Path) -> None:
    """Run a command, and raise its last line if it fails."""
    process = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if process.returncode:
        raise failure(process.stderr)


def start(task: Task) -> Iterator[Figures]:
    """The seconds from the start of a process to its end, with its files in the system's cache."""
    python, book = partial(run, sys.executable, "-P", "-c"), task.address_book
    options = ["--model", task.model, "--address-book" if book else "--no-address-book"]
    commands = {
        "Python alone": partial(python, ""),
        "import": partial(python, "from hagm_sdk import Geocoder"),
        "import and load": partial(
            python, f"from hagm_sdk import Geocoder; Geocoder({task.model!r}, address_book={book})"
        ),
        "hagm-sdk geocode": partial(run, PROGRAM, "geocode", *options, "--", task.texts[0]),
    }
    yield {f"{name} s": task.time(command)[0] for name, command in commands.items()}


def memory(task: Task) -> Iterator[Figures]:
    """The resident size of a process that has loaded the model, and then served every text."""
    process = require("psutil", "dev").Process()
    with task.open() as geocoder:
        loaded_mb = process.memory_info().rss / 1e6
        asyncio.run(call_together(geocoder, task.texts))
        serving_mb = process.memory_info().rss / 1e6
        yield {"loaded MB": loaded_mb, "serving MB": serving_mb, "peak MB": peak_mb()}


def training(task: Task) -> Iterator[Figures]:
    """`hagm-sdk train` on the table, with the default options."""
    yield {"s": seconds_of(run, PROGRAM, "train", task.table, "--out", task.scratch / "run")}


def export(task: Task) -> Iterator[Figures]:
    """`hagm-sdk export` of the run, with the default options."""
    yield {"s": seconds_of(run, PROGRAM, "export", str(task.run), "--out", task.scratch / "model")}
