"""From a table's texts and points to its addresses, part by part."""

import re
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from hagm_sdk.book.coding import coded, combined
from hagm_sdk.book.columns import Memo
from hagm_sdk.book.structure.address import BLANK, Address, Part, Role
from hagm_sdk.book.structure.addresses import Addresses, shape_of
from hagm_sdk.book.structure.areas import with_areas
from hagm_sdk.book.structure.levels import with_blocks, with_detached_suffixes
from hagm_sdk.book.structure.names import Units, locality_cuts, own_lengths
from hagm_sdk.book.structure.plates import Habits
from hagm_sdk.geometry.sphere import Floats
from hagm_sdk.progress import chunks, tracked
from hagm_sdk.text.characters import HAN, is_han
from hagm_sdk.text.language import BUILDING_MARKS
from hagm_sdk.text.tokens import Tokens, is_character, is_number, split

_UNIT = re.compile(rf"([ ,&/-]*)(\d+[{HAN}]|[{HAN}]|[^ ,&{HAN}]+)")
_CODE = re.compile(r"\d{4}|[a-z]{1,2}\d")
"""What a postcode has, and a street's name seldom."""

_TYPE_LETTERS = 6
_PLAIN_WORD = re.compile(r"[^\W\d]{3}")
_ZEROS = bytes.maketrans(b"123456789", b"000000000")


def learn_addresses(texts: Sequence[str], xyz: Floats) -> Addresses:
    """The parts of each normalized text, as the table as a whole shows them."""
    addresses = _rough_addresses(texts, Habits(texts, xyz))
    addresses = _without_localities(_without_remarks(addresses, xyz), xyz)
    return with_areas(with_blocks(with_detached_suffixes(addresses, xyz), xyz), xyz)


def _rough_addresses(texts: Sequence[str], habits: Habits) -> Addresses:
    """Where a plate stands does not depend on which its digits are, so few texts need reading."""

    def door_in(masked: bytes) -> tuple[int, int]:
        stop = 0
        for role, joint, text in _rough(split(masked.decode()), habits).parts:
            stop += len(joint + text)
            if role is Role.DOOR:
                return stop - len(text), stop
        return 0, 0

    doors, numbers = Memo(door_in), []

    def blanked() -> Iterator[str]:
        for some in chunks(texts, "Finding house numbers"):
            for text in some:
                start, stop = doors[text.encode().translate(_ZEROS)]
                numbers.append(number := int(text[start:stop] or 0))
                yield text[: stop - len(str(number))] + BLANK + text[stop:] if stop else text

    def shape(row: int) -> Address:
        return shape_of(_rough(split(texts[row]), habits))

    codes, firsts = combined(coded(blanked())[0])
    shapes = map(shape, tracked(firsts.tolist(), "Finding streets"))
    return Addresses.shaped(shapes, codes, np.array(numbers, np.int32))


def _part(role: Role, text: str) -> Part:
    bare = text.lstrip(" ,&/-")
    return Part(role, text[: len(text) - len(bare)], bare)


def _elements(text: str) -> list[Part]:
    """What stands between commas."""
    return [_part(Role.OTHER, element) for element in re.split("(?= , )", text) if element]


def _rough(tokens: Tokens, habits: Habits) -> Address:
    """An address whose street is all that stands between its plate and the next comma."""
    words, joints = tokens
    if not (plate := habits.plate(tokens)):
        return Address(tuple(_elements(tokens.text(0, len(words)))))
    start, door, stop, suffix, _ = plate
    levels = [at for at in range(start, door + 1) if is_number(words[at])]
    house = [_part(Role.MARK, tokens.text(start, levels[0]))] * (start < levels[0])
    house += (_part(Role.LANE, tokens.text(*span)) for span in pairwise(levels))
    lanes = tuple((int(words[at]), words[at + 1]) for at in levels[:-1])
    house.append(Part(Role.DOOR, joints[door], words[door]))
    if suffix:
        house.append(_part(Role.SUFFIX, tokens.text(door + 1, stop)))
    if stop < len(words) and habits.is_mark(words[stop]):
        mark = words[stop] + "".join(BUILDING_MARKS.intersection(words[stop + 1 : stop + 2]))
        house.append(Part(Role.MARK, joints[stop], mark))
        stop += len(mark)
    if habits.is_ward(tokens, start - 2):
        start -= 2
        house.insert(0, _part(Role.OTHER, tokens.text(start, start + 2)))
    ahead, behind = _elements(tokens.text(0, start)), _elements(tokens.text(stop, len(words)))
    side, at = (ahead, -1) if habits.street_first(plate) or not behind else (behind, 0)
    if not side or not any(map(str.isalpha, side[at].text)):
        return Address(tuple(_elements(tokens.text(0, len(words)))))
    side[at] = street = side[at]._replace(role=Role.STREET)
    return Address((*ahead, *house, *behind), street.text, lanes, int(words[door]), suffix)


