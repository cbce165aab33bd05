"""Small fixed sets of units, which a kernel can look up in one step."""

from functools import cache
from typing import Any

import numpy as np

from raycorpus.kernels import Array, frozen, kernel
from raycorpus.text.texts import Texts

# The words that hold a sentence together, and that labels, names and keywords do without.
CHINESE_GRAMMAR = """的了着著是在我你他她它这這那也都就还還又很太挺不没沒却卻把
    吗嗎呢吧啊么麼之而兮矣嘅咗唔喺佢哋冇"""
ENGLISH_GRAMMAR = """the a an and of but that which it its is are was were be been had have not
    i me my he him his she her they them their we as so if when than then there would could shall
    thy thou"""
_SLOTS = 1 << 16


@cache
def word_set(words: str, pairs: bool = False) -> Array:
    """A table that holds each unit of `words`, or each pair, at the slot that its hash names."""
    units = Texts([words]).units.items
    if pairs:
        units = np.array([_pair(*pair) for pair in units.reshape(-1, 2)], np.uint32)
    table = np.arange(1, _SLOTS + 1, dtype=np.uint32)  # no slot matches by accident
    table[units % _SLOTS] = units
    return frozen(table)


@kernel
def count_in(units: Array, table: Array) -> int:
    found = 0
    for unit in units:
        found += table[np.uint16(unit)] == unit
    return found


@kernel
def count_pairs_in(units: Array, table: Array) -> int:
    found = 0
    for i in range(len(units) - 1):
        pair = _pair(units[i], units[i + 1])
        found += table[np.uint16(pair)] == pair
    return found


@kernel
def _pair(first: Any, second: Any) -> Any:
    return np.uint32(np.uint32(first * np.uint32(0x9E3779B1)) + second)


def word_counts(texts: Texts, words: str, wanted: Array) -> Array:
    """How many units of each wanted text are among `words`; 0 for the other texts."""
    return _counts(*texts.units, word_set(words), wanted)


@kernel
def _counts(units: Array, bounds: Array, table: Array, wanted: Array) -> Array:
    counts = np.zeros(len(wanted), np.int64)
    for text in range(len(wanted)):
        if wanted[text]:
            counts[text] = count_in(units[bounds[text] : bounds[text + 1]], table)
    return counts
