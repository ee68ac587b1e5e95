"""The one normalizer, for training and serving alike.

A batch is normalized as one string with an address to a line, so each rule costs one call into
the regular-expression engine. No rule may match across a line break.
"""

import re
from collections.abc import Sequence

from hagm_sdk.text.characters import HAN, Folding, installed_folding
from hagm_sdk.text.language import FLAT_WORDS, SHORT_FORMS, Rule, any_of, rules
from hagm_sdk.text.numerals import arabic_numerals

MAX_CHARACTERS = 1000
"""A text of this length is not taken for an address."""
CONTACT = "\x01"
"""Stands where a phone number or an e-mail address was. Folding lets none in."""

_PLACEHOLDERS = frozenset(
    ["nan", "none", "null", "nil", "na", "n & a", "nat", "无", "暂无", "未知", "不详", "空"]
)
_EMAIL = Rule(r"[a-z0-9.+-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)+", CONTACT, hint="@")
_LONG_NUMBER = re.compile(r"[+(\d][\d ().*-]{5,}\d(?:号|[ -]?[a-z])?")
_PHONE = re.compile(
    r"""(?:(?<!\d)\+?86[ -]?)? 1[3-9]\d [ -]?[\d*]{4} [ -]?\d{4} (?!\d)
    | (?<!\d) (?: \+\d{1,3} (?:[ .()-]{0,2}\d){9,12} (?=\ \d{1,4}(?!\d)(?:-|\ ?[a-z]))
                | \+\d{1,3} (?:[ .()-]{0,2}\d){7,12}
                | (?!\d{5}[ -]\d{3,4}(?!\d|[ .-]\d{3}))
                  \(?0\d{1,4}\)? [ .-]?\d{3,4} [ .-]?\d{3,4}
                | (?:1[.-])? \(?\d{3}\)? [ .-]?\d{3} [ .-]\d{4}
                | 0\d (?:[ .-]\d\d){4}
                | \d{3}-\d{4} (?!\ \d*[a-z])
                | \d{7,} ) (?![\d号])""",
    re.VERBOSE,
)
_FLAT = Rule(
    rf"\b(?:{any_of(FLAT_WORDS)})\b[ .#]*(?:[a-z]?-?\d{{1,4}}(?:-[a-z\d]{{1,3}}|[a-z])?|[a-z])\b",
    ",",
    hint=any_of(FLAT_WORDS),
    removes=True,
)
_FOLDED, _SPACED, _UNSPACED = [_FLAT, *rules("folded")], rules("spaced"), rules("unspaced")

_LOOSE_DASH = re.compile(r"-(?:(?<!\d-)|(?![\da-z]))")
_LETTER_SLASH = re.compile(r"/(?<=\d/)(?=[a-z]\b)")
_LOOSE_SLASH = re.compile(r"/(?:(?<![\da-z]/)|(?!\d))")
_SPACED_FRACTION = re.compile(r" (?<=\d ) *(?=\d/\d\b)")
_COMMAS = re.compile(r", (?<=[,&] , )")
_NUMBER_COMMA = re.compile(r"^(\d{1,5}(?:-?[a-z]| [a-z])?) ,(?! \d)", re.MULTILINE)
_FUSED_NUMBER = re.compile(r"^(\d{1,5})(?!eme)(?=[a-z]{3})", re.MULTILINE)
_HAN_GAP = re.compile(rf"[ ,](?:(?<=[{HAN}].)[ ,]*|[ ,]*(?=[{HAN}]))")
_PUNCTUATION = {".": " ", "*": " ", "#": " ", "+": " & ", "@": " & ", "&": " & "}
_PUNCTUATION |= dict.fromkeys("()," + CONTACT, " , ")


def mark_contacts(folded: str) -> str:
    """Put `CONTACT` in place of each phone number and e-mail address.

    This comes before any space is removed, so that a flat number cannot fuse with a phone number.
    """
    return _LONG_NUMBER.sub(lambda run: _PHONE.sub(CONTACT, run[0]), _EMAIL.apply(folded))


def _split_words(text: str, spelt_out: tuple[str, ...]) -> str:
    """Leave single spaces between words in their short forms, and set off the marks that count."""
    text = _FUSED_NUMBER.sub(r"\1 ", _LOOSE_DASH.sub(" ", text))
    if "/" in text:  # 12/b and 12 1/2 are house numbers; Oak St/Elm St is a crossing.
        text = _SPACED_FRACTION.sub("-", _LOOSE_SLASH.sub(" & ", _LETTER_SLASH.sub("-", text)))
    for mark, replacement in _PUNCTUATION.items():
        text = text.replace(mark, replacement)
    words = text.replace("\n", " \0 ").split()
    short = list(map(SHORT_FORMS.get, words, words))
    for at in range(len(words) - 1) if spelt_out else ():
        if words[at] != short[at] and f"{words[at]} {short[at + 1]}" in spelt_out:
            short[at] = words[at]
    text = _COMMAS.sub("", " ".join(short))
    return "\n".join([line.strip(" ,&") for line in text.split("\0")])


def _applied(stage: list[Rule], text: str, fold: Folding, keep_details: bool) -> str:
    for rule in stage:
        if not (keep_details and rule.removes) and rule.unless not in fold.spelt_out:
            text = rule.apply(text)
    return text


def normalize_batch(
    texts: Sequence[str], fold: Folding | None = None, *, keep_details: bool = False
) -> list[str]:
    """The normal form of each text, which is "" for one that names nothing or is too long.

    It has no phone numbers, e-mail addresses, floors or flats, unless they are to be kept.
    """
    if not texts:
        return []
    if max(map(len, texts)) >= MAX_CHARACTERS:
        texts = [text if len(text) < MAX_CHARACTERS else "" for text in texts]
    text = "\n".join(texts)
    if text.count("\n") >= len(texts):
        text = "\n".join([line.replace("\n", ",") for line in texts])
    fold = installed_folding() if fold is None else fold
    text = fold(text)
    text = _applied(_FOLDED, text if keep_details else mark_contacts(text), fold, keep_details)
    text = _NUMBER_COMMA.sub(
        r"\1", _applied(_SPACED, _split_words(text, fold.spelt_out), fold, keep_details)
    )
    if not text.isascii():
        text = _applied(_UNSPACED, arabic_numerals(_HAN_GAP.sub("", text)), fold, keep_details)
    return ["" if line in _PLACEHOLDERS else line.rstrip() for line in text.split("\n")]


def normalize(text: str, fold: Folding | None = None) -> str:
    """The normal form of one text."""
    return normalize_batch([text], fold)[0]