@lru_cache(maxsize=1 << 12)
def _units(text: str) -> tuple[Units, Units]:
    """The joints and the units of a part."""
    joints, units = zip(*_UNIT.findall(text) or [("", text)], strict=True)
    return joints, tuple(map(sys.intern, units))


def _cut(address: Address, role: Role, cuts: Sequence[int], own: int) -> Address:
    """Cut the first part of a role at some units. Piece number `own` keeps the role."""
    at = next(at for at, part in enumerate(address.parts) if part.role is role)
    pieces = list(_pieces(address.parts[at], tuple(cuts)))
    pieces[own] = pieces[own]._replace(role=role)
    parts = (*address.parts[:at], *pieces, *address.parts[at + 1 :])
    return address._replace(
        parts=parts, street=pieces[own].text if role is Role.STREET else address.street
    )


@lru_cache(maxsize=1 << 12)
def _pieces(part: Part, cuts: tuple[int, ...]) -> list[Part]:
    joints, units = _units(part.text)
    spans = list(pairwise((0, *cuts, len(units))))
    texts = [
        "".join(map(str.__add__, joints[start:stop], units[start:stop])) for start, stop in spans
    ]
    return [_part(Role.OTHER, text) for text in (part.joint + texts[0], *texts[1:])]


def _without_remarks(addresses: Addresses, xyz: Floats) -> Addresses:
    """Cut each street's name at a postcode, or where a remark starts."""
    doors = np.flatnonzero(addresses.numbered)
    numbered = addresses.take(doors)
    name_of, names = numbered.coded(lambda shape: (shape.street, shape.street_first))
    outward = [_units(text)[1][:: -1 if first else 1] for text, first in names]
    plates = numbered.numbers, numbered.coded(lambda shape: shape.lanes)[0]
    lengths = own_lengths(outward, name_of, plates, xyz[doors])
    found = dict(zip(names, zip(outward, lengths, strict=True), strict=True))

    def shortened(shape: Address) -> Address:
        if not shape.street:
            return shape
        units, size = found[shape.street, first := shape.street_first]
        open_ended = shape.parts[0 if first else -1].role is Role.STREET
        if (size := min(size, _until_code(units, open_ended))) == len(units):
            return shape
        return _cut(shape, Role.STREET, [len(units) - size if first else size], int(first))

    return addresses.mapped(shortened, "Cutting off remarks")


@lru_cache(maxsize=1 << 12)
def _until_code(units: Units, open_ended: bool) -> int:
    """Rue du 8 Mai 1945 keeps its year, as long as a comma follows."""
    for at, unit in enumerate(units[1:], 1):
        if is_character(unit[-1]):
            if len(unit) > 1 and at > 1:  # The 6邻 of a register's long form.
                return at
        elif at == 1 and len(units[0]) <= _TYPE_LETTERS:
            continue  # The 1455 of "1455. Sok." is the name.
        elif _CODE.match(unit) and (open_ended or (unit[:5].isdigit() and len(unit) > 4)):
            return at
    return len(units)


def _sets_words_apart(address: Address) -> bool:
    """Whether a comma or a postcode stands between some plain word and the street."""
    return any(_PLAIN_WORD.search(text) for text in address.texts(Role.OTHER))


def _without_localities(addresses: Addresses, xyz: Floats) -> Addresses:
    """Cut off the localities that are run into the street's name.

    A table in a spaced script that sets its towns apart by commas has none such.
    """
    commas = 2 * addresses.each(_sets_words_apart).sum() > len(addresses)

    def outer(shape: Address) -> tuple[Role, Units, bool]:
        """The role of the part that may hold some, its units from outside, and if it leads."""
        if shape.parts and is_character(shape.parts[0].text[0]):
            return shape.parts[0].role, _units(shape.parts[0].text)[1], True
        if shape.street and (not commas or is_han(shape.street)):
            first = shape.street_first
            return Role.STREET, _units(shape.street)[1][:: 1 if first else -1], first
        return Role.OTHER, (), True

    stem_of, stems = addresses.coded(lambda shape: outer(shape)[1])
    points = xyz[np.unique(stem_of, return_index=True)[1]]
    real = [at for at, stem in enumerate(stems) if stem]
    cuts = locality_cuts([stems[at] for at in real], points[real])

    def shortened(shape: Address) -> Address:
        role, stem, first = outer(shape)
        if not (ends := cuts.get(stem)):
            return shape
        ends = ends if first else [len(stem) - end for end in reversed(ends)]
        return _cut(shape, role, ends, -int(first))

    return addresses.mapped(shortened, "Cutting off localities")
