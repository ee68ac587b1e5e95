"""Turning a register's tidy addresses into what people type.

It works on the parts that the table has shown its rows to have, with the table's own words.
"""

import re

from hagm_sdk.book.structure import Address, Addresses, Part, Role
from hagm_sdk.book.structure.address import PLATE, written
from hagm_sdk.text.characters import is_han
from hagm_train.data.words import Words

_HAN_FLATS = ["{n}楼", "{n}楼之{m}", "{n}、{m}楼", "b{m}", "地下{m}楼"]
_HAN_FLATS += ["{m}单元{n}0{m}室", "{n}楼{n}0{m}"]
_HAN_REMARKS = ["附近", "旁", "对面", "前", "口", "东侧", "北侧", "内"]
_HAN_REMARKS += ["及{n}号", "至{n}{m}号", "{n}{m}号"]
_HAN_JOINTS = ["与", "", "&", "和"]
_HAN_CROSSINGS = ["口", "路口", "交叉口", ""]
_SPACED_JOINTS = [" and ", " at ", " ", " , "]
_FLATS_BEHIND = [" apt {n}", " #{n}", " {n}b", " {m}th floor", " rear", " bldg {m}"]
_FLATS_BEHIND += [" , {m}o {m}a", " , {n}"]
_FLATS_AHEAD = ["{n}-", "{n}-", "{m}0{m}-", "{n} ", "{m}0{m} ", "{n} , ", "{n}a-"]
_ORDINAL = re.compile(r"(?<=\d) ?[^\W\d]{1,2}\b")
_MARK = re.compile(r"([^\W\d]+)(\d+)")


class Draft:
    """An address in the course of being retyped."""

    def __init__(self, address: Address) -> None:
        parts = address.parts
        core = [at for at, part in enumerate(parts) if part.role not in (Role.AREA, Role.OTHER)]
        if not core:  # A name alone stands for the street.
            core = [at for at, part in enumerate(parts) if part.role is Role.OTHER][:1] or [0]
        house = parts[core[0] : core[-1] + 1]
        self.ahead, self.behind = list(parts[: core[0]]), list(parts[core[-1] + 1 :])
        self.opening = house[0].joint
        self.plate = [part for part in house if part.role in PLATE]
        self.street = written(part for part in house if part.role not in PLATE)
        self.street_first = address.street_first
        self.han = is_han(self.street)
        self.foreign = False
        """It has become an address of some other town."""

    def house(self) -> str:
        """The street and the numbers."""
        numbers = written(self.plate)
        if not numbers or not self.street:
            return numbers or self.street
        if self.street_first:
            return self.street + (self.plate[0].joint or " " * (not self.han)) + numbers
        return f"{numbers} {self.street}"

    def change(self, role: Role, text: str) -> None:
        """Give the plate's parts of a role another text."""
        self.plate = [p._replace(text=text) if p.role is role else p for p in self.plate]

    def drop(self, *roles: Role) -> None:
        """Leave some parts out of the plate."""
        self.plate = [part for part in self.plate if part.role not in roles]


