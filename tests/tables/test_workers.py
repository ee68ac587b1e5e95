"""Jobs in several processes, on the tiny model of the synthetic town."""

import csv
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import count, cycle, islice

import psutil
import pytest

from hagm_sdk import Geocoder
from hagm_sdk.book.editing import remove_addresses
from hagm_sdk.errors import ConfigError, FolderError, WorkerError
from hagm_sdk.jobs import geocode_table, sharing, workers
from hagm_sdk.tables import Columns
from hagm_sdk.tables.addresses import find_addresses
from hagm_sdk.tables.table import Chunk, Table


def write_orders(path, texts):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([["id", "address"], *enumerate(texts), ["too", "many", ""]])
    return path


@pytest.fixture
def texts(town):
    doors = [row.address for row in town[:100]]
    return [*doors, *(door[:9] for door in doors[::9]), "", "hello", f"武汉市{doors[0][6:]}"]


@pytest.fixture
def orders(texts, tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "_PIECE_ROWS", 100)
    monkeypatch.setattr("hagm_sdk.tables.table.chunk_rows", lambda _: 256)
    return write_orders(tmp_path / "orders.csv", texts * 10)


def answers(geocoder, chunks, size, workers):
    table = Table(["address"], chunks, size)
    return sharing.answered(geocoder, table, find_addresses(table, Columns()), None, workers)


@pytest.mark.parametrize("name", ["out.csv", "out.geojson"])
def test_workers_write_what_one_process_writes(geocoder, orders, tmp_path, name):
    alone, shared = tmp_path / name, tmp_path / f"shared-{name}"
    report = geocode_table(geocoder, orders, alone)
    assert geocode_table(geocoder, orders, shared, workers=3) == report
    assert shared.read_bytes() == alone.read_bytes()
    assert report.counts.keys() == {"ok", "empty", "not_found", "malformed"}
    assert not multiprocessing.active_children()


def test_workers_that_are_not_forked_keep_the_options(model_dir, orders, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_may_fork", lambda _: False)
    with Geocoder(model_dir, backend="cpu", address_book=False, to_crs="EPSG:3857") as geocoder:
        geocode_table(geocoder, orders, tmp_path / "alone.csv")
        geocode_table(geocoder, orders, tmp_path / "shared.csv", workers=2)
    assert (tmp_path / "shared.csv").read_bytes() == (tmp_path / "alone.csv").read_bytes()


def test_a_table_of_only_a_header_needs_no_rows_for_its_workers(geocoder, saved, tmp_path):
    geocode_table(geocoder, saved("id,address\n"), tmp_path / "out.csv", workers=2)
    assert (tmp_path / "out.csv").read_text("utf-8-sig").startswith("id,address,lat,lon")


def test_no_workers_at_all_is_refused(geocoder, orders):
    with pytest.raises(ConfigError, match="workers must be 1 or more"):
        geocode_table(geocoder, orders, "-", workers=0)


def test_a_library_call_starts_no_process_unasked(geocoder, orders, tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "_ROWS_A_WORKER", 1)
    monkeypatch.delattr(sharing, "working")
    assert geocode_table(geocoder, orders, tmp_path / "out.csv").counts["ok"] > 1000


@pytest.mark.parametrize(
    ("size", "backend", "large", "running"),
    [
        (199, "cpu", False, [0]),
        (200, "cpu", False, [2, 2]),
        (10**6, "cpu", False, [3, 3]),
        (0, "cpu", False, [0, 3, 3]),
        (10**6, "cuda", False, [0, 0]),
        (10**6, "cpu", True, [0, 0]),
    ],
)
def test_workers_are_chosen_by_the_table_and_the_model(
    geocoder, texts, monkeypatch, size, backend, large, running
):
    monkeypatch.setattr(sharing, "_ROWS_A_WORKER", 100)
    monkeypatch.setattr(sharing, "usable_cores", lambda: 3)
    monkeypatch.setattr(sharing, "LARGE_BYTES", 1 if large else 1 << 40)
    monkeypatch.setattr(geocoder, "backend", backend)
    chunks = iter([Chunk([texts[:100]], range(100))] * len(running))
    found = answers(geocoder, chunks, size, None)
    assert [len(multiprocessing.active_children()) for _ in found] == running


def test_a_gpu_is_never_forked(geocoder, monkeypatch):
    monkeypatch.setattr(workers.threading, "active_count", lambda: 1)
    assert workers._may_fork(geocoder) == (sys.platform == "linux")
    monkeypatch.setattr(geocoder, "backend", "cuda")
    assert not workers._may_fork(geocoder)


def test_reading_keeps_only_a_little_ahead_of_writing(geocoder, texts):
    drawn = count()
    found = answers(geocoder, (Chunk([texts[:1]], [line]) for line in drawn), 0, 2)
    assert [chunk.lines[0] for chunk, _ in islice(found, 20)] == list(range(20))
    found.close()
    assert next(drawn) == 24
    assert not multiprocessing.active_children()


def test_a_killed_worker_fails_the_job_and_leaves_nothing(geocoder, orders, tmp_path, monkeypatch):
    def kill_one(*_):
        for worker in multiprocessing.active_children()[:1]:
            worker.kill()
        monkeypatch.setattr("hagm_sdk.jobs.job._Bar.update", lambda *_: None)

    monkeypatch.setattr(sharing, "_PIECE_ROWS", 10)
    monkeypatch.setattr("hagm_sdk.jobs.job._Bar.update", kill_one)
    with pytest.raises(WorkerError, match="was killed by signal"):
        geocode_table(geocoder, orders, tmp_path / "out.csv", workers=2)
    assert list(tmp_path.iterdir()) == [orders]
    assert not multiprocessing.active_children()


def test_an_edit_of_the_model_fails_a_job_or_does_not_touch_it(model_dir, texts, orders, tmp_path):
    model = shutil.copytree(model_dir, tmp_path / "model")
    with Geocoder(model, backend="cpu") as geocoder:
        with workers.working(geocoder, 1, 1, None) as submit:
            before = submit(texts[:1]).result()
            assert remove_addresses(write_orders(tmp_path / "gone.csv", texts[:1]), model) == 1
            assert submit(texts[:1]).result() == before
        with pytest.raises(FolderError, match="has changed since it was loaded"):
            geocode_table(geocoder, orders, tmp_path / "out.csv", workers=2)
    assert not (tmp_path / "out.csv").exists()


def test_another_export_in_the_models_place_fails_a_job(geocoder, orders, tmp_path, monkeypatch):
    older = replace(geocoder.folder.manifest, built="2000-01-01T00:00:00+00:00")
    monkeypatch.setattr(geocoder, "folder", replace(geocoder.folder, manifest=older))
    with pytest.raises(FolderError, match="has changed since it was loaded"):
        geocode_table(geocoder, orders, tmp_path / "out.csv", workers=2)


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_command_leaves_no_process(model_dir, texts, tmp_path, name):
    table = write_orders(tmp_path / "orders.csv", islice(cycle(texts), 20_000))
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
    code += "from hagm_sdk.cli import main; main()"
    options = ["--model", model_dir, "--backend", "cpu", "--threads", "2", "--input", table]
    with psutil.Popen(
        [sys.executable, "-c", code, "geocode", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as job:
        job.stdout.read(10_000)  # It now waits for its pipe to be read.
        assert len(job.children()) >= 2
        (os.killpg if name == "SIGINT" else os.kill)(job.pid, getattr(signal, name))
        _, said = job.communicate(timeout=60)  # A worker that lived would hold the pipes open.
    assert job.returncode
    assert b"Traceback" not in said
