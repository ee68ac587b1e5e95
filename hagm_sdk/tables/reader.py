"""The one way into a table. The format is told from the content, as file names often mislead."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hagm_sdk.errors import TableError
from hagm_sdk.tables.columns import Columns
from hagm_sdk.tables.delimited import read_delimited
from hagm_sdk.tables.json_lines import read_json_lines
from hagm_sdk.tables.table import STANDARD_STREAM, Table
from hagm_sdk.tables.text_file import count_lines, open_text

_PARQUET, _ZIP, _OLD_EXCEL, _GZIP = b"PAR1", b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b"


@contextmanager
def open_table(path: str | Path, columns: Columns) -> Iterator[Table]:
    """Yield the table in a file, or on standard input if `path` is "-"."""
    with ExitStack() as stack:
        try:
            table = _open(stack.enter_context(_on_disk(Path(path))), columns, stack)
        except OSError as error:
            raise TableError(f"Cannot read {path}: {error.strerror}") from error
        yield table


def _open(path: Path, columns: Columns, stack: ExitStack) -> Table:
    binary = stack.enter_context(path.open("rb"))
    magic = binary.peek()[:4]
    if magic == _PARQUET:
        from hagm_sdk.tables.parquet import read_parquet

        return read_parquet(binary)
    if magic in (_ZIP, _OLD_EXCEL):
        from hagm_sdk.tables.excel import read_excel

        return read_excel(binary, columns)
    if magic.startswith(_GZIP):
        raise TableError("The file is compressed. Unpack it, or pipe it in through gunzip -c")
    text = stack.enter_context(open_text(path, columns.encoding))
    start = text.tell()
    opening = "".join(text.read(1000).split())
    text.seek(start)
    if opening.startswith(('{"', "[{")) or path.suffix.lower() in (".jsonl", ".ndjson"):
        return read_json_lines(text, count_lines(path))
    return read_delimited(text, columns, count_lines(path))


@contextmanager
def _on_disk(path: Path) -> Iterator[Path]:
    """A pipe is copied to a scratch file, because a table is read more than once."""
    if path != STANDARD_STREAM and path.is_file():
        yield path
        return
    with ExitStack() as stack:
        pipe = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(path.open("rb"))
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "table")
        with copy.open("wb") as stream:
            shutil.copyfileobj(pipe, stream)
        yield copy
