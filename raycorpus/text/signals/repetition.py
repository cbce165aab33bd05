"""How much of a text repeats itself, in n-grams of units."""

import numpy as np
import pyarrow as pa

from raycorpus.kernels import Array, kernel
from raycorpus.text.columns import number, ratio
from raycorpus.text.texts import Texts, gram_hashes

PHRASE_UNITS = 4
PASSAGE_UNITS = 13

COLUMNS = {
    "top_phrase_share": number(
        f"repeats of the commonest {PHRASE_UNITS}-gram, as a share of units"
    ),
    "repeated_phrase_share": number(f"{PHRASE_UNITS}-grams seen earlier in the text, of all"),
    "repeated_passage_share": number(f"{PASSAGE_UNITS}-grams seen earlier in the text, of all"),
}


def measure(texts: Texts) -> dict[str, pa.Array]:
    units, offsets = texts.units
    lengths = texts.units.lengths()
    phrases, top = _repeats(gram_hashes(units, PHRASE_UNITS), offsets, PHRASE_UNITS)
    passages, _ = _repeats(gram_hashes(units, PASSAGE_UNITS), offsets, PASSAGE_UNITS)
    return {
        "top_phrase_share": ratio(np.minimum(top * PHRASE_UNITS, lengths), lengths),
        "repeated_phrase_share": ratio(phrases, np.maximum(lengths - PHRASE_UNITS + 1, 0)),
        "repeated_passage_share": ratio(passages, np.maximum(lengths - PASSAGE_UNITS + 1, 0)),
    }


@kernel
def _repeats(grams: Array, offsets: Array, size: int) -> tuple[Array, Array]:
    """For each text: how many grams repeat an earlier one, and the most repeats of any one."""
    repeated, top = np.zeros(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1, np.int64)
    table = np.empty(0, np.uint64)  # a gram in the high half, its count in the low half
    for text in range(len(top)):
        own = grams[offsets[text] : max(offsets[text], offsets[text + 1] - size + 1)]
        bits = 4
        # A sparse table saves mispredicted probes for as long as it fits in the cache.
        while 1 << bits < max(min(8 * len(own), 1 << 15), len(own) * 3 // 2):
            bits += 1
        if len(table) < 1 << bits:
            table = np.empty(1 << bits, np.uint64)
        table[: 1 << bits] = 0
        mask, low = np.uint64((1 << bits) - 1), np.uint64(0xFFFFFFFF)
        again = most = np.uint64(0)
        for gram in own:
            slot, key = np.uint64(gram) & mask, np.uint64(gram) << np.uint64(32)
            while (table[slot] != 0) & (table[slot] & ~low != key):
                slot = (slot + np.uint64(1)) & mask
            earlier = table[slot] & low
            table[slot] = key | (earlier + np.uint64(1))
            again += np.uint64(earlier > 0)
            most = max(most, earlier)
        repeated[text], top[text] = again, most
    return repeated, top
