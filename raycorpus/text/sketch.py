"""What is kept of a text to find its near copies, and to choose among them.

A sketch is the low 16 bits of each MinHash value: half the bytes to move, and two values agree
by chance once in 65,536. It is of the text with its script and its regional terms folded.
"""

import numpy as np
import pyarrow as pa

from raycorpus.arrays import from_matrix
from raycorpus.kernels import Array, kernel, mix32, mix64
from raycorpus.text.characters import (
    FOLDED,
    HAN_SHARED,
    HAN_SIMPLIFIED,
    HAN_TRADITIONAL,
    KIND_SHIFT,
    NEWLINE,
)
from raycorpus.text.figures import hash_numbers, hash_operators
from raycorpus.text.intact import intact_units
from raycorpus.text.minhash import SHINGLE_UNITS, signatures
from raycorpus.text.scripts.terms import with_usual_terms
from raycorpus.text.texts import Ragged, Texts

SHORT_UNITS = 200  # below this, a near copy must also hold the same numbers and operators
_UNITS_PER_FIGURE = 4  # with more numbers and operators than this, they are what a text says
_UNITS_PER_STRAY = 100  # so that a Han name or two gives an English text no script


def sketch(texts: Texts) -> pa.Table:
    """`sketch_hash` is 0 for a text that is too short to have a shingle.

    `traditional` runs from 0 for Simplified text, or none in Han, to 1 for Traditional.
    """
    counts, units = texts.kind_counts, texts.units.lengths()
    shingled = with_usual_terms(texts)
    is_tiny = (shingled.lengths() < SHINGLE_UNITS) & counts[:, HAN_SHARED:].any(axis=1)
    if is_tiny.any():
        shingled = Ragged(*_padded(*shingled, *texts.characters, is_tiny))
    telling = counts[:, HAN_SIMPLIFIED] + counts[:, HAN_TRADITIONAL] + 1 + units / _UNITS_PER_STRAY
    more = {
        "traditional": (counts[:, HAN_TRADITIONAL] / telling).astype(np.float32),
        "intact": intact_units(texts),
    }
    return pa.table(_columns(texts, shingled, False) | more)


def format_1_sketch(texts: Texts) -> pa.Table:
    """As deny lists of format version 1 store it: no script is folded, and no operator counts."""
    return pa.table(_columns(texts, texts.units, True))


def _columns(texts: Texts, shingled: Ragged, format_1: bool) -> dict[str, Array | pa.Array]:
    sketches, units = signatures(shingled).astype(np.uint16), texts.units.lengths()
    # Only a short text's figures are compared, and no text twice as long is near it.
    numbers, figures = _figures(*texts.characters, units < 2 * SHORT_UNITS, format_1)
    has_shingle = shingled.lengths() >= SHINGLE_UNITS
    return {
        "sketch": from_matrix(sketches),
        "sketch_hash": np.where(has_shingle, _hash_rows(sketches), np.uint64(0)),
        "numbers": numbers,
        "short": units < SHORT_UNITS,
        "formulaic": figures * _UNITS_PER_FIGURE > units,
        "chars": texts.characters.lengths(),
    }


@kernel
def _padded(
    units: Array, bounds: Array, entries: Array, offsets: Array, is_tiny: Array
) -> tuple[Array, Array]:
    """Fills a tiny text up to one shingle with a hash of its marks, so that it meets its twin in
    the other script and nothing else."""
    result = np.empty(len(units) + SHINGLE_UNITS * is_tiny.sum(), np.uint32)
    ends, size = np.zeros(len(bounds), np.int64), 0
    for text in range(len(is_tiny)):
        for unit in units[bounds[text] : bounds[text + 1]]:
            result[size] = unit
            size += 1
        if is_tiny[text]:
            marks = np.uint32(1)
            for entry in entries[offsets[text] : offsets[text + 1]]:
                if NEWLINE < entry >> KIND_SHIFT < HAN_SHARED:
                    marks = mix32(marks + (entry & FOLDED))
            result[size : ends[text] + SHINGLE_UNITS] = marks
            size = ends[text] + SHINGLE_UNITS
        ends[text + 1] = size
    return result[:size], ends


@kernel
def _hash_rows(sketches: Array) -> Array:
    words = sketches.view(np.uint64)
    hashes = np.zeros(len(words), np.uint64)
    for row in range(len(words)):
        for word in words[row]:
            hashes[row] = mix64(hashes[row] ^ word)
    return hashes | np.uint64(1)


@kernel
def _figures(entries: Array, offsets: Array, wanted: Array, format_1: bool) -> tuple[Array, Array]:
    """A hash of each wanted text's numbers and operators, and how many it has."""
    hashes, counts = np.zeros(len(wanted), np.uint64), np.zeros(len(wanted), np.int64)
    for text in np.flatnonzero(wanted):
        own = entries[offsets[text] : offsets[text + 1]]
        numbers, number_count = hash_numbers(own, not format_1)
        operators, operator_count = hash_operators(own)
        hashes[text] = numbers if format_1 else numbers ^ mix64(operators)
        counts[text] = number_count + operator_count
    return hashes, counts
