"""Replaces each match, whole, with the name of its kind."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from raycorpus.arrays import offsets_of
from raycorpus.kernels import Array
from raycorpus.plugins import modules_in
from raycorpus.text.pii.context import Found
from raycorpus.text.pii.rules import EDITION, Kind, Rule
from raycorpus.text.pii.scan import Scanner, View
from raycorpus.text.texts import Ragged, strings_of, utf8_of

_MODULES = modules_in("raycorpus.text.pii.kinds")
KINDS: dict[str, Kind] = {name: module.KIND for name, module in _MODULES.items()}


class Match(NamedTuple):
    row: int
    start: int  # bytes of the array's buffer
    end: int
    kind: str


def mask_pii(strings: pa.Array, edition: int = EDITION) -> tuple[pa.Array, dict[str, Array]]:
    """The masked large strings, and how many masks of each kind every one got."""
    utf8 = utf8_of(strings)
    counts = {kind: np.zeros(len(strings), np.int64) for kind in KINDS}
    if not (matches := find_pii(utf8, edition)):
        return strings, counts
    data, lengths = utf8.items.data, utf8.lengths()
    pieces: list[bytes | memoryview] = []
    at = utf8.offsets[0]
    for row, start, end, kind in matches:
        mask = f"[{kind.upper()}]".encode()
        pieces += data[at:start], mask
        lengths[row] += len(mask) - (end - start)
        counts[kind][row] += 1
        at = end
    masked = np.frombuffer(b"".join([*pieces, data[at : utf8.offsets[-1]]]), np.uint8)
    return strings_of(Ragged(masked, offsets_of(lengths))), counts


def find_pii(utf8: Ragged, edition: int = EDITION) -> list[Match]:
    """Matches in order. Those that overlap are joined, so that no part of either is left."""
    views, offsets = _scanner().views(utf8), utf8.offsets.tolist()
    found = [
        Match(*place, name)
        for name, kind in KINDS.items()
        for rule in kind.rules
        if rule.since <= edition
        for place in _apply(rule, views[rule.trigger], utf8.items, offsets)
    ]
    joined: list[Match] = []
    for match in sorted(found, key=lambda match: (match.start, -match.end, KINDS[match.kind].rank)):
        if not joined or match.start >= joined[-1].end:
            joined.append(match)
        elif match.end > joined[-1].end:
            joined[-1] = joined[-1]._replace(end=match.end)
    return joined


@cache
def _scanner() -> Scanner:
    return Scanner([rule.trigger for kind in KINDS.values() for rule in kind.rules])


def _apply(
    rule: Rule, view: View, data: Array, offsets: list[int]
) -> Iterator[tuple[int, int, int]]:
    if not view.text:
        return
    pattern, at = re.compile(rule.pattern, re.ASCII), 0
    group = pattern.groupindex.get("value", 0)
    while match := pattern.search(view.text, at):
        start, end = (int(view.origins[i]) for i in match.span(group))
        row = bisect_right(offsets, start) - 1
        found = Found(match[group], data, (start, end), offsets[row], offsets[row + 1])
        if rule.accept is None or rule.accept(found):
            yield row, start, end
            at = match.end()
        else:
            at = match.start() + 1  # a true match may start inside a false one
