import math

import numpy as np
import pytest

from hagm_sdk.book.columns import Points
from hagm_sdk.book.nearest import Nearest
from hagm_sdk.geometry.sphere import length, to_xyz


def index_of(xyz, gone=()):
    columns = Nearest.build(xyz, np.arange(len(xyz)))
    return Nearest(columns, Points(Points.build(xyz)), np.array(gone, int))


@pytest.mark.parametrize("within_m", [30, 1000, 5000, math.inf])
@pytest.mark.parametrize("centre", [(25, 121.5), (-34, -58), (0, 180), (0, 0)])
@pytest.mark.parametrize("gone", [0, 280])
def test_it_agrees_with_a_search_of_every_point(centre, within_m, gone):
    rng = np.random.default_rng(0)
    stored = to_xyz(*rng.normal(centre, 0.005, (300, 2)).T)
    index = index_of(stored, range(gone))
    for point in to_xyz(*rng.normal(centre, np.geomspace(0.001, 1, 100)[:, None]).T):
        away = length(stored - point)
        away[:gone] = math.inf
        expected = (
            (away.argmin(), pytest.approx(away.min(), abs=0.01)) if away.min() <= within_m else None
        )
        assert index.find(point, within_m) == expected


def test_an_empty_book_has_nothing_near():
    assert index_of(np.empty((0, 3))).find(to_xyz(25, 121), math.inf) is None
