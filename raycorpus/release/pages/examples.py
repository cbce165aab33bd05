"""Excerpts from either side of each limit. A dropped record's text is only in the workspace."""

from collections import Counter
from typing import Any

from raycorpus.release.blocks import BlockTexts
from raycorpus.release.documents import shortened
from raycorpus.release.pages.signals import Signal

_MOST_BLOCKS = 8
_ON_EACH_SIDE = 2


def examples(signals: list[Signal], blocks: BlockTexts) -> dict[tuple[str, bool], list[Any]]:
    """By signal, and by whether the record passes its limit."""
    sides = [
        (signal.name, passes, candidates)
        for signal in signals
        for (kind, passes), candidates in sorted(signal.candidates.items())
        # Beside a limit that nothing fails, the nearest passing record shows nothing.
        if signal.candidates[kind, False]
    ]
    chosen = _cover([[blocks.block_of(c.row) for c in own] for _, _, own in sides])
    shown = [
        (name, passes, [c for c in own if blocks.block_of(c.row) in chosen][:_ON_EACH_SIDE])
        for name, passes, own in sides
    ]
    rows = {c.row for _, _, own in shown for c in own}
    texts = {row: shortened(text) for row, text in blocks.texts(rows) if text is not None}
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
