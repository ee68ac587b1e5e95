"""The part of a very large table that the network studies."""

import numpy as np

from hagm_sdk.book.coding import Integers
from hagm_sdk.book.places import Places

MOST_STUDIED = 500_000
"""The network need only find the street or the compound, so more rows would teach it little."""


def studied(places: Places, rows: Integers, seed: int) -> Places:
    """Some rows; of too many, a sample in which a short street or lane is still likely to be."""
    if len(rows) > MOST_STUDIED:
        ways = places.addresses.coded(lambda shape: (shape.street, shape.lanes))[0][rows]
        crowds = np.where(places.addresses.described[rows], 1, np.bincount(ways)[ways])
        turns = np.random.default_rng(seed).exponential(size=len(rows)) * np.sqrt(crowds)
        rows = np.sort(rows[turns.argpartition(MOST_STUDIED)[:MOST_STUDIED]])
    return places.take(rows)
