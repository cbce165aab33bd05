"""Finds the entry whose text a record repeats, exactly or nearly."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import run_starts, single, to_matrix, values
from raycorpus.kernels import Array, frozen
from raycorpus.stages.deny.entries import SKETCH
from raycorpus.stages.deny.lookup import rows_in, spans
from raycorpus.stages.deny.views import View
from raycorpus.stages.relate.names import text_names
from raycorpus.text.similarity import Variants, band_keys, band_width, find_originals, variants_of

# Raising `dedup.threshold` must not let a forgotten text's near copies back in.
STRICTEST_THRESHOLD = 0.8
_ROW_BITS = np.uint64((1 << 24) - 1)  # of a band's key, which give way to its entry's row


class TextIndex:
    """Indexes entries once, so that a block's cost hardly grows with the list.

    Each method gives a row of `entries` for each record, or -1.
    """

    def __init__(self, entries: pa.Table, threshold: float) -> None:
        self.entries, self.threshold = entries, min(threshold, STRICTEST_THRESHOLD)
        self._sketched = np.flatnonzero(values(entries["sketch"].is_valid()))

    @cached_property
    def is_copy(self) -> Array:
        """Marks the entries that deny only their exact text."""
        return values(pc.and_(self.entries["copy_of"].is_valid(), self.entries["units"].is_null()))

    def same(self, view: View) -> Array:
        """A text that was once only a copy may have been forgotten in its own right since."""
        wanted, listed = text_names(view.fingerprints), self.entries["fingerprint"]
        found = rows_in(wanted, listed)
        if self.is_copy[found[found >= 0]].any():
            own = rows_in(wanted, pc.if_else(self.is_copy, None, listed))
            found = np.where(own >= 0, own, found)
        return found

    def near(self, view: View) -> Array:
        """Script counts for nothing, and numbers only in a short text that is mostly numbers."""
        found = self._by_sketch(view.sketches)
        if self.entries["words"].null_count < len(self.entries):
            found = np.where(found < 0, rows_in(view.words, self.entries["words"]), found)
        rows = np.flatnonzero(found >= 0)
        listed = self.entries.select(["sketch", "operators"]).take(found[rows])
        if listed["operators"].null_count < len(listed):
            # The same words with other operators are another text, not an edited copy.
            own = view.take(rows)
            is_alike = pc.equal(own.sketches["sketch"].cast(pa.binary()), listed["sketch"])
            differs = pc.and_(is_alike, pc.not_equal(own.operators, listed["operators"]))
            found[rows[values(differs.fill_null(False))]] = -1
        return found

    def _by_sketch(self, sketches: pa.Table) -> Array:
        found, rows = np.full(len(sketches), -1), np.flatnonzero(values(sketches["sketch_hash"]))
        own = frozen(to_matrix(sketches["sketch"], np.uint16)[rows])
        shared = self._sharing_a_band(own)
        if not (count := len(shared)):
            return found
        listed = self._sketched[shared]
        numbers = values(self.entries["numbers"].take(listed).fill_null(0))
        known = Variants(numbers, np.zeros(count, bool), np.zeros(count, np.float32))
        variants = variants_of(sketches, across_scripts=True, loosely=True).take(rows)
        original, _ = find_originals(
            frozen(np.vstack([self._sketches[shared], own])),
            Variants(*map(np.concatenate, zip(known, variants, strict=True))),
            np.array([0, count + len(rows)]),
            self.threshold,
            np.arange(count + len(rows)) < count,
        )
        original = original[count:]
        found[rows[original >= 0]] = listed[original[original >= 0]]
        return found

    def _sharing_a_band(self, sketches: Array) -> Array:
        """The only listed sketches that any of these can be near."""
        keys = np.sort(self._keys_of(sketches), axis=None)
        keys = keys[run_starts(keys)]
        first = np.searchsorted(self._bands, keys)
        _, met = spans(first, np.searchsorted(self._bands, keys | _ROW_BITS, "right"))
        shared = np.zeros(len(self._sketched), bool)
        shared[self._bands[met] & _ROW_BITS] = True
        return np.flatnonzero(shared)

    def _keys_of(self, sketches: Array) -> Array:
        keys: Array = band_keys(sketches, band_width(self.threshold))
        keys &= ~_ROW_BITS
        return keys

    @cached_property
    def _sketches(self) -> Array:
        return to_matrix(single(self.entries["sketch"].drop_null()).cast(SKETCH), np.uint16)

    @cached_property
    def _bands(self) -> Array:
        """Each band key of each listed sketch, in order, with its row in the low bits."""
        keys = self._keys_of(self._sketches)
        keys |= np.arange(len(keys), dtype=np.uint64)[:, None]
        flat = keys.reshape(-1)
        flat.sort()
        return flat
