"""What the files in `languages/` say, all together. Their README gives the format."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hagm_sdk.text.characters import HAN

_FILES = [
    tomllib.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).with_name("languages").glob("*.toml"))
]


class Rule:
    """A replacement in text that has one address to a line.

    The engine skips through text quickly only in search of plain characters, so a costly pattern
    is tried only on the lines that hold a `hint`.
    """

    def __init__(
        self, pattern: str, to: str, hint: str = "", removes: bool = False, unless: str = ""
    ) -> None:
        self.removes, self.unless = removes, unless
        self._pattern = re.compile(pattern.replace("{HAN}", HAN), re.MULTILINE)
        self._to = to
        self._from_hint = re.compile(f"(?:{hint}).*") if hint else None

    def apply(self, text: str) -> str:
        """The text with every match replaced."""
        if not self._from_hint:  # `sub` reads its replacement even if nothing matches.
            return self._pattern.sub(self._to, text) if self._pattern.search(text) else text
        parts: list[str] = []
        done = 0
        while found := self._from_hint.search(text, done):
            start = text.rfind("\n", 0, found.start()) + 1
            parts += text[done:start], self._pattern.sub(self._to, text[start : found.end()])
            done = found.end()
        return "".join(parts) + text[done:] if parts else text


def _listed(key: str) -> list[Any]:
    return [entry for file in _FILES for entry in file.get(key, ())]


def _mapped(key: str) -> dict[str, Any]:
    return {name: value for file in _FILES for name, value in file.get(key, {}).items()}


def _first_of_each(groups: Iterable[str]) -> dict[str, str]:
    return {word: group.split()[0] for group in groups for word in group.split()}


def any_of(words: Iterable[str]) -> str:
    """A pattern for one of some words, which matches nothing if there are none."""
    return "|".join(map(re.escape, words)) or "(?!)"


def rules(stage: str) -> list[Rule]:
    """The rules of a stage, by language and then in their file's order."""
    return [
        Rule(**{key: value for key, value in rule.items() if key != "stage"})
        for rule in _listed("rule")
        if rule["stage"] == stage
    ]


SHORT_FORMS = _first_of_each(_listed("street_types") + _listed("short_forms"))
SPELLINGS = {
    short: [w for w in SHORT_FORMS if SHORT_FORMS[w] == short]
    for short in set(SHORT_FORMS.values())
}
"""What each short form may have been typed as."""
SYNONYMS = _first_of_each(_listed("synonyms"))
STREET_TYPES = frozenset(_first_of_each(_listed("street_types")).values())
NUMERALS: dict[str, int] = _mapped("numerals")
ROMANIZED_MARKS: dict[str, str] = _mapped("romanized_marks")
PINYIN_MARKS: dict[str, str] = _mapped("pinyin_marks")
ROMANIZED_WORDS: dict[str, str] = _mapped("romanized_words")
FLAT_WORDS: list[str] = _listed("flat_words")
PERSONAL_WORDS: list[str] = _listed("personal_words")
CROSSING_WORDS = frozenset(_listed("crossing_words"))
TOWN_ENDINGS = frozenset(_listed("town_endings"))
AREA_ENDINGS = TOWN_ENDINGS.union(_listed("area_endings"))
BUILDING_MARKS = frozenset(_listed("building_marks"))
PLACE_ENDINGS = frozenset(_listed("place_endings"))
