"""What a kind of PII is made of."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from raycorpus.text.pii.context import Found
from raycorpus.text.pii.scan import LONG_NUMBER, Trigger

GAP = r"(?: ?- ?|--|  ?)"  # between groups of digits
NOT_A_MASK = r"(?!\[(?:EMAIL|PASSWORD|API_TOKEN|PRIVATE_KEY)\])"

AT_SIGN = Trigger(("@", "＠", r"\u0040", r"\uff20"), 512, 512, one_word=True)
_ESCAPES = ("%40", "%3D", "%3d", "%20", "%22", "%2F", "%2f", "#64;", "064;", "40;", "&commat;")
_ESCAPED = (
    Trigger(_ESCAPES, 512, 1 << 12, one_word=True, layers=1),
    Trigger(("%25", "&amp;#"), 512, 1 << 12, one_word=True, layers=2),  # a URL in a URL's query
)

# Deny lists of format version 1 hold hashes of text as edition 1 masked it. That edition's output
# is therefore a stored format and must never change. Change masking only by adding rules and
# exemptions that say `since` which edition they apply, and leave the older ones as they are.
# `Found` also knows the edition, as it respells the words around a match from the second.
EDITION = 2


class Rule(NamedTuple):
    """The pattern runs on the view that the trigger selects (see `scan.py`).

    It must take linear time: bound each repeat, or let it start only at the beginning of a run.
    """

    trigger: Trigger
    pattern: str  # with a group named `value`, only that group is masked
    accept: Callable[[Found], bool] | None = None
    since: int = 1
    first: str = ""  # a quick test that every match's first character passes; it only saves time

    def compiled(self) -> re.Pattern[str]:
        """The match is the group `whole`. `re` skips ahead fast only to a leading set."""
        whole = f"(?P<whole>{self.pattern})"
        return re.compile(f"{self.first}(?<=(?={whole}).)" if self.first else whole, re.ASCII)


class Exemption(NamedTuple):
    """A look-alike that stays, whichever of its kind's rules matches it."""

    applies: Callable[[Found], bool]
    since: int


class Kind(NamedTuple):
    meaning: str
    rules: Sequence[Rule]
    rank: int = 0  # of two matches with the same span, the lower rank names the mask
    exemptions: Sequence[Exemption] = ()
    field_rules: Sequence[Rule] = ()  # used instead of `rules` in the ledger's URLs and fields

    def as_of(self, edition: int) -> "Kind":
        return self._replace(
            rules=[rule for rule in self.rules if rule.since <= edition],
            exemptions=[one for one in self.exemptions if one.since <= edition],
        )


def also_escaped(rule: Rule) -> list[Rule]:
    """The rule, and its copies for text that is percent-encoded or has HTML's references."""
    return [rule, *(rule._replace(trigger=t, since=max(rule.since, 2)) for t in _ESCAPED)]


def spaced_out(starts: Sequence[str]) -> Trigger:
    """Finds a label such as `电 话` by one of its characters and the gap after it."""
    # Not the en space, whose last two bytes are those of 。 and would slow the scan.
    gaps = (" ", "\t", "\xa0", "\u2003", "\u3000", "&")
    return Trigger(
        tuple(start + gap for start in starts for gap in gaps), 16, 160, closes_gaps=True
    )


def number_rule(
    pattern: str, accept: Callable[[Found], bool], since: int = 1, first: str = r"[\d(+]"
) -> Rule:
    """A whole number: not part of a longer one, nor either side of a decimal point."""
    fraction = r"(?:(?<!\d\.)|(?<=\d{11}\.))"  # a dot may also part two long numbers
    whole = rf"(?<!\d){fraction}(?:{pattern})(?!\d|\.\d{{1,9}}(?![\d.]))"
    return Rule(LONG_NUMBER, whole, accept, since, first=rf"{first}(?<!\d.)")
