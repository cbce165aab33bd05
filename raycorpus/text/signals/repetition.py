"""How much of a text repeats itself, in phrases of a few units."""

import numpy as np
import pyarrow as pa

from raycorpus.kernels import Array, kernel
from raycorpus.text.characters import DIGIT, KIND_SHIFT
from raycorpus.text.columns import number, ratio
from raycorpus.text.texts import Texts, gram_hashes

PHRASE_UNITS = 4
PASSAGE_UNITS = 13
WINDOW_UNITS = 80
# Any long enough text has used most phrases before, so each stretch of a book starts afresh.
STRETCH_UNITS = 1 << 16
_FREE_REPEATS = 3  # a short text may well name its subject this often

COLUMNS = {
    "top_phrase_share": number(
        f"units in the commonest {PHRASE_UNITS}-gram after its first {_FREE_REPEATS} uses, of all"
    ),
    "repeated_phrase_share": number(f"{PHRASE_UNITS}-grams seen earlier in the text, of all"),
    "repeated_passage_share": number(f"{PASSAGE_UNITS}-grams made only of such repeats, of all"),
    "distinct_unit_share": number(f"numbers and distinct units in each {WINDOW_UNITS}, of all"),
}


def measure(texts: Texts) -> dict[str, pa.Array]:
    units, bounds = texts.units
    lengths = texts.units.lengths()
    grams = gram_hashes(units, PHRASE_UNITS)
    top, phrases, passages = _repeats(grams, bounds, texts.unit_starts, *texts.characters)
    covered = np.clip((top - _FREE_REPEATS) * PHRASE_UNITS, 0, lengths)
    distinct = _distinct(units, bounds, texts.unit_starts, *texts.characters)
    return {
        "distinct_unit_share": ratio(distinct, lengths // WINDOW_UNITS * WINDOW_UNITS),
        "top_phrase_share": ratio(covered, lengths),
        "repeated_phrase_share": ratio(phrases, np.maximum(lengths - PHRASE_UNITS + 1, 0)),
        "repeated_passage_share": ratio(passages, np.maximum(lengths - PASSAGE_UNITS + 1, 0)),
    }


@kernel
def _repeats(grams: Array, bounds: Array, starts: Array, entries: Array, offsets: Array) -> Array:
    """For each text: the uses of its commonest gram, repeated grams, and repeated passages."""
    totals = np.zeros((3, len(bounds) - 1), np.int64)
    table = np.empty(2 * STRETCH_UNITS, np.uint64)  # a gram in the high half, its count in the low
    for text in range(len(bounds) - 1):
        end, own_entries = bounds[text + 1] - PHRASE_UNITS + 1, entries[offsets[text] :]
        for first in range(bounds[text], end, STRETCH_UNITS):
            own, own_starts = grams[first : min(first + STRETCH_UNITS, end)], starts[first:]
            bits = 4
            # A sparse table saves mispredicted probes for as long as it fits in the cache.
            while 1 << bits < max(min(8 * len(own), 1 << 15), len(own) * 2):
                bits += 1
            table[: 1 << bits] = 0
            mask, low = np.uint64((1 << bits) - 1), np.uint64(0xFFFFFFFF)
            most = again = passages = streak = 0
            for i in range(len(own)):
                slot, key = np.uint64(own[i]) & mask, np.uint64(own[i]) << np.uint64(32)
                while (table[slot] != 0) & (table[slot] & ~low != key):
                    slot = (slot + np.uint64(1)) & mask
                earlier = table[slot] & low
                table[slot] = key | (earlier + np.uint64(1))
                seen = earlier > 0
                if earlier >= _FREE_REPEATS and _all_numbers(own_entries, own_starts[i:]):
                    seen = False  # the zeros of a table
                again += seen
                streak = (streak + 1) * seen
                passages += streak > PASSAGE_UNITS - PHRASE_UNITS
                most = max(most, np.int64(earlier) * seen + 1)
            totals[0, text] += most
            totals[1, text] += again
            totals[2, text] += passages
    return totals


@kernel
def _distinct(units: Array, bounds: Array, starts: Array, entries: Array, offsets: Array) -> Array:
    """Summed over a text's whole windows. Units are told apart by 16 bits of their hash."""
    totals = np.zeros(len(bounds) - 1, np.int64)
    last_window, window = np.zeros(1 << 16, np.uint32), np.uint32(0)
    for text in range(len(totals)):
        own_entries, found = entries[offsets[text] :], 0
        for first in range(bounds[text], bounds[text + 1] - WINDOW_UNITS + 1, WINDOW_UNITS):
            window = np.uint32(window + 1)
            own, own_starts = units[first:], starts[first:]
            for i in range(WINDOW_UNITS):
                is_number = own_entries[np.uint32(own_starts[i])] >> KIND_SHIFT == DIGIT
                found += is_number | (last_window[np.uint16(own[i])] != window)
                last_window[np.uint16(own[i])] = window
        totals[text] = found
    return totals


@kernel
def _all_numbers(entries: Array, starts: Array) -> bool:
    numbers = 0
    for i in range(PHRASE_UNITS):
        numbers += entries[starts[i]] >> KIND_SHIFT == DIGIT
    return numbers == PHRASE_UNITS
