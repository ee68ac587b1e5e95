"""Geocoding a table from file to file, a chunk at a time."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from hagm_sdk.crs import WGS84, is_projected, stated
from hagm_sdk.errors import ConfigError
from hagm_sdk.folder.atomic import writing_file
from hagm_sdk.geocoder import Geocoder
from hagm_sdk.jobs.sharing import answered
from hagm_sdk.tables.addresses import announce, find_addresses
from hagm_sdk.tables.columns import Columns
from hagm_sdk.tables.reader import open_table
from hagm_sdk.tables.table import STANDARD_STREAM, Chunk
from hagm_sdk.tables.writers import output_format, write_table

_ANSWER = "status", "radius_m", "source", "matched", "error"
"""What follows the two coordinates."""
_PREFIX = "geocoded_"


class _Bar(tqdm):
    monitor_interval = 0  # Its thread would keep the workers from being forked.


@dataclass
class JobReport:
    """What a job wrote."""

    added: list[str]
    """The names of the columns that follow the user's own."""
    counts: Counter[str] = field(default_factory=Counter)
    """The number of rows with each status."""
    malformed: list[int] = field(default_factory=list)
    """The lines of the input that do not fit its header."""
    sources: Counter[str] = field(default_factory=Counter)
    """The number of answers from each source."""
    reasons: Counter[str] = field(default_factory=Counter)
    """The number of rows that are not found for each reason."""

    @property
    def error_column(self) -> str:
        """The name of the column that says what is wrong with a malformed row."""
        return self.added[2 + _ANSWER.index("error")]


def geocode_table(
    geocoder: Geocoder,
    source: str | Path,
    target: str | Path,
    columns: Columns | None = None,
    *,
    format: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
    workers: int | None = 1,
) -> JobReport:
    """Copy the table `source` to `target`, each row followed by its answer.

    "-" stands for standard input or output. The format follows from the extension of `target`,
    which appears only once it is whole. `progress` shows a bar if standard error is a terminal.
    More `workers` than 1 are processes of their own, and None starts as many as will pay.
    """
    source, target, columns = Path(source), Path(target), columns or Columns()
    format = output_format(target, format)
    _check_target(source, target, overwrite)
    if columns.bbox:
        raise ConfigError("A job writes every row of its input, so it takes no bbox")
    if workers is not None and workers < 1:
        raise ConfigError(f"workers must be 1 or more, not {workers}")
    crs = geocoder.crs
    if format == "geojson":  # Its standard allows no other system.
        stated(crs)
        crs = WGS84

    with open_table(source, columns) as table:
        addresses = find_addresses(table, columns)
        announce(source, table, addresses)
        kept = geocoder.geocode_batch([]).kept
        report = JobReport(_added_names(table.names, is_projected(crs), kept))
        hidden = None if progress else True
        bar = _Bar(total=table.size or None, unit=" rows", leave=False, disable=hidden)
        chunks = answered(geocoder, table, addresses, crs, workers)

        def extended() -> Iterator[Chunk]:
            for chunk, answers in chunks:
                yield Chunk([*chunk.columns, *_with_faults(chunk, answers, report)], chunk.lines)
                bar.update(len(chunk.lines))

        with bar, _open_target(target) as stream, closing(chunks):
            output = replace(table, names=table.names + report.added, chunks=extended())
            point = report.added[0], report.added[1]
            write_table(stream, output, format, point, bom=target != STANDARD_STREAM)
    return report


def _added_names(taken: Sequence[str], projected: bool, kept: Iterable[str]) -> list[str]:
    """If the user has any of the answer's names, all get a prefix, so that no pair is mixed up.

    A clash with the reason or a kept column renames only that one. What the coordinates are called
    must not depend on a model's kept columns, nor on a user's own column of reasons.
    """
    used, prefix = {name.strip().casefold() for name in taken}, ""
    answer = [*(("northing", "easting") if projected else ("lat", "lon")), *_ANSWER]
    while used.intersection(prefix + name for name in answer):
        prefix += _PREFIX
    names = [prefix + name for name in answer]
    for name in (f"{prefix}reason", *(f"{prefix}matched_{column}" for column in kept)):
        while name.strip().casefold() in used:
            name = _PREFIX + name
        used.add(name.strip().casefold())
        names.append(name)
    return names


def _with_faults(chunk: Chunk, answers: list[pa.Array], report: JobReport) -> list[pa.Array]:
    """The columns of `_added_names` for one chunk, whose rows it also counts in `report`."""
    lat, lon, status, radius, source, matched, reason, *kept = answers
    error = pa.nulls(len(chunk.lines), pa.string())
    if chunk.faults:
        why = {row: f"line {chunk.lines[row]}: {fault}" for row, fault in chunk.faults.items()}
        error = pa.array(map(why.get, range(len(chunk.lines))), pa.string())
        status = pc.if_else(error.is_valid(), "malformed", status)
        report.malformed += (chunk.lines[row] for row in why)
    report.counts += _counted(status)
    report.sources += _counted(source)
    report.reasons += _counted(reason)
    return [lat, lon, status, radius, source, matched, error, reason, *kept]


def _counted(labels: pa.Array) -> Counter[str]:
    counts = labels.drop_null().value_counts().to_pylist()
    return Counter({count["values"]: count["counts"] for count in counts})


def _check_target(source: Path, target: Path, overwrite: bool) -> None:
    if target == STANDARD_STREAM or not target.exists():
        return
    if not target.is_file():
        raise ConfigError(f"{target} is not a regular file. For standard output, use --output -")
    if source.exists() and target.samefile(source):
        raise ConfigError(f"{target} is the input. Choose another name for the output")
    if not overwrite:
        raise ConfigError(f"{target} already exists. Choose another name, or pass --overwrite")


@contextmanager
def _open_target(target: Path) -> Iterator[BinaryIO]:
    if target == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        with writing_file(target.resolve()) as scratch, scratch.open("wb") as stream:
            yield stream
    except OSError as error:
        raise ConfigError(f"Cannot write {target}: {error.strerror or error}") from error
