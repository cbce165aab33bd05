"""Mainland resident ID numbers, and those of Taiwan, Hong Kong and the US after their label."""

import re

from raycorpus.text.pii.context import Found, words
from raycorpus.text.pii.rules import Kind, Rule, number_rule
from raycorpus.text.pii.scan import Trigger

_CUE = words(r"身份|身分|[证證]件|(?<![a-z])(?:id|identity|sfz)(?![a-z])")
_PROVINCE = r"(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])"
_MONTH_AND_DAY = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"


def _is_mainland_id(found: Found) -> bool:
    """GB 11643: a region, a date of birth, a serial number and an ISO 7064 check character."""
    if not re.match(rf"{_PROVINCE}\d{{4}}(?:18|19|20)\d\d{_MONTH_AND_DAY}", found.digits):
        return False
    values = [*map(int, found.digits), 10][:18]
    if sum(value << (17 - i) for i, value in enumerate(values)) % 11 != 1:
        return False
    return found.follows(_CUE) or not found.is_another_number(_CUE)


KIND = Kind(
    "resident ID numbers",
    [
        number_rule(rf"{_PROVINCE}(?:[ -]?\d){{15}}[ -]?[\dXx]", _is_mainland_id),
        number_rule(  # the first generation had no check digit
            rf"{_PROVINCE}\d{{6}}{_MONTH_AND_DAY}\d{{3}}", lambda found: found.follows(_CUE)
        ),
        Rule(
            Trigger(("身份证", "身份證", "身分證", "HKID"), 0, 64),
            r"(?<![A-Za-z0-9])(?:[A-Z][12]\d{8}(?!\d)|[A-Z]{1,2}\d{6} ?\([\dA]\))",
        ),
        Rule(
            Trigger(("SSN", "ssn", "ocial secu", "ocial Secu"), 0, 48),
            r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])",
        ),
    ],
)
