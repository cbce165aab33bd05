"""Bank card numbers. One number in ten passes the Luhn check by chance, so it never is enough."""

import re

from raycorpus.text.pii.constants import is_constant, is_quantity
from raycorpus.text.pii.context import Found, words
from raycorpus.text.pii.rules import GAP, Exemption, Kind, number_rule

_CUE = words(
    r"(?<![显顯网網声聲])卡|[账帐賬帳][号户號戶]|[银銀工农農建招]行|[银銀][联聯]|[汇匯][款至到入]|[转轉][账帐賬帳]"
    r"|(?<!dis)card|visa|amex|unionpay|account|credit|debit|(?<![a-z])(?:cc|pan|pay|paid)(?![a-z])"
)
# UnionPay and older Chinese issuers, Discover, Visa, Mastercard, JCB, American Express, Diners.
_ISSUED = re.compile(
    r"(?:6[02]|95)\d{14,17}|(?:4\d|5[1-5]|6[45]|35)\d{14}|4\d{18}|3[47]\d{13}|3[068]\d{12}"
    r"|2(?:22[1-9]|2[3-9]\d|[3-6]\d\d|7[01]\d|720)\d{12}"
)
_EXPIRY = words(r"\W{1,4}(?:exp|cv[vc]|(?:0[1-9]|1[0-2])[/|]\d\d)")
# An id, the unquoted value of a variable or of a key, or what a program printed.
_COMPUTED = words(r"(?:[=^] ?|\w[(\[]|\d ?[*+] ?|[]\"']: ?|id[\"']?: ?[\"']?)\Z|>>> .*\n\Z")
_GROUP_BEFORE, _GROUP_AFTER = words(r"\b[\da-f]{4}[ -]\Z"), words(r"[ -][\da-f]{4}\b")


def _passes_luhn(digits: str) -> bool:
    doubled = (int(digit) << (i % 2) for i, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in doubled) % 10 == 0


def _is_part_of_a_row(found: Found) -> bool:
    """Groups out of a hex dump or a table, or a series such as years or process ids."""
    groups = [int(group) for group in re.findall(r"\d+", found.text)]
    if len(groups) < 4:
        return False
    is_series = 0 < max(groups) - min(groups) < 100
    return bool(is_series or _GROUP_BEFORE.search(found.before) or _GROUP_AFTER.match(found.after))


def _is_card(found: Found) -> bool:
    if not _passes_luhn(found.digits) or found.is_another_number(_CUE):
        return False
    if found.follows(_CUE):
        return True
    if not _ISSUED.fullmatch(found.digits):
        return False
    if _EXPIRY.match(found.after) or _CUE.search(found.before + found.after):
        return True
    if not found.text.isdigit():
        return not _is_part_of_a_row(found)
    # Few cards start with a 2, and many ids do. With UnionPay's 62 it is the other way round.
    return found.text[:2] == "62" or not (found.text[0] == "2" or _COMPUTED.search(found.before))


def _is_a_constant(found: Found) -> bool:
    """A number of UnionPay's length and prefix is too likely a card."""
    is_unionpay = found.text.startswith("62") and len(found.text) in (16, 19)
    return is_constant(found) and not (is_unionpay or _CUE.search(found.before + found.after))


_FIRST, _GROUP = r"[2-9]\d{3}", rf"(?:{GAP}\d{{4}})"
_PATTERNS = (
    rf"{_FIRST}(?:\d{{10,15}}|{_GROUP}{{2}}{GAP}\d{{2,4}}|[ -]\d{{6}}[ -]\d{{4,5}})",
    rf"{_FIRST}(?:{_GROUP}{{3}}{GAP}?\d{{1,3}}|\d\d[ -]\d{{10,13}})",
)
KIND = Kind(
    "bank card numbers",
    [number_rule(pattern, _is_card, first=r"[2-9](?=\d{3})") for pattern in _PATTERNS],
    rank=2,
    exemptions=[
        Exemption(_is_a_constant, since=2),
        Exemption(lambda found: is_quantity(found, _CUE), since=2),
    ],
)
