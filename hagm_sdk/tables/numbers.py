"""Coordinates as people write them in cells."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from hagm_sdk.geometry.sphere import Floats
from hagm_sdk.tables.table import Column, as_texts

if TYPE_CHECKING:
    import pyarrow as pa

_NUMBER = r"\d+(?:\.\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[-+NSEW]?)(?P<degrees>{_NUMBER})"
    rf"(?:[°度:](?:(?P<minutes>{_NUMBER})['′’分:]?(?:(?P<seconds>{_NUMBER})(?:[\"”秒]|''|′′)?)?)?)?"
    r"(?P<after>[NSEW]?)"
)
_GROUPED = re.compile(r"-?\d{1,3}([,.])\d{3}(\1\d{3})*((?!\1)[,.]\d+)?")
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


def parse_numbers(cells: Column, metres: bool = False) -> Floats:
    """A column as numbers, with NaN for a cell that is blank or unreadable."""
    if not isinstance(cells, Sequence) and (numbers := _typed_numbers(cells)) is not None:
        return _finite(numbers)
    texts = as_texts(cells)
    if not metres:  # There, 304.500 has a separator of thousands.
        with suppress(ValueError):
            return _finite(np.array(texts, np.float64))
    return np.array([parse_number(text, metres) for text in texts], dtype=np.float64)


def _typed_numbers(cells: "pa.Array") -> Floats | None:
    import pyarrow as pa  # It is slow to load, and a text file needs none of it.

    numeric = pa.types.is_floating, pa.types.is_decimal, pa.types.is_integer
    if not any(fits(cells.type) for fits in numeric):
        return None
    numbers = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    # Arrow's cast of a decimal may miss the nearest float by one.
    return numbers.round(cells.type.scale) if pa.types.is_decimal(cells.type) else numbers


def _finite(numbers: Floats) -> Floats:
    return np.where(np.isfinite(numbers), numbers, np.nan)


def parse_number(text: str, metres: bool = False) -> float:
    """Read 25.05, 25,05, 25.05°N or 25°03'00"N, and in `metres` 2,772,300 too. Otherwise NaN."""
    if not metres:
        try:
            return number if math.isfinite(number := float(text)) else math.nan
        except ValueError:
            pass
    text = _plain(text.replace("º", "°")).upper().lstrip("'")
    if metres:
        text = re.sub(r"[ '’]", "", text)
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        return parse_number(text)
    angle = _ANGLE.fullmatch(re.sub(r"(?<!\d) | (?!\d)", "", text).replace(",", "."))
    if angle is None:
        return math.nan
    degrees, minutes, seconds = (
        float(angle[unit] or 0) for unit in ("degrees", "minutes", "seconds")
    )
    if minutes >= 60 or seconds > 60:
        return math.nan
    sign = -1 if {angle["before"], angle["after"]} & set("-SW") else 1
    return sign * (degrees + minutes / 60 + seconds / 3600)


def split_pair(text: str) -> tuple[str, str]:
    """The two numbers of "a, b", "a;b", "a b", "(a, b)", WKT or GeoJSON, or two blanks."""
    text = _plain(text)
    if inner := _BRACKETED.search(text):
        text = inner[1].strip()
    for separator in (r"[;|/]", r",\s", r"\s+", ","):
        if len(parts := re.split(separator, text)) == 2:
            return parts[0].rstrip(", "), parts[1].lstrip(", ")
    return "", ""


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").strip()
