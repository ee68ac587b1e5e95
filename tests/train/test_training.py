import json
import random
import re

import numpy as np
import pytest
import torch

from hagm_sdk.book.places import Places
from hagm_sdk.errors import ConfigError, FolderError, TableError
from hagm_sdk.geometry.sphere import length, to_xyz
from hagm_sdk.synthetic import synthetic_town, write_rows
from hagm_sdk.text.normalize import normalize_batch
from hagm_train import Run, Settings, evaluate_run, train
from hagm_train.data.examples import missing_doors
from hagm_train.data.made_up import MadeUp
from hagm_train.data.noise import Noise
from hagm_train.loop import fit


@pytest.fixture(scope="module")
def hamlet(tmp_path_factory):
    return write_rows(synthetic_town(4), tmp_path_factory.mktemp("hamlet") / "hamlet.csv")


def test_the_model_learns_the_town(run_dir, town_csv):
    run = Run.open(run_dir)
    assert evaluate_run(town_csv, run).scores["all"].metrics.median_m < 10
    assert run.description.history[-1]["median_m"] < 12
    assert {path.suffix for path in run_dir.iterdir()} == {".json", ".parquet", ".safetensors"}


@pytest.mark.parametrize("country", [False, True])
def test_a_resumed_training_ends_as_an_unbroken_one(hamlet, tmp_path, monkeypatch, country):
    if country:
        monkeypatch.setattr("hagm_train.settings._COUNTRY_ROWS", 0)
    settings = Settings(epochs=2, seed=3)
    loss_of, steps, fatal = fit.loss_of, [], []

    def killed_once(*arguments):
        steps.append(None)
        if len(steps) in fatal:
            raise KeyboardInterrupt
        return loss_of(*arguments)

    monkeypatch.setattr(fit, "loss_of", killed_once)
    unbroken = train(hamlet, tmp_path / "unbroken", settings)
    whole = len(steps)
    fatal.append(whole * 7 // 4)  # In the middle of the last epoch.
    monkeypatch.setattr(fit, "_CHECKPOINT_EVERY_S", 0)
    out = tmp_path / "run"
    with pytest.raises(KeyboardInterrupt):
        train(hamlet, out, settings)
    assert not out.exists()
    with pytest.raises(FolderError, match="--resume"):
        train(hamlet, out, settings)
    with pytest.raises(FolderError, match="other settings"):
        train(hamlet, out, Settings(epochs=2, seed=4), resume=True)
    resumed = train(hamlet, out, settings, resume=True)

    assert len(steps) == 2 * whole + 1
    assert resumed.description.history == unbroken.description.history
    for name, weight in resumed.model.state_dict().items():
        assert torch.equal(weight, unbroken.model.state_dict()[name]), name
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run", "unbroken"]


def test_a_country_is_learnt_from_a_sample_and_its_book_has_every_row(
    town, town_csv, tmp_path, monkeypatch
):
    monkeypatch.setattr("hagm_train.settings._COUNTRY_ROWS", 0)
    monkeypatch.setattr("hagm_train.data.sample.MOST_STUDIED", len(town) // 2)
    monkeypatch.setattr("hagm_train.data.parts._MOST_PARTS", 0)
    monkeypatch.setattr("hagm_train.data.parts._FEWEST_PAIRS", 5)
    run = train(town_csv, tmp_path / "run", Settings(epochs=8))
    embedding = run.model.encoder.embedding
    assert embedding.vectors.sparse
    assert np.count_nonzero(embedding.pairs[:, 1]) == 5
    assert len(run.places) == len(town)
    assert evaluate_run(town_csv, run).scores["all"].metrics.median_m < 20


def test_a_table_past_the_limit_is_refused(town_csv, tmp_path, monkeypatch):
    monkeypatch.setattr("hagm_sdk.tables.places.MOST_PLACES", 100)
    with pytest.raises(TableError, match="over 100 rows"):
        train(town_csv, tmp_path / "run")


@pytest.mark.parametrize(("lat", "lon"), [(-16.8, 179.998), (10.0, 44.998)])
def test_a_town_across_the_date_line_or_a_face_edge(lat, lon, tmp_path):
    rows = synthetic_town(4, "en", lat, lon)
    assert len({row.lon > 0 if lon > 90 else row.lon > 45 for row in rows}) == 2
    table = write_rows(rows, tmp_path / "town.csv")
    metrics = (
        evaluate_run(table, train(table, tmp_path / "run", Settings(epochs=5)))
        .scores["all"]
        .metrics
    )
    assert metrics.median_m < 20
    assert metrics.mean_m < 40


def test_nothing_of_the_users_is_overwritten(hamlet, run_dir, tmp_path):
    with pytest.raises(FolderError, match="--overwrite"):
        train(hamlet, run_dir)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FolderError, match="not ours"):
        train(hamlet, tmp_path, overwrite=True)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_too_few_addresses_and_bad_settings_are_refused(town, tmp_path):
    with pytest.raises(TableError, match="20 distinct addresses"):
        train(write_rows(town[:5] * 10, tmp_path / "few.csv"), tmp_path / "run")
    with pytest.raises(ConfigError, match="epochs"):
        Settings(epochs=0)


def test_a_newer_run_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(FolderError, match="Upgrade"):
        Run.open(tmp_path)


def examples_of(rows):
    texts, lat, lon = zip(*rows, strict=True)
    return Places(normalize_batch(texts), list(texts), to_xyz(lat, lon))


def test_missing_doors_are_put_where_they_belong(town):
    implied = missing_doors(examples_of(town), 10_000, random.Random(0))
    whole = examples_of(synthetic_town(8, listed=1))
    truth = {
        (a.street, a.number): point for a, point in zip(whole.addresses, whole.xyz, strict=True)
    }
    errors = [
        length(point - truth[address.street, address.number])
        for address, point in zip(implied.addresses, implied.xyz, strict=True)
        if (address.street, address.number) in truth  # The others lie past a street's end.
    ]
    assert len(errors) == len(whole) - len(town)
    assert np.median(errors) < 0.1
    assert max(errors) < 10


@pytest.mark.parametrize("language", ["zh", "en"])
def test_noise_varies_the_text_and_makes_up_only_unknown_streets(language):
    addresses = examples_of(synthetic_town(8, language)).addresses
    noise, streets = Noise(addresses, seed=0), {address.street for address in addresses}
    assert len({noise.typed(addresses[0]) for _ in range(200)}) > 30
    made_up = normalize_batch(list(map(MadeUp(addresses, noise).like, addresses)))
    # A known name may be a part of a new one, or a remark, but not the whole street of the door.
    names = "|".join(streets)
    known = re.compile(rf"(?:^|[市区])(?:{names})(?:\d|$)|(?:^|\d )(?:{names})(?: ,| sampleton|$)")
    assert all(known.search(str(address)) for address in addresses)
    assert list(filter(known.search, made_up)) == []
