"""What is kept of a text to find its near copies.

A sketch is the low 16 bits of each MinHash value: half the bytes to move, and two values agree
by chance once in 65,536.
"""

import numpy as np
import pyarrow as pa

from raycorpus.arrays import from_matrix
from raycorpus.kernels import Array, kernel, mix64
from raycorpus.text.characters import DIGIT, FOLDED, IS_NUMBER, KIND_SHIFT, LATIN
from raycorpus.text.minhash import SHINGLE_UNITS, signatures
from raycorpus.text.texts import Texts

SHORT_UNITS = 200  # below this, a near copy must also hold the same numbers


def sketch(texts: Texts) -> pa.Table:
    """`sketch_hash` is 0 for a text that is too short to have a shingle."""
    sketches = signatures(texts).astype(np.uint16)
    units = texts.units.lengths()
    return pa.table(
        {
            "sketch": from_matrix(sketches),
            "sketch_hash": np.where(units >= SHINGLE_UNITS, _hash_rows(sketches), np.uint64(0)),
            "numbers": _hash_numbers(*texts.characters),
            "short": units < SHORT_UNITS,
            "chars": texts.characters.lengths(),
        }
    )


@kernel
def _hash_rows(sketches: Array) -> Array:
    words = sketches.view(np.uint64)
    hashes = np.zeros(len(words), np.uint64)
    for row in range(len(words)):
        for word in words[row]:
            hashes[row] = mix64(hashes[row] ^ word)
    return hashes | np.uint64(1)


@kernel
def _hash_numbers(entries: Array, offsets: Array) -> Array:
    """A hash of each text's numbers in order: digits and Han numerals, signs and decimal points."""
    hashes = np.zeros(len(offsets) - 1, np.uint64)
    for text in range(len(hashes)):
        own = entries[offsets[text] : offsets[text + 1]]
        running = np.uint64(0)
        for i in range(len(own)):
            if not own[i] & IS_NUMBER:
                continue
            lead = 0
            if i and not own[i - 1] & IS_NUMBER:
                before = own[i - 1] & FOLDED
                joined = i > 1 and DIGIT <= own[i - 2] >> KIND_SHIFT <= LATIN
                is_sign = (before == 0x2D or before == 0x2212) and not joined
                is_point = before == 0x2E and i > 1 and own[i - 2] >> KIND_SHIFT == DIGIT
                lead = 3 if is_sign else 2 if is_point else 1
            elif not i:
                lead = 1
            running = mix64(running + np.uint64(lead << 21 | own[i] & FOLDED))
        hashes[text] = running
    return hashes
