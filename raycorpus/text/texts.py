"""A block of texts and the views of it that every measurement shares: characters and units.

A unit is one Han, kana or other unspaced-script character, or one run of other letters and digits.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import offsets_of, single, values
from raycorpus.kernels import Array, frozen, kernel, mix32
from raycorpus.text.characters import (
    DIGIT,
    FOLDED,
    INVISIBLE,
    KANA,
    KIND_SHIFT,
    KINDS,
    MARK,
    character_table,
)
from raycorpus.text.scripts.tables import table_lines
from raycorpus.text.scripts.unit_map import translate, unit_map


class Ragged(NamedTuple):
    """Text `i` owns `items[offsets[i]:offsets[i + 1]]`."""

    items: Array
    offsets: Array

    def lengths(self) -> Array:
        return np.diff(self.offsets)


def utf8_of(strings: pa.Array) -> Ragged:
    """The bytes of a large-string array, without a copy."""
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(strings) + 1, strings.offset * 8)
    return Ragged(frozen(np.frombuffer(data or b"", np.uint8)), frozen(bounds))


def strings_of(utf8: Ragged) -> pa.Array:
    data = pa.py_buffer(utf8.items[: utf8.offsets[-1]])
    return pa.LargeStringArray.from_buffers(len(utf8.offsets) - 1, pa.py_buffer(utf8.offsets), data)


class Folded(NamedTuple):
    """The view in which a Traditional character equals its Simplified form, unit for unit."""

    units: Ragged


class Texts:
    """Valid UTF-8 texts. A null reads as empty; `missing` says which were null."""

    def __init__(self, strings: pa.Array | pa.ChunkedArray | list[str]) -> None:
        array = pa.array(strings, pa.large_string()) if isinstance(strings, list) else strings
        array = single(array).cast(pa.large_string())
        self.missing: Array = values(array.is_null())
        self.strings = pc.fill_null(array, "") if array.null_count else array
        self.utf8 = utf8_of(self.strings)

    def __len__(self) -> int:
        return len(self.strings)

    @cached_property
    def characters(self) -> Ragged:
        """Each code point's entry in the character table."""
        offsets = offsets_of(values(pc.utf8_length(self.strings)))
        entries = np.empty(offsets[-1], np.uint32)
        _decode(self.utf8.items, self.utf8.offsets[0], character_table(), entries)
        return Ragged(entries, offsets)

    @cached_property
    def kind_counts(self) -> Array:
        """A row for each text, a column for each kind of character."""
        return _count_kinds(*self.characters)

    @cached_property
    def _units(self) -> tuple[Ragged, Array]:
        entries, offsets = self.characters
        hashes, starts = np.empty(len(entries) + 1, np.uint32), np.empty(len(entries) + 1, np.int32)
        bounds = _find_units(entries, offsets, hashes, starts)
        return Ragged(hashes[: bounds[-1]], bounds), starts[: bounds[-1]]

    @property
    def units(self) -> Ragged:
        """A 32-bit hash of each unit, ignoring case and width."""
        return self._units[0]

    @property
    def unit_starts(self) -> Array:
        """The code point at which each unit starts in its text."""
        return self._units[1]

    @cached_property
    def folded(self) -> Folded:
        """Whatever matches one text with another works on this."""
        units, bounds = self.units
        return Folded(Ragged(translate(units, _script_map()), bounds))


@cache
def _script_map() -> Array:
    units, offsets = Texts(table_lines("characters")).units
    usual = np.repeat(units[offsets[:-1]], np.diff(offsets))
    return unit_map(units[units != usual], usual[units != usual])


@kernel
def _decode(data: Array, start: int, table: Array, entries: Array) -> None:
    at = np.uint64(start)  # unsigned, so that numba adds no test for a negative index
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    for i in range(len(entries)):
        lead = np.uint32(data[at])
        if lead < 0x80:
            point = lead
            at += one
        elif lead < 0xE0:
            point = np.uint32((lead & 0x1F) << 6 | data[at + one] & 0x3F)
            at += two
        elif lead < 0xF0:
            high = (lead & 0x0F) << 12 | (data[at + one] & 0x3F) << 6
            point = np.uint32(high | data[at + two] & 0x3F)
            at += three
        else:
            high = (lead & 0x07) << 18 | (data[at + one] & 0x3F) << 12
            point = np.uint32(high | (data[at + two] & 0x3F) << 6 | data[at + three] & 0x3F)
            at += three + one
        entries[i] = table[point]


@kernel
def _count_kinds(entries: Array, offsets: Array) -> Array:
    counts = np.zeros((len(offsets) - 1, KINDS), np.int64)
    for text in range(len(counts)):
        for entry in entries[offsets[text] : offsets[text + 1]]:
            counts[text, np.uint32(entry >> KIND_SHIFT)] += 1
    return counts


@kernel
def _find_units(entries: Array, offsets: Array, hashes: Array, starts: Array) -> Array:
    # Written without branches on the kind: word ends are what a processor cannot predict.
    bounds = np.zeros(len(offsets), np.int64)
    count = np.uint64(0)
    for text in range(len(offsets) - 1):
        own = entries[offsets[text] : offsets[text + 1]]
        in_run = False
        running = np.uint32(0)
        for i in range(len(own)):
            kind = own[i] >> KIND_SHIFT
            if kind == INVISIBLE or (kind == MARK and not in_run):
                continue
            runs = (kind >= MARK) & (kind < KANA)
            begins = (kind >= DIGIT) & (not (in_run & runs))
            starts[count] = i
            count += np.uint64(begins)
            seed = np.uint32(0x811C9DC5) if begins else running
            extended = np.uint32((seed ^ np.uint32(own[i] & FOLDED)) * np.uint32(0x9E3779B1))
            running = np.uint32(extended ^ (extended >> np.uint32(15)))
            hashes[count - np.uint64(kind >= MARK)] = running
            in_run = runs
        bounds[text + 1] = count
    for unit in range(bounds[-1]):
        hashes[unit] = mix32(hashes[unit])
    return bounds


@kernel
def gram_hashes(units: Array, size: int) -> Array:
    """A 32-bit hash of each `size` consecutive units."""
    grams = units[: max(len(units) - size + 1, 0)].copy()
    for shift in range(1, size):
        following = units[shift:]
        for i in range(len(grams)):
            grams[i] = np.uint32(grams[i] * np.uint32(0x9E3779B1)) + following[i]
    return grams
