"""Texts that name no place of a table, from which the network and the ranker learn to refuse."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import OSA

from hagm_sdk.book.coding import Groups
from hagm_sdk.book.structure import Address, Addresses, Part, Role
from hagm_sdk.text.tokens import is_character
from hagm_train.data.noise import Draft, Noise
from hagm_train.data.words import STRANGE

_DIRECTION = re.compile("[东西南北](?=.$)")
_NUMBER = re.compile(r"\d+")


def _road(street: str, lanes: Sequence[tuple[int, str]]) -> tuple[str, int]:
    """A street's name and its section, which is a first lane of one digit."""
    return street, lanes[0][0] if lanes and lanes[0][0] < 10 else 0


class MadeUp:
    """Draws such texts, with the random numbers of `noise`, and dresses them as it does."""

    def __init__(self, addresses: Addresses, noise: Noise) -> None:
        self.dress, self.words = noise.dress, noise.words
        self.rng, self.chance = noise.rng, noise.chance
        self.dares = noise.dares
        shapes, (codes, streets) = addresses.shapes, addresses.coded(lambda shape: shape.street)
        self.streets = set(streets)
        self.one_of_each = list(addresses.take(Groups.by(codes).lasts))
        self.roads = {_road(shape.street, shape.lanes) for shape in shapes}
        self.unsectioned = {street for street, section in self.roads if not section}
        remarks = {c for shape in shapes for text in shape.texts(Role.OTHER) for c in text}
        self.remark_characters = sorted(filter(is_character, remarks))

    def like(self, address: Address) -> str:
        """Nonsense, or this address on a street that the table lacks."""
        if self.remark_characters and self.chance(0.3):
            return self._chatter()
        if self.chance(0.5):  # Streets are drawn alike, or those with few doors would get no turn.
            address = self.rng.choice(self.one_of_each)
        draft = Draft(address)
        if self.chance(0.15):
            han = draft.han if self.chance(0.7) else not draft.han
            return self.words.babble(han, self.rng.randint(1, 4), known=0)
        if not self._moved_to_another_section(address, draft):
            other = self._other_han_name if draft.han else self._other_name
            names = (other(address.street or draft.street) for _ in range(5))
            draft.street = next((name for name in names if name not in self.streets), STRANGE)
            if draft.han and OSA.distance(draft.street, address.street) == 1 and self.dares(0.8):
                del draft.ahead[1:]  # In the street's own district, this would be a typo.
            elif not draft.han and self.chance(0.6):
                draft.ahead, draft.behind, draft.foreign = [], [], True
        if draft.han and address.texts(Role.OTHER):
            draft.behind = [Part(Role.OTHER, "", self.words.babble(True, 2))]
        if self.chance(0.1):
            draft.plate = []
        elif self.chance(0.7):  # Another town's door has its own number.
            draft.change(Role.DOOR, str(self.rng.choice(self.one_of_each).number or 1))
            draft.plate = [
                part for part in draft.plate if part.role is not Role.LANE or self._keeps(part)
            ]
        return self.dress(draft, strange_area=0.5)

    def _keeps(self, lane: Part) -> bool:
        return len(lane.text) <= 2 or self.chance(0.5)

    def _moved_to_another_section(self, address: Address, draft: Draft) -> bool:
        section = self.rng.randint(1, 7)
        if address.street in self.unsectioned or not address.lanes or self.chance(0.5):
            return False
        if (address.street, section) in self.roads:
            return False
        at = [part.role for part in draft.plate].index(Role.LANE)
        draft.plate[at] = draft.plate[at]._replace(
            text=_NUMBER.sub(str(section), draft.plate[at].text)
        )
        return True

    def _chatter(self) -> str:
        """Shop names hold every common character and letter, so nonsense has to hold them too."""
        if self.chance(0.5):
            return "".join(self.rng.choices(self.remark_characters, k=self.rng.randint(1, 8)))
        words = [self.words.spaced_word() for _ in range(self.rng.randint(1, 3))]
        if self.chance(0.5):
            words = [str(self.rng.randint(1, 300)), *words, self.rng.choice(("st", "rd", "ave"))]
        return " ".join(words)

    def _other_name(self, street: str) -> str:
        """Towns share their streets' words, so many new names are of the table's own."""
        words, common = street.split(), self.words.common
        own = [at for at, word in enumerate(words) if word not in common] or range(len(words))
        shared = [at for at in range(len(words)) if at not in own]
        if _NUMBER.search(street) and self.chance(0.6):
            return _NUMBER.sub(str(self.rng.randint(1, 99)), street)
        if shared and self.dares(0.25) and self.dares(1):
            words[self.rng.choice((shared[0], shared[-1]))] = self.rng.choice(self.words.types)
            if self.chance(0.4):
                words.append(self.rng.choice((self.words.spaced_word()[:2], *self.words.types[:1])))
        elif self.dares(0.3):
            at = self.rng.choice(own)
            words[at : at + self.chance(0.6)] = [self.rng.choice(self.words.long_words)]
        else:
            for at in own if self.chance(0.7) else [self.rng.choice(own)]:
                words[at] = self.words.spaced_word()
        return " ".join(words)

    def _other_han_name(self, street: str) -> str:
        """Streets of one city share many characters, so half of the new names keep one."""
        if _DIRECTION.search(street) and self.chance(0.3):
            return _DIRECTION.sub(self.rng.choice("东西南北"), street)
        name = street[: max(2, len(street) - 1 - bool(_DIRECTION.search(street)))]
        new = self.words.han_word(len(name))
        if len(name) <= 3 and self.chance(0.5):
            new = name[0] + new[1:] if self.chance(0.5) else new[:-1] + name[-1]
        return new + street[len(name) :]
