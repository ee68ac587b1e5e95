"""Assembling a model folder."""

import shutil
from pathlib import Path

from hagm_export.graphs import write_graphs
from hagm_sdk.folders import check_vacant, writing_folder
from hagm_sdk.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    TOKENIZER,
    Manifest,
    ModelFolder,
    checksum,
    write_versioned,
)
from hagm_train import Run


def export(
    run: str | Path,
    out: str | Path,
    *,
    int8: bool = False,
    address_book: bool = True,
    overwrite: bool = False,
) -> ModelFolder:
    """Write the model folder `out` from a run folder, unless its graphs disagree with PyTorch."""
    out = Path(out)
    check_vacant(out, MANIFEST, overwrite)
    trained = Run.open(run)
    description = trained.description
    with writing_folder(out) as folder:
        write_graphs(trained, folder, int8)
        shutil.copyfile(trained.path / TOKENIZER, folder / TOKENIZER)
        manifest = Manifest(
            grid=trained.model.grid,
            window=description.window,
            pad_id=description.pad_id,
            beam_width=description.beam_width,
            crs=description.crs,
            checksums={path.name: checksum(path) for path in sorted(folder.iterdir())},
        )
        write_versioned(folder / MANIFEST, FORMAT_VERSION, manifest)
    return ModelFolder.open(out)
