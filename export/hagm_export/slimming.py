"""The model that is exported: the trained one, less what its answers do not need."""

import copy
import logging
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from hagm_export.samples import draw_sample
from hagm_sdk.errors import BackendError
from hagm_sdk.geometry.cells import COARSE_LEVELS, Grid
from hagm_sdk.geometry.metrics import summarize
from hagm_sdk.geometry.sphere import length
from hagm_sdk.text.normalize import normalize_batch
from hagm_train import Run
from hagm_train.data.noise import Noise
from hagm_train.data.parts import pair_slot
from hagm_train.model.embedding import PartEmbedding
from hagm_train.model.encoders import CompactEncoder
from hagm_train.model.hagm import HAGM

log = logging.getLogger(__name__)

_COARSE_BEAMS = 12
"""Coarse cells are larger, so fewer of them cover as much ground."""
_FEWEST_STEPS = 3
_FEWEST_JUDGED, _MOST_JUDGED = 300, 1000
_RETYPED = 2
"""Each is judged as it stands, and this many times as it might be typed."""
_CHANCE_AUC = 0.001
"""About 1% of the error."""
_ROUNDING = 0.01
_EMBEDDING = "encoder.embedding"


class SummedEmbedding(nn.Module):
    """`PartEmbedding` in FP16, with each token's own parts added up beforehand."""

    def __init__(self, trained: PartEmbedding) -> None:
        super().__init__()
        vectors, (filed, parts) = trained.vectors.weight.detach(), trained.pairs.T
        own = nn.functional.embedding_bag(trained.own, vectors, mode="sum")
        used, rows = torch.cat([parts.new_zeros(1), parts]).unique(return_inverse=True)
        self.no_part = len(own)
        self.vectors = nn.Buffer(torch.cat([own, vectors[used]]).half())
        self.houses, self.filed = nn.Buffer(trained.houses), nn.Buffer(filed.contiguous())
        self.rows = nn.Buffer((self.no_part + rows[1:]).int())

    def forward(self, ids: Tensor) -> Tensor:
        ids = ids.int()[:, :, None]
        previous = torch.cat([ids[:, :1], ids[:, :-1]], 1)
        house = self.houses[ids].amax(1, keepdim=True)
        company = torch.where(torch.tensor([True, False]), previous, house)
        slots = pair_slot(company.long(), ids.long(), len(self.filed))
        pairs = torch.where(self.filed[slots] == company, self.rows[slots], self.no_part)
        return self.vectors[torch.cat([ids, pairs], 2)].float().sum(2)


def on_grid(run: Run, grid: Grid, beam_width: int) -> Run:
    """A run whose search stops where `grid` does. It shares the weights of the original."""
    model = _copy(run.model)
    model.grid, model.digit_mask = grid, model.digit_mask[: grid.steps]
    description = replace(run.description, grid=vars(grid), beam_width=beam_width)
    return replace(run, method=model, description=description)


def slimmed(run: Run) -> Run:
    """The run to export."""
    run = _with_summed_embedding(run)
    grid, width = run.model.grid, run.description.beam_width
    if width == 1 or grid.level not in COARSE_LEVELS or grid.steps < _FEWEST_STEPS:
        return run
    coarse = on_grid(run, replace(grid, coarse=True), min(width, _COARSE_BEAMS))
    if not is_as_accurate(coarse, run):
        return run
    log.info("The search leaves out a cell's last digit, which brings held-out rows no closer")
    return coarse


def is_as_accurate(lighter: Run, run: Run) -> bool:
    """Whether the held-out rows are enough to show that a lighter model loses nothing."""
    places = run.places.take(np.flatnonzero(run.held_out)[:_MOST_JUDGED])
    if len(places) < _FEWEST_JUDGED:
        return False
    typed = map(Noise(places.addresses, seed=0).typed, [*places.addresses] * _RETYPED)
    texts = [*places.texts, *normalize_batch(list(typed), run.folding)]
    xyz = np.tile(places.xyz, (1 + _RETYPED, 1))
    found, expected = (
        summarize(length(each.network().guess(texts).points - xyz)).auc for each in (lighter, run)
    )
    return found >= expected - _CHANCE_AUC


def is_compact(run: Run) -> bool:
    """Whether a run's encoder was trained from scratch."""
    return isinstance(run.model.encoder, CompactEncoder)


@torch.no_grad()
def _with_summed_embedding(run: Run) -> Run:
    if not is_compact(run):
        return run
    model = _copy(run.model)
    trained = model.get_submodule(_EMBEDDING)
    assert isinstance(trained, PartEmbedding)
    model.set_submodule(_EMBEDDING, summed := SummedEmbedding(trained))
    for ids in map(torch.from_numpy, draw_sample(run, 64, seed=2).batches):
        if not summed(ids).allclose(trained(ids), _ROUNDING, _ROUNDING):
            raise BackendError("no model was written, as its embeddings change in FP16")
    return replace(run, method=model)


def _copy(model: HAGM) -> HAGM:
    # What `deepcopy` finds in its memo, it uses in place of a copy.
    return copy.deepcopy(model, {id(weight): weight for weight in model.parameters()})
