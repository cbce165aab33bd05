"""MinHash signatures of 5-unit shingles, equal to datasketch's `affine32` for the same hashes."""

from functools import cache

import numpy as np

from raycorpus.kernels import Array, kernel, mix32
from raycorpus.text.texts import Ragged, gram_hashes

SHINGLE_UNITS = 5
PERMUTATIONS = 128
_SHINGLES_AT_ONCE = 4096  # stays in the first-level cache while every permutation passes over it


@cache
def permutations() -> tuple[Array, Array]:
    """What datasketch draws for seed 1. Importing it to ask would cost each worker a second."""
    generator = np.random.RandomState(1)
    halves = generator.randint(0, 1 << 31, PERMUTATIONS, dtype=np.uint32)
    increments = generator.randint(0, 1 << 32, PERMUTATIONS, dtype=np.uint32)
    return halves * np.uint32(2) + np.uint32(1), increments


def signatures(units: Ragged) -> Array:
    """A row of 32-bit values for each text. A text without a shingle has all ones."""
    return _sign(gram_hashes(units.items, SHINGLE_UNITS), units.offsets, *permutations())


@kernel
def _sign(shingles: Array, offsets: Array, multipliers: Array, increments: Array) -> Array:
    result = np.full((len(offsets) - 1, PERMUTATIONS), 0xFFFFFFFF, np.uint32)
    # Filled up to a whole number of vectors with a repeat, which changes no minimum.
    mixed = np.empty(_SHINGLES_AT_ONCE, np.uint32)
    for text in range(len(result)):
        end = offsets[text + 1] - SHINGLE_UNITS + 1
        for start in range(offsets[text], end, _SHINGLES_AT_ONCE):
            part = shingles[start : min(start + _SHINGLES_AT_ONCE, end)]
            for i in range(len(part)):
                mixed[i] = mix32(part[i])
            padded = (len(part) + 31) // 32 * 32
            mixed[len(part) : padded] = mixed[0]
            for p in range(PERMUTATIONS):
                multiplier, increment, lowest = multipliers[p], increments[p], result[text, p]
                for i in range(padded):
                    lowest = min(lowest, np.uint32(np.uint32(mixed[i] * multiplier) + increment))
                result[text, p] = lowest
    return result
