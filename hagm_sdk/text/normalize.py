"""The one normalizer, for training and serving alike.

A batch is normalized as one string with an address to a line, so each rule costs one call into
the regular-expression engine. No rule may match across a line break.
"""

import re
from collections.abc import Sequence

from hagm_sdk.text import chinese, contacts, flats
from hagm_sdk.text.characters import fold
from hagm_sdk.text.words import SHORT_FORMS

MAX_CHARACTERS = 1000
"""The longest text that is taken for an address."""

_PLACEHOLDERS = frozenset(
    ["nan", "none", "null", "nil", "na", "n & a", "nat", "无", "暂无", "未知", "不详", "空"]
)
_LOOSE_DASH = re.compile(r"-(?:(?<!\d-)|(?![\da-z]))")
_LETTER_SLASH = re.compile(r"/(?<=\d/)(?=[a-z]\b)")
_LOOSE_SLASH = re.compile(r"/(?:(?<![\da-z]/)|(?!\d))")
_SPACED_FRACTION = re.compile(r" (?<=\d ) *(?=\d/\d\b)")
_COMMAS = re.compile(r", (?:, )+")
_NUMBER_COMMA = re.compile(r"^(\d{1,5}(?:-?[a-z]| [a-z])?) ,(?! \d)", re.MULTILINE)
_NUMBER_SIGN = re.compile(r" (?:no|nr|д|дом) (?=\d)")
_FUSED_STREET = re.compile(r"str(?<=[a-z]{3}str)(?:asse)?\b")
_FUSED_NUMBER = re.compile(r"^(\d{1,5})(?!eme)(?=[a-z]{3})", re.MULTILINE)
_PUNCTUATION = {".": " ", "*": " ", "#": " ", "+": " & ", "@": " & ", "&": " & "}
_PUNCTUATION |= dict.fromkeys("(),", " , ")


def _split_words(text: str) -> str:
    """Leave single spaces between words in their short forms, and set off the marks that count."""
    text = _FUSED_NUMBER.sub(r"\1 ", _LOOSE_DASH.sub(" ", text))
    text = _FUSED_STREET.sub(" st", text)  # Hauptstraße, Hauptstr. and Haupt Straße are one.
    if "/" in text:  # 12/b and 12 1/2 are house numbers; Oak St/Elm St is a crossing.
        text = _SPACED_FRACTION.sub("-", _LOOSE_SLASH.sub(" & ", _LETTER_SLASH.sub("-", text)))
    for mark, replacement in _PUNCTUATION.items():
        text = text.replace(mark, replacement)
    words = text.replace("\n", " \0 ").split()
    text = _COMMAS.sub(", ", " ".join(map(SHORT_FORMS.get, words, words)))
    return "\n".join([line.strip(" ,&") for line in text.split("\0")])


def normalize_batch(texts: Sequence[str], *, keep_details: bool = False) -> list[str]:
    """The normal form of each text, which is "" for one that names nothing."""
    if not texts:
        return []
    text = "\n".join(texts)
    if text.count("\n") >= len(texts):
        text = "\n".join([line.replace("\n", ",") for line in texts])
    text = fold(text)
    if not keep_details:
        text = flats.remove_spaced(contacts.remove(text))
    text = _NUMBER_COMMA.sub(r"\1", _NUMBER_SIGN.sub(" ", _split_words(text)))
    if not text.isascii():
        text = chinese.arabic_numerals(chinese.close_gaps(text))
        if not keep_details:
            text = flats.remove_han(text)
        text = chinese.standard_form(text)
    return ["" if line in _PLACEHOLDERS else line for line in text.split("\n")]


def normalize(text: str) -> str:
    """The normal form of one text."""
    return normalize_batch([text])[0]
