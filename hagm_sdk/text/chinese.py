"""Rules for Chinese addresses. Each takes and returns folded text, one address to a line."""

import re
from functools import lru_cache

from hagm_sdk.text.characters import HAN

_DIGITS = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"〇": 0, "两": 2}
_POWERS = {"十": 10, "百": 100, "千": 1000}
_NUMERAL = f"[{''.join(_DIGITS)}{''.join(_POWERS)}廿卅]"
_COUNTED = re.compile(rf"{_NUMERAL}{_NUMERAL}{{0,7}}(?=[号栋幢座楼层室段巷弄邻番之]|单元|丁目)")
_SUB_NUMERAL = re.compile(rf"之(?<=[\d号楼]之)({_NUMERAL}{{1,3}})")
_WELL_FORMED = re.compile("([^十百千]千)?([^十百千]百)?[零〇]?([^十百千]?十)?[^十百千]?")

_GAP = re.compile(rf"[ ,](?:(?<=[{HAN}].)[ ,]*|[ ,]*(?=[{HAN}]))")
_POSTCODE = re.compile(
    rf"^(?:台湾|中国|taiwan|china)?\d{{3,6}}(?=[{HAN}]{{2,5}}[省市县区])", re.MULTILINE
)
_DOUBLED_AREA = re.compile(rf"^([{HAN}]{{2,3}}省|)([{HAN}]{{2,12}}?[省市区县])\2+", re.MULTILINE)
_NUMBER_FIRST = re.compile(
    r"^(\d{1,4}(?:-\d+)?)号?([^\d\n号][^\n号]*[路街道巷弄段])$", re.MULTILINE
)
_SUB_NUMBER = re.compile(r"号?之(?:(?<=\d之)|(?<=\d号之))(\d+)号?")
_JAPANESE_BLOCK = re.compile(r"丁目(\d+)(?:(?:番地?|-)(\d+)号?|番地?)?")
_NUMBER_LIST = re.compile(r"([路街道巷弄段]\d+(?:-\d+)?)号?(?: , \d+(?:-\d+)?)+号")
_BARE_NUMBER = re.compile(r"([路街道巷弄段]\d+(?:-\d+)?)(?![\d号巷弄段米楼层栋幢邻室单a-z-])")


@lru_cache(maxsize=1024)
def _arabic(numeral: str) -> str:
    """The digits of a Han numeral, or the numeral itself if it is no number."""
    spelt = numeral.replace("廿", "二十").replace("卅", "三十")
    if not _POWERS.keys() & spelt:
        return "".join(str(_DIGITS[digit]) for digit in spelt)
    if not _WELL_FORMED.fullmatch(spelt):
        return numeral
    total = digit = 0
    for character in spelt:
        if character in _POWERS:
            total, digit = total + (digit or 1) * _POWERS[character], 0
        else:
            digit = _DIGITS[character]
    return str(total + digit)


def arabic_numerals(text: str) -> str:
    """Write 十三号 as 13号. Numerals that count nothing, as in 五一路, are names and stay."""
    text = _COUNTED.sub(lambda match: _arabic(match[0]), text)
    return _SUB_NUMERAL.sub(lambda match: "之" + _arabic(match[1]), text)


def close_gaps(text: str) -> str:
    """Remove the spaces and commas beside Han characters."""
    return _GAP.sub("", text)


def standard_form(text: str) -> str:
    """Drop a postcode and a doubled city, and write the house number as 59-4号 after its street."""
    text = _POSTCODE.sub("", text)
    text = _DOUBLED_AREA.sub(r"\1\2", text)
    text = _NUMBER_FIRST.sub(r"\2\1号", text)
    if "丁目" in text:  # 2丁目8番1号 is 2-8-1.
        text = _JAPANESE_BLOCK.sub(lambda m: "".join(f"-{n}" for n in m.groups() if n), text)
    if "之" in text:
        text = _SUB_NUMBER.sub(r"-\1号", text)
    if "," in text:  # Of 61、63、65号, the first stands for all.
        text = _NUMBER_LIST.sub(r"\1号", text)
    return _BARE_NUMBER.sub(r"\1号", text)
