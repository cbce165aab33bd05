"""Excerpts from either side of each limit. A dropped record's text is only in the workspace."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import pyarrow as pa

from raycorpus.release.documents import shortened
from raycorpus.release.pages.signals import Candidate, Signal

_MOST_BLOCKS = 8
_ON_EACH_SIDE = 2


@dataclass(frozen=True)
class BlockTexts:
    """The texts of the ledger's rows, in its order, cut into blocks that are read whole."""

    rows: list[int]
    read: Callable[[int], pa.ChunkedArray]


def examples(signals: list[Signal], blocks: BlockTexts) -> dict[tuple[str, bool], list[Any]]:
    """By signal, and by whether the record passes its limit."""
    starts = list(accumulate(blocks.rows, initial=0))

    def block_of(candidate: Candidate) -> int:
        return bisect_right(starts, candidate.row) - 1

    sides = [
        (signal.name, passes, candidates)
        for signal in signals
        for (kind, passes), candidates in sorted(signal.candidates.items())
        # Beside a limit that nothing fails, the nearest passing record shows nothing.
        if signal.candidates[kind, False]
    ]
    chosen = _cover([[block_of(candidate) for candidate in own] for _, _, own in sides])
    shown = [
        (name, passes, [c for c in own if block_of(c) in chosen][:_ON_EACH_SIDE])
        for name, passes, own in sides
    ]
    texts = {}
    for block in sorted({block_of(c) for _, _, own in shown for c in own}):
        column = blocks.read(block)
        for row in {c.row for _, _, own in shown for c in own if block_of(c) == block}:
            texts[row] = shortened(column[row - starts[block]].as_py())
    found: dict[tuple[str, bool], list[Any]] = {}
    for name, passes, own in shown:
        excerpts = [{"id": c.id, "value": float(c.value), "text": texts[c.row]} for c in own]
        found.setdefault((name, passes), []).extend(excerpts)
    return found


def _cover(sides: list[list[int]]) -> set[int]:
    """A few blocks: enough to give each side some candidate, then more to give it its nearest."""
    chosen: set[int] = set()
    for wanted in (sides, [blocks[:1] for blocks in sides]):
        while len(chosen) < _MOST_BLOCKS:
            bare = [blocks for blocks in wanted if chosen.isdisjoint(blocks)]
            votes = Counter(block for blocks in bare for block in dict.fromkeys(blocks))
            if not votes:
                break
            chosen.add(votes.most_common(1)[0][0])
    return chosen
