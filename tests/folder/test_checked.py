"""A large file is read through once, and again whenever it may have changed."""

import os
import time

import numpy as np
import pytest

from hagm_sdk.errors import FolderError
from hagm_sdk.folder import checked, sealed


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("HAGM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(checked, "_LARGE_BYTES", 0)
    monkeypatch.setattr(checked, "_SETTLED_S", 0.02)
    sealed.write_arrays(tmp_path / "arrays", {"a": np.arange(1000)})
    time.sleep(0.05)
    return tmp_path / "arrays"


@pytest.fixture
def reads(monkeypatch):
    calls, hasher = [], sealed.xxh3_128
    monkeypatch.setattr(sealed, "xxh3_128", lambda *data: calls.extend(data) or hasher(*data))
    return calls


def test_it_is_read_once_a_day(file, reads, monkeypatch):
    for _ in range(3):
        assert sealed.map_arrays(file, "")["a"][999] == 999
    assert len(reads) == 1
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 25 * 3600)
    sealed.map_arrays(file, "")
    assert len(reads) == 2


def test_damage_is_noticed_though_the_size_and_the_date_stay(file):
    sealed.map_arrays(file, "")
    before = file.stat()
    with file.open("r+b") as stream:
        stream.seek(4000)
        stream.write(b"\xff")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    for _ in range(2):
        with pytest.raises(FolderError, match="damaged"):
            sealed.map_arrays(file, "")


def test_with_no_cache_every_start_reads_it(file, reads, monkeypatch):
    monkeypatch.setenv("HAGM_CACHE_DIR", str(file))
    for _ in range(2):
        sealed.map_arrays(file, "")
    assert len(reads) == 2
