"""A synthetic town: something to train on, for the tests and for a newcomer with no table."""

import csv
import math
import random
from collections.abc import Iterable
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

from hagm_sdk.errors import ConfigError
from hagm_sdk.geometry.sphere import EARTH_RADIUS_M

_NAMES = {
    "zh": [first + second for first, second in product("青白金银翠紫丹碧", "禾鹭桂杏柳溪岚泉")],
    "en": [
        first + second
        for first, second in product(
            ["Alder", "Birch", "Clover", "Dun", "Elm", "Fern", "Gorse", "Hazel"],
            ["brook", "field", "gate", "holm", "mere", "ridge", "stead", "wick"],
        )
    ],
}
_BLOCK_M = 160.0
_DOOR_SPACING_M = 18.0
_SETBACK_M = 10.0


class Row(NamedTuple):
    """A door plate."""

    address: str
    lat: float
    lon: float


def _write_address(language: str, name: str, eastward: bool, number: int, north: bool) -> str:
    if language == "zh":
        return f"云梦市{'北岸' if north else '南岸'}区{name}{'路' if eastward else '街'}{number}号"
    return f"{number} {name} {'Street' if eastward else 'Avenue'}, Sampleton"


def synthetic_town(
    streets: int = 12,
    language: str = "zh",
    lat: float = 23.5,
    lon: float = 121.0,
    seed: int = 0,
    listed: float = 0.8,
) -> list[Row]:
    """The door plates of a made-up grid of streets whose south-west corner is at `lat`, `lon`.

    Odd and even numbers face each other, and only the share `listed` of them is given.
    """
    if language not in _NAMES:
        raise ConfigError(f"language must be {' or '.join(_NAMES)}, not {language!r}")
    if not 2 <= streets <= len(_NAMES[language]):
        raise ConfigError(f"streets must be from 2 to {len(_NAMES[language])}, not {streets}")
    rng = random.Random(seed)
    side_m = _BLOCK_M * math.ceil(streets / 2)
    rows = []
    for index, name in enumerate(rng.sample(_NAMES[language], streets)):
        eastward = index % 2 == 0
        for number in range(1, 2 * int(side_m / _DOOR_SPACING_M) + 1):
            along = (number + 1) // 2 * _DOOR_SPACING_M
            across = _BLOCK_M * (index // 2 + 0.5) + (_SETBACK_M if number % 2 else -_SETBACK_M)
            east, north = (along, across) if eastward else (across, along)
            door_lat = lat + math.degrees(north / EARTH_RADIUS_M)
            door_lon = lon + math.degrees(east / EARTH_RADIUS_M) / math.cos(math.radians(lat))
            address = _write_address(language, name, eastward, number, north > side_m / 2)
            if rng.random() < listed:
                rows.append(
                    Row(address, round(door_lat, 7), round((door_lon + 180) % 360 - 180, 7))
                )
    return rows


def write_rows(rows: Iterable[Row], path: Path) -> Path:
    """Write a new CSV file that `hagm-sdk train` reads."""
    with path.open("x", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(chain([Row._fields], rows))
    return path
