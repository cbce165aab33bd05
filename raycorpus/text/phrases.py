"""Finds listed words and phrases as whole units, ignoring case, width and script."""

import re
from typing import Any, NamedTuple

import numpy as np

from raycorpus.kernels import Array, kernel, mix64
from raycorpus.text.characters import DIGIT, FOLDED, KIND_SHIFT
from raycorpus.text.texts import Texts

_BEGINNING, _WHOLE = 1, 2
# A phrase is found across spaces, line ends and decoration, but not from one clause to the next.
_CLAUSE_ENDS = tuple(map(ord, "。、,;!?"))
# Without its symbols such an entry is a common word: "a$$" would match every "a".
_NEEDS_SYMBOLS = re.compile(r"[$@#*+%]+\w+|\w+[$@#*+%]+", re.ASCII)


class Phrases(NamedTuple):
    """A hash table of every beginning of a phrase."""

    keys: Array
    marks: Array


def index_phrases(phrases: list[str]) -> Phrases:
    listed = Texts([phrase for phrase in phrases if not _NEEDS_SYMBOLS.fullmatch(phrase)])
    size = 1 << max(12, int(4 * len(listed.units.items)).bit_length())
    table = Phrases(np.zeros(size, np.uint64), np.zeros(size, np.uint8))
    _insert(*listed.folded.units, listed.unit_starts, *listed.characters, *table)
    return table


def find_phrases(texts: Texts, phrases: Phrases) -> Array:
    """Two rows: each text's matches, longest first and not overlapping, and the units in them."""
    return _find(*texts.folded.units, texts.unit_starts, *texts.characters, *phrases)


@kernel
def _extended(key: int, units: Array, starts: Array, entries: Array, at: int, first: bool) -> int:
    """The key of a phrase once unit `at` is added to it."""
    divided, i = False, starts[at] - 1
    while not first and entries[i] >> KIND_SHIFT < DIGIT:
        point = np.int64(entries[i] & FOLDED)
        divided |= point in _CLAUSE_ENDS or (point == ord(".") and i + 1 < starts[at])
        i -= 1
    step = np.uint64(units[at]) << np.uint64(1) | np.uint64(divided)
    extended: int = mix64(np.uint64(key) + step + np.uint64(1))
    return extended


@kernel
def _slot(key: int, keys: Array, marks: Array) -> Any:
    slot: Any = np.int64(np.uint64(key) & np.uint64(len(keys) - 1))
    while marks[slot] and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@kernel
def _insert(
    units: Array,
    bounds: Array,
    starts: Array,
    entries: Array,
    offsets: Array,
    keys: Array,
    marks: Array,
) -> None:
    for phrase in range(len(bounds) - 1):
        key: Any = np.uint64(0)
        own = entries[offsets[phrase] :]
        for at in range(bounds[phrase], bounds[phrase + 1]):
            key = _extended(key, units, starts, own, at, at == bounds[phrase])
            slot = _slot(key, keys, marks)
            keys[slot] = key
            marks[slot] |= _WHOLE if at + 1 == bounds[phrase + 1] else _BEGINNING


@kernel
def _find(
    units: Array,
    bounds: Array,
    starts: Array,
    entries: Array,
    offsets: Array,
    keys: Array,
    marks: Array,
) -> Array:
    totals = np.zeros((2, len(bounds) - 1), np.int64)
    for text in range(len(bounds) - 1):
        own, first = entries[offsets[text] :], bounds[text]
        while first < bounds[text + 1]:
            key: Any = np.uint64(0)
            longest = 0
            for at in range(first, bounds[text + 1]):
                key = _extended(key, units, starts, own, at, at == first)
                mark = marks[_slot(key, keys, marks)]
                longest = at + 1 - first if mark & _WHOLE else longest
                if not mark & _BEGINNING:
                    break
            totals[0, text] += longest > 0
            totals[1, text] += longest
            first += max(longest, 1)
    return totals
