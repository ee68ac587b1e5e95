import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hagm_export.slimming import slimmed
from hagm_sdk.errors import BackendError, ClosedError, ConfigError, FolderError
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.folder.sealed import checksum
from hagm_sdk.network.backends.base import Width
from hagm_sdk.network.backends.cores import usable_cores
from hagm_sdk.network.backends.cpu import CpuBackend
from hagm_train import Run


def assert_same(found, expected):
    np.testing.assert_array_equal(found.codes, expected.codes)
    np.testing.assert_allclose(found.log_probs, expected.log_probs, atol=1e-4, rtol=1e-4)
    np.testing.assert_allclose(found.signals, expected.signals, atol=1e-4, rtol=1e-4)


@pytest.fixture(scope="module")
def eager(run_dir):
    return slimmed(Run.open(run_dir)).network().backend


@pytest.fixture
def copy(model, tmp_path):
    return ModelFolder.open(shutil.copytree(model.path, tmp_path / "模型 copy"))


@pytest.mark.parametrize("width", [1, 2, 4, 7, 16])
def test_every_width_gives_pytorchs_beams(backends, eager, ids, width):
    found, expected = backends["fp32"].search(ids, Width(width)), eager.search(ids, Width(width))
    assert (found.codes == expected.codes).mean() > 0.99
    np.testing.assert_array_equal(found.codes[:, 0], expected.codes[:, 0])
    np.testing.assert_allclose(found.log_probs, expected.log_probs, atol=1e-3)


def test_int8_mostly_gives_the_same_cell(backends, ids):
    exact, rounded = (backends[precision].search(ids, Width(4)) for precision in ("fp32", "int8"))
    assert (exact.codes[:, 0] == rounded.codes[:, 0]).mean() > 0.8
    assert (exact.log_probs != rounded.log_probs).any()


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@given(data=st.data())
def test_neighbours_and_padding_do_not_change_a_row(backends, tokenizer, precision, data):
    token = st.integers(0, tokenizer.inner.get_vocab_size() - 1).filter(tokenizer.pad_id.__ne__)
    rows = data.draw(st.lists(st.lists(token, min_size=1, max_size=20), min_size=1, max_size=9))
    length = data.draw(st.integers(max(map(len, rows)), tokenizer.window))
    batch = np.array([row + [tokenizer.pad_id] * (length - len(row)) for row in rows], np.int32)
    together = backends[precision].search(batch, Width(4))
    alone = backends[precision].search(np.array(rows[:1], np.int32), Width(4))
    assert_same(together._make(column[:1] for column in together), alone)


@pytest.mark.parametrize("count", [0, 1, 2, 23])
def test_many_batches_come_back_in_order_and_leave_no_thread(backends, ids, count):
    backend, threads = backends["fp32"], threading.active_count()
    batches = [ids[start : start + 1 + start % 5] for start in range(count)]
    for found, batch in zip(backend.search_many(iter(batches), Width(3)), batches, strict=True):
        assert_same(found, backend.search(batch, Width(3)))
    assert threading.active_count() == threads


def test_threads_share_a_back_end(backends, ids):
    def search(job):
        return backends["fp32"].search(ids[job : job + 3], Width(1 + job % 4))

    with ThreadPoolExecutor(6) as pool:
        for job, found in enumerate(list(pool.map(search, range(60)))):
            assert_same(found, search(job))


FORKING = """
import os, signal, sys, time
import numpy as np
from hagm_sdk.network.backends import cpu
from hagm_sdk.network.backends.base import Width
from hagm_sdk.folder.manifest import ModelFolder

cpu.LARGE_BYTES = int(sys.argv[2])
environment = dict(os.environ)
backend = cpu.CpuBackend(ModelFolder.open(sys.argv[1]), None, 2)
batches = [np.full((200, 9), 5, np.int32)] * 3
search = lambda: [beams.codes.tolist() for beams in backend.search_many(batches, Width(4))]
expected = search()
time.sleep(0.3)  # Threads that have gone to sleep are the ones that a child waits for.
if os.fork() == 0:
    signal.alarm(30)
    same = search() == expected
    backend.close()
    sys.exit(0 if same else 1)
assert os.wait()[1] == 0
assert search() == expected
assert dict(os.environ) == environment
assert "torch" not in sys.modules
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.parametrize("large_bytes", [1 << 40, 0], ids=["small model", "large model"])
def test_a_forked_child_works_and_exits_quietly(model_dir, large_bytes, monkeypatch):
    # ONNX Runtime's telemetry has threads of its own, which hang or abort a child's exit.
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", FORKING]
    done = subprocess.run([*command, model_dir, str(large_bytes)], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_loaded_model_needs_its_files_no_more(copy, backends, ids):
    backend = CpuBackend(copy)
    (copy.path / "weights.bin").write_bytes(b"")
    assert_same(backend.search(ids, Width(4)), backends["fp32"].search(ids, Width(4)))


@pytest.mark.parametrize("name", ["search.onnx", "weights.bin"])
def test_a_damaged_file_is_named(copy, name):
    with (copy.path / name).open("r+b") as file:
        file.write(b"damage")
    with pytest.raises(FolderError, match=f"{name} is missing or damaged"):
        CpuBackend(copy)


def test_a_graph_that_cannot_load_gives_one_line(copy, capfd):
    (path := copy.path / "search.onnx").write_bytes(b"not a graph")
    copy.manifest.checksums[path.name] = checksum(path)
    with pytest.raises(BackendError, match=r"\AONNX Runtime cannot load .*search.onnx: .*\Z"):
        CpuBackend(copy)
    assert capfd.readouterr() == ("", "")


def test_bad_options_say_what_would_work(model, backends, ids):
    with pytest.raises(ConfigError, match="fp32 or int8, not 'fp16'"):
        CpuBackend(model, "fp16")
    with pytest.raises(ConfigError, match="threads must be 1 or more"):
        CpuBackend(model, None, 0)
    with pytest.raises(ConfigError, match="--int8"):
        CpuBackend(replace(model, manifest=replace(model.manifest, checksums={})), "int8")
    for width in (0, 17):
        with pytest.raises(ConfigError, match="from 1 to 16"):
            backends["fp32"].search(ids, Width(width))


def test_a_closed_back_end_says_so(model, ids):
    backend = CpuBackend(model)
    backend.close()
    backend.close()
    with pytest.raises(ClosedError):
        backend.search(ids, Width(1))


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "10000 100000"}, 1),
        ({"cpu.max": "6400000 100000"}, 8),
        ({"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ({"other/cpu.max": "300000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_threads_follow_affinity_and_the_containers_limit(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": "0::/a/b"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path) == cores


def test_a_system_without_affinity_uses_every_processor(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 6)
    assert usable_cores(tmp_path) == 6
