"""Folding each character to one form: width, case, accents, script variants, punctuation."""

import functools
import unicodedata
from collections.abc import Callable

HAN = "\u3007\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
"""A regular-expression class body for Han and kana, which are written without spaces."""

_SPECIAL = {
    "\n": "\n",
    **dict.fromkeys(",;|、。\r\t\x0b\x0c\x85\u2028\u2029", ","),
    **dict.fromkeys("([{【「〔", "("),
    **dict.fromkeys(")]}】」〕", ")"),
    **dict.fromkeys("−~〜", "-"),
    **{mark: mark for mark in "&/#+@.*"},
    **{"⁄": "/", "œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "ı": "i"},
    **{"巿": "市", "衖": "弄"},  # Look-alikes that OpenCC leaves apart.
}


@functools.cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("t2s").convert


def _fold_part(part: str) -> str:
    if part in _SPECIAL:
        return _SPECIAL[part]
    category, name = unicodedata.category(part), unicodedata.name(part, "")
    if category in ("Cf", "Cs") or "\u0300" <= part <= "\u036f" or "VARIATION SELECTOR" in name:
        return ""
    if category == "Nd":
        return str(unicodedata.decimal(part))
    if category == "Pd":
        return "-"
    if name.startswith("CJK UNIFIED"):
        # One character at a time: OpenCC's phrase rules would fold a name by its neighbours.
        simple = _simplifier()(part)
        return simple if simple == part else "".join(map(_fold_part, simple))
    return part if category[0] in "LMN" else " "


class _Folds(dict[int, str]):
    def __missing__(self, code_point: int) -> str:
        parts = unicodedata.normalize(
            "NFKD", unicodedata.normalize("NFKD", chr(code_point)).casefold()
        )
        gap = " " if len(parts) > 1 and "⁄" in parts else ""  # 10½ is not 101/2.
        self[code_point] = folded = gap + "".join(map(_fold_part, parts))
        return folded


_FOLDS = _Folds()


def fold(text: str) -> str:
    """`text` with every character in its one form, and invisible ones removed."""
    return unicodedata.normalize("NFC", text.translate(_FOLDS))
