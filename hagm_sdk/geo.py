"""Distances and centres on the sphere. Latitude always comes before longitude."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

EARTH_RADIUS_M = 6_371_008.8


def to_xyz(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Earth-centred metres, shaped (..., 3), where plain vector arithmetic knows no date line."""
    phi, lam = np.radians(lat), np.radians(lon)
    ring = np.cos(phi)
    return EARTH_RADIUS_M * np.stack([ring * np.cos(lam), ring * np.sin(lam), np.sin(phi)], axis=-1)


def to_latlon(xyz: Floats) -> tuple[Floats, Floats]:
    """The surface points straight above or below `xyz`."""
    x, y, z = xyz[..., 0], xyz[..., 1], xyz[..., 2]
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def length(vectors: Floats) -> Floats:
    """The length of each vector along the last axis."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def distance_m(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Floats:
    """Great-circle distance in metres."""
    chord = length(to_xyz(lat1, lon1) - to_xyz(lat2, lon2))
    return 2 * EARTH_RADIUS_M * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS_M), 1))


def geometric_median(xyz: Floats, weights: Floats, soften_m: float = 5.0) -> Floats:
    """The centre of weighted points (..., n, 3) that far outliers cannot drag away.

    It starts from the most central point, so two far groups give one of them and never the
    empty ground between. Points within about `soften_m` of each other are simply averaged.
    """
    apart = length(xyz[..., :, None, :] - xyz[..., None, :, :])
    start = np.einsum("...ij,...j->...i", apart, weights).argmin(-1)
    centre = np.take_along_axis(xyz, start[..., None, None], axis=-2)
    for _ in range(2):
        pull = weights / (length(xyz - centre) + soften_m)
        centre = (pull / pull.sum(-1, keepdims=True))[..., None, :] @ xyz
    return centre[..., 0, :]
