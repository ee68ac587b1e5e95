"""From normalized text to padded batches of token ids."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import tokenizers

from hagm_sdk.network.backends.base import TokenIds

_POOLED_ROWS = 128
"""Fewer texts are not worth waking other threads for."""
_SHARED_ROWS = 16
"""Fewer are not worth starting a thread for."""


@dataclass(frozen=True)
class Windows:
    """The token ids of some texts. Window i is the start of text i; any further ones follow."""

    ids: list[list[int]]
    texts: list[int]
    """For each window, the index of its text."""
    pad_id: int

    def padded(self, rows: Sequence[int]) -> TokenIds:
        """Some of the windows as one matrix."""
        windows = [self.ids[row] for row in rows]
        lengths = np.fromiter(map(len, windows), np.intp, len(windows))
        matrix = np.full((len(windows), lengths.max()), self.pad_id, dtype=np.int32)
        filled = np.arange(matrix.shape[1]) < lengths[:, None]
        matrix[filled] = np.fromiter(chain.from_iterable(windows), np.int32)
        return matrix

    def by_length(self, batch_tokens: int, shares: int = 1) -> Iterator[list[int]]:
        """The rows of each batch: windows of like length, `batch_tokens` in all at most.

        Fewer windows than that are still cut into `shares`, so that no thread goes without.
        """
        lengths = list(map(len, self.ids))
        order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
        shares = max(1, min(shares, len(order) // _SHARED_ROWS))
        start, most = 0, math.ceil(len(order) / shares)
        while start < len(order):
            size = min(max(1, batch_tokens // lengths[order[start]]), most)
            yield order[start : start + size]
            start += size


class Tokenizer:
    """A `tokenizer.json`, set up so that no part of a long text is lost.

    With `pooled`, batches go to the library's thread pool, which takes every usable core.
    """

    def __init__(self, path: Path, window: int, pad_id: int, pooled: bool = True) -> None:
        self.pooled = pooled
        self.window = window
        self.pad_id = pad_id
        self.inner = tokenizers.Tokenizer.from_file(str(path))
        self.inner.no_padding()
        self.inner.enable_truncation(window, stride=window // 2 - 2)
        self._start = _start_of_plain(self.inner)
        self._pieces = self.inner.model.tokenize

    def knows(self, word: str) -> bool:
        """Whether a word is one token."""
        return self.inner.token_to_id(word) is not None

    def encode(self, texts: Sequence[str]) -> Windows:
        """Tokenize. A text that is longer than the window gets several that overlap by half."""
        if self.pooled and len(texts) >= _POOLED_ROWS:
            ids = [encoding.ids for encoding in self.inner.encode_batch_fast(texts)]
        else:
            ids = list(map(self._ids, texts))
        owners = list(range(len(ids)))
        for index in [index for index, row in enumerate(ids) if len(row) >= self.window]:
            encoding = self.inner.encode(texts[index])
            ids[index] = encoding.ids
            for overflow in encoding.overflowing:
                ids.append(overflow.ids)
                owners.append(index)
        return Windows(ids, owners, self.pad_id)

    def _ids(self, text: str) -> list[int]:
        if not self._start:
            return self.inner.encode(text).ids
        return self._start + [piece.id for word in text.split() for piece in self._pieces(word)]


def _start_of_plain(tokenizer: tokenizers.Tokenizer) -> list[int] | None:
    """The first token, if all else that a tokenizer does is to spell the words between spaces.

    Its model then gives the ids in half the time, with no offsets to keep.
    """
    spaced = isinstance(tokenizer.pre_tokenizer, tokenizers.pre_tokenizers.WhitespaceSplit)
    if not spaced or tokenizer.normalizer or tokenizer.get_added_tokens_decoder():
        return None
    sample = tokenizer.encode("0")
    return sample.ids[:1] if sample.special_tokens_mask == [1, 0] else None
