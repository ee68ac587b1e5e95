"""Telling a table's localities from the other words around its streets."""

import re
from collections import Counter
from functools import lru_cache
from itertools import groupby

import numpy as np

from hagm_sdk.book.coding import boxes, combined
from hagm_sdk.book.structure.address import Address, Part, Role
from hagm_sdk.book.structure.addresses import Addresses
from hagm_sdk.book.structure.names import TOWN_M
from hagm_sdk.geometry.sphere import Floats, curve_order
from hagm_sdk.text.characters import HAN, is_han
from hagm_sdk.text.language import AREA_ENDINGS

_DOOR_M = 30.0
"""Within a box of this size, rows with no plate are taken for one door."""
_FEWEST_DOORS = 3
"""One customer may order to two."""
_SHARED = 0.6
"""A locality is also in this share of the rows next to its own. Recipients and remarks are not."""

_POSTCODE = r"[a-z]{0,2}\d[a-z\d-]*(?: \d[a-z]\w(?![^ ])|(?<=\d{3}) (?:\d\d|[a-z]{2})(?![^ ]))?"
_WORD = re.compile(rf"([ &/-]*)({_POSTCODE}(?![^ ])|[^ &]+)")
_NUMBERED = re.compile(rf"(\d+[{HAN}])$")


@lru_cache(maxsize=1 << 14)
def _words(part: Part) -> tuple[Part, ...]:
    """A part's words. A postcode is one word, and so is a run of Han characters."""
    if is_han(part.text):
        found = [("", text) for text in _NUMBERED.split(part.text) if text]
    else:
        found = _WORD.findall(part.text)
    joints = [part.joint, *(joint for joint, _ in found[1:])]
    return tuple(
        Part(Role.OTHER, joint, text) for joint, (_, text) in zip(joints, found, strict=False)
    )


def postcode_family(word: str) -> str | None:
    """What a postcode shares with those around it, if a word is of that sort."""
    if len(word) < 4 or is_han(word) or not any(map(str.isdigit, word[:3])):
        return None
    return f"{word[:2]} {min(len(word.partition('-')[0]), 6) if word[0].isdigit() else ''}"


@lru_cache(maxsize=1 << 14)
def _key(word: str) -> str:
    return "#" + word[-1] if _NUMBERED.match(word) else postcode_family(word) or word


def _keys(shape: Address) -> tuple[str, ...]:
    others = (part for part in shape.parts if part.role is Role.OTHER)
    return tuple(dict.fromkeys(_key(word.text) for part in others for word in _words(part)))


def _proven(addresses: Addresses, xyz: Floats) -> set[str]:
    """The keys of the words that neighbouring doors share."""
    along = curve_order(xyz)
    in_boxes = boxes(xyz / np.where(addresses.numbered, TOWN_M, _DOOR_M)[:, None], 1)
    doors = along[combined(*(column[along] for column in (addresses.doors(), *in_boxes)))[1]]
    codes, keys = addresses.coded(_keys)
    counts: Counter[str] = Counter()
    shared: Counter[str] = Counter()
    own, following = codes[doors], np.append(codes[doors[1:]], len(keys))[: len(doors)]
    pairs, firsts = combined(own, following)
    keys.append(())
    columns = own[firsts].tolist(), following[firsts].tolist(), np.bincount(pairs).tolist()
    for one, other, count in zip(*columns, strict=True):
        for key in keys[one]:
            counts[key] += count
            shared[key] += count * (key in keys[other])
    return {key for key, n in counts.items() if n >= _FEWEST_DOORS and shared[key] >= _SHARED * n}


def with_areas(addresses: Addresses, xyz: Floats) -> Addresses:
    """Give the localities their role, and the known streets of rows that have no door theirs."""
    proven, streets = _proven(addresses, xyz), {shape.street for shape in addresses.shapes}
    streets = {name for name in streets - proven if name[-1:] not in AREA_ENDINGS}

    @lru_cache(maxsize=1 << 14)
    def labelled(part: Part, leads: bool) -> tuple[Part, ...]:
        def kind(word: Part) -> tuple[bool, bool]:
            named = leads and word.text[-1] in AREA_ENDINGS and len(word.text) <= 5
            return named or _key(word.text) in proven, _key(word.text) == word.text

        runs = []
        for (area, plain), run in groupby(_words(part), kind):
            words = list(run)
            for group in [words] if plain or not area else [[word] for word in words]:
                text = "".join(word.joint + word.text for word in group)
                joint = group[0].joint
                runs.append(Part(Role.AREA if area else Role.OTHER, joint, text[len(joint) :]))
        return tuple(runs)

    def finished(address: Address) -> Address:
        parts: list[Part] = []
        leads, coded = True, False
        for part in address.parts:
            if part.role is not Role.OTHER:
                parts.append(part)
            elif address.number is None and part.text in streets:
                parts.append(part._replace(role=Role.STREET))
            else:
                for piece in labelled(part, leads and part is not address.parts[-1]):
                    if piece.role is Role.AREA and postcode_family(piece.text):
                        piece = piece._replace(role=Role.OTHER) if coded else piece
                        coded = True  # A second one is a door code.
                    parts.append(piece)
            leads = leads and parts[-1].role is Role.AREA
        return address._replace(parts=tuple(parts))

    return addresses.mapped(finished, "Finding localities")
