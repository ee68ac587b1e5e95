"""Synthetic towns that write their addresses in different ways, all in one table."""

import math

from hagm_sdk.synthetic import Row

_METRES_PER_DEGREE = 111_195.0
_LAT, _LON = -40.0, -130.0  # In the open ocean, so that no real town is near.


def at(text, east, north):
    lon = _LON + east / _METRES_PER_DEGREE / math.cos(math.radians(_LAT))
    return Row(text, _LAT + north / _METRES_PER_DEGREE, lon)


def street(form, numbers, east, north, pace=8):
    """Doors along a line to the east, odd and even facing each other."""
    return [at(form.format(n), east + pace * n, north + 20 * (n % 2)) for n in numbers]


def blocks(forms, numbers, east, north):
    return [row for k, f in enumerate(forms) for row in street(f, numbers, east, north + 150 * k)]


NAMES = ["Magazine St", "Columbia St", "St Paul St", "Aberdeen Way", "Alder Road", "The Polygon"]
NAMES += ["K Street NW", "S St NW", "South St NW", "K Street NE", "E 21st Ave", "W 5th Ave"]
NAMES += ["W 22nd Ave", "E 22nd Ave", "Hazelstead Boulevard", "Fernwick Square"]
ENGLISH = [
    *(
        row
        for k, name in enumerate(NAMES)
        for row in street(f"{{}} {name}, Fairview, ZQ 0213{k // 4}", range(1, 81), 0, 150 * k)
    ),
    *street("{} Massachusetts Ave, Fairview, ZQ 02139", range(1090, 1130), -8700, -150),
    *(
        at(f"{block}-{n:02} Kiln Ave, Fairview, ZQ 02139", (block - 40) * 150 + 6 * n, -300)
        for block in range(40, 45)
        for n in range(1, 20, 2)
    ),
    at("24-26 Gorse Walk, Fairview, ZQ 02139", 200, -450),
    *street("{} Gorse Walk, Fairview, ZQ 02139", [*range(2, 24, 2), 28, 30], 0, -450),
    at("Heron Court, Alder Road, Fairview", 300, 660),
]

SYLLABLES = ["Alder", "Birch", "Dun", "Elm", "Gorse"], ["brook", "field", "gate", "holm"]
TOWNS = [f"{one}{other}{end}" for one in SYLLABLES[0] for other in SYLLABLES[1] for end in "ao"]
MAIN_STREETS = [
    row
    for k, town in enumerate(TOWNS)
    for row in street(f"{{}} Main St, {town}", range(1, 9), 3000 * (k % 8), -4000 - 3000 * (k // 8))
]

ROADS = ["三民路", "青禾路", "白鹭街", "云南北路", "金桂路5段", "金桂路4段", "百露街"]
CHINESE = [
    *blocks([f"云泽市北岸区{road}{{}}号" for road in ROADS], range(1, 71), 4000, 0),
    *(
        at(f"云泽市北岸区三民路{lane}巷{n}号", 4000 + 8 * lane + 10 * (n % 2), -20 - 5 * n)
        for lane in (35, 45, 95)
        for n in range(1, 56)
    ),
    *(at(f"云泽市北岸区云南北路60号院{n}号楼", 4480 + 15 * n, 520) for n in range(1, 15)),
    *street("云泽市北岸区新中街{}号", [2, 68], 4000, 1200),
]

RUSSIAN = [
    at(f"Ясногорье, {name}, {n}{suffix}", 8000 + 30 * n, 250 * k + 60 * building + 20 * (n % 2))
    for k, name in enumerate(["Кленовая улица", "Ясный проезд", "улица Ветрова"])
    for n in range(1, 21)
    for building, suffix in enumerate(["", " к1", " к2"])
]
GERMAN = [
    *blocks(
        [f"{n} {{}}, 99101 Birkenau" for n in ("Lindenweg", "Tannenring")], range(1, 31), 11000, 0
    ),
    *(at(f"Lindenweg {n}B, 99101 Birkenau", 11000 + 8 * n, -45) for n in (6, 14, 22)),
]
STREETS = ["Calle Río Claro", "Calle de Verdi", "Calle del Olmo", "Calle Mayor", "Paseo del Sol"]
SPANISH = blocks([f"{name}, {{}}, 77001 Valdeolmo" for name in STREETS], range(1, 41), 14000, 0)
POLISH = blocks([f"{n} {{}}, Wrzosno" for n in ("Wrzosowa", "Lipowa")], range(1, 31), 17000, 0)
RUES = ["Rue de Rome", "Rue de la Santé", "Rue de Bassano", "Avenue des Tilleuls"]
FRENCH = blocks([f"{{}} {name}, 75008 Belleroche" for name in RUES], range(1, 71), 20000, 0)
JAPANESE = [
    at(
        f"北湖区{town}{'一二'[part]}丁目{block}番{n}号",
        23000 + 110 * block + 2 * n,
        500 * k + 200 * part,
    )
    for k, town in enumerate(["湯川", "桜台"])
    for part in range(2)
    for block in range(1, 7)
    for n in (1, 3, 5, 8, 12, 45)
]

ALL = ENGLISH + MAIN_STREETS + CHINESE + RUSSIAN + GERMAN + SPANISH + POLISH + FRENCH + JAPANESE


def patch_every_book(monkeypatch):
    monkeypatch.setattr("hagm_sdk.book.editing._PATCHED_ROWS", 1)
    monkeypatch.setattr("hagm_sdk.book.editing._ERASED_IN_PLACE_ROWS", 1)
    monkeypatch.setattr("hagm_sdk.book.patching._LARGEST_SHARE", 2)
