"""Phone numbers: Chinese, international and North American ones, and any with a label."""

import re

from raycorpus.text.pii.constants import is_constant, is_quantity
from raycorpus.text.pii.context import HAN, Found, words
from raycorpus.text.pii.rules import GAP, Exemption, Kind, Rule, number_rule, spaced_out
from raycorpus.text.pii.scan import Trigger

_CUE = words(
    r"[电電][话話]|手[机機]|座机|[传傳]真|[热熱专專][线線]|[联聯][系繫络絡]|致[电電]|[拨撥请請]打|微信"
    r"|(?<![a-z])(?:tel|(?:tele|cell)?phone|mob(?:ile)?|cell|fax|call|ring|contact|whatsapp|wechat"
    r"|[vw]x|qq|e-?mail)(?![a-z])"
)
_LABELS = """电话 電話 手机 手機 座机 传真 傳真 热线 熱線 专线 專線 致电 致電 联系方式 聯絡方式
    Tel tel: tel. TEL hone HONE Fax fax FAX Mob WhatsApp"""
_CHINA = rf"(?:(?:\((?:\+|00)?86\)|(?:\+ ?|00)?86){GAP}?)"
_NEXT_DIGIT = r"(?:(?:(?<!\d{7})[ .()-]{1,3})?\d)"  # a long group is the last
_NOT_A_MOBILE = rf"(?!{_CHINA}?1[3-9]\d[ -]?\d{{4}}[ -]?\d{{4}}(?!\d))"  # which ends where it ends
_LISTED = words(rf"(?:{_CUE.pattern})\D{{0,6}}(?:[\d+() -]{{7,20}}[、,;/或 ] ?){{1,4}}\Z")
_JUST_CALLED = words(r"\b(?:call|text|dial|cell|mobile|phone)(?: (?:me|us))?(?: at| on| is|:)? \Z")
_LABELLED = Trigger(tuple(_LABELS.split()), 8, 128)
_AREA = r"(?:10|2\d|[3-9]\d\d)"
_DOTTED_ADDRESS = re.compile(r"[+ ]*\d{1,3}(?:\.\d{1,3}){3}")
_DATE = re.compile(r"\+?(?:19|20)\d\d(?:([-. ]?)[01]\d\1[0-3]\d|[- ]+(?:19|20)\d\d)(?!\d)")


def _is_phone(found: Found) -> bool:
    is_partly_hidden = re.search(r"\d\*{4}\Z", found.before[-5:])
    is_address = _DOTTED_ADDRESS.fullmatch(found.text)
    return not (is_partly_hidden or is_address or found.is_another_number(_CUE))


def _is_cued_phone(found: Found) -> bool:
    return found.follows(_CUE) and _is_phone(found)


def _is_unchained_phone(found: Found) -> bool:
    """Not some groups out of a longer code, such as an ISBN or a UUID."""
    chained = re.search(r"[\da-f]-\Z", found.before[-2:]) or re.match(r"-[\da-f]", found.after)
    return _is_cued_phone(found) if chained else _is_phone(found)


def _is_international(found: Found) -> bool:
    is_sum = re.search(r"\d\Z|[\d)] \Z", found.before[-2:]) and found.text[1:].strip().isdigit()
    is_amount = re.fullmatch(r"\+ ?(?:\d+\.\d+|\d{1,3}(?:[ .]\d{3})*[ .]000)", found.text)
    if is_sum or is_amount or _DATE.match(found.text):
        return _is_cued_phone(found)
    return _is_phone(found)


def _is_labelled_phone(found: Found) -> bool:
    is_other = _DATE.fullmatch(found.text) or _DOTTED_ADDRESS.fullmatch(found.text)
    return not (is_other or re.match("[部台万亿元]", found.after))


