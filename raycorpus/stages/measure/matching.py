"""The two views by which records are matched."""

from dataclasses import dataclass

import pyarrow as pa

from raycorpus.engine.store import Blob, Store
from raycorpus.stages.measure.measurement import Measurement, load_texts
from raycorpus.text.fingerprint import fingerprints
from raycorpus.text.sketch import sketch
from raycorpus.text.texts import Texts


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
