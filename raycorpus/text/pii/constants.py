"""Tells a number that code computes with from a phone's or a card's."""

from raycorpus.text.pii.context import Found, words

_OPERAND_BEFORE = words(
    r"(?:[\w\])] (?:[-+*/%<>=!]?=|[*%^]|<<|>>) |\breturn "
    r"|\w[(\[][\w ,.+(\[-]{0,60}, ?"  # a later argument
    r"|(?:[._]\w+|\b(?:int|long|float|range|print|assert\w*))[(\[]+"
    r"|\*[\w.()\[\],:/]+ (?:[-+] )?"  # a later term of a sum
    r"|\d, ?-|[ ,(\[]-[\d./]+, ?"  # in a list with negative numbers
    r")[+-]?\Z"
)
_OPERAND_AFTER = words(r" (?:[*%^<>]|[<>=!]=|<<|>>) \w|\*{1,2}[\w(]|\.,|, ?-\d")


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
    )
