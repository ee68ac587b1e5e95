"""Distances and centres on the sphere. Latitude always comes before longitude."""

import math
from collections.abc import Callable, Sequence
from itertools import chain, repeat
from operator import mul

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Point = Sequence[float]
"""Earth-centred metres."""
Inside = Callable[[Floats], NDArray[np.bool_]]
"""Which of some points lie in a box."""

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


def latlon_of(point: Point) -> tuple[float, float]:
    """`to_latlon` of one point."""
    x, y, z = point
    return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


def latlons_of(points: Sequence[Point]) -> Floats:
    """`latlon_of` each point, as two rows. `to_latlon` may differ from it in the last bit."""
    x, y, z = zip(*points, strict=True)
    angles = chain(map(math.atan2, z, map(math.hypot, x, y)), map(math.atan2, y, x))
    return np.degrees(np.fromiter(angles, float)).reshape(2, -1)


def length(vectors: NDArray[np.floating]) -> Floats:
    """The length of each vector along the last axis."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def distance_m(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Floats:
    """Great-circle distance in metres."""
    chord = length(to_xyz(lat1, lon1) - to_xyz(lat2, lon2))
    return 2 * EARTH_RADIUS_M * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS_M), 1))


def outermost(xyz: Floats) -> list[int]:
    """Which of some points lie furthest south, west, north and east."""
    lat, lon = to_latlon(xyz)
    from_middle = (lon - to_latlon(xyz.mean(0))[1] + 180) % 360
    return [
        int(at) for at in (lat.argmin(), from_middle.argmin(), lat.argmax(), from_middle.argmax())
    ]


def bounding_box(xyz: Floats) -> list[float]:
    """The south, west, north and east of some points. Across the 180th meridian, west > east."""
    lat, lon = to_latlon(xyz[outermost(xyz)])
    return [round(float(side), 6) for side in (lat[0], lon[1], lat[2], lon[3])]


def geometric_median(xyz: Floats, weights: Floats, soften_m: float = 5.0) -> Floats:
    """The centre of weighted points (..., n, 3) that far outliers cannot drag away.

    It starts from the most central point, so two far groups give one of them and never the
    empty ground between. Points within about `soften_m` of each other are simply averaged.
    """
    local = (xyz - xyz[..., :1, :]).reshape(-1, *xyz.shape[-2:])
    pulls = weights.reshape(len(local), 1, -1)
    # Products give all the distances at once, where differences would take thrice the memory.
    products = local @ local.transpose(0, 2, 1).copy()
    squares = products.diagonal(0, 1, 2)
    apart = np.sqrt(abs(squares[:, None] + squares[:, :, None] - 2 * products))
    away = apart[np.arange(len(local))[:, None], (pulls @ apart).argmin(2)]
    centre = _mean(local, pulls / (away + soften_m))
    centre = _mean(local, pulls / (length(local - centre)[:, None] + soften_m))
    return xyz[..., 0, :] + centre.reshape(*xyz.shape[:-2], 3)


def median_of_few(points: Sequence[Point], weights: Sequence[float], soften_m: float) -> Point:
    """`geometric_median` without NumPy, whose calls cost more than the work of one text."""
    costs = [summed_distance(point, points, weights) for point in points]
    centre, axes = points[costs.index(min(costs))], list(zip(*points, strict=True))
    for _ in range(2):
        pairs = zip(points, weights, strict=True)
        pulls = [weight / (math.dist(point, centre) + soften_m) for point, weight in pairs]
        total = sum(pulls)
        centre = [sum(map(mul, pulls, axis)) / total for axis in axes]
    return centre


def summed_distance(centre: Point, points: Sequence[Point], weights: Sequence[float]) -> float:
    """The weighted sum of the distances from a point to some others."""
    return sum(map(mul, weights, map(math.dist, points, repeat(centre))))


def _mean(points: Floats, weights: Floats) -> Floats:
    return weights @ points / np.add.reduce(weights, -1, keepdims=True)


def box_keys(xyz: Floats, size_m: float) -> NDArray[np.int64]:
    """One number for the box of this size that each point lies in."""
    return (xyz // size_m).astype(np.int64) @ (1 << 32, 1 << 16, 1)


def curve_order(xyz: Floats) -> NDArray[np.intp]:
    """An order of points in which most follow a close neighbour: that of a Z-shaped curve."""
    return np.argsort(curve_keys(xyz), kind="stable")


def curve_keys(xyz: Floats) -> NDArray[np.uint64]:
    """How far along that curve each point is."""
    lat, lon = to_latlon(xyz)
    steps = (np.stack([lat + 90, lon + 180]) * (2**31 / 360)).astype(np.uint64)
    for shift in (16, 8, 4, 2, 1):  # Spread the bits out, so that the two can be interleaved.
        mask = int(("0" * shift + "1" * shift) * (32 // shift), 2)
        steps = (steps | steps << np.uint64(shift)) & np.uint64(mask)
    return steps[0] << np.uint64(1) | steps[1]


def is_located(lat: Floats, lon: Floats) -> NDArray[np.bool_]:
    """Which coordinates are on Earth, and are neither NaN nor the placeholder (0, 0)."""
    return (np.abs(lat) <= 90) & (np.abs(lon) <= 180) & ((lat != 0) | (lon != 0))


def within(bbox: Sequence[float], lat: Floats, lon: Floats) -> NDArray[np.bool_]:
    """Which points lie in (south, west, north, east), which may straddle the 180th meridian."""
    south, west, north, east = bbox
    along = (lon >= west) & (lon <= east) if west <= east else (lon >= west) | (lon <= east)
    return along & (lat >= south) & (lat <= north)
