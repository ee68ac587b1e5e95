"""Turning a register's tidy addresses into what people type, and making up ones that do not exist.

Every rule is one of language. The words that it draws on are the table's own.
"""

import random
import re
import string
from collections.abc import Sequence

from hagm_sdk.text.characters import HAN
from hagm_sdk.text.parse import Address, areas
from hagm_sdk.text.words import SHORT_FORMS, STREET_TYPES

_HAN_CHARACTER = re.compile(f"[{HAN}]")
_HAN_NAME = re.compile(rf"[{HAN}]+?(?=[东西南北中]?(?:大道|大街|[路街道巷])|\d|$)")
_HAN_DIRECTION = re.compile("[东西南北](?=[路街])")
_HAN_SECTION = re.compile(r"(?<=[路街道])\d段")
_HAN_LANE = re.compile(r"\d+[巷弄]")
_HAN_FLATS = [
    "{n}楼",
    "{n}楼之{m}",
    "{n}、{m}楼",
    "b{m}",
    "地下{m}楼",
    "{m}单元{n}0{m}室",
    "{n}楼{n}0{m}",
]
_HAN_REMARKS = [
    "附近",
    "旁",
    "对面",
    "前",
    "口",
    "东侧",
    "北侧",
    "内",
    "及{n}号",
    "至{n}{m}号",
    "{n}{m}号",
]
_HAN_JOINTS = ["与", "", "&", "和"]
_HAN_CROSSINGS = ["口", "路口", "交叉口", ""]
_LATIN_FLATS = ["apt {n}", "unit {m}", "#{n}", "{n}b", "{m}th floor", "rear", "bldg {m}"]
_STRANGE = "\ua000"  # A letter that no vocabulary is likely to hold.


