"""What an address holds besides the place: phone numbers, recipients, floors and flats.

Each rule takes and returns folded text, one address to a line.
"""

import re

from hagm_sdk.text.characters import HAN

SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖萧田董袁潘于蒋蔡余杜叶程苏魏"
    "吕丁任沈姚卢姜崔钟谭陆汪范金石廖贾夏韦付傅方白邹孟熊秦邱江尹薛闫阎雷侯龙史陶黎贺顾毛郝龚邵万钱"
    "严覃武戴莫孔汤洪赖庄游詹简施颜柯翁温康常乔文樊易殷倪章鲁葛伍俞聂齐"
)
HAN_NAME = (
    rf"(?:欧阳|司马|诸葛|上官|[{SURNAMES}])(?:(?![路街巷弄道区市县村镇楼栋苑园店厦])[{HAN}]){{1,2}}"
)
_LATIN_NAME = r"[a-z][a-z.-]*(?:[ ][a-z][a-z.-]*){1,2}"

_STREET_ENDS = ("st", "street", "ave", "avenue", "rd", "road", "dr", "drive", "ln", "lane")
_AFTER_STREET = "(?:" + "|".join(rf"(?<=[ ]{word})" for word in _STREET_ENDS) + ")[ .]+"

_CONTACT = "\x01"  # Stands where a phone number or an e-mail address was. Folding lets none in.
_EMAIL = re.compile(r"[a-z0-9.+-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)+")
_LONG_NUMBER = re.compile(r"[+(\d][\d ().*-]{5,}\d(?:号| [a-z])?")
_PHONE = re.compile(
    r"""(?:(?<!\d)\+?86[ -]?)? 1[3-9]\d [ -]?[\d*]{4} [ -]?\d{4} (?!\d)
    | (?<!\d) (?: \+\d{1,3} (?:[ .()-]{0,2}\d){7,12}
                | \(?0\d{1,4}\)? [ .-]?\d{3,4} [ .-]?\d{3,4}
                | (?:1[.-])? \(?\d{3}\)? [ .-]?\d{3} [ .-]\d{4}
                | 0\d (?:[ .-]\d\d){4}
                | \d{3}-\d{4} (?!\ [a-z])
                | \d{7,} ) (?![\d号])""",
    re.VERBOSE,
)
_CONTACT_LABEL = (
    r"(?:联系电话|联系方式|手机号码|手机号|手机|电话|\b(?:tel|phone|ph|mobile|cell|e-?mail)\b)"
)
_LABELLED_CONTACT = re.compile(rf"{_CONTACT_LABEL}[ .]*(?:{_CONTACT}|\d[\d -]{{5,}}\d)")
_NAME_BY_CONTACT = re.compile(
    rf"""(?:(?<![^\n ,(\d号室楼层]){HAN_NAME}收?
        | (?:^|{_AFTER_STREET}){_LATIN_NAME}) [ ,(]* {_CONTACT}
    | {_CONTACT} [ ,)]* (?:{HAN_NAME}收?(?![{HAN}]) | {_LATIN_NAME}\ *$)""",
    re.VERBOSE | re.MULTILINE,
)
_HAN_RECIPIENT = re.compile(
    rf"""(?:收件人|收货人|联系人|姓名) \ * (?:{HAN_NAME}(?![省市区县])|[{HAN}]{{2,4}}(?![{HAN}]))?
    | [{SURNAMES}][{HAN}]{{0,2}} (?:先生|女士|小姐|太太|师傅|老师)收? (?![{HAN}])""",
    re.VERBOSE,
)
# A title counts only where it opens an element: Rue Monsieur le Prince is a street.
_LATIN_RECIPIENT = re.compile(
    r"""(?: (?:^|[,(\x01])\ * (?:mr|mrs|ms|miss|mme|mlle|monsieur|madame|herr|frau|attention)
        | \b(?:attn|c/o|recipient) )
    \.? (?:\ +[a-z][a-z.-]*){1,3} (?=\ *(?:[,)\d\x01]|$))""",
    re.MULTILINE | re.VERBOSE,
)

_FLOOR = (
    r"第?(?:地下|负|b)?\d{1,3}(?:[-至]\d{1,3})?(?:[楼层]|f(?![a-z]))(?:[之 -]\d{1,2}(?![\d号]))?"
)
_ROOM = r"[a-z]?\d{1,5}(?:-\d+)*[a-z]?号?(?:室|房(?![产地屋]))"
_DOOR = r"-?(?:\d{1,2}-)*\d{3,4}(?![\d号米巷弄])"
# A bare 16楼 is a building in much of China, so a floor counts only after a number or a building.
_HAN_FLAT = re.compile(
    rf"([号栋幢座厦]楼?)(?:-?\d{{1,2}}单元|{_FLOOR}|{_ROOM}|{_DOOR}|地下[室楼]?(?![{HAN}]))+"
)
_HAN_ROOM = re.compile(rf"(?:\d{{1,2}}单元(?:{_FLOOR})?(?:{_ROOM}|{_DOOR})?|{_ROOM}|\d{{1,3}}层)")
_BUILDING_UNIT_ROOM = re.compile(r"-(?<=\d-)\d{1,2}-\d{3,4}(?![\d号])")
_LATIN_FLAT = re.compile(
    r"""\b(?:apt|apartment|appt|appartement|unit|suite|ste|flat|room|rm|floor|fl|etage|whg|piso|кв)
        \b[ .#]* (?:[a-z]?-?\d{1,4}(?:-[a-z\d]{1,3}|[a-z])?|[a-z])\b
    | \b\d{1,3}(?:st|nd|rd|th|e|er|eme)\ (?:floor|fl|etage)\b
    | (?<=[a-z.,])\ ?\#\ ?[a-z]?\d+[a-z]?\b
    | ^\#\ ?\d+[a-z]? [ ,-]+ (?=\d)""",
    re.VERBOSE | re.MULTILINE,
)
_LATIN_FLAT_HINTS = (
    "ap",
    "unit",
    "suite",
    "ste",
    "fl",
    "room",
    "rm",
    "etage",
    "whg",
    "piso",
    "кв",
    "#",
)


def remove_contacts(text: str) -> str:
    """Remove phone numbers, e-mail addresses and the names that go with them.

    This comes before any space is removed, so that a flat number cannot fuse with a phone number.
    """
    if "@" in text:
        text = _EMAIL.sub(_CONTACT, text)
    text = _LONG_NUMBER.sub(lambda run: _PHONE.sub(_CONTACT, run[0]), text)
    if any(map(text.__contains__, ("电话", "手机", "tel", "ph", _CONTACT))):
        text = _LABELLED_CONTACT.sub(_CONTACT, text)
    if not text.isascii():
        text = _HAN_RECIPIENT.sub(",", text)
    text = _LATIN_RECIPIENT.sub(",", text)
    if _CONTACT in text:
        text = _NAME_BY_CONTACT.sub(",", text).replace(_CONTACT, ",")
    return text


def remove_latin_flats(text: str) -> str:
    """Remove "apt 4", "2nd floor" and the like."""
    if any(map(text.__contains__, _LATIN_FLAT_HINTS)):
        return _LATIN_FLAT.sub(",", text)
    return text


def remove_han_flats(text: str) -> str:
    """Remove 3单元, 2楼之1, 1502室 and the like, from text with Arabic numerals and no gaps."""
    return _BUILDING_UNIT_ROOM.sub("栋", _HAN_ROOM.sub("", _HAN_FLAT.sub(r"\1", text)))
