"""The views by which records are matched."""

from dataclasses import dataclass

import pyarrow as pa

from raycorpus.arrays import single
from raycorpus.engine.store import Blob, Store, table_bytes
from raycorpus.kernels import frozen
from raycorpus.stages.measure.measurement import Measurement, load_texts
from raycorpus.text.anchors import anchors
from raycorpus.text.fingerprint import fingerprints
from raycorpus.text.sketch import sketch
from raycorpus.text.texts import Ragged, Texts


@dataclass(frozen=True)
class Fingerprints(Measurement):
    def measure(self, texts: Texts, store: Store) -> pa.Table:
        return pa.table({"fingerprint": fingerprints(texts)})


@dataclass(frozen=True)
class Sketches(Measurement):
    def measure(self, texts: Texts, store: Store) -> pa.Table:
        return sketch(texts)

    def run(self, store: Store) -> Blob:
        # No nulls: an unreadable record reads as empty, and an empty text has no sketch anyway.
        return store.put_table(self.measure(load_texts(store, self.texts), store))


@dataclass(frozen=True)
class Anchors(Measurement):
    def measure(self, texts: Texts, store: Store) -> pa.Table:
        return anchor_table(texts)

    def run(self, store: Store) -> Blob:
        table = self.measure(load_texts(store, self.texts), store)
        return store.put(table_bytes(table, None))  # hashes do not compress


def anchor_table(texts: Texts) -> pa.Table:
    found, offsets = anchors(texts)
    return pa.table({"anchors": pa.LargeListArray.from_arrays(offsets, found)})


def load_anchors(store: Store, table: Blob) -> Ragged:
    lists = single(store.table(table, ["anchors"])[0])
    return Ragged(frozen(lists.values.to_numpy()), frozen(lists.offsets.to_numpy()))
