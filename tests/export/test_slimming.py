"""Export keeps a lighter search only where the held-out rows show that it loses nothing."""

from dataclasses import replace

import pytest

from hagm_export import export, slimming
from hagm_sdk import Geocoder
from hagm_sdk.explain import explain
from hagm_sdk.geometry.sphere import distance_m
from hagm_train import Run


@pytest.fixture(scope="module")
def run(run_dir):
    return Run.open(run_dir)


def test_a_loss_is_noticed_and_too_few_rows_prove_nothing(run, monkeypatch):
    assert not slimming.is_as_accurate(run, run)
    monkeypatch.setattr(slimming, "_FEWEST_JUDGED", 10)
    assert slimming.is_as_accurate(run, run)
    coarse = slimming.on_grid(run, replace(run.model.grid, coarse=True), 1)
    assert not slimming.is_as_accurate(coarse, run)


def test_the_lightest_model_answers_and_explains(run_dir, geocoder, town, tmp_path, monkeypatch):
    monkeypatch.setattr(slimming, "_FEWEST_JUDGED", 10)
    monkeypatch.setattr(slimming, "_CHANCE_AUC", 1)
    manifest = export(run_dir, tmp_path / "model", address_book=False).manifest
    assert manifest.grid.steps == geocoder.folder.manifest.grid.steps - 1
    light, (texts, lat, lon) = Geocoder(tmp_path / "model"), zip(*town[::20], strict=True)
    assert (light.precision, geocoder.precision) == ("int8", "fp32")
    found = light.geocode_batch(texts)
    assert distance_m(found.lat, found.lon, lat, lon).mean() < 30
    assert explain(tmp_path / "model", texts[0]).result == light.geocode(texts[0])
