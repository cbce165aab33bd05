"""The ID numbers of the mainland, Taiwan, Hong Kong and Macau, and US Social Security numbers."""

import re

from raycorpus.text.pii.context import HAN, Found, words
from raycorpus.text.pii.rules import Kind, Rule, number_rule, spaced_out
from raycorpus.text.pii.scan import Trigger

_CUE = words(r"身份|身分|[证證]件|(?<![a-z])(?:id|identity|sfz)(?![a-z])")
_PROVINCE = r"(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])"
_MONTH_AND_DAY = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"


def _passes_mainland_check(digits: str) -> bool:
    values = [*map(int, digits), 10][:18]
    return sum(value << (17 - i) for i, value in enumerate(values)) % 11 == 1


def _is_mainland_id(found: Found) -> bool:
    """GB 11643: a region, a date of birth, a serial number and an ISO 7064 check character."""
    if not re.match(rf"{_PROVINCE}\d{{4}}(?:18|19|20)\d\d{_MONTH_AND_DAY}", found.digits):
        return False
    if not _passes_mainland_check(found.digits):
        return False
    return found.follows(_CUE) or not found.is_another_number(_CUE)


_CARD_NAMES = ("身份", "身分", "居留", "居住", "永居", "台胞", "回乡", "回鄉")
_CARDS = [name + card for name in _CARD_NAMES for card in "证證証"]
_LABELS = (
    *_CARDS,
    "身份号",
    "身份號",
    "身分号",
    "身分號",
    "证件号",
    "證件號",
    "统一证号",
    "統一證號",
)
_LATIN_LABELS = (
    *("HKID", "hkid", "BIR", "I.D.", "ID N", "ID n", "ID C", "ID c", "al ID", "nt ID"),
    *("dentity C", "dentity c", "dentity N", "dentity n", "sfz", "idcard", "idCard", "id_card"),
)
_LABEL = (
    rf"(?:{'|'.join(_LABELS)}|(?<![a-z])(?:hkid|bir|sfz\w{{0,2}}|national id|resident id"
    r"|(?:id|i\.d\.|identity)[ _]?card|(?:id|i\.d\.|identity) (?:no|number))(?![a-z]))"
)
_CUE_BUT_NO_MASK = words(rf"(?<!\[resident_)(?:{_CUE.pattern})")
_ANY_LABEL = words(_LABEL)
_JUST_LABELLED = words(
    rf"{_LABEL}(?:[件字号號码碼编編统統一的为為是:=#*|.\"'`\s\[\]【】(),_-]|\((?:1[58]位|[^\d()]{{1,12}})\)"
    r"|如下|信息|no|number|is){0,12}\Z"
)
_TEN = "Xx×✕✖ΧχХхⅩⅹ"  # the check character, as input methods give it
# A foreign resident's number has a 9, a province and a country where others have their county.
_REGION_AND_BIRTH = re.compile(
    rf"(?:{_PROVINCE}\d|9{_PROVINCE})\d{{3}}(?:18|19|20)\d\d{_MONTH_AND_DAY}"
)
_TAIWAN_LETTERS = "ABCDEFGHJKLMNPQRSTUVXYWZIO"  # in the order of their values, from 10
_UNIFIED_NUMBER = words("[统統]一[编編][号號]")  # a company has one too, so it is not a label
_TAIWAN = r"[A-Za-z][1289A-D]\d{8}"
_HONG_KONG = r"[A-Za-z]{1,2} ?\d{3} ?\d{3} ?\([\dAa]\)"
_MACAU = r"[157]\d{6}(?: ?\(\d\)|/\d)|[157]/\d{6}/\d"
_ALONE = r"(?<![A-Za-z0-9])(?:{})(?![A-Za-z0-9](?<!\).))"


def _is_just_labelled(found: Found) -> bool:
    return bool(_JUST_LABELLED.search(found.before))


def _is_after_a_label(found: Found) -> bool:
    return bool(_ANY_LABEL.search(found.before))


