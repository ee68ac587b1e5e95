"""Texts from a run's own table, to calibrate and to check graphs on."""

from dataclasses import dataclass

import numpy as np

from hagm_sdk.geometry.sphere import Floats
from hagm_sdk.network.backends.base import TokenIds
from hagm_sdk.text.normalize import normalize_batch
from hagm_train import Run
from hagm_train.data.noise import Noise

_BATCH_TOKENS = 512


@dataclass(frozen=True)
class Sample:
    """Padded batches of token ids, and the true point of each row."""

    batches: list[TokenIds]
    xyz: Floats


def draw_sample(run: Run, rows: int, seed: int) -> Sample:
    """Places at random: half as the table has them, and half as they might be typed."""
    addresses = run.places.addresses
    chosen = np.random.default_rng(seed).integers(len(addresses), size=rows)
    places = run.places.take(chosen.tolist())
    typed = map(Noise(places.addresses, seed).typed, list(places.addresses)[::2])
    texts = list(places.texts)
    texts[::2] = normalize_batch(list(typed), run.folding)
    windows = run.tokenizer.encode(texts)
    groups = list(windows.by_length(_BATCH_TOKENS))
    owners = np.array(windows.texts)[np.concatenate(groups)]
    return Sample([windows.padded(group) for group in groups], places.xyz[owners])
