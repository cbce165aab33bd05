"""Finds equal 64-bit keys with a hash table. Sorting them would take several times as long."""

import numpy as np

from raycorpus.kernels import Array, frozen, kernel


def repeated(keys: Array) -> tuple[Array, Array]:
    """The positions of the keys that occur more than once, and where each first occurs."""
    first = first_equal(frozen(keys))
    is_repeated = first != np.arange(len(first), dtype=first.dtype)
    is_repeated[first[is_repeated]] = True
    rows = np.flatnonzero(is_repeated)
    return rows, first[rows]


@kernel
def first_equal(keys: Array) -> Array:
    """For each key, where it first occurs."""
    bits = 1
    while 1 << bits < 2 * len(keys):
        bits += 1
    table, first = np.full(1 << bits, -1, np.int32), np.empty(len(keys), np.int32)
    for row in range(len(keys)):
        slot = np.int64(keys[row] * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(64 - bits))
        while table[slot] >= 0 and keys[table[slot]] != keys[row]:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = row
        first[row] = table[slot]
    return first
