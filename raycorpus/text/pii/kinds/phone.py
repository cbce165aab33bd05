"""Phone numbers: mainland, international and North American ones, and any with a label."""

import re

from raycorpus.text.pii.context import Found, words
from raycorpus.text.pii.rules import GAP, Kind, Rule, number_rule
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
    ),
    number_rule(rf"{_CHINA}?1[ -]?[3-9](?:[ -]?\d){{9}}", _is_cued_phone),
    number_rule(
        rf"(?:{_CHINA}?(?:\(0{_AREA}\)|0{_AREA})|(?=\(?[+0]|86[ -]){_CHINA}\(?{_AREA}\)?){GAP}?"
        r"(?:[2-9]|(?<!\d)[01])\d{2,3}[ -]?\d{4}(?:-\d{1,4})?",
        _is_unchained_phone,
    ),
    number_rule(
        rf"{_NOT_A_MOBILE}(?:\((?=\+\d{{1,3}}\)))?\+ ?"
        rf"(?:[17]{_NEXT_DIGIT}{{10}}|[2-689]{_NEXT_DIGIT}{{9,14}})",
        _is_international,
    ),
    number_rule(
        rf"{_NOT_A_MOBILE}00[1-9]{_NEXT_DIGIT}{{9,14}}|0[1-9](?:[ -]?\d){{8,9}}", _is_cued_phone
    ),
    number_rule(  # North America
        r"(?:1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d-\d{3}-|[2-9]\d\d\.\d{3}\.)\d{4}",
        _is_unchained_phone,
    ),
    number_rule(r"09\d\d-\d{3}-\d{3}", _is_unchained_phone),  # a mobile in Taiwan
    number_rule(r"[2-9]\d\d ?[2-9]\d\d ?\d{4}", lambda found: found.follows(_JUST_CALLED)),
    Rule(  # any number that is labelled as a phone's, such as one without its area code
        _LABELLED,
        r"(?:[电電][话話]|手[机機](?= ?[:号號])|座机|[传傳]真|[热熱专專][线線]|致[电電]"
        r"|(?:联系|聯絡)方式"
        r"|\b(?i:tel|telephone|fax|whatsapp|(?:phone|mobile)(?= ?:| n| [(+0])))"
        r"(?:[号號][码碼]?| (?i:number|no))?[] :.为是】]{0,6}+"
        rf"{_NOT_A_MOBILE}(?:\((?!\+?\d{{1,4}}\)))?"
        rf"(?P<value>\(?\+?\d{_NEXT_DIGIT}{{6,14}})(?!\d|\.\d)",
        _is_labelled_phone,
    ),
    Rule(  # and those listed after it
        _LABELLED,
        r"[2-9](?<![\d.].)\d{6,8}(?!\d|\.\d)",
        lambda found: bool(_LISTED.search(found.before)) and _is_phone(found),
    ),
]

KIND = Kind("phone numbers", _RULES, rank=1)
