"""Reading Parquet. Columns stay Arrow arrays, so that their types pass through unchanged."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from hagm_sdk.errors import TableError
from hagm_sdk.tables.table import Chunk, Table, chunk_rows


def read_parquet(stream: BinaryIO) -> Table:
    """Open a Parquet file. Its rows are numbered from 1."""
    with _reading():
        file = pq.ParquetFile(stream)
    return Table(file.schema_arrow.names, _chunks(file), file.metadata.num_rows)


def _chunks(file: pq.ParquetFile) -> Iterator[Chunk]:
    done = 0
    with _reading():
        for batch in file.iter_batches(chunk_rows(len(file.schema_arrow))):
            yield Chunk(batch.columns, range(done + 1, done + 1 + len(batch)))
            done += len(batch)
    if not done:
        yield Chunk([pa.array([], field.type) for field in file.schema_arrow], ())


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise TableError(f"The file cannot be read as Parquet: {reason}") from error
