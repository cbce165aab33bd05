"""What shingles overlook in a short text, and what makes it another one: numbers and operators."""

from typing import Any

import numpy as np

from raycorpus.kernels import Array, kernel, mix64
from raycorpus.text.characters import (
    DIGIT,
    FOLDED,
    IS_NUMBER,
    IS_OPERATOR,
    KANA,
    KIND_SHIFT,
    LATIN,
    NEWLINE,
    SPACE,
)

_TRADITIONAL, _SIMPLIFIED = tuple(map(ord, "兩萬億貳陸")), tuple(map(ord, "两万亿贰陆"))
_MOSTLY_A_WORD = ord("參")  # its Simplified form, 参, is no numeral
# These are punctuation or decoration too, so they count only beside operands.
_INFIX, _PREFIX = tuple(map(ord, "*/^%&|~·")), tuple(map(ord, "-!~"))
_OPENING, _CLOSING = tuple(map(ord, "([{")), tuple(map(ord, ")]}"))
_SIGNS = tuple(map(ord, "*/^%&|~·->"))
_SIGILS, _ROUNDING, _PRIMES = (tuple(map(ord, own)) for own in ("$\\", "⌊⌈", "'′"))
_LONGEST_TAG = 64
_LONGEST_GAP = 16  # between an operator and its operand


@kernel
def hash_numbers(own: Array, across_scripts: bool) -> tuple[Any, int]:
    """A hash of the numbers in order, with signs and decimal points; and how many there are.

    A date or a time counts as one number.
    """
    running, count, last = np.uint64(0), 0, -3
    for i in range(len(own)):
        point: Any = np.int64(own[i] & FOLDED)
        if not own[i] & IS_NUMBER or (across_scripts and point == _MOSTLY_A_WORD):
            continue
        for k in range(len(_TRADITIONAL) if across_scripts else 0):
            point = _SIMPLIFIED[k] if point == _TRADITIONAL[k] else point
        lead = 0
        if i and not own[i - 1] & IS_NUMBER:
            before = own[i - 1] & FOLDED
            joined = i > 1 and DIGIT <= own[i - 2] >> KIND_SHIFT <= LATIN
            is_sign = (before == 0x2D or before == 0x2212) and not joined
            is_point = before == 0x2E and i > 1 and own[i - 2] >> KIND_SHIFT == DIGIT
            lead = 3 if is_sign else 2 if is_point else 1
        elif not i or (across_scripts and own[i - 1] & FOLDED == _MOSTLY_A_WORD):
            lead = 1
        running = mix64(running + np.uint64(lead << 21 | point))
        is_between_words = i - last == 2 and own[i - 1] >> KIND_SHIFT >= LATIN
        count += i - last > 2 or is_between_words
        last = i
    return running, count


@kernel
def hash_operators(own: Array) -> tuple[Any, int]:
    """A hash of the operators in order, and how many there are.

    Many signs are punctuation too. Where that is in doubt, they enter the hash only in a text that
    has an operator for certain.
    """
    running, count, tag_end = np.uint64(0), 0, -1
    for i in range(len(own)):
        kind = own[i] >> KIND_SHIFT
        if kind <= NEWLINE or kind >= DIGIT or i <= tag_end:
            continue
        point = np.int64(own[i] & FOLDED)
        tag_end = _tag_end(own, i) if point == ord("<") else -1
        is_operator = tag_end < 0 and _is_operator(own, i, point)
        if is_operator or point in _OPENING or point in _CLOSING or point in _SIGNS:
            count += is_operator
            running = mix64(running + np.uint64(0x2D if point == 0x2212 else point))
    return (running if count else np.uint64(0)), count


@kernel
def operator_hashes(entries: Array, offsets: Array) -> Array:
    """0 for a text with no operator."""
    hashes = np.zeros(len(offsets) - 1, np.uint64)
    for text in range(len(hashes)):
        hashes[text] = hash_operators(entries[offsets[text] : offsets[text + 1]])[0]
    return hashes


