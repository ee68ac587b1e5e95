"""From a table to a run folder."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file

from hagm_sdk.book.places import Places
from hagm_sdk.folder.files import TOKENIZER
from hagm_sdk.folder.sealed import checksum
from hagm_sdk.geometry.metrics import summarize
from hagm_sdk.geometry.sphere import length
from hagm_sdk.network.search import Network
from hagm_sdk.network.tokenizer import Tokenizer
from hagm_sdk.progress import long_job
from hagm_sdk.tables import Columns
from hagm_sdk.text.characters import Folding
from hagm_sdk.text.normalize import normalize_batch
from hagm_train.data import vocabulary
from hagm_train.data.batches import Batches
from hagm_train.data.noise import Noise
from hagm_train.data.parts import learn_parts
from hagm_train.loop.fit import Fit, Scores
from hagm_train.loop.preparing import Prepared, prepare
from hagm_train.loop.workspace import workspace
from hagm_train.model.eager import EagerBackend
from hagm_train.model.encoders import CompactEncoder, CompactShape
from hagm_train.run import FILES, WEIGHTS, Description, Run
from hagm_train.settings import Recipe, Settings, recipe_for

_COMPACT_WINDOW = 48


def _start_encoder(
    settings: Settings, recipe: Recipe, table: Places, folder: Path
) -> tuple[dict[str, Any], dict[str, torch.Tensor], Tokenizer]:
    """The encoder's configuration and first weights, and its tokenizer, which is saved."""
    path = folder / TOKENIZER
    if settings.pretrained:
        from hagm_train.model.pretrained import (  # `transformers` is slow to load.
            WINDOW,
            load_pretrained,
        )

        bert, tokenizer, pad_id = load_pretrained(settings.pretrained)
        tokenizer.save(str(path), pretty=False)
        config = bert.config.to_dict() | {"_name_or_path": ""}
        weights = {
            f"bert.{k}": v for k, v in bert.state_dict().items() if not k.startswith("pooler.")
        }
        return (
            config,
            weights,
            Tokenizer(path, min(WINDOW, bert.config.max_position_embeddings - 2), pad_id),
        )
    tokenizer = vocabulary.learn_tokenizer(table, recipe.min_piece_count)
    tokenizer.save(str(path), pretty=False)
    parts = learn_parts(tokenizer, table.texts, recipe.min_pair_count)
    sizes = len(parts.own), len(parts.names), len(parts.pairs)
    encoder = CompactEncoder(shape := CompactShape(*sizes, _COMPACT_WINDOW, **recipe.encoder))
    encoder.embedding.start_from(parts)
    return asdict(shape), encoder.state_dict(), Tokenizer(path, shape.window, vocabulary.PAD_ID)


def _validator(
    network: Network, held_out: Places, noise: Noise, fold: Folding
) -> Callable[[], Scores]:
    """Scores the model on the held-out places, as the table has them and as they might be typed."""
    texts = normalize_batch([*held_out.texts, *map(noise.typed, held_out.addresses)], fold)
    truth = np.tile(held_out.xyz, (2, 1))

    def validate() -> Scores:
        scores = summarize(length(network.guess(texts).points - truth))
        return {"auc": scores.auc, "median_m": scores.median_m, "mean_m": scores.mean_m}

    return validate


def _train_in(folder: Path, table: Prepared, settings: Settings, progress: bool) -> None:
    learnt, held_out, fold, crs, cleaning, digest = table
    recipe = recipe_for(settings, len(learnt), learnt.addresses.described.mean())

    torch.manual_seed(settings.seed)
    config, weights, tokenizer = _start_encoder(settings, recipe, learnt, folder)
    batches = Batches(learnt, recipe, settings.level, tokenizer, fold, settings.seed)
    description = Description(
        grid=asdict(batches.grid),
        encoder=config,
        decoder=asdict(recipe.decoder),
        window=tokenizer.window,
        pad_id=tokenizer.pad_id,
        beam_width=recipe.beam_width,
        crs=crs,
        settings=asdict(settings),
        table_digest=digest,
        cleaning=cleaning,
        history=[],
        cells=[] if settings.method == "hagm" else batches.keep_to_populated_cells(),
    )
    description.write(folder)
    model = description.new_model()
    model.encoder.load_state_dict(weights)
    fit = Fit(model, batches, folder)
    network = Network(tokenizer, EagerBackend(model), model.grid, recipe.beam_width)
    noise = Noise(learnt.addresses, settings.seed)
    fit.run(_validator(network, held_out, noise, fold), progress)

    save_file(fit.best, folder / WEIGHTS)
    checksums = {name: checksum(folder / name) for name in FILES}
    replace(description, history=fit.history, checksums=checksums).write(folder)


def train(
    table: str | Path,
    out: str | Path,
    settings: Settings = Settings(),
    *,
    columns: Columns = Columns(),
    crs: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Train on a table of addresses and coordinates, and write the run folder `out`.

    Until it is finished, the work lies in `OUT.partial`, where `resume` finds it.
    """
    with long_job(progress):
        with workspace(Path(out), resume, overwrite) as folder:
            prepared = prepare(Path(table), columns, crs, settings, folder)
            _train_in(folder, prepared, settings, progress)
        return Run.open(out)
