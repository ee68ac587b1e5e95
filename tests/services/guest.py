"""Uses a Geocoder in a fresh process, and writes down every trace that it leaves there."""

import asyncio
import ctypes
import io
import itertools
import json
import logging
import os
import sys
import time
from pathlib import Path

import psutil


def environment():
    """As native code sees it, since `os.environ` misses what such code sets."""
    entries = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
    return {entry.decode() for entry in itertools.takewhile(bool, entries)}


def use(geocoder, texts):
    """Every kind of call. Returns the answers of `geocode_batch`, then of `geocode_async`."""

    async def gathered():
        return await asyncio.gather(*map(geocoder.geocode_async, texts))

    first = geocoder.geocode(texts[0])
    geocoder.reverse(first.lat, first.lon)
    geocoder.candidates(texts[0])
    geocoder.geocode_batch([f"{text}旁" for text in texts[-30:]] * 20)
    ways = geocoder.geocode_batch(texts), asyncio.run(gathered())
    return [[result.to_dict() for result in results] for results in ways]


async def turns_of_an_idle_loop(geocoder, text):
    await geocoder.geocode_async(text)
    selector, turns = asyncio.get_running_loop()._selector, []
    select = selector.select
    selector.select = lambda timeout: turns.append(timeout) or select(timeout)
    await asyncio.sleep(0.2)
    return len(turns)


def running_threads():
    """How many other threads are still on a processor, or waiting for one, after some rest."""
    for _ in range(100):
        time.sleep(0.05)
        others = [psutil.Process(t.id) for t in process.threads() if t.id != process.pid]
        if not (running := sum(thread.status() == "running" for thread in others)):
            break
    return running


model, folder = sys.argv[1], Path(sys.argv[2])
texts = json.loads((folder / "texts.json").read_text())
process, before, log, network_calls = psutil.Process(), environment(), io.StringIO(), []
logging.basicConfig(level=logging.DEBUG, stream=log)
NETWORK = "socket.connect", "socket.bind", "socket.send", "socket.get"
sys.addaudithook(lambda event, _: event.startswith(NETWORK) and network_calls.append(event))

import hagm_sdk  # noqa: E402

single = hagm_sdk.Geocoder(model, backend="cpu", threads=1, to_crs="EPSG:3826")
threads = process.num_threads()
single.geocode_batch([f"{text}旁" for text in texts[-30:]] * 20)
traces = {"threads_started_by_single": process.num_threads() - threads}

geocoder = hagm_sdk.Geocoder(model, backend="cpu")
use(geocoder, texts)
if not os.fork():
    child = {"answers": use(geocoder, texts), "environment": sorted(environment() ^ before)}
    (folder / "child.json").write_text(json.dumps(child))
    os._exit(0)
os.wait()

traces |= {
    "idle_turns": asyncio.run(turns_of_an_idle_loop(geocoder, texts[0])),
    "running_threads": running_threads(),
    "environment": sorted(environment() ^ before),
    "network": network_calls + process.net_connections(),
    "log": log.getvalue(),
    "modules": list(sys.modules),
    "child": json.loads((folder / "child.json").read_text()),
}
(folder / "traces.json").write_text(json.dumps(traces))
