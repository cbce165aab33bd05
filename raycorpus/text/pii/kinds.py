"""The kinds of PII. To add one, give it an entry in KINDS: its column and mask follow from that.

A rule's pattern runs on the views that its trigger selects (see `scan.py`). It must take linear
time: bound each repeat, or let it start only at the beginning of a run.
"""

import ipaddress
import re
from collections.abc import Callable
from typing import NamedTuple

from raycorpus.text.pii.context import Found, words
from raycorpus.text.pii.scan import ADDRESS, LONG_NUMBER, Trigger


class Rule(NamedTuple):
    trigger: Trigger
    pattern: str  # with a group named `value`, only that group is masked
    accept: Callable[[Found], bool] = lambda _: True


class Kind(NamedTuple):
    meaning: str
    rules: list[Rule]


def _number(pattern: str, accept: Callable[[Found], bool]) -> Rule:
    """A whole number: not part of a longer one, nor either side of a decimal point."""
    fraction = r"(?:(?<!\d\.)|(?<=\d{11}\.))"  # a dot may also part two long numbers
    whole = rf"(?=[\d(+])(?<!\d){fraction}(?:{pattern})(?!\d|\.\d{{1,9}}(?![\d.]))"
    return Rule(LONG_NUMBER, whole, accept)


# E-mail

_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏ"
_LOCAL = rf"(?<![{_LETTER}_])[{_LETTER}_](?:[{_LETTER}_.%+-]|'(?=[A-Za-z])){{0,127}}+"
_DOMAIN = (
    rf"(?:[{_LETTER}][{_LETTER}_-]{{0,62}}+\.){{1,12}}(?:xn--[a-z0-9-]+|[A-Za-z]{{2,63}}+)"
    r"|[一-鿿A-Za-z0-9-]{1,16}+\.(?:中国|中國|公司|网络|(?:com|net|org)(?:\.cn)?\b|cn\b)"
)
_SPELLED_DOT = r"(?:\.| ?[\[(](?i:dot)[\])] ?)"
# Not top-level domains: `logo@2x.png` is a file and `getty@tty1.service` a systemd unit.
_FILE_NAME = words(r"\.(?:png|jpe?g|gif|svg|webp|js|css|json|html|conf|service|socket|timer)\Z")


def _is_email(found: Found) -> bool:
    is_git_remote = found.text.startswith("git@") and found.after.startswith(":")
    return not (is_git_remote or _FILE_NAME.search(found.text))


_EMAIL = [
    Rule(
        Trigger(("@", "＠", r"\u0040", r"\uff20"), 512, 512, True),
        rf"{_LOCAL}\\?@(?:{_DOMAIN})",
        _is_email,
    ),
    Rule(
        Trigger(("[at]", "(at)", "[AT]", "(AT)"), 80, 128),
        rf"{_LOCAL} ?[\[(](?i:at)[\])] ?(?:[\w-]{{1,63}}+{_SPELLED_DOT}){{1,6}}[A-Za-z]{{2,24}}",
    ),
]

# Phones

_PHONE_CUE = words(
    r"[电電][话話]|手[机機]|座机|[传傳]真|[热熱][线線]|[联聯][系繫络絡]|致电|[拨撥]打|微信"
    r"|(?<![a-z])(?:tel|(?:tele|cell)?phone|mob(?:ile)?|cell|fax|call|contact|whatsapp|wechat"
    r"|[vw]x|qq|e-?mail)(?![a-z])"
)
_PHONE_LABELS = (
    "电话",
    "電話",
    "手机",
    "手機",
    "座机",
    "传真",
    "傳真",
    "热线",
    "熱線",
    "Tel",
    "tel:",
    "tel.",
    "TEL",
    "hone",
    "HONE",
    "Fax",
    "fax",
    "FAX",
    "Mob",
)
_GAP = r"(?: ?- ?|--|  ?)"
_CHINA = rf"(?:(?:\((?:\+|00)?86\)|(?:\+ ?|00)?86){_GAP}?)"
_NEXT_DIGIT = r"(?:(?:(?<!\d{7})[ .()-]{1,3})?\d)"  # a long group is the last
_NOT_A_MOBILE = rf"(?!{_CHINA}?1[3-9]\d[ -]?\d{{4}}[ -]?\d{{4}}(?!\d))"  # which ends where it ends
_LISTED = words(rf"(?:{_PHONE_CUE.pattern})\D{{0,6}}(?:[\d+() -]{{7,20}}[、,;/或 ] ?){{1,4}}\Z")
_LABELLED = Trigger(_PHONE_LABELS, 8, 128)
_AREA = r"(?:10|2\d|[3-9]\d\d)"
_DATE = re.compile(r"\+?(?:19|20)\d\d(?:([-. ]?)[01]\d\1[0-3]\d|[- ]+(?:19|20)\d\d)(?!\d)")


