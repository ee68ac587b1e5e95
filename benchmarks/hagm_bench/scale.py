"""Time and memory on synthetic countries of growing size: python -m hagm_bench.scale --help"""

import math
import os
import random
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Annotated

import typer

from hagm_bench.command import new_app, run
from hagm_bench.interfaces.processes import PROGRAM, failure
from hagm_sdk.synthetic import Row, synthetic_town, write_rows

_CHARACTERS = "青白金银翠紫丹碧禾鹭桂杏柳溪岚泉松竹梅兰荷枫榕桐霞虹星月鹤雁鹿麟"
_STREETS = 48
_TOWNS_IN_A_ROW = 40
_APART_DEGREES = 0.15

app = new_app()


def synthetic_country() -> Iterator[Row]:
    """The door plates of ever more made-up towns. Half of a town's street names are its own."""
    rng, names = random.Random(0), set[str]()
    for number in count():
        row, column = divmod(number, _TOWNS_IN_A_ROW)
        while (name := "".join(rng.choices(_CHARACTERS, k=3))) in names:
            pass
        names.add(name)
        corner = -30 + row * _APART_DEGREES, 120 + column * _APART_DEGREES
        for address, lat, lon in synthetic_town(_STREETS, "zh", *corner, seed=number):
            address = address.replace("云梦", name).replace("街", name[1:] + "街")
            yield Row(address, lat, lon)


def _cost(*arguments: str | Path) -> tuple[float, float]:
    """The processor seconds and the peak megabytes of a command."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([PROGRAM, *arguments], stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            log.seek(0)
            raise failure(log.read())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def _measure(rows: int, epochs: int, scratch: Path) -> list[float]:
    table, trained, model = scratch / "table.csv", scratch / "run", scratch / "model"
    write_rows(islice(synthetic_country(), rows), table)
    training = _cost("train", table, "--out", trained, "--epochs", str(epochs))
    export = _cost("export", trained, "--out", model)
    return [*training, *export, math.fsum(file.stat().st_size for file in model.iterdir()) / 1e6]


@app.command()
def main(
    rows: Annotated[list[int], typer.Argument(min=100, help="The size of each table.")],
    epochs: Annotated[int, typer.Option(min=1, help="Of each training.")] = 1,
) -> None:
    """Train and export on each size, and print a Markdown table. It needs Linux."""
    typer.echo("| Rows | Train, CPU s | Train, MB | Export, CPU s | Export, MB | Folder, MB |")
    typer.echo("|--:" * 6 + "|")
    for size in rows:
        with tempfile.TemporaryDirectory() as scratch:
            figures = size, *_measure(size, epochs, Path(scratch))
        typer.echo(f"| {' | '.join(map('{:,.0f}'.format, figures))} |")


if __name__ == "__main__":
    run(app)
