"""Which columns hold the address and the coordinates."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from hagm_sdk.errors import TableError


@dataclass(frozen=True)
class Columns:
    """What the user says about a table. Whatever is left out is found from the table itself."""

    text: Sequence[str] = ()
    lat: str | None = None
    lon: str | None = None
    point: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        text = (self.text,) if isinstance(self.text, str) else tuple(self.text or ())
        object.__setattr__(self, "text", text)


@dataclass(frozen=True)
class _Role:
    """A column's purpose, and patterns for its usual names, from the surest to the loosest."""

    what: str
    flag: str
    patterns: Sequence[str]

    def candidates(self, names: Sequence[str]) -> list[int]:
        keys = [name_key(name) for name in names]
        for pattern in self.patterns:
            if found := [i for i, key in enumerate(keys) if re.fullmatch(pattern, key)]:
                return found
        return []

    def find(self, names: Sequence[str], chosen: str | None = None) -> int:
        found = self.candidates(names) if chosen is None else _named(names, chosen)
        if len(found) == 1:
            return found[0]
        if found:
            advice = f"Choose with {self.flag}" if chosen is None else "Rename one of them"
            rivals = _listed([names[i] for i in found])
            raise TableError(f"More than one column could be the {self.what}: {rivals}. {advice}")
        missing = f"{self.what} column" if chosen is None else f"column {chosen!r}"
        raise TableError(
            f"No {missing} in the header, which has {_listed(names)}. Name it with {self.flag}"
        )


_ADDRESS = "address(es)?|addr|adresse|地址|住址"
_NOT_POSTAL = (
    r"(?!.*(\b(e ?mail|mail|ip|mac|web|url|wallet)\b|邮箱|郵箱|邮件|郵件|网[页站络]|網[頁站路]))"
)
_LAT, _LON = "lat|latitude", "lon|lng|long|longitude"
_PAIR = f"({_LAT}) ?({_LON})|({_LON}) ?({_LAT})|[经經][纬緯]度?|[纬緯][经經]度?"
_NOT_PAIR = f"(?!.*({_PAIR}))"

_TEXT = _Role(
    "address",
    "--text",
    [
        f"(full ?|详细|詳細|完整)?({_ADDRESS})",
        rf"{_NOT_POSTAL}(.*({_ADDRESS})( ?(line|text|full|complete))?( ?\d)?|.*[地住]址 \D{{1,4}})",
        "text|query|location|地点|地點|位置|门牌|門牌",
    ],
)
_LATITUDE = _Role(
    "latitude",
    "--lat",
    [f"{_LAT}|[纬緯]度", rf"{_NOT_PAIR}.*(\b({_LAT})(\b|\d)|[纬緯]度|北[纬緯]).*"],
)
_LONGITUDE = _Role(
    "longitude",
    "--lon",
    [
        f"{_LON}|[经經]度",
        rf"{_NOT_PAIR}(.*(\b(lon|lng|longitude)(\b|\d)|[经經]度|东经|東經).*|.* long)",
    ],
)
_POINT = _Role(
    "coordinates",
    "--point",
    [
        f".*({_PAIR}).*|geo ?point.*",
        "coord(inate)?s?|point|gps|[坐座][标標]",
        "wkt|(the )?geom(etry)?",
    ],
)
_Y = _Role(
    "latitude",
    "--lat",
    ["y|northing", r".*\by|y ?(coord.*|[坐座][标標])|.*([坐座][标標]y|[纵縱][坐座][标標])"],
)
_X = _Role(
    "longitude",
    "--lon",
    ["x|easting", r".*\bx|x ?(coord.*|[坐座][标標])|.*([坐座][标標]x|[横橫][坐座][标標])"],
)


def name_key(name: str) -> str:
    """A column name as lower-case words: "Pickup_Lat " and "pickupLat" both give "pickup lat"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def text_columns(names: Sequence[str], columns: Columns) -> list[int]:
    """The positions of the columns that, joined, make the address."""
    return [_TEXT.find(names, chosen) for chosen in columns.text] or [_TEXT.find(names)]


def coordinate_columns(names: Sequence[str], columns: Columns) -> list[int]:
    """The positions of the latitude and the longitude, or of the one column that holds both."""
    if columns.point is not None:
        if columns.lat or columns.lon:
            raise TableError("Give either --point, or --lat and --lon")
        return [_POINT.find(names, columns.point)]
    lat, lon = _LATITUDE, _LONGITUDE
    if not (columns.lat or columns.lon or (lat.candidates(names) and lon.candidates(names))):
        if _POINT.candidates(names):
            return [_POINT.find(names)]
        if _Y.candidates(names) and _X.candidates(names):
            lat, lon = _Y, _X
    return [lat.find(names, columns.lat), lon.find(names, columns.lon)]


def names_address(cells: Sequence[str], columns: Columns) -> bool:
    """Whether a row, taken as the header, would have an address column."""
    if columns.text:
        return any(_named(cells, chosen) for chosen in columns.text)
    return bool(_TEXT.candidates(cells))


def _named(names: Sequence[str], chosen: str) -> list[int]:
    exact = [i for i, name in enumerate(names) if name == chosen]
    key = name_key(chosen).replace(" ", "")
    return exact or [i for i, name in enumerate(names) if name_key(name).replace(" ", "") == key]


def _listed(names: Sequence[str], most: int = 30) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more
