"""A tiny model of a synthetic town, really trained and exported, once for all tests."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from hagm_sdk import Geocoder
from hagm_sdk.synthetic import synthetic_town, write_rows

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Some tests import ONNX Runtime themselves.
os.environ.setdefault("OMP_NUM_THREADS", "1")  # The tests' models are too small to gain by more.

settings.register_profile("ci", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("ci")


@pytest.fixture(scope="session")
def town():
    return synthetic_town(streets=8)


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    """Set HAGM_TEST_WORKSHOP to a folder to keep the trained model between test runs."""
    kept = os.environ.get("HAGM_TEST_WORKSHOP")
    worker = os.environ.get("PYTEST_XDIST_WORKER", "")
    folder = Path(kept, worker) if kept else tmp_path_factory.mktemp("workshop")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def town_csv(town, workshop):
    path = workshop / "town.csv"
    return path if path.exists() else write_rows(town, path)


@pytest.fixture(scope="session")
def run_dir(town_csv, workshop):
    if not (workshop / "run").exists():
        from hagm_train import Settings, train

        train(town_csv, workshop / "run", Settings(epochs=16), overwrite=True)
    return workshop / "run"


@pytest.fixture(scope="session")
def model_dir(run_dir, workshop):
    if not (workshop / "model").exists():
        from hagm_export import export

        export(run_dir, workshop / "model", int8=True)
    return workshop / "model"


@pytest.fixture(scope="session")
def geocoder(model_dir):
    with Geocoder(model_dir, backend="cpu") as geocoder:
        yield geocoder
