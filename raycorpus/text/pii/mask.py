"""Replaces each match, whole, with the name of its kind."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from raycorpus.arrays import offsets_of
from raycorpus.kernels import Array
from raycorpus.plugins import modules_in
from raycorpus.text.pii.context import Found
from raycorpus.text.pii.rules import EDITION, Exemption, Kind, Rule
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
    return _masker(edition).mask(strings)


def find_pii(utf8: Ragged, edition: int = EDITION) -> list[Match]:
    return _masker(edition).find(utf8)


@cache
def _masker(edition: int) -> "Masker":
    return Masker({name: kind.as_of(edition) for name, kind in KINDS.items()}, edition)


class Masker:
    """Applies the rules of some kinds, all after one scan."""

    def __init__(self, kinds: dict[str, Kind], edition: int = EDITION) -> None:
        self._edition = edition
        self._kinds = {name: kind for name, kind in kinds.items() if kind.rules}
        self._scanner = Scanner([rule.trigger for kind in kinds.values() for rule in kind.rules])

    def mask(self, strings: pa.Array) -> tuple[pa.Array, dict[str, Array]]:
        utf8 = utf8_of(strings)
        counts = {kind: np.zeros(len(strings), np.int64) for kind in self._kinds}
        if not (matches := self.find(utf8)):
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

    def find(self, utf8: Ragged) -> list[Match]:
        """Matches in order. Those that overlap are joined, so that no part of either is left."""
        views, offsets = self._scanner.views(utf8), utf8.offsets.tolist()
        found = [
            Match(*place, name)
            for name, kind in self._kinds.items()
            for rule in kind.rules
            for place in _apply(
                rule, kind.exemptions, views[rule.trigger], utf8.items, offsets, self._edition
            )
        ]
        joined: list[Match] = []
        for match in sorted(found, key=lambda m: (m.start, -m.end, self._kinds[m.kind].rank)):
            if not joined or match.start >= joined[-1].end:
                joined.append(match)
            elif match.end > joined[-1].end:
                joined[-1] = joined[-1]._replace(end=match.end)
        return joined


def _apply(
    rule: Rule,
    exemptions: Sequence[Exemption],
    view: View,
    data: Array,
    offsets: list[int],
    edition: int,
) -> Iterator[tuple[int, int, int]]:
    if not view.text:
        return
    pattern, at = rule.compiled(), 0
    group = "value" if "value" in pattern.groupindex else "whole"
    while match := pattern.search(view.text, at):
        start, end = (int(view.origins[i]) for i in match.span(group))
        row = bisect_right(offsets, start) - 1
        found = Found(match[group], data, (start, end), offsets[row], offsets[row + 1], edition)
        is_accepted = rule.accept is None or rule.accept(found)
        if is_accepted and not any(one.applies(found) for one in exemptions):
            yield row, start, end
            at = match.end("whole")
        else:
            at = match.start() + 1  # a true match may start inside a false one