def _is_phone(found: Found) -> bool:
    return not found.is_another_number(_PHONE_CUE)


def _is_cued_phone(found: Found) -> bool:
    return found.follows(_PHONE_CUE) and _is_phone(found)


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


_PHONE = [
    _number(
        rf"{_CHINA}?1[3-9]\d(?:{_GAP}?\d{{4}}{_GAP}?\d{{4}}|\.\d{{4}}\.\d{{4}}"
        r"|\d-\d{3}-\d{4}|\d-\d{4}-\d{3}|-\d{3}-\d{5})",
        _is_phone,
    ),
    _number(rf"{_CHINA}?1[ -]?[3-9](?:[ -]?\d){{9}}", _is_cued_phone),
    _number(
        rf"(?:{_CHINA}?(?:\(0{_AREA}\)|0{_AREA})|(?=\(?[+0]|86[ -]){_CHINA}\(?{_AREA}\)?){_GAP}?"
        r"(?:[2-9]|(?<!\d)[01])\d{2,3}[ -]?\d{4}(?:-\d{1,4})?",
        _is_unchained_phone,
    ),
    _number(
        rf"{_NOT_A_MOBILE}(?:\((?=\+\d{{1,3}}\)))?\+ ?"
        rf"(?:[17]{_NEXT_DIGIT}{{10}}|[2-689]{_NEXT_DIGIT}{{9,14}})",
        _is_international,
    ),
    _number(
        rf"{_NOT_A_MOBILE}00[1-9]{_NEXT_DIGIT}{{9,14}}|0[1-9](?:[ -]?\d){{8,9}}", _is_cued_phone
    ),
    _number(  # North America
        r"(?:1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d-\d{3}-|[2-9]\d\d\.\d{3}\.)\d{4}",
        _is_unchained_phone,
    ),
    Rule(  # any number that is labelled as a phone's, such as one without its area code
        _LABELLED,
        r"(?:[电電][话話]|手[机機](?= ?[:号號])|座机|[传傳]真|[热熱][线線]"
        r"|\b(?i:tel|telephone|fax|(?:phone|mobile)(?= ?:| n)))"
        r"(?:[号號][码碼]?| (?i:number|no))?[] :.为是】]{0,6}+"
        rf"{_NOT_A_MOBILE}(?:\((?!\+?\d{{1,4}}\)))?"
        rf"(?P<value>\(?\+?\d{_NEXT_DIGIT}{{6,14}})(?!\d|\.\d)",
        lambda found: not _DATE.fullmatch(found.text) and not re.match("[部台万亿元]", found.after),
    ),
    Rule(  # and those listed after it
        _LABELLED,
        r"[2-9](?<![\d.].)\d{6,8}(?!\d|\.\d)",
        lambda found: bool(_LISTED.search(found.before)) and _is_phone(found),
    ),
]

# Resident IDs and bank cards

_ID_CUE = words(r"身份|身分|[证證]件|(?<![a-z])(?:id|identity|sfz)(?![a-z])")
_CARD_CUE = words(r"卡|[账帐賬帳][号户號戶]|[银銀]行|card|visa|amex|unionpay|account")
_PROVINCE = r"(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])"
_MONTH_AND_DAY = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
# UnionPay and older Chinese issuers, Visa, Mastercard, JCB, American Express, Diners Club.
_ISSUED = re.compile(
    r"(?:6\d|4\d|9[4-9])\d{14,17}|(?:5\d|2[2-7]|35)\d{14}|3[47]\d{13}|3[068]\d{12}"
)


