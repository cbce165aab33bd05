"""A hash table from 32-bit hashes to 32-bit values, for kernels that look up every unit."""

from typing import Any

import numpy as np

from raycorpus.kernels import Array, frozen, kernel

_SLOTS = 1 << 16


def unit_map(keys: Array, values: Array) -> Array:
    """Rows of key and value. It holds a few thousand keys, none of them 0."""
    table = np.zeros((_SLOTS, 2), np.uint32)
    _fill(table, keys.astype(np.uint32), values.astype(np.uint32))
    return frozen(table)


@kernel
def _fill(table: Array, keys: Array, values: Array) -> None:
    for i in range(len(keys)):
        slot = np.uint16(keys[i])
        while table[slot, 0] and table[slot, 0] != keys[i]:
            slot = np.uint16(slot + 1)
        table[slot, 0], table[slot, 1] = keys[i], values[i]


@kernel
def look_up(table: Array, key: Any, default: Any) -> Any:
    slot = np.uint16(key)
    while table[slot, 0]:
        if table[slot, 0] == key:
            return table[slot, 1]
        slot = np.uint16(slot + 1)
    return np.uint32(default)


@kernel
def translate(units: Array, table: Array) -> Array:
    """Each unit's value in the table, or else the unit itself."""
    result = np.empty(len(units), np.uint32)
    for i in range(len(units)):
        result[i] = look_up(table, units[i], units[i])
    return result
