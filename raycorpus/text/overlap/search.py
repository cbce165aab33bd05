"""Looks for indexed evaluation items in a block of texts."""

from typing import Any

import numpy as np
import pyarrow as pa

from raycorpus.arrays import run_starts
from raycorpus.kernels import Array, kernel
from raycorpus.text.characters import KIND_SHIFT, MARK
from raycorpus.text.overlap.index import GRAM, Index, option_labels
from raycorpus.text.texts import Texts, gram_hashes

_MIXER = 0x9E3779B1


class Searcher:
    def __init__(self, index: Index) -> None:
        self.index = index
        # About two grams to a bucket, and 32 bits of a filter that spares most look-ups.
        self._bits = min(max(len(index.grams) // 2, 1).bit_length(), 26)
        buckets = np.bincount(index.grams >> (32 - self._bits), minlength=1 << self._bits)
        self._buckets = np.append(0, np.cumsum(buckets)).astype(np.uint32)
        self._filter = _make_filter(index.grams, self._bits)

    def search(self, texts: Texts) -> pa.Table:
        """A row for each text and item in it, a text's most complete finds first.

        `share` is of the question, the answer or both, whichever gave the most units. `start` and
        `end` are code points of the text.
        """
        index = self.index
        found = _search(
            *texts.folded.units, option_labels(), self._filter, self._buckets, self._bits, index
        )
        row, probe, covered, first, last = found.T
        item, share = index.items[probe], np.round(covered / index.units[probe], 4)
        start, end = texts.unit_starts[first], _unit_ends(texts, row, last)
        order = np.lexsort((-share, -covered, item, row))
        order = order[run_starts(row[order], item[order])]
        order = order[np.lexsort((-covered[order], -share[order], row[order]))]
        columns = {"row": row, "item": item, "share": share, "start": start, "end": end}
        return pa.table({name: column[order] for name, column in columns.items()})


def _unit_ends(texts: Texts, rows: Array, units: Array) -> Array:
    (entries, offsets), bounds = texts.characters, texts.units.offsets
    following = texts.unit_starts[np.minimum(units + 1, bounds[-1] - 1)]
    ends = np.where(units + 1 < bounds[rows + 1], following, np.diff(offsets)[rows])
    return _trim(entries, offsets[rows], ends)


@kernel
def _trim(entries: Array, firsts: Array, ends: Array) -> Array:
    for i in range(len(ends)):
        while entries[firsts[i] + ends[i] - 1] >> KIND_SHIFT < MARK:
            ends[i] -= 1
    return ends


@kernel
def _filter_bits(gram: np.uint32) -> np.uint64:
    mixed, one = np.uint64(np.uint32(gram * np.uint32(_MIXER))), np.uint64(1)
    return one << (mixed >> np.uint64(26)) | one << (mixed >> np.uint64(20) & np.uint64(63))


@kernel
def _make_filter(grams: Array, bits: int) -> Array:
    """A Bloom filter that keeps a gram's two bits in one word."""
    words = np.zeros(1 << (bits - 1), np.uint64)
    for gram in grams:
        words[np.uint64(gram) >> np.uint64(33 - bits)] |= _filter_bits(gram)
    return words


@kernel
def _candidates(units: Array, labels: Array, words: Array, bits: int) -> tuple[Array, Array, Array]:
    """The units that are not labels, their grams, and the grams that pass the filter."""
    kept, plain = np.empty(len(units), np.int32), np.empty(len(units), np.uint32)
    a, b, c, d, e = labels
    size = np.uint64(0)
    for i in range(len(units)):
        unit = plain[size] = units[i]
        kept[size] = i
        size += np.uint64((unit != a) & (unit != b) & (unit != c) & (unit != d) & (unit != e))
    grams = gram_hashes(plain[: np.int64(size)], GRAM)
    passed, size = np.empty(len(grams), np.int32), np.uint64(0)
    for i in range(len(grams)):
        wanted = _filter_bits(grams[i])
        passed[size] = i
        size += np.uint64(words[np.uint64(grams[i]) >> np.uint64(33 - bits)] & wanted == wanted)
    return kept, grams, passed[: np.int64(size)]


@kernel
def _search(
    units: Array,
    bounds: Array,
    labels: Array,
    words: Array,
    buckets: Array,
    bits: int,
    index: Index,
) -> Array:
    """Rows of text, probe, units covered, and the first and last unit of the stretch."""
    found: list[Any] = [0][:0]
    # A text's hits: position, place in the probe, and the same probe's next hit.
    hits = np.empty((1024, 3), np.int64)
    heads, tails = np.zeros(len(index.items), np.int64), np.zeros(len(index.items), np.int64)
    counts, touched = np.zeros(len(index.items), np.int64), np.zeros(len(index.items), np.int64)
    cover = np.zeros(len(index.own), np.int32)
    known, probes, places = index.grams, index.probes, index.places
    for text in range(len(bounds) - 1):
        kept, grams, passed = _candidates(
            units[bounds[text] : bounds[text + 1]], labels, words, bits
        )
        size = distinct = 0
        for position in passed:
            bucket = np.int64(grams[position]) >> (32 - bits)
            first, end = np.int64(buckets[bucket]), np.int64(buckets[bucket + 1])
            if size + end - first > len(hits):
                hits = np.concatenate((hits, np.empty((size + end - first, 3), np.int64)))
            for entry in range(first, end):
                if known[entry] != grams[position]:
                    continue
                probe = probes[entry]
                hits[size, 0], hits[size, 1], hits[size, 2] = position, places[entry], -1
                if counts[probe]:
                    hits[tails[probe], 2] = size
                else:
                    heads[probe], touched[distinct] = size, probe
                    distinct += 1
                tails[probe] = size
                counts[probe] += 1
                size += 1
        for probe in touched[:distinct]:
            if counts[probe] * GRAM >= index.needed[probe]:
                reach, own_needed = index.reach[probe], index.own_needed[probe]
                best = _best_stretch(hits, heads[probe], reach, own_needed, index.own, cover)
                if best[0] >= index.needed[probe]:
                    span = bounds[text] + kept[best[1]], bounds[text] + kept[best[2] + GRAM - 1]
                    found.extend([text, np.int64(probe), best[0], span[0], span[1]])
            counts[probe] = 0
    return np.array(found).reshape(-1, 5)


@kernel
def _best_stretch(
    hits: Array, head: int, reach: int, own_needed: int, own: Array, cover: Array
) -> tuple[int, int, int]:
    """The most units of a probe that one stretch covers, and the shortest such stretch's hits.

    `cover` counts the hits on each unit. It is all zeros before and after.
    """
    best = first = last = newest = 0
    covered = own_covered = 0
    left = right = head
    while left >= 0:
        if right >= 0 and hits[right, 0] - hits[left, 0] <= reach:
            place, change, newest = hits[right, 1], 1, hits[right, 0]
            right = hits[right, 2]
        else:
            place, change = hits[left, 1], -1
            left = hits[left, 2]
        for unit in range(place, place + GRAM):
            flipped = change * (cover[unit] == (change < 0))
            cover[unit] += change
            covered += flipped
            own_covered += flipped * np.int64(own[unit])
        if left >= 0 and own_covered >= own_needed:
            start = hits[left, 0]
            if covered > best or (covered == best and newest - start < last - first):
                best, first, last = covered, start, newest
    return best, first, last
