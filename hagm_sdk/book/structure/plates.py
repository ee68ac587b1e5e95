"""Finding the numbers that lead to a row's door, and the side that its street stands on.

The rows vote. A number is a house number where rows that have the same words beside it, and the
next number, lie close on the ground.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hagm_sdk.geometry.sphere import Floats, curve_order, length
from hagm_sdk.text.language import SYNONYMS
from hagm_sdk.text.tokens import Tokens, is_character, is_number, split

LONGEST_NUMBER = 5
"""In digits. Longer ones are codes."""
_VOTING_ROWS = 40_000
_STRETCH_ROWS = 2_000
"""The voters of a larger table are stretches of this many neighbours."""
_NEXT_DOOR_M = 50.0
_LEAST_SHARE = 0.15
"""Of the best score. Postcodes and ordinals get under a twentieth, rare house numbers a third."""
_PRIOR_VOTES = 10
_WARDS = 200
"""A mark with this many votes for each row whose last number it ends is not that of a door."""
_LETTERS = re.compile(r"[^\W\d]{2}")


class Setting(NamedTuple):
    """What a number looks like where it stands. Those of one setting vote together."""

    left: str
    right: str
    odd: bool
    """It is long or has letters run into it, as postcodes and ordinals do."""


class Plate(NamedTuple):
    """Token positions: lanes run from `start` to `door`, and the suffix from there to `stop`."""

    start: int
    door: int
    stop: int
    suffix: str
    setting: Setting


def suffix_at(tokens: Tokens, door: int, mark_of: Callable[[str], str]) -> tuple[str, int]:
    """The suffix of the house number at `door`, as "-1", "b" or "к2 с1", and where it stops.

    A word that stands apart counts if `mark_of` gives the mark that it stands for, and not "".
    """
    words, joints = tokens
    items, at = [], door + 1
    while at < len(words):
        word, joint = words[at], joints[at]
        numbered = at + 1 < len(words) and is_number(words[at + 1]) and len(words[at + 1]) < 4
        if is_number(word):
            if joint not in ("-", "/") or len(word) > 4:
                break
            items.append(f"-{int(word)}")
        elif is_character(word):  # The 13 of 60号院13号楼.
            following = linked(tokens, at - 1)
            if not following or len(words[following]) > 3:
                break
            at = following
            items.append(f"-{int(words[at])}")
        else:
            attached = joint in ("", "-") and len(word) < 4
            mark = word if attached else mark_of(word)
            if (
                mark
                and numbered
                and joints[at + 1] in ("", "" if attached else " ")
                and joint != " & "
            ):
                at += 1
                if attached and len(mark) == 2:  # 6Ас58
                    items.append(mark[0])
                    mark = mark[1]
                mark += str(int(words[at]))
            elif not (attached or (joint == " " and mark == word and _stands_alone(tokens, at))):
                break
            items.append(mark)
        at += 1
    return " ".join(items), at


def _stands_alone(tokens: Tokens, at: int) -> bool:
    """The C of C棟 does not."""
    return bool(tokens.joints[at + 1]) or at + 1 == len(tokens.words)


def _short(word: str) -> str:
    word = SYNONYMS.get(word, word)
    return word if len(word) < 3 else ""


def _no_mark(_: str) -> str:
    return ""


def linked(tokens: Tokens, number: int) -> int | None:
    """The next number, if only one or two Han characters stand between it and this one."""
    words, joints = tokens
    for at in range(number + 1, min(number + 4, len(words))):
        if joints[at] or not is_number(words[number]):
            break
        if not is_character(words[at]):
            return at if at > number + 1 and is_number(words[at]) else None
    return None


def _kind(word: str) -> str:
    return "9" if is_number(word) else "h" if is_character(word) else "w"


def _closeness(beside: list[str], numbers: list[int], xyz: Floats) -> Floats:
    """For each number, from 0 to 1: how close the next one lies that has the same words beside."""
    ids: dict[str, int] = {"": 0}
    runs = np.array([ids.setdefault(words, len(ids)) for words in beside], dtype=np.int64)
    keys, rows, found = np.unique(runs << 20 | numbers, return_index=True, return_inverse=True)
    joined = (np.diff(keys >> 20) == 0) & (keys[1:] >> 20 > 0)
    close = joined / (1 + length(np.diff(xyz[rows], axis=0)) / _NEXT_DOOR_M)
    return np.maximum(np.append(close, 0), np.append(0, close))[found]


def _prior(setting: Setting) -> float:
    """What a setting is taken to score, as a share of the best, until rows show otherwise."""
    if setting.odd:
        return 0.0 if setting.left else 0.2
    return 0.6 if not setting.left else 0.3 if is_character(setting.right) else 0.5


class Habits:
    """How a table writes its house numbers."""

    def __init__(self, texts: Sequence[str], xyz: Floats) -> None:
        voters = curve_order(xyz)
        stretch = np.arange(len(voters)) // _STRETCH_ROWS
        voters = voters[stretch % (len(voters) // _VOTING_ROWS + 1) == 0].tolist()
        random.Random(0).shuffle(voters)  # Any row may then stand for the others of its number.
        rows = {row: split(texts[row]) for row in voters}
        self._last_marks: Counter[str] = Counter()
        closing: Counter[str] = Counter()
        for tokens in rows.values():
            marks = [
                (at, mark)
                for at, mark in enumerate(tokens.words[1:])
                if is_character(mark) and is_number(tokens.words[at])
            ]
            for at, mark in marks:
                self._last_marks[mark] += -1 if linked(tokens, at) else 2
            closing.update(mark for _, mark in marks[-1:])
        self._usual_mark = max([0, *self._last_marks.values()]) / 200
        self._ward_marks = {m for m, n in self._last_marks.items() if n > _WARDS * (closing[m] + 1)}

        found = [(row, plate) for row in voters for plate in self._plates(rows[row])]
        numbers = [int(rows[row].words[plate.door]) for row, plate in found]
        points = xyz[[row for row, _ in found]]
        sides = zip(*(_beside(rows[row], plate) for row, plate in found), strict=True)
        closeness = [_closeness(list(side), numbers, points).tolist() for side in sides]
        self._voters = Counter(plate.setting for _, plate in found)
        self._votes: dict[Setting, float] = defaultdict(float)
        self._for_left: dict[str, float] = defaultdict(float)
        for (_, plate), left, right in zip(found, *closeness, strict=True):
            self._votes[plate.setting] += max(left, right)
            self._for_left[plate.setting.left] += left - right
        spaced = sum(votes for left, votes in self._for_left.items() if left != "h")
        self._leaning = min(max(spaced / 10, -1), 1)
        shares = (self._votes[setting] / (count + 20) for setting, count in self._voters.items())
        self._best = max(0.01, *shares, 0)

    def plate(self, tokens: Tokens) -> Plate | None:
        """A row's likeliest plate, if it has one."""
        best = max(self._plates(tokens), key=self._score, default=None)
        return best if best and self._score(best) >= _LEAST_SHARE else None

    def street_first(self, plate: Plate) -> bool:
        """Whether the street stands ahead of a plate."""
        left, right, _ = plate.setting
        if not left or not right or left == "h":
            return bool(left)
        opens_element = "," in left and "," not in right
        return self._for_left[left] + self._leaning + (-0.2 if opens_element else 0.2) > 0

    def is_mark(self, word: str) -> bool:
        """Whether a character usually ends a house number."""
        return self._last_marks[word] > self._usual_mark

    def is_ward(self, tokens: Tokens, at: int) -> bool:
        """Whether a number is like that of 6邻, which mostly stands ahead of a street."""
        return at >= 0 and linked(tokens, at) == at + 2 and tokens.words[at + 1] in self._ward_marks

    def _score(self, plate: Plate) -> float:
        setting = plate.setting
        votes = self._votes[setting] / self._best + _PRIOR_VOTES * _prior(setting)
        return votes / (self._voters[setting] + _PRIOR_VOTES)

    def _plates(self, tokens: Tokens) -> Iterator[Plate]:
        words, joints = tokens
        stop = 0
        for first, word in enumerate(words):
            if first < stop or not is_number(word) or self.is_ward(tokens, first):
                continue
            start = door = first
            while (lower := linked(tokens, door)) and self._last_marks[words[door + 1]] <= 0:
                door = lower
            if first and not joints[first] and len(words[first - 1]) < 3:
                start -= not is_character(words[first - 1])  # The вл of вл14.
            suffix, stop = suffix_at(tokens, door, _short if start else _no_mark)
            if stop < len(words) and joints[stop] != " , " and not is_number(words[stop]):
                suffix, stop = suffix_at(tokens, door, _no_mark)  # The K of K St is no suffix.
            left = joints[start] + _kind(words[start - 1]) if start else ""
            right = words[stop] if stop < len(words) else ""
            if right and not is_character(right):
                right = joints[stop] + _kind(right)
            digits = max(len(word), len(words[door]))
            odd = start < first or digits == LONGEST_NUMBER or _LETTERS.match(suffix) is not None
            if digits <= LONGEST_NUMBER and (left or right):
                yield Plate(start, door, stop, suffix, Setting(left, right, odd))


def _beside(tokens: Tokens, plate: Plate) -> tuple[str, str]:
    """The words on each side of a plate's door, as far as a comma. A postcode is no street."""
    ahead = tokens.text(0, plate.door if is_number(tokens.words[plate.start]) else plate.start)
    behind = tokens.text(plate.stop, len(tokens.words)).removeprefix(" , ").partition(" , ")[0]
    return ahead.rpartition(" , ")[2], behind if len(behind) > 3 and not behind[:5].strip()[
        :4
    ].isdigit() else ""