_RULES = [
    number_rule(
        rf"{_CHINA}?1[3-9]\d(?:{GAP}?\d{{4}}{GAP}?\d{{4}}|\.\d{{4}}\.\d{{4}}"
        r"|\d-\d{3}-\d{4}|\d-\d{4}-\d{3}|-\d{3}-\d{5})",
        _is_phone,
        first="[(+018]",
    ),
    number_rule(rf"{_CHINA}?1[ -]?[3-9](?:[ -]?\d){{9}}", _is_cued_phone, first="[(+018]"),
    number_rule(
        rf"(?:{_CHINA}?(?:\(0{_AREA}\)|0{_AREA})|(?=\(?[+0]|86[ -]){_CHINA}\(?{_AREA}\)?){GAP}?"
        r"(?:[2-9]|(?<!\d)[01])\d{2,3}[ -]?\d{4}(?:-\d{1,4})?",
        _is_unchained_phone,
        first="[(+08]",
    ),
    number_rule(
        rf"{_NOT_A_MOBILE}(?:\((?=\+\d{{1,3}}\)))?\+ ?"
        rf"(?:[17]{_NEXT_DIGIT}{{10}}|[2-689]{_NEXT_DIGIT}{{9,14}})",
        _is_international,
        first="[(+]",
    ),
    number_rule(
        rf"{_NOT_A_MOBILE}00[1-9]{_NEXT_DIGIT}{{9,14}}|0[1-9](?:[ -]?\d){{8,9}}",
        _is_cued_phone,
        first="0",
    ),
    number_rule(  # North America
        r"(?:1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d-\d{3}-|[2-9]\d\d\.\d{3}\.)\d{4}",
        _is_unchained_phone,
        first=r"[(1-9](?=\d\d|(?<=1)[ .-])",
    ),
    number_rule(r"09\d\d-\d{3}-\d{3}", _is_unchained_phone, first="0"),  # a mobile in Taiwan
    number_rule(
        r"[2-9]\d\d ?[2-9]\d\d ?\d{4}",
        lambda found: found.follows(_JUST_CALLED),
        first=r"[2-9](?=\d\d)",
    ),
    Rule(  # any number that is labelled as a phone's, such as one without its area code
        _LABELLED,
        r"(?:[电電][话話]|手[机機](?= ?[:号號])|座机|[传傳]真|[热熱专專][线線]|致[电電]"
        r"|(?:联系|聯絡)方式"
        r"|\b(?i:tel|telephone|fax|whatsapp|(?:phone|mobile)(?= ?:| n| [(+0])))"
        r"(?:[号號][码碼]?| (?i:number|no))?[] :.为是】]{0,6}+"
        rf"{_NOT_A_MOBILE}(?:\((?!\+?\d{{1,4}}\)))?"
        rf"(?P<value>\(?\+?\d{_NEXT_DIGIT}{{6,14}})(?!\d|\.\d)",
        _is_labelled_phone,
        first="[电電手座传傳热熱专專致联聯TtFfWwPpMm]",
    ),
    Rule(  # and those listed after it
        _LABELLED,
        r"[2-9](?<![\d.].)\d{6,8}(?!\d|\.\d)",
        lambda found: bool(_LISTED.search(found.before)) and _is_phone(found),
    ),
]

# Taiwan, Hong Kong and Macau. Their shortest numbers need triggers of their own.
_TAIWAN_LINE = r"[2-9]\d{2,3}[ -]?\d{4}"
_TAIWAN_AREA = Trigger(
    tuple(f"0{area}{end}" for area in (*"2345678", "37", "49", "82", "89") for end in "-)）"), 8, 40
)
_MORE_LABELS = """手提 行動 市話 市话 請電 请电 電洽 电洽 洽詢 查詢 聯絡 联络 聯繫 連絡 联系 請打
    撥打 拨打 mobile Cell: ontact otline whatsapp Whatsapp"""
_LOCAL_LABEL = (
    r"(?:[电電市][话話]|(?<!款)手[机機提]|行动|[传傳]真|[热熱专專][线線]|[致請请][电電]|[电電]洽"
    r"|[洽查]询|[联聯連][系繫络絡]|[請撥拨]打"
    r"|\b(?:tel|(?:tele)?phone|fax|mob(?:ile)?|cell(?=:)|contact|hotline|whatsapp)\b)"
)
_LISTED_NUMBERS = r"(?:[\d+() -]{8,20}(?:\([^\d()]{1,8}\))? ?(?:[、,;/或及]|or) ?){0,4}\Z"
_RIGHT_AFTER_LABEL = words(
    rf"{_LOCAL_LABEL}(?:[号號][码碼]?| no| number| ?\([^\d()]{{1,8}}\))?"
    r"(?:[] :.为為是】*|]|</?\w{1,6}>){0,8}" + _LISTED_NUMBERS
)
_SOON_AFTER_LABEL = words(rf"{_LOCAL_LABEL}(?:(?!qq)[^\d\n。]){{0,12}}{_LISTED_NUMBERS}")
_RANGE = re.compile(r"(?:19|20)\d\d[ -]?(?:19|20)\d\d|\d{3}0-\d{3}0")
_ANY_CUE = words(rf"{_CUE.pattern}|{_LOCAL_LABEL}|phone|mobile|sms|\btel|[号號][码碼]")
_YEARS = re.compile(r"\(?(\d{3,4}) ?--? ?(\d{4})(?![-.]?\d)")
_ERA = words(r"\)? ?(?:年(?![中终])|[期之]?间|时期|(?:era|period|years|ad|ce)\b)")
_SERVICE = re.compile(r"1[56](\d)\1|1599|1[3689]00")
_OTHER_HALF = re.compile(r"(?<!\d)(\d{11,})\.\0|\0\.(\d{10,})")
_PERSONAL = re.compile(r"(?:86)?1[3-9]\d{9}|0\d{9,11}|[1-8]\d{5}(?:19|20)\d{10}|62\d{14,17}")
_FILE_NAME = words(r"[a-z]/\|\.[a-z]\w{1,3}\b")


