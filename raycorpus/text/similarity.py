"""Finds similar sketches by banding, with bounded work for each, and verifies every candidate."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from raycorpus.arrays import values
from raycorpus.kernels import Array, kernel, mix64
from raycorpus.text.minhash import PERMUTATIONS

# A bucket of up to 23 sketches yields all its pairs; in a larger one each meets a few neighbours.
_BUCKET_COMPARISONS = 512
_FEWEST_NEIGHBOURS = 3
_KEPT_PER_BAND = 16
_SCRIPT_GAP = 0.2  # in `traditional`. Near copies in one script differ by a few hundredths


def band_width(threshold: float) -> int:
    """The widest bands that still make 99.5% of pairs at `threshold` candidates: 6 at 0.8."""
    missed = {w: (1 - threshold**w) ** (PERMUTATIONS // w) for w in range(1, 33)}
    return max(width for width, share in missed.items() if share <= 0.005)


@kernel
def band_keys(sketches: Array, width: int) -> Array:
    """A 64-bit key for each band of each sketch. Only the first band's keys are odd."""
    keys = np.empty((len(sketches), PERMUTATIONS // width), np.uint64)
    for row in range(len(keys)):
        for band in range(keys.shape[1]):
            key = np.uint64(band + 1)
            for i in range(band * width, (band + 1) * width):
                key = (key + np.uint64(sketches[row, i])) * np.uint64(0x9E3779B97F4A7C15)
            keys[row, band] = mix64(key) << np.uint64(1) | np.uint64(band == 0)
    return keys


@kernel
def bucket_pairs(bounds: Array) -> tuple[Array, Array]:
    """Positions to compare, given where each bucket starts."""
    sizes = bounds[1:] - bounds[:-1]
    reach = np.empty_like(sizes)
    total = 0
    for bucket, size in enumerate(sizes):
        near = reach[bucket] = min(size - 1, max(_FEWEST_NEIGHBOURS, _BUCKET_COMPARISONS // size))
        total += near * size - near * (near + 1) // 2
    left, right = np.empty(total, np.int64), np.empty(total, np.int64)
    count = 0
    for bucket in range(len(sizes)):
        end = bounds[bucket + 1]
        for i in range(bounds[bucket], end):
            for j in range(i + 1, min(end, i + 1 + reach[bucket])):
                left[count], right[count] = i, j
                count += 1
    return left, right


@kernel
def _similarity(one: Array, other: Array) -> float:
    same = 0
    for i in range(PERMUTATIONS):
        same += one[i] == other[i]
    return same / PERMUTATIONS


@kernel
def similarities(left: Array, left_rows: Array, right: Array, right_rows: Array) -> Array:
    """The estimated Jaccard similarity of each pair of rows."""
    result = np.empty(len(left_rows), np.float64)
    for i in range(len(result)):
        result[i] = _similarity(left[left_rows[i]], right[right_rows[i]])
    return result


class Variants(NamedTuple):
    """What tells texts apart although their sketches are similar, for each row."""

    numbers: Array
    strict: Array  # it copies only a text with its `numbers`
    script: Array  # it copies only a text with about this value

    def take(self, rows: Array) -> "Variants":
        return Variants(*(part[rows] for part in self))


def variants_of(table: pa.Table, *, across_scripts: bool, loosely: bool = False) -> Variants:
    """From a table of `sketch`. Taken `loosely`, numbers count only in a formulaic text."""
    strict = values(table["short"])
    if loosely:
        strict &= values(table["formulaic"])
    script = np.zeros(len(table), np.float32) if across_scripts else values(table["traditional"])
    return Variants(values(table["numbers"]), strict, script)


def find_originals(
    sketches: Array,
    variants: Variants,
    bounds: Array,
    threshold: float,
    originals: Array | None = None,
) -> tuple[Array, Array]:
    """For each row, the earlier original that it is a near copy of (or -1), and how similar.

    Rows are compared only within each stretch of `bounds`. If `originals` marks none, every row
    that copies no earlier original becomes one.
    """
    keys = band_keys(sketches, band_width(threshold))
    given = np.zeros(len(keys), bool) if originals is None else originals
    return _find_originals(sketches, keys, *variants, bounds, threshold, given, originals is None)


@kernel
def _find_originals(
    sketches: Array,
    keys: Array,
    numbers: Array,
    strict: Array,
    script: Array,
    bounds: Array,
    threshold: float,
    given: Array,
    grow: bool,
) -> tuple[Array, Array]:
    original = np.full(len(keys), -1, np.int64)
    similarity = np.zeros(len(keys), np.float64)
    bands = keys.shape[1]
    for stretch in range(len(bounds) - 1):
        first, end = bounds[stretch], bounds[stretch + 1]
        # An original is filed under each band key twice: plain, and mixed with its numbers, so
        # that a short text finds its copy among any number of look-alikes.
        entries = 2 * bands * (end - first)
        slots = 64
        while slots < entries:
            slots *= 2
        mask = np.uint64(slots - 1)
        newest, older = np.full(slots, -1, np.int32), np.empty(entries, np.int32)
        for row in range(first, end):
            salt = mix64(numbers[row] + np.uint64(1))
            for band in range(0 if given[row] else bands):
                key = keys[row, band] ^ salt if strict[row] else keys[row, band]
                entry = newest[key >> np.uint64(1) & mask]
                for _ in range(_KEPT_PER_BAND):
                    if entry < 0:
                        break
                    other, entry = first + entry // (2 * bands), older[entry]
                    if other == original[row] or (strict[row] and numbers[other] != numbers[row]):
                        continue
                    if abs(script[row] - script[other]) > _SCRIPT_GAP:
                        continue
                    score = _similarity(sketches[row], sketches[other])
                    ties = score == similarity[row] and other < original[row]
                    if score >= threshold and (score > similarity[row] or ties):
                        original[row], similarity[row] = other, score
            if given[row] or (grow and original[row] < 0):
                for filed in range(2 * bands):
                    key = keys[row, filed // 2] ^ salt if filed % 2 else keys[row, filed // 2]
                    slot, entry = key >> np.uint64(1) & mask, (row - first) * 2 * bands + filed
                    older[entry], newest[slot] = newest[slot], entry
    return original, similarity
