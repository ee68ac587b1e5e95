"""One Geocoder among threads, event loops and processes."""

import asyncio
import multiprocessing
import pickle
import shutil
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from hagm_sdk import Geocoder
from hagm_sdk import geocoder as geocoder_module
from hagm_sdk.errors import ClosedError
from hagm_sdk.folder import manifest


def dicts(results):
    return [result.to_dict() for result in results]


async def gathered(geocoder, texts):
    return await asyncio.gather(*map(geocoder.geocode_async, texts))


@pytest.fixture
def hasty_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_the_texts_take_every_way_to_an_answer(geocoder, texts):
    results = geocoder.geocode_batch(texts)
    assert set(results.source) >= {"exact", "interpolated", "crossing", "street"}
    assert set(results.status) == {"ok", "empty", "too_long", "not_found"}


@pytest.mark.usefixtures("hasty_threads")
def test_threads_that_race_to_build_the_indexes_get_the_right_answers(
    model_dir, geocoder, town, texts, check
):
    shared = Geocoder(model_dir)
    ways = 2 * [
        shared.geocode_batch,
        lambda texts: map(shared.geocode, texts),
        lambda texts: asyncio.run(gathered(shared, texts)),
    ]
    start = threading.Barrier(len(ways))

    def others(geocoder):
        return geocoder.reverse(*town[5][1:]), geocoder.candidates(texts[-5])

    def work(way):
        start.wait(30)
        return dicts(way(texts)), others(shared)

    with ThreadPoolExecutor(len(ways)) as pool:
        for rows, rest in pool.map(work, ways):
            check(rows)
            assert rest == others(geocoder)


def test_a_pickle_reloads_in_a_spawned_worker(geocoder, texts, check):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        check(dicts(pool.submit(geocoder.geocode_batch, texts).result(60)))


def test_a_pickle_keeps_the_options_and_not_the_weights(model_dir, texts, monkeypatch, tmp_path):
    monkeypatch.chdir(model_dir.parent)
    original = Geocoder(model_dir.name, precision="int8", address_book=False, to_crs="EPSG:3826")
    answer = asyncio.run(original.geocode_async(texts[0]))
    pickled = pickle.dumps(original)
    monkeypatch.chdir(tmp_path)
    copy = pickle.loads(pickled)
    assert len(pickled) < 1000
    assert (copy.precision, copy.crs, copy.geocode(texts[0])) == ("int8", "EPSG:3826", answer)


def test_a_built_in_model_is_pickled_by_name(model_dir, texts, monkeypatch, tmp_path):
    def install_in(folder):
        for module in manifest, geocoder_module:
            monkeypatch.setattr(module, "BUILT_IN", folder)

    shutil.copytree(model_dir, tmp_path / "driver" / "town")
    install_in(tmp_path / "driver")
    pickled = pickle.dumps(Geocoder("town"))
    install_in((tmp_path / "driver").rename(tmp_path / "worker"))
    assert pickle.loads(pickled).geocode(texts[0]).status == "ok"


def test_async_takes_what_geocode_takes(geocoder, texts):
    values = [None, float("nan"), 12, texts[0].encode()]
    assert asyncio.run(gathered(geocoder, values)) == list(map(geocoder.geocode, values))


def test_leaving_the_block_answers_the_calls_made_in_it(model_dir, texts, check):
    async def main():
        async with Geocoder(model_dir) as geocoder:
            tasks = [asyncio.create_task(geocoder.geocode_async(text)) for text in texts]
            await asyncio.sleep(0)
        with pytest.raises(ClosedError):
            geocoder.geocode(texts[0])
        return [task.result() for task in tasks]

    check(dicts(asyncio.run(main())))


def test_every_call_after_close_says_so(model_dir, town):
    geocoder = Geocoder(model_dir)
    geocoder.close()
    geocoder.close()
    text, *point = town[0]
    for call in (
        lambda: geocoder.geocode(text),
        lambda: geocoder.geocode_batch([]),
        lambda: geocoder.candidates(text),
        lambda: geocoder.reverse(*point),
        lambda: asyncio.run(geocoder.geocode_async(text)),
    ):
        with pytest.raises(ClosedError, match="This Geocoder is closed"):
            call()


def test_a_close_in_the_middle_of_a_call_says_so_too(model_dir, texts):
    geocoder = Geocoder(model_dir, address_book=False)

    class Closing:
        """Read after the call has begun, as another thread's `close` might come."""

        def __str__(self):
            geocoder.close()
            return texts[0]

    with pytest.raises(ClosedError):
        geocoder.geocode_batch([*texts, Closing()])
