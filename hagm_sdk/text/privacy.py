"""Reducing a table's text to the places that it names, before anything of it is stored.

The normalizer removes the details that give themselves away. A bare name does not, so a table that
is about to be learnt or stored loses whatever might be one.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from hagm_sdk.text.details import HAN_NAME
from hagm_sdk.text.normalize import normalize_batch
from hagm_sdk.text.parse import Address, parse
from hagm_sdk.text.words import STREET_TYPES, VENUES

_HAN_NAME = re.compile(rf"{HAN_NAME}收?")
_LEADING_HAN_NAME = re.compile(rf"^{HAN_NAME}[ ,，、:：]+(?=\w{{4}})")
_TRAILING_HAN_NAME = re.compile(rf"(?<=\w{{4}})[ ,，、(（]+{HAN_NAME}收?[)）]?$")


def _may_be_a_name(segment: str) -> bool:
    words = segment.split()
    return (
        2 <= len(words) <= 4
        and "".join(words).isalpha()
        and STREET_TYPES.isdisjoint(words)
        and VENUES.isdisjoint(words)
    )


def _segments(text: str) -> list[str]:
    return [segment.strip() for segment in text.split(",") if segment.strip()]


def _localities(addresses: Sequence[Address]) -> set[str]:
    """What follows most house numbers of some street is a town, though it may look like a name."""
    numbers, followed = defaultdict(set), defaultdict(set)
    for address in addresses:
        numbers[address.street].add(address.number)
        for segment in _segments(address.after):
            followed[address.street, segment].add(address.number)
    return {
        segment
        for (street, segment), seen in followed.items()
        if len(seen) >= 3 and 2 * len(seen) > len(numbers[street])
    }


def _without_names(address: Address, localities: set[str]) -> Address:
    if address.number is None:
        return address
    if address.han:
        return address._replace(after="") if _HAN_NAME.fullmatch(address.after) else address
    ahead, behind = _segments(address.before), _segments(address.after)
    before = [part for part in ahead if not _may_be_a_name(part)]
    after = [part for part in behind if part in localities or not _may_be_a_name(part)]
    if before == ahead and after == behind:
        return address
    return address._replace(
        before=" ".join(f"{part} ," for part in before),
        after=" ".join(f", {part}" for part in after),
    )


def places_only(texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each text's place in normal form, and as it may be shown.

    A text is shown as it was written only if it holds nothing but the place, and starts with
    nothing that a spreadsheet could take for a formula.
    """
    trimmed = [
        _TRAILING_HAN_NAME.sub("", _LEADING_HAN_NAME.sub("", text.strip())) for text in texts
    ]
    normal = normalize_batch(trimmed)
    addresses = list(map(parse, normal))
    localities = _localities(addresses)
    for row, address in enumerate(addresses):
        if (kept := _without_names(address, localities)) is not address:
            normal[row] = str(kept)
    whole = normalize_batch(trimmed, keep_details=True)
    rows = zip(trimmed, normal, whole, strict=True)
    return normal, [
        text if place == all_of_it and text[:1].isalnum() else place
        for text, place, all_of_it in rows
    ]
