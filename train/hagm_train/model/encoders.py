"""The two encoders: a small BERT trained from scratch, and any pretrained BERT-like model."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from hagm_train.model.embedding import PartEmbedding


@dataclass(frozen=True)
class CompactShape:
    """The compact encoder's sizes."""

    tokens: int
    parts: int
    pair_slots: int
    window: int
    width: int = 128
    layers: int = 2
    heads: int = 4
    feed_forward: int = 256
    dropout: float = 0.0
    part_dropout: float = 0.0
    sparse: bool = False
    """Whether a step of training touches only the embeddings that its batch uses."""


class Layer(nn.Module):
    """A pre-norm transformer layer that knows how far apart two tokens are, not where they stand.

    An address thus reads the same after any preamble.
    """

    offsets: Tensor
    REACH = 8

    def __init__(self, shape: CompactShape) -> None:
        super().__init__()
        self.heads, self.head_width = shape.heads, shape.width // shape.heads
        self.attention_norm = nn.LayerNorm(shape.width)
        self.qkv = nn.Linear(shape.width, 3 * shape.width)
        self.merge = nn.Linear(shape.width, shape.width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(shape.width),
            nn.Linear(shape.width, shape.feed_forward),
            nn.ReLU(),
            nn.Linear(shape.feed_forward, shape.width),
        )
        self.dropout = nn.Dropout(shape.dropout)
        # Half of the heads start out looking at a near neighbour, the others at everything.
        self.offset_bias = nn.Parameter(torch.zeros(shape.heads, 2 * self.REACH + 1))
        with torch.no_grad():
            for head in range(shape.heads // 2):
                self.offset_bias[head, self.REACH + (head // 2 + 1) * (-1) ** (head + 1)] = 3
        position = torch.arange(shape.window)
        offsets = (position - position[:, None]).clamp(-self.REACH, self.REACH) + self.REACH
        self.register_buffer("offsets", offsets, persistent=False)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        # Shapes are spelt so that ONNX Runtime can fold them, which it cannot after `unflatten`.
        length = mask.shape[2]
        qkv = self.qkv(self.attention_norm(states))
        qkv = qkv.view(*qkv.shape[:2], 3 * self.heads, self.head_width)
        query, key, value = qkv.transpose(1, 2).split(self.heads, dim=1)
        bias = self.offset_bias[:, self.offsets][:, :length, :length]
        scores = (query * self.head_width**-0.5) @ key.transpose(2, 3) + bias + mask[:, None]
        attended = (scores.softmax(-1) @ value).transpose(1, 2)
        attended = attended.reshape(*attended.shape[:2], -1)
        states = states + self.dropout(self.merge(attended))
        return states + self.dropout(self.feed_forward(states))


class CompactEncoder(nn.Module):
    """A few transformer layers over tokens that are sums of their parts."""

    def __init__(self, shape: CompactShape) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = PartEmbedding(
            shape.tokens, shape.parts, shape.pair_slots, shape.width, shape.part_dropout
        )
        self.embedding.vectors.sparse = shape.sparse
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.layers))
        self.norm = nn.LayerNorm(shape.width)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states = self.embedding(ids)
        for layer in self.layers:
            states = layer(states, mask)
        return self.norm(states)


class PretrainedEncoder(nn.Module):
    """A BERT-like model from `transformers`."""

    def __init__(self, bert: Any) -> None:
        super().__init__()
        self.bert = bert
        self.bert.pooler = None

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        # `transformers` takes a mask of four dimensions as it is, so ours stays safe in FP16.
        return self.bert(input_ids=ids, attention_mask=mask[:, None])[0]