def _is_mainland_id_as_written(found: Found) -> bool:
    """A mistyped number still names its holder, so a label counts for more than the check."""
    if _is_just_labelled(found):
        return True
    if not _REGION_AND_BIRTH.match(found.digits) or found.is_another_number(_CUE):
        return False
    has_label = found.follows(_CUE_BUT_NO_MASK) or _ANY_LABEL.search(
        f"{found.before}|{found.after}"
    )
    return bool(has_label) or _passes_mainland_check(found.digits)


def _is_taiwanese_id(found: Found) -> bool:
    """One code in ten passes the check by chance, so it must also stand in Chinese text."""
    tens, ones = divmod(_TAIWAN_LETTERS.index(found.text[0]) + 10, 10)
    weighted = zip(map(int, found.digits), (8, 7, 6, 5, 4, 3, 2, 1, 1), strict=True)
    passes = (tens + 9 * ones + sum(digit * weight for digit, weight in weighted)) % 10 == 0
    if passes and found.follows(_UNIFIED_NUMBER):
        return True
    return passes and found.follows(HAN) and not found.is_another_number(_CUE)


def _is_hong_kong_id(found: Found) -> bool:
    characters = re.sub(r"\W", "", found.text)
    values = [36, *(int(character, 36) for character in characters)][-9:]  # 36 is a blank
    passes = sum(value * (9 - i) for i, value in enumerate(values)) % 11 == 0
    return (passes or found.follows(_CUE_BUT_NO_MASK)) and not found.is_another_number(_CUE)


_AFTER_A_LABEL = Trigger((*_LABELS, *_LATIN_LABELS), 0, 96)
_SPACED = spaced_out("身份证證居胞乡鄉")
_AS_WRITTEN = [
    number_rule(
        rf"[1-9](?:\d{{16}}|\d{{5}}(?:[ -]?\d){{11}}|(?:[ -]?\d){{16}})[ -]?[\d{_TEN}]",
        _is_mainland_id_as_written,
        since=2,
    ),
    Rule(
        _AFTER_A_LABEL,
        _ALONE.format(f"{_TAIWAN}|{_HONG_KONG}|{_MACAU}"),
        _is_after_a_label,
        since=2,
    ),
    Rule(  # with no brackets, a foreign resident's older card, or digits lost or added
        _AFTER_A_LABEL,
        _ALONE.format(
            r"[A-Za-z]{1,2}-?\d{6,9}(?:-?[\dA])?|\d{8}(?<!(?:19|20)\d{6})"
            r"|[A-Z]{3} ?\d{4} ?\d{4} ?\d{4}"
            rf"|[1-9]\d{{14,18}}[{_TEN}]?"
        ),
        _is_just_labelled,
        since=2,
    ),
    Rule(
        Trigger(tuple(letter + sex for letter in _TAIWAN_LETTERS for sex in "12"), 1, 12, True),
        _ALONE.format(r"[A-Z][12]\d{8}"),
        _is_taiwanese_id,
        since=2,
    ),
    Rule(
        Trigger(tuple(f"{digit}{bracket}" for digit in "0123456789" for bracket in "(（"), 9, 6),
        _ALONE.format(r"[A-Z]{1,2}\d{6}\([\dA]\)"),
        _is_hong_kong_id,
        since=2,
    ),
]

KIND = Kind(
    "resident ID numbers",
    [
        number_rule(
            rf"{_PROVINCE}(?:[ -]?\d){{15}}[ -]?[\dXx]", _is_mainland_id, first=r"[1-8](?=\d)"
        ),
        number_rule(  # the first generation had no check digit
            rf"{_PROVINCE}\d{{6}}{_MONTH_AND_DAY}\d{{3}}",
            lambda found: found.follows(_CUE),
            first=r"[1-8](?=\d{14})",
        ),
        Rule(
            Trigger(("身份证", "身份證", "身分證", "HKID"), 0, 64),
            r"(?<![A-Za-z0-9])(?:[A-Z][12]\d{8}(?!\d)|[A-Z]{1,2}\d{6} ?\([\dA]\))",
        ),
        Rule(
            Trigger(("SSN", "ssn", "ocial secu", "ocial Secu"), 0, 48),
            r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])",
        ),
        *_AS_WRITTEN,
        *(rule._replace(trigger=_SPACED) for rule in _AS_WRITTEN if rule.trigger == _AFTER_A_LABEL),
    ],
)
