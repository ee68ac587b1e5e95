"""The compact encoder's input: each token as the sum of its parts."""

import math

import torch
from torch import Tensor, nn

from hagm_train.data.parts import OWN_PARTS, Parts, pair_slot


class PartEmbedding(nn.Module):
    """Holds the tables of `Parts`, and an embedding for each part."""

    own: Tensor
    houses: Tensor
    pairs: Tensor

    def __init__(
        self, tokens: int, parts: int, pair_slots: int, width: int, dropout: float
    ) -> None:
        super().__init__()
        self.dropout = dropout
        self.vectors = nn.Embedding(parts, width, padding_idx=0)
        for name, shape in {
            "own": (tokens, OWN_PARTS),
            "houses": (tokens,),
            "pairs": (pair_slots, 2),
        }.items():
            self.register_buffer(name, torch.zeros(shape, dtype=torch.int32))

    @torch.no_grad()
    def start_from(self, parts: Parts) -> None:
        """Take a vocabulary's parts. Numbers that are close start with close embeddings."""
        for name in ("own", "houses", "pairs"):
            getattr(self, name).copy_(torch.from_numpy(getattr(parts, name)))
        weight = self.vectors.weight
        weight[1:].normal_(std=0.05)  # Small, or a rare part would stay mostly noise.
        wavelengths = torch.logspace(math.log10(6), math.log10(600), weight.shape[1] // 4)
        for row, name in enumerate(parts.names):
            if " tens " in name:
                phase = 2 * math.pi * int(name.split()[-1]) / wavelengths
                weight[row, : 2 * len(phase)] = torch.cat([phase.sin(), phase.cos()])

    def _pair_part(self, company: Tensor, ids: Tensor) -> Tensor:
        slot = pair_slot(company.long(), ids.long(), len(self.pairs))
        filed, part = self.pairs[slot].split(1, -1)
        return part * (filed == company[:, :, None])

    def forward(self, ids: Tensor) -> Tensor:
        previous = torch.cat([ids[:, :1], ids[:, :-1]], 1)
        house = self.houses[ids].amax(1, keepdim=True)
        parts = torch.cat(
            [self.own[ids], self._pair_part(previous, ids), self._pair_part(house, ids)], 2
        )
        if not self.training:
            return self.vectors(parts).sum(2)
        # The same sum, by an operator that trains faster but has no plain form in ONNX.
        parts = parts * (torch.rand(parts.shape, device=ids.device) >= self.dropout)
        bags, vectors = parts.flatten(0, 1), self.vectors.weight
        if self.vectors.sparse:  # [CLS] has empty places, so part 0 stays the first.
            used, bags = bags.unique(return_inverse=True)
            vectors = self.vectors(used)
        sums = nn.functional.embedding_bag(bags, vectors, mode="sum", padding_idx=0)
        return sums.unflatten(0, ids.shape)
