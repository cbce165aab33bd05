"""How much intact text a record has. Among copies, the one with the most is kept.

Length alone would prefer the copy with a share button, or with spaces between its words.
"""

import numpy as np

from raycorpus.kernels import Array, kernel
from raycorpus.text.characters import (
    BROKEN,
    FOLDED,
    HAN_SHARED,
    INVISIBLE,
    IS_STAND_IN,
    KIND_SHIFT,
    LATIN,
    NEWLINE,
    SENTENCE_END,
    SPACE,
)
from raycorpus.text.furniture import navigation_in, navigation_sets
from raycorpus.text.texts import Texts

_MISREAD = ord("锟")  # how a replacement character begins when it is read as GBK
_CLOSING = tuple(map(ord, "】）)]」』》”"))
_UNITS_PER_FLAW = 4  # what a reader loses at one damaged character
_FURNITURE_UNITS = 40  # a longer stretch is part of the text
_BODY_STRETCHES = 2  # after so many that are not furniture, the body has begun


def intact_units(texts: Texts) -> Array:
    """Units, less a penalty for each flaw and for the furniture before and after the body."""
    furniture = _furniture(*texts.characters, *texts.units, texts.unit_starts, navigation_sets())
    # Furniture counts against a text: were it only left out, the longer copy would still win.
    intact: Array = texts.units.lengths() - 2 * furniture
    intact -= _UNITS_PER_FLAW * _flaws(*texts.characters)
    return intact


@kernel
def _flaws(entries: Array, offsets: Array) -> Array:
    """Broken and invisible characters, radicals, markup, and spaces inside Han text."""
    counts = np.zeros(len(offsets) - 1, np.int64)
    for text in range(len(counts)):
        own, count = entries[offsets[text] : offsets[text + 1]], np.uint32(0)
        for i in range(len(own)):
            kind = own[i] >> np.uint32(KIND_SHIFT)
            is_flaw = (kind == BROKEN) | (kind == INVISIBLE) | (own[i] & IS_STAND_IN != 0)
            count = np.uint32(count + (is_flaw | (own[i] & np.uint32(FOLDED) == _MISREAD)))
        middle, last = own[1:], own[2:]
        for i in range(len(middle)):
            point, following = own[i] & np.uint32(FOLDED), middle[i] & np.uint32(FOLDED)
            is_name = (middle[i] >> np.uint32(KIND_SHIFT) == LATIN) | (following == ord("/"))
            is_markup = ((point == ord("<")) | (point == ord("&"))) & (
                is_name | (following == ord("#"))
            )
            count = np.uint32(count + is_markup)
        for i in range(len(last)):
            inside = min(own[i], last[i]) >= np.uint32(HAN_SHARED << KIND_SHIFT)
            count = np.uint32(count + (inside & (middle[i] < np.uint32(SPACE + 1 << KIND_SHIFT))))
        counts[text] = count
    return counts


@kernel
def _furniture(
    entries: Array,
    offsets: Array,
    units: Array,
    bounds: Array,
    starts: Array,
    sets: tuple[Array, ...],
) -> Array:
    """Units in short lines and sentences near either end that have a site's navigation words, and
    in a fragment that trails the last sentence."""
    counts = np.zeros(len(offsets) - 1, np.int64)
    for text in range(len(counts)):
        own = entries[offsets[text] : offsets[text + 1]]
        first, end = bounds[text], bounds[text + 1]
        last, trailing, patience = end, 0, _BODY_STRETCHES
        if len(own) and np.int64(own[-1] & FOLDED) in _CLOSING:  # a credit that is complete
            trailing = -1
        while patience and end > first:
            start = end - 1
            while first < start >= end - _FURNITURE_UNITS:
                has_gap = starts[start] > starts[start - 1] + 1
                if has_gap and _ends_after(own, starts, start - 1, end, NEWLINE):
                    break
                start -= 1
            if trailing >= 0 and _ends_after(own, starts, end - 1, last, SENTENCE_END):
                counts[text] += trailing
                trailing = -1
            if end - start > _FURNITURE_UNITS:
                break
            if navigation_in(units[start:end], sets):
                counts[text] += end - start
            elif 0 <= trailing <= _FURNITURE_UNITS - (end - start):
                trailing += end - start
            else:
                trailing, patience = -1, patience - 1
            end = start
        patience = _BODY_STRETCHES
        while patience and first < end:
            stop = first + 1
            while end > stop <= first + _FURNITURE_UNITS:
                has_gap = starts[stop] > starts[stop - 1] + 1
                if has_gap and _ends_after(own, starts, stop - 1, end, NEWLINE):
                    break
                stop += 1
            if stop - first > _FURNITURE_UNITS:
                break
            is_furniture = navigation_in(units[first:stop], sets) > 0
            counts[text] += (stop - first) * is_furniture
            first, patience = stop, patience - (not is_furniture)
    return counts


@kernel
def _ends_after(own: Array, starts: Array, unit: int, end: int, also: int) -> bool:
    """Whether a sentence end, or a character of the kind `also`, comes before the next unit."""
    following = starts[unit + 1] if unit + 1 < end else len(own)
    for at in range(starts[unit] + 1, following):
        kind = own[at] >> KIND_SHIFT
        # The dot in a name or a number has the next unit right behind it.
        is_inside = at + 1 == following < len(own) and own[at] & 0xFFFF == 0x2E
        if (kind == SENTENCE_END and not is_inside) or kind == also != SENTENCE_END:
            return True
    return False
