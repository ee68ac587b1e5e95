"""Putting the example HTTP service under load on loopback: python -m hagm_bench.load --help"""

import json
import math
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from itertools import cycle
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from hagm_bench.command import Model, new_app, run
from hagm_bench.speed.workload import Workload
from hagm_sdk import Geocoder, HagmError, Result
from hagm_sdk.errors import require
from hagm_sdk.tables import read_texts

_PATIENCE_S = 60
_MEMORY_SAMPLES = 6
_MOST_TEXTS = 20_000

app = new_app()


class Server(NamedTuple):
    """A running service."""

    process: Any
    """A `psutil.Popen`."""
    host: str
    port: int

    def connect(self) -> "closing[HTTPConnection]":
        """A connection that is kept alive between requests."""
        return closing(HTTPConnection(self.host, self.port, timeout=_PATIENCE_S))


@dataclass(frozen=True)
class LoadReport:
    """What became of the requests."""

    sent: int
    right: int
    wrong: int
    """Replies that differ from a direct call's answer."""
    errors: int
    """Replies with a status other than 200."""
    lost: int
    """Requests that got no reply."""
    requests_per_s: float
    memory_mb: list[float]
    """The service's resident memory at even steps, the last at the end."""


@contextmanager
def serving(script: Path, model: str | Path) -> Iterator[Server]:
    """Run the service on a free port of its default host."""
    psutil = require("psutil", "dev")
    command = [sys.executable, script, model, "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield Server(process, *_listening_address(process))
        finally:
            if process.poll() is None:
                process.terminate()


def _listening_address(process: Any) -> tuple[str, int]:
    deadline = time.monotonic() + _PATIENCE_S
    while process.poll() is None and time.monotonic() < deadline:
        for connection in process.net_connections():
            if connection.status == "LISTEN":
                return connection.laddr
        time.sleep(0.05)
    raise HagmError("The service did not start")


def post(connection: HTTPConnection, path: str, body: object) -> tuple[int, bytes]:
    """The status and the body of the reply to some JSON."""
    connection.request(
        "POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    reply = connection.getresponse()
    return reply.status, reply.read()


def _same_answer(reply: dict[str, Any], expected: Result) -> bool:
    """Equal but for rounding, which depends on a row's batch. 1e-6 degrees is about 10 cm."""
    point = [reply["lat"] or 0, reply["lon"] or 0]
    apart = math.dist(point, [expected.lat or 0, expected.lon or 0])
    return (reply["status"], reply["source"]) == (expected.status, expected.source) and apart < 1e-6


def call_until(
    deadline: float, server: Server, cases: Iterator[tuple[str, Result]]
) -> Counter[str]:
    """Count the outcomes of one request or more, each a text and its right answer."""
    counts: Counter[str] = Counter()
    with server.connect() as connection:
        while not counts or time.monotonic() < deadline:
            text, expected = next(cases)
            try:
                status, body = post(connection, "/geocode", {"text": text})
            except (OSError, HTTPException):
                counts["lost"] += 1
                connection.close()
                continue
            if status != 200:
                counts["errors"] += 1
            else:
                counts["right" if _same_answer(json.loads(body), expected) else "wrong"] += 1
    return counts


def put_under_load(
    script: Path, model: str | Path, texts: list[str], callers: int, seconds: float
) -> LoadReport:
    """Send the texts round and round, one to a request, over `callers` connections."""
    with Geocoder(model) as geocoder:
        cases = cycle(list(zip(texts, geocoder.geocode_batch(texts), strict=True)))
    with serving(script, model) as server, ThreadPoolExecutor(callers) as pool:
        start = time.monotonic()
        calls = [pool.submit(call_until, start + seconds, server, cases) for _ in range(callers)]
        memory = []
        for _ in range(_MEMORY_SAMPLES):
            time.sleep(seconds / _MEMORY_SAMPLES)
            memory.append(round(server.process.memory_info().rss / 1e6, 1))
        counts = sum((call.result() for call in calls), Counter[str]())
        rate = round(counts.total() / (time.monotonic() - start), 1)
    outcomes = {name: counts[name] for name in ("right", "wrong", "errors", "lost")}
    return LoadReport(counts.total(), **outcomes, requests_per_s=rate, memory_mb=memory)


@app.command()
def main(
    table: Path,
    model: Model,
    callers: Annotated[int, typer.Option(min=1, help="Each waits for a reply, then asks.")] = 64,
    seconds: Annotated[float, typer.Option(min=1)] = 60,
    script: Annotated[Path, typer.Option(exists=True)] = Path("examples/service.py"),
) -> None:
    """Start the example service on loopback, load it, and check every reply."""
    texts = Workload.of(table.name, read_texts(table), None, _MOST_TEXTS).texts
    report = put_under_load(script, model, texts, callers, seconds)
    typer.echo(json.dumps(vars(report)))
    if report.right != report.sent:
        raise typer.Exit(1)


if __name__ == "__main__":
    run(app)
