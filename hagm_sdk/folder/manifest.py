"""A model folder, and the manifest that describes it."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from hagm_sdk.errors import FolderError
from hagm_sdk.folder.checked import is_sound
from hagm_sdk.folder.files import FOLDING, MANIFEST, TOKENIZER
from hagm_sdk.folder.migrations import manifest_from_2
from hagm_sdk.folder.sealed import checksum, read_json, write_json
from hagm_sdk.geometry.cells import Grid
from hagm_sdk.text.characters import Folding, installed_folding

FORMAT_VERSION = 3
BUILT_IN = Path(__file__).parents[1] / "models"
COPY_AGAIN = "Copy or export the model again"


@dataclass(frozen=True)
class Manifest:
    """Everything about a model that is not a weight."""

    grid: Grid
    window: int
    """The most tokens that the encoder takes in a row."""
    pad_id: int
    beam_width: int
    crs: str | None
    """The system of the model's coordinates; None where the table's was never stated."""
    calibration: dict[str, Any] = field(default_factory=dict)
    address_book: bool = False
    """Whether export wrote one. `hagm-sdk add` can start one later."""
    credit: str = ""
    built: str | None = None
    """When it was exported, in ISO 8601. Format 2 records neither this nor the next two."""
    rows: int | None = None
    """The distinct places of the training table."""
    bounds: list[float] | None = None
    """Their south, west, north and east, in the model's system."""
    cpu_precision: str = "fp32"
    """What the `cpu` back end runs by default: "int8" where export measured no loss by it."""
    checksums: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelFolder:
    """A model on disk. Files are checked against the manifest as they are asked for."""

    path: Path
    manifest: Manifest
    version: int = FORMAT_VERSION
    """The format on disk. `manifest` is always of the current one."""

    @classmethod
    def open(cls, model: str | Path) -> "ModelFolder":
        """Open a folder, or else the built-in model of that name."""
        path = Path(model)
        if not (path / MANIFEST).exists():
            built_in = sorted(found.parent.name for found in BUILT_IN.glob(f"*/{MANIFEST}"))
            if str(model) not in built_in:
                raise FolderError(
                    f"{model} is neither a model folder, which `hagm-sdk export` writes, "
                    f"nor a built-in model ({', '.join(built_in)})"
                )
            path = BUILT_IN / model
        version, fields = read_json(path / MANIFEST, FORMAT_VERSION, 3, COPY_AGAIN)
        try:
            fields = manifest_from_2(fields) if version < 3 else fields
            return cls(path.resolve(), Manifest(Grid(**fields.pop("grid")), **fields), version)
        except (KeyError, TypeError, ValueError) as error:
            raise FolderError(f"{path / MANIFEST} is damaged: {error}. {COPY_AGAIN}") from error

    def has(self, name: str) -> bool:
        """Whether export wrote this file."""
        return name in self.manifest.checksums

    def file(self, name: str) -> Path:
        """The path of a file that is still as export wrote it."""
        path, sha = self.path / name, self.manifest.checksums.get(name, "")
        if not path.is_file() or not is_sound(path.stat(), sha, lambda: checksum(path) == sha):
            raise FolderError(f"{path} is missing or damaged. {COPY_AGAIN}")
        return path

    @cached_property
    def folding(self) -> Folding:
        """How the model's texts are folded."""
        if self.version < 3:
            return guessed_folding(self.file(TOKENIZER))
        return read_folding(self.file(FOLDING))


def read_folding(path: Path) -> Folding:
    """Read what `write_folding` wrote."""
    return Folding(json.loads(path.read_bytes()))


def write_folding(path: Path, folding: Folding) -> None:
    """Write the part of a folding that depends on the machine."""
    text = json.dumps(folding.simplified, ensure_ascii=False, separators=(",", ":"))
    path.write_text(text, encoding="utf-8")


def guessed_folding(tokenizer: Path) -> Folding:
    """For a folder that stored none. A character of a learnt vocabulary was not folded away."""
    text = tokenizer.read_text(encoding="utf-8")
    return installed_folding().sparing(set(text) if '"Unigram"' in text else ())


def write_description(folder: Path, manifest: Manifest, folding: Folding) -> None:
    """Write a model's folding, and its manifest."""
    write_folding(folder / FOLDING, folding)
    checksums = manifest.checksums | {FOLDING: checksum(folder / FOLDING)}
    write_json(folder / MANIFEST, FORMAT_VERSION, asdict(replace(manifest, checksums=checksums)))
