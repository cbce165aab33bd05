"""Hashes of runs of units, by which a part of a denied text is found inside another.

An entry holds those of consecutive runs, and a record's are looked up at every position.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.kernels import Array
from raycorpus.stages.deny.lookup import spans
from raycorpus.text.texts import Texts

RUN_UNITS = 12
_SHORTEST_EXCERPT_RUN = 5  # a text with fewer units is in too many others
_HASH = np.dtype("<u8")


def run_hashes(units: Array, size: int, starts: Array | None = None) -> Array:
    """A hash of the `size` units from each of `starts`, or else from every position."""
    count = max(len(units) - size + 1, 0) if starts is None else len(starts)
    hashes = np.full(count, size, _HASH)
    for i in range(size):
        hashes += units[i : i + count] if starts is None else units[starts + i]
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def run_starts_in(units: Array | int, numbers: Array) -> Array:
    """Where runs start in a text of `units`. The last one ends with the text."""
    starts: Array = np.minimum(numbers * RUN_UNITS, np.maximum(units - RUN_UNITS, 0))
    return starts


def runs_of(texts: Texts) -> pa.Array:
    """Each text's hashes, as bytes. A text shorter than a run has one, of all its units."""
    units, bounds = texts.folded.units
    lengths = np.diff(bounds)
    counts = -(-lengths // RUN_UNITS)
    owners, numbers = spans(np.zeros_like(counts), counts)
    starts = bounds[owners] + run_starts_in(lengths[owners], numbers)
    sizes, hashes = np.minimum(lengths[owners], RUN_UNITS), np.zeros(len(owners), _HASH)
    for size in np.unique(sizes).tolist():
        hashes[sizes == size] = run_hashes(units, size, starts[sizes == size])
    ends = np.append(0, np.cumsum(counts)) * _HASH.itemsize
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(hashes)]
    return pc.if_else(
        counts > 0, pa.Array.from_buffers(pa.large_binary(), len(texts), buffers), None
    )


def first_runs(runs: pa.ChunkedArray, count: int) -> pa.ChunkedArray:
    return pc.binary_slice(runs, 0, count * _HASH.itemsize)


def unpacked(runs: bytes) -> Array:
    return np.frombuffer(runs, _HASH)


class RunIndex:
    """The runs of some entries, in order of their hashes."""

    def __init__(self, entries: pa.Table) -> None:
        counts = values(pc.binary_length(entries["runs"]).fill_null(0)) // _HASH.itemsize
        hashes = unpacked(b"".join(entries["runs"].drop_null().to_pylist()))
        self._hashes, first = np.unique(hashes, return_index=True)
        self._entries = np.repeat(np.arange(len(entries), dtype=np.int32), counts)[first]
        lengths = values(entries["units"].filter(counts > 0))
        sizes = np.unique(np.minimum(lengths, RUN_UNITS))
        self._sizes = sizes[sizes >= _SHORTEST_EXCERPT_RUN].tolist()

    def quoted(self, texts: Texts) -> Array:
        """For each text, an entry of which it holds a run, or -1."""
        units, bounds = texts.folded.units
        found = np.full(len(texts), -1)
        for size in self._sizes:
            at, listed = hits(run_hashes(units, size), self._hashes)
            rows = np.searchsorted(bounds, at, "right") - 1
            inside = at + size <= bounds[rows + 1]
            found[rows[inside]] = self._entries[listed[inside]]
        return found


def hits(hashes: Array, listed: Array) -> tuple[Array, Array]:
    """Every pair of positions with the same hash. `listed` is in order."""
    # Nearly all miss, and a table of leading bits says so at a fraction of a search's cost.
    may_be_listed = np.zeros(1 << (bits := min(len(listed).bit_length() + 6, 26)), bool)
    may_be_listed[listed >> np.uint64(64 - bits)] = True
    at = np.flatnonzero(may_be_listed[hashes >> np.uint64(64 - bits)])
    first = np.searchsorted(listed, hashes[at])
    owners, positions = spans(first, np.searchsorted(listed, hashes[at], "right"))
    return at[owners], positions
