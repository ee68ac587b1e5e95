"""Our own geocoder as a contender."""

from collections.abc import Iterator
from contextlib import contextmanager

from hagm_bench.peers.contender import Locate, Setup
from hagm_sdk import Geocoder, cells
from hagm_sdk.errors import ConfigError
from hagm_sdk.geo import Floats
from hagm_sdk.text.normalize import normalize_batch
from hagm_sdk.text.parse import parse


def _new_door_on_each_street(texts: list[str]) -> list[str]:
    addresses = map(parse, normalize_batch(texts))
    streets = {(a.before, a.street): a for a in addresses if a.number is not None}
    return [str(address._replace(suffix="z")) for address in streets.values()]


@contextmanager
def ours(setup: Setup, address_book: bool) -> Iterator[Locate]:
    """`geocode_batch` on the CPU, which is where the peers run."""
    if setup.model is None:
        raise ConfigError("Our own contenders need --model")
    with Geocoder(setup.model, backend="cpu", address_book=address_book) as geocoder:
        if address_book:  # It indexes a street on first use. The peers' indexing is not timed.
            geocoder.geocode_batch(_new_door_on_each_street(setup.train.texts))

        def locate(texts: list[str]) -> tuple[Floats, Floats]:
            cells.centre.cache_clear()  # One file must gain nothing from the last.
            results = geocoder.geocode_batch(texts)
            return results.lat, results.lon

        yield locate
