"""Opening a text file in whatever encoding it was saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

import charset_normalizer

from hagm_sdk.errors import TableError

# What Excel and Notepad write in the places we serve. A short file fits too many others by chance.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "gb18030", "cp950", "cp1252"]
_BLOCK = 1 << 22


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """Yield the file as text, past any byte-order mark, with its line ends as they are."""
    encoding = encoding or _detect(path)
    try:
        stream = path.open(encoding=encoding, newline="")
    except LookupError:
        raise TableError(f"Unknown encoding {encoding!r}. Try utf-8, gbk or big5") from None
    with stream:
        try:
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            yield stream
        except UnicodeError as error:
            raise TableError(f"The file is not all {encoding} text. Try --encoding") from error


def count_lines(path: Path) -> int:
    """About how many lines the file has."""
    return sum(block.count(b"\n") for block in _blocks(path))


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from iter(partial(stream.read, _BLOCK), b"")


def _detect(path: Path) -> str:
    matches = charset_normalizer.from_bytes(_evidence(path), cp_isolation=_ENCODINGS)
    if not matches:
        raise TableError("The file is not a table, or its encoding is unusual. Try --encoding")
    # They come likeliest first, but a whole file is valid UTF-8 only if it was saved so.
    return min((match.encoding for match in matches), key="utf_8".__ne__)


def _evidence(path: Path) -> bytes:
    """The whole file or, to bound memory, its first block that is more than plain ASCII."""
    block = next((block for block in _blocks(path) if not block.isascii() or 0 in block), b"")
    if len(block) < _BLOCK:
        return block
    # An even offset after a line feed or a zero byte splits no character in any encoding.
    return block[: next((i for i in range(_BLOCK, 0, -2) if block[i - 1] in b"\n\0"), _BLOCK)]