@kernel
def _tag_end(own: Array, at: int) -> int:
    """Where the `<` of a tag or a name, as in `<br>` or `<ACME Inc>`, is closed; else -1."""
    rest = own[at + 1 : at + _LONGEST_TAG]
    if not (len(rest) and (rest[0] >> KIND_SHIFT >= LATIN or rest[0] & FOLDED == ord("/"))):
        return -1
    for i in range(1, len(rest)):
        if rest[i] & FOLDED == ord(">"):
            is_chain = at > 0 and i + 1 < len(rest) and _is_operand(own[at - 1], -1, False)
            return -1 if is_chain and _is_operand(rest[i + 1], 1, False) else at + 1 + i
        if rest[i] & IS_OPERATOR:
            break
    return -1


@kernel
def _is_operator(own: Array, at: int, point: Any) -> bool:
    if point == ord(">"):
        is_in_han = not (_has_operand(own, at, -1, False) or _has_operand(own, at, 1, False))
        return _has_operand(own, at, -1, True) and not is_in_han
    if own[at] & IS_OPERATOR and point not in _INFIX:
        return _has_operand(own, at, -1, True) or _has_operand(own, at, 1, True)
    if point not in _INFIX and point not in _PREFIX and point not in _PRIMES:
        return point in _ROUNDING
    before = own[at - 1] if at else np.uint32(0)
    after = own[at + 1] if at + 1 < len(own) else np.uint32(0)
    is_joined, leads = before >> KIND_SHIFT >= DIGIT, _is_operand(after, 1, False)
    if point in _PRIMES:
        return bool(_is_variable(own, at, -1) and (after & FOLDED == ord("(") or point != ord("'")))
    if point in _PREFIX and leads and not is_joined:
        return True
    if point == ord("!"):
        return bool(after & FOLDED == ord("=") or (is_joined and _is_variable(own, at, -1)))
    if point == ord("-"):  # joined to a digit, it is in a date, a range or a name
        is_in_number = is_joined and DIGIT in (before >> KIND_SHIFT, after >> KIND_SHIFT)
        return not is_in_number and _is_variable(own, at, -1) and _is_variable(own, at, 1)
    if point == ord("*") and min(before, after) >> KIND_SHIFT >= KANA:
        return True
    if point == ord("/") and after >> KIND_SHIFT == DIGIT:
        around = own[max(at - 3, 0) : at + 4]
        if (around & FOLDED == ord("/")).sum() > 1:  # a date
            return False
    return point in _INFIX and _has_operand(own, at, -1, False) and _has_operand(own, at, 1, False)


@kernel
def _is_variable(own: Array, at: int, step: int) -> bool:
    """Whether a lone letter, a digit or a bracket is next on that side, past one space."""
    at += step
    if 0 <= at < len(own) and own[at] >> KIND_SHIFT == SPACE:
        at += step
    if not (0 <= at < len(own) and _is_operand(own[at], step, False)):
        return False
    goes_on = 0 <= at + step < len(own) and LATIN <= own[at + step] >> KIND_SHIFT < KANA
    return bool(own[at] >> KIND_SHIFT <= DIGIT or not goes_on)


@kernel
def _has_operand(own: Array, at: int, step: int, any_script: bool) -> bool:
    """Whether one stands on that side, on the same line, past spaces and other operators."""
    for _ in range(_LONGEST_GAP + 1):
        at += step
        if not 0 <= at < len(own) or own[at] >> KIND_SHIFT == NEWLINE:
            return False
        if _is_operand(own[at], step, any_script):
            return True
        point = np.int64(own[at] & FOLDED)
        is_sign = own[at] & IS_OPERATOR or point in _INFIX or point in _PREFIX
        if not (own[at] >> KIND_SHIFT == SPACE or is_sign):
            return False
    return False


@kernel
def _is_operand(entry: Any, step: int, any_script: bool) -> bool:
    kind, point = entry >> KIND_SHIFT, np.int64(entry & FOLDED)
    is_bracket = (point in _OPENING or point in _SIGILS) if step > 0 else point in _CLOSING
    return bool(is_bracket or (kind >= DIGIT and (any_script or kind < KANA)))
