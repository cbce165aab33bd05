"""The signs that a line of fragments was composed: an outline, a form, a table or verse."""

import numpy as np

from raycorpus.kernels import Array, kernel
from raycorpus.text.characters import DIGIT, FOLDED, KIND_SHIFT, SPACE
from raycorpus.text.wordset import count_in

# Classical grammar and the stock images of verse. Labels and place names seldom use them.
VERSE_WORDS = """之兮矣乎其于於不无無何欲未莫谁誰似犹猶又且已独獨几幾君吾子
    风風月花春秋雪雨霜露烟煙雾霧夜暮昏夕愁思梦夢泪淚酒雁燕柳落寒孤残殘归歸寄"""
_UNITS_PER_VERSE_WORD = 5
_BULLETS = tuple(map(ord, "#-*•"))
_MARKS = tuple(map(ord, ":?!、("))


@kernel
def gaps_in(line: Array) -> int:
    """The spaces and commas that follow a word."""
    gaps = 0
    for i in range(1, len(line)):
        is_gap = line[i] >> KIND_SHIFT == SPACE or line[i] & FOLDED == ord(",")
        gaps += is_gap and line[i - 1] >> KIND_SHIFT > DIGIT
    return gaps


@kernel
def is_composed(line: Array, units: Array, previous: Array, verse: Array) -> bool:
    """`previous` is the line before."""
    if line[0] >> KIND_SHIFT == DIGIT or np.int64(line[0] & FOLDED) in _BULLETS:
        return True
    for entry in line:
        if np.int64(entry & FOLDED) in _MARKS:
            return True
    # In unspaced text, a row has the cells of the one before, and a line of verse its pause.
    gaps = gaps_in(line)
    if 0 < gaps == gaps_in(previous) and len(units) > gaps + 1:
        return True
    return bool(count_in(units, verse) * _UNITS_PER_VERSE_WORD >= len(units))
