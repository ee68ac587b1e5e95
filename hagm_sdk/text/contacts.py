"""Removing phone numbers, e-mail addresses and recipients from folded text."""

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
_LONG_NUMBER = re.compile(r"[+(\d][\d ().*-]{5,}\d(?:号|[a-z]| [a-z])?")
_PHONE = re.compile(
    r"""(?:(?<!\d)\+?86[ -]?)? 1[3-9]\d [ -]?[\d*]{4} [ -]?\d{4} (?!\d)
    | (?<!\d) (?: \+\d{1,3} (?:[ .()-]{0,2}\d){7,12}
                | (?!\d{5}-\d{3,4}(?!\d|[ .-]\d)) \(?0\d{1,4}\)? [ .-]?\d{3,4} [ .-]?\d{3,4}
                | (?:1[.-])? \(?\d{3}\)? [ .-]?\d{3} [ .-]\d{4}
                | 0\d (?:[ .-]\d\d){4}
                | \d{3}-\d{4} (?!\ \d*[a-z])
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

_DELIVERY_NOTE = re.compile(
    r"(?:微信|qq|line id)号? ?[a-z\d][a-z\d -]{3,}"
    r"|请?放在?(?:门口|前台|快递柜|驿站|门卫|管理室)[^\n,]*"
)


def remove(text: str) -> str:
    """Remove phone numbers, e-mail addresses and the names that go with them.

    This comes before any space is removed, so that a flat number cannot fuse with a phone number.
    """
    if "@" in text:
        text = _EMAIL.sub(_CONTACT, text)
    text = _LONG_NUMBER.sub(lambda run: _PHONE.sub(_CONTACT, run[0]), text)
    if any(map(text.__contains__, ("电话", "手机", "tel", "ph", _CONTACT))):
        text = _LABELLED_CONTACT.sub(_CONTACT, text)
    if not text.isascii():
        text = _DELIVERY_NOTE.sub(",", _HAN_RECIPIENT.sub(",", text))
    text = _LATIN_RECIPIENT.sub(",", text)
    if _CONTACT in text:
        text = _NAME_BY_CONTACT.sub(",", text).replace(_CONTACT, ",")
    return text
