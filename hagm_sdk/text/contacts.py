"""Removing phone numbers, e-mail addresses and recipients from folded text."""

import re

from hagm_sdk.text.characters import HAN
from hagm_sdk.text.rules import RareRule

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
_EMAIL = RareRule(r"[a-z0-9.+-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)+", "@")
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
_HAN_LABELS = "联系电话|联系方式|手机号码|手机号|手机|电话"
_LATIN_LABELS = "tel|phone|ph|mobile|cell|email|e-mail"
_LABELLED_CONTACT = RareRule(
    rf"(?:{_HAN_LABELS}|\b(?:{_LATIN_LABELS})\b)[ .]*(?:{_CONTACT}|\d[\d -]{{5,}}\d)",
    f"{_HAN_LABELS}|{_LATIN_LABELS}",
)
_NAME_BY_CONTACT = RareRule(
    rf"""(?:(?<![^\n ,(\d号室楼层]){HAN_NAME}收?
        | (?:^|{_AFTER_STREET}){_LATIN_NAME}) [ ,(]* {_CONTACT}
    | {_CONTACT} [ ,)]* (?:{HAN_NAME}收?(?![{HAN}]) | {_LATIN_NAME}\ *$)""",
    _CONTACT,
    re.VERBOSE,
)
_HAN_ROLES, _HAN_TITLES = "收件人|收货人|联系人|姓名", "先生|女士|小姐|太太|师傅|老师"
_HAN_RECIPIENT = RareRule(
    rf"""(?:{_HAN_ROLES}) \ * (?:{HAN_NAME}(?![省市区县])|[{HAN}]{{2,4}}(?![{HAN}]))?
    | [{SURNAMES}][{HAN}]{{0,2}} (?:{_HAN_TITLES})收? (?![{HAN}])""",
    f"{_HAN_ROLES}|{_HAN_TITLES}",
    re.VERBOSE,
)
_LATIN_ROLES = "attn|c/o|recipient"
_LATIN_TITLES = "mr|mrs|ms|miss|mme|mlle|monsieur|madame|herr|frau|attention"
# A title counts only where it opens an element: Rue Monsieur le Prince is a street.
_LATIN_RECIPIENT = RareRule(
    rf"""(?: (?:^|[,(\x01])\ * (?:{_LATIN_TITLES}) | \b(?:{_LATIN_ROLES}) )
    \.? (?:\ +[a-z][a-z.-]*){{1,3}} (?=\ *(?:[,)\d\x01]|$))""",
    f"{_LATIN_ROLES}|{_LATIN_TITLES}",
    re.VERBOSE,
)

_DELIVERY_NOTE = RareRule(
    r"(?:微信|(?<![a-z])(?:qq|line id)(?![a-z]))号? *[a-z\d][a-z\d -]{3,}"
    r"|请?放在?(?:门口|前台|快递柜|驿站|门卫|管理室)[^,]*",
    "微信|qq|line id|放",
)


def remove(text: str) -> str:
    """Remove phone numbers, e-mail addresses and the names that go with them.

    This comes before any space is removed, so that a flat number cannot fuse with a phone number.
    """
    text = _LONG_NUMBER.sub(lambda run: _PHONE.sub(_CONTACT, run[0]), _EMAIL.sub(_CONTACT, text))
    text = _LABELLED_CONTACT.sub(_CONTACT, text)
    for rule in (_HAN_RECIPIENT, _DELIVERY_NOTE, _LATIN_RECIPIENT, _NAME_BY_CONTACT):
        text = rule.sub(",", text)
    return text.replace(_CONTACT, ",")
