"""A few hashes that stand for all the spans of a text, so that shared passages can be counted.

A span is 30 consecutive units. Its anchor is the smallest hash of the 16-unit runs inside it, as in
winnowing (Schleimer, Wilkerson and Aiken, 2003). Neighbouring spans mostly have the same anchor, so
a text has about one for every 8 units. Two texts that share a span share its anchor, so counting
spans by their anchors misses none. It can count one of which only 16 to 29 units are shared.

A text too short for a span has *fine* anchors, of 10-unit spans and 8-unit runs. Texts of under
100 units have those too, with no weight, so that it is found again beside a share button.
"""

from typing import Any

import numpy as np

from raycorpus.kernels import Array, kernel
from raycorpus.text.scripts.terms import with_usual_terms
from raycorpus.text.texts import Ragged, Texts

SPAN_UNITS = 30
WEIGHT = np.uint64(15)  # an anchor's low bits count the spans that it stands for
FINE = np.uint64(16)
_FINE_SPAN_UNITS, _FINE_BELOW_UNITS = 10, 100
_SPANS_AT_ONCE = 1024  # stays in the first-level cache while every pass goes over it


def anchors(texts: Texts) -> Ragged:
    """Each text's anchors. Their weights add up to its number of spans."""
    return Ragged(*_anchors(*with_usual_terms(texts)))


def spans_of(found: Ragged, *, fine: bool = False) -> Array:
    """How many spans of that kind each text has."""
    return _weigh(*found, FINE * np.uint64(fine))


@kernel
def _weigh(found: Array, offsets: Array, kind: Any) -> Array:
    spans = np.zeros(len(offsets) - 1, np.int64)
    for text in range(len(spans)):
        for anchor in found[offsets[text] : offsets[text + 1]]:
            spans[text] += np.int64(anchor & WEIGHT) * (anchor & FINE == kind)
    return spans


@kernel
def _anchors(units: Array, bounds: Array) -> tuple[Array, Array]:
    found, offsets = np.empty(2 * len(units) + 1, np.uint64), np.zeros(len(bounds), np.int64)
    one = np.empty(_SPANS_AT_ONCE + SPAN_UNITS, np.uint64)
    other = np.empty_like(one)
    count = 0
    for text in range(len(bounds) - 1):
        own, first = units[bounds[text] : bounds[text + 1]], count
        for start in range(0, len(own) - SPAN_UNITS + 1, _SPANS_AT_ONCE):
            part = own[start : start + _SPANS_AT_ONCE + SPAN_UNITS - 1]
            count = _add(_least_hashes(part, one, other), 1, found, first, count)
        if _FINE_SPAN_UNITS <= len(own) < _FINE_BELOW_UNITS:
            weight = int(len(own) < SPAN_UNITS)
            count = _add(_least_fine_hashes(own, one, other), weight, found, count, count)
        offsets[text + 1] = count
    return found[:count], offsets


@kernel
def _add(hashes: Array, weight: int, found: Array, first: int, count: int) -> int:
    """Appends each change of hash, without a branch. Returns the new count."""
    current = found[count - 1] if count > first else ~hashes[0]
    at = np.uint64(count)
    for least in hashes:
        is_new = (current ^ least) >= WEIGHT  # another hash, or the weight is full
        at += np.uint64(is_new)
        current = (least if is_new else current) + np.uint64(weight)
        found[at - np.uint64(1)] = current
    return np.int64(at)  # type: ignore[return-value]


@kernel
def _least_hashes(units: Array, one: Array, other: Array) -> Array:
    """For each span, its anchor with no weight. Each pass doubles the reach, and vectorises."""
    size = _hash_eights(units, one, other)
    _join(other[:size], 8, one)
    _least(one[: size - 8], 1, other)
    _least(other[: size - 9], 2, one)
    _least(one[: size - 11], 4, other)
    _least(other[: size - 15], 7, one)
    return one[: len(units) - SPAN_UNITS + 1]


@kernel
def _least_fine_hashes(units: Array, one: Array, other: Array) -> Array:
    size = _hash_eights(units, one, other)
    _least(other[:size], 1, one)
    _least(one[: size - 1], 1, other)
    for i in range(size - 2):
        other[i] |= FINE
    return other[: size - 2]


@kernel
def _hash_eights(units: Array, scratch: Array, hashes: Array) -> int:
    """Hashes each run of 8 units, and returns how many there are."""
    size = len(units)
    for i in range(size):
        unit = np.uint64(units[i])
        scratch[i] = unit * np.uint64(0x9E3779B1) + (unit << np.uint64(33))
    _join(scratch[:size], 1, hashes)
    _join(hashes[: size - 1], 2, scratch)
    _join(scratch[: size - 3], 4, hashes)
    return size - 7


@kernel
def _join(hashes: Array, reach: int, joined: Array) -> None:
    following, left, right = hashes[reach:], np.uint64(3 * reach), np.uint64(64 - 3 * reach)
    for i in range(len(following)):
        joined[i] = (hashes[i] << left | hashes[i] >> right) + following[i]


@kernel
def _least(hashes: Array, reach: int, least: Array) -> None:
    following = hashes[reach:]
    for i in range(len(following)):
        least[i] = min(hashes[i], following[i]) & ~(WEIGHT | FINE)
