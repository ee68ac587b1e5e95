"""Whether cleaning costs a table any of its places: its own rows, asked of its own address book.

python -m hagm_bench.own_rows TABLE... [--nearest 100000]
"""

import math
from collections import defaultdict
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer

from hagm_bench.command import new_app, run
from hagm_sdk.answering.field import prior_log_odds
from hagm_sdk.book.building import book_of
from hagm_sdk.book.cleaning import Report, clean
from hagm_sdk.book.reader import Reader
from hagm_sdk.book.spelling import folding_for
from hagm_sdk.geometry.sphere import Point, length, to_xyz
from hagm_sdk.tables import Rows, read_places
from hagm_sdk.text.normalize import normalize_batch
from hagm_train.data.strays import without_strays

WITHIN_M = 25.0

app = new_app()


class Outcome(NamedTuple):
    """What came back of a table."""

    report: Report
    asked: int
    """The rows whose text the table has at one place."""
    lost: list[str]


def locate(reader: Reader, text: str) -> Point | None:
    """Where a book puts a normalized text, with no network to help it choose."""
    if not text:
        return None
    if settled := reader.fast_lane.find(text):
        return settled[0].point
    read = reader.read(text)
    if not (best := read.plain()):
        read.widen()
        best = max(read.readings, key=prior_log_odds, default=None)
    return best.spot.point if best else None


def ask_own_rows(rows: Rows) -> Outcome:
    """Clean a table as training does, and look each of its rows up."""
    fold = folding_for(rows.texts, to_xyz(rows.lat, rows.lon))
    places, report = clean(rows, fold)
    reader = Reader(book_of(without_strays(places, report)))
    xyz, by_text = to_xyz(rows.lat, rows.lon), defaultdict(list)
    for row, text in enumerate(normalize_batch(rows.texts, fold)):
        by_text[text].append(row)
    asked = 0
    lost: list[str] = []
    for text, same in by_text.items():
        if len(same) == 1 or length(np.ptp(xyz[same], axis=0)) <= WITHIN_M:
            asked, point = asked + len(same), locate(reader, text)
            lost += (
                rows.texts[row]
                for row in same
                if point is None or math.dist(point, xyz[row]) > WITHIN_M
            )
    return Outcome(report, asked, lost)


def _region(rows: Rows, count: int) -> Rows:
    """The rows nearest to the table's middle row."""
    xyz = to_xyz(rows.lat, rows.lon)
    distances = length(xyz - xyz[len(xyz) // 2])
    return rows.where(distances <= np.partition(distances, count)[count])


@app.command()
def measure(
    tables: list[Path],
    nearest: Annotated[int, typer.Option(help="Cut a larger table to a region this big.")] = 0,
    examples: Annotated[int, typer.Option(help="How many lost rows to print.")] = 0,
) -> None:
    """Print, for each table, the share of its rows that come back within 25 m."""
    for table in tables:
        rows = read_places(table)
        rows = _region(rows, nearest) if 0 < nearest < len(rows.texts) else rows
        report, asked, lost = ask_own_rows(rows)
        typer.echo(f"{table}: {1 - len(lost) / asked:.2%} of {asked:,} rows come back. {report}")
        for text in lost[:: len(lost) // examples + 1] if examples else ():
            typer.echo(f"    {text}")


if __name__ == "__main__":
    run(app)
