"""A few hashes that stand for all the spans of a text, so that shared passages can be counted.

A span is 30 consecutive units. Its anchor is the smallest hash of the 16-unit runs inside it, as in
winnowing (Schleimer, Wilkerson and Aiken, 2003). Neighbouring spans mostly have the same anchor, so
a text has about one for every 8 units. Two texts that share a span share its anchor, so counting
spans by their anchors misses none. It can count one of which only 16 to 29 units are shared.
"""

import numpy as np

from raycorpus.kernels import Array, kernel
from raycorpus.text.scripts.terms import with_usual_terms
from raycorpus.text.texts import Ragged, Texts

SPAN_UNITS = 30
WEIGHT = np.uint64(15)  # an anchor's low bits count the spans that it stands for
_RUN_UNITS = 16
_SPANS_AT_ONCE = 1024  # stays in the first-level cache while every pass goes over it


def anchors(texts: Texts) -> Ragged:
    """Each text's anchors in order. Their weights add up to its number of spans."""
    return Ragged(*_anchors(*with_usual_terms(texts)))


def spans_of(found: Ragged) -> Array:
    """How many spans each text has."""
    return _weigh(*found)


@kernel
def _weigh(found: Array, offsets: Array) -> Array:
    spans = np.zeros(len(offsets) - 1, np.int64)
    for text in range(len(spans)):
        for anchor in found[offsets[text] : offsets[text + 1]]:
            spans[text] += np.int64(anchor & WEIGHT)
    return spans


@kernel
def _anchors(units: Array, bounds: Array) -> tuple[Array, Array]:
    found, offsets = np.empty(len(units) + 1, np.uint64), np.zeros(len(bounds), np.int64)
    one = np.empty(_SPANS_AT_ONCE + SPAN_UNITS, np.uint64)
    other = np.empty_like(one)
    count = np.uint64(0)
    for text in range(len(bounds) - 1):
        end, current = bounds[text + 1], WEIGHT  # a full weight, so that the first span starts anew
        for start in range(bounds[text], end - SPAN_UNITS + 1, _SPANS_AT_ONCE):
            part = units[start : min(start + _SPANS_AT_ONCE + SPAN_UNITS - 1, end)]
            for least in _least_hashes(part, one, other):
                is_new = (current ^ least) >= WEIGHT  # another hash, or the weight is full
                count += np.uint64(is_new)
                current = (least if is_new else current) + np.uint64(1)
                found[count - np.uint64(1)] = current
        offsets[text + 1] = count
    return found[: offsets[-1]], offsets


@kernel
def _least_hashes(units: Array, one: Array, other: Array) -> Array:
    """For each span, its anchor with no weight. Each pass doubles the reach, and vectorises."""
    size = len(units)
    for i in range(size):
        unit = np.uint64(units[i])
        one[i] = unit * np.uint64(0x9E3779B1) + (unit << np.uint64(33))
    _join(one[:size], 1, other)
    _join(other[: size - 1], 2, one)
    _join(one[: size - 3], 4, other)
    _join(other[: size - 7], 8, one)
    runs = size - _RUN_UNITS + 1
    _least(one[:runs], 1, other)
    _least(other[: runs - 1], 2, one)
    _least(one[: runs - 3], 4, other)
    _least(other[: runs - 7], SPAN_UNITS - _RUN_UNITS - 7, one)
    return one[: size - SPAN_UNITS + 1]


@kernel
def _join(hashes: Array, reach: int, joined: Array) -> None:
    following, left, right = hashes[reach:], np.uint64(3 * reach), np.uint64(64 - 3 * reach)
    for i in range(len(following)):
        joined[i] = (hashes[i] << left | hashes[i] >> right) + following[i]


@kernel
def _least(hashes: Array, reach: int, least: Array) -> None:
    following = hashes[reach:]
    for i in range(len(following)):
        least[i] = min(hashes[i], following[i]) & ~WEIGHT
