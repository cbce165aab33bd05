"""What a kind of PII is made of."""

from collections.abc import Callable
from typing import NamedTuple

from raycorpus.text.pii.context import Found
from raycorpus.text.pii.scan import LONG_NUMBER, Trigger

GAP = r"(?: ?- ?|--|  ?)"  # between groups of digits

# Deny lists of format version 1 hold hashes of text as edition 1 masked it. That edition's output
# is therefore a stored format and must never change. Change masking only by adding what says
# `since` which edition it applies.
EDITION = 2


class Rule(NamedTuple):
    """The pattern runs on the view that the trigger selects (see `scan.py`).

    It must take linear time: bound each repeat, or let it start only at the beginning of a run.
    """

    trigger: Trigger
    pattern: str  # with a group named `value`, only that group is masked
    accept: Callable[[Found], bool] | None = None
    since: int = 1


class Kind(NamedTuple):
    meaning: str
    rules: list[Rule]
    rank: int = 0  # of two matches with the same span, the lower rank names the mask


def number_rule(pattern: str, accept: Callable[[Found], bool]) -> Rule:
    """A whole number: not part of a longer one, nor either side of a decimal point."""
    fraction = r"(?:(?<!\d\.)|(?<=\d{11}\.))"  # a dot may also part two long numbers
    whole = rf"(?=[\d(+])(?<!\d){fraction}(?:{pattern})(?!\d|\.\d{{1,9}}(?![\d.]))"
    return Rule(LONG_NUMBER, whole, accept)
