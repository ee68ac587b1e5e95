"""An epoch's batches: fresh draws of the examples, freshly noised."""

import random
from collections.abc import Iterator

import numpy as np
import torch
from scipy.spatial import KDTree

from hagm_sdk.book.places import Places
from hagm_sdk.geometry.cells import Grid, tokens_at
from hagm_sdk.geometry.sphere import Floats, to_latlon
from hagm_sdk.network.tokenizer import Tokenizer
from hagm_sdk.progress import chunks
from hagm_sdk.text.characters import Folding
from hagm_sdk.text.normalize import normalize_batch
from hagm_train.data.examples import crossings, missing_doors
from hagm_train.data.hometown import hometown
from hagm_train.data.made_up import MadeUp
from hagm_train.data.noise import Noise
from hagm_train.data.vocabulary import UNKNOWN_ID
from hagm_train.model.method import Batch
from hagm_train.settings import Recipe

_CROSSING_SHARE = 0.03
_VAGUE_SHARE = 0.03
_MADE_UP_SHARE = 0.08
_VERBATIM_SHARE = 0.15
_JITTERED_LABELS = 4
_CHUNK_BATCHES = 32
"""Rows are noised and sorted by length this many batches at a time, which bounds memory."""


class Batches:
    """The training examples of a table, labelled."""

    def __init__(
        self,
        table: Places,
        recipe: Recipe,
        level: int,
        tokenizer: Tokenizer,
        fold: Folding,
        seed: int,
    ) -> None:
        self.recipe, self.tokenizer, self.fold, self.seed = recipe, tokenizer, fold, seed
        self.noise = Noise(table.addresses, seed, town=hometown(table))
        self.made_up = MadeUp(table.addresses, self.noise)
        most_implied = 2 * len(table) if recipe.implied_share else 0
        implied, crossed = missing_doors(table, most_implied, random.Random(seed)), crossings(table)
        self.addresses = table.addresses + implied.addresses + crossed.addresses
        self.xyz = xyz = np.concatenate([table.xyz, implied.xyz, crossed.xyz])
        # An implied example is never drawn more often than a real one.
        odds = [1.0] * len(table)
        for extra, share in ((implied, recipe.implied_share), (crossed, _CROSSING_SHARE)):
            odds += [min(1, share / (1 - share) * len(table) / max(1, len(extra)))] * len(extra)
        self.odds = np.cumsum(odds) / sum(odds)

        def cells(points: Floats) -> list[str]:
            parts = chunks(range(len(points)), "Labelling")
            return [cell for rows in parts for cell in tokens_at(*to_latlon(points[rows]), level)]

        exact = cells(xyz)
        self.grid = Grid.around(exact, level) if recipe.skip_shared_digits else Grid(level)
        labels = [exact]
        rng = np.random.default_rng(seed)
        for _ in range(_JITTERED_LABELS if recipe.jitter_m else 0):
            moved = cells(xyz + rng.normal(0, recipe.jitter_m, xyz.shape))
            pairs = zip(moved, exact, strict=True)
            labels.append([new if new.startswith(self.grid.shared) else old for new, old in pairs])
        self.codes = np.array([list(map(self.grid.code, tokens)) for tokens in labels])
        centred = xyz - np.median(xyz, axis=0)
        self.offsets = (centred / (centred.std() + 1)).astype(np.float32)

    def keep_to_populated_cells(self) -> list[int]:
        """The sorted codes of the cells that hold an example, which are a classifier's classes.

        From now on, a label that jitter has moved to an empty cell is the nearest of these.
        """
        cells = np.unique(self.codes[0])
        nearest = KDTree(self.grid.centres(cells)).query(self.grid.centres(self.codes))[1]
        self.codes = cells[nearest]
        return cells.tolist()

    def _chunk(self, rows: np.ndarray, rng: np.random.Generator) -> Iterator[Batch]:
        kinds = [self.made_up.like, self.noise.vague, str, self.noise.typed]
        shares = np.cumsum([_MADE_UP_SHARE, _VAGUE_SHARE, _VERBATIM_SHARE])
        kind = np.searchsorted(shares, rng.random(len(rows)))
        addresses = self.addresses
        texts = [
            kinds[k](addresses[row]) for k, row in zip(kind.tolist(), rows.tolist(), strict=True)
        ]
        windows = self.tokenizer.encode(normalize_batch(texts, self.fold))
        codes = self.codes[rng.integers(len(self.codes), size=len(rows)), rows]
        digits = codes[:, None] >> 4 * np.arange(self.grid.steps)[::-1] & 15
        # Lengths are blurred, or a batch would hold one kind of address and nothing else.
        lengths = np.array([len(ids) for ids in windows.ids[: len(rows)]])
        order = np.argsort(lengths * rng.uniform(0.85, 1.15, len(rows)))
        batches = np.array_split(order, -(-len(rows) // self.recipe.batch_rows))
        for index in rng.permutation(len(batches)):
            batch = batches[index]
            ids = windows.padded(batch.tolist())
            if self.recipe.token_dropout:
                ids[(rng.random(ids.shape) < self.recipe.token_dropout) & (ids > 2)] = UNKNOWN_ID
            targets = (
                digits[batch],
                self.xyz[rows[batch]],
                self.offsets[rows[batch]],
                (kind[batch] == 0).astype(np.float32),
            )
            yield Batch(*map(torch.from_numpy, (ids, *targets)))

    def epoch(self, number: int) -> Iterator[Batch]:
        """The batches of an epoch, which depend on the seed and on `number` alone."""
        rng = np.random.default_rng([self.seed, number])
        self.noise.rng.seed(int(rng.integers(1 << 62)))
        count = self.recipe.epoch_rows
        # Evenly spaced draws give every example its due, where independent ones would skip many.
        rows = rng.permutation(
            np.searchsorted(self.odds, (np.arange(count) + rng.random()) / count)
        )
        rows = np.minimum(rows, len(self.odds) - 1)
        for chunk in np.array_split(rows, -(-count // (_CHUNK_BATCHES * self.recipe.batch_rows))):
            yield from self._chunk(chunk, rng)
