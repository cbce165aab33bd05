"""Tells a number that code computes with, or that counts something, from a phone's or a card's."""

import re

from raycorpus.text.pii.context import HAN, Found, words

_OPERAND_BEFORE = words(
    r"(?:[\w\])] (?:[-+*/%<>=!]?=|[*%^]|<<|>>) |\breturn "
    r"|\w[(\[][\w ,.+(\[-]{0,60}, ?"  # a later argument
    r"|(?:[._]\w+|\b(?:int|long|float|range|print|assert\w*))[(\[]+"
    r"|\*[\w.()\[\],:/]+ (?:[-+] )?"  # a later term of a sum
    r"|\d, ?-|[ ,(\[]-[\d./]+, ?"  # in a list with negative numbers
    r")[+-]?\Z"
)
_OPERAND_AFTER = words(r" (?:[*%^<>]|[<>=!]=|<<|>>) \w|\*{1,2}[\w(]|\.,|, ?-\d")

# `+`, `-` and `/` also part the numbers of a list, so they need more signs of arithmetic.
_OPERATOR = r" ?(?:[-+*/×÷]|[加减]上?|[乘除]以?) ?"
_EQUALS = r" ?(?:[=≈]|等于)"
_SUM_AFTER = words(
    rf"\)?(?:{_OPERATOR}\(?[\d.]++\)?){{1,4}}{_EQUALS}| [+×÷] \(?\d| \+ [a-z]\b(?![一-鿿])"
    r"| ?[-+/] ?[\w.]++(?:\*{1,2}\w|\(\))"
)
_SUM_BEFORE = words(rf"(?:\d [+×÷] |\d{_OPERATOR}[\d.]++\)?{_EQUALS} ?)\Z")
_LAST_TERM = words(rf"\d\)?{_OPERATOR}\0\)?{_EQUALS}")
_CONTINUED = words(r"(?:\\|\w\*{1,2}[\w.()]++)\s*\n\s*[-+] \Z|\w\*{1,2}[\w.()]++ [-+][\s\\]+\Z")
_NUMERIC_CALL = words(
    r"(?:\b(?:rational|fraction|(?:big)?(?:int(?:eger)?|decimal)|u?int\d+|float\d*|mp[fqz]|zz"
    r"|i?sqrt|log(?:2|10)|exp|pow|abs|gcd|lcm|divmod|\w*primes?|factor(?:s|int|ial|ize)?"
    r"|s?rand(?:om|int|range)?|seed|hex)\("
    r"|[\w)](?: \* |\*{1,2})\w+\(|\) [-+/] \w+\(|#define \w+ +\(?)-?\Z"
)
_ROW = words(r"(?P<nested>(?:[(\[]|[)\]],)\s*)?[(\[](?P<row>[-\d,\s]*+\0[-\d,\s]*+)(?:[)\]]|\Z)")
_RECORD = words(r"\b(?:insert|values)\b|['\"]")
_FIELD = re.compile(r"1[3-9]\d{8,9}|1[3-9]\d{11}|(?:19|20)\d\d[01]\d[0-3]\d(?:\d{6})?")

_AMOUNTS_TO = words(
    r"(?:(?<![转传送])达到了?|[高多长]达|超过了?|突破了?|[增涨降减][加长少低]?[至到]|约为|约等于|将近"
    r"|\b(?:approximately|roughly|nearly|exceed(?:s|ed|ing)?|totall?(?:ed|ing)|(?:more|less) than"
    r"|(?:rose|grew|fell|risen|grown|increased|dropped|amount(?:s|ed)) (?:to|by)"
    r"|(?:total|population|sum|maximum) of)) ?\Z"
)
_ABOUT = words(r"(?:[约达有共近为是了]|\b(?:about|over|around|reach(?:e[ds])?|is|was|has|of)) ?\Z")
_UNIT = words(
    r" ?[多余]?(?:光年|公[斤顷]|千[克瓦]|立方米?|小时|分钟|像素"
    r"|[人个名位户件条台辆部份册颗粒棵只年天倍亩克升步种字行票]"
    r"|(?:people|persons|inhabitants|users|years|seconds|times|tokens|parameters|views|rows|records"
    r"|items|units|shares|stars|cells|ton(?:ne)?s|met(?:er|re)s|miles|k[mg]|kwh|euros|pounds)\b)"
)


def is_quantity(found: Found, cue: re.Pattern[str]) -> bool:
    """A unit such as 人 also starts other words, as in 人事部, so alone it is not enough."""
    if not found.text.isdigit() or found.text.startswith("0"):
        return False
    if found.follows(_AMOUNTS_TO):
        return True
    if not (unit := _UNIT.match(found.after)) or found.follows(cue):
        return False
    is_whole_word = not HAN.match(found.after, unit.end()) or unit[0].isascii()
    return is_whole_word or found.text.endswith("000" if found.follows(_ABOUT) else "00000")


def _is_in_a_table(around: str, digits: int) -> bool:
    """Among long numbers of other lengths. A person's row has a key, a time or a second phone."""
    if not (row := _ROW.search(around)) or _RECORD.search(around):
        return False
    others = re.findall(r"\d+", row["row"])
    return (
        (bool(row["nested"]) or len(others) >= 3)
        and any(8 <= len(other) != digits for other in others)
        and not any(map(_FIELD.fullmatch, others))
    )


def _is_computed_with(found: Found) -> bool:
    before = found.before + ("+ " if found.text.startswith("+ ") else "")
    around = f"{before}\0{found.after}"
    return bool(
        _is_in_a_table(around, len(found.digits))
        or _SUM_AFTER.match(found.after)
        or _LAST_TERM.search(around)
        or _SUM_BEFORE.search(before[-48:])
        or _CONTINUED.search(before)
        or _NUMERIC_CALL.search(before[-32:])
    )


def is_constant(found: Found) -> bool:
    """Only bare digits can be one. The caller first looks for a word that says otherwise."""
    if not found.text.removeprefix("+").strip().isdigit():
        return False
    number = int(found.digits)
    is_in_bold = found.before.endswith("*") and found.after.startswith("*")
    return bool(
        set(found.digits) <= {"0", "1"}
        or 1 in (number.bit_count(), (number + 1).bit_count())
        or _OPERAND_BEFORE.search(found.line_before)
        or (_OPERAND_AFTER.match(found.after) and not is_in_bold)
        or _is_computed_with(found)
    )
