"""Finds the records of each block that the deny list strikes."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raycorpus.arrays import values
from raycorpus.config.corpus import Config
from raycorpus.config.privacy import Clean
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store, table_bytes
from raycorpus.engine.task import Task
from raycorpus.release.layout import DENIED
from raycorpus.stages.blocks import Block, measurements
from raycorpus.stages.decide.reasons import reasons
from raycorpus.stages.deny.denylist import DenyList
from raycorpus.stages.deny.matching import Matcher, denial_view
from raycorpus.stages.measure.matching import Fingerprints, Sketches
from raycorpus.stages.measure.rejections import rejection_column
from raycorpus.text.texts import Texts

STAGE = "decide"


@dataclass(frozen=True)
class Mask(Task[Blob]):
    texts: Blob

    def run(self, store: Store) -> Blob:
        return store.put_table(
            pa.table({"text": denial_view(Texts(store.table(self.texts)["text"]))})
        )


@dataclass(frozen=True)
class Deny(Task[Blob]):
    entries: Blob
    source: str
    columns: list[Blob]  # records, fingerprints and relations
    sketches: Blob
    threshold: float

    def run(self, store: Store) -> Blob:
        matcher = _matcher(store, self.entries, self.threshold)
        records = measurements(store, self.columns)
        records = records.append_column("source", pa.repeat(self.source, len(records)))
        copies = matcher.by_text(records["fingerprint"], store.table(self.sketches))
        why = pc.coalesce(matcher.by_name(records), copies)
        rows = np.flatnonzero(values(why.is_valid()))
        found = rejection_column(reasons(rows, DENIED, detail=why.drop_null()), len(records))
        return store.put_table(pa.table({"denied": found}))


@lru_cache(1)
def _matcher(store: Store, entries: Blob, threshold: float) -> Matcher:
    return Matcher(store.table(entries), threshold)


@dataclass(frozen=True)
class Denials:
    reasons: Blob
    texts: Blob  # the view that was matched


def deny(
    runner: Runner,
    config: Config,
    listed: DenyList,
    as_read: list[Block],
    relations: list[Blob],
) -> list[Denials]:
    """For each block, or for none if the list is empty. Under default cleaning the fingerprints
    and sketches are those that measure has already made."""
    if not len(listed.entries):
        return []
    texts = [block.texts for block in as_read]
    if config.clean != Clean():
        texts = runner.run(STAGE, [Mask(blob) for blob in texts])
    views = runner.run(STAGE, [view(blob) for blob in texts for view in (Fingerprints, Sketches)])
    entries = runner.store.put(table_bytes(listed.entries, None))  # hashes do not compress
    tasks = [
        Deny(
            entries,
            config.sources[block.source].name,
            [block.records, views[2 * i], relations[i]],
            views[2 * i + 1],
            config.dedup.threshold,
        )
        for i, block in enumerate(as_read)
    ]
    return list(map(Denials, runner.run(STAGE, tasks), texts))