class Noise:
    """Draws variations of the addresses of one table."""

    def __init__(self, addresses: Sequence[Address], seed: int) -> None:
        self.rng = random.Random(seed)
        self.streets = dict.fromkeys(address.street for address in addresses)
        self.road_list = sorted({_HAN_LANE.split(street)[0] or street for street in self.streets})
        self.roads = set(self.road_list)
        names = " ".join(self.streets)
        self.characters = _HAN_CHARACTER.findall(names) or [_STRANGE]
        remarks = "".join(address.after for address in addresses if address.han)
        self.remark_characters = sorted(set(_HAN_CHARACTER.findall(remarks)))
        self.words = [word for word in names.split() if word.isalpha()] or [_STRANGE]
        self.known_words = set(self.words)
        self.long_words = sorted(word for word in self.known_words if len(word) > 3) or ["address"]

    def chance(self, probability: float) -> bool:
        """True with this probability."""
        return self.rng.random() < probability

    def typed(self, address: Address) -> str:
        """The address as someone might write it."""
        return self._dress(self._reword(address), strange_area=0.04)

    def vague(self, address: Address) -> str:
        """The street alone, or the district alone."""
        area = address.before if address.han else address.after
        if area and self.chance(0.2):
            return self._dress(address._replace(street="", number=None), strange_area=0)
        street = _HAN_LANE.sub("", address.street) if self.chance(0.3) else address.street
        after = "" if address.han else address.after
        return self.typed(address._replace(street=street, number=None, after=after))

    def made_up(self, address: Address) -> str:
        """Text that names no place of the table: nonsense, or an address on another street."""
        if self.remark_characters and self.chance(0.3):
            return self._chatter()
        if self.chance(0.15):
            han = address.han if self.chance(0.7) else not address.han
            return self._babble(han, self.rng.randint(1, 4), known=0)
        for _ in range(5):
            street = self._other_street(address)
            if street not in self.streets and street not in self.roads:
                after = self._babble(True, 2) if address.han and address.after else address.after
                address = address._replace(street=street, after=after)
                if self.chance(0.1):
                    address = address._replace(number=None)
                return self._dress(address, strange_area=0.5)
        return _STRANGE

    def _chatter(self) -> str:
        """Shop names hold every common character and letter, so nonsense has to hold them too."""
        if self.chance(0.5):
            return "".join(self.rng.choices(self.remark_characters, k=self.rng.randint(1, 8)))
        words = [self._latin_word() for _ in range(self.rng.randint(1, 3))]
        if self.chance(0.5):
            words = [str(self.rng.randint(1, 300)), *words, self.rng.choice(sorted(STREET_TYPES))]
        return " ".join(words)

    def _han_word(self, length: int) -> str:
        strange = self.rng.choice((0.1, 0.7))
        return "".join(
            _STRANGE if self.chance(strange) else self.rng.choice(self.characters)
            for _ in range(length)
        )

    def _latin_word(self) -> str:
        """A word that could be one of the table's language, and is not one of the table's."""
        if self.chance(0.3):
            return "".join(self.rng.choices(string.ascii_lowercase, k=self.rng.randint(2, 7)))
        one, other = self.rng.choices(self.long_words, k=2)
        word = one[: self.rng.randint(2, 4)] + other[-self.rng.randint(2, 4) :]
        return word + "x" if word in self.known_words else word

    def _babble(self, han: bool, count: int, known: float = 0.3) -> str:
        words = []
        for _ in range(count):
            if self.chance(0.1):
                words.append(str(self.rng.randrange(10 ** self.rng.randint(1, 3))))
            elif han:
                words.append(self._han_word(self.rng.randint(2, 3)))
            else:
                words.append(
                    self.rng.choice(self.words) if self.chance(known) else self._latin_word()
                )
        return ("" if han else " ").join(words)

    def _other_street(self, address: Address) -> str:
        street = address.street
        if not address.han:
            words = street.split()
            names = [word for word in words if word not in SHORT_FORMS] or words
            rare = [word for word in names if len(word) > 3] or names
            return " ".join(self._latin_word() if word in rare else word for word in words)
        road = _HAN_LANE.split(street)[0] or street
        if self.chance(0.5):  # Roads are drawn alike, or those with few doors would get no turn.
            road = self.rng.choice(self.road_list)
        lanes = "".join(
            f"{self.rng.randint(1, 300)}{unit}" for unit in self.rng.choice(("", "", "巷", "巷弄"))
        )
        other = _HAN_SECTION.sub(f"{self.rng.randint(1, 7)}段", road)
        if self.chance(0.3):
            other = _HAN_DIRECTION.sub(self.rng.choice("东西南北"), other)
        if other == road or self.chance(0.4):
            other = _HAN_NAME.sub(lambda name: self._other_name(name[0]), other)
        return road if other in self.roads else other + lanes

    def _other_name(self, name: str) -> str:
        """Streets of one city share many characters, so half of the new names keep one."""
        new = self._han_word(len(name))
        if len(name) > 3 or self.chance(0.5):
            return new
        return name[0] + new[1:] if self.chance(0.5) else new[:-1] + name[-1]

    def _typo(self, word: str) -> str:
        at = self.rng.randrange(1, len(word) - 1)
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        slips = (tail, letter * 2 + tail, tail[0] + letter + tail[1:], self.rng.choice(word) + tail)
        return head + self.rng.choice(slips)

    def _reword(self, address: Address) -> Address:
        """Abbreviate, misspell or shorten the street's name."""
        street = address.street
        if address.han:
            if "&" in street:
                street = street.replace(" & ", self.rng.choice(_HAN_JOINTS)) + self.rng.choice(
                    _HAN_CROSSINGS
                )
            if address.after and self.chance(0.25):
                if self.chance(0.5) or len(address.after) < 6:  # Too short to stand alone.
                    return address._replace(after="")
                return address._replace(street=address.after, number=None, after="")
            if _HAN_LANE.search(street) and self.chance(0.04):  # A lane bears out a mistyped road.
                at = self.rng.randrange(2)
                mistyped = street[:at] + self._han_word(1) + street[at + 1 :]
                street = self.rng.choice((mistyped, _HAN_SECTION.sub("", street)))
            return address._replace(street=street)
        words = street.split()
        if len(words) > 1 and self.chance(0.08):
            words = [word for word in words if word not in STREET_TYPES] or words
        elif len(words) > 2 and self.chance(0.08):
            words = [word for word in words if len(word) > 3 or word in STREET_TYPES] or words
        elif len(words) > 2 and self.chance(0.04):
            del words[self.rng.randrange(1, len(words) - 1)]
        elif self.chance(0.03):
            words.append(self.rng.choice(("st", "ave")) if STREET_TYPES.isdisjoint(words) else "")
        at = self.rng.randrange(len(words)) if words else 0
        if words and len(words[at]) > 4 and self.chance(0.12):
            cut = len(words[at]) > 8 and self.chance(0.3)
            words[at] = words[at][:4] if cut else self._typo(words[at])
        return address._replace(street=" ".join(words))

    def _fill(self, forms: list[str]) -> str:
        return self.rng.choice(forms).format(n=self.rng.randint(1, 15), m=self.rng.randint(1, 9))

    def _dress(self, address: Address, strange_area: float) -> str:
        """Drop, add and reorder the elements around the street and its number."""
        if address.number is not None and self.chance(0.04):
            suffix = (
                f"-{self.rng.randint(1, 4)}" if address.han else self.rng.choice(("-1", "-a", "b"))
            )
            address = address._replace(suffix="" if address.suffix else suffix)
        house = str(address._replace(before="", after=""))
        dress = self._dress_han if address.han else self._dress_spaced
        text = dress(address, house, strange_area)
        if self.chance(0.04):
            text = f"{self._babble(address.han, self.rng.randint(1, 5), known=0.1)} , {text}"
        return text

    def _dress_han(self, address: Address, house: str, strange_area: float) -> str:
        # Only registers give the village, which would let the model off learning the street.
        area = [part for part in areas(address.before) if part[-1] != "邻" or self.chance(0.1)]
        if self.chance(0.6) and house:
            area = [part for part in area if self.chance(0.65)]
        if house and self.chance(strange_area):
            area = (
                [*area[:1], self._han_word(2) + "区"]
                if self.chance(0.7)
                else [self._han_word(2) + "区"]
            )
        elif house and self.chance(0.04):
            area.append(self._han_word(2) + self.rng.choice(("里", "街道", "镇")))
        elif area and self.chance(0.04):
            area[0] = area[0][:-1]
        after = address.after
        if self.chance(0.06):
            after = self._fill(_HAN_FLATS) + after
        if self.chance(0.12):
            after += self._fill(_HAN_REMARKS) if self.chance(0.4) else ""
            after += self._babble(True, self.rng.randint(0, 3))
        elements = ["".join(area), house, after]
        if self.chance(0.03):
            self.rng.shuffle(elements)
        return "".join(elements)

    def _dress_spaced(self, address: Address, house: str, strange_area: float) -> str:
        if address.number is not None and self.chance(0.03):
            first = address.layout.startswith("{1}")
            layout = "{0} {1}{2}" if first else "{1}{2} {0}"
            house = layout.format(address.street, address.number, address.suffix)
        before, after = address.before, address.after
        if house and self.chance(0.6):
            before = before if self.chance(0.5) else ""
            after = (
                " ".join(w for w in after.split() if self.chance(0.5)) if self.chance(0.4) else ""
            )
        if self.chance(0.04):
            house += " " + self._fill(_LATIN_FLATS)
        if self.chance(0.15 + strange_area / 4):
            for _ in range(self.rng.randint(1, 2)):
                word = self.rng.choice(self.long_words) if self.chance(0.3) else self._latin_word()
                after += self.rng.choice((" ", " , ")) + word
        if self.chance(0.04):
            after += f" {self.rng.randrange(100_000):05}"
        return f"{before} {house} {after}"