def _is_regional_phone(found: Found) -> bool:
    """Bare digits could be anything, so they need Chinese or a cue around them."""
    if found.text.isdigit() and not (
        HAN.search(found.line_before + found.after) or found.follows(_ANY_CUE)
    ):
        return False
    is_a_reference = found.before.rstrip().endswith("第")  # of an official letter
    return not (is_a_reference or _RANGE.fullmatch(found.text[-9:])) and _is_unchained_phone(found)


def _is_local_phone(found: Found) -> bool:
    """Two groups of four may stand a few words after the label, as after a person's name."""
    if found.after[:1].isdigit():  # the window ended inside a longer number
        return False
    label = _SOON_AFTER_LABEL if " " in found.text else _RIGHT_AFTER_LABEL
    return bool(
        label.search(found.before)
        and not (_DATE.fullmatch(found.text) or _RANGE.fullmatch(found.text))
        and not re.match(r" ?[部台万萬亿億元次条條]|[ -]\d{4}\b(?![ -]\d{4})", found.after)
        and _is_phone(found)
    )


def _is_a_range_of_years(found: Found) -> bool:
    if not (years := _YEARS.match(found.text)) or not int(years[1]) < int(years[2]) <= 2100:
        return False
    if _ERA.match(found.text[years.end() :] + found.after):
        return True
    # Service numbers look the same in Korea (1588-1688), Vietnam and the Philippines.
    is_service = _SERVICE.fullmatch(years[1]) and found.before.rstrip().endswith(":")
    return len(years[1]) == 4 and not is_service


def _is_half_of_a_decimal(found: Found) -> bool:
    """A dot may part two people's numbers, but then the other half is one too."""
    other = _OTHER_HALF.search(f"{found.before[-24:]}\0{found.after}")
    return bool(other and found.text.isdigit() and not _PERSONAL.fullmatch(other[1] or other[2]))


def _is_a_constant(found: Found) -> bool:
    """Bare digits that code computes with, or that name a file."""
    is_a_file = found.text.isdigit() and _FILE_NAME.match(f"{found.before[-2:]}|{found.after}")
    is_code = is_a_file or is_constant(found) or _is_half_of_a_decimal(found)
    return bool(is_code) and not _ANY_CUE.search(found.line_before)


_REGIONAL_RULES = [
    number_rule(
        rf"09\d\d(?:{GAP}?\d{{3}}{GAP}?\d{{3}}|\.\d{{3}}\.\d{{3}})|09[ -]\d{{4}}[ -]?\d{{4}}"
        r"|0[24] [2-9]\d{3} \d{4}"
        rf"|(?:\((?:00)?85[23]\)|(?:00)?85[23](?=[ -])){GAP}?[2-9]\d{{3}}[ -]?\d{{4}}"
        rf"|(?:\((?:00)?886\)|(?:00)?886(?=[ -])){GAP}?"
        rf"(?:0?9\d\d[ -]?\d{{3}}[ -]?\d{{3}}|\(?0?[2-8]\)?[ -]?{_TAIWAN_LINE})",
        _is_regional_phone,
        since=2,
        first="[(08]",
    ),
    Rule(
        _TAIWAN_AREA,
        rf"(?=[(0])(?<![\d.])(?:(?:\(0[2-8]\){GAP}?|0[2-8]-){_TAIWAN_LINE}"
        r"|(?:\(0(?:37|49|82|89)\) ?|0(?:37|49|82|89)-)[2-9]\d{2}-?\d{3,4})(?!\d|\.\d)",
        _is_regional_phone,
        since=2,
    ),
    *(
        Rule(labels, r"[2-9](?<![\d.].)\d{3}[ -]?\d{4}(?!\d|\.\d)", _is_local_phone, since=2)
        for labels in (_LABELLED, Trigger((*_MORE_LABELS.split(), "tel "), 0, 96))
    ),
]

_SPACED = spaced_out([*"电電手座传傳热熱专專致联聯市", "T E", "F A"])
_SPACED_RULES = [
    rule._replace(trigger=_SPACED, since=2)
    for rule in (*_RULES, *_REGIONAL_RULES)
    if rule.trigger == _LABELLED
]

KIND = Kind(
    "phone numbers",
    [*_RULES, *_REGIONAL_RULES, *_SPACED_RULES],
    rank=1,
    exemptions=[
        Exemption(_is_a_constant, since=2),
        Exemption(_is_a_range_of_years, since=2),
        Exemption(lambda found: is_quantity(found, _ANY_CUE), since=2),
    ],
)
