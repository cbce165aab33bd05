"""Which records a deny list strikes by themselves. Lineage is followed elsewhere."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import offsets_of, place, run_starts, single, to_matrix, values
from raycorpus.config.privacy import Clean
from raycorpus.kernels import Array, frozen
from raycorpus.stages.cleaning import clean_texts
from raycorpus.stages.decide.reasons import COPY_OF, DESCENDANT_OF
from raycorpus.stages.deny.addresses import Addresses
from raycorpus.stages.deny.lookup import Column, positions_in
from raycorpus.stages.relate.names import text_names
from raycorpus.text.similarity import Variants, band_keys, band_width, find_originals
from raycorpus.text.texts import Texts

# Raising `dedup.threshold` must not let a forgotten text's near copies back in.
STRICTEST_THRESHOLD = 0.8
_ROW_BITS = np.uint64((1 << 24) - 1)  # of a band's key, which give way to its entry's row


def denial_view(texts: Texts) -> pa.Array:
    """Texts as the deny list knows them: masked, whatever a build's own cleaning does."""
    return clean_texts(texts.strings, Clean())[0]


class Matcher:
    """Indexes the entries once, so that a block's cost hardly grows with the list."""

    def __init__(self, entries: pa.Table, threshold: float) -> None:
        self.entries = entries.combine_chunks()
        self._threshold = min(threshold, STRICTEST_THRESHOLD)
        self._sources = pc.unique(entries["source"].drop_null())
        self._addresses = Addresses(entries["url"].drop_null().to_pylist())

    def by_name(self, records: pa.Table) -> pa.ChunkedArray:
        """Why each record is denied by its `url`, `source`, `id`, `record_id` or missing parent."""
        ids = self.entries["id"]
        # Holders of a repeated upstream id have a suffix, which comes and goes with the others.
        plain = pc.binary_join_element_wise(records["source"], records["record_id"], ":")
        entry = pc.coalesce(positions_in(records["id"], ids), positions_in(plain, ids))
        as_listed = pc.fill_null(_worded(COPY_OF, self.entries["copy_of"].take(entry)), "id")
        return pc.coalesce(
            pc.if_else(self._addresses.match(records["url"]), "url", None),
            pc.if_else(pc.is_in(records["source"], self._sources), "source", None),
            pc.if_else(entry.is_valid(), as_listed, None),
            self._by_missing_parent(records["unresolved_parents"]),
        )

    def _by_missing_parent(self, unresolved: pa.ChunkedArray) -> pa.Array:
        """A child stays denied after its parent has been erased from the inputs."""
        ids, missing = self.entries["id"], pc.list_flatten(unresolved)
        if not len(missing):
            return pa.nulls(len(unresolved), pa.string())
        parent = pc.coalesce(positions_in(missing, ids), positions_in(missing, self._record_ids))
        rows = values(pc.list_parent_indices(unresolved).filter(parent.is_valid()))
        return place(_worded(DESCENDANT_OF, ids.take(parent.drop_null())), rows, len(unresolved))

    def by_text(self, fingerprints: Column, sketches: pa.Table) -> pa.ChunkedArray:
        """For each record, "copy of" the entry whose text it repeats exactly or nearly, or null."""
        same = positions_in(text_names(fingerprints), self.entries["fingerprint"])
        return _worded(COPY_OF, pc.coalesce(self.entries["id"].take(same), self.near(sketches)))

    def near(self, sketches: pa.Table) -> pa.Array:
        """For each record, the id of an entry whose text it nearly repeats, or null."""
        rows = np.flatnonzero(values(sketches["sketch_hash"]))
        own = frozen(to_matrix(sketches["sketch"], np.uint16)[rows])
        known = self.entries.take(self._sharing_a_band(own))
        if not (count := len(known)):
            return pa.nulls(len(sketches), pa.string())
        original, _ = find_originals(
            frozen(np.vstack([to_matrix(known["sketch"], np.uint16), own])),
            Variants(
                np.concatenate([values(known["numbers"]), values(sketches["numbers"])[rows]]),
                np.concatenate([np.zeros(count, bool), values(sketches["short"])[rows]]),
                np.zeros(count + len(rows), np.float32),
            ),
            np.array([0, count + len(rows)]),
            self._threshold,
            np.arange(count + len(rows)) < count,
        )
        original = original[count:]
        return place(known["id"].take(original[original >= 0]), rows[original >= 0], len(sketches))

    def _sharing_a_band(self, sketches: Array) -> Array:
        """The rows of the only entries that any of these sketches can be near."""
        keys = np.sort(self._keys_of(sketches), axis=None)
        keys = keys[run_starts(keys)]
        first = np.searchsorted(self._bands, keys)
        counts = np.searchsorted(self._bands, keys | _ROW_BITS, "right") - first
        met = np.repeat(first - offsets_of(counts)[:-1], counts) + np.arange(counts.sum())
        shared = np.zeros(len(self.entries), bool)
        shared[self._bands[met] & _ROW_BITS] = True
        return np.flatnonzero(shared)

    def _keys_of(self, sketches: Array) -> Array:
        keys: Array = band_keys(sketches, band_width(self._threshold))
        keys &= ~_ROW_BITS
        return keys

    @cached_property
    def _bands(self) -> Array:
        """Each band key of each listed sketch, in order, with its row in the low bits."""
        sketches = single(self.entries["sketch"])
        keys = self._keys_of(to_matrix(sketches, np.uint16))
        keys |= np.arange(len(keys), dtype=np.uint64)[:, None]
        keys[values(sketches.is_null())] = 0
        flat = keys.reshape(-1)
        flat.sort()
        return flat[np.searchsorted(flat, _ROW_BITS, "right") :]

    @cached_property
    def _record_ids(self) -> pa.ChunkedArray:
        return pc.replace_substring_regex(self.entries["id"], "^[^:]*:", "", max_replacements=1)


def _worded(relation: str, ids: Column) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(relation, ids, "")
