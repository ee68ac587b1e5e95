"""Files that carry their own checksum, so that each can be replaced alone and in one step."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128

from hagm_sdk.errors import FolderError
from hagm_sdk.folder.atomic import writing_file
from hagm_sdk.folder.checked import is_sound

_SEAL = "checksum"
_SEAL_BYTES = 16
_ALIGNMENT = 64


def checksum(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal_of(fields: dict[str, Any]) -> str:
    """The checksum of some fields, whatever their order and spacing."""
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def write_json(path: Path, version: int, fields: dict[str, Any]) -> None:
    """Write a JSON object, one field to a line, with its format version and its checksum."""
    fields = json.loads(json.dumps({"format_version": version, **fields}))
    lines = (
        f" {json.dumps(name)}: {json.dumps(value, ensure_ascii=False)}"
        for name, value in (fields | {_SEAL: seal_of(fields)}).items()
    )
    with writing_file(path) as scratch:
        scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def read_json(
    path: Path, newest: int, sealed_since: int, advice: str
) -> tuple[int, dict[str, Any]]:
    """The format version and the other fields, unless the file is damaged or too new."""
    try:
        fields = json.loads(path.read_text(encoding="utf-8"))
        too_new = (version := fields["format_version"]) > newest
        seal = fields.pop(_SEAL, None)
    except FileNotFoundError:
        raise FolderError(f"{path.parent} has no {path.name}") from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise FolderError(f"{path} is damaged: {error}. {advice}") from error
    if too_new:
        raise FolderError(
            f"{path.parent} has format {version}, and this release reads up to {newest}. "
            "Upgrade hagm-sdk"
        )
    if (seal or version >= sealed_since) and seal != seal_of(fields):
        raise FolderError(f"{path} is damaged: it does not match its checksum. {advice}")
    return fields.pop("format_version"), fields


def write_arrays(path: Path, arrays: dict[str, NDArray[Any]]) -> None:
    """Write a line of JSON with each flat array's type and place, the arrays, and a checksum."""
    layout, offset = {}, 0
    for name, array in arrays.items():
        layout[name] = array.dtype.str, offset, len(array)
        offset += array.nbytes + -array.nbytes % _ALIGNMENT
    digest = xxh3_128()
    with writing_file(path) as scratch, scratch.open("wb") as file:
        for block in (
            np.frombuffer(json.dumps(layout).encode() + b"\n", np.uint8),
            *arrays.values(),
        ):
            for data in (np.ascontiguousarray(block).data, bytes(-block.nbytes % _ALIGNMENT)):
                digest.update(data)
                file.write(data)
        file.write(digest.digest())


def map_arrays(path: Path, advice: str, writable: bool = False) -> dict[str, NDArray[Any]]:
    """The arrays of a file, in memory that all processes share. No write reaches the file."""
    try:
        with path.open("rb") as file:
            header, status = file.readline(1 << 20), os.fstat(file.fileno())
            file.seek(0)
            # Windows cannot replace a file that is mapped.
            data = (
                np.fromfile(file, np.uint8)
                if os.name == "nt"
                else np.memmap(file, mode="c" if writable else "r")
            )
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", "it is empty")
        raise FolderError(f"{path} cannot be read: {reason}. {advice}") from error
    seal = data[-_SEAL_BYTES:].tobytes()
    if not is_sound(
        status, seal.hex(), lambda: xxh3_128(data[:-_SEAL_BYTES].data).digest() == seal
    ):
        raise FolderError(f"{path} is damaged. {advice}")
    start = len(header) + -len(header) % _ALIGNMENT
    return {
        name: np.frombuffer(data.data, kind, count, start + offset)
        for name, (kind, offset, count) in json.loads(header).items()
    }