def _is_resident_id(found: Found) -> bool:
    """GB 11643: a region, a date of birth, a serial number and an ISO 7064 check character."""
    if not re.match(rf"{_PROVINCE}\d{{4}}(?:18|19|20)\d\d{_MONTH_AND_DAY}", found.digits):
        return False
    values = [*map(int, found.digits), 10][:18]
    if sum(value << (17 - i) for i, value in enumerate(values)) % 11 != 1:
        return False
    return found.follows(_ID_CUE) or not found.is_another_number(_ID_CUE)


def _is_card(found: Found) -> bool:
    doubled = (int(digit) << (i % 2) for i, digit in enumerate(reversed(found.digits)))
    if sum(value // 10 + value % 10 for value in doubled) % 10:  # Luhn
        return False
    in_a_row = re.search(r"\d[ -]\Z", found.before[-2:]) and re.match(r"[ -]\d", found.after)
    plausible = _ISSUED.fullmatch(found.digits) and not (in_a_row and not found.text.isdigit())
    return bool(plausible or found.follows(_CARD_CUE)) and not found.is_another_number(_CARD_CUE)


_RESIDENT_ID = [
    _number(rf"{_PROVINCE}(?:[ -]?\d){{15}}[ -]?[\dXx]", _is_resident_id),
    _number(  # the first generation had no check digit
        rf"{_PROVINCE}\d{{6}}{_MONTH_AND_DAY}\d{{3}}", lambda found: found.follows(_ID_CUE)
    ),
]
_BANK_CARD = [
    _number(
        rf"[2-9]\d{{3}}(?:\d{{10,15}}|(?:{_GAP}\d{{4}}){{3}}|[ -]\d{{6}}[ -]\d{{4,5}})", _is_card
    ),
    _number(
        rf"[2-9]\d{{3}}(?:(?:{_GAP}\d{{4}}){{3}}{_GAP}?\d{{1,3}}|\d\d[ -]\d{{10,13}})", _is_card
    ),
]

# IP addresses

_HEX = r"[\dA-Fa-f]"
_VERSION_WORD = (
    r"版(?![社权面主])本?|固件|内核|驱动|[升降]级|更新[到至]|第 ?\Z|章节|条款|§"
    r"|(?<![a-z])(?:v|ver|\w*versions?|rev|build"
    r"|revision|release[ds]?|firmware|kernel|driver|(?:upgrad|updat|downgrad)\w+|sections?|clause|chapter)"
    r"(?![a-z])"
)
_ADDRESS_WORD = (
    r"地址|服务器|主机|网关|访问|连接|来自|登录|部署|(?<![a-z])(?:ip(?:v4|s)?|addr\w*|\w*server|host\w*"
    r"|dns|gateway|inet|ping|ssh|proxy|connect\w*|at|on|by|via)(?![a-z])|//|@"
)
_NEAREST_WORD = words(rf".*(?:(?P<version>{_VERSION_WORD})|{_ADDRESS_WORD})")
_VERSION_AFTER = words(
    r" ?(?:正式|稳定|测试)?版| ?[升降]级[到至]|[节条]| (?:release|version|build)\b"
    r"|(?:-\d+\.?|[-+])[a-z]|-\d\d?\)|\.(?:tar|zip|el\d)"
)
_PACKAGE_BEFORE = words(r"(?:[a-z][-_]?|[=><~]= ?|(?<![\w./])[a-z]+/)\Z")


def _is_public(found: Found) -> bool:
    try:
        address = ipaddress.ip_address(found.text)
    except ValueError:
        return False
    return address.is_global and not address.is_multicast


def _is_public_ipv4(found: Found) -> bool:
    if not _is_public(found):
        return False
    clause = re.split(r"[\n。;!?]|\. ", found.before[-48:])[-1]
    if nearest := _NEAREST_WORD.match(clause):
        if not nearest["version"]:
            return len(clause) - nearest.end() < 6 or not _VERSION_AFTER.match(found.after)
        between = re.sub(r"\d+(?:\.\d+)+", "", clause[nearest.end() :])
        parts = [int(part) for part in found.text.split(".")]
        is_typical = 0 in parts or sum(part < 30 for part in parts) >= 3
        if len(between.encode()) <= (24 if is_typical else 4):
            return False
    is_heading = re.fullmatch(r"#+ |", clause) and re.fullmatch(r"\d(?:\.1?\d){3}", found.text)
    if is_heading and len(set(found.digits)) > 2 and re.match(r"\.? ?[^\W\d]", found.after):
        return False
    return not (_PACKAGE_BEFORE.search(clause) or _VERSION_AFTER.match(found.after))


_IP_ADDRESS = [
    Rule(ADDRESS, r"(?=\d)(?<!\d)(?<!\d\.)\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)", _is_public_ipv4),
    Rule(
        ADDRESS,
        rf"(?<!{_HEX})(?<!{_HEX}{{4}}:)[23]{_HEX}{{3}}(?:::?{_HEX}{{1,4}}){{1,7}}(?!\w)",
        _is_public,
    ),
]

# Secrets

_KEY_LABEL = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_HEADERS = r"(?:\s{0,16}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\0]{0,120}){0,4}"
_PRIVATE_KEY = [
    Rule(  # to its END line or, if that is cut off, to the end of its Base64
        Trigger(("PRIVATE KEY",), 48, 1 << 15),
        rf"-{{4,5}} ?BEGIN {_KEY_LABEL}{_KEY_HEADERS}[\s\"'>#*+,]{{0,64}}[A-Za-z0-9+/\\]{{8}}"
        rf"(?:(?:(?!----)[\s -~]){{0,32000}}+-{{4,5}} ?END {_KEY_LABEL}"
        r"|[A-Za-z0-9+/=\\]{8,}+(?:\s{1,16}(?:[A-Za-z0-9+/=\\]{16,}+|[A-Za-z0-9+/]*+=++))*+)",
    )
]

# What follows each well-known prefix.
_TOKENS = {
    ("AKIA", "ASIA"): r"[A-Z0-9]{16}\b",  # AWS
    ("LTAI",): r"[A-Za-z0-9]{12,}",  # Alibaba Cloud
    ("AKID",): r"[A-Za-z0-9]{28,}",  # Tencent Cloud
    ("AIza", "ya29.", "GOCSPX-"): r"[\w-]{28,}",  # Google
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"): r"\w{30,}",
    ("glpat-", "pypi-AgE"): r"[\w-]{20,}",
    ("xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"): r"\d[\w-]{10,}",  # Slack
    ("hooks.slack.com/services/",): r"[\w/]{30,}",
    ("sk-",): r"(?:(?:proj|ant|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20}[\w-]*)",  # model APIs
    ("sk_live_", "sk_test_", "rk_live_", "whsec_"): r"[A-Za-z0-9]{16,}",  # Stripe
    ("hf_", "npm_", "gsk_"): r"[A-Za-z0-9]{30,}",
    ("SG.",): r"[\w-]{22}\.[\w-]{43}",  # SendGrid
}
_API_TOKEN = [
    *(
        Rule(
            Trigger(prefixes, 8, 1024, True),
            rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, prefixes))}){rest}",
        )
        for prefixes, rest in _TOKENS.items()
    ),
    Rule(
        Trigger(("eyJ",), 8, 1 << 14, True), r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}"
    ),
    Rule(
        Trigger(("secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey"), 0, 96),
        r"(?i:key)[ \"':=\\]{1,12}(?P<value>[A-Za-z0-9/+]{40,})",
    ),
]

# Of two matches with the same span, the kind listed first names the mask.
KINDS = {
    "email": Kind("e-mail addresses", _EMAIL),
    "resident_id": Kind("resident ID numbers", _RESIDENT_ID),
    "phone": Kind("phone numbers", _PHONE),
    "bank_card": Kind("bank card numbers", _BANK_CARD),
    "ip_address": Kind("public IP addresses", _IP_ADDRESS),
    "private_key": Kind("private keys", _PRIVATE_KEY),
    "api_token": Kind("API tokens", _API_TOKEN),
}
