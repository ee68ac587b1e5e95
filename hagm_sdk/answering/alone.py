"""The network's own answers, where there is no book to read a text by."""

import re
from collections.abc import Callable, Iterator, Sequence

from hagm_sdk.answering.answers import Answer, Outcome
from hagm_sdk.answering.calibration import Opinions
from hagm_sdk.book.columns import Memo
from hagm_sdk.book.home import Home
from hagm_sdk.book.phrases import span
from hagm_sdk.book.towns import towns
from hagm_sdk.geometry.sphere import Point
from hagm_sdk.results import Reason, Source
from hagm_sdk.text.characters import HAN
from hagm_sdk.text.language import TOWN_ENDINGS
from hagm_sdk.text.tokens import Tokens, is_character, is_number, respelt

_HAN_NAME = 3
"""The usual length of a Chinese street's name."""
_NO_POINT = 0.0, 0.0, 0.0
"""Seen from the Earth's centre, only the table's own names are near."""
_BOX_M = 2000.0
"""Small beside the reach of a town."""

_LETTERS = rf"[^ \d,&/{HAN}-]{{2}}"
_TOWN = f"[{''.join(sorted(TOWN_ENDINGS))}]"
_HAN_HEAD = re.compile(rf"(?!.*{_LETTERS})([{HAN}]{{2,6}}?{_TOWN}|[{HAN}]{{2}})[{HAN}]{{3}}")
_HAN_SIGN = re.compile(rf"^..{_TOWN}|\d{{4}}|{_LETTERS}")
"""An unknown town's name, a postcode, or a town in another script."""
_HAN_SEAM = re.compile(rf"(?:^|(?<=[^{HAN}])|(?<=\d[{HAN}])|(?=...?{_TOWN}))(?=([{HAN}]{{2}}))")
"""The first two characters at each place where `towns_in` looks for a name."""


class Unaided:
    """Answers by the network. `knows` says whether a word is in its vocabulary."""

    def __init__(self, home: Home, knows: Callable[[str], bool]) -> None:
        self._home, self._knows = home, knows
        self._own_heads, self._own_streets = Memo(self._is_own_town), Memo(self._is_own_street)

    def outcomes(self, texts: Sequence[str], opinions: Opinions) -> Iterator[Outcome]:
        """The outcome of each text."""
        columns = opinions.points, opinions.radius_m, opinions.doubt, opinions.numbered
        rows = zip(texts, *[column.tolist() for column in columns], strict=True)
        for text, point, radius_m, doubt, numbered in rows:
            if not self.is_plainly_here(text, point) and self.is_elsewhere(text, point):
                yield Reason.OTHER_PLACE
            elif doubt > 0:
                yield Reason.UNKNOWN_PLACE if numbered else Reason.NOT_AN_ADDRESS
            else:
                yield Answer(point, Source.MODEL, radius_m)

    def is_elsewhere(self, text: str, point: Point) -> bool:
        """Whether a text names another town than that of the network's answer."""
        tokens = respelt(text)
        named = self._home.localities(tokens, point)
        return self._home.is_elsewhere(tokens, named, _street(tokens, self._knows))

    def is_plainly_here(self, text: str, point: Point) -> bool:
        """Spares most texts `is_elsewhere`, by a part that many share: their town or street."""
        if not is_character(text[0]):
            number, _, rest = text.partition(" ")
            box = point[0] // _BOX_M, point[1] // _BOX_M, point[2] // _BOX_M
            return number.isdecimal() and self._own_streets[rest, box]
        if (head := _HAN_HEAD.match(text)) and self._own_heads[head[1]]:
            return True
        return not (
            _HAN_SIGN.search(text) or any(map(towns().phrases.starts, _HAN_SEAM.findall(text)))
        )

    def _is_own_town(self, head: str) -> bool:
        named = self._home.localities(respelt(head), _NO_POINT)
        return bool(named) and all(place.circles and place.town for place in named)

    def _is_own_street(self, key: tuple[str, Point]) -> bool:
        after_the_number, box = key
        return not self.is_elsewhere(f"1 {after_the_number}", [(s + 0.5) * _BOX_M for s in box])


def _street(tokens: Tokens, knows: Callable[[str], bool]) -> int:
    """A bit for the first number, and for the known words around it as far as a comma."""
    words, joints = tokens
    door = next((at for at, word in enumerate(words) if is_number(word)), 0)
    if not words or is_character(words[0]):
        return span(max(door - _HAN_NAME, 0), door + 1) if door else 0
    start, stop = door, door + 1 if door else min(2, len(words))
    while start and (start == door or "," not in joints[start]) and knows(words[start - 1]):
        start -= 1
    while stop < len(words) and "," not in joints[stop] and words[stop].isalpha():
        if not knows(words[stop]):
            break
        stop += 1
    return span(start, stop)
