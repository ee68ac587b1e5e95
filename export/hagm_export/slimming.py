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
from hagm_train import Run
from hagm_train.data.parts import pair_slot
from hagm_train.model.embedding import PartEmbedding
from hagm_train.model.hagm import HAGM

log = logging.getLogger(__name__)

_COARSE_BEAMS = 12
"""Coarse cells are larger, so fewer of them cover as much ground."""
_FEWEST_STEPS = 3
_JUDGED_ROWS = range(100, 1001)
"""How many held-out rows it takes to judge a coarse grid, at least and at most."""
_CHANCE_AUC = 0.001
"""About 1% of the error."""
_ROUNDING = 0.01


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
    rows = np.flatnonzero(run.held_out)[: _JUDGED_ROWS[-1]].tolist()
    if width == 1 or grid.level not in COARSE_LEVELS or grid.steps < _FEWEST_STEPS:
        return run
    if len(rows) not in _JUDGED_ROWS:
        return run
    coarse = on_grid(run, replace(grid, coarse=True), min(width, _COARSE_BEAMS))
    places = run.places.take(rows)
    fine_auc, coarse_auc = (
        summarize(length(each.network().guess(places.texts).points - places.xyz)).auc
        for each in (run, coarse)
    )
    if coarse_auc < fine_auc - _CHANCE_AUC:
        return run
    log.info("The search leaves out a cell's last digit, which brings held-out rows no closer")
    return coarse


@torch.no_grad()
def _with_summed_embedding(run: Run) -> Run:
    trained = getattr(run.model.encoder, "embedding", None)
    if not isinstance(trained, PartEmbedding):
        return run
    model = _copy(run.model)
    model.encoder.embedding = summed = SummedEmbedding(trained)
    for ids in map(torch.from_numpy, draw_sample(run, 64, seed=2).batches):
        if not summed(ids).allclose(trained(ids), _ROUNDING, _ROUNDING):
            raise BackendError("no model was written, as its embeddings change in FP16")
    return replace(run, method=model)


def _copy(model: HAGM) -> HAGM:
    # What `deepcopy` finds in its memo, it uses in place of a copy.
    return copy.deepcopy(model, {id(weight): weight for weight in model.parameters()})
