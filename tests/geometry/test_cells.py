import numpy as np
import pytest
import s2sphere
from hypothesis import given
from hypothesis import strategies as st

from hagm_sdk.errors import ConfigError
from hagm_sdk.geometry.cells import COARSE_LEVELS, LEVELS, Grid, cell_at, edge_m
from hagm_sdk.geometry.metrics import summarize
from hagm_sdk.geometry.sphere import (
    EARTH_RADIUS_M,
    distance_m,
    geometric_median,
    length,
    median_of_few,
    to_latlon,
    to_xyz,
)

latitudes, longitudes = st.floats(-90, 90), st.floats(-180, 180)

# Table 2 of the paper, at levels 15, 16 and 20.
PAPER_TOKENS = [
    ("35f052bfc", "35f052bff", "35f052bfee9"),
    ("35f05354c", "35f05354d", "35f05354dd7"),
    ("35f1ad5ac", "35f1ad5ab", "35f1ad5aa7b"),
    ("35f1ad2a4", "35f1ad2a3", "35f1ad2a39b"),
]


@pytest.mark.parametrize("tokens", PAPER_TOKENS)
def test_the_papers_tokens_nest(tokens):
    grid = Grid(20, "35f")
    lat, lon = to_latlon(grid.centres(np.array(grid.code(tokens[-1]))))
    assert tuple(cell_at(lat, lon, level).to_token() for level in (15, 16, 20)) == tokens


@given(st.sampled_from(LEVELS), st.randoms(use_true_random=False))
def test_whatever_the_mask_allows_is_a_cell_of_the_level(level, rng):
    allowed = Grid(level).valid_digits()
    token = "".join(f"{rng.choice(np.flatnonzero(step).tolist()):x}" for step in allowed)
    cell = s2sphere.CellId.from_token(token)
    assert cell.is_valid()
    assert cell.level() == level


@given(latitudes, longitudes, st.sampled_from(LEVELS))
def test_every_point_has_a_cell_that_the_mask_allows_and_whose_centre_is_near(lat, lon, level):
    token = cell_at(lat, lon, level).to_token()
    grid = Grid.around([token], level)
    assert grid.token(grid.code(token)) == token
    assert all(grid.valid_digits()[step, int(token[step], 16)] for step in range(-grid.steps, 0))
    assert length(grid.centres(np.array(grid.code(token))) - to_xyz(lat, lon)) < edge_m(level)


@given(latitudes, longitudes, st.sampled_from(LEVELS))
def test_a_centre_is_within_2_cm_of_s2spheres(lat, lon, level):
    cell = cell_at(lat, lon, level)
    grid, point = Grid.around([cell.to_token()], level), cell.to_point()
    found = grid.centres(np.array(grid.code(cell.to_token())))
    assert length(found - EARTH_RADIUS_M * np.array([point[0], point[1], point[2]])) < 0.02


@given(latitudes, longitudes, st.sampled_from(COARSE_LEVELS))
def test_a_coarse_code_lies_amid_its_cells_with_or_without_numpy(lat, lon, level):
    fine = Grid(level)
    coarse, code = Grid(level, coarse=True), fine.code(cell_at(lat, lon, level).to_token())
    cells = code // 16 * 16 + np.flatnonzero(fine.valid_digits()[-1])
    assert length(coarse.centres(np.array(code // 16)) - fine.centres(cells).mean(0)) < 0.01
    for grid, codes in ((fine, cells), (coarse, cells // 16)):
        assert length(grid.few_centres(codes.tolist()) - grid.centres(codes)).max() < 1e-6


@given(st.integers(0, 2**32), st.integers(1, 16))
def test_the_median_is_the_same_with_or_without_numpy(seed, count):
    rng = np.random.default_rng(seed)
    xyz, weights = to_xyz(*rng.normal((25, 121), 0.003, (count, 2)).T), rng.random(count)
    plain = median_of_few(xyz.tolist(), weights.tolist(), 30)
    assert length(plain - geometric_median(xyz, weights, 30)) < 1e-3


def test_an_impossible_level_is_refused():
    with pytest.raises(ConfigError, match="level must be"):
        Grid(31)


def test_distance_crosses_the_date_line():
    assert distance_m(0, 179.9995, 0, -179.9995) == pytest.approx(111.2, abs=0.1)


def test_the_median_of_two_far_groups_is_one_of_them():
    points = to_xyz([0, 0, 0, 0], [0, 0.0001, 1, 1.0001])
    centre = geometric_median(points, np.ones(4))
    assert length(points - centre).min() < 30


@given(st.integers(0, 2**32 - 1), st.integers(1, 16), st.sampled_from([1, 100, 1e6]))
def test_the_median_is_two_weiszfeld_steps_from_the_most_central_point(seed, count, spread_m):
    rng = np.random.default_rng(seed)
    points = to_xyz(25, 121) + rng.normal(0, spread_m, (3, count, 3))
    weights = rng.uniform(0.01, 1, (3, count))
    for found, xyz, weight in zip(geometric_median(points, weights), points, weights, strict=True):
        centre = xyz[np.argmin([weight @ length(xyz - point) for point in xyz])]
        for _ in range(2):
            centre = np.average(xyz, 0, weight / (length(xyz - centre) + 5))
        assert length(found - centre) < 1e-4 * spread_m


def test_an_unanswered_row_is_a_miss_but_no_error():
    metrics = summarize(np.array([0.0, 30.0, 20_000.0, np.nan]))
    assert (metrics.answered, metrics.median_m, metrics.within[30]) == (0.75, 30, 0.5)
    assert metrics.auc == pytest.approx(1 - (np.log(31) / np.log(10_001) + 1) / 3)
