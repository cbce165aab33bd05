"""The entries that a takedown has learned. They wait on disk, so that any number fits in memory."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.engine.store import table_bytes, table_from
from raycorpus.kernels import Array
from raycorpus.stages.deny.denylist import write_side_file
from raycorpus.stages.deny.entries import ENTRIES, entries_table, with_columns
from raycorpus.stages.deny.ids import without_credentials
from raycorpus.stages.deny.lookup import Column
from raycorpus.stages.deny.runs import first_runs
from raycorpus.stages.relate.names import hash_strings

MOST_LINES = 10_000  # more entries at once go to side files
_BATCH_BYTES = 64 << 20
_RUNS_IN_BULK = 8  # enough for a copy that is cut off. All would take a fifth of the text's size


class Learned:
    def __init__(self) -> None:
        self._folder = tempfile.mkdtemp(prefix="raycorpus-")
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._parts: list[tuple[Path, int]] = []  # each with its size in memory
        self._known = np.zeros(0, np.uint64)  # in order
        self._handed_out = 0
        self.count = 0

    def note(self, entries: pa.Table) -> None:
        """Entries that are listed already."""
        fingerprints = entries["fingerprint"]
        keys = [_keys(fingerprints), _keys(fingerprints, entries["id"]), _full_keys(entries)]
        self._known = np.sort(np.concatenate([self._known, *keys]), kind="stable")

    def lacks_text(self, fingerprints: Column) -> Array:
        """Marks the texts that no entry describes in full."""
        whole, segment = (self._lacks(_keys(fingerprints, kind)) for kind in ("whole", "segment"))
        lacks: Array = whole & segment & values(fingerprints.is_valid())
        return lacks

    def add_texts(self, entries: pa.Table) -> None:
        entries = without_credentials(entries)
        if self.count + len(entries) > MOST_LINES:
            entries = with_columns(entries, runs=first_runs(entries["runs"], _RUNS_IN_BULK))
        self._add(entries, _full_keys(entries))

    def add_fingerprints(self, entries: pa.Table, under_each_id: bool) -> None:
        entries = without_credentials(entries)
        self._add(entries, _keys(entries["fingerprint"], entries["id"] if under_each_id else ""))

    def _add(self, entries: pa.Table, keys: Array) -> None:
        first = np.sort(np.unique(keys, return_index=True)[1])
        if len(entries := entries.take(first[self._lacks(keys[first])])):
            self.note(entries)
            self.count += len(entries)
            path = Path(self._folder, str(len(self._parts)))
            path.write_bytes(table_bytes(entries))
            self._parts.append((path, entries.nbytes))

    def _lacks(self, keys: Array) -> Array:
        first, end = (np.searchsorted(self._known, keys, side) for side in ("left", "right"))
        lacks: Array = first == end
        return lacks

    def fresh(self) -> Iterator[pa.Table]:
        """The entries added since the last call."""
        parts, self._handed_out = self._parts[self._handed_out :], len(self._parts)
        return _batches(parts)

    def batches(self) -> Iterator[pa.Table]:
        return _batches(self._parts)


def as_lines(list_url: str, entries: pa.Table) -> pa.Table:
    """Moves each request's entries to a side file, unless they are few."""
    counts = pc.value_counts(entries["request"])
    bulky = counts.field("values").filter(pc.greater(counts.field("counts"), MOST_LINES // 10))
    names = [
        write_side_file(list_url, entries.filter(pc.equal(entries["request"], request)), request)
        for request in bulky.to_pylist()
    ]
    rest = entries.filter(pc.invert(pc.is_in(entries["request"], bulky)))
    return pa.concat_tables([rest, entries_table(names)])


def _batches(parts: list[tuple[Path, int]]) -> Iterator[pa.Table]:
    batch, size = [ENTRIES.empty_table()], 0
    for number, (path, own) in enumerate(parts, 1):
        batch.append(table_from(path.read_bytes()))
        if (size := size + own) >= _BATCH_BYTES or number == len(parts):
            yield pa.concat_tables(batch)
            batch, size = [], 0


def _full_keys(entries: pa.Table) -> Array:
    kind = pc.if_else(entries["document"].is_valid(), "segment", "whole")
    kind = pc.if_else(entries["units"].is_valid(), kind, None)
    is_full = pc.or_(entries["sketch"].is_valid(), entries["copy_of"].is_null())
    is_old = pc.and_(entries["masking"].is_valid(), is_full)
    return _keys(entries["fingerprint"], pc.if_else(is_old, "format 1", kind))


def _keys(fingerprints: Column, more: Column | str = "") -> Array:
    """Eight bytes stand for what an entry says."""
    return hash_strings(pc.binary_join_element_wise(fingerprints, more, " ").fill_null(""))
