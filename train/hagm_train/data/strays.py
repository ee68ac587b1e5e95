"""Finding the points that a table has put in the wrong place."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from hagm_sdk.book.cleaning import Report
from hagm_sdk.book.coding import Groups
from hagm_sdk.book.places import Places
from hagm_sdk.book.structure import Addresses, Role
from hagm_sdk.geometry.sphere import Floats, length

_NEIGHBOURS = 6
_FAR_FROM_STREET_M = 1000.0
_FAR_FROM_ALL_M = 30_000.0


def _off_their_street(addresses: Addresses, xyz: Floats) -> NDArray[np.bool_]:
    """Doors far from all those with nearby numbers, on a street whose doors lie close together."""
    # A described row, such as a shop, may name a street that it is only near.
    codes, _ = addresses.coded(lambda shape: (*shape.texts(Role.AREA), shape.street, shape.lanes))
    streets = Groups.by(np.where(addresses.described, -1, codes))
    streets = streets.take(np.flatnonzero(streets.sizes >= 4))
    stray = np.zeros(len(addresses), dtype=bool)
    for rows in streets.take(np.flatnonzero(streets.spans(xyz).max(1) > _FAR_FROM_STREET_M / 2)):
        rows = rows[addresses.numbers[rows].argsort(kind="stable")]
        doors, nearest = xyz[rows], np.full(len(rows), np.inf)
        for step in range(1, _NEIGHBOURS + 1):
            apart = length(doors[step:] - doors[:-step])
            nearest[step:] = np.minimum(nearest[step:], apart)
            nearest[:-step] = np.minimum(nearest[:-step], apart)
        stray[rows] = nearest > max(_FAR_FROM_STREET_M, 20 * float(np.median(nearest)))
    return stray


def _isolated(xyz: Floats) -> NDArray[np.bool_]:
    """Points far from all others, by the table's own measure of far."""
    third_nearest = KDTree(xyz, balanced_tree=False).query(xyz, k=[4], workers=-1)[0][:, -1]
    return third_nearest > max(_FAR_FROM_ALL_M, 20 * float(np.quantile(third_nearest, 0.9)))


def without_strays(places: Places, report: Report) -> Places:
    """Drop the places that only one or two rows vouch for and that fit nowhere."""
    unconfirmed = report.kept.sizes <= 2
    faults = {
        "far from the rest of its street": _off_their_street(places.addresses, places.xyz),
        "far from all other addresses": _isolated(places.xyz),
    }
    kept = np.ones(len(places), dtype=bool)
    for reason, faulty in faults.items():
        rows = np.flatnonzero(kept & faulty & unconfirmed)
        report.drop(reason, report.kept.take(rows).members.tolist())
        kept[rows] = False
    report.kept = report.kept.take(np.flatnonzero(kept))
    return places.take(np.flatnonzero(kept))