class Noise:
    """Draws variations of the addresses of one table.

    `boldness` scales the changes to the street and its numbers. The ranker needs many of those.
    The network, being small, pays for them with its precision on tidy text. `town` is that of
    a table that names none.
    """

    def __init__(
        self, addresses: Addresses, seed: int, boldness: float = 0.4, town: str = ""
    ) -> None:
        self.boldness, self.town = boldness, town
        self.words = Words(dict.fromkeys(address.street for address in addresses.shapes), seed)
        self.rng, self.chance = self.words.rng, self.words.chance

    def dares(self, probability: float) -> bool:
        """True with this probability at a boldness of 1."""
        return self.rng.random() < probability * self.boldness

    def typed(self, address: Address) -> str:
        """The address as someone might write it."""
        return self.dress(self._reworded(Draft(address)), strange_area=0.04)

    def vague(self, address: Address) -> str:
        """The street alone, or some localities alone."""
        if (areas := address.texts(Role.AREA)) and self.chance(0.2):
            return " ".join([area for area in areas if self.chance(0.6)] or areas)
        draft = Draft(address)
        draft.drop(Role.DOOR, Role.SUFFIX, Role.MARK)
        del draft.plate[self.rng.randint(0, len(draft.plate) + 1) :]
        draft.behind = [part for part in draft.behind if part.role is Role.AREA]
        if draft.behind and self.chance(0.15):  # The 8 of "Paris 8" is no door.
            draft.behind = [draft.behind[-1], Part(Role.OTHER, " ", self._fill(["{n}"]))]
        return self.dress(self._reworded(draft), strange_area=0.04)

    def _fill(self, forms: list[str]) -> str:
        return self.rng.choice(forms).format(n=self.rng.randint(1, 15), m=self.rng.randint(1, 9))

    def _reworded(self, draft: Draft) -> Draft:
        (self._reword_han if draft.han else self._reword_spaced)(draft)
        return draft

    def _reword_han(self, draft: Draft) -> None:
        street, names = draft.street, [p.text for p in draft.behind if p.role is Role.OTHER]
        if "&" in street:
            joint, ending = self.rng.choice(_HAN_JOINTS), self.rng.choice(_HAN_CROSSINGS)
            draft.street = street.replace(" & ", joint) + ending
        elif names and self.chance(0.25):
            draft.behind = []
            if self.chance(0.5) and len(names[0]) >= 6:  # Long enough to stand alone.
                draft.street, draft.plate = names[0], []
        elif draft.plate and not names and self.dares(0.12):
            lanes = [part.text for part in draft.plate if part.role is Role.LANE]
            if lanes and len(lanes[0]) == 2 and self.chance(0.3):  # A section, being of one digit.
                del draft.plate[0]
            elif lanes or draft.ahead:  # Either bears out a mistyped road.
                at = self.rng.randrange(2)
                draft.street = street[:at] + self.words.han_word(1) + street[at + 1 :]
                if not lanes:
                    draft.street, draft.ahead = written(draft.ahead) + draft.street, []

    def _reword_spaced(self, draft: Draft) -> None:
        """Shorten, reorder or misspell the street's name."""
        street = _ORDINAL.sub("", draft.street) if self.dares(0.1) else draft.street
        words, common = street.split(), self.words.common
        if not words:
            return
        at = self.rng.randrange(len(words))
        if len(words) > 1 and self.dares(0.18):
            words = [w for w in words if w not in common or self.chance(0.4)] or words
        elif len(words) > 2 and self.dares(0.05) and words[at] != "&":
            del words[min(max(at, 1), len(words) - 2)]
        elif len(words) > 1 and self.dares(0.08):
            end = self.rng.choice((0, -1))
            if words[end] in common:
                words.insert(len(words) * (end + 1), words.pop(end))
        elif self.dares(0.02 if self.words.type_set.intersection(words) else 0.4):
            words.insert(len(words) * self.chance(0.6), self.rng.choice(self.words.types))
        elif len(words) > 1 and words[-1] in common and self.dares(0.02):
            words[-1] = self.rng.choice(self.words.types)
        elif len(words) > 1 and self.dares(0.02):
            words[at : at + 2] = ["".join(words[at : at + 2])]
        if self.dares(0.25):
            words = [self.words.abbreviated(w) if w in common and len(w) > 3 else w for w in words]
        at = self.rng.randrange(len(words))
        if len(words[at]) > 3 and words[at].isalpha() and self.dares(0.25):
            cut = len(words[at]) > 8 and self.chance(0.2)
            words[at] = words[at][:4] if cut else self.words.typo(words[at])
        joint = self.rng.choice(_SPACED_JOINTS) if self.dares(0.5) else " & "
        draft.street = " ".join(words).replace(" & ", joint)

    def _renumber(self, draft: Draft) -> None:
        """Write the numbers in other ways: with dashes, a range, or another suffix."""
        texts = {part.role: part.text for part in draft.plate}
        if Role.DOOR not in texts:
            return
        door = [part.role for part in draft.plate].index(Role.DOOR)
        if Role.LANE in texts and self.dares(0.05):
            lane = draft.plate[door - 1]
            joint = "-" if not lane.text.isdigit() else " "
            draft.plate[door - 1] = lane._replace(text=lane.text.rstrip("段巷弄"))
            draft.plate[door] = draft.plate[door]._replace(joint=joint)
        if Role.SUFFIX in texts and self.dares(0.3):
            apart = _MARK.sub(self.rng.choice((r"\1\2", r", \1 \2")), texts[Role.SUFFIX])
            joint = (
                draft.plate[door + 1].joint if apart[0].isdigit() else self.rng.choice(("", " "))
            )
            draft.plate[door + 1] = Part(Role.SUFFIX, joint, apart)
        elif self.dares(0.06):
            draft.drop(Role.SUFFIX)
            if Role.SUFFIX not in texts:
                next_door = str(int(texts[Role.DOOR]) + self.rng.choice((2, 2, 4)))
                new = [("-", str(self.rng.randint(1, 4)))]
                new += (
                    [] if draft.han else [("-", next_door), (" ", next_door), ("", "b"), (" ", "a")]
                )
                draft.plate.insert(door + 1, Part(Role.SUFFIX, *self.rng.choice(new)))

    def dress(self, draft: Draft, strange_area: float) -> str:
        """Drop, add and reorder what stands around the street and its number."""
        self._renumber(draft)
        dress = self._dress_han if draft.han else self._dress_spaced
        text = dress(draft, strange_area)
        if self.chance(0.05):
            text = f"{self.words.babble(draft.han, self.rng.randint(1, 5), known=0.1)} , {text}"
        return text

    def _dress_han(self, draft: Draft, strange_area: float) -> str:
        # Only registers give the village, which would let the model off learning the street.
        area = [part.text for at, part in enumerate(draft.ahead) if at < 2 or self.chance(0.5)]
        if any(text[0].isdigit() for text in area) and self.chance(0.9):
            del area[2:]
        if self.chance(0.6):
            area = [name for name in area if self.chance(0.65)]
        if self.chance(strange_area):
            area = [*area[: self.chance(0.7)], self.words.han_word(2) + "区"]
        elif self.chance(0.04):
            area.append(self.words.han_word(2) + self.rng.choice(("里", "街道", "镇")))
        elif area and self.chance(0.04):
            area[0] = area[0][:-1]
        after = written(draft.behind)
        if self.chance(0.06):
            after = self._fill(_HAN_FLATS) + after
        if self.chance(0.15):
            after += self._fill(_HAN_REMARKS) if self.chance(0.4) else ""
            after += self.words.babble(True, self.rng.randint(0, 3))
        elements = ["".join(area), draft.house() + " " * after[:1].isascii(), after]
        if self.chance(0.03):
            self.rng.shuffle(elements)
        return "".join(elements)

    def _dress_spaced(self, draft: Draft, strange_area: float) -> str:
        if draft.plate and self.dares(0.05):
            draft.street_first = not draft.street_first
        house = draft.house()
        if draft.plate and self.dares(0.1):
            first = not draft.street_first and self.chance(0.6)
            house = self._fill(_FLATS_AHEAD) + house if first else house + self._fill(_FLATS_BEHIND)
        ahead, behind = draft.ahead, draft.behind
        if self.chance(0.6):
            ahead = ahead if self.chance(0.5) else []
            behind = [part for part in behind if self.chance(0.5)] if self.chance(0.4) else []
        if self.town and not draft.foreign and self.chance(0.3):
            town = self.town if self.chance(0.6) else self.town.partition(" ,")[0]
            behind.append(Part(Role.AREA, self.rng.choice((" ", " , ")), town))
        if behind and self.dares(0.05):
            ahead = [behind.pop(self.rng.randrange(len(behind))), *ahead]
        if self.chance(0.15 + strange_area / 4):
            for _ in range(self.rng.randint(1, 2)):
                known = self.chance(0.3)
                word = self.rng.choice(self.words.long_words) if known else self.words.spaced_word()
                at = len(behind) * self.chance(0.6)
                behind.insert(at, Part(Role.OTHER, self.rng.choice((" ", " , ", " , ")), word))
        if self.chance(0.04):
            behind.append(Part(Role.OTHER, " ", f"{self.rng.randrange(100_000):05}"))
        opening = (draft.opening or " ") * bool(ahead)
        text = written(ahead) + opening + house + "".join((p.joint or " ") + p.text for p in behind)
        return text.replace(" , ", " ") if self.chance(0.12) else text
