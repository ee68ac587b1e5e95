"""The town of a table that never names it, which people add all the same."""

import numpy as np

from hagm_sdk.book.places import Places
from hagm_sdk.book.structure import Role
from hagm_sdk.book.towns import towns
from hagm_sdk.geometry.sphere import length

_SAMPLE = 2000
_NEARBY = 20


def hometown(table: Places) -> str:
    """In normal form, with its state if it is in the USA; "" if the table needs none."""
    if 2 * table.addresses.each(lambda shape: bool(shape.texts(Role.AREA))).sum() > len(table):
        return ""
    doors = table.xyz[:: len(table) // _SAMPLE + 1]
    nearby = length(towns().centres(slice(None)) - np.median(doors, axis=0)).argsort()[:_NEARBY]
    found = dict(zip(nearby.tolist(), towns().take(nearby.tolist()), strict=True))
    covered = [
        number
        for number, town in found.items()
        if town.people and np.median(length(doors - town.centre)) < town.reach_m / 2
    ]
    by_fit = {
        n: np.median(length(doors - found[n].centre)) / found[n].reach_m ** 0.5 for n in covered
    }
    return towns().names[min(by_fit, key=by_fit.__getitem__)] if by_fit else ""
