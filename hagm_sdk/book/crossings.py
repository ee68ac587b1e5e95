"""Where two streets cross, judging by the doors along them."""

import numpy as np

from hagm_sdk.geo import Floats, length
from hagm_sdk.streets import Street

_MOST_DOORS = 300
_STRETCH_M = 150.0
_FURTHEST_GAP_M = 400.0
"""Parks, campuses and bridges have no doors, so a street's last one may lie well short."""


def _doors(street: Street) -> tuple[Floats, Floats]:
    """The points of a street's doors, and 1 for each on the odd side."""
    doors = street.doors[:: len(street.doors) // _MOST_DOORS + 1]
    return np.array([door.point for door in doors]), np.array([door.number % 2.0 for door in doors])


def _centre_line(xyz: Floats, odd: Floats, near: Floats) -> tuple[Floats, Floats] | None:
    """A point on the middle of the street, and its direction, around `near`."""
    away = length(xyz - near)
    close = away <= max(_STRETCH_M, float(np.sort(away)[:6][-1]))
    sides = [side for parity in (0, 1) if len(side := xyz[close & (odd == parity)])]
    spread = np.concatenate([side - side.mean(0) for side in sides])
    _, extents, axes = np.linalg.svd(spread, full_matrices=False)
    if len(extents) < 2 or extents[0] < max(5, 2 * extents[1]):
        return None
    return np.mean([side.mean(0) for side in sides], axis=0), axes[0]


def crossing(one: Street, other: Street) -> tuple[Floats, float] | None:
    """The crossing and how far off it may well be, or None for streets that do not meet."""
    streets = _doors(one), _doors(other)
    gaps = length(streets[0][0][:, None] - streets[1][0])
    first, second = np.unravel_index(gaps.argmin(), gaps.shape)
    gap = float(gaps[first, second])
    if gap > _FURTHEST_GAP_M:
        return None
    ends = streets[0][0][first], streets[1][0][second]
    middle = (ends[0] + ends[1]) / 2
    lines = [_centre_line(*street, end) for street, end in zip(streets, ends, strict=True)]
    if lines[0] and lines[1] and abs(lines[0][1] @ lines[1][1]) < 0.95:
        (start, along), (target, across) = lines[0], lines[1]
        steps = np.linalg.lstsq(np.stack([along, -across], 1), target - start, rcond=None)[0]
        meeting = start + steps[0] * along
        if length(meeting - middle) < gap + 80:
            return meeting, 10 + gap / 2
    for line, end in zip(lines, ends[::-1], strict=True):
        if line:  # The short street is taken to meet the long one squarely.
            return line[0] + (end - line[0]) @ line[1] * line[1], 25 + gap
    return middle, 25 + gap
