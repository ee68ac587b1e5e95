"""Texts to calibrate on, made from a run's table, with the places that they name."""

import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hagm_sdk.book.coding import Groups
from hagm_sdk.book.places import Places
from hagm_sdk.book.structure import Address
from hagm_sdk.geometry.sphere import Floats
from hagm_sdk.text.characters import Folding
from hagm_sdk.text.normalize import normalize_batch
from hagm_train.data.examples import crossings
from hagm_train.data.hometown import hometown
from hagm_train.data.made_up import MadeUp
from hagm_train.data.noise import Noise

_ROUNDS = 5
"""Each held-out row is retyped this many times, as are as many rows of the book."""


class Questions(NamedTuple):
    """Normalized texts. The point of one that names no place is NaN."""

    texts: list[str]
    xyz: Floats
    plain: int
    """The first few are the held-out rows as they stand."""
    held_out: int
    """These and some more are of held-out rows, and so tell how far off a new address is."""


def ask(known: Places, held_out: Places, fold: Folding, free_text: bool) -> Questions:
    """Held-out rows, listed rows, vague texts, crossings and made-up texts."""
    noise, rng = Noise(known.addresses, seed=0, boldness=1, town=hometown(known)), random.Random(0)
    made_up, count = MadeUp(known.addresses, noise), min(len(held_out), 900) * _ROUNDS

    def some(places: Places, share: float) -> Places:
        return places.take(rng.choices(range(len(places)), k=int(share * count)) if places else [])

    # Half of the listed rows are drawn street by street, as typed lists favour no large one.
    streets = known.take(Groups.by(known.addresses.coded(lambda shape: shape.street)[0]).lasts)
    groups: list[tuple[Places, Callable[[Address], str]]] = [
        (held_out, str),
        (some(held_out, 1), noise.typed),
        (some(held_out, 0.15), noise.vague),
        (some(known, 0.3 if free_text else 0.8), noise.typed),
        (some(streets, 0 if free_text else 0.4), noise.typed),
        (some(crossings(known), 0.03 if free_text else 0.15), noise.typed),
        (some(known, 0.15 if free_text else 0.5), made_up.like),
    ]
    texts = [retype(address) for places, retype in groups for address in places.addresses]
    xyz = np.concatenate([places.xyz for places, _ in groups])
    xyz[len(xyz) - len(groups[-1][0]) :] = np.nan
    texts = [text or "?" for text in normalize_batch(texts, fold)]
    return Questions(texts, xyz, len(held_out), sum(len(places) for places, _ in groups[:3]))
